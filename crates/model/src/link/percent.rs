//! Percent-encoding, in which `+` stands for itself.

use super::Fault;

pub fn encode(text: &str) -> String {
    let mut encoded = String::new();
    for byte in text.bytes() {
        if byte.is_ascii_alphanumeric() || b"-_.".contains(&byte) {
            encoded.push(byte.into());
        } else {
            encoded += &format!("%{byte:02X}");
        }
    }
    encoded
}

pub fn decode(encoded: &str) -> Result<String, Fault> {
    let mut decoded = Vec::new();
    let mut bytes = encoded.bytes().enumerate();
    while let Some((index, byte)) = bytes.next() {
        if byte != b'%' {
            decoded.push(byte);
            continue;
        }
        let mut digit = || bytes.next().and_then(|(_, byte)| char::from(byte).to_digit(16));
        let (Some(high), Some(low)) = (digit(), digit()) else {
            return Err(Fault::malformed(format!(
                "The % at character {} of its text is not followed by two hexadecimal digits. \
                 The link may have been cut off; a literal % is written %25.",
                index + 1
            )));
        };
        decoded.push((high * 16 + low) as u8);
    }
    String::from_utf8(decoded)
        .map_err(|_| Fault::malformed("Its text is not valid UTF-8. The link may have been cut off."))
}
