//! The share of pairs that a join's conditions let through.

use super::selectivity::uncommon_share;
use super::{DEFAULT_DISTINCT, Estimator, clamp_rows};
use crate::expr::{Comparison, Expr};
use crate::plan::logical::ColumnSet;
use crate::plan::value_set::{same_domain, without_widening};
use crate::planner::exprs::{as_equality_between, split};

impl Estimator<'_> {
    pub(super) fn share_origin(&self, a: &Expr, b: &Expr) -> bool {
        matches!((self.facts(a), self.facts(b)), (Some(a), Some(b)) if a.origin == b.origin)
    }

    /// An expression of one column has no more values than that column. PostgreSQL goes only by its table.
    fn join_distinct(&self, expr: &Expr) -> f64 {
        let of_operand = || match expr.children()[..] {
            _ if self.is_postgres => self.origin(&[expr]).map(|facts| facts.all_rows.clamp(1.0, DEFAULT_DISTINCT)),
            [operand, Expr::Literal(..)] | [Expr::Literal(..), operand] | [operand] => {
                Some(self.join_distinct(operand))
            }
            _ => None,
        };
        self.known_distinct(expr).or_else(of_operand).unwrap_or_else(|| self.distinct(expr))
    }

    /// How many values a key has, as far as its join with `other` goes.
    ///
    /// A calendar may span centuries, while the rows that refer to it span a few years. A query that filters it is then
    /// taken to ask about those years. PostgreSQL takes it to ask about any, and so expects far too few rows.
    fn offered_values(&self, own: &Expr, other: &Expr) -> f64 {
        let all = self.join_distinct(own);
        let kept = self.facts(own).map_or(all, |facts| facts.rows);
        if self.is_postgres || kept >= all || 5.0 * self.join_distinct(other) > all {
            return all;
        }
        let (start, end) = self.merged_range(own, other);
        if end - start < 0.2 { kept.max(all * (end - start)) } else { all }
    }

    pub fn equijoin(&self, a: &Expr, b: &Expr) -> f64 {
        let distinct = [self.offered_values(a, b), self.offered_values(b, a)];
        let evenly = (1.0 - self.null_fraction(a)) * (1.0 - self.null_fraction(b)) / distinct[0].max(distinct[1]);
        self.by_common_values([a, b], distinct).unwrap_or(evenly).clamp(0.0, 1.0)
    }

    /// Pairs off the common values of both sides, and spreads the rest evenly.
    fn by_common_values(&self, sides: [&Expr; 2], distinct: [f64; 2]) -> Option<f64> {
        let ty = without_widening(sides[0]).ty();
        let is_stored = |side| self.facts(side).is_some_and(|facts| facts.distinct.is_none());
        if !same_domain(ty, without_widening(sides[1]).ty()) || !sides.into_iter().all(is_stored) {
            return None;
        }
        let statistics = [self.statistics(sides[0])?, self.statistics(sides[1])?];
        let common = [&statistics[0].most_common, &statistics[1].most_common];
        if common.iter().any(|values| values.is_empty() || values.len() > 1000) {
            return None;
        }
        let (mut paired, mut pairs) = (0.0, 0.0);
        let mut unpaired = common.map(|values| values.iter().map(|(_, frequency)| frequency).sum::<f64>());
        for (value, frequency) in common[0] {
            if let Some((_, other)) = common[1].iter().find(|(other, _)| other == value) {
                paired += frequency * other;
                pairs += 1.0;
                unpaired = [unpaired[0] - frequency, unpaired[1] - other];
            }
        }
        let rest = [uncommon_share(&statistics[0]), uncommon_share(&statistics[1])];
        let spread = |share: f64, over: f64| if over > 0.0 { share / over } else { 0.0 };
        let seen_from = |own: usize, other: usize| {
            paired
                + spread(unpaired[own] * rest[other], distinct[other] - common[other].len() as f64)
                + spread(rest[own] * (rest[other] + unpaired[other]), distinct[other] - pairs)
        };
        Some(seen_from(0, 1).min(seen_from(1, 0)))
    }

    /// By how much treating several equalities between two tables as independent understates their join.
    /// They are most often one key of several columns, which has no more values than the smaller table has rows.
    pub fn composite_key_factor(&self, pairs: &[(&Expr, &Expr)]) -> f64 {
        let ([(a, b), _, ..], false) = (pairs, self.is_postgres) else { return 1.0 };
        let (Some(a), Some(b)) = (self.facts(a), self.facts(b)) else { return 1.0 };
        let each = || pairs.iter().map(|(a, b)| self.join_distinct(a).max(self.join_distinct(b)));
        (each().product::<f64>() / each().fold(a.all_rows.min(b.all_rows), f64::max)).max(1.0)
    }

    /// The share of all pairs of rows that match.
    pub fn join_selectivity(&self, conditions: &[Expr], outer: &ColumnSet, inner: &ColumnSet) -> f64 {
        let keys: Vec<_> =
            conditions.iter().filter_map(|condition| as_equality_between(condition, outer, inner)).collect();
        (self.selectivity(conditions, &(outer | inner)) * self.composite_key_factor(&keys)).min(1.0)
    }

    /// The share of outer rows that have a match.
    pub fn matched_share(&self, conditions: &[Expr], outer: &ColumnSet, inner: &ColumnSet, inner_rows: f64) -> f64 {
        if self.is_postgres {
            return conditions.iter().map(|it| self.matched_by(it, outer, inner, inner_rows)).product();
        }
        let mut share = 1.0;
        for (a, b) in conditions.iter().filter_map(|condition| as_equality_between(condition, outer, inner)) {
            let present = match (self.known_distinct(a), self.known_distinct(b)) {
                (Some(wanted), Some(offered)) => (offered.min(inner_rows) / wanted).min(1.0),
                _ => 0.5,
            };
            share *= present * (1.0 - self.null_fraction(a));
        }
        let (_, rest) = split(conditions.to_vec(), &|condition| as_equality_between(condition, outer, inner).is_some());
        let at_most = inner_rows * self.join_selectivity(conditions, outer, inner);
        (share * self.selectivity(&rest, &(outer | inner))).min(at_most)
    }

    /// The same for one condition. PostgreSQL takes conditions to be independent.
    fn matched_by(&self, condition: &Expr, outer: &ColumnSet, inner: &ColumnSet, inner_rows: f64) -> f64 {
        let Some((a, b)) = as_equality_between(condition, outer, inner) else {
            return match condition {
                // Some inner row is sure to differ.
                Expr::Compare(Comparison::NotEq, ..) => 1.0,
                _ => self.selectivity(std::slice::from_ref(condition), &(outer | inner)),
            };
        };
        let most = self.origin(&[b]).map_or(inner_rows, |facts| facts.rows.min(inner_rows));
        let offered = self.known_distinct(b).or((most <= DEFAULT_DISTINCT).then_some(most));
        let present =
            self.known_distinct(a).zip(offered).map_or(0.5, |(wanted, offered)| (offered.min(most) / wanted).min(1.0));
        (present * (1.0 - self.null_fraction(a))).min(inner_rows * self.equijoin(a, b))
    }

    /// The share of a hash table's rows that PostgreSQL expects in the bucket of a common key.
    pub fn bucket_share(&self, key: &Expr, buckets: f64) -> f64 {
        let is_grouped = self.facts(key).is_some_and(|facts| facts.distinct.is_some());
        let commonest =
            self.statistics(key).filter(|_| !is_grouped).and_then(|it| Some(it.most_common.first()?.1)).unwrap_or(0.0);
        let Some((distinct, facts)) = self.known_distinct(key).zip(self.facts(key)) else { return commonest.max(0.1) };
        let skew = commonest * distinct / (1.0 - self.null_fraction(key)).max(1e-10);
        (skew.max(1.0) / clamp_rows(distinct * facts.rows / facts.all_rows.max(1.0)).min(buckets)).clamp(1e-6, 1.0)
    }

    /// The shares of one side of a merge join that come before the other side's first key, and up to its last.
    pub fn merged_range(&self, own: &Expr, other: &Expr) -> (f64, f64) {
        let range = || {
            let ty = without_widening(other).ty();
            let statistics = self.statistics(other).filter(|_| same_domain(ty, own.ty()))?;
            let ends = [statistics.histogram.first(), statistics.histogram.last()].into_iter().flatten();
            let values = ends.chain(statistics.most_common.iter().map(|(value, _)| value));
            let (least, greatest) =
                (values.clone().min_by(|a, b| a.compare(b, ty))?, values.max_by(|a, b| a.compare(b, ty))?);
            self.beyond(own, Comparison::Lt, least).zip(self.beyond(own, Comparison::LtEq, greatest))
        };
        range().filter(|(start, end)| start < end).unwrap_or((0.0, 1.0))
    }

    /// How many of a hash table's rows share a bucket.
    pub fn bucket_rows<'e>(&self, keys: impl Iterator<Item = &'e Expr>, rows: f64) -> f64 {
        let values = |key: &Expr| {
            let kept = self.facts(key).map_or(1.0, |facts| facts.rows / facts.all_rows.max(1.0));
            clamp_rows(self.join_distinct(key) * kept)
        };
        clamp_rows(rows / keys.map(values).product::<f64>())
    }
}
