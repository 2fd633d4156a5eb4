//! Numbers as people read them.

/// A whole number with thousands separators.
pub fn count(value: u64) -> String {
    let digits = value.to_string();
    let mut text = String::new();
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// `1 row`, `2,000 rows`, `21 FETCHes`.
pub fn counted(value: u64, noun: &str) -> String {
    let ending = match value {
        1 => "",
        _ if noun.ends_with("CH") => "es",
        _ => "s",
    };
    format!("{} {noun}{ending}", count(value))
}

/// About three significant digits, and never an exponent.
pub fn number(value: f64) -> String {
    match value {
        99.95.. => count(value.round() as u64),
        9.995.. => decimals(value, 1),
        0.1.. => decimals(value, 2),
        _ => decimals(value, 3),
    }
}

/// At most `places` decimals, without trailing zeros.
pub fn decimals(value: f64, places: usize) -> String {
    let text = format!("{value:.places$}");
    if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.').to_owned() } else { text }
}

pub fn duration(ms: f64) -> String {
    if ms >= 10_000.0 { format!("{}\u{a0}s", number(ms / 1000.0)) } else { format!("{}\u{a0}ms", number(ms)) }
}

pub fn bytes(value: u64) -> String {
    match value {
        ..1000 => format!("{value}\u{a0}B"),
        1000..999_500 => format!("{}\u{a0}kB", number(value as f64 / 1e3)),
        _ => format!("{}\u{a0}MB", number(value as f64 / 1e6)),
    }
}

pub fn percent(part: f64, whole: f64) -> String {
    match part / whole * 100.0 {
        share if share.is_nan() => "0%".to_owned(),
        share if share > 0.0 && share < 0.5 => "<1%".to_owned(),
        share => format!("{share:.0}%"),
    }
}

/// The text on one line, cut to `limit` characters.
pub fn excerpt(text: &str, limit: usize) -> String {
    let words = text.split_whitespace().take(limit).collect::<Vec<_>>().join(" ");
    match words.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &words[..end]),
        None => words,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_keep_three_digits() {
        let shown = [0.0, 0.0123, 1.5, 37.26, 99.99, 1003.4, 38_503.0].map(|ms| duration(ms).replace('\u{a0}', " "));
        assert_eq!(shown, ["0 ms", "0.012 ms", "1.5 ms", "37.3 ms", "100 ms", "1,003 ms", "38.5 s"]);
    }

    #[test]
    fn nouns_take_their_plural() {
        assert_eq!(counted(1, "row"), "1 row");
        assert_eq!(counted(21, "FETCH"), "21 FETCHes");
        assert_eq!(counted(1_234_567, "row"), "1,234,567 rows");
    }

    #[test]
    fn excerpts_cut_between_characters() {
        assert_eq!(excerpt("SELECT\n  'ééé'", 10), "SELECT 'éé…");
    }
}
