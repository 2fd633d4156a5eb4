//! The generated files that `COPY lineitem FROM 'tpch:0.1/lineitem' (FORMAT csv)` reads.

use std::fmt::Display;
use std::io::Write;
use std::ops::RangeInclusive;

use tpchgen::{csv, generators};
#[cfg(target_arch = "wasm32")]
use wasm_bindgen::prelude::wasm_bindgen;

/// How the name of a generated file begins.
pub const PREFIX: &str = "tpch:";

const SCALES: RangeInclusive<f64> = 0.001..=10.0;
const PIECE_BYTES: usize = 1 << 20;

/// Reads a scale factor.
pub fn parse_scale(text: &str) -> Result<f64, String> {
    let scale = text.parse().ok().filter(|scale| SCALES.contains(scale));
    scale.ok_or_else(|| format!("TPC-H scale \"{text}\" is not a number from {} to {}", SCALES.start(), SCALES.end()))
}

/// Appends the next row, and says whether there was one.
type RowWriter = Box<dyn FnMut(&mut Vec<u8>) -> bool>;

fn writer(mut rows: impl Iterator<Item: Display> + 'static) -> RowWriter {
    Box::new(move |out| rows.next().is_some_and(|row| writeln!(out, "{row}").is_ok()))
}

/// One table as CSV without a header, generated as it is read.
#[cfg_attr(target_arch = "wasm32", wasm_bindgen)]
pub struct TableFile {
    write_row: RowWriter,
    rows_done: u32,
    rows_expected: u32,
}

#[cfg_attr(target_arch = "wasm32", wasm_bindgen)]
impl TableFile {
    /// Opens a name such as `tpch:0.1/lineitem`. The first call takes seconds, to fill the text pool.
    pub fn open(name: &str) -> Result<TableFile, String> {
        let (scale, table) = name
            .strip_prefix(PREFIX)
            .and_then(|rest| rest.split_once('/'))
            .ok_or_else(|| format!("expected {PREFIX}SCALE/TABLE, such as {PREFIX}0.01/lineitem"))?;
        let scale = parse_scale(scale)?;
        macro_rules! rows {
            ($generator:ident, $csv:ident) => {
                writer(generators::$generator::new(scale, 1, 1).into_iter().map(csv::$csv::new))
            };
        }
        let (write_row, rows_expected) = match table {
            "region" => (rows!(RegionGenerator, RegionCsv), 5.0),
            "nation" => (rows!(NationGenerator, NationCsv), 25.0),
            "supplier" => (rows!(SupplierGenerator, SupplierCsv), 10e3 * scale),
            "customer" => (rows!(CustomerGenerator, CustomerCsv), 150e3 * scale),
            "part" => (rows!(PartGenerator, PartCsv), 200e3 * scale),
            "partsupp" => (rows!(PartSuppGenerator, PartSuppCsv), 800e3 * scale),
            "orders" => (rows!(OrderGenerator, OrderCsv), 1.5e6 * scale),
            "lineitem" => (rows!(LineItemGenerator, LineItemCsv), 6e6 * scale),
            _ => return Err(format!("TPC-H has no table \"{table}\"")),
        };
        Ok(TableFile { write_row, rows_done: 0, rows_expected: rows_expected as u32 })
    }

    /// About a megabyte of whole rows, or nothing at the end.
    pub fn next_piece(&mut self) -> Option<Vec<u8>> {
        let mut piece = Vec::with_capacity(PIECE_BYTES + 1024);
        while piece.len() < PIECE_BYTES && (self.write_row)(&mut piece) {
            self.rows_done += 1;
        }
        (!piece.is_empty()).then_some(piece)
    }

    pub fn rows_done(&self) -> u32 {
        self.rows_done
    }

    /// An estimate, since the number of lines in an order is random.
    pub fn rows_expected(&self) -> u32 {
        self.rows_expected.max(self.rows_done)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bad_names_are_explained() {
        let refusal = |name| TableFile::open(name).err().unwrap();
        assert!(refusal("tpch:lineitem").contains("SCALE/TABLE"));
        assert!(refusal("tpch:NaN/lineitem").contains("from 0.001 to 10"));
        assert!(refusal("tpch:0/lineitem").contains("from 0.001 to 10"));
        assert!(refusal("tpch:1/lineitems").contains("no table \"lineitems\""));
    }
}
