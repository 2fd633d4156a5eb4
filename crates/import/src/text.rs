//! Bytes to UTF-8 text whose lines end in LF.

use encoding_rs::{BIG5, EUC_KR, Encoding, GBK, SHIFT_JIS, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1251, WINDOWS_1252};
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

pub fn decode(mut file: Vec<u8>, given: Option<&'static Encoding>) -> Result<(Vec<u8>, &'static Encoding)> {
    if file.starts_with(b"\xFF\xFE\0\0") || file.starts_with(b"\0\0\xFE\xFF") {
        return Err(bad_encoding("the text is in UTF-32, which is not supported".into()));
    }
    let marked = Encoding::for_bom(&file).map(|(encoding, length)| {
        file.drain(..length);
        encoding
    });
    let stated = marked.or(given).or(match file[..] {
        [1..=255, 0, 1..=255, 0, ..] => Some(UTF_16LE),
        [0, 1..=255, 0, 1..=255, ..] => Some(UTF_16BE),
        _ => None,
    });
    let encoding = match stated {
        Some(encoding) if encoding != UTF_8 => encoding,
        _ => match Encoding::utf8_valid_up_to(&file) {
            valid if valid == file.len() => return Ok((with_plain_line_ends(file), UTF_8)),
            valid if stated.is_some() => return Err(bad_encoding(not_utf8(&file, valid))),
            valid => legacy_encoding(&file, valid)?,
        },
    };
    let (text, has_errors) = encoding.decode_without_bom_handling(&file);
    if has_errors {
        let line = line_of(text.as_bytes(), text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0));
        return Err(bad_encoding(format!("line {line} is not valid {}", encoding.name())));
    }
    Ok((with_plain_line_ends(text.into_owned().into_bytes()), encoding))
}

/// Any bytes are valid Windows-1252, so it is taken only where they look like accents among ASCII letters.
fn legacy_encoding(file: &[u8], first_invalid: usize) -> Result<&'static Encoding> {
    const MOST_ACCENTS_IN_A_ROW: usize = 3;
    let runs = || file.split(u8::is_ascii).filter(|run| !run.is_empty());
    let (utf8, all) = (runs().filter(|run| str::from_utf8(run).is_ok()).count(), runs().count());
    if 2 * utf8 >= all {
        return Err(bad_encoding(not_utf8(file, first_invalid) + ", though other text in the file is"));
    }
    let Some(word) = runs().find(|run| run.len() > MOST_ACCENTS_IN_A_ROW) else { return Ok(WINDOWS_1252) };
    let readings = [WINDOWS_1252, WINDOWS_1251, GBK, BIG5, SHIFT_JIS, EUC_KR].into_iter().filter_map(|encoding| {
        let line =
            file.split(|byte| matches!(byte, b'\n' | b'\r')).find(|line| memchr::memmem::find(line, word).is_some())?;
        let text = encoding.decode_without_bom_handling_and_without_replacement(line)?;
        let foreign = text.trim_matches(|c: char| c.is_ascii());
        Some(("encoding", encoding.name(), format!("{}: {}", encoding.name(), shown(foreign.as_bytes()))))
    });
    Err(ask(bad_encoding(not_utf8(file, first_invalid) + ", and its encoding is unclear"), readings))
}

fn not_utf8(file: &[u8], at: usize) -> String {
    format!("line {} is not UTF-8 (byte {:#04x})", line_of(file, at), file[at])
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
