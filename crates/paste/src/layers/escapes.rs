//! Characters that were replaced or encoded on the way.

use super::rewrite;
use crate::paste::Line;

/// One kind of line end and one kind of space, without invisible characters or a terminal's colours.
pub fn plain_characters(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    let mut letters = text.chars().peekable();
    let has_line_feeds = text.contains("\r\n");
    while let Some(letter) = letters.next() {
        match letter {
            '\r' if has_line_feeds && matches!(letters.peek(), Some('\n' | '\r')) => {}
            '\r' | '\u{85}' | '\u{2028}' | '\u{2029}' => plain.push('\n'),
            '\n' | '\t' => plain.push(letter),
            '\u{1b}' if letters.next_if_eq(&'[').is_some() => _ = letters.find(char::is_ascii_alphabetic),
            '\u{feff}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2060}' | '\u{ad}' => {}
            _ if letter.is_control() => {}
            _ if letter.is_whitespace() => plain.push(' '),
            _ => plain.push(letter),
        }
    }
    plain
}

/// A mail's source, where `=` is `=3D` and a line that ends in `=` goes on.
pub fn quoted_printable(lines: &mut Vec<Line>) -> bool {
    if !lines.iter().any(|line| line.text.contains("cost=3D") || line.text.contains("loops=3D")) {
        return false;
    }
    let mut joined: Vec<Line> = Vec::new();
    for line in lines.drain(..) {
        match joined.last_mut().filter(|last| last.text.ends_with('=')) {
            Some(last) => last.text.replace_range(last.text.len() - 1.., &line.text),
            None => joined.push(line),
        }
    }
    *lines = joined;
    rewrite(lines, |text| {
        let bytes = quoted_printable::decode(text, quoted_printable::ParseMode::Robust).ok()?;
        Some(plain_characters(&String::from_utf8_lossy(&bytes)))
    })
}

/// A page's source. Real XML has entities too, but its tags are not among them.
pub fn html(lines: &mut Vec<Line>) -> bool {
    const SIGNS: [&str; 8] =
        ["-&gt; ", "-&gt;&nbsp;", "&quot;Node Type", "&lt;Node-Type", "<pre", "<code", "<td", "&hellip;"];
    #[rustfmt::skip]
    const ENTITIES: [(&str, &str); 10] = [
        ("&nbsp;", " "), ("&gt;", ">"), ("&lt;", "<"), ("&quot;", "\""), ("&#34;", "\""), ("&#39;", "'"), ("&#x27;", "'"),
        ("&hellip;", "…"), ("&#8230;", "…"), ("&amp;", "&"),
    ];
    // In a plan, a tag can only be part of a constant.
    let is_marked_up =
        |line: &Line| line.text.split('\'').next().is_some_and(|text| SIGNS.iter().any(|sign| text.contains(sign)));
    lines.iter().any(|line| (line.text.contains('<') || line.text.contains('&')) && is_marked_up(line))
        && !lines.iter().any(|line| line.text.contains("<Node-Type>"))
        && rewrite(lines, |text| {
            Some(ENTITIES.iter().fold(without_tags(text), |text, (from, to)| text.replace(from, to)))
        })
}

fn without_tags(text: &str) -> String {
    const TAGS: [&str; 10] = ["pre", "code", "span", "div", "p", "br", "table", "tr", "th", "td"];
    let mut pieces = text.split('<');
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let name = piece.trim_start_matches('/').split([' ', '/', '>']).next().unwrap_or_default();
        match piece.split_once('>').filter(|_| TAGS.contains(&name)) {
            // The source's own indentation before a cell is not the plan's.
            Some((_, after)) if name == "td" && plain.trim_ascii().is_empty() => plain = after.to_owned(),
            Some((_, after)) if name == "br" || name == "p" => plain.extend(["\n", after]),
            Some((_, after)) => plain += after,
            None => plain.extend(["<", piece]),
        }
    }
    plain
}

/// rsyslog writes a tab as `#011` and a line end as `#012`.
pub fn syslog(lines: &mut Vec<Line>) -> bool {
    lines.iter().any(|line| line.text.contains("#011Query Text") || line.text.contains("#011  "))
        && rewrite(lines, |text| Some(text.replace("#011", "\t").replace("#012", "\n")))
}

/// A word processor makes an ellipsis of the two dots in `cost=0.00..20.00`.
pub fn ellipses(lines: &mut Vec<Line>) -> bool {
    const DOTS: [&str; 3] = ["…", "‥", "..."];
    lines.iter().any(|line| DOTS.iter().any(|dots| line.text.contains(dots)))
        && rewrite(lines, |text| {
            let (mut mended, mut is_range) = (String::new(), false);
            for piece in text.split_inclusive('=') {
                let is_digit = |letter: char| letter.is_ascii_digit();
                let range = DOTS.iter().filter(|_| is_range).find_map(|dots| piece.split_once(dots));
                match range.filter(|(low, high)| low.trim().parse::<f64>().is_ok() && high.trim().starts_with(is_digit))
                {
                    Some((low, high)) => mended.extend([low, "..", high]),
                    None => mended += piece,
                }
                is_range = piece.ends_with("cost=") || piece.ends_with("time=");
            }
            Some(mended)
        })
}
