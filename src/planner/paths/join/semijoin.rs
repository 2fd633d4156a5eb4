//! Semi-join reduction: the outer side's keys go out to the shards, and only the inner rows that match come back.

use std::rc::Rc;

use super::methods::Joining;
use crate::expr::Expr;
use crate::plan::{Aggregate, AggregateMode, JoinKind, Operation};
use crate::planner::estimate::clamp_rows;
use crate::planner::exprs::equal;
use crate::planner::paths::remote::Remote;
use crate::planner::paths::{Path, Planner, Relation, Want};

/// Whether the path could yield other rows when it is run a second time.
fn may_vary(path: &Path) -> bool {
    path.note.is_limited
        || matches!(&*path.operation, Operation::Limit { .. } | Operation::Unique { .. } | Operation::WindowAgg { .. })
        || matches!(&*path.operation, Operation::ForeignScan(scan) if scan.sql.contains(" LIMIT ") || scan.sql.contains(" OVER "))
        || path.children.iter().chain(&path.feeds).any(|below| may_vary(below))
}

impl Planner<'_> {
    /// The inner side without most of the rows that have no match, if that is cheaper to read or nothing else is allowed.
    pub(super) fn reduced_inner(&mut self, joining: &Joining, joined_rows: f64) -> Option<Relation> {
        let (pair, want) = (joining.pair, &Want::default());
        let (source, readers) = (pair.outer.cheapest(), pair.inner.remotes());
        let keys: Vec<_> = joining.keys.iter().filter(|key| !key.nulls_equal).collect();
        if !self.settings.enable_semijoin_reduction
            || matches!(pair.kind, JoinKind::Full | JoinKind::MarkIn { .. })
            || keys.is_empty()
            || readers.is_empty()
            || self.settings.enable_pull_join && pair.outer.rows >= pair.inner.rows
            || may_vary(source)
        {
            return None;
        }
        let outer: Vec<Expr> = keys.iter().map(|key| key.outer.clone()).collect();
        let (distinct, ids) = (
            self.estimator.groups(&outer, pair.outer.rows),
            Vec::from_iter(outer.iter().map(|key| self.columns.add("key", key.ty()))),
        );
        let on: Vec<_> =
            keys.iter().zip(&ids).map(|(key, id)| equal(key.inner.clone(), self.columns.reference(*id))).collect();
        let hashing = self.settings.cpu_operator_cost * source.rows * outer.len() as f64;
        let aggregate =
            Aggregate { mode: AggregateMode::Simple, sorted: false, keys: outer, calls: Vec::new(), sets: Vec::new() };
        let mut sent = Relation::new(distinct, pair.outer.ceiling, want);
        sent.add(self.path(
            Operation::Aggregate(aggregate),
            vec![Rc::clone(source)],
            ids,
            source.cost.consumed().plus(hashing, 0.0),
            distinct,
        ));
        let sent = self.broadcast_to(&sent, &readers)?;
        let pairs = pair.shares.map_or(joined_rows, |(share, _)| share * pair.outer.rows * pair.inner.rows);
        let rows = clamp_rows((pairs * distinct / pair.outer.rows.max(1.0)).min(pair.inner.rows));
        let columns = pair.inner.output_ids();
        let reduce = |planner: &Planner, inner: &Remote, rows| {
            let sent = Remote { server: inner.server.clone(), ..sent.clone() };
            let reduced = planner.remote_join(&JoinKind::Semi, [inner, &sent], &on, &[], rows).ok()?;
            Some(Remote { output: planner.identity(&columns), fetch_size: inner.fetch_size, ..reduced })
        };
        let reduced =
            self.on_shards(pair.inner, &Relation { rows, ..pair.inner.like(want) }, want, &|_, _| true, &reduce)?;
        let pays = reduced.cheapest().cost.total < pair.inner.cheapest().cost.total;
        (pays || !self.settings.enable_pull_join).then(|| Relation { parts: None, remote: None, ..reduced })
    }
}
