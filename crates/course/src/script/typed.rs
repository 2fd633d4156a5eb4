//! A number as people type it into a knob.

/// The number as SQL writes it, if it is zero or more. It may be grouped in thousands, have a decimal comma, and end
/// with the knob's unit.
pub fn plain_number(typed: &str, unit: &str) -> Option<String> {
    let typed = typed.trim();
    let typed = typed.strip_suffix(unit).unwrap_or(typed).trim_end();
    let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    let with_mark = |decimal_mark: char| {
        let (whole, fraction) = typed.split_once(decimal_mark).unwrap_or((typed, ""));
        let groups: Vec<_> = whole.split([',', '_', ' ', '\u{a0}', '\u{202f}']).collect();
        let (first, rest) = groups.split_first()?;
        let leads = (1..=3).contains(&first.len()) && !first.starts_with('0');
        let is_grouped = rest.is_empty() || leads && rest.iter().all(|group| group.len() == 3);
        let whole = groups.concat();
        let is_number = is_grouped && is_digits(&whole) && is_digits(fraction) && whole.len() + fraction.len() > 0;
        is_number.then(|| if fraction.is_empty() { whole } else { format!("{whole}.{fraction}") })
    };
    // The page prints a thousand as 1,000, so that reading comes first.
    with_mark('.').or_else(|| with_mark(','))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_is_read_as_it_was_meant() {
        let typed = ["1,000", " 12 345 678 ", "1_000.5", "2,5", "0,125", "1 000,5", ".5", "40 ms", "7."];
        let meant = ["1000", "12345678", "1000.5", "2.5", "0.125", "1000.5", ".5", "40", "7"];
        assert_eq!(typed.map(|typed| plain_number(typed, "ms").unwrap()), meant);
        for typed in ["", ".", "-1", "1e3", "1,00,0", "1 2", "1.2.3", "1; DROP", "40 s", "ms"] {
            assert_eq!(plain_number(typed, "ms"), None, "{typed}");
        }
    }
}
