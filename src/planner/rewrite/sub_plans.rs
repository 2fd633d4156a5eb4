//! Which subqueries PostgreSQL makes joins of, and how the others are set aside as SubPlans.

use super::decorrelate::lift_correlation;
use super::place_conditions;
use super::unnest::existence_of;
use crate::expr::{ColumnId, Expr, in_list, syntax_call};
use crate::plan::logical::*;
use crate::planner::exprs::{as_equality_between, reads_any, substitute, substituted};
use crate::types::Type;

pub struct SubPlanner {
    /// The columns that a subquery can read without being given them.
    pub statement_values: ColumnSet,
    pub sub_queries: SubQueries,
}

/// Whether a subquery that WHERE requires to be true, or false, becomes a semi or an anti join.
pub fn is_pulled_up(node: &Node, question: &Question, truth: bool) -> bool {
    let outer = node.inputs[0].yields();
    match question {
        Question::Any(test) => truth && reads_any(test, &outer) && !test.is_volatile(),
        _ => {
            let rows = existence_of(node.inputs[1].clone());
            matches!(rows.op, Op::Filter(_) | Op::Join(_))
                && !matches!(rows.inputs[0].op, Op::Aggregate(_))
                && !rows.free_columns().is_disjoint(&outer)
                && !rows.any_expression(&Expr::is_volatile)
        }
    }
}

/// Makes `x IN (1, 2)` of `x IN (VALUES (1), (2))`.
pub fn values_as_list(node: &mut Node) {
    let Op::Subquery(Subquery { question: Question::Any(test), result, .. }) = &node.op else { return };
    let Op::Values { columns, rows } = &node.inputs[1].op else { return };
    let (outer, inner) = (node.inputs[0].yields(), node.inputs[1].yields());
    let (Some((subject, item)), &[column]) = (as_equality_between(test, &outer, &inner), &columns[..]) else { return };
    let items: Vec<Expr> = rows.iter().map(|row| substituted(item, &[(column, row[0].clone())])).collect();
    if items.iter().all(|item| item.as_literal().is_some())
        && let Ok(list) = in_list(subject.clone(), items).and_then(Expr::simplify)
    {
        let result = *result;
        *node = node.inputs.remove(0).compute(vec![(result, list)]);
    }
}

impl SubPlanner {
    /// Sets the subquery aside, and gives the expression that calls it. `outer` are the columns of the calling row.
    pub fn call(&mut self, subquery: Subquery, mut root: Node, outer: &ColumnSet, columns: &mut Columns) -> Expr {
        let Subquery { mut question, result, guard } = subquery;
        let mut output = Vec::new();
        match &mut question {
            Question::Scalar(value) => output.push((columns.add("?column?", value.ty()), value.clone())),
            Question::Exists => root = existence_of(root),
            Question::Any(test) => *test = over_output(test, &root.yields(), &mut output, columns),
        }
        let mut free = &root.free_columns() | &(&columns_of(output.iter().map(|(_, expr)| expr)) - &root.yields());
        let is_correlated = !free.is_disjoint(outer);
        let is_volatile = root.any_expression(&Expr::is_volatile) || output.iter().any(|(_, it)| it.is_volatile());
        if let Question::Any(test) = &question {
            free.extend(test.columns().into_iter().filter(|id| output.iter().all(|(own, _)| own != id)));
        }
        let as_lookup = matches!(question, Question::Exists).then(|| as_lookup(&root, outer, columns)).flatten();

        let (mut arguments, mut parameters, mut renamed) = (Vec::new(), Vec::new(), Vec::new());
        for &id in free.difference(&self.statement_values) {
            let ColumnInfo { name, ty } = columns.get(id).clone();
            let parameter = columns.add(name, ty);
            arguments.push(Expr::Column(id, ty));
            parameters.push(parameter);
            renamed.push((id, Expr::Column(parameter, ty)));
        }
        let rename = |expr: &mut Expr| substitute(expr, &|id| Some(&renamed.iter().find(|(old, _)| *old == id)?.1));
        let mut block_of = |mut root: Node, mut output: Vec<(ColumnId, Expr)>| {
            root.walk_mut(&mut |node| node.op.expressions_mut().into_iter().for_each(rename));
            output.iter_mut().for_each(|(_, expr)| rename(expr));
            let mut block = Block { root, output, init_blocks: Vec::new() };
            place_conditions(&mut block, columns);
            block
        };
        let block = block_of(root, output);
        let as_lookup = as_lookup.map(|Lookup { root, output, mut keys }| {
            keys.iter_mut().for_each(rename);
            (block_of(root, output), keys)
        });
        if let Question::Any(test) = &mut question {
            rename(test);
        }
        // An argument that nobody reads makes the call as volatile as its subquery, so that it is not moved or copied.
        if is_volatile && is_correlated {
            arguments.push(syntax_call("random", Vec::new(), Type::Float8));
        }
        let marker = columns.add("", Type::Unknown);
        self.statement_values.insert(marker);
        let price = Default::default();
        self.sub_queries.insert(marker, SubQuery { block, question, parameters, is_correlated, as_lookup, price });
        Call { marker, guard: &guard.unwrap_or(Expr::boolean(true)), arguments: &arguments }
            .to_expr(columns.get(result).ty)
    }
}

/// The test of an ANY, with an output column for each part that reads only the subquery.
fn over_output(test: &Expr, inner: &ColumnSet, output: &mut Vec<(ColumnId, Expr)>, columns: &mut Columns) -> Expr {
    test.clone().replace(&mut |part| {
        let is_operand = !matches!(part, Expr::Compare(..) | Expr::And(_));
        (is_operand && reads_any(part, inner) && part.columns().is_subset(inner)).then(|| {
            let id = columns.add("?column?", part.ty());
            output.push((id, part.clone()));
            columns.reference(id)
        })
    })
}

struct Lookup {
    root: Node,
    output: Vec<(ColumnId, Expr)>,
    keys: Vec<Expr>,
}

/// An EXISTS that is tied to the outer row only by equalities asks whether the row's values are among the subquery's.
fn as_lookup(root: &Node, outer: &ColumnSet, columns: &mut Columns) -> Option<Lookup> {
    let (root, conditions) = lift_correlation(root, outer, columns).filter(|(root, _)| !regroups(root))?;
    let (inner, mut output, mut keys) = (root.yields(), Vec::new(), Vec::new());
    for condition in &conditions {
        let (key, value) = as_equality_between(condition, outer, &inner).filter(|(key, _)| !calls_sub_plan(key))?;
        output.push((columns.add("?column?", value.ty()), value.clone()));
        keys.push(key.clone());
    }
    (!keys.is_empty()).then_some(Lookup { root, output, keys })
}

/// Whether a correlation was lifted over an aggregate, which PostgreSQL never does.
pub fn regroups(node: &Node) -> bool {
    node.descendants().iter().any(|node| matches!(&node.op, Op::Aggregate(grouping) if grouping.decorrelated))
}
