//! The functions that return rows, `generate_series` and `unnest`, in FROM and in a select list.

use fanin_syntax::ast::{self, Call, ExprKind as Syntax};

use super::call::{check_plain, no_such_function};
use super::expr::typed;
use super::window::default_window;
use super::{Binder, Clause, Relation};
use crate::bail;
use crate::expr::{Coercion, Expr, WindowCall, WindowFunction, can_coerce, coerce};
use crate::plan::logical::{Node, Op};
use crate::types::{Error, Result, Type};

/// Chooses among PostgreSQL's forms of `generate_series`, and casts the arguments to suit.
fn series_arguments(arguments: Vec<Expr>) -> Result<Vec<Expr>> {
    let zoned = [Type::TimestampTz, Type::TimestampTz, Type::Interval, Type::Text];
    if arguments.len() == 4
        && arguments.iter().zip(zoned).all(|(from, to)| can_coerce(from.ty(), to, Coercion::Implicit))
    {
        return arguments
            .into_iter()
            .zip(zoned)
            .map(|(argument, ty)| coerce(argument, ty, Coercion::Implicit))
            .collect();
    }
    let (int, big, numeric) = (Type::Int4, Type::Int8, Type::Numeric(None));
    let types: Vec<_> = arguments.iter().map(Expr::ty).collect();
    let moment = if types.contains(&Type::Timestamp) && !types.contains(&Type::TimestampTz) {
        Type::Timestamp
    } else {
        Type::TimestampTz
    };
    let forms = [[int; 3], [big; 3], [numeric; 3], [moment, moment, Type::Interval]];
    let fits = |form: &[Type; 3]| {
        (types.len() == 3 || (types.len() == 2 && form[2] != Type::Interval))
            && types.iter().zip(form).all(|(from, to)| can_coerce(*from, *to, Coercion::Implicit))
    };
    let form = forms.into_iter().find(fits).ok_or_else(|| no_such_function("generate_series", &arguments))?;
    if types.iter().all(|ty| *ty == Type::Unknown) {
        bail!(
            AMBIGUOUS_FUNCTION,
            "function generate_series({}) is not unique",
            vec!["unknown"; types.len()].join(", ")
        );
    }
    arguments.into_iter().zip(form).map(|(argument, ty)| coerce(argument, ty, Coercion::Implicit)).collect()
}

fn value_type(arguments: &[Expr]) -> Type {
    arguments[0].ty().element().unwrap_or(arguments[0].ty())
}

impl Binder<'_> {
    /// `unnest` has one argument, and `generate_series` has two or three.
    fn set_arguments(&mut self, call: &Call) -> Result<Vec<Expr>> {
        let arguments = self.exprs(&call.arguments)?;
        match (call.name.text.as_str(), &arguments[..]) {
            ("generate_series", _) => series_arguments(arguments),
            (_, [array]) if array.ty().element().is_some() => Ok(arguments),
            (_, [_, _, ..]) => Err(Error::unsupported("unnest of several arrays")),
            (_, [literal]) if literal.ty() == Type::Unknown => {
                bail!(AMBIGUOUS_FUNCTION, "function unnest(unknown) is not unique")
            }
            (name, _) => Err(no_such_function(name, &arguments)),
        }
    }

    /// A call in a select list.
    pub(super) fn set_returning(&mut self, call: &Call) -> Result<Expr> {
        let clause = self.level().clause;
        if !clause.series {
            bail!(FEATURE_NOT_SUPPORTED, "set-returning functions are not allowed in {}", clause.name);
        }
        let clause = Clause { name: "the arguments of another", series: false, ..clause };
        let arguments = self.within(clause, |binder| binder.set_arguments(call))?;
        let id = match self
            .level()
            .series
            .iter()
            .find(|(_, known)| *known == arguments && !known.iter().any(Expr::is_volatile))
        {
            Some((id, _)) => *id,
            None => {
                let id = self.column(&call.name.text, value_type(&arguments))?;
                self.level().series.push((id, arguments));
                id
            }
        };
        Ok(self.columns.reference(id))
    }

    /// A call in FROM. Any other function gives one row.
    pub(super) fn table_function(
        &mut self,
        syntax: &ast::Expr,
        alias: &str,
        column: &str,
        ordinality: bool,
    ) -> Result<Relation> {
        self.level().clause = Clause::plain("functions in FROM");
        let (plan, id) = match &syntax.value {
            Syntax::Call(call)
                if matches!(call.name.text.as_str(), "generate_series" | "unnest") && call.over.is_none() =>
            {
                let arguments = check_plain(call).and_then(|()| self.set_arguments(call))?;
                let column = self.column(column, value_type(&arguments))?;
                (self.written(Node::leaf(Op::Series { alias: alias.into(), column, arguments }), [syntax.span]), column)
            }
            _ => {
                let value = typed(self.expr(syntax)?)?;
                let id = self.column(column, value.ty())?;
                (Node::one_row().compute(vec![(id, value)]), id)
            }
        };
        let plan = self.provide_parameters(plan);
        if !ordinality {
            return Ok(Relation::new(plan, [alias.into()], &[id]));
        }
        let number = self.column("ordinality", Type::Int8)?;
        let calls =
            vec![(number, WindowCall { function: WindowFunction::RowNumber, arguments: Vec::new(), ty: Type::Int8 })];
        let plan = plan.under(Op::Window { window: Box::new(default_window(Vec::new(), Vec::new())), calls });
        Ok(Relation::new(plan, [alias.into(), "ordinality".into()], &[id, number]))
    }
}
