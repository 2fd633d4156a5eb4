//! What each end of a link owes the other, worked out from the frames alone. Most planted defects strike here.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use fanin::wire::{self, FromWorker, Reply, Request, ToWorker};

use crate::wiretap::{Defect, World};

pub enum Books {
    Shard(ShardBooks),
    Worker(WorkerBooks),
}

#[derive(Default)]
pub struct ShardBooks {
    /// For each request without a reply, the cursor that it fetches from.
    unanswered: VecDeque<Option<u32>>,
    open_cursors: BTreeSet<u32>,
    /// Each cursor's last rows, and whether it has been declared again since.
    last_rows: BTreeMap<u32, (Vec<u8>, bool)>,
}

#[derive(Default)]
pub struct WorkerBooks {
    running_job: Option<u64>,
    /// What the job started with, and what it has left by the coordinator's count.
    full_credit: i64,
    credit: i64,
}

impl Books {
    /// Notes a frame from the coordinator, and says whether to pass it on.
    pub fn sent(&mut self, frame: &[u8], world: &World) -> bool {
        match self {
            Books::Shard(books) => books.sent(wire::decode(frame.to_vec()).unwrap().0),
            Books::Worker(books) => return books.sent(wire::decode(frame.to_vec()).unwrap().0, world),
        }
        true
    }

    /// Notes a frame for the coordinator, and gives what to pass on.
    pub fn received(&mut self, frame: Vec<u8>, world: &World) -> Vec<Vec<u8>> {
        match self {
            Books::Shard(books) => vec![books.received(frame, world)],
            Books::Worker(books) => books.received(frame, world),
        }
    }

    pub fn debt(&self) -> Option<String> {
        match self {
            Books::Shard(books) if !books.unanswered.is_empty() => Some("a request without a reply".into()),
            Books::Shard(books) => books.open_cursors.first().map(|cursor| format!("the open cursor c{cursor}")),
            Books::Worker(books) => books.running_job.map(|_| format!("a job with {} bytes of credit", books.credit)),
        }
    }
}

impl ShardBooks {
    fn sent(&mut self, request: Request) {
        self.unanswered.push_back(if let Request::Fetch { cursor, .. } = request { Some(cursor) } else { None });
        match request {
            Request::Declare { cursor, .. } => {
                self.open_cursors.insert(cursor);
                self.last_rows.entry(cursor).and_modify(|(_, is_stale)| *is_stale = true);
            }
            Request::Close { cursor } | Request::Cancel { cursor } => drop(self.open_cursors.remove(&cursor)),
            Request::Commit | Request::Abort => (self.open_cursors, self.last_rows) = Default::default(),
            _ => {}
        }
    }

    fn received(&mut self, frame: Vec<u8>, world: &World) -> Vec<u8> {
        let fetched = self.unanswered.pop_front().expect("a reply should have had a request");
        let has_rows = || wire::decode::<Reply>(frame.clone()).unwrap().1.is_some();
        let Some(cursor) = fetched.filter(|_| world.has(Defect::StaleRow) && has_rows()) else { return frame };
        match self.last_rows.insert(cursor, (frame.clone(), false)) {
            Some((stale, true)) => stale,
            _ => frame,
        }
    }
}

impl WorkerBooks {
    fn sent(&mut self, message: ToWorker, world: &World) -> bool {
        match message {
            ToWorker::Run(job) => {
                let credit = job.credit as i64;
                *self = WorkerBooks { running_job: Some(job.id), full_credit: credit, credit };
            }
            ToWorker::Credit { .. } if world.has(Defect::LeakedCredit) => return false,
            ToWorker::Credit { bytes } => {
                self.credit += bytes as i64;
                assert!(self.credit <= self.full_credit, "a worker was given credit that it had not spent");
            }
            ToWorker::Stop => return !(world.has(Defect::MissedCancel) && world.is_cancelled.get()),
            _ => {}
        }
        true
    }

    fn received(&mut self, frame: Vec<u8>, world: &World) -> Vec<Vec<u8>> {
        match wire::decode(frame.clone()).unwrap().0 {
            FromWorker::Rows { .. } if world.has(Defect::DoubledBatch) => {
                self.credit -= 2 * frame.len() as i64;
                return vec![frame.clone(), frame];
            }
            FromWorker::Rows { job } if self.running_job == Some(job) => {
                assert!(self.credit > 0, "a worker sent rows without credit");
                self.credit -= frame.len() as i64;
            }
            FromWorker::Done { job, .. } => drop(self.running_job.take_if(|running| *running == job)),
            _ => {}
        }
        vec![frame]
    }
}
