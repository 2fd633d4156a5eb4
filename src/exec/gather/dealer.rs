//! Shares out the row groups of a parallel scan.
//!
//! A worker is first given groups that it has cached, then groups that no worker has, and last the groups of a worker
//! that has fallen behind. The leader has every group, so it takes whatever would cost a worker most.

use std::collections::VecDeque;
use std::rc::Rc;

use crate::storage::RowGroup;

/// The most groups that are shipped in answer to one request, which bounds the bytes in flight.
const SHIPMENT_GROUPS: usize = 2;

/// A worker takes from another's pile only if it is higher than this. Otherwise the owner would finish first.
const WORTH_STEALING: usize = 8;

pub struct Dealer {
    /// For each worker, the unread groups that it has cached.
    piles: Vec<VecDeque<Rc<RowGroup>>>,
    uncached: VecDeque<Rc<RowGroup>>,
    leader_participates: bool,
}

impl Dealer {
    pub(super) fn new(
        groups: &[Rc<RowGroup>],
        workers: usize,
        holds: impl Fn(usize, &RowGroup) -> bool,
        leader_participates: bool,
    ) -> Dealer {
        let mut dealer =
            Dealer { piles: vec![VecDeque::new(); workers], uncached: VecDeque::new(), leader_participates };
        for group in groups {
            let holders = (0..workers).filter(|&worker| holds(worker, group));
            match holders.min_by_key(|&worker| dealer.piles[worker].len()) {
                Some(worker) => dealer.piles[worker].push_back(group.clone()),
                None => dealer.uncached.push_back(group.clone()),
            }
        }
        dealer
    }

    /// The next groups for a worker: fewer as the end nears, so that all finish together.
    pub(super) fn deal(&mut self, worker: usize) -> Vec<Rc<RowGroup>> {
        let left = self.uncached.len() + self.piles.iter().map(VecDeque::len).sum::<usize>();
        let participants = self.piles.len() + usize::from(self.leader_participates);
        let share = (left / (3 * participants)).max(1);
        if !self.piles[worker].is_empty() {
            let pile = &mut self.piles[worker];
            return pile.drain(..share.min(pile.len())).collect();
        }
        if !self.uncached.is_empty() {
            return self.uncached.drain(..share.min(SHIPMENT_GROUPS).min(self.uncached.len())).collect();
        }
        self.highest_pile()
            .filter(|pile| pile.len() > WORTH_STEALING)
            .and_then(VecDeque::pop_back)
            .into_iter()
            .collect()
    }

    pub fn take_for_leader(&mut self) -> Option<Rc<RowGroup>> {
        // In table order, so that a leader without workers gives the rows of a serial scan.
        self.uncached.pop_front().or_else(|| self.highest_pile()?.pop_back())
    }

    fn highest_pile(&mut self) -> Option<&mut VecDeque<Rc<RowGroup>>> {
        self.piles.iter_mut().max_by_key(|pile| pile.len())
    }
}
