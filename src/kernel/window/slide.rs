//! Any aggregate over a moving frame, in constant time per row on average, and without ever subtracting.
//!
//! Each row starts with a state of its own. A frame is cut in two at a `pivot`. The state of a row before the pivot
//! covers everything from that row up to the pivot, and the pivot's own state covers the rest of the frame, so a
//! frame's result is two states put together. When the frame's start passes the pivot, the pivot jumps to its end.
//!
//! EXCLUDE leaves up to three pieces of a frame. Each slides in a lane of its own, with its own copy of the states.

use std::ops::Range;

use super::Place;
use crate::batch::BATCH_ROWS;
use crate::expr::Exclusion;

/// Works out which states to put together. There is one for each row in each lane, and then one for each result.
pub struct Slide {
    rows: usize,
    lanes: Vec<Lane>,
    exclusion: Exclusion,
}

/// Its numbers are those of states.
#[derive(Clone, Default)]
struct Lane {
    pivot: usize,
    /// The end of the rows that have been taken in.
    end: usize,
}

/// The distinct frames of a batch of rows.
pub struct Frames<'a> {
    /// A row for each.
    places: Vec<&'a Place>,
    /// Which of them each row has.
    pub choices: Vec<u32>,
    /// The states that are to hold their results.
    pub results: Range<usize>,
    done: usize,
}

impl Slide {
    pub fn new(rows: usize, exclusion: Exclusion) -> Slide {
        Slide { rows, lanes: vec![Lane::default(); if exclusion == Exclusion::NoOthers { 1 } else { 3 }], exclusion }
    }

    pub fn lanes(&self) -> usize {
        self.lanes.len()
    }

    #[inline(never)]
    pub fn frames<'a>(&self, rows: &'a [Place]) -> Frames<'a> {
        let (mut places, mut choices) = (Vec::<&Place>::with_capacity(rows.len()), Vec::with_capacity(rows.len()));
        for row in rows {
            if self.exclusion != Exclusion::NoOthers || places.last().is_none_or(|last| last.frame != row.frame) {
                places.push(row);
            }
            choices.push(places.len() as u32 - 1);
        }
        let first = self.rows * self.lanes.len();
        Frames { results: first..first + places.len(), places, choices, done: 0 }
    }

    /// The next steps for [`Accumulator::absorb`](crate::kernel::accumulate::Accumulator::absorb), if any are left.
    #[inline(never)]
    pub fn steps(&mut self, frames: &mut Frames) -> Option<Vec<[u32; 2]>> {
        frames.places.get(frames.done)?;
        let mut steps = Vec::with_capacity(2 * BATCH_ROWS);
        while let Some(place) = frames.places.get(frames.done).filter(|_| steps.len() < BATCH_ROWS) {
            let mut pieces = place.pieces(self.exclusion);
            for (number, (lane, piece)) in self.lanes.iter_mut().zip(&mut pieces).enumerate() {
                *piece = number * self.rows + piece.start..number * self.rows + piece.end;
                if piece.start < piece.end && !lane.advance(piece, &mut steps) {
                    return Some(steps);
                }
            }
            let result = (frames.results.start + frames.done) as u32;
            for (lane, piece) in self.lanes.iter().zip(&pieces).filter(|(_, piece)| piece.start < piece.end) {
                if piece.start < lane.pivot {
                    steps.push([result, piece.start as u32]);
                }
                if lane.pivot < piece.end {
                    steps.push([result, lane.pivot as u32]);
                }
            }
            frames.done += 1;
        }
        Some(steps)
    }
}

impl Lane {
    /// Takes in up to a batch more rows, and tells whether the states then cover the frame.
    #[inline(always)]
    fn advance(&mut self, frame: &Range<usize>, steps: &mut Vec<[u32; 2]>) -> bool {
        if frame.start >= self.end {
            (self.pivot, self.end) = (frame.start, frame.start);
        } else if frame.start > self.pivot {
            (frame.start as u32..self.end as u32 - 1).rev().for_each(|row| steps.push([row, row + 1]));
            self.pivot = self.end;
        }
        let end = frame.end.min(self.end + BATCH_ROWS);
        for row in self.end.max(self.pivot + 1)..end {
            steps.push([self.pivot as u32, row as u32]);
        }
        self.end = end;
        end == frame.end
    }
}
