//! What the text of one cell can mean.

mod moment;
mod number;

pub use moment::{Day, MICROS_PER_DAY, Moment, Order};
pub use number::{Mark, Number, Reading, is_unit};

pub enum Cell {
    Empty,
    /// A word for "no value", such as `n/a`. Among other words it is one of them.
    Missing,
    Boolean(bool),
    Number(Reading),
    /// NaN or an infinity.
    NotFinite(f64),
    Moment(Moment),
    Word,
}

const MISSING: &str = "na n/a n.a. null nil none \\N - -- – — ? . #n/a #nv #div/0! #value! #ref! #name? #num! #null!";

impl Cell {
    #[inline(always)]
    pub fn of(text: &[u8]) -> Cell {
        if text.is_empty() {
            Cell::Empty
        } else if let Some(reading) = Reading::of_plain(text) {
            Cell::Number(reading)
        } else if let Some(moment) = Moment::of_iso(text) {
            Cell::Moment(moment)
        } else if let b"true" | b"false" = text {
            Cell::Boolean(text[0] == b't')
        } else {
            Cell::of_unusual(text)
        }
    }

    #[inline(never)]
    fn of_unusual(text: &[u8]) -> Cell {
        const LONGEST_VALUE: usize = 100;
        if let Some(value) = boolean(text) {
            return Cell::Boolean(value);
        }
        let Some(text) = str::from_utf8(text).ok().map(str::trim).filter(|text| text.len() <= LONGEST_VALUE) else {
            return Cell::Word;
        };
        if text.is_empty() {
            Cell::Empty
        } else if text.bytes().any(|byte| byte.is_ascii_digit() || byte == b'-' || !byte.is_ascii())
            && let Some(cell) = Moment::of(text).map(Cell::Moment).or_else(|| Reading::of(text).map(Cell::Number))
        {
            cell
        } else if MISSING.split(' ').any(|word| word.eq_ignore_ascii_case(text)) {
            Cell::Missing
        } else {
            text.parse().ok().filter(|value: &f64| !value.is_finite()).map_or(Cell::Word, Cell::NotFinite)
        }
    }

    pub fn is_value(&self) -> bool {
        matches!(self, Cell::Boolean(_) | Cell::Number(_) | Cell::Moment(_))
    }
}

/// As PostgreSQL and spreadsheets write it.
fn boolean(text: &[u8]) -> Option<bool> {
    let text = text.trim_ascii();
    let is_among = |words: &[&str]| words.iter().any(|word| word.as_bytes().eq_ignore_ascii_case(text));
    if is_among(&["true", "t", "wahr", "vrai", "verdadero"]) {
        Some(true)
    } else {
        is_among(&["false", "f", "falsch", "faux", "falso"]).then_some(false)
    }
}

/// Also the words that do not make a column boolean by themselves.
pub fn declared_boolean(text: &[u8]) -> Option<bool> {
    boolean(text).or_else(|| match &text.trim_ascii().to_ascii_lowercase()[..] {
        b"1" | b"y" | b"yes" | b"on" => Some(true),
        b"0" | b"n" | b"no" | b"off" => Some(false),
        _ => None,
    })
}
