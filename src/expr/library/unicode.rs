//! Text beyond ASCII: escapes of code points, and case as a UTF-8 locale of the C library changes it.

use super::Kernel::Text;
use super::types::*;
use super::{Overload, Row, overload};
use crate::bail;
use crate::types::Result;

/// The binder chooses the names in capitals where the collation is not C.
pub(super) const OVERLOADS: &[Overload] =
    &[
        overload("UPPER", &[TEXT], TEXT, Text(|row, out| change_case(row, out, |c, _| upper(c)))),
        overload("LOWER", &[TEXT], TEXT, Text(|row, out| change_case(row, out, |c, _| lower(c)))),
        overload(
            "INITCAP",
            &[TEXT],
            TEXT,
            Text(|row, out| {
                change_case(row, out, |c, before| {
                    if before.is_alphabetic() || before.is_ascii_digit() { lower(c) } else { upper(c) }
                })
            }),
        ),
        overload("unistr", &[TEXT], TEXT, Text(unistr)),
    ];

/// `change` gets each character, and the one before it.
fn change_case(row: &Row, out: &mut String, change: fn(char, char) -> char) -> Result<()> {
    let mut before = ' ';
    out.extend(row.text(0).chars().map(|c| change(c, std::mem::replace(&mut before, c))));
    Ok(())
}

/// One character never becomes two, so ß stays as it is.
fn upper(c: char) -> char {
    let code = u32::from(c);
    match code {
        // Greek letters with an iota below have a capital of one character too.
        0x1F80..=0x1FAF => char::from_u32(code | 8).unwrap_or(c),
        0x1FB3 | 0x1FC3 | 0x1FF3 => char::from_u32(code + 9).unwrap_or(c),
        _ => Some(c.to_uppercase()).filter(|capitals| capitals.len() == 1).and_then(|mut one| one.next()).unwrap_or(c),
    }
}

fn lower(c: char) -> char {
    c.to_lowercase().next().unwrap_or(c)
}

fn unistr(row: &Row, out: &mut String) -> Result<()> {
    let mut rest = row.text(0);
    while let Some((before, after)) = rest.split_once('\\') {
        out.push_str(before);
        rest = after;
        let code = match take_code(&mut rest)? {
            high @ 0xD800..0xDC00 => {
                rest = rest.strip_prefix('\\').unwrap_or("\\");
                match take_code(&mut rest)? {
                    low @ 0xDC00..0xE000 => 0x10000 + ((high & 0x3FF) << 10 | low & 0x3FF),
                    _ => high,
                }
            }
            code => code,
        };
        match char::from_u32(code) {
            Some(c) if code > 0 => out.push(c),
            _ if (0xD800..0xE000).contains(&code) => bail!(SYNTAX_ERROR, "invalid Unicode surrogate pair"),
            _ => bail!(INVALID_PARAMETER_VALUE, "invalid Unicode code point: {code:04X}"),
        }
    }
    out.push_str(rest);
    Ok(())
}

/// Takes what follows a backslash: another, or `XXXX`, `uXXXX`, `+XXXXXX` or `UXXXXXXXX`.
fn take_code(rest: &mut &str) -> Result<u32> {
    let digits = match rest.bytes().next() {
        Some(b'\\') => 1..1,
        Some(b'u') => 1..5,
        Some(b'+') => 1..7,
        Some(b'U') => 1..9,
        _ => 0..4,
    };
    let Some(written) = rest.get(digits.clone()).filter(|written| written.bytes().all(|byte| byte.is_ascii_hexdigit()))
    else {
        bail!(SYNTAX_ERROR, "invalid Unicode escape")
    };
    *rest = &rest[digits.end..];
    Ok(u32::from_str_radix(written, 16).unwrap_or('\\'.into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_character_changes_to_exactly_one() {
        assert_eq!("straße ǆ ᾀ ſ é".chars().map(upper).collect::<String>(), "STRAßE Ǆ ᾈ S É");
        assert_eq!("İ ΟΔΟΣ É".chars().map(lower).collect::<String>(), "i οδοσ é");
    }
}
