//! The share of rows that a condition lets through.

use super::Estimator;
use super::pattern::{self, DEFAULT_MATCH};
use crate::catalog::ColumnStatistics;
use crate::expr::{Coercion, Comparison, Expr, Volatility};
use crate::plan::logical::{Call, ColumnSet};
use crate::plan::value_set::{narrow, without_widening};
use crate::planner::exprs::reads_any;
use crate::types::{Type, Value};

const DEFAULT_EQUALITY: f64 = 0.005;
const DEFAULT_INEQUALITY: f64 = 1.0 / 3.0;
const DEFAULT_RANGE: f64 = 0.005;

impl Estimator<'_> {
    /// `local` are the columns that vary from row to row; any other is a value that is not yet known.
    pub fn selectivity(&self, conditions: &[Expr], local: &ColumnSet) -> f64 {
        let is_stable = |condition: &Expr| condition.contains(&mut |part| part.volatility() == Volatility::Stable);
        let folded: Option<Vec<Expr>> =
            conditions.iter().any(is_stable).then(|| conditions.iter().map(|it| it.for_estimate(self.now)).collect());
        let (conditions, mut product) = (folded.as_deref().unwrap_or(conditions), 1.0);
        // A lower and an upper bound on one expression are far from independent.
        let mut bounds: Vec<(&Expr, [Option<f64>; 2])> = Vec::new();
        for condition in conditions {
            let share = self.one(condition, local).clamp(0.0, 1.0);
            let (subject, end) = match restriction(condition, local) {
                Some((subject, Comparison::Gt | Comparison::GtEq, _)) => (subject, 0),
                Some((subject, Comparison::Lt | Comparison::LtEq, _)) => (subject, 1),
                _ => {
                    product *= share;
                    continue;
                }
            };
            let found = bounds.iter().position(|(known, _)| *known == subject).unwrap_or_else(|| {
                bounds.push((subject, [None; 2]));
                bounds.len() - 1
            });
            bounds[found].1[end] = Some(bounds[found].1[end].map_or(share, |other| other.min(share)));
        }
        let range = |(subject, ends): (&Expr, [Option<f64>; 2])| match ends {
            [Some(low), Some(high)] => match low + high - 1.0 + self.null_fraction(subject) {
                share if share < -0.01 || low == DEFAULT_INEQUALITY || high == DEFAULT_INEQUALITY => DEFAULT_RANGE,
                share => share.max(1e-10),
            },
            [low, high] => low.or(high).unwrap_or(1.0),
        };
        product * bounds.into_iter().map(range).product::<f64>()
    }

    fn one(&self, condition: &Expr, local: &ColumnSet) -> f64 {
        match condition {
            Expr::Literal(value, _) => f64::from(*value == Value::Bool(true)),
            _ if !reads_any(condition, local) && !condition.is_volatile() => 1.0,
            _ if Call::of(condition).is_some() => 0.5,
            Expr::And(parts) => self.selectivity(parts, local),
            Expr::Or(parts) => 1.0 - parts.iter().map(|part| 1.0 - self.one(part, local)).product::<f64>(),
            Expr::Not(inner) => 1.0 - self.one(inner, local),
            Expr::IsNull(value) => self.statistics(value).map_or(DEFAULT_EQUALITY, |known| known.null_fraction),
            Expr::InList(value, list) => list.iter().map(|item| self.equal_to(value, Some(item))).sum::<f64>().min(1.0),
            Expr::Compare(op, left, right) => self.comparison(condition, *op, left, right, local),
            Expr::Column(..) if self.statistics(condition).is_some() => {
                self.equal_to(condition, Some(&Value::Bool(true)))
            }
            Expr::Call(function, arguments, _) => match function.name() {
                name @ ("~~" | "~~*" | "~" | "~*" | "!~~" | "!~~*" | "!~" | "!~*") => {
                    self.matching(condition, name, arguments)
                }
                "ANY" if self.is_postgres && arguments[2].as_literal().is_some_and(|symbol| symbol.text() == "=") => {
                    1.0 - libm::pow(1.0 - self.equal_to(&arguments[0], None), super::ARRAY_ELEMENTS)
                }
                "IS TRUE" | "IS NOT FALSE" | "ROW" => self.one(&arguments[0], local),
                "IS FALSE" | "IS NOT TRUE" => 1.0 - self.one(&arguments[0], local),
                _ => DEFAULT_INEQUALITY,
            },
            _ => 0.5,
        }
    }

    fn comparison(&self, condition: &Expr, op: Comparison, left: &Expr, right: &Expr, local: &ColumnSet) -> f64 {
        let restricted = restriction(condition, local);
        let equal = || match restricted {
            Some((subject, _, other)) => self.equal_to(subject, other.as_literal()),
            None if self.share_origin(left, right) || condition.is_volatile() => DEFAULT_EQUALITY,
            None if self.is_postgres && self.origin(&[left, right]).is_some() => DEFAULT_EQUALITY,
            None => self.equijoin(left, right),
        };
        match (op, restricted) {
            (Comparison::Eq | Comparison::NotDistinctFrom, _) => equal(),
            (Comparison::DistinctFrom, _) => 1.0 - equal(),
            (Comparison::NotEq, _) => {
                1.0 - equal() - restricted.map_or(0.0, |(subject, ..)| self.null_fraction(subject))
            }
            (_, Some((subject, op, Expr::Literal(value, _)))) => {
                self.beyond(subject, op, value).unwrap_or(DEFAULT_INEQUALITY)
            }
            _ => DEFAULT_INEQUALITY,
        }
    }

    fn equal_to(&self, subject: &Expr, value: Option<&Value>) -> f64 {
        let distinct = self.distinct(subject);
        let is_grouped = self.facts(subject).is_some_and(|facts| facts.distinct.is_some());
        let Some(statistics) = self.statistics(subject).filter(|_| !is_grouped) else { return 1.0 / distinct };
        let frequencies = || statistics.most_common.iter().map(|(_, frequency)| *frequency);
        let Some((value, ty)) = value.and_then(|value| as_stored(subject, value)) else {
            return ((1.0 - statistics.null_fraction) / distinct).min(frequencies().reduce(f64::max).unwrap_or(1.0));
        };
        if let Some((_, frequency)) =
            statistics.most_common.iter().find(|(common, _)| common.compare(&value, ty).is_eq())
        {
            return *frequency;
        }
        let others = (distinct - statistics.most_common.len() as f64).max(1.0);
        frequencies().fold(uncommon_share(&statistics) / others, f64::min)
    }

    /// For `<`, `<=`, `>` and `>=`.
    pub(super) fn beyond(&self, subject: &Expr, op: Comparison, value: &Value) -> Option<f64> {
        // PostgreSQL sees no column through a cast that the query writes.
        let subject = Some(subject).filter(|it| !matches!(it, Expr::Cast(_, Type::TimestampTz, Coercion::Explicit)))?;
        let (statistics, (value, ty)) = (self.statistics(subject)?, as_stored(subject, value)?);
        let wants_low = matches!(op, Comparison::Lt | Comparison::LtEq);
        let equal_is_low = matches!(op, Comparison::LtEq | Comparison::Gt);
        let is_low =
            |other: &Value| other.compare(&value, ty).is_lt() || equal_is_low && other.compare(&value, ty).is_eq();
        let common: f64 = statistics.most_common.iter().filter(|(it, _)| is_low(it) == wants_low).map(|it| it.1).sum();
        let bounds = &statistics.histogram;
        if bounds.len() < 2 {
            return Some(common + 0.5 * uncommon_share(&statistics));
        }
        let buckets = (bounds.len() - 1) as f64;
        let low = match bounds.partition_point(is_low) {
            0 => 0.0,
            bucket if bucket == bounds.len() => 1.0,
            bucket => {
                let others = self.distinct(subject) - statistics.most_common.len() as f64;
                let one_value = if others > 1.0 { 1.0 / others } else { 0.0 };
                let within = interpolate(&bounds[bucket - 1], &value, &bounds[bucket]);
                // The first bucket holds its lower bound as well as its upper one.
                let first = if bucket == 1 { one_value * (1.0 - within) } else { 0.0 };
                (bucket as f64 - 1.0 + within) / buckets + first - if equal_is_low { 0.0 } else { one_value }
            }
        };
        let share = if wants_low { low } else { 1.0 - low };
        Some(common + share.clamp(0.01 / buckets, 1.0 - 0.01 / buckets) * uncommon_share(&statistics))
    }

    /// Tries a pattern on the common values and the histogram's bounds.
    fn matching(&self, condition: &Expr, operator: &str, arguments: &[Expr]) -> f64 {
        let guess = match arguments.get(1).and_then(Expr::as_literal) {
            Some(Value::Text(text)) => pattern::share(operator.trim_start_matches('!'), text),
            _ => DEFAULT_MATCH,
        };
        let default = if operator.starts_with('!') { 1.0 - guess } else { guess };
        let tried = || {
            let column = without_widening(arguments.first()?);
            let statistics = self.statistics(column)?;
            let answers = self.on_known_values(condition, column)?;
            let matches: Vec<bool> = (0..answers.len()).map(|row| answers.value(row) == Value::Bool(true)).collect();
            let (common, bounds) = matches.split_at(statistics.most_common.len());
            let common: f64 = common.iter().zip(&statistics.most_common).map(|(hit, it)| f64::from(*hit) * it.1).sum();
            let share = match bounds {
                [_, inner @ .., _] if inner.len() >= 8 => {
                    inner.iter().filter(|hit| **hit).count() as f64 / inner.len() as f64
                }
                _ => default,
            };
            Some(common + share.clamp(0.0001, 0.9999) * uncommon_share(&statistics))
        };
        tried().unwrap_or(default)
    }
}

/// A comparison as: what varies, the operator, and what does not.
fn restriction<'a>(condition: &'a Expr, local: &ColumnSet) -> Option<(&'a Expr, Comparison, &'a Expr)> {
    let Expr::Compare(op, left, right) = condition else { return None };
    match (reads_any(left, local), reads_any(right, local)) {
        (true, false) => Some((left, *op, right)),
        (false, true) => Some((right, op.commuted(), left)),
        _ => None,
    }
}

/// A constant in the type that the column's statistics have.
fn as_stored(subject: &Expr, value: &Value) -> Option<(Value, Type)> {
    let ty = without_widening(subject).ty();
    Some((narrow(value.clone(), subject.ty(), ty)?.0, ty))
}

pub(super) fn uncommon_share(statistics: &ColumnStatistics) -> f64 {
    let common: f64 = statistics.most_common.iter().map(|(_, frequency)| frequency).sum();
    (1.0 - statistics.null_fraction - common).max(0.0)
}

/// How far `value` is from `low` towards `high`.
fn interpolate(low: &Value, value: &Value, high: &Value) -> f64 {
    let shared = match (low, high) {
        (Value::Text(low), Value::Text(high)) => low.bytes().zip(high.bytes()).take_while(|(a, b)| a == b).count(),
        _ => 0,
    };
    let scalar = |value: &Value| match value {
        Value::Null => 0.0,
        Value::Bool(value) => f64::from(*value),
        Value::Int(value) => *value as f64,
        Value::Float(value) => *value,
        Value::Numeric(value) => value.to_f64(),
        Value::Interval(value) => value.key() as f64,
        Value::Text(text) => {
            text.bytes().skip(shared).take(6).rev().fold(0.0, |rest, byte| (f64::from(byte) + rest) / 256.0)
        }
    };
    let within = (scalar(value) - scalar(low)) / (scalar(high) - scalar(low));
    if within.is_finite() { within.clamp(0.0, 1.0) } else { 0.5 }
}
