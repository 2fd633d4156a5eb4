//! Joins two tables that are partitioned alike, partition by partition.

use super::lookup::Lookups;
use super::methods::{Joining, Pair};
use crate::expr::Expr;
use crate::plan::JoinKind;
use crate::plan::logical::TableScan;
use crate::planner::estimate::clamp_rows;
use crate::planner::paths::append::Parts;
use crate::planner::paths::partitions::Scheme;
use crate::planner::paths::{Planner, Relation, Want};
use crate::types::Result;

/// A part, with the position of its partition.
type Member = (usize, Relation);

impl Planner<'_> {
    pub(super) fn add_partitionwise_joins(
        &mut self,
        joined: &mut Relation,
        joining: &Joining,
        want: &Want,
    ) -> Result<()> {
        let pair = joining.pair;
        let (Some(outer), Some(inner)) = (&pair.outer.parts, &pair.inner.parts) else { return Ok(()) };
        let (Some(outer_scheme), Some(inner_scheme)) = (&outer.scheme, &inner.scheme) else { return Ok(()) };
        let is_joined = |(a, b): (&Expr, &Expr)| {
            let same = |side: &Relation, key: &Expr, part| side.equalities.classes.same(key.without_relabel(), part);
            joining
                .keys
                .iter()
                .any(|key| !key.nulls_equal && same(pair.outer, &key.outer, a) && same(pair.inner, &key.inner, b))
        };
        let is_postgres = self.settings.is_postgres();
        let keys =
            |scheme: &Scheme| scheme.keys().take(if is_postgres { usize::MAX } else { 1 }).cloned().collect::<Vec<_>>();
        let inner_keys = keys(inner_scheme);
        let is_on_keys = |own: &Vec<Expr>| inner_keys.iter().any(|theirs| own.iter().zip(theirs).all(is_joined));
        if !outer_scheme.is_like(inner_scheme) || !keys(outer_scheme).iter().any(is_on_keys) {
            return Ok(());
        }
        let matched = self.partners(outer, inner, &pair.kind).unwrap_or_default();
        // A partition whose rows are kept without a match cannot do without a partner.
        let is_complete = match pair.kind {
            JoinKind::Inner | JoinKind::Semi => true,
            JoinKind::Left | JoinKind::Anti => matched.len() == outer.members.len(),
            JoinKind::Full => is_postgres && matched.len() == outer.members.len().max(inner.members.len()),
            _ => false,
        };
        if matched.is_empty() || !is_complete {
            return Ok(());
        }
        let all_rows: f64 = matched.iter().map(|[(_, outer), _]| outer.rows).sum();
        let mut members = Vec::new();
        for [own @ (position, outer), theirs @ (_, inner)] in matched {
            let mut member = Relation { rows: clamp_rows(joined.rows * outer.rows / all_rows), ..joined.like(want) };
            let shares = pair.shares.map(|(pairs, matched)| ((pairs * pair.inner.rows / inner.rows).min(1.0), matched));
            let tables = [
                self.member_scan(pair.outer_table, outer_scheme, own),
                self.member_scan(pair.inner_table, inner_scheme, theirs),
            ];
            let [outer_table, inner_table] = tables.each_ref().map(Option::as_ref);
            let part = Pair { outer, inner, outer_table, inner_table, shares, ..pair.clone() };
            let want = &Want { member: want.member || self.is_pipelined(), ..want.clone() };
            self.add_joins(&mut member, &part, want, &mut Lookups::new())?;
            if pair.kind == JoinKind::Inner {
                let turned =
                    Pair { outer: inner, inner: outer, outer_table: inner_table, inner_table: outer_table, ..part };
                self.add_joins(&mut member, &turned, want, &mut Lookups::new())?;
            }
            members.push((*position, member));
        }
        let scheme = Some(outer_scheme.joined(inner_scheme, &pair.kind, self.columns));
        self.add_appends(joined, Parts { members, parent: None, scheme, has_rivals: false }, want);
        Ok(())
    }

    /// The members that can hold equal keys, two by two.
    fn partners<'p>(&self, outer: &'p Parts, inner: &'p Parts, kind: &JoinKind) -> Option<Vec<[&'p Member; 2]>> {
        let (own, theirs) = (outer.scheme.as_ref()?, inner.scheme.as_ref()?);
        let positions = |parts: &Parts| parts.members.iter().map(|(at, _)| *at).collect::<Vec<_>>();
        let pairs = if own.has_bounds_of(theirs) {
            positions(outer).into_iter().map(|at| (at, at)).collect()
        } else if self.settings.is_postgres() {
            let is_outer = !matches!(kind, JoinKind::Inner | JoinKind::Semi);
            own.partitioning().pair_off(&positions(outer), theirs.partitioning(), &positions(inner), is_outer)?
        } else {
            return None;
        };
        let member = |parts: &'p Parts, at| parts.members.get(parts.members.binary_search_by_key(&at, |it| it.0).ok()?);
        Some(pairs.into_iter().filter_map(|(a, b)| Some([member(outer, a)?, member(inner, b)?])).collect())
    }

    /// The scan of one partition of a side that is simply a table, so that the join can use its indexes.
    fn member_scan(
        &self,
        table: Option<&TableScan>,
        scheme: &Scheme,
        (position, member): &Member,
    ) -> Option<TableScan> {
        let copy = member.cheapest().note.ranks.first().map_or(0, |(_, copy)| *copy);
        self.partition_scan(table.filter(|_| self.settings.is_postgres())?, scheme, *position, copy).ok()
    }
}
