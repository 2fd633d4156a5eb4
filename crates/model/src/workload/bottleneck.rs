//! The one sentence that says what holds a workload back.

use super::{MachineLoad, WaitKind, Workload, spoken};
use crate::format::{counted, number};

/// A machine or a link is the bottleneck from this load on, and a wait or an error from this share on.
const SATURATED: f64 = 0.85;
const LARGE_WAIT: f64 = 0.2;
const MANY_FAILURES: f64 = 0.1;

pub(super) fn percent(share: f64) -> String {
    format!("{}%", (100.0 * share).round())
}

impl Workload {
    fn busiest(&self, load: fn(&MachineLoad) -> f64) -> Option<&MachineLoad> {
        self.machines.iter().reduce(|most, next| if load(next) > load(most) { next } else { most })
    }

    pub fn failed_share(&self) -> f64 {
        self.all.failed as f64 / (self.all.failed + self.all.transactions).max(1) as f64
    }

    pub fn name_bottleneck(&self) -> String {
        let share_of = |kind| self.waits.iter().filter(|it| it.kind == kind).map(|it| it.share).sum::<f64>();
        // The wait for a free client only repeats that something else is slow.
        let under_way = (1.0 - share_of(WaitKind::Client)).max(1e-9);
        let mut queues = self.waits.iter().filter(|wait| wait.kind != WaitKind::Client);
        let largest = queues.find(|wait| share_of(wait.kind) / under_way >= LARGE_WAIT);
        let conflicts =
            self.all.retries + self.errors.iter().filter(|it| it.sqlstate == "40001").map(|it| it.count).sum::<u64>();
        let conflicts = conflicts as f64 / (self.all.transactions + self.all.failed + self.all.retries).max(1) as f64;
        if let Some(wait) = &self.stuck_on {
            format!(
                "{} would wait for ever, one of them for {wait}. No timeout is set.",
                counted(self.stuck.into(), "client")
            )
        } else if conflicts >= MANY_FAILURES {
            let table = self.waits.iter().find(|wait| wait.kind == WaitKind::Lock);
            let rows = table.map_or("the same rows".into(), |wait| format!("the same rows of {}", wait.place));
            format!(
                "The bottleneck is contention: {} of all tries fail, because clients change {rows}.",
                percent(conflicts)
            )
        } else if let Some(error) = self.errors.first().filter(|_| self.failed_share() >= MANY_FAILURES) {
            format!("{} of the transactions fail, most often with: {}.", percent(self.failed_share()), error.message)
        } else if let Some(MachineLoad { name, cores, busy, .. }) =
            self.busiest(|it| it.busy).filter(|it| it.busy >= SATURATED)
        {
            let (name, verb) = (spoken(name), if *cores == 1 { "is" } else { "are" });
            format!(
                "The bottleneck is {name}, whose {} {verb} {} busy.",
                counted((*cores).into(), "core"),
                percent(*busy)
            )
        } else if let Some(it) = self.busiest(|it| it.link_busy).filter(|it| it.link_busy >= SATURATED) {
            format!("The bottleneck is the bandwidth of {}, which is {} used.", spoken(&it.name), percent(it.link_busy))
        } else if let Some(wait) = largest {
            let others = if share_of(wait.kind) > 1.5 * wait.share { ", or the like elsewhere" } else { "" };
            let (share, object) = (percent(share_of(wait.kind) / under_way), wait.kind.object(&wait.place));
            format!("Transactions spend {share} of their time waiting for {object}{others}.")
        } else {
            let most = percent(self.busiest(|it| it.busy).map_or(0.0, |it| it.busy));
            match self.rate.filter(|_| share_of(WaitKind::Client) < LARGE_WAIT) {
                Some(rate) => format!(
                    "It keeps up with {} transactions a second, and no machine is over {most} busy.",
                    number(rate)
                ),
                None => format!(
                    "The bottleneck is the number of clients: no machine is over {most} busy, so more clients would get more done."
                ),
            }
        }
    }
}
