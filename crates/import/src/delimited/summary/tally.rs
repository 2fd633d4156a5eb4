//! One column's running figures, and how well they explain a cell as their sum or their mean.
//!
//! Evidence is counted in digits: three digits agree by chance about once in a thousand times.

use crate::cell::{Cell, Mark};

/// Floats agree in more digits than this, which proves no more.
const MOST_DIGITS: f64 = 8.0;
/// Two amounts and their sum are common in data too, as two invoices and their payment are.
const MOST_DIGITS_OF_TWO: f64 = 3.0;
/// The evidence of a sum that data often has, such as a value that repeats. More of it proves no more.
pub const WEAK: f64 = 0.35;

#[derive(Clone, Copy)]
pub struct Figure {
    pub value: f64,
    /// The place of its last digit, and of its last digit that is not 0.
    unit: f64,
    grain: f64,
}

#[derive(Clone, Copy)]
pub enum Entry {
    Empty,
    Figure(Figure),
    /// A date or a boolean.
    Value,
    /// With one bit, which stands for how it is written.
    Word(u16),
}

impl Entry {
    /// Words are alike if they agree in their capitals, in having digits, and in ending with a colon.
    fn word(text: &[u8]) -> Entry {
        let letters = str::from_utf8(text).unwrap_or_default().chars();
        let capitals = letters.take(2).take_while(|letter| letter.is_uppercase()).count();
        let (has_digits, has_colon) = (text.iter().any(u8::is_ascii_digit), text.ends_with(b":"));
        Entry::Word(1 << (4 * capitals + 2 * usize::from(has_digits) + usize::from(has_colon)))
    }

    pub fn is_word(&self) -> bool {
        matches!(self, Entry::Word(_))
    }

    /// A column without a decimal mark is one of words.
    pub fn of(text: &[u8], mark: Option<Mark>) -> Entry {
        let Some(mark) = mark else { return if matches!(text, b"" | b"-") { Entry::Empty } else { Entry::word(text) } };
        match Cell::of(text) {
            Cell::Empty | Cell::Missing | Cell::NotFinite(_) => Entry::Empty,
            Cell::Number(reading) => {
                let Some(number) = reading.with(mark).filter(|number| !number.is_code) else { return Entry::Value };
                let unit = 10f64.powi((-number.scale).into());
                let digits = i64::try_from(number.digits).unwrap_or(1);
                let zeros = (1..19).take_while(|zeros| digits % 10i64.pow(*zeros) == 0).count();
                let grain = unit * 10f64.powi(zeros as i32);
                number.to_f64().map_or(Entry::Value, |value| Entry::Figure(Figure { value, unit, grain }))
            }
            Cell::Moment(_) | Cell::Boolean(_) if text.len() > 1 => Entry::Value,
            _ => Entry::word(text),
        }
    }
}

/// Of the figures so far. Two of these give the sum of the rows between them.
#[derive(Clone, Copy, Default)]
pub struct Sum {
    rows: u32,
    total: f64,
    figures: f64,
    nonzero: f64,
}

#[derive(Clone, Default)]
pub struct Tally {
    pub sum: Sum,
    least: f64,
    greatest: f64,
    grain: f64,
    latest: [f64; 2],
    gaps: u32,
    words: u32,
    spellings: u16,
}

impl Tally {
    pub fn add(&mut self, entry: Entry) {
        self.sum.rows += 1;
        match entry {
            Entry::Empty => self.gaps += 1,
            Entry::Word(spelling) => (self.words, self.spellings) = (self.words + 1, self.spellings | spelling),
            Entry::Value => {}
            Entry::Figure(Figure { value, grain, .. }) => {
                if self.sum.figures == 0.0 {
                    (self.least, self.greatest, self.grain) = (value, value, grain);
                }
                (self.least, self.greatest) = (self.least.min(value), self.greatest.max(value));
                (self.grain, self.latest) = (self.grain.min(grain), [self.latest[1], value]);
                self.sum.total += value;
                self.sum.figures += 1.0;
                self.sum.nonzero += f64::from(value != 0.0);
            }
        }
    }

    /// Whether a cell is a gap where the column has none, or a word among its values.
    pub fn is_odd(&self, entry: Entry) -> bool {
        let is_rare = |count: u32| self.sum.rows > self.gaps && count <= (self.sum.rows / 10).min(3);
        match entry {
            Entry::Empty => is_rare(self.gaps),
            Entry::Word(_) => is_rare(self.words),
            _ => false,
        }
    }

    /// Whether a cell is a word that is written like nothing above it.
    pub fn is_stranger(&self, entry: Entry) -> bool {
        matches!(entry, Entry::Word(spelling) if self.sum.rows > self.gaps + 1 && self.spellings & spelling == 0)
    }

    /// Whether it is the next of 1, 2, 3 or of 9, 8, 7.
    pub fn counts_on(&self, figure: Figure) -> bool {
        let step = self.latest[1] - self.latest[0];
        self.sum.figures >= 2.0 && step.abs() == 1.0 && figure.value == self.latest[1] + step
    }

    /// Each of 1, 2, 4, 8 is about the sum of those before it.
    fn doubles_on(&self, figure: Figure) -> bool {
        self.latest == [figure.value / 4.0, figure.value / 2.0]
    }

    pub fn spans(&self, figure: Figure) -> bool {
        (self.least..=self.greatest).contains(&figure.value)
    }

    /// Whether it is about as large as all the others together, or larger.
    pub fn is_outweighed_by(&self, figure: Figure) -> bool {
        self.sum.nonzero >= 3.0 && !self.spans(figure) && figure.value.abs() >= 0.9 * self.sum.total.abs()
    }

    pub fn is_near_sum(&self, figure: Figure) -> bool {
        self.is_outweighed_by(figure) && figure.value.abs() <= 1.25 * self.sum.total.abs()
    }

    /// Whether it is the least or the greatest of the figures, or their number.
    pub fn is_described_by(&self, figure: Figure) -> bool {
        self.sum.figures > 1.0 && [self.least, self.greatest, self.sum.figures].contains(&figure.value)
    }

    pub fn rows_since(&self, start: Sum) -> u32 {
        self.sum.rows - start.rows
    }

    fn figures_since(&self, start: Sum) -> f64 {
        self.sum.figures - start.figures
    }

    /// The digits in which it agrees with the sum of the figures since a start, if it is that sum.
    pub fn as_sum(&self, figure: Figure, start: Sum) -> Option<f64> {
        let (count, nonzero, size) = (self.figures_since(start), self.sum.nonzero - start.nonzero, figure.value.abs());
        let error = (figure.value - (self.sum.total - start.total)).abs();
        // A spreadsheet adds before it rounds, so each figure may be half a unit off.
        let rounding = (figure.unit * (count + 1.0) / 2.0).min(size / 1000.0);
        if count == 0.0 || error > rounding + self.noise() {
            return None;
        }
        let digits = digits(size, self.grain.min(figure.grain).max(4.0 * error));
        Some(if nonzero == 0.0 {
            0.0
        } else if self.counts_on(figure) {
            WEAK / 2.0
        } else if nonzero == 1.0 || self.doubles_on(figure) {
            WEAK
        } else if nonzero == 2.0 {
            digits.clamp(WEAK, MOST_DIGITS_OF_TWO)
        } else if self.spans(figure) {
            digits.max(WEAK)
        } else {
            // An ordinary row is seldom as large as many others together.
            digits + 2.0 * (nonzero / 2.0).log10()
        })
    }

    /// The same for their mean, near which ordinary rows lie too.
    pub fn as_mean(&self, figure: Figure, start: Sum) -> Option<f64> {
        let count = self.figures_since(start);
        let error = (figure.value - (self.sum.total - start.total) / count).abs();
        (count > 1.0 && error <= figure.unit / 2.0 + self.noise())
            .then(|| digits((self.greatest - self.least) / 10.0, self.grain.min(figure.grain)))
    }

    /// What adding in floats may have lost.
    fn noise(&self) -> f64 {
        1e-12 * (self.sum.total.abs() + self.greatest - self.least)
    }
}

fn digits(size: f64, grain: f64) -> f64 {
    (size / grain).log10().clamp(0.0, MOST_DIGITS)
}
