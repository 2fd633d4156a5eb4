//! A worker's private queue. Rows collect here and leave in one message, so the price of a message is paid per batch.
//!
//! A batch size of 1 is the same code sending a message for each row.

use std::collections::VecDeque;
use std::time::Duration;

use crate::batch::Batch;
use crate::types::Result;

/// An automatic batch starts small, so that the first row is quick, and doubles with each message.
const FIRST_AUTOMATIC_ROWS: usize = 64;
const MOST_AUTOMATIC_ROWS: usize = 16_384;

/// Wide rows end an automatic batch early. A message of this size is already cheap, and joining parts costs a copy.
const MOST_AUTOMATIC_BYTES: u64 = 128 << 10;

pub(super) struct Outbox {
    parts: VecDeque<Batch>,
    rows: usize,
    batch_rows: usize,
    automatic: bool,
    /// When the oldest row in the queue was put there.
    oldest: Option<Duration>,
}

impl Outbox {
    pub fn new(batch_rows: u32) -> Outbox {
        let automatic = batch_rows == 0;
        let batch_rows = if automatic { FIRST_AUTOMATIC_ROWS } else { batch_rows as usize };
        Outbox { parts: VecDeque::new(), rows: 0, batch_rows, automatic, oldest: None }
    }

    pub fn push(&mut self, batch: Batch, now: Duration) {
        self.oldest.get_or_insert(now);
        self.rows += batch.rows;
        self.parts.push_back(batch);
    }

    pub fn is_full(&self) -> bool {
        self.rows >= self.batch_rows
    }

    pub fn oldest(&self) -> Option<Duration> {
        self.oldest
    }

    pub fn bytes(&self) -> u64 {
        self.parts.iter().map(Batch::bytes).sum()
    }

    /// The rows of the next message: a full batch, or all that there is.
    pub fn take(&mut self) -> Result<Batch> {
        let mut wanted = self.rows.min(self.batch_rows);
        self.rows -= wanted;
        let mut taken = Vec::new();
        while wanted > 0
            && let Some(part) = self.parts.pop_front()
        {
            // An automatic size is only a threshold, so a part need not be cut for it.
            if part.rows > wanted && self.automatic {
                self.rows -= part.rows - wanted;
            } else if part.rows > wanted {
                self.parts.push_front(part.slice(wanted, part.rows - wanted));
                taken.push(part.slice(0, wanted));
                break;
            }
            wanted = wanted.saturating_sub(part.rows);
            taken.push(part);
        }
        self.oldest = self.oldest.filter(|_| self.rows > 0);
        let batch = if taken.len() == 1 { taken.remove(0) } else { Batch::concat(&taken)? };
        if self.automatic {
            let fitting = MOST_AUTOMATIC_BYTES * batch.rows as u64 / batch.bytes().max(1);
            self.batch_rows = (2 * self.batch_rows).min(MOST_AUTOMATIC_ROWS).min(fitting.clamp(1, 1 << 30) as usize);
        }
        Ok(batch)
    }
}
