//! Digits around a point or a comma may be no number: `3.10` is also a version, and `4,7` a list.

use std::collections::BTreeSet;

use super::evidence::Seen;
use crate::cell::Mark;

const MOST: usize = 1000;

/// Of the cells that have a point or a comma: the first ones, and then those with another number of decimals.
#[derive(Default)]
pub struct Spellings {
    cells: Vec<Seen>,
    first_scale: i16,
}

/// What casts doubt on a column of decimals.
pub struct Doubt<'a> {
    pub first: &'a Seen,
    /// Whether their decimals differ in number, so that as numbers some would gain zeros.
    pub is_uneven: bool,
    /// One of those that ends in a zero. Programs write such zeros in all cells, or in none.
    pub padded: Option<&'a Seen>,
    /// Whether another is to that one as 3.9 is to 3.10.
    pub has_sibling: bool,
}

impl Spellings {
    #[inline(always)]
    pub fn note(&mut self, text: &[u8], scale: i16, line: u32) {
        let most = if scale == self.first_scale { MOST } else { 2 * MOST };
        if self.cells.len() < most && self.cells.last().is_none_or(|last| last.text != text) {
            if self.cells.is_empty() {
                self.first_scale = scale;
            }
            self.cells.push(Seen { count: 1, line, text: text.to_vec() });
        }
    }

    pub fn first(&self) -> Option<&Seen> {
        self.cells.first()
    }

    /// One that is the same number as another, as `22.10` is beside `22.1`.
    pub fn twin(&self) -> Option<&Seen> {
        let texts: BTreeSet<_> = self.cells.iter().map(|seen| &seen.text[..]).collect();
        self.cells.iter().find(|seen| seen.text.strip_suffix(b"0").is_some_and(|shorter| texts.contains(shorter)))
    }

    /// None if a cell can only be a quantity, as one with a sign, a unit or thousands is, and as `3.05` and `0,5` are.
    pub fn doubt(&self, mark: Mark) -> Option<Doubt<'_>> {
        let is_count = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit()) && !part.starts_with('0');
        let is_part = |part: &str| is_count(part) || part == "0" && mark == Mark::Point;
        let mut cells = Vec::new();
        for seen in &self.cells {
            let (whole, decimals) = str::from_utf8(&seen.text).ok()?.split_once(mark.sign())?;
            cells.push((is_part(whole) && is_part(decimals)).then_some((seen, whole, decimals))?);
        }
        let fewest = cells.iter().map(|(.., decimals)| decimals.len()).min()?;
        let longer = || cells.iter().filter(|(.., decimals)| decimals.len() > fewest);
        let padded = || longer().filter(|(.., decimals)| decimals.ends_with('0'));
        let with_sibling = padded()
            .find(|(_, whole, decimals)| cells.iter().any(|other| other.1 == *whole && other.2.len() < decimals.len()));
        Some(Doubt {
            first: cells[0].0,
            is_uneven: longer().next().is_some(),
            padded: with_sibling.or(padded().next()).map(|cell| cell.0),
            has_sibling: with_sibling.is_some(),
        })
    }
}
