//! The leader's part in an exchange of rows among the participants of its Gather.

use std::cell::RefCell;
use std::rc::Rc;

use litemap::LiteMap;

use crate::batch::Batch;
use crate::plan::NodeId;
use crate::runtime::{Link, Pacer};
use crate::types::Result;
use crate::wire::{self, Audience, ToWorker};

pub struct Relay {
    /// The workers, by their numbers. The leader's number comes after theirs.
    links: Vec<Rc<dyn Link>>,
    participants: usize,
    pacer: Pacer,
    /// For each node, the rows of each participant that has contributed.
    exchanges: RefCell<LiteMap<NodeId, LiteMap<usize, Option<Batch>>>>,
    /// The parts that came ahead of those, if the leader takes part and so needs them.
    parts: RefCell<LiteMap<(NodeId, usize), Vec<Batch>>>,
}

impl Relay {
    pub(super) fn new(links: Vec<Rc<dyn Link>>, leader_participates: bool, pacer: Pacer) -> Relay {
        Relay {
            participants: links.len() + usize::from(leader_participates),
            links,
            pacer,
            exchanges: Default::default(),
            parts: Default::default(),
        }
    }

    pub fn leader(&self) -> usize {
        self.links.len()
    }

    /// Sends a part of a participant's rows to all the others.
    pub fn pass_on(&self, node: NodeId, from: usize, rows: Batch) -> Result<()> {
        let message = ToWorker::Share { node, from: from as u32 };
        (0..self.links.len()).filter(|to| *to != from).try_for_each(|to| self.send(to, &message, Some(&rows)))?;
        if self.participants > self.leader() {
            self.parts.borrow_mut().entry((node, from)).or_default().push(rows);
        }
        Ok(())
    }

    /// Takes a participant's last rows, and passes on whatever is now due.
    pub fn contribute(&self, node: NodeId, from: usize, rows: Option<Batch>, audience: Audience) -> Result<()> {
        let mut exchanges = self.exchanges.borrow_mut();
        let shares = exchanges.entry(node).or_default();
        shares.insert(from, rows);
        let is_complete = shares.len() == self.participants;
        let forward = |owner: usize, to: usize| match &shares[&owner] {
            Some(rows) if owner != to => self.send(to, &ToWorker::Share { node, from: owner as u32 }, Some(rows)),
            _ => Ok(()),
        };
        let conclude = |to: usize| self.send(to, &ToWorker::Exchanged { node, is_complete }, None);
        match audience {
            Audience::Everyone => (0..self.links.len()).try_for_each(|worker| {
                forward(from, worker)?;
                if is_complete { conclude(worker) } else { Ok(()) }
            })?,
            Audience::Last if from == self.leader() => {}
            Audience::Last => {
                shares.keys().filter(|_| is_complete).try_for_each(|&owner| forward(owner, from))?;
                conclude(from)?;
            }
        }
        let is_for_leader =
            if audience == Audience::Last { from == self.leader() } else { self.participants > self.leader() };
        if is_complete && !is_for_leader {
            exchanges.remove(&node);
        }
        Ok(())
    }

    /// Everyone's rows, for the leader, if everyone has contributed.
    pub fn collect(&self, node: NodeId) -> Option<Vec<Batch>> {
        let mut exchanges = self.exchanges.borrow_mut();
        exchanges.get(&node).filter(|shares| shares.len() == self.participants)?;
        let whole = |(from, last)| self.parts.borrow_mut().remove(&(node, from)).into_iter().flatten().chain(last);
        Some(exchanges.remove(&node)?.into_iter().flat_map(whole).collect())
    }

    fn send(&self, worker: usize, message: &ToWorker, rows: Option<&Batch>) -> Result<()> {
        let frame = wire::encode(message, rows)?;
        self.pacer.charge_message(frame.len());
        self.links[worker].send(frame);
        Ok(())
    }
}
