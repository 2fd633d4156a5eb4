//! One reading of the rows, in which some sum up those before them and the rest are data.

use super::tally::{Entry, Figure, Sum, Tally, WEAK};
use crate::refusal::shown;

/// How many rows may close a table: a total, a mean, a minimum and so on.
const CLOSING_ROWS: usize = 8;
/// How many starts of groups are remembered, for the totals of several.
const STARTS: usize = 200;
/// The digits of evidence in a label that stands out, or in having none.
const LABEL_DIGITS: f64 = 1.6;

/// Which rows may be summaries. A row that is wrongly left out spoils the sums after it, so each reach is tried.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    Closing,
    Odd,
    Any,
    /// Also one that repeats the only row of its group.
    AnyOrRepeated,
}

/// How much a row looks like data, from least to most.
#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
pub enum Shape {
    /// It has a gap or a word where the others have none.
    Odd,
    /// It has one word, and figures.
    Labelled,
    /// It has all that the others have, or a date or a serial number of its own.
    Full,
}

impl Shape {
    /// The digits of evidence that it takes to mention such a row, to ask about it, and to leave it out.
    pub fn thresholds(self) -> [f64; 3] {
        [[0.1, WEAK, 2.0], [0.4, 1.0, 3.5], [1.0, 3.25, f64::INFINITY]][self as usize]
    }
}

pub struct Summary {
    pub line: u32,
    pub text: String,
    pub shape: Shape,
    /// None if it only looks like a summary, and does not add up.
    pub digits: Option<f64>,
    pub follows_another: bool,
}

pub struct Scan {
    pub reach: Reach,
    pub found: Vec<Summary>,
    /// Whether a closing row would be worth comparing with more rows than this scan has seen.
    pub ends_oddly: bool,
    tallies: Vec<Tally>,
    /// The sums at each place where a group may start. The first is the table's.
    starts: Vec<Vec<Sum>>,
    rows_in_group: usize,
}

impl Scan {
    pub fn new(reach: Reach, width: usize) -> Scan {
        let (tallies, starts) = (vec![Tally::default(); width], vec![vec![Sum::default(); width]]);
        Scan { reach, found: Vec::new(), ends_oddly: false, tallies, starts, rows_in_group: 0 }
    }

    pub fn ends_in_summary(&self) -> bool {
        self.rows_in_group == 0 && !self.found.is_empty()
    }

    pub fn add(&mut self, cells: &[&[u8]], row: &[Entry], line: u32, rows_left: usize) {
        // A heading or a note.
        if self.figures(row).next().is_none() {
            return;
        }
        let is_odd = self.tallies.iter().zip(row).any(|(tally, entry)| tally.is_odd(*entry));
        let (is_closing, is_last) = (rows_left < CLOSING_ROWS, rows_left == 0);
        let outweighs = |(_, tally, figure): (usize, &Tally, Figure)| tally.is_outweighed_by(figure);
        self.ends_oddly |= is_odd && is_last || is_closing && self.figures(row).any(outweighs);

        let follows_another = self.ends_in_summary();
        let mut digits = self.evidence(row, is_odd, is_closing, is_last);
        // Such as a median under a total, or the total of rows that were since deleted.
        let is_unproved = || match self.found.first() {
            Some(total) if follows_another => total.digits >= Some(if is_odd { 1.0 } else { 5.0 }),
            _ if !is_odd || !is_last => false,
            _ if self.stands_out(row, is_odd) && self.figures(row).all(outweighs) => true,
            _ => says_total(cells) || self.figures(row).all(|(_, tally, figure)| tally.is_near_sum(figure)),
        };
        let is_candidate = digits.is_some() || self.reach == Reach::Closing && is_closing && is_unproved();
        // A table writes its summaries alike, so beside those that have gaps, a full row adds up by chance.
        let is_in_style = |shape: &Shape| {
            is_last || *shape != Shape::Full || self.found.first().is_none_or(|first| first.shape != Shape::Odd)
        };
        if let Some(shape) = is_candidate.then(|| self.shape(cells, row, is_odd)).filter(is_in_style) {
            if let Some(digits) = &mut digits {
                if *digits > WEAK && (self.stands_out(row, is_odd) || says_total(cells)) {
                    *digits += LABEL_DIGITS;
                }
                if is_closing && says_total(cells) {
                    *digits = digits.max(shape.thresholds()[if shape == Shape::Odd && *digits > 0.0 { 2 } else { 1 }]);
                }
            }
            let filled: Vec<_> = cells.iter().copied().filter(|cell| !cell.is_empty()).collect();
            self.found.push(Summary { line, text: shown(&filled.join(&b", "[..])), shape, digits, follows_another });
            self.rows_in_group = 0;
        } else {
            self.tallies.iter_mut().zip(row).for_each(|(tally, entry)| tally.add(*entry));
            self.rows_in_group += 1;
        }
        // A group may also start a row late: under a grand total, or under a group of one, which needs no subtotal.
        if self.rows_in_group <= 1 && self.reach != Reach::Closing {
            if self.starts.len() > STARTS {
                self.starts.remove(1);
            }
            self.starts.push(self.tallies.iter().map(|tally| tally.sum).collect());
        }
    }

    fn figures<'a>(&'a self, row: &'a [Entry]) -> impl Iterator<Item = (usize, &'a Tally, Figure)> {
        row.iter().enumerate().filter_map(|(column, entry)| match entry {
            Entry::Figure(figure) => Some((column, &self.tallies[column], *figure)),
            _ => None,
        })
    }

    fn has_serial_number(&self, row: &[Entry]) -> bool {
        matches!(row[0], Entry::Figure(figure) if self.tallies[0].counts_on(figure))
    }

    fn stands_out(&self, row: &[Entry], is_odd: bool) -> bool {
        let lacks_label = is_odd && matches!(row[0], Entry::Empty) && !row.iter().any(Entry::is_word);
        lacks_label || self.tallies.iter().zip(row).any(|(tally, entry)| tally.is_stranger(*entry))
    }

    fn shape(&self, cells: &[&[u8]], row: &[Entry], is_odd: bool) -> Shape {
        let mut words = cells.iter().zip(row).filter(|(_, entry)| entry.is_word()).map(|(cell, _)| cell);
        if self.has_serial_number(row) || row.iter().any(|entry| matches!(entry, Entry::Value)) {
            Shape::Full
        } else if is_odd {
            Shape::Odd
        } else if words.next().is_some_and(|first| words.all(|word| word == first)) {
            Shape::Labelled
        } else {
            Shape::Full
        }
    }

    /// The digits in which the row sums up the group that suits it best, if it may be a summary.
    fn evidence(&self, row: &[Entry], is_odd: bool, is_closing: bool, is_last: bool) -> Option<f64> {
        let follows_another = self.ends_in_summary();
        let least = match self.reach {
            Reach::Closing if !is_closing => return None,
            Reach::Closing if !is_last && !follows_another => 1.5,
            Reach::Odd if !is_odd => return None,
            _ => 0.0,
        };
        // No sum would show that a row of zeros was wrongly left out.
        if !(is_odd && (is_last || follows_another)) && self.figures(row).all(|(.., figure)| figure.value == 0.0) {
            return None;
        }
        let explain = |tally: &Tally, figure: Figure, start: Sum| {
            if (!is_odd || self.reach == Reach::Any) && tally.rows_since(start) == 1 {
                return tally.as_sum(figure, start).filter(|_| self.reach == Reach::AnyOrRepeated).map(|_| 0.0);
            }
            let mean = || tally.as_mean(figure, start).map(|digits| (digits - f64::from(!is_odd)).max(0.0));
            let other = || (is_closing && (is_odd || follows_another) && tally.is_described_by(figure)).then_some(0.0);
            tally.as_sum(figure, start).or_else(|| mean().filter(|_| is_odd || is_closing)).or_else(other)
        };
        // A row of totals may hold a ratio or a year too, so a figure that is not explained only counts against it.
        let digits_since = |start: &Vec<Sum>| -> f64 {
            let digits = |(column, tally, figure): (usize, &Tally, Figure)| match explain(tally, figure, start[column])
            {
                _ if column == 0 && self.has_serial_number(row) => -2.0,
                Some(digits) => digits,
                None if is_odd && tally.spans(figure) => -0.4,
                None if is_odd || is_last || follows_another => -1.0,
                None => -2.5,
            };
            let (all, most) =
                self.figures(row).map(digits).fold((0.0, 0.0), |(all, most), one| (all + one, one.max(most)));
            if most > WEAK { all } else { WEAK.min(all) }
        };
        let groups = match self.found[..] {
            [] if is_last => 0,
            _ if is_odd || follows_another => STARTS,
            _ => 2,
        };
        let starts = self.starts[1..].iter().rev().take(groups).chain(&self.starts[..1]);
        starts.map(digits_since).reduce(f64::max).filter(|digits| *digits >= least)
    }
}

/// Small numbers prove little, so a label may add to their evidence. Alone, it only ever raises a question.
fn says_total(cells: &[&[u8]]) -> bool {
    let label = cells.iter().find(|cell| !cell.is_empty()).map(|cell| String::from_utf8_lossy(cell).to_lowercase());
    let is_total = |word: &str| ["total", "totals", "totale", "sum", "summe", "gesamt"].contains(&word);
    label.is_some_and(|label| is_total(label.trim_start_matches("grand ").trim_end_matches(':')))
}
