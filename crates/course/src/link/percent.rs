//! Percent-encoding in addresses, in which `+` stands for itself.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::Fault;

pub fn encode(text: &str) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
    utf8_percent_encode(text, ESCAPED).collect()
}

/// A stray `%` is refused, since it is the usual sign of a link that was cut off.
pub fn decode(encoded: &str) -> Result<String, Fault> {
    let is_escape = |at: usize| {
        encoded.as_bytes()[at + 1..].first_chunk::<2>().is_some_and(|pair| pair.iter().all(u8::is_ascii_hexdigit))
    };
    if let Some((at, _)) = encoded.match_indices('%').find(|(at, _)| !is_escape(*at)) {
        return Err(Fault::malformed(format!(
            "The % at character {} of its text is not followed by two hexadecimal digits. \
             The link may have been cut off; a literal % is written %25.",
            at + 1
        )));
    }
    let decoded = percent_decode_str(encoded).decode_utf8().map(String::from);
    decoded.map_err(|_| Fault::malformed("Its text is not valid UTF-8. The link may have been cut off."))
}
