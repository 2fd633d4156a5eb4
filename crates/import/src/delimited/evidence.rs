//! What a column's cells show about its type, gathered over the whole file.

use super::spelling::Spellings;
use crate::cell::{Cell, Day, Mark, Moment, Number, Order, Reading};
use crate::refusal::shown;

/// After so many words, a column that has little else is text, and is no longer looked at.
const ENOUGH_WORDS: u64 = 100;

/// How many cells are of some sort, and the first of them.
#[derive(Default)]
pub struct Seen {
    pub count: u64,
    pub line: u32,
    pub text: Vec<u8>,
}

impl Seen {
    #[inline(always)]
    fn note(&mut self, text: &[u8], line: u32) {
        if self.count == 0 {
            (self.line, self.text) = (line, text.to_vec());
        }
        self.count += 1;
    }

    pub fn any(&self) -> bool {
        self.count > 0
    }

    /// Such as `"n/a" on line 3`.
    pub fn example(&self) -> String {
        format!("{} on line {}", shown(&self.text), self.line)
    }
}

/// The size of some numbers, in digits.
#[derive(Clone, Copy, Default)]
pub struct Extent {
    pub whole: i16,
    pub scale: i16,
    pub significant: i16,
    pub has_fraction: bool,
    pub needs_bigint: bool,
    pub exceeds_bigint: bool,
}

impl Extent {
    #[inline(always)]
    fn add(&mut self, number: &Number) {
        let whole = number.length - number.scale;
        self.whole = self.whole.max(whole);
        self.scale = self.scale.max(number.scale);
        self.significant = self.significant.max(number.length);
        if !self.has_fraction && (number.scale > 0 || whole > 9) {
            let integer = number.at_scale(0);
            self.has_fraction = integer.is_none();
            self.needs_bigint |= integer.is_some_and(|integer| i32::try_from(integer).is_err());
            self.exceeds_bigint |= integer.is_some_and(|integer| i64::try_from(integer).is_err());
        }
    }

    fn with(self, other: Extent) -> Extent {
        Extent {
            whole: self.whole.max(other.whole),
            scale: self.scale.max(other.scale),
            significant: self.significant.max(other.significant),
            has_fraction: self.has_fraction || other.has_fraction,
            needs_bigint: self.needs_bigint || other.needs_bigint,
            exceeds_bigint: self.exceeds_bigint || other.exceeds_bigint,
        }
    }
}

#[derive(Default)]
pub struct Numbers {
    pub all: Seen,
    pub first: Number,
    /// By [`Mark`], those that only it can read.
    pub needing: [Seen; 2],
    /// By [`Mark`], those like `1.234` that are written with it.
    pub ambiguous: [Seen; 2],
    pub codes: Seen,
    pub grouped: Seen,
    /// Those that could as well be IP addresses.
    pub addresses: u64,
    /// Those whose unit is not that of the first.
    pub other_units: Seen,
    pub not_finite: Seen,
    pub spellings: Spellings,
    /// Of those without a mark, and of the others by the mark that reads them.
    unmarked: Extent,
    marked: [Extent; 2],
}

impl Numbers {
    pub fn extent(&self, mark: Mark) -> Extent {
        self.unmarked.with(self.marked[mark as usize])
    }

    #[inline(always)]
    fn add(&mut self, reading: Reading, text: &[u8], line: u32) {
        let (Reading::Either(number) | Reading::Only(_, number) | Reading::Ambiguous(_, number)) = &reading;
        if !self.all.any() {
            self.first = *number;
        }
        self.all.note(text, line);
        if number.is_code || number.is_grouped || !number.has_unit_of(&self.first) {
            self.add_oddity(number, text, line);
        }
        if !matches!(reading, Reading::Either(_)) {
            self.spellings.note(text, number.scale, line);
        }
        match reading {
            Reading::Either(_) => self.unmarked.add(number),
            Reading::Only(mark, _) => {
                self.needing[mark as usize].note(text, line);
                self.marked[mark as usize].add(number);
            }
            Reading::Ambiguous(mark, _) => {
                self.ambiguous[mark as usize].note(text, line);
                self.marked[mark as usize].add(number);
                reading.with(mark.other()).inspect(|thousands| self.marked[mark.other() as usize].add(thousands));
            }
        }
    }

    #[inline(never)]
    fn add_oddity(&mut self, number: &Number, text: &[u8], line: u32) {
        if number.is_code {
            self.codes.note(text, line);
        }
        if number.is_grouped {
            self.grouped.note(text, line);
            self.addresses +=
                u64::from(str::from_utf8(text).is_ok_and(|text| text.parse::<std::net::Ipv4Addr>().is_ok()));
        }
        if !self.first.share_unit(number) {
            self.other_units.note(text, line);
        }
    }
}

#[derive(Default)]
pub struct Moments {
    pub all: Seen,
    /// Those that start with a day or a month, in digits.
    pub ordered: Seen,
    /// By [`Order`], those that it cannot read.
    pub against: [Seen; 3],
    /// Those that mean different days in different orders.
    pub ambiguous: Seen,
    pub timed: u64,
    pub zoned: u64,
    pub short_years: Seen,
    pub rounded: Seen,
}

impl Moments {
    pub fn possible_orders(&self) -> Vec<Order> {
        Order::ALL.into_iter().filter(|order| !self.against[*order as usize].any()).collect()
    }

    #[inline(always)]
    fn add(&mut self, moment: Moment, text: &[u8], line: u32) {
        self.all.note(text, line);
        self.timed += u64::from(moment.micros.is_some());
        self.zoned += u64::from(moment.zone.is_some());
        if moment.has_short_year {
            self.short_years.note(text, line);
        }
        if moment.is_rounded {
            self.rounded.note(text, line);
        }
        if let Day::ByOrder(days) = moment.day {
            self.ordered.note(text, line);
            for (against, _) in self.against.iter_mut().zip(days).filter(|(_, day)| day.is_none()) {
                against.note(text, line);
            }
            if days.iter().flatten().min() != days.iter().flatten().max() {
                self.ambiguous.note(text, line);
            }
        }
    }
}

#[derive(Default)]
pub struct Evidence {
    pub numbers: Numbers,
    pub moments: Moments,
    pub booleans: Seen,
    pub trues: u64,
    pub missing: Seen,
    pub words: Seen,
}

impl Evidence {
    pub fn values(&self) -> u64 {
        self.numbers.all.count + self.moments.all.count + self.booleans.count
    }

    pub fn is_empty(&self) -> bool {
        self.values() + self.words.count + self.missing.count + self.numbers.not_finite.count == 0
    }

    pub fn is_plainly_text(&self) -> bool {
        self.words.count >= ENOUGH_WORDS.max(self.values() + 1)
    }

    // A browser optimises a function between its calls, so hot loops must not be inlined into one that is called once.
    #[inline(never)]
    pub fn add<'a>(&mut self, cells: impl Iterator<Item = (&'a [u8], u32)>) {
        for (text, line) in cells {
            match Cell::of(text) {
                Cell::Empty => {}
                Cell::Number(reading) => self.numbers.add(reading, text, line),
                Cell::Moment(moment) => self.moments.add(moment, text, line),
                Cell::NotFinite(_) => self.numbers.not_finite.note(text, line),
                Cell::Boolean(value) => {
                    self.booleans.note(text, line);
                    self.trues += u64::from(value);
                }
                Cell::Missing => self.missing.note(text, line),
                Cell::Word => self.words.note(text, line),
            }
        }
    }
}
