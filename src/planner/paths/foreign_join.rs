//! Joins that a shard makes, by postgres_fdw's rules and estimates.

use std::rc::Rc;

use super::remote::{Remote, Source};
use super::shippable::Obstacle;
use super::why::FILTERED_HERE;
use super::{Path, Planner, Relation, Want};
use crate::expr::{Expr, SortKey};
use crate::plan::{JoinKind, Operation};
use crate::planner::estimate::clamp_rows;
use crate::planner::exprs::{split, substituted};

impl Planner<'_> {
    /// `filter` is applied to the joined rows.
    pub(super) fn remote_join(
        &self,
        kind: &JoinKind,
        sides: [&Remote; 2],
        on: &[Expr],
        filter: &[Expr],
        rows: f64,
    ) -> Result<Remote, Obstacle> {
        // A semi join is a part of WHERE, so it must stay below a join that adds NULLs.
        let adds_nulls = [*kind == JoinKind::Full, matches!(kind, JoinKind::Left | JoinKind::Full)];
        let derived = [0, 1].map(|at| {
            let (side, is_filtered) = (sides[at], *kind == JoinKind::Full && !sides[at].conditions.is_empty());
            let must_enclose = !side.is_bare() || is_filtered || adds_nulls[at] && side.from.has_semi_join();
            must_enclose.then(|| self.derived(side, None)).flatten()
        });
        let sides = [0, 1].map(|at| derived[at].as_ref().unwrap_or(sides[at]));
        let [left, right] = sides;
        if left.server.name != right.server.name {
            return Err("its inputs are not both on one server".into());
        } else if sides.iter().any(|side| !side.local.is_empty()) {
            return Err(FILTERED_HERE.into());
        } else if !sides.into_iter().all(Remote::is_bare) {
            return Err("an input is a subquery that postgres_fdw plans by itself".into());
        }
        let is_postgres = self.settings.is_postgres();
        let (mut on, mut filter) = (on.to_vec(), filter.to_vec());
        if is_postgres && *kind == JoinKind::Inner {
            // What the shard cannot check of an inner join is checked here afterwards.
            let from =
                Source::Join { kind: kind.clone(), left: left.from.clone(), right: right.from.clone(), on: vec![] };
            let both = Remote { from: Rc::new(from), ..left.clone() };
            filter.extend(on.extract_if(.., |condition| !both.can_ship(condition)));
        }
        let (mut all_on, mut conditions, mut sources) = (on.clone(), Vec::new(), sides.map(|side| side.from.clone()));
        let subquery = |side: &Remote| {
            let columns = side.output.iter().map(|(id, _)| *id).collect();
            Rc::new(Source::Subquery { from: side.from.clone(), conditions: side.conditions.clone(), columns })
        };
        match kind {
            JoinKind::Inner => all_on.extend([&left.conditions[..], &right.conditions].concat()),
            JoinKind::Left | JoinKind::Semi | JoinKind::Anti
                if match kind {
                    JoinKind::Left => !right.from.has_semi_join(),
                    _ => *kind == JoinKind::Semi || self.is_pipelined(),
                } =>
            {
                all_on.extend(right.conditions.iter().cloned());
                conditions.extend(left.conditions.iter().cloned());
            }
            JoinKind::Left if is_postgres => (sources[1], conditions) = (subquery(right), left.conditions.clone()),
            JoinKind::Full if !on.is_empty() || is_postgres => {
                for (source, side) in sources.iter_mut().zip(sides) {
                    *source = match &**source {
                        plain if side.conditions.is_empty() && !plain.has_semi_join() => continue,
                        _ if is_postgres => subquery(side),
                        Source::Table(scan) => Rc::new(Source::Filtered(scan.clone(), side.conditions.clone())),
                        _ => return Err("an input of this full join is a filtered join".into()),
                    };
                }
            }
            _ => return Err("postgres_fdw sends only inner, outer and semi joins. Write it with LEFT JOIN".into()),
        }
        let [left_source, right_source] = sources;
        // Without asking the shard, postgres_fdw must assume that it compares every pair.
        let server = if is_postgres && right.server.use_remote_estimate { &right.server } else { &left.server };
        let pairs = left.rows * right.rows;
        let compared = if server.use_remote_estimate || self.is_pipelined() && !on.is_empty() {
            left.rows + right.rows + rows
        } else {
            pairs
        };
        let comparing = self.costs.per_row(if is_postgres { &all_on } else { &on }) * compared;
        let joined = Remote {
            from: Rc::new(Source::Join { kind: kind.clone(), left: left_source, right: right_source, on: all_on }),
            cost: left.cost.and(right.cost).plus(0.0, comparing),
            server: server.clone(),
            width: None,
            recheck: None,
            shipped: rows,
            rows,
            fetch_size: left.fetch_size.max(right.fetch_size),
            async_capable: left.async_capable || right.async_capable,
            feeds: [&left.feeds[..], &right.feeds].concat(),
            ..left.clone()
        };
        on.iter().find_map(|condition| joined.obstacle(condition)).map_or(Ok(()), Err)?;
        let (shipped, local) = split(filter, &|it| joined.can_ship(it));
        let mut joined = Remote { conditions: [shipped, conditions].concat(), local, ..joined };
        if is_postgres {
            joined.shipped = clamp_rows(rows / self.share_passing(&joined).max(1e-10)).min(pairs.max(rows));
            let filtering = self.costs.per_row(joined.conditions.iter().chain(&joined.local));
            joined.cost = joined.cost.plus(0.0, filtering * joined.shipped);
        }
        Ok(joined)
    }

    /// A filter that had to stay above a full join is still part of that join in PostgreSQL. So it goes to the shard
    /// that makes the join, or to each pair of partitions.
    pub(super) fn filtered_within_join(
        &mut self,
        input: &Relation,
        conditions: &[Expr],
        want: &Want,
    ) -> Option<Relation> {
        if !self.settings.is_postgres() || self.is_pipelined() && input.cheapest().reads_a_shard() {
            return None;
        }
        if let Some(parts) = input.parts.as_ref().filter(|parts| parts.scheme.is_some() && parts.parent.is_none()) {
            let (mut filtered, member_want) = (parts.without_members(), Want { member: true, ..want.clone() });
            for (at, member) in &parts.members {
                filtered.members.push((*at, self.filtered(member.clone(), conditions.to_vec(), false, &member_want)));
            }
            return Some(self.append(filtered, input.equalities.clone(), want));
        }
        let is_join = |remote: &&Rc<Remote>| remote.is_plain() && matches!(*remote.from, Source::Join { .. });
        let mut remote = Remote::clone(input.remote.as_ref().filter(is_join)?);
        let mut relation = self.filtered(Relation { remote: None, ..input.clone() }, conditions.to_vec(), false, want);
        let is_pushed = |path: &Rc<Path>| matches!(*path.operation, Operation::ForeignScan(_));
        relation.paths.retain(|path| !is_pushed(path) && !matches!(&path.children[..], [only] if is_pushed(only)));
        let translated = conditions.iter().map(|condition| substituted(condition, &remote.output)).collect();
        let (shipped, local) = split(translated, &|it| remote.can_ship(it));
        remote.cost = remote.cost.plus(0.0, self.costs.per_row(conditions) * remote.shipped);
        remote.conditions.extend(shipped);
        (remote.local, remote.rows) = (local, relation.rows);
        remote.shipped = clamp_rows(remote.rows / self.share_passing(&remote).max(1e-10)).min(remote.shipped);
        self.add_foreign_paths(&mut relation, remote, want);
        Some(relation)
    }

    /// If a row that it locks has changed meanwhile, PostgreSQL makes the join again for that row, and here. So a
    /// statement that locks rows keeps a local join below the shard's. fanin shows it, and never has to run it.
    pub(super) fn recheck_path(&self, remote: &Remote, relation: &Relation) -> Option<Rc<Path>> {
        let tables = remote.from.tables();
        if tables.len() < 2
            || self.is_pipelined()
            || remote.grouping.is_some()
            || remote.server.is_real()
            || tables[0].table.row_mark.is_none()
        {
            return None;
        }
        let joins = relation.paths.iter().filter(|path| path.children.len() == 2);
        let Some(local) = super::path::best(joins, 1.0) else { return remote.recheck.clone() };
        let mut local = Path::clone(local);
        for child in &mut local.children {
            if let (Operation::ForeignScan(_), [recheck]) = (&*child.operation, &child.children[..]) {
                *child = recheck.clone();
            }
        }
        Some(Rc::new(local))
    }

    pub(super) fn recheck_in_order(&self, recheck: &Rc<Path>, order: &[SortKey]) -> Rc<Path> {
        if recheck.order.starts_with(order) { recheck.clone() } else { Rc::new(self.sort(recheck, order, None)) }
    }
}
