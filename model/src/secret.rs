//! Keeps a password that was written in a script out of records, errors and links.

use std::ops::Range;

const MASK: &str = "********";

/// How far a url is followed, so that a long line full of them is not read over and over.
const LONGEST: usize = 4096;

/// `text` with a mask over each password in a url, a connection string or a user mapping.
pub fn hide_passwords(text: &str) -> String {
    let (mut hidden, mut done) = (String::with_capacity(text.len()), 0);
    for password in passwords(text) {
        if password.start >= done {
            hidden.extend([&text[done..password.start], MASK]);
        }
        done = done.max(password.end);
    }
    hidden + &text[done..]
}

pub fn has_password(text: &str) -> bool {
    !passwords(text).is_empty()
}

/// In the order of their starts.
fn passwords(text: &str) -> Vec<Range<usize>> {
    let after = |(at, found): (usize, &str)| at + found.len();
    let lower = text.to_ascii_lowercase();
    let mut found: Vec<_> = lower.match_indices("://").filter_map(|at| in_url(&lower, after(at))).collect();
    found.extend(lower.match_indices("password").filter_map(|at| by_name(&lower, at.0, after(at))));
    found.sort_by_key(|range| range.start);
    found
}

/// `user:password@`, where a careless password may itself hold `/`, `@` or spaces.
fn in_url(text: &str, start: usize) -> Option<Range<usize>> {
    let url = rest_of_string(&text[start..]);
    let url = &url[..url.find("://").unwrap_or(url.len())];
    let (colon, at) = (url.find(':')?, url.rfind('@')?);
    let after_digits = url[colon + 1..].trim_start_matches(|c: char| c.is_ascii_digit());
    let is_port = after_digits.len() < url.len() - colon - 1 && after_digits.starts_with(['/', '?', ' ']);
    (colon < at && !is_port && !url[..colon].contains(['/', '[', ' '])).then_some(start + colon + 1..start + at)
}

/// `?password=…`, `host=… password=…` or `OPTIONS (password '…')`.
fn by_name(text: &str, start: usize, end: usize) -> Option<Range<usize>> {
    let (before, rest) = (text[..start].trim_end_matches("ssl"), &text[end..]);
    let until = |skip: usize, stop: char| {
        let value = rest_of_string(&rest[skip..]);
        end + skip..end + skip + value.find(stop).unwrap_or(value.len())
    };
    if rest.starts_with('=') {
        let in_connection_string = || before.rsplit(['\'', '\n']).next().is_some_and(|string| string.contains("host="));
        return if before.ends_with(['?', '&']) {
            Some(until(1, '&'))
        } else {
            in_connection_string().then(|| until(1, ' '))
        };
    }
    let is_option = ["(", ",", "add", "set"].iter().any(|opening| before.trim_end().ends_with(opening));
    let value = rest.trim_start().strip_prefix('\'').filter(|_| is_option)?;
    Some(until(rest.len() - value.len(), '\n'))
}

/// Up to the end of the line, or to a quote that is not doubled.
fn rest_of_string(text: &str) -> &str {
    let text = &text[..(0..=LONGEST.min(text.len())).rfind(|&at| text.is_char_boundary(at)).unwrap_or(0)];
    let mut bytes = text.bytes().enumerate().peekable();
    while let Some((at, byte)) = bytes.next() {
        if byte == b'\n' || byte == b'\'' && bytes.next_if(|next| next.1 == b'\'').is_none() {
            return &text[..at];
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn passwords_are_masked() {
        for (text, hidden) in [
            ("url 'postgres://ann:p/a@s s''é@db:5432/x', rtt '1'", "url 'postgres://ann:#@db:5432/x', rtt '1'"),
            ("\\set u postgres://ann:123@db\nSELECT '@'", "\\set u postgres://ann:#@db\nSELECT '@'"),
            ("'postgres://db?PASSWORD=a b&user=ann'", "'postgres://db?PASSWORD=#&user=ann'"),
            ("'host=db password=abc user=ann'", "'host=db password=# user=ann'"),
            ("OPTIONS (user 'ann', password 'it''s')", "OPTIONS (user 'ann', password '#')"),
        ] {
            assert_eq!(hide_passwords(text), hidden.replace('#', MASK));
        }
    }

    #[test]
    fn other_text_is_left_alone() {
        for text in [
            "postgres://ann@db:5432/x",
            "postgres://db:5432/x?user=a@b",
            "postgres://[::1]/x?user=a@b",
            "SELECT 'http://a:b', 'c@d', password FROM t WHERE password='x'",
            "password",
        ] {
            assert!(!has_password(text), "{text}");
        }
    }
}
