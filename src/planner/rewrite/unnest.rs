//! Turns each subquery into a join: one that reads both sides once where that is safe, or else one that runs the
//! subquery again for each outer row. The `postgres` engine leaves most to `sub_plans`.

use std::collections::BTreeMap;

use litemap::LiteMap;

use super::decorrelate::{group_by_correlation, lift_correlation};
use super::sub_plans::{SubPlanner, is_pulled_up, regroups, values_as_list};
use crate::expr::{ColumnId, Expr};
use crate::plan::JoinKind;
use crate::plan::logical::Columns;
use crate::plan::logical::{Block, ColumnSet, Join, Node, Op, Question, Subquery};
use crate::planner::exprs::*;
use crate::types::{Type, Value};

pub fn unnest(
    block: &mut Block,
    columns: &mut Columns,
    stays_subplan: &dyn Fn(&Node) -> bool,
    sub_planner: Option<&mut SubPlanner>,
) {
    if sub_planner.is_some() {
        block.root.walk_mut(&mut values_as_list);
    }
    let mut mentions = BTreeMap::new();
    let inside = block.root.descendants().into_iter().flat_map(|node| node.op.expressions());
    for expr in inside.chain(block.output.iter().map(|(_, expr)| expr)) {
        expr.visit_columns(&mut |id| *mentions.entry(id).or_insert(0) += 1);
    }
    Unnester { columns, stays_subplan, sub_planner, mentions, required: LiteMap::new() }.visit(&mut block.root);
}

struct Unnester<'a> {
    columns: &'a mut Columns,
    /// Whether a subquery must run for each outer row, as PostgreSQL's SubPlan does.
    stays_subplan: &'a dyn Fn(&Node) -> bool,
    sub_planner: Option<&'a mut SubPlanner>,
    mentions: BTreeMap<ColumnId, usize>,
    /// Results that WHERE requires to be true, or false, and that nothing else reads.
    required: LiteMap<ColumnId, bool>,
}

impl Unnester<'_> {
    fn visit(&mut self, node: &mut Node) {
        if let Op::Filter(conditions) = &mut node.op {
            conditions.retain(|condition| !self.require(condition, &node.inputs[0]));
        }
        node.inputs.iter_mut().for_each(|input| self.visit(input));
        if matches!(node.op, Op::Subquery(_) | Op::Join(_)) {
            node.update(|node| self.unnest(node));
        }
    }

    /// Whether the subquery below will enforce this condition, by becoming a semi or an anti join.
    fn require(&mut self, condition: &Expr, mut below: &Node) -> bool {
        let (result, truth) = if let Expr::Not(inner) = condition { (&**inner, false) } else { (condition, true) };
        let Some(result) = as_column(result).filter(|id| self.mentions[id] == 1) else { return false };
        loop {
            match &below.op {
                Op::Subquery(Subquery { question: Question::Scalar(_), result: found, .. }) if *found == result => {
                    return false;
                }
                Op::Subquery(subquery) if subquery.result == result => {
                    let is_joined = self.sub_planner.is_none() || is_pulled_up(below, &subquery.question, truth);
                    return is_joined && self.required.insert(result, truth).is_none();
                }
                Op::Subquery(_) | Op::Filter(_) => below = &below.inputs[0],
                _ => return false,
            }
        }
    }

    fn unnest(&mut self, mut node: Node) -> Node {
        let (right, left) = (node.inputs.remove(1), node.inputs.remove(0));
        match node.op {
            Op::Subquery(Subquery { result, .. }) if !self.mentions.contains_key(&result) => left,
            Op::Subquery(subquery) if self.sub_planner.is_some() && !self.required.contains_key(&subquery.result) => {
                let (result, outer) = (subquery.result, left.yields());
                let call = self.sub_planner.as_mut().map(|it| (result, it.call(subquery, right, &outer, self.columns)));
                left.compute(call.into_iter().collect())
            }
            Op::Subquery(Subquery { question, result, guard }) => match question {
                Question::Scalar(value) => self.scalar(left, right, value, result, guard),
                Question::Exists => self.quantified(left, existence_of(right), None, result, guard),
                Question::Any(test) => self.quantified(left, right, Some(test), result, guard),
            },
            Op::Join(join) => self.lateral(left, right, join),
            op => Node { op, inputs: vec![left, right], ..node },
        }
    }

    fn lateral(&mut self, left: Node, mut right: Node, mut join: Join) -> Node {
        let outer = left.yields();
        // A row of expressions always matches, so its join comes to nothing once they are inlined.
        if self.sub_planner.is_some()
            && join.kind == JoinKind::Left
            && join.conditions.is_empty()
            && matches!(right.op, Op::Compute(_))
            && right.inputs[0].is_one_row()
        {
            join.kind = JoinKind::Inner;
        }
        if !right.free_columns().is_disjoint(&outer) && !is_delicate(&right) {
            if join.kind == JoinKind::Inner
                && self.sub_planner.is_none()
                && !(self.stays_subplan)(&right)
                && let Some(grouped) = self.grouped(&right, &outer)
            {
                let joined = left.join(JoinKind::Left, grouped.right, grouped.correlation);
                return joined.compute(grouped.counts).filter(grouped.having).filter(join.conditions);
            }
            if let Some((lifted, correlation)) = self.lift(&right, &outer) {
                right = lifted;
                join.conditions.extend(correlation);
            }
        }
        Node::new(Op::Join(join), vec![left, right])
    }

    fn scalar(&mut self, left: Node, right: Node, value: Expr, result: ColumnId, guard: Option<Expr>) -> Node {
        let outer = left.yields();
        if !is_delicate(&right) && !(self.stays_subplan)(&right) && !guard.as_ref().is_some_and(Expr::is_volatile) {
            if right.is_one_row() {
                return left.compute(vec![(result, guarded(value, guard, Vec::new()))]);
            }
            if let Some(grouped) = self.grouped(&right, &outer) {
                let joined = left.join(JoinKind::Left, grouped.right, grouped.correlation);
                return joined.compute(grouped.counts).compute(vec![(result, guarded(value, guard, grouped.having))]);
            }
            if let Some((mut right, mut conditions)) = self.lift_equality(&right, &outer) {
                let mut value = value;
                if !value.is_null_when_null(&right.yields()) {
                    let found = self.columns.add("found", Type::Bool);
                    right = right.compute(vec![(found, Expr::boolean(true))]);
                    value = only_when(self.columns.reference(found), value);
                }
                conditions.extend(guard);
                return left.join(JoinKind::Single, right, conditions).compute(vec![(result, value)]);
            }
        }
        let join = Join { kind: JoinKind::Single, conditions: Vec::new(), guard };
        Node::new(Op::Join(join), vec![left, right.compute(vec![(result, value)])])
    }

    /// EXISTS, or with a test, ANY.
    fn quantified(&mut self, left: Node, right: Node, test: Option<Expr>, mark: ColumnId, guard: Option<Expr>) -> Node {
        let outer = left.yields();
        let is_correlated = !right.free_columns().is_disjoint(&outer);
        let required = self.required.get(&mark).copied();
        let needs_guard = guard.is_some() && (is_delicate(&right) || test.as_ref().is_some_and(is_hazardous));
        if required != Some(true)
            && !is_correlated
            && !needs_guard
            && let Some(keys) = test.as_ref().and_then(|test| hash_keys(test, &outer, &right.yields()))
        {
            let absent = required.map(|_| Expr::Not(Box::new(self.columns.reference(mark))));
            return left.join(JoinKind::MarkIn { mark }, right, keys).filter(absent.into_iter().collect());
        }
        if let Some(truth) = required {
            let lifted = self.lift(&right, &outer);
            let (right, mut conditions) = lifted.unwrap_or((right, Vec::new()));
            // One row for which the test is NULL is enough to keep NOT IN from being true.
            let test =
                test.map(|test| if truth { test } else { Expr::Coalesce(vec![test, Expr::boolean(true)], Type::Bool) });
            conditions.extend(test.into_iter().flat_map(Expr::conjuncts));
            return left.join(if truth { JoinKind::Semi } else { JoinKind::Anti }, right, conditions);
        }
        if test.is_none()
            && !needs_guard
            && let Some((right, conditions)) = self.lift_equality(&right, &outer)
            && (guard.is_none() || !conditions.iter().any(is_hazardous))
        {
            return left.join(JoinKind::Mark { mark, test }, right, conditions);
        }
        let join = Join { kind: JoinKind::Mark { mark, test }, conditions: Vec::new(), guard };
        Node::new(Op::Join(join), vec![left, right])
    }

    fn lift(&mut self, right: &Node, outer: &ColumnSet) -> Option<(Node, Vec<Expr>)> {
        lift_correlation(right, outer, self.columns)
            .filter(|(lifted, _)| self.sub_planner.is_none() || !regroups(lifted))
    }

    /// Lifts the correlation out only if a hash join can then use it.
    fn lift_equality(&mut self, right: &Node, outer: &ColumnSet) -> Option<(Node, Vec<Expr>)> {
        let (right, conditions) = lift_correlation(right, outer, self.columns)?;
        let inner = right.yields();
        let has_key = conditions.iter().any(|condition| as_equality_between(condition, outer, &inner).is_some());
        has_key.then_some((right, conditions))
    }

    /// Computes a subquery that is one aggregate row for all outer rows at once.
    fn grouped(&mut self, right: &Node, outer: &ColumnSet) -> Option<Grouped> {
        let (aggregate, having) = match &right.op {
            Op::Filter(having) => (&right.inputs[0], having.clone()),
            _ => (right, Vec::new()),
        };
        let Op::Aggregate(grouping) = &aggregate.op else { return None };
        if !grouping.keys.is_empty() || !aggregate.op.reads().is_disjoint(outer) {
            return None;
        }
        if grouping.calls.iter().any(|(_, call)| call.function.is_hypothetical()) {
            return None;
        }
        let mut grouping = grouping.clone();
        let (input, conditions) = self.lift_equality(&aggregate.inputs[0], outer)?;
        let correlation = group_by_correlation(&mut grouping, conditions, outer, &input.yields(), self.columns)?;
        // An outer row without a group must see the aggregates of no rows. Only a count is then not NULL.
        let mut counts = Vec::new();
        for (id, call) in grouping.calls.iter_mut().filter(|(_, call)| !call.function.is_null_without_rows()) {
            let nullable = self.columns.add("count", call.ty);
            let or_zero = vec![self.columns.reference(nullable), Expr::Literal(Value::Int(0), call.ty)];
            counts.push((std::mem::replace(id, nullable), Expr::Coalesce(or_zero, call.ty)));
        }
        Some(Grouped { right: input.under(Op::Aggregate(grouping)), correlation, counts, having })
    }
}

struct Grouped {
    right: Node,
    correlation: Vec<Expr>,
    counts: Vec<(ColumnId, Expr)>,
    having: Vec<Expr>,
}

/// Whether running it for more rows than the query asks, or fewer times, could show.
fn is_delicate(node: &Node) -> bool {
    let may_find_two_rows = |node: &&Node| matches!(node.op, Op::Join(Join { kind: JoinKind::Single, .. }));
    node.any_expression(&|expr| expr.is_volatile() || is_hazardous(expr))
        || node.descendants().iter().any(may_find_two_rows)
}

/// A subquery's value, where it has a row and is needed.
fn guarded(value: Expr, guard: Option<Expr>, mut having: Vec<Expr>) -> Expr {
    if let Some(guard) = guard.filter(|_| is_hazardous(&value) || having.iter().any(is_hazardous)) {
        having.insert(0, guard);
    }
    having.into_iter().rev().fold(value, |value, condition| only_when(condition, value))
}

/// Strips what cannot change whether there is a row.
pub fn existence_of(mut node: Node) -> Node {
    loop {
        match &node.op {
            Op::Compute(_) | Op::Sort(_) | Op::DistinctOn { .. } | Op::Window { .. } => {}
            Op::Limit { limit: Some(limit), offset: None } if as_integer(limit).is_some_and(|rows| rows > 0) => {}
            Op::Aggregate(grouping) if !grouping.keys.is_empty() && grouping.having.is_empty() => {}
            _ => return node,
        }
        node = node.inputs.remove(0);
    }
}

/// The test of an IN as `outer = inner` for each of its columns, if it has that form.
fn hash_keys(test: &Expr, outer: &ColumnSet, inner: &ColumnSet) -> Option<Vec<Expr>> {
    let key = |part: &Expr| {
        let (a, b) = as_equality(part)?;
        let (a, b) = [(a, b), (b, a)].into_iter().find(|(a, b)| !reads_any(a, inner) && !reads_any(b, outer))?;
        Some(equal(a.clone(), b.clone()))
    };
    test.clone().conjuncts().iter().map(key).collect::<Option<Vec<_>>>().filter(|keys| !keys.is_empty())
}
