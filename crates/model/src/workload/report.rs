//! A workload's report in text, laid out as pgbench's is.

use super::bottleneck::percent;
use super::{Latency, Outcomes, Workload};

/// Smaller shares of the time are not listed.
const LEAST_SHARE: f64 = 0.005;

impl Outcomes {
    fn lines(&self) -> Vec<String> {
        let all = (self.transactions + self.failed + self.skipped).max(1) as f64;
        let share = |what: &str, count: u64| format!("number of {what}: {count} ({:.3}%)", 100.0 * count as f64 / all);
        let mut lines = vec![
            format!("number of transactions actually processed: {}", self.transactions),
            share("failed transactions", self.failed),
        ];
        let rarer = [
            ("transactions retried", self.retried),
            ("transactions skipped", self.skipped),
            ("transactions above the latency limit", self.late),
        ];
        lines.extend(rarer.iter().filter(|(_, count)| *count > 0).map(|(what, count)| share(what, *count)));
        lines.extend((self.retries > 0).then(|| format!("total number of retries: {}", self.retries)));
        let Latency { mean, stddev, p50, p95, p99, max } = self.latency_ms;
        lines.push(format!("latency average = {mean:.3} ms"));
        lines.push(format!("latency stddev = {stddev:.3} ms"));
        lines.push(format!("latency p50 = {p50:.3} ms, p95 = {p95:.3} ms, p99 = {p99:.3} ms, max = {max:.3} ms"));
        lines.push(format!("tps = {:.3}", self.tps));
        lines
    }
}

impl Workload {
    /// `label` says how its times were come by.
    pub fn report(&self, label: &str) -> String {
        let kind = if let [only] = &self.scripts[..] { &only.name } else { "multiple scripts" };
        let mut lines = vec![
            format!("transaction type: {kind}"),
            format!("all times are {label}"),
            format!("number of clients: {}", self.clients),
            format!("duration: {:.3} s", self.duration_s),
        ];
        lines.extend(self.rate.map(|_| format!("rate limit schedule lag: avg {:.3} ms", self.lag_ms)));
        lines.extend(self.all.lines());
        lines
            .extend(self.errors.iter().map(|it| format!("failed with {}: {} ({})", it.sqlstate, it.count, it.message)));
        lines.extend((self.stuck > 0).then(|| format!("number of clients that never finished: {}", self.stuck)));
        lines.extend((self.hedged > 0).then(|| format!("number of hedged requests: {}", self.hedged)));
        for (number, script) in (1..).zip(&self.scripts).filter(|_| self.scripts.len() > 1) {
            lines.push(format!("SQL script {number}: {}", script.name));
            lines.push(format!(" - weight: {}", script.weight));
            lines.extend(script.outcomes.lines().iter().map(|line| format!(" - {line}")));
        }
        let loads: Vec<_> = self.machines.iter().map(|it| format!("{} {}", it.name, percent(it.busy))).collect();
        lines.push(format!("busy cores: {}", loads.join(", ")));
        let waits = self.waits.iter().filter(|wait| wait.share >= LEAST_SHARE);
        lines.extend(
            waits.map(|it| format!("waiting for {}: {} of the time", it.kind.object(&it.place), percent(it.share))),
        );
        lines.push(self.bottleneck.clone());
        lines.join("\n") + "\n"
    }
}
