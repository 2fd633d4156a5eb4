//! Whole queries: VALUES, set operations, and the clauses that follow them.

use sqlparser::ast::{self, SetExpr, SetOperator, SetQuantifier};

use super::expr::unify;
use super::heading::{query_start, start};
use super::scope::Item;
use super::select::{Tail, Target};
use super::{At, Binder, Clause, Level, Output, Relation, fail, refuse, tree};
use crate::bail;
use crate::expr::{Coercion, Expr, coerce, common_type};
use crate::plan::SetOperation;
use crate::plan::logical::{Branch, Logical};
use crate::sql::parse::position;
use crate::types::{Result, SqlState, Type};

/// How many steps of nesting a query counts as. Its stack frames are larger than an expression's.
const QUERY_DEPTH: usize = 4;

pub fn tail_of(query: &ast::Query) -> Result<Tail<'_>> {
    let at = query_start(&query.body);
    if !query.locks.is_empty() || query.for_clause.is_some() {
        return refuse(at, "FOR UPDATE or FOR SHARE");
    }
    let mut tail = Tail::default();
    match query.order_by.as_ref().map(|order| &order.kind) {
        Some(ast::OrderByKind::Expressions(order)) => tail.order = order,
        Some(ast::OrderByKind::All(_)) => return fail(SqlState::SYNTAX_ERROR, at, "syntax error at or near \"ALL\""),
        None => {}
    }
    match &query.limit_clause {
        Some(ast::LimitClause::LimitOffset { limit, offset, .. }) => {
            (tail.limit, tail.offset) = (limit.as_ref(), offset.as_ref().map(|offset| &offset.value));
        }
        Some(_) => return fail(SqlState::SYNTAX_ERROR, at, "LIMIT #,# syntax is not supported"),
        None => {}
    }
    if let Some(fetch) = &query.fetch {
        if tail.limit.is_some() {
            return fail(SqlState::SYNTAX_ERROR, at, "multiple LIMIT clauses not allowed");
        }
        (tail.limit, tail.one_row, tail.with_ties) =
            (fetch.quantity.as_ref(), fetch.quantity.is_none(), fetch.with_ties);
    }
    Ok(tail)
}

impl Binder<'_> {
    pub(super) fn query(&mut self, query: &ast::Query) -> Result<Relation> {
        self.query_with_tail(query, Tail::default())
    }

    /// Clauses that follow a query in parentheses join its own.
    fn query_with_tail(&mut self, query: &ast::Query, outer: Tail) -> Result<Relation> {
        self.descend(QUERY_DEPTH).at(query_start(&query.body))?;
        let inner = tail_of(query)?;
        let has_limit = |tail: &Tail| tail.limit.is_some() || tail.one_row;
        if !inner.order.is_empty() && !outer.order.is_empty() {
            bail!(SYNTAX_ERROR, "multiple ORDER BY clauses not allowed");
        } else if (has_limit(&inner) && has_limit(&outer)) || (inner.offset.is_some() && outer.offset.is_some()) {
            bail!(SYNTAX_ERROR, "multiple LIMIT or OFFSET clauses not allowed");
        }
        let order = if inner.order.is_empty() { outer.order } else { inner.order };
        let tail =
            Tail { order, offset: inner.offset.or(outer.offset), ..if has_limit(&inner) { inner } else { outer } };

        let outer_ctes = self.ctes.len();
        if let Some(with) = &query.with {
            self.define_ctes(&with.cte_tables, with.recursive)?;
        }
        let Relation { plan, output } = self.body(&query.body, tail)?;
        self.depth -= QUERY_DEPTH;
        Ok(Relation { plan: self.place_ctes(plan, outer_ctes)?, output })
    }

    pub(super) fn body(&mut self, body: &SetExpr, tail: Tail) -> Result<Relation> {
        let relation = match body {
            SetExpr::Select(select) => return self.select(select, tail),
            SetExpr::Query(query) => return self.query_with_tail(query, tail),
            SetExpr::Values(values) => self.values(values)?,
            SetExpr::SetOperation { .. } => self.set_operations(body)?,
            _ => return refuse((0, 0), "this kind of query"),
        };
        if tail.order.is_empty() && !tail.limits() {
            return Ok(relation);
        }
        self.order_result(relation, tail, matches!(body, SetExpr::Values(_)))
    }

    /// ORDER BY and LIMIT after VALUES or a set operation, which see only the result's columns.
    fn order_result(&mut self, relation: Relation, tail: Tail, allow_expressions: bool) -> Result<Relation> {
        let columns: Vec<_> =
            relation.output.iter().map(|column| (column.name.clone(), self.columns.reference(column.id))).collect();
        let target =
            |(name, expr): &(String, Expr)| Target { name: Some(name.clone()), expr: expr.clone(), untyped: None };
        let mut targets: Vec<_> = columns.iter().map(target).collect();
        let scope = vec![Item { columns, ..Item::default() }];
        self.levels.push(Level { scope, clause: Clause::plain("ORDER BY"), ..Level::default() });
        let order = self.order_by(tail.order, &mut targets)?;
        if let Some(hidden) = order.iter().position(|(target, _)| !allow_expressions && targets[*target].name.is_none())
        {
            let message = "invalid UNION/INTERSECT/EXCEPT ORDER BY clause";
            return fail(SqlState::FEATURE_NOT_SUPPORTED, start(&tail.order[hidden].expr), message);
        }
        let first = relation.output.iter().map(|column| column.id).min().unwrap_or(self.next_column);
        let (plan, ids) = self.compute_targets(relation.plan, &targets, first)?;
        let relation = self.sort_and_limit(plan, targets, &ids, order, &[], tail);
        self.levels.pop();
        relation
    }

    fn values(&mut self, values: &ast::Values) -> Result<Relation> {
        self.levels.push(Level { clause: Clause::plain("VALUES"), ..Level::default() });
        let mut by_column = vec![Vec::new(); values_width(values)?];
        for row in &values.rows {
            for (column, value) in by_column.iter_mut().zip(&row.content) {
                column.push(self.expr(value)?);
            }
        }
        let (mut fields, mut rows) = (Vec::new(), vec![Vec::new(); values.rows.len()]);
        for (number, column) in by_column.into_iter().enumerate() {
            let (column, ty) = unify("VALUES", column).at(start(&values.rows[0].content[number]))?;
            fields.push((format!("column{}", number + 1), ty));
            rows.iter_mut().zip(column).for_each(|(row, value)| row.push(value));
        }
        let ids = self.new_columns(&fields)?;
        let plan = self.provide_parameters(Logical::Values { columns: ids.clone(), rows });
        self.levels.pop();
        Ok(Relation::new(plan, fields.into_iter().map(|(name, _)| name), &ids))
    }

    /// Works along a chain from the left, so that a long run of UNION is one node and needs no recursion.
    fn set_operations(&mut self, mut body: &SetExpr) -> Result<Relation> {
        let mut steps = Vec::new();
        while let SetExpr::SetOperation { left, op, set_quantifier, right } = body {
            steps.push((op, matches!(set_quantifier, SetQuantifier::All), &**right));
            body = left;
        }
        let mut branches = vec![self.body(body, Tail::default())?];
        let mut types = self.branch_types(&branches[0]);
        while let Some((op, all, right)) = steps.pop() {
            let (name, operation) = match op {
                SetOperator::Union => ("UNION", None),
                SetOperator::Intersect => ("INTERSECT", Some(SetOperation::Intersect)),
                _ => ("EXCEPT", Some(SetOperation::Except)),
            };
            let branch = self.body(right, Tail::default())?;
            types = self.match_types(name, &types, &branch).at(query_start(right))?;
            branches.push(branch);
            // A later UNION removes this one's duplicates too.
            let continues = matches!(steps.last(), Some((SetOperator::Union, next_all, _)) if all || !next_all);
            if operation.is_some() || !continues {
                branches = vec![self.combine(operation, all, branches, &types).at(query_start(right))?];
                tree::check_height(&mut branches[0].plan)?;
            }
        }
        Ok(branches.remove(0))
    }

    pub(super) fn branch_types(&self, branch: &Relation) -> Vec<Type> {
        let ty =
            |column: &Output| if column.untyped.is_some() { Type::Unknown } else { self.columns.get(column.id).ty };
        branch.output.iter().map(ty).collect()
    }

    pub(super) fn match_types(&self, operation: &str, types: &[Type], branch: &Relation) -> Result<Vec<Type>> {
        if branch.output.len() != types.len() {
            bail!(SYNTAX_ERROR, "each {operation} query must have the same number of columns");
        }
        types
            .iter()
            .zip(self.branch_types(branch))
            .map(|(left, right)| common_type(operation, &[*left, right]))
            .collect()
    }

    /// Casts a branch's columns to the types of the result.
    pub(super) fn conform(&mut self, branch: Relation, types: &[Type]) -> Result<Branch> {
        let (mut columns, mut casts) = (Vec::new(), Vec::new());
        for (Output { name, id, untyped }, &ty) in branch.output.into_iter().zip(types) {
            if self.columns.get(id).ty == ty {
                columns.push(id);
            } else {
                let cast = self.column(&name, ty)?;
                casts.push((
                    cast,
                    coerce(untyped.unwrap_or_else(|| self.columns.reference(id)), ty, Coercion::Implicit)?,
                ));
                columns.push(cast);
            }
        }
        Ok(Branch { plan: tree::compute(branch.plan, casts), columns })
    }

    /// Without an operation, this is UNION.
    pub(super) fn combine(
        &mut self,
        operation: Option<SetOperation>,
        all: bool,
        branches: Vec<Relation>,
        types: &[Type],
    ) -> Result<Relation> {
        let fields: Vec<_> =
            branches[0].output.iter().zip(types).map(|(column, ty)| (column.name.clone(), *ty)).collect();
        let mut branches: Vec<_> =
            branches.into_iter().map(|branch| self.conform(branch, types)).collect::<Result<_>>()?;
        let mut ids = self.new_columns(&fields)?;
        let columns = ids.clone();
        let plan = match operation {
            Some(operation) => {
                let (left, right) = (Box::new(branches.remove(0)), Box::new(branches.remove(0)));
                Logical::SetOp { operation, all, columns, left, right }
            }
            None if all => Logical::Union { columns, branches },
            None => self.distinct(Logical::Union { columns, branches }, &mut ids)?,
        };
        Ok(Relation::new(plan, fields.into_iter().map(|(name, _)| name), &ids))
    }
}

pub fn values_width(values: &ast::Values) -> Result<usize> {
    let width = values.rows.first().map_or(0, |row| row.content.len());
    match values.rows.iter().find(|row| row.content.len() != width) {
        Some(row) => fail(
            SqlState::SYNTAX_ERROR,
            position(row.opening_token.0.span.start),
            "VALUES lists must all be the same length",
        ),
        None => Ok(width),
    }
}
