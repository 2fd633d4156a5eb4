//! `#link=VERSION.LENGTH.DATA`: a snapshot's JSON, in zlib, in base64url.
//!
//! The length tells a link that was cut off from one that was damaged, which zlib's checksum finds.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use miniz_oxide::deflate::compress_to_vec_zlib;
use miniz_oxide::inflate::{TINFLStatus, decompress_to_vec_zlib_with_limit};

use super::snapshot::VERSION;
use super::{Fault, MOST_BYTES, Snapshot};

const COMPRESSION_LEVEL: u8 = 6;

/// The fragment, with its `#`.
pub fn pack(snapshot: &Snapshot) -> Result<String, Fault> {
    Ok(pack_bytes(snapshot.to_json()?.as_bytes()))
}

fn pack_bytes(json: &[u8]) -> String {
    let data = URL_SAFE_NO_PAD.encode(compress_to_vec_zlib(json, COMPRESSION_LEVEL));
    format!("#link={VERSION}.{}.{data}", data.len())
}

pub(super) fn unpack(text: &str) -> Result<Snapshot, Fault> {
    let (version, rest) = leading_number(text)?;
    if version > VERSION {
        return Err(Fault::Newer(version));
    }
    let (length, data) = leading_number(rest)?;
    // Mail wraps long lines, and a sentence may leave its full stop after the end.
    let data = ["%20", "%0A", "%0D"].iter().fold(data.to_owned(), |data, space| data.replace(space, ""));
    let is_digit = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_".contains(byte);
    let (length, present) = (length as usize, data.bytes().take_while(is_digit).count());
    if present < length {
        return Err(if data.len() < length { Fault::CutOff(Some(length - present)) } else { Fault::Damaged });
    }
    let compressed = URL_SAFE_NO_PAD.decode(&data[..length]).map_err(|_| Fault::Damaged)?;
    let json = decompress_to_vec_zlib_with_limit(&compressed, MOST_BYTES)
        .map_err(|error| if error.status == TINFLStatus::HasMoreOutput { Fault::TooLarge } else { Fault::Damaged })?;
    Snapshot::from_json(str::from_utf8(&json).map_err(|_| Fault::Damaged)?)?.with_contents()
}

/// The number before the first dot, and what follows the dot.
fn leading_number(text: &str) -> Result<(u32, &str), Fault> {
    let (number, rest) = text.split_once('.').ok_or(Fault::CutOff(None))?;
    Ok((number.parse().map_err(|_| Fault::Damaged)?, rest))
}

#[cfg(test)]
mod tests {
    use super::super::snapshot::tests::frozen;
    use super::super::{Link, read};
    use super::*;

    const LINK: &str = include_str!("fixtures/version-1.link").trim_ascii_end();

    fn opens(fragment: &str) -> bool {
        read(fragment) == Ok(Link::Snapshot(Box::new(frozen())))
    }

    #[test]
    fn a_link_of_version_1_is_read() {
        assert!(opens(LINK));
        assert!(opens(&pack(&frozen()).unwrap()));
    }

    #[test]
    fn wrapping_and_punctuation_do_no_harm() {
        assert!(opens(&format!("{}%0D%0A%20{}).", &LINK[..70], &LINK[70..])));
    }

    #[test]
    fn every_cut_is_called_one() {
        for end in "#link".len()..LINK.len() {
            assert!(matches!(read(&LINK[..end]), Err(Fault::CutOff(_))), "{}", &LINK[..end]);
        }
        assert_eq!(read(&format!("{}%E2%80%A6", &LINK[..LINK.len() - 40])), Err(Fault::CutOff(Some(40))));
    }

    #[test]
    fn no_changed_character_opens_something_else() {
        for at in LINK.rfind('.').unwrap() + 1..LINK.len() {
            for other in ["A", "_", "é", "<"] {
                let changed = [&LINK[..at], other, &LINK[at + 1..]].concat();
                assert!(opens(&changed) || read(&changed) == Err(Fault::Damaged), "{changed}");
            }
        }
    }

    #[test]
    fn a_newer_link_is_not_guessed_at() {
        assert_eq!(read("#link=2.anything"), Err(Fault::Newer(2)));
    }

    #[test]
    fn a_small_link_cannot_unpack_without_end() {
        let spaces = " ".repeat(MOST_BYTES + 1);
        assert_eq!(read(&pack_bytes(spaces.as_bytes())), Err(Fault::TooLarge));
        assert_eq!(pack(&Snapshot { script: spaces, ..frozen() }), Err(Fault::TooLarge));
    }
}
