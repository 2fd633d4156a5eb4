//! Shares out the row groups of a parallel scan.
//!
//! A worker is first given groups that it has cached, then groups that no worker has, and last the groups of a worker
//! that has fallen behind. The leader has every group, so it takes whatever would cost a worker most.

use std::collections::VecDeque;
use std::rc::Rc;

use crate::storage::RowGroup;

/// The most groups that are shipped in answer to one request from each worker, which bounds the bytes in flight. With
/// fewer, the leader would have read a table before its worker had a fair share to keep for the next query.
const SHIPMENT_GROUPS: usize = 16;

/// A worker takes from another's queue only if it is longer than this. Otherwise the owner would finish first.
const WORTH_STEALING: usize = 8;

pub struct ScanScheduler {
    /// For each worker, the unread groups of which it has cached any column, those that lack none first.
    queues: Vec<VecDeque<Rc<RowGroup>>>,
    uncached: VecDeque<Rc<RowGroup>>,
    total: usize,
    leader_participates: bool,
}

impl ScanScheduler {
    pub(super) fn new(
        groups: &[Rc<RowGroup>],
        workers: usize,
        holds: impl Fn(usize, &RowGroup) -> bool,
        is_complete: impl Fn(usize, &RowGroup) -> bool,
        leader_participates: bool,
    ) -> ScanScheduler {
        let mut scheduler = ScanScheduler {
            queues: vec![VecDeque::new(); workers],
            uncached: VecDeque::new(),
            total: groups.len(),
            leader_participates,
        };
        for group in groups {
            let holders = (0..workers).filter(|&worker| holds(worker, group));
            match holders.min_by_key(|&worker| scheduler.queues[worker].len()) {
                Some(worker) => scheduler.queues[worker].push_back(group.clone()),
                None => scheduler.uncached.push_back(group.clone()),
            }
        }
        for (worker, queue) in scheduler.queues.iter_mut().enumerate() {
            let (complete, mut lacking): (VecDeque<_>, _) =
                queue.drain(..).partition(|group| is_complete(worker, group));
            *queue = complete;
            queue.append(&mut lacking);
        }
        scheduler
    }

    /// The next groups for a worker. `is_complete` says whether it has every column that the scan needs of a group.
    pub(super) fn assign(&mut self, worker: usize, is_complete: impl Fn(&RowGroup) -> bool) -> Vec<Rc<RowGroup>> {
        let (share, most_shipped) = (self.share(), (SHIPMENT_GROUPS / self.queues.len()).max(2));
        let queue = if self.queues[worker].is_empty() { &mut self.uncached } else { &mut self.queues[worker] };
        if !queue.is_empty() {
            let mut shipped = 0;
            let fits = |group: &&Rc<RowGroup>| {
                shipped += usize::from(!is_complete(group));
                shipped <= most_shipped
            };
            let count = queue.iter().take(share).take_while(fits).count();
            return queue.drain(..count).collect();
        }
        self.longest_queue()
            .filter(|queue| queue.len() > WORTH_STEALING)
            .and_then(VecDeque::pop_back)
            .into_iter()
            .collect()
    }

    /// The same, but only groups that need no shipping.
    pub(super) fn assign_cached(
        &mut self,
        worker: usize,
        is_complete: impl Fn(&RowGroup) -> bool,
    ) -> Vec<Rc<RowGroup>> {
        // A request waits for the leader's next pause, so the first deal is a large one: half of a fair share.
        let most = self.total.div_ceil(2 * self.participants());
        let count = self.queues[worker].iter().take(most).take_while(|group| is_complete(group)).count();
        self.queues[worker].drain(..count).collect()
    }

    pub(super) fn has_more_for(&self, worker: usize) -> bool {
        !self.queues[worker].is_empty()
            || !self.uncached.is_empty()
            || self.queues.iter().any(|it| it.len() > WORTH_STEALING)
    }

    /// How many groups to assign at once: fewer as the end nears, so that all finish together.
    fn share(&self) -> usize {
        let left = self.uncached.len() + self.queues.iter().map(VecDeque::len).sum::<usize>();
        (left / (3 * self.participants())).max(1)
    }

    fn participants(&self) -> usize {
        self.queues.len() + usize::from(self.leader_participates)
    }

    pub fn take_for_leader(&mut self) -> Option<Rc<RowGroup>> {
        // In table order, so that a leader without workers gives the rows of a serial scan.
        self.uncached.pop_front().or_else(|| self.longest_queue()?.pop_back())
    }

    fn longest_queue(&mut self) -> Option<&mut VecDeque<Rc<RowGroup>>> {
        self.queues.iter_mut().max_by_key(|queue| queue.len())
    }
}
