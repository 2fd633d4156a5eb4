//! Reads the rows into columns of the types that were decided.

use crate::protocol::Kind;
use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::body::Body;
use super::records::Position;
use crate::Rows;
use crate::cell::{Cell, Mark, Moment, Order, declared_boolean};
use crate::column::{Batch, Column};
use crate::refusal::{Result, bad_value, shown};

/// How one column is read.
pub struct Reader {
    pub field: usize,
    pub name: String,
    pub kind: Kind,
    pub mark: Mark,
    pub order: Order,
}

pub struct Loader {
    pub text: Vec<u8>,
    pub body: Body,
    /// The start of a row that has only a few more after it.
    pub near_end: Position,
    pub readers: Vec<Reader>,
    pub null: Vec<u8>,
    /// Whether the text may hold accents as characters of their own, as macOS writes them.
    pub has_loose_accents: bool,
}

impl Rows for Loader {
    fn next(&mut self, wanted: usize) -> Result<Batch> {
        let mut batch = Batch::new(self.readers.iter().map(|reader| reader.kind), wanted);
        while self.body.advance(&self.text, batch.room())? {
            let faults = self.readers.iter().zip(&mut batch.columns).filter_map(|(reader, column)| {
                self.read(reader, column).map(|(text, line)| (line, reader, shown(text)))
            });
            if let Some((line, Reader { name, kind, .. }, text)) = faults.min_by_key(|(line, ..)| *line) {
                let kind = if let Kind::Numeric(..) = kind { "numeric".into() } else { kind.to_string() };
                return Err(bad_value(format!("line {line}, column {name}: {text} is not a valid {kind}")));
            }
            batch.lines.extend(&self.body.lines);
        }
        Ok(batch)
    }

    fn approach_end(&mut self) {
        if self.near_end.offset > self.body.position().offset {
            self.body.go_to(self.near_end);
        }
    }
}

impl Loader {
    /// Adds a column of the rows in hand, up to the first cell that does not fit, which it gives.
    #[inline(never)]
    fn read(&self, reader: &Reader, column: &mut Column) -> Option<(&[u8], u32)> {
        for (text, line) in self.body.column(&self.text, reader.field) {
            if text.is_empty() || text == self.null {
                column.push_null();
            } else if reader.kind != Kind::Text {
                if reader.push(text, column).is_none() {
                    return Some((text, line));
                }
            } else if self.has_loose_accents
                && let Some(loose) = str::from_utf8(text).ok().filter(|text| !text.is_ascii() && !is_nfc(text))
            {
                column.push_text(loose.nfc().collect::<String>().as_bytes());
            } else {
                column.push_text(text);
            }
        }
        None
    }
}

impl Reader {
    #[inline(always)]
    fn push(&self, text: &[u8], column: &mut Column) -> Option<()> {
        // Long floats are the standard library's work.
        if self.kind == Kind::Double
            && self.mark == Mark::Point
            && let Some(value) = str::from_utf8(text).ok()?.parse().ok().filter(|value: &f64| value.is_finite())
        {
            column.push(value.to_le_bytes());
            return Some(());
        }
        match (Cell::of(text), self.kind) {
            (Cell::Number(reading), Kind::Integer | Kind::Bigint) => {
                column.push_integer(reading.with(self.mark)?.at_scale(0)?)?
            }
            (Cell::Number(reading), Kind::Numeric(_, scale)) => {
                column.push_integer(reading.with(self.mark)?.at_scale(scale)?)?
            }
            (Cell::Moment(moment), _) => self.push_moment(moment, column)?,
            (Cell::Empty | Cell::Missing, _) => column.push_null(),
            (Cell::Boolean(value), Kind::Boolean) => column.push([u8::from(value)]),
            (_, Kind::Boolean) => column.push([u8::from(declared_boolean(text)?)]),
            (Cell::Number(reading), _) => self.push_float(reading.with(self.mark)?.to_f64()?, column)?,
            (Cell::NotFinite(value), _) => self.push_float(value, column)?,
            _ => return None,
        }
        Some(())
    }

    fn push_float(&self, value: f64, column: &mut Column) -> Option<()> {
        match self.kind {
            Kind::Double => column.push(value.to_le_bytes()),
            Kind::Real if (value as f32).is_finite() == value.is_finite() => column.push((value as f32).to_le_bytes()),
            _ => self.push_moment(Moment::of_number(value)?, column)?,
        }
        Some(())
    }

    #[inline(always)]
    fn push_moment(&self, moment: Moment, column: &mut Column) -> Option<()> {
        match self.kind {
            Kind::Date => column.push(moment.day_in(self.order)?.to_le_bytes()),
            Kind::Timestamp | Kind::TimestampTz => {
                column.push(moment.timestamp(self.order, self.kind == Kind::TimestampTz)?.to_le_bytes())
            }
            _ => return None,
        }
        Some(())
    }
}
