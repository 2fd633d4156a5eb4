//! Whole queries: VALUES, set operations, and the clauses that follow them.

use fanin_syntax::ast::{self, Body};
use fanin_syntax::{Span, Spanned};

use super::expr::unify;
use super::scope::Item;
use super::select::Target;
use super::{At, Binder, Clause, Level, Output, Relation, check_height, fail};
use crate::bail;
use crate::expr::{Coercion, Expr, coerce, common_type};
use crate::plan::SetOperation;
use crate::plan::logical::{Combination, Node, Op};
use crate::types::{Result, SqlState, Type};

/// How many steps of nesting a query counts as. Its stack frames are larger than an expression's.
pub const QUERY_DEPTH: usize = 4;

const UNEVEN_VALUES: &str = "VALUES lists must all be the same length";

type Rows = [Spanned<Vec<ast::Expr>>];

impl Binder<'_> {
    pub(super) fn query(&mut self, query: &ast::Query) -> Result<Relation> {
        self.descend(QUERY_DEPTH).at(query.span)?;
        if let Some(at) = query.locking.filter(|_| !matches!(query.body, Body::Select(_))) {
            return fail(
                SqlState::FEATURE_NOT_SUPPORTED,
                at,
                "FOR UPDATE is not allowed with VALUES or a set operation",
            );
        } else if query.locking.is_some() && self.context.settings.show("transaction_read_only")? == "on" {
            bail!(READ_ONLY_SQL_TRANSACTION, "cannot execute SELECT FOR UPDATE in a read-only transaction");
        } else if let Some(at) =
            query.locking.filter(|at| self.context.connection.locking.is_some_and(|own| own != *at))
        {
            let message = "FOR UPDATE or FOR SHARE inside another statement is not supported in a workload";
            return fail(SqlState::FEATURE_NOT_SUPPORTED, at, message);
        }
        let outer_ctes = self.ctes.len();
        self.define_ctes(&query.with)?;
        let Relation { plan, output } = match &query.body {
            Body::Select(select) => self.select(select, query),
            Body::Values(rows) => self.values(rows, query.span).and_then(|rows| self.order_result(rows, query)),
            Body::SetOperations(first, rest) => {
                self.set_operations(first, rest).and_then(|rows| self.order_result(rows, query))
            }
        }?;
        self.depth -= QUERY_DEPTH;
        Ok(Relation { plan: self.place_ctes(plan, outer_ctes)?, output })
    }

    /// ORDER BY and LIMIT after VALUES or a set operation, which see only the result's columns.
    fn order_result(&mut self, relation: Relation, query: &ast::Query) -> Result<Relation> {
        if query.order.is_empty() && query.limit.span.is_empty() {
            return Ok(relation);
        }
        let allow_expressions = matches!(query.body, Body::Values(_));
        let columns: Vec<_> =
            relation.output.iter().map(|column| (column.name.clone(), self.columns.reference(column.id))).collect();
        let target =
            |(name, expr): &(String, Expr)| Target { name: Some(name.clone()), expr: expr.clone(), untyped: None };
        let mut targets: Vec<_> = columns.iter().map(target).collect();
        let scope = vec![Item { columns, ..Item::default() }];
        self.levels.push(Level { scope, clause: Clause::plain("ORDER BY"), ..Level::default() });
        let order = self.order_by(&query.order, &mut targets)?;
        if let Some(hidden) = order.iter().position(|(target, _)| !allow_expressions && targets[*target].name.is_none())
        {
            let message = "invalid UNION/INTERSECT/EXCEPT ORDER BY clause";
            return fail(SqlState::FEATURE_NOT_SUPPORTED, query.order[hidden].expr.span, message);
        }
        let first = relation.output.iter().map(|column| column.id).min().unwrap_or(self.next_column);
        let (plan, ids) = self.compute_targets(relation.plan, &targets, first)?;
        let relation = self.sort_and_limit(plan, targets, &ids, order, query);
        self.levels.pop();
        relation
    }

    fn values(&mut self, values: &Rows, span: Span) -> Result<Relation> {
        self.levels.push(Level { clause: Clause::plain("VALUES"), ..Level::default() });
        let mut by_column = Vec::new();
        for (number, row) in values.iter().enumerate() {
            let members = self.members(row)?;
            if number > 0 && members.len() != by_column.len() {
                return fail(SqlState::SYNTAX_ERROR, row.span, UNEVEN_VALUES);
            }
            by_column.resize(members.len(), Vec::new());
            by_column.iter_mut().zip(members).for_each(|(column, member)| column.push(member));
        }
        let (mut fields, mut rows) = (Vec::new(), vec![Vec::new(); values.len()]);
        for (number, column) in by_column.into_iter().enumerate() {
            let (column, ty) = unify("VALUES", column).at(values[0].get(number).map_or(span, |first| first.span))?;
            fields.push((format!("column{}", number + 1), ty));
            rows.iter_mut().zip(column).for_each(|(row, value)| row.push(value));
        }
        let ids = self.new_columns(&fields)?;
        let plan = self.provide_parameters(self.written(Node::leaf(Op::Values { columns: ids.clone(), rows }), [span]));
        self.levels.pop();
        Ok(Relation::new(plan, fields.into_iter().map(|(name, _)| name), &ids))
    }

    /// Works along a chain from the left, so that a long run of UNION is one node and needs no recursion.
    pub(super) fn set_operations(&mut self, first: &ast::Query, operations: &[ast::SetOperation]) -> Result<Relation> {
        let (mut branches, mut places) = (vec![self.query(first)?], Vec::new());
        let mut types = self.branch_types(&branches[0]);
        for (number, ast::SetOperation { operator, all, right }) in operations.iter().enumerate() {
            let operation = match operator.value {
                "UNION" => None,
                "INTERSECT" => Some(SetOperation::Intersect),
                _ => Some(SetOperation::Except),
            };
            let branch = self.query(right)?;
            types = self.match_types(operator, &types, &branch).at(right.span)?;
            branches.push(branch);
            places.push(operator.span);
            // A later UNION removes this one's duplicates too.
            let continues =
                operations.get(number + 1).is_some_and(|next| *next.operator == "UNION" && (*all || !next.all));
            if operation.is_some() || !continues {
                branches =
                    vec![self.combine(operation, *all, branches, &types, &std::mem::take(&mut places)).at(right.span)?];
                check_height(&branches[0].plan)?;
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
    pub(super) fn conform(&mut self, branch: Relation, types: &[Type]) -> Result<(Node, Vec<Expr>)> {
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
        Ok((branch.plan.compute(casts), columns.into_iter().map(|id| self.columns.reference(id)).collect()))
    }

    /// Without an operation, this is UNION.
    pub(super) fn combine(
        &mut self,
        operation: Option<SetOperation>,
        all: bool,
        branches: Vec<Relation>,
        types: &[Type],
        places: &[Span],
    ) -> Result<Relation> {
        let fields: Vec<_> =
            branches[0].output.iter().zip(types).map(|(column, ty)| (column.name.clone(), *ty)).collect();
        let branches = branches.into_iter().map(|branch| self.conform(branch, types)).collect::<Result<_>>()?;
        types.iter().filter(|_| operation.is_some()).try_for_each(|ty| ty.check_comparable("equality"))?;
        let mut ids = self.new_columns(&fields)?;
        let how = operation.map_or(Combination::UnionAll, |operation| Combination::SetOp { operation, all });
        let mut plan = Node::combine(how, ids.clone(), branches);
        if operation.is_none() && !all {
            plan = self.distinct(self.written(plan, places.to_vec()), &mut ids)?;
        }
        Ok(Relation::new(self.written(plan, places.to_vec()), fields.into_iter().map(|(name, _)| name), &ids))
    }
}

pub fn values_width(rows: &Rows) -> Result<usize> {
    match rows.iter().find(|row| row.len() != rows[0].len()) {
        Some(row) => fail(SqlState::SYNTAX_ERROR, row.span, UNEVEN_VALUES),
        None => Ok(rows[0].len()),
    }
}
