//! Bytes to UTF-8 text whose lines end in LF. Every file that a user gives becomes text here.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};
use memchr::{memchr, memchr_iter};

use crate::refusal::{Result, ask, bad_encoding, shown};

/// Reads a script or other text: in UTF-8, UTF-16 or Windows-1252, with any line ends. Gives the encoding's name too.
pub fn decode_text(file: Vec<u8>) -> Result<(String, &'static str)> {
    let (text, encoding) = decode(file, None).map_err(|mut refusal| {
        (refusal.hint, refusal.choices) = (None, Vec::new());
        refusal.message += "; save the file as UTF-8";
        refusal
    })?;
    Ok((String::from_utf8_lossy(&text).into_owned(), encoding.name()))
}

/// A byte-order mark overrules the given encoding.
pub fn decode(mut file: Vec<u8>, given: Option<&'static Encoding>) -> Result<(Vec<u8>, &'static Encoding)> {
    let (text, encoding, has_errors) = given.map_or_else(|| detect(&file), Ok)?.decode(&file);
    if has_errors {
        let line = line_of(text.as_bytes(), text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0));
        return Err(bad_encoding(format!("line {line} is not valid {}", encoding.name())));
    }
    match text {
        Cow::Owned(text) => file = text.into_bytes(),
        Cow::Borrowed(text) => drop(file.drain(..file.len() - text.len())),
    }
    Ok((with_plain_line_ends(file), encoding))
}

/// Firefox's detector names the encoding. Any but UTF-8 and Windows-1252 is only offered, as a short file proves little.
fn detect(file: &[u8]) -> Result<&'static Encoding> {
    const SAMPLE_BYTES: usize = 1 << 20;
    let at = Encoding::utf8_valid_up_to(file);
    if at == file.len() || Encoding::for_bom(file).is_some() {
        return Ok(UTF_8);
    }
    let fault = format!("line {} is not UTF-8 (byte {:#04x})", line_of(file, at), file[at]);
    let accents = file.utf8_chunks().flat_map(|chunk| chunk.valid().chars()).filter(|letter| !letter.is_ascii());
    if accents.count() >= file.utf8_chunks().filter(|chunk| !chunk.invalid().is_empty()).count() {
        return Err(bad_encoding(fault + ", though other text in the file is"));
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&file[at.saturating_sub(64)..file.len().min(at + SAMPLE_BYTES)], false);
    // A Western country's domain makes it lean towards Windows-1252.
    let guess = detector.guess(Some(b"fr"), Utf8Detection::Deny);
    let line = file[at..].split(|byte| *byte == b'\n').next().unwrap_or_default();
    let choice = |it: &'static Encoding| {
        ("encoding", it.name(), format!("{}: {}", it.name(), shown(it.decode(line).0.as_bytes())))
    };
    let unclear = || ask(bad_encoding(fault + ", and its encoding is unclear"), [guess, WINDOWS_1252].map(choice));
    (guess == WINDOWS_1252).then_some(guess).ok_or_else(unclear)
}

pub fn line_of(text: &[u8], offset: usize) -> u32 {
    memchr_iter(b'\n', &text[..offset]).count() as u32 + 1
}

fn with_plain_line_ends(mut text: Vec<u8>) -> Vec<u8> {
    let Some(mut kept) = memchr(b'\r', &text) else { return text };
    let mut at = kept;
    while at < text.len() {
        let end = memchr(b'\r', &text[at + 1..]).map_or(text.len(), |length| at + 1 + length);
        text[at] = b'\n';
        let start = at + usize::from(text.get(at + 1) == Some(&b'\n'));
        text.copy_within(start..end, kept);
        (kept, at) = (kept + end - start, end);
    }
    text.truncate(kept);
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_western_word_is_enough_in_any_setting() {
        let words =
            "£5 5€ 20°C Peña crème à è Ørsted Ålesund São Größe ÉTÉ naïve Þór it’s “so” – ½ µs m² ©2024 ¿Qué? Ü ça";
        let mut refused = Vec::new();
        for word in words.split(' ') {
            for text in [format!("a,b\n1,{word}\n"), format!("SELECT '{word}';"), format!("-- {word} {word}\n")] {
                match decode_text(WINDOWS_1252.encode(&text).0.into()) {
                    Ok((read, _)) => assert_eq!(read, text),
                    Err(_) => refused.push(text),
                }
            }
        }
        // Each "µs" is also one Chinese character, so that text is refused as unclear.
        assert_eq!(refused, ["-- µs µs\n"]);
    }
}
