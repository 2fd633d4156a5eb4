//! The leader's part in what the participants of its Gather tell each other.

use std::cell::RefCell;
use std::rc::Rc;

use arrow_array::BooleanArray;
use arrow_buffer::BooleanBuffer;
use litemap::LiteMap;

use crate::batch::{Batch, Column};
use crate::exec::peers::Mailbox;
use crate::plan::NodeId;
use crate::runtime::{Link, Pacer};
use crate::types::{Error, Result};
use crate::wire::{self, Letter, ToWorker};

pub struct Relay {
    pub mailbox: Rc<Mailbox>,
    links: Links,
    /// For each join, how many participants have reported, and the inner rows that they have matched.
    matches: RefCell<LiteMap<NodeId, (usize, BooleanBuffer)>>,
}

/// To the workers, by their numbers.
#[derive(Clone)]
struct Links(Vec<Rc<dyn Link>>, Pacer);

impl Links {
    fn send(&self, worker: usize, message: &ToWorker, rows: Option<&Batch>) -> Result<()> {
        let link = self.0.get(worker).ok_or_else(wire::corrupt)?;
        wire::encode(message, rows).map(|frame| self.1.send(&**link, frame))
    }
}

impl Relay {
    pub(super) fn new(job: u64, links: Vec<Rc<dyn Link>>, leader_participates: bool, pacer: Pacer) -> Relay {
        let (workers, links) = (links.len(), Links(links, pacer));
        let own = links.clone();
        let post = Box::new(move |to, letter, rows: Option<&Batch>| own.send(to, &ToWorker::Letter(letter), rows));
        let mailbox = Rc::new(Mailbox::new(job, workers, workers + usize::from(leader_participates), post));
        Relay { mailbox, links, matches: RefCell::default() }
    }

    pub(super) fn pass_on(&self, to: usize, letter: Letter, rows: Option<Batch>) -> Result<()> {
        match to == self.mailbox.own {
            true => self.mailbox.deliver(letter, rows),
            false => self.links.send(to, &ToWorker::Letter(letter), rows.as_ref()),
        }
    }

    /// See [`Peers::pool_matches`](crate::exec::Peers::pool_matches).
    pub fn pool_matches(&self, node: NodeId, matches: &Batch) -> Result<Option<Batch>> {
        let mut all = self.matches.borrow_mut();
        let (reports, matched) = all.entry(node).or_insert_with(|| (0, BooleanBuffer::new_unset(matches.rows)));
        match &matches.columns[..] {
            [Column::Bool(bits)] if bits.len() == matched.len() => *matched = &*matched | bits.values(),
            _ => return Err(Error::internal("the participants of a join hold different inner rows")),
        }
        *reports += 1;
        let pooled = || Batch::new(vec![Column::Bool(BooleanArray::new(matched.clone(), None))], matches.rows);
        Ok((*reports == self.mailbox.participants()).then(pooled))
    }

    pub(super) fn answer_matches(&self, worker: usize, node: NodeId, matches: &Batch) -> Result<()> {
        self.links.send(worker, &ToWorker::AllMatches { node }, self.pool_matches(node, matches)?.as_ref())
    }
}
