//! Window functions, and what follows OVER.

use fanin_syntax::ast::{self, Call, Name};

use super::expr::{argument_of, typed};
use super::{At, Binder, Clause, fail};
use crate::bail;
use crate::expr::{
    AggregateFunction, Coercion, Exclusion, Expr, FrameBound, FrameUnit, SortKey, Window, WindowCall, WindowFunction,
    can_coerce, coerce,
};
use crate::plan::logical::Op;
use crate::types::{Result, SqlState, Type};

const DEFINITION: Clause = Clause { series: true, ..Clause::grouped("window definitions") };
const ARGUMENT: Clause = Clause::grouped("window function calls");

/// An entry of the WINDOW clause.
pub struct Named {
    name: String,
    window: Window,
    framed: bool,
}

pub fn default_window(partition: Vec<Expr>, order: Vec<SortKey>) -> Window {
    Window {
        partition,
        order,
        unit: FrameUnit::Range,
        start: FrameBound::UnboundedPreceding,
        end: FrameBound::CurrentRow,
        exclusion: Exclusion::NoOthers,
    }
}

impl Binder<'_> {
    /// A key with the direction that was written, and NULL as the greatest value unless told otherwise.
    pub(super) fn sort_key(&mut self, expr: Expr, written: &ast::SortKey) -> Result<SortKey> {
        expr.ty().check_comparable("ordering").at(written.expr.span)?;
        self.note_order(&expr);
        Ok(SortKey {
            expr: typed(expr)?,
            descending: written.descending,
            nulls_first: written.nulls_first.unwrap_or(written.descending),
        })
    }

    pub(super) fn sort_keys(&mut self, order: &[ast::SortKey]) -> Result<Vec<SortKey>> {
        order.iter().map(|key| self.expr(&key.expr).and_then(|expr| self.sort_key(expr, key))).collect()
    }

    /// Puts the windows in PostgreSQL's order. Those that sort as the query does come last, and one whose keys start
    /// with another's comes just before it, so that one sort serves both. `known` are the query's own sort keys.
    pub(super) fn order_windows(&mut self, mut known: Vec<Expr>) {
        let mut ranked = Vec::new();
        for op in std::mem::take(&mut self.level().windows) {
            let Op::Window { window, .. } = &op else { continue };
            let order = || window.order.iter().map(|key| &key.expr);
            known.extend(order().chain(&window.partition).cloned());
            let rank = |key: &Expr| known.iter().position(|it| it == key);
            ranked.push((window.partition.iter().chain(order()).filter_map(rank).collect::<Vec<_>>(), op));
        }
        crate::types::sort_by(&mut ranked, |(a, _), (b, _)| b.cmp(a));
        self.level().windows = ranked.into_iter().map(|(_, op)| op).collect();
    }

    pub(super) fn name_windows(&mut self, definitions: &[(Name, ast::Window)]) -> Result<()> {
        for (name, spec) in definitions {
            if self.named_window(name).is_ok() {
                return fail(
                    SqlState::WINDOWING_ERROR,
                    name.span,
                    format!("window \"{}\" is already defined", name.text),
                );
            }
            let window = self.within(DEFINITION, |binder| binder.window(spec)).at(name.span)?;
            self.level().window_names.push(Named { name: name.text.clone(), window, framed: spec.frame.is_some() });
        }
        Ok(())
    }

    fn named_window(&mut self, name: &Name) -> Result<&Named> {
        match self.level().window_names.iter().find(|named| named.name == name.text) {
            Some(named) => Ok(named),
            None => fail(SqlState::UNDEFINED_OBJECT, name.span, format!("window \"{}\" does not exist", name.text)),
        }
    }

    pub(super) fn window_call(&mut self, call: &Call, over: &ast::Over) -> Result<Expr> {
        match self.level().clause {
            Clause { windows: true, .. } => {}
            Clause { name, .. } if name == Clause::AGGREGATE.name => {
                bail!(GROUPING_ERROR, "aggregate function calls cannot contain window function calls")
            }
            Clause { name, .. } if name == ARGUMENT.name => {
                bail!(WINDOWING_ERROR, "window function calls cannot be nested")
            }
            Clause { name, .. } => bail!(WINDOWING_ERROR, "window functions are not allowed in {name}"),
        }
        let around = std::mem::take(&mut self.level().guards);
        let bound = self.within(ARGUMENT, |binder| binder.window_function(call))?;
        let window = match over {
            ast::Over::Named(name) => self.named_window(name)?.window.clone(),
            ast::Over::Window(spec) => self.within(DEFINITION, |binder| binder.window(spec))?,
        };
        self.level().guards = around;

        let fresh = self.column(&call.name.text, bound.ty)?;
        let windows = &mut self.level().windows;
        let Some(calls) = windows.iter_mut().find_map(|op| match op {
            Op::Window { window: known, calls } if **known == window => Some(calls),
            _ => None,
        }) else {
            windows.push(Op::Window { window: Box::new(window), calls: vec![(fresh, bound)] });
            return Ok(self.columns.reference(fresh));
        };
        let id = calls.iter().find(|(_, known)| *known == bound).map_or(fresh, |(id, _)| *id);
        if id == fresh {
            calls.push((id, bound));
        }
        Ok(self.columns.reference(id))
    }

    fn window_function(&mut self, call: &Call) -> Result<WindowCall> {
        if call.distinct {
            bail!(FEATURE_NOT_SUPPORTED, "DISTINCT is not implemented for window functions");
        } else if !call.order.is_empty() {
            bail!(FEATURE_NOT_SUPPORTED, "aggregate ORDER BY is not implemented for window functions");
        }
        if let Some(function) = AggregateFunction::named(&call.name.text).filter(|it| !it.is_hypothetical()) {
            let aggregate = Box::new(self.aggregate_call(function, call)?);
            return Ok(WindowCall {
                ty: aggregate.ty,
                function: WindowFunction::Aggregate(aggregate),
                arguments: Vec::new(),
            });
        } else if call.filter.is_some() {
            bail!(FEATURE_NOT_SUPPORTED, "FILTER is not implemented for non-aggregate window functions");
        }
        let (name, arguments) = (&call.name.text, self.exprs(&call.arguments)?);
        WindowCall::new(name, arguments.clone()).unwrap_or_else(|| {
            self.context.functions(&call.name).iter().find_map(|function| function.refusal()).map_or(Ok(()), Err)?;
            self.scalar_function(name, arguments)?;
            bail!(WRONG_OBJECT_TYPE, "OVER specified, but {name} is not a window function nor an aggregate function")
        })
    }

    fn window(&mut self, spec: &ast::Window) -> Result<Window> {
        let partition = spec.partition.iter().map(|key| typed(self.expr(key)?)).collect::<Result<_>>()?;
        let mut window = default_window(partition, self.sort_keys(&spec.order)?);
        window.partition.iter().try_for_each(|key| key.ty().check_comparable("equality"))?;
        if let Some(name) = &spec.base {
            let Named { name, window: base, framed } = self.named_window(name)?;
            if !window.partition.is_empty() {
                bail!(WINDOWING_ERROR, "cannot override PARTITION BY clause of window \"{name}\"");
            } else if !window.order.is_empty() && !base.order.is_empty() {
                bail!(WINDOWING_ERROR, "cannot override ORDER BY clause of window \"{name}\"");
            } else if *framed {
                bail!(WINDOWING_ERROR, "cannot copy window \"{name}\" because it has a frame clause");
            }
            window.partition.clone_from(&base.partition);
            window.order.extend(base.order.iter().cloned());
        }
        let Some(frame) = &spec.frame else { return Ok(window) };
        window.unit = match frame.unit {
            "rows" => FrameUnit::Rows,
            "range" => FrameUnit::Range,
            _ if window.order.is_empty() => {
                bail!(WINDOWING_ERROR, "GROUPS mode requires an ORDER BY clause")
            }
            _ => FrameUnit::Groups,
        };
        window.exclusion = match frame.exclude {
            "current row" => Exclusion::CurrentRow,
            "group" => Exclusion::Group,
            "ties" => Exclusion::Ties,
            _ => Exclusion::NoOthers,
        };
        window.start = self.frame_bound(&frame.start, &window)?;
        window.end = self.frame_bound(&frame.end, &window)?;
        let problem = match (&window.start, &window.end) {
            (FrameBound::UnboundedFollowing, _) => "frame start cannot be UNBOUNDED FOLLOWING",
            (_, FrameBound::UnboundedPreceding) => "frame end cannot be UNBOUNDED PRECEDING",
            (FrameBound::CurrentRow, FrameBound::Preceding(_)) => {
                "frame starting from current row cannot have preceding rows"
            }
            (FrameBound::Following(_), FrameBound::Preceding(_) | FrameBound::CurrentRow) => {
                "frame starting from following row cannot have preceding rows"
            }
            _ => return Ok(window),
        };
        bail!(WINDOWING_ERROR, "{problem}")
    }

    fn frame_bound(&mut self, bound: &ast::FrameBound, window: &Window) -> Result<FrameBound> {
        Ok(match bound {
            ast::FrameBound::CurrentRow => FrameBound::CurrentRow,
            ast::FrameBound::Preceding(None) => FrameBound::UnboundedPreceding,
            ast::FrameBound::Following(None) => FrameBound::UnboundedFollowing,
            ast::FrameBound::Preceding(Some(offset)) => FrameBound::Preceding(self.frame_offset(offset, window)?),
            ast::FrameBound::Following(Some(offset)) => FrameBound::Following(self.frame_offset(offset, window)?),
        })
    }

    fn frame_offset(&mut self, written: &ast::Expr, window: &Window) -> Result<Expr> {
        let unit = match window.unit {
            FrameUnit::Rows => "ROWS",
            FrameUnit::Range => "RANGE",
            FrameUnit::Groups => "GROUPS",
        };
        let offset = self.constant(written, Clause::standalone("a window frame"), unit)?;
        if window.unit != FrameUnit::Range {
            return argument_of(unit, offset, Type::Int8);
        }
        let [key] = &window.order[..] else {
            bail!(WINDOWING_ERROR, "RANGE with offset PRECEDING/FOLLOWING requires exactly one ORDER BY column");
        };
        let unsupported = "RANGE with offset PRECEDING/FOLLOWING is not supported for column type";
        let key = key.expr.ty().base();
        let ty = match key {
            _ if key.is_integer() => Type::Int8,
            _ if key.is_float() => Type::Float8,
            Type::Numeric(_) => key,
            _ if key.is_datetime() || key == Type::Interval => Type::Interval,
            _ => bail!(FEATURE_NOT_SUPPORTED, "{unsupported} {key}"),
        };
        if !can_coerce(offset.ty(), ty, Coercion::Implicit) {
            bail!(FEATURE_NOT_SUPPORTED, "{unsupported} {key} and offset type {}", offset.ty().base());
        }
        coerce(offset, ty, Coercion::Implicit)
    }

    /// An expression that may not read the rows of its own query.
    pub(super) fn constant(&mut self, syntax: &ast::Expr, clause: Clause, construct: &str) -> Result<Expr> {
        let (innermost, first_name) = (self.levels.len() - 1, self.found_at.len());
        let expr = self.within(clause, |binder| binder.expr(syntax))?;
        if self.found_at[first_name..].contains(&innermost) {
            let message = format!("argument of {construct} must not contain variables");
            return fail(SqlState::INVALID_COLUMN_REFERENCE, syntax.span, message);
        }
        Ok(expr)
    }
}
