//! What PostgreSQL knows of a foreign table: what ANALYZE last found, or with `use_remote_estimate`, what its shard says.

use super::remote::{Remote, Source};
use super::{Planner, Relation};
use crate::catalog::{Question, Server, Table};
use crate::expr::{Expr, SortKey};
use crate::plan::logical::{Node, Op};
use crate::planner::cost::Cost;
use crate::planner::estimate::{TableSize, clamp_rows};
use crate::planner::exprs::{ascending, columns_of};

/// Nothing analyses a foreign table by itself, and until someone does, postgres_fdw takes it to have ten pages.
pub fn size_last_seen(table: &Table, growth: f64) -> TableSize {
    let width: u32 = table.columns.iter().map(|column| column.ty.average_width()).sum();
    let unseen = TableSize { rows: (10.0 * 8192.0 / f64::from(width + 24)).floor(), pages: 10.0 };
    table
        .statistics
        .as_ref()
        .map_or(unseen, |analysed| TableSize { rows: analysed.rows, pages: analysed.pages }.times(growth))
}

impl Planner<'_> {
    /// Only PostgreSQL lets a table's option beat its server's.
    pub(super) fn uses_remote_estimate(&self, table: &Table) -> bool {
        let Some(foreign) = &table.foreign else { return false };
        let Ok(server) = self.catalog.server(&foreign.server) else { return false };
        let own = foreign.use_remote_estimate.filter(|_| self.settings.is_postgres() && !server.is_real());
        own.unwrap_or(server.use_remote_estimate)
    }

    pub(super) fn asks(&self, server: &Server) -> bool {
        self.settings.is_postgres() && server.use_remote_estimate && !server.is_real()
    }

    /// Whether a shard below the node is asked for estimates, and so also what it costs to sort for a merge join.
    pub(super) fn asks_within(&self, node: &Node) -> bool {
        let asks = |node: &&Node| {
            let Op::Scan(scan) = &node.op else { return false };
            self.catalog.family(&scan.table).iter().any(|it| self.uses_remote_estimate(it) && !self.catalog.is_real(it))
        };
        self.settings.is_postgres() && self.catalog.has_servers() && node.descendants().iter().any(asks)
    }

    /// The query with its shard's own figures, once those are in.
    pub(super) fn estimated(&self, remote: Remote) -> Remote {
        let question = || Question {
            server: remote.server.name.clone(),
            sql: remote.question(&|id| self.columns.reference(id)),
            tables: remote.from.tables().iter().map(|scan| (scan.table.id, scan.source)).collect(),
        };
        let answer =
            (self.asks(&remote.server) && remote.feeds.is_empty()).then(|| self.catalog.remote_estimate(question()));
        let Some(answer) = answer.flatten() else { return remote };
        let filtering = self.costs.per_row(&remote.local) * answer.rows;
        Remote {
            cost: Cost::new(answer.startup_cost, (answer.total_cost - answer.startup_cost).max(0.0) + filtering),
            shipped: answer.rows,
            rows: clamp_rows(answer.rows * self.share_passing(&remote)),
            width: Some(answer.width),
            ..remote
        }
    }

    /// The share of the rows that arrive which pass the filter here.
    pub(super) fn share_passing(&self, remote: &Remote) -> f64 {
        let mut own = columns_of(&remote.local);
        remote.by_rules(|rules| own.retain(|id| (rules.is_remote)(*id)));
        self.estimator.selectivity(&remote.local, &own)
    }

    /// The orders in which a shard's join could be merged with an input that has yet to be joined.
    pub(super) fn merge_orders(&self, remote: &Remote, relation: &Relation) -> Vec<Vec<SortKey>> {
        if !self.asks(&remote.server) || remote.grouping.is_some() || !matches!(*remote.from, Source::Join { .. }) {
            return Vec::new();
        }
        let is_own = |member: &&Expr| remote.by_rules(|rules| member.columns().into_iter().all(rules.is_remote));
        let is_yielded = |member: &&Expr| member.columns().iter().all(|id| remote.output.iter().any(|it| it.0 == *id));
        let classes = relation.equalities.classes.0.iter().filter(|class| !class.iter().all(|member| is_own(&member)));
        classes.filter_map(|class| Some(vec![ascending(class.iter().find(is_yielded)?)])).collect()
    }
}
