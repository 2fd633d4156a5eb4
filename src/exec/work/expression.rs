//! What an expression costs PostgreSQL: each operator by its type, for the rows that reach it.

use super::{comparing, conversions, is_numeric};
use crate::batch::Batch;
use crate::expr::{ColumnId, Comparison, Environment, Evaluator, Expr};
use crate::runtime::{Prices, Work};
use crate::types::Type;

/// How many rows of a batch are followed through its conditions.
const SAMPLE_ROWS: usize = 251;

/// Deeper conditions are taken to be evaluated in full.
const MOST_DEPTH: u32 = 3;

/// The length of a text that is not simply a column.
const USUAL_TEXT_BYTES: f64 = 24.0;

/// A list of constants this long is hashed.
const HASHED_LIST: usize = 9;

#[derive(Default)]
pub struct ExpressionWork {
    for_each_row: f64,
    /// Columns that are matched against patterns, each with the price of a byte.
    for_each_byte: Vec<(usize, f64)>,
    /// One for each AND, OR and CASE.
    chains: Vec<Vec<Step>>,
}

/// A condition, and what depends on it.
struct Step {
    work: ExpressionWork,
    /// `None` if it is not safe to evaluate twice. Half of the rows are then taken to pass.
    test: Option<Evaluator>,
    /// Whether the rows that pass are those that go on to the next step.
    goes_on_if: bool,
    /// For the rows that stop here.
    then: ExpressionWork,
}

impl ExpressionWork {
    pub fn new(exprs: &[Expr], layout: &[ColumnId], prices: &Prices) -> ExpressionWork {
        let mut work = ExpressionWork::default();
        exprs.iter().for_each(|expr| Counter { layout, prices }.add(&mut work, expr, 0));
        work
    }

    /// In nanoseconds.
    pub fn price(&self, batch: &Batch, environment: &Environment) -> f64 {
        if self.chains.is_empty() || batch.rows <= SAMPLE_ROWS {
            return self.price_of_all(batch, environment);
        }
        // A prime number of rows does not keep step with the periods that generated data tends to have.
        let sample: Vec<u32> = (0..SAMPLE_ROWS).map(|at| (at * batch.rows / SAMPLE_ROWS) as u32).collect();
        self.price_of_all(&batch.take(&sample), environment) * batch.rows as f64 / SAMPLE_ROWS as f64
    }

    fn price_of_all(&self, batch: &Batch, environment: &Environment) -> f64 {
        let mut price = self.for_each_row * batch.rows as f64;
        price += self.for_each_byte.iter().map(|(at, each)| each * batch.columns[*at].bytes() as f64).sum::<f64>();
        for chain in &self.chains {
            let mut rows = batch.clone();
            for Step { work, test, goes_on_if, then } in chain {
                if rows.rows == 0 {
                    break;
                }
                price += work.price_of_all(&rows, environment);
                let passed = test.as_ref().and_then(|test| test.select(&rows, environment).ok());
                let passed = passed.unwrap_or_else(|| (0..rows.rows).map(|row| row % 2 == 0).collect());
                if !goes_on_if {
                    price += then.price_of_all(&rows.filter(&passed), environment);
                }
                rows = rows.filter(&if *goes_on_if { passed } else { !&passed });
            }
        }
        price
    }
}

#[derive(Clone, Copy)]
struct Counter<'a> {
    layout: &'a [ColumnId],
    prices: &'a Prices,
}

impl Counter<'_> {
    fn add(self, work: &mut ExpressionWork, expr: &Expr, depth: u32) {
        let of = |expr: Option<&Expr>| {
            let mut work = ExpressionWork::default();
            expr.into_iter().for_each(|expr| self.add(&mut work, expr, depth + 1));
            work
        };
        let step = |condition: &Expr, goes_on_if, then| Step {
            work: of(Some(condition)),
            test: Evaluator::new(condition, self.layout).ok().filter(|_| !condition.is_volatile()),
            goes_on_if,
            then: of(then),
        };
        match expr {
            Expr::And(parts) | Expr::Or(parts) if depth < MOST_DEPTH => {
                work.chains.push(parts.iter().map(|part| step(part, matches!(expr, Expr::And(_)), None)).collect())
            }
            Expr::Case { branches, otherwise, .. } if depth < MOST_DEPTH => {
                let steps = branches.iter().map(|(condition, result)| step(condition, false, Some(result)));
                work.chains.push(steps.chain([step(&Expr::boolean(true), false, Some(otherwise))]).collect());
            }
            _ => {
                self.add_own(work, expr);
                expr.children().into_iter().for_each(|child| self.add(work, child, depth));
            }
        }
    }

    fn add_own(self, work: &mut ExpressionWork, expr: &Expr) {
        let (kind, units) = match expr {
            Expr::Column(..) | Expr::Literal(..) => return,
            Expr::Compare(op, left, _) => (comparing(left.ty(), matches!(op, Comparison::Eq | Comparison::NotEq)), 1.0),
            Expr::InList(subject, list) if list.len() >= HASHED_LIST => (comparing(subject.ty(), true), 3.0),
            Expr::InList(subject, list) => (comparing(subject.ty(), true), list.len() as f64),
            Expr::Cast(..) if !std::ptr::eq(expr.without_relabel(), expr) => return,
            Expr::Cast(inner, to, _) => match (inner.ty(), *to) {
                (from, to) if from.is_text() && to.is_text() => (Work::TextFunction, 0.5),
                (from, to) if from.is_text() => (conversions(to)[1], 1.0),
                (from, to) if to.is_text() => (conversions(from)[0], 1.0),
                (from, to) if is_numeric(from) || is_numeric(to) => (Work::NumericCast, 1.0),
                _ => (Work::Operator, 0.5),
            },
            Expr::Call(function, arguments, ty) => match (calling(function.name(), arguments, *ty), &arguments[..]) {
                (kind @ (Work::LikeByte | Work::RegexByte), [subject, pattern, ..]) => {
                    // Most texts differ from a fixed prefix at once.
                    let starts_fixed =
                        |text: &str| text.starts_with(|c| c != '%' && (kind == Work::LikeByte || c == '^'));
                    let is_anchored =
                        matches!(pattern.as_literal(), Some(crate::types::Value::Text(it)) if starts_fixed(it));
                    let place = self
                        .layout
                        .iter()
                        .position(|id| matches!(subject.without_relabel(), Expr::Column(it, _) if it == id));
                    match place {
                        _ if is_anchored => (kind, 8.0),
                        Some(place) => return work.for_each_byte.push((place, self.prices.of(kind))),
                        None => (kind, USUAL_TEXT_BYTES),
                    }
                }
                (kind, _) => (kind, 1.0),
            },
            _ => (Work::Operator, 0.5),
        };
        work.for_each_row += self.prices.of(kind) * units;
    }
}

fn calling(name: &str, arguments: &[Expr], result: Type) -> Work {
    let any = |test: &dyn Fn(Type) -> bool| test(result) || arguments.iter().any(|argument| test(argument.ty()));
    let is_operator = !name.starts_with(|c: char| c.is_ascii_lowercase());
    match name.trim_start_matches('!') {
        "~~" | "~~*" => Work::LikeByte,
        "~" | "~*" if arguments.len() == 2 => Work::RegexByte,
        _ if name.starts_with("regexp_") => Work::RegexByte,
        "md5" | "sha224" | "sha256" | "sha384" | "sha512" | "to_char" | "to_date" | "to_timestamp" => Work::Digest,
        _ if any(&|ty| ty == Type::Interval) || !is_operator && any(&Type::is_datetime) => Work::DateFunction,
        "*" if is_numeric(result) => Work::NumericMultiply,
        "+" | "-" | "abs" | "round" | "trunc" | "ceil" | "floor" if is_numeric(result) => Work::NumericAdd,
        _ if is_numeric(result) => Work::NumericDivide,
        _ if any(&|ty| ty.fixed_width().is_none()) => Work::TextFunction,
        _ if is_operator || result.is_integer() => Work::Operator,
        _ => Work::MathFunction,
    }
}
