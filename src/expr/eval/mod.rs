//! Evaluates expressions a batch at a time.
//!
//! Inside the evaluator a column of one row stands for a constant, however many rows there are. Kernels take it as it
//! is, so a constant is never copied out to the length of a batch unless it is itself the result.

pub(super) mod call;
mod cast;
pub mod compare;
mod conditional;
mod in_list;
pub(super) mod lanes;
pub(super) mod rounding;
mod tabulated;
mod text_equality;

use std::borrow::Cow;

use arrow_array::BooleanArray;
use arrow_buffer::BooleanBuffer;

use self::call::Call;
use self::in_list::Set;
use self::tabulated::Tabulated;
use super::library::{Overload, Volatility};
use super::{Coercion, ColumnId, Comparison, Environment, Expr};
use crate::batch::{Batch, Column};
use crate::types::{Result, SqlState, Type, Value};

/// How many pieces of the greatest size a result may be joined from.
const PIECES_HELD: u64 = 4;

/// An expression made ready for batches whose columns are `layout`.
pub struct Evaluator {
    root: Node,
}

impl Evaluator {
    pub fn new(expr: &Expr, layout: &[ColumnId]) -> Result<Evaluator> {
        Ok(Evaluator { root: Node::new(expr, layout).tabulated() })
    }

    /// If its steps make too much text at once, it takes a few rows at a time.
    pub fn evaluate(&self, batch: &Batch, environment: &Environment) -> Result<Column> {
        match self.evaluate_at_once(batch, environment) {
            Err(error) if error.state == SqlState::OUT_OF_MEMORY && batch.rows > 1 => {
                let [first, second] = batch.halves();
                let halves = [self.evaluate(&first, environment)?, self.evaluate(&second, environment)?];
                environment.check_text(halves.iter().map(Column::bytes).sum::<u64>() / PIECES_HELD, batch.rows)?;
                Column::concat(&halves)
            }
            outcome => outcome,
        }
    }

    pub fn evaluate_at_once(&self, batch: &Batch, environment: &Environment) -> Result<Column> {
        if batch.rows == 0 {
            return Ok(Column::nulls_of(self.root.ty, 0));
        }
        match self.root.evaluate(&Rows::all(batch, environment))? {
            column if column.len() == batch.rows => Ok(column.into_owned()),
            constant => {
                environment.check_text(constant.bytes() * batch.rows as u64, batch.rows)?;
                constant.try_take(&vec![0; batch.rows])
            }
        }
    }

    /// The rows for which a condition is true.
    pub fn select(&self, batch: &Batch, environment: &Environment) -> Result<BooleanBuffer> {
        if batch.rows == 0 {
            return Ok(BooleanBuffer::new_unset(0));
        }
        match self.root.rows_where(true, &Rows::all(batch, environment)) {
            Err(error) if error.state == SqlState::OUT_OF_MEMORY && batch.rows > 1 => {
                let [first, second] = batch.halves();
                Ok(self.select(&first, environment)?.iter().chain(&self.select(&second, environment)?).collect())
            }
            outcome => outcome,
        }
    }

    /// The value of an expression that reads no input column.
    pub fn scalar(expr: &Expr, environment: &Environment) -> Result<Value> {
        match expr {
            Expr::Literal(value, _) => Ok(value.clone()),
            Expr::Column(id, _) => environment.get(*id),
            Expr::Cast(inner, to, _) if inner.ty() == Type::Unknown && !to.is_text() => {
                match Evaluator::scalar(inner, environment)? {
                    Value::Text(text) => Value::read(&text, *to, &environment.formats),
                    null => Ok(null),
                }
            }
            _ => Ok(Node::new(expr, &[]).evaluate(&Rows::all(&Batch::new(Vec::new(), 1), environment))?.value(0)),
        }
    }
}

/// The rows for which to evaluate something. There is always at least one.
#[derive(Clone, Copy)]
struct Rows<'a> {
    batch: &'a Batch,
    environment: &'a Environment,
    /// Row numbers in the batch, unless all its rows are meant.
    selection: Option<&'a [u32]>,
    count: usize,
    /// Some of these rows are not needed, so an error only means that the caller must try again without them.
    is_speculative: bool,
}

impl<'a> Rows<'a> {
    fn all(batch: &'a Batch, environment: &'a Environment) -> Rows<'a> {
        Rows { batch, environment, selection: None, count: batch.rows, is_speculative: false }
    }
}

/// What a row costs, which decides whether it is worth picking out the rows that are needed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Cost {
    /// A few SIMD instructions.
    Trivial,
    /// About as much as copying the row's operands.
    Modest,
    High,
}

struct Node {
    step: Step,
    /// In the order of [`Expr::children`], except under AND and OR.
    operands: Vec<Node>,
    ty: Type,
    cost: Cost,
    may_fail: bool,
    reads: Reads,
}

/// What a node's result depends on.
#[derive(Clone, Copy, PartialEq)]
enum Reads {
    Nothing,
    /// The input column with this position and type.
    One(usize, Type),
    More,
}

impl Reads {
    fn and(self, other: Reads) -> Reads {
        match (self, other) {
            (Reads::Nothing, only) | (only, Reads::Nothing) => only,
            _ if self == other => self,
            _ => Reads::More,
        }
    }
}

enum Step {
    Input(usize),
    Parameter(ColumnId),
    Constant(Column),
    Compare(Comparison),
    /// AND, or else OR.
    Logic {
        is_and: bool,
    },
    Not,
    IsNull,
    InList(Set),
    Case,
    Coalesce,
    Cast(Type, Coercion),
    Call(&'static Overload, Vec<Type>),
    Tabulated(Box<Tabulated>),
}

impl Node {
    fn new(expr: &Expr, layout: &[ColumnId]) -> Node {
        let operands: Vec<Node> = expr.children().into_iter().map(|child| Node::new(child, layout)).collect();
        let ty = expr.ty();
        let step = match expr {
            Expr::Column(id, _) => {
                layout.iter().position(|input| input == id).map_or(Step::Parameter(*id), Step::Input)
            }
            Expr::Literal(value, _) => Step::Constant(Column::repeat(value, ty, 1)),
            Expr::Compare(comparison, ..) => Step::Compare(*comparison),
            Expr::And(_) => Step::Logic { is_and: true },
            Expr::Or(_) => Step::Logic { is_and: false },
            Expr::Not(_) => Step::Not,
            Expr::IsNull(_) => Step::IsNull,
            Expr::InList(operand, list) => Step::InList(Set::new(list, operand.ty())),
            Expr::Case { .. } => Step::Case,
            Expr::Coalesce(..) => Step::Coalesce,
            Expr::Cast(_, to, how) => Step::Cast(*to, *how),
            Expr::Call(function, ..) => Step::Call(function.overload(), operands.iter().map(|node| node.ty).collect()),
        };
        let own_cost = match &step {
            Step::Compare(_) | Step::InList(_) if operands[0].ty.is_text() => Cost::Modest,
            Step::InList(set) if set.is_searched() => Cost::High,
            Step::Cast(..) if operands[0].ty.is_text() != ty.is_text() => Cost::High,
            Step::Cast(..) | Step::Case | Step::Coalesce => Cost::Modest,
            Step::Call(overload, _) => match overload.name {
                "+" | "-" | "*" if ty.is_number() && operands[0].ty.is_number() => Cost::Trivial,
                "/" if ty.is_integer() => Cost::Modest,
                "%" | "~~" | "!~~" => Cost::Modest,
                _ => Cost::High,
            },
            _ => Cost::Trivial,
        };
        let cost = operands.iter().map(|operand| operand.cost).fold(own_cost, Cost::max);
        let may_fail =
            matches!(step, Step::Parameter(_) | Step::Case | Step::Coalesce | Step::Cast(..) | Step::Call(..))
                || operands.iter().any(|operand| operand.may_fail);
        let operands = if let Step::Logic { .. } = step { conditional::cheap_first(operands) } else { operands };
        let own = match step {
            Step::Input(position) => Reads::One(position, ty),
            Step::Parameter(_) => Reads::More,
            Step::Call(overload, _) if overload.volatility == Volatility::Volatile => Reads::More,
            _ => Reads::Nothing,
        };
        let reads = operands.iter().map(|operand| operand.reads).fold(own, Reads::and);
        let operands =
            if reads == Reads::More { operands.into_iter().map(Node::tabulated).collect() } else { operands };
        Node { step, operands, ty, cost, may_fail, reads }
    }

    /// The node under a table of its results, if it is fit for one.
    fn tabulated(self) -> Node {
        let Node { ty, cost, may_fail, reads, .. } = self;
        let (Cost::High, Reads::One(position, input @ (Type::Int4 | Type::Date))) = (cost, reads) else { return self };
        let step = Step::Tabulated(Tabulated::new((position, input)).into());
        Node { step, operands: vec![self], ty, cost, may_fail, reads }
    }

    /// A column with a row for each of the rows, or with one row for them all.
    fn evaluate<'a>(&'a self, rows: &Rows<'a>) -> Result<Cow<'a, Column>> {
        let operand = |position: usize| self.operands[position].evaluate(rows);
        Ok(Cow::Owned(match &self.step {
            Step::Input(position) => match rows.selection {
                None => return Ok(Cow::Borrowed(&rows.batch.columns[*position])),
                Some(selection) => rows.batch.columns[*position].take(selection),
            },
            Step::Constant(constant) => return Ok(Cow::Borrowed(constant)),
            Step::Parameter(id) => Column::repeat(&rows.environment.get(*id)?, self.ty, 1),
            Step::Compare(comparison) => {
                Column::Bool(compare::compare(*comparison, &*operand(0)?, &*operand(1)?, self.operands[0].ty))
            }
            Step::Logic { is_and } => conditional::logic(&self.operands, *is_and, rows)?,
            Step::Not => {
                let operand = operand(0)?;
                Column::Bool(BooleanArray::new(conditional::rows_equal_to(false, &operand), operand.nulls().cloned()))
            }
            Step::IsNull => Column::Bool(BooleanArray::new(!&compare::validity(&*operand(0)?), None)),
            Step::InList(set) => Column::Bool(set.contains(&*operand(0)?)),
            Step::Case => conditional::case(&self.operands, rows)?,
            Step::Coalesce => return conditional::coalesce(&self.operands, rows),
            Step::Cast(to, how) => return cast::cast(operand(0)?, self.operands[0].ty, *to, *how, rows.environment),
            Step::Tabulated(table) => {
                return table
                    .look_up(&self.operands[0], rows)
                    .map_or_else(|| operand(0), |found| Ok(Cow::Owned(found)));
            }
            Step::Call(overload, types) => {
                let arguments = (0..types.len()).map(operand).collect::<Result<Vec<_>>>()?;
                let mut call = Call::new(&arguments, types, self.ty, rows.environment);
                if overload.volatility == Volatility::Volatile {
                    call.rows = rows.count;
                }
                call.run(overload)?
            }
        }))
    }
}
