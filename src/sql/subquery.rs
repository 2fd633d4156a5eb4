//! Subqueries in expressions. Each becomes a column, whose node is put in just below the first node that reads it.

use std::collections::BTreeSet;

use fanin_syntax::ast;

use super::expr::{argument_of, negate_if};
use super::{Binder, Clause, Relation, too_complex};
use crate::bail;
use crate::catalog::ObjectId;
use crate::expr::{AggregateCall, AggregateFunction, ColumnId, Expr, operator};
use crate::plan::JoinKind;
use crate::plan::logical::{Grouping, Node, Op, Question, Subquery};
use crate::types::{Array, Error, Result, Type};

const MAX_PENDING: usize = 300;

/// A node that adds one column to its input, which it is yet to be given.
pub struct Pending {
    pub id: ColumnId,
    pub node: Node,
    /// The function and the arguments of the call that it stands for, if it can stand for another like it.
    pub call: Option<(ObjectId, Vec<Expr>)>,
}

impl Binder<'_> {
    fn subquery(&mut self, query: &ast::Query) -> Result<Relation> {
        match self.level().clause {
            Clause { subqueries: true, .. } => self.query(query),
            Clause { name, .. } => bail!(FEATURE_NOT_SUPPORTED, "cannot use subquery in {name}"),
        }
    }

    fn defer(&mut self, id: ColumnId, node: Node) -> Result<Expr> {
        if self.level().pending.len() == MAX_PENDING {
            return Err(too_complex(&format!("has more than {MAX_PENDING} subqueries in one clause")));
        }
        self.level().pending.push(Pending { id, node, call: None });
        Ok(self.columns.reference(id))
    }

    /// A guard that is volatile could give another answer than the expression that it was copied from.
    fn current_guard(&mut self) -> Result<Option<Expr>> {
        let guards: Vec<_> = self.level().guards.iter().filter(|guard| !guard.is_volatile()).cloned().collect();
        Expr::all(guards).map(|guard| self.copy(&guard)).transpose()
    }

    pub(super) fn defer_subquery(&mut self, subquery: Node, question: Question, name: &str, ty: Type) -> Result<Expr> {
        let (result, guard) = (self.column(name, ty)?, self.current_guard()?);
        self.defer(
            result,
            Node::new(Op::Subquery(Subquery { question, result, guard }), vec![Node::one_row(), subquery]),
        )
    }

    /// Makes an expression safe to repeat: `CASE floor(random() * 3) WHEN …` must draw one number, not several.
    pub(super) fn once(&mut self, expr: Expr) -> Result<Expr> {
        if !expr.is_volatile() {
            return Ok(expr);
        } else if !self.level().clause.subqueries {
            bail!(
                FEATURE_NOT_SUPPORTED,
                "testing a volatile value several times is not supported in {}",
                self.level().clause.name
            );
        }
        let ty = expr.ty();
        let expr = match self.current_guard()? {
            Some(guard) => Expr::Case { branches: vec![(guard, expr)], otherwise: Box::new(Expr::null(ty)), ty },
            None => expr,
        };
        let id = self.column("?column?", ty)?;
        self.defer(id, Node::one_row().compute(vec![(id, expr)]))
    }

    pub(super) fn scalar_subquery(&mut self, query: &ast::Query) -> Result<Expr> {
        let Relation { plan, output } = self.subquery(query)?;
        let [column] = &output[..] else { bail!(SYNTAX_ERROR, "subquery must return only one column") };
        self.subquery_heading.clone_from(&column.name);
        let value = self.columns.reference(column.id);
        self.defer_subquery(plan, Question::Scalar(value.clone()), &column.name, value.ty())
    }

    /// The one row of a subquery, as a record.
    pub(super) fn row_subquery(&mut self, query: &ast::Query) -> Result<Expr> {
        let Relation { plan, output } = self.subquery(query)?;
        let row = super::record::anonymous(output.iter().map(|column| self.columns.reference(column.id)).collect())?;
        let id = self.column("row", row.ty())?;
        let value = self.columns.reference(id);
        self.defer_subquery(plan.compute(vec![(id, row)]), Question::Scalar(value.clone()), "row", value.ty())
    }

    /// `ARRAY(SELECT …)`.
    pub(super) fn array_subquery(&mut self, query: &ast::Query) -> Result<Expr> {
        let Relation { plan, output } = self.subquery(query)?;
        let [column] = &output[..] else { bail!(SYNTAX_ERROR, "subquery must return only one column") };
        self.array_of(plan, self.columns.reference(column.id))
    }

    /// An array of a value for each row of a plan, in the plan's order.
    pub(super) fn array_of(&mut self, mut plan: Node, value: Expr) -> Result<Expr> {
        let mut call = AggregateCall::new(AggregateFunction::ArrayAgg, vec![value])?;
        if let Op::Sort(order) = &plan.op {
            call.order.clone_from(order);
            plan = plan.inputs.remove(0);
        }
        let (ty, id) = (call.ty, self.column("array", call.ty)?);
        let plan = plan.under(Op::Aggregate(Grouping { calls: vec![(id, call)], ..Grouping::default() }));
        let array = self.defer_subquery(plan, Question::Scalar(Expr::Column(id, ty)), "array", ty)?;
        Ok(Expr::Coalesce(vec![array, Expr::Literal(Array::default().store(ty), ty)], ty))
    }

    /// `subject op ANY (array)` as a subquery over the array's elements, for any operator.
    pub(super) fn any_unnested(&mut self, subject: Expr, symbol: &str, all: bool, array: Expr) -> Result<Expr> {
        if !self.level().clause.subqueries {
            return Err(Error::unsupported(format!(
                "{symbol} with ANY or ALL of a computed array, in {},",
                self.level().clause.name
            )));
        }
        let column = self.column("unnest", array.ty().element().unwrap_or(Type::Text))?;
        let test = argument_of(
            "ANY or ALL",
            self.with_case(operator(symbol, vec![subject, self.columns.reference(column)])?)?,
            Type::Bool,
        )?;
        let elements = Node::leaf(Op::Series { alias: "unnest".into(), column, arguments: vec![array.clone()] });
        let found =
            negate_if(all, self.defer_subquery(elements, Question::Any(negate_if(all, test)), "?column?", Type::Bool)?);
        Ok(Expr::Case {
            branches: vec![(Expr::IsNull(Box::new(array)), Expr::null(Type::Bool))],
            otherwise: Box::new(found),
            ty: Type::Bool,
        })
    }

    pub(super) fn exists(&mut self, query: &ast::Query) -> Result<Expr> {
        let plan = self.subquery(query)?.plan;
        self.defer_subquery(plan, Question::Exists, "exists", Type::Bool)
    }

    /// `row op ANY (query)`, or else `ALL`, which holds if the test fails for none.
    pub(super) fn any_subquery(&mut self, symbol: &str, all: bool, row: Vec<Expr>, query: &ast::Query) -> Result<Expr> {
        let Relation { plan, output } = self.subquery(query)?;
        if output.len() != row.len() {
            bail!(SYNTAX_ERROR, "subquery has too {} columns", if output.len() > row.len() { "many" } else { "few" });
        }
        let ours = row.into_iter().map(|member| self.once(member)).collect::<Result<_>>()?;
        let theirs = output.iter().map(|column| self.columns.reference(column.id)).collect();
        let test = argument_of(if all { "ALL" } else { "ANY" }, self.compare_rows(symbol, ours, theirs)?, Type::Bool)?;
        Ok(negate_if(all, self.defer_subquery(plan, Question::Any(negate_if(all, test)), "?column?", Type::Bool)?))
    }

    /// Takes out the pending nodes on which these columns depend, in the order in which they must run.
    pub(super) fn take_pending(&mut self, mut needed: BTreeSet<ColumnId>) -> Vec<Pending> {
        let (pending, mut taken) = (&mut self.level().pending, Vec::new());
        for number in (0..pending.len()).rev() {
            if needed.contains(&pending[number].id) {
                needed.extend(pending[number].node.reads());
                taken.insert(0, pending.remove(number));
            }
        }
        taken
    }

    /// Adds to a plan the pending columns that these expressions read.
    pub(super) fn provide(&mut self, plan: Node, exprs: &[&Expr]) -> Node {
        if self.level().pending.is_empty() {
            return plan;
        }
        attach(plan, self.take_pending(exprs.iter().flat_map(|expr| expr.columns()).collect()))
    }

    /// For a node that evaluates its expressions without an input row: the pending columns become its parameters.
    pub(super) fn provide_parameters(&mut self, plan: Node) -> Node {
        match std::mem::take(&mut self.level().pending) {
            pending if pending.is_empty() => plan,
            pending => attach(Node::one_row(), pending).join(JoinKind::Inner, plan, Vec::new()),
        }
    }

    /// Applies conditions, those with subqueries last, so that a subquery sees only the rows that the others pass.
    pub(super) fn filter(&mut self, plan: Node, conjuncts: Vec<Expr>) -> Node {
        let pending: BTreeSet<_> = self.level().pending.iter().map(|pending| pending.id).collect();
        let (plain, rest): (_, Vec<_>) =
            conjuncts.into_iter().partition(|conjunct| conjunct.columns().is_disjoint(&pending));
        let apply = |plan, conjunct| self.provide(plan, &[&conjunct]).filter(vec![conjunct]);
        rest.into_iter().fold(plan.filter(plain), apply)
    }
}

pub fn attach(mut plan: Node, pending: Vec<Pending>) -> Node {
    for Pending { mut node, .. } in pending {
        node.inputs[0] = plan;
        plan = node;
    }
    plan
}
