//! The rows of the join of any set of inputs. The estimate is a product, so it does not depend on the order of joining.

use super::graph::{Attachment, Graph, Leaves};
use super::methods::Pair;
use crate::expr::Expr;
use crate::plan::JoinKind;
use crate::plan::logical::{ColumnSet, TableScan};
use crate::planner::estimate::{Estimator, clamp_rows};
use crate::planner::exprs::{as_equality, as_equality_between};
use crate::planner::paths::Relation;
use crate::types::sort_by_key;

/// What an anti join is taken to keep at the least if it has conditions besides equalities, whose effect is a guess.
const LEAST_UNMATCHED: f64 = 0.05;

pub struct Sizes {
    /// For each input its rows, or if it is attached, by how much it multiplies the outer side's.
    inputs: Vec<f64>,
    /// For each attached input, the share of pairs that match and the share of outer rows that have a match.
    pub matches: Vec<(f64, f64)>,
    clauses: Vec<f64>,
    classes: Vec<Chain>,
    /// For two inputs that are joined by several equalities, the factor that undoes counting them as independent.
    composite_keys: Vec<(usize, usize, f64)>,
}

/// A class's inputs, from the fewest different values to the most, and the selectivity of each with those before it.
struct Chain(Vec<(usize, Vec<f64>)>);

impl Sizes {
    /// `restricted` are conditions that were derived from clauses, and already count in an input's rows.
    pub fn new(estimator: &Estimator, graph: &Graph, inputs: &[Relation], restricted: &[(usize, Expr)]) -> Sizes {
        let share = |condition: &Expr| estimator.selectivity(std::slice::from_ref(condition), &graph.columns);
        let mut clauses: Vec<f64> = graph.clauses.iter().map(|clause| share(&clause.condition)).collect();
        for (clause, implied) in restricted {
            clauses[*clause] = (clauses[*clause] / share(implied).max(1e-10)).min(1.0);
        }
        let mut classes = Vec::new();
        for class in graph.classes.iter().filter(|class| class.is_simple) {
            let mut members: Vec<&(Expr, usize)> = class.members.iter().collect();
            sort_by_key(&mut members, |(member, _)| estimator.distinct(member) as u64);
            let with_earlier =
                |at: usize| members[..at].iter().map(|(it, _)| estimator.equijoin(it, &members[at].0)).collect();
            classes.push(Chain((0..members.len()).map(|at| (members[at].1, with_earlier(at))).collect()));
        }
        let (mut factors, mut matches) = (Vec::new(), Vec::new());
        for (leaf, input) in graph.leaves.iter().zip(inputs) {
            let outer = &graph.columns - &leaf.columns;
            let (factor, shares) = match &leaf.attachment {
                Some(attachment) => attached(estimator, attachment, &outer, &leaf.columns, input.rows),
                None => (input.rows, (1.0, 1.0)),
            };
            factors.push(factor);
            matches.push(shares);
        }
        if graph.is_full_join() {
            factors[0] = factors[0].max(1.0);
            factors[1] = factors[1].max(inputs[1].rows / factors[0]);
        }
        Sizes { inputs: factors, matches, clauses, classes, composite_keys: composite_keys(estimator, graph) }
    }

    /// PostgreSQL goes by the first pair from which it makes a set, so the rounding of earlier joins counts.
    pub fn rows_of_pair(&self, estimator: &Estimator, graph: &Graph, pair: &Pair, [outer, inner]: [Leaves; 2]) -> f64 {
        let mut conditions: Vec<&Expr> =
            if pair.shares.is_some() { &pair.filter } else { &pair.conditions }.iter().collect();
        let mut rows = pair.outer.rows * inner.single().map_or(pair.inner.rows, |at| self.inputs[at]);
        for (from, to) in [(outer, inner), (inner, outer)].into_iter().filter(|_| pair.shares.is_none()) {
            for (from, to) in from.iter().flat_map(|from| to.iter().map(move |to| (from, to))) {
                rows *= foreign_key_share(estimator, graph, from, to, &mut conditions).unwrap_or(1.0);
            }
        }
        let share = |condition: &Expr| match graph.clauses.iter().position(|clause| clause.condition == *condition) {
            Some(at) => self.clauses[at],
            None => estimator.selectivity(std::slice::from_ref(condition), &graph.columns),
        };
        clamp_rows(conditions.into_iter().map(share).fold(rows, |rows, share| rows * share))
    }

    pub fn rows(&self, graph: &Graph, set: Leaves) -> f64 {
        // Logarithms, since the rows of a hundred tables overflow before their conditions bring them back.
        let mut factors: Vec<f64> = set.iter().map(|leaf| self.inputs[leaf]).collect();
        let applied = graph.clauses.iter().zip(&self.clauses).filter(|(clause, _)| set.covers(clause.leaves));
        factors.extend(applied.map(|(_, share)| *share));
        for Chain(members) in &self.classes {
            let mut present = members.iter().enumerate().filter(|(_, (leaf, _))| set.has(*leaf));
            let Some((first, _)) = present.next() else { continue };
            factors.extend(present.map(|(_, (_, with_earlier))| with_earlier[first]));
        }
        let mut corrected = Leaves::default();
        for &(a, b, factor) in &self.composite_keys {
            if set.has(a) && set.has(b) && !corrected.has(b) {
                factors.push(factor);
                corrected = corrected.with(Leaves::only(b));
            }
        }
        match factors.iter().product::<f64>() {
            rows if rows.is_finite() => clamp_rows(rows),
            _ => clamp_rows(libm::exp(factors.into_iter().map(libm::log).sum())),
        }
    }
}

/// If some of the conditions follow a foreign key, takes them out: each row then matches one of the table that it references.
fn foreign_key_share(
    estimator: &Estimator,
    graph: &Graph,
    from: usize,
    to: usize,
    conditions: &mut Vec<&Expr>,
) -> Option<f64> {
    let (from, to) = (graph.table(Leaves::only(from))?, graph.table(Leaves::only(to))?);
    let column = |scan: &TableScan, name: &String| {
        scan.table.position(name).map(|at| Expr::Column(scan.columns[at], scan.table.columns[at].ty))
    };
    let follows = |(own, referenced)| {
        let (own, referenced) = (column(from, own)?, column(to, referenced)?);
        let equals = Some(graph.equals(&own)).filter(|equals| equals.contains(&&referenced))?;
        conditions
            .iter()
            .copied()
            .find(|it| as_equality(it).is_some_and(|(a, b)| equals.contains(&a) && equals.contains(&b)))
    };
    let mut keys = from.table.foreign_keys.iter().filter(|key| key.table == to.table.id);
    let used: Vec<&Expr> = keys.find_map(|key| key.columns.iter().zip(&key.referenced).map(follows).collect())?;
    conditions.retain(|condition| !used.contains(condition));
    Some(1.0 / estimator.table_size(&to.table).rows.max(1.0))
}

fn attached(
    estimator: &Estimator,
    attachment: &Attachment,
    outer: &ColumnSet,
    inner: &ColumnSet,
    rows: f64,
) -> (f64, (f64, f64)) {
    let conditions = &attachment.join.conditions;
    let pairs = estimator.join_selectivity(conditions, outer, inner);
    let is_guess = !attachment.parameters.is_empty() || conditions.is_empty();
    let matched = if is_guess { 0.5 } else { estimator.matched_share(conditions, outer, inner, rows) };
    let has_only_keys = conditions.iter().all(|condition| as_equality_between(condition, outer, inner).is_some());
    let factor = match attachment.join.kind {
        JoinKind::Inner => rows,
        JoinKind::Left | JoinKind::Full => (rows * pairs).max(1.0),
        JoinKind::Semi => matched,
        JoinKind::Anti if has_only_keys || estimator.is_postgres => 1.0 - matched,
        JoinKind::Anti => (1.0 - matched).max(LEAST_UNMATCHED),
        _ => 1.0,
    };
    (factor, (pairs, matched))
}

fn composite_keys(estimator: &Estimator, graph: &Graph) -> Vec<(usize, usize, f64)> {
    let mut found = Vec::new();
    for b in 0..graph.leaves.len() {
        let classes: Vec<_> = graph.classes.iter().filter(|class| class.is_simple && class.leaves.has(b)).collect();
        for a in (0..b).filter(|_| classes.len() > 1) {
            let mut pairs = Vec::new();
            for class in &classes {
                let member = |leaf| class.members.iter().find(|(_, owner)| *owner == leaf).map(|(member, _)| member);
                pairs.extend(member(a).zip(member(b)));
            }
            found.extend((pairs.len() > 1).then(|| (a, b, estimator.composite_key_factor(&pairs))));
        }
    }
    found
}
