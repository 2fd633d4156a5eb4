//! Joins two tables that are partitioned alike, partition by partition.

use super::lookup::Lookups;
use super::methods::{Joining, Pair};
use crate::expr::Expr;
use crate::plan::JoinKind;
use crate::planner::estimate::clamp_rows;
use crate::planner::paths::append::Parts;
use crate::planner::paths::{Planner, Relation, Want};
use crate::types::Result;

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
        let drops_unmatched = matches!(pair.kind, JoinKind::Inner | JoinKind::Semi);
        let partner = |position: usize| {
            inner.members.binary_search_by_key(&position, |(at, _)| *at).ok().map(|at| &inner.members[at].1)
        };
        let matched: Vec<_> =
            outer.members.iter().filter_map(|(at, member)| Some((*at, member, partner(*at)?))).collect();
        if !(drops_unmatched
            || matches!(pair.kind, JoinKind::Left | JoinKind::Anti) && matched.len() == outer.members.len())
            || matched.is_empty()
            || !outer_scheme.divides_like(inner_scheme)
            || !outer_scheme.key.iter().zip(&inner_scheme.key).all(is_joined)
        {
            return Ok(());
        }
        let all_rows: f64 = matched.iter().map(|(_, outer, _)| outer.rows).sum();
        let mut members = Vec::new();
        for (position, outer, inner) in matched {
            let mut member = Relation { rows: clamp_rows(joined.rows * outer.rows / all_rows), ..joined.like(want) };
            let shares = pair.shares.map(|(pairs, matched)| ((pairs * pair.inner.rows / inner.rows).min(1.0), matched));
            let part = Pair { outer, inner, outer_table: None, inner_table: None, shares, ..pair.clone() };
            self.add_joins(&mut member, &part, want, &mut Lookups::new())?;
            if pair.kind == JoinKind::Inner {
                self.add_joins(&mut member, &Pair { outer: inner, inner: outer, ..part }, want, &mut Lookups::new())?;
            }
            members.push((position, member));
        }
        self.add_appends(joined, Parts { members, parent: None, ..outer.without_members() }, want);
        Ok(())
    }
}
