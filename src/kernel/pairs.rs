//! Pairs of an outer and an inner row, by their numbers.

use std::hint::select_unpredictable;
use std::ops::Range;

use arrow_buffer::BooleanBuffer;

use super::Matches;
use crate::batch::{Batch, NO_ROW, pack_slice, set_rows, values_at};
use crate::types::Result;

/// In order of their outer rows. `NO_ROW` on one side stands for a row of NULLs.
#[derive(Default)]
pub struct Pairs {
    pub outer: Vec<u32>,
    pub inner: Vec<u32>,
}

/// How far the pairs of an outer batch have been listed: all for the rows before `row`, and `offset` of that row's.
#[derive(Clone, Default)]
pub struct Progress {
    pub row: usize,
    offset: u32,
}

impl Pairs {
    pub fn len(&self) -> usize {
        self.outer.len()
    }

    pub fn is_empty(&self) -> bool {
        self.outer.is_empty()
    }

    /// Lists up to `most` more. An outer row that is `settled` needs no more of its pairs.
    pub fn list(matches: &Matches, progress: &mut Progress, most: usize, settled: Option<&[bool]>) -> Pairs {
        let spans = match matches {
            Matches::Spans(spans) => spans,
            Matches::Single(rows) => {
                let first = progress.row;
                progress.row = rows.len().min(first + most);
                let mut outer = set_rows(&pack_slice(&rows[first..progress.row], |row| row != NO_ROW));
                outer.iter_mut().for_each(|row| *row += first as u32);
                return Pairs { inner: outer.iter().map(|&row| rows[row as usize]).collect(), outer };
            }
        };
        if progress.offset > 0 && settled.is_some_and(|settled| settled[progress.row]) {
            *progress = Progress { row: progress.row + 1, offset: 0 };
        }
        // A short span is written as if it had four rows, and the next overwrites the excess.
        let room = spans[progress.row..].iter().fold(0, |room, span| (room + (span.end - span.start)).min(most as u32));
        let room = room as usize;
        let (mut outer, mut inner, mut count) = (vec![0; room + 4], vec![0; room + 4], 0);
        while let Some(span) = spans.get(progress.row) {
            let (row, first) = (progress.row as u32, span.start + progress.offset);
            let left = (span.end - first) as usize;
            let taken = left.min(room - count);
            outer[count..][..4].fill(row);
            inner[count..][..4].copy_from_slice(&[first, first + 1, first + 2, first + 3]);
            if taken > 4 {
                outer[count..][..taken].fill(row);
                inner[count..][..taken].iter_mut().enumerate().for_each(|(at, row)| *row = first + at as u32);
            }
            count += taken;
            if taken < left {
                progress.offset += taken as u32;
                break;
            }
            *progress = Progress { row: progress.row + 1, offset: 0 };
        }
        outer.truncate(count);
        inner.truncate(count);
        Pairs { outer, inner }
    }

    pub fn select(&self, keep: &BooleanBuffer) -> Pairs {
        let kept = set_rows(keep);
        Pairs { outer: values_at(&self.outer, &kept), inner: values_at(&self.inner, &kept) }
    }

    /// Notes that the outer rows have a match, and tells whether any had one already.
    #[inline(never)]
    pub fn mark_outer(&self, matched: &mut [bool]) -> bool {
        self.outer.iter().fold(false, |again, &row| again | std::mem::replace(&mut matched[row as usize], true))
    }

    #[inline(never)]
    pub fn mark_inner(&self, matched: &mut [bool]) {
        self.inner.iter().for_each(|&row| matched[row as usize] = true);
    }

    /// Adds each of these outer rows that is not `matched`, in its place and with no inner row.
    #[inline(never)]
    pub fn with_unmatched(self, rows: Range<usize>, matched: &[bool]) -> Pairs {
        let unmatched = set_rows(&pack_slice(&matched[rows.clone()], |is_matched| !is_matched));
        if unmatched.is_empty() {
            return self;
        }
        // It is a merge of two sorted lists, with no branch to mispredict.
        let length = self.len() + unmatched.len();
        let (mut outer, mut inner, mut pair) = (vec![0; length], vec![0; length], 0);
        for at in 0..length {
            let lone = unmatched.get(at - pair).map_or(NO_ROW, |row| rows.start as u32 + row);
            let paired = self.outer.get(pair).copied().unwrap_or(NO_ROW);
            outer[at] = lone.min(paired);
            inner[at] = select_unpredictable(paired < lone, self.inner.get(pair).copied().unwrap_or(NO_ROW), NO_ROW);
            pair += usize::from(paired < lone);
        }
        Pairs { outer, inner }
    }
}

/// Consecutive rows need no copy, as when every outer row has exactly one match.
pub fn gather(batch: &Batch, rows: &[u32]) -> Result<Batch> {
    match *rows {
        _ if batch.columns.is_empty() => Ok(batch.clone()),
        [first, .., last]
            if first < last
                && last != NO_ROW
                && (last - first) as usize == rows.len() - 1
                && rows.iter().zip(first..).fold(true, |all, (row, expected)| all & (*row == expected)) =>
        {
            Ok(batch.slice(first as usize, rows.len()))
        }
        _ => batch.try_take(rows),
    }
}
