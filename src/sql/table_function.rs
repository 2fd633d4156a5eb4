//! Functions that return rows, in FROM and in a select list.
//!
//! The executor knows two: `generate_series`, and `unnest` with its one argument. Any other gives an array to unnest.

use fanin_syntax::Span;
use fanin_syntax::ast::{self, Alias, Call, ExprKind as Syntax, Name, TypeName};

use super::call::{Called, check_plain, no_such_function};
use super::expr::typed;
use super::record::{conform, fields_of, record, record_of};
use super::window::default_window;
use super::{At, Binder, Clause, Relation};
use crate::bail;
use crate::expr::{Coercion, ColumnId, Expr, WindowCall, WindowFunction, can_coerce, coerce, syntax_call};
use crate::plan::logical::{ColumnSet, Node, Op, columns_of};
use crate::types::{Kind, Result, Type};

/// What a function that returns rows is planned as.
pub struct Series {
    pub arguments: Vec<Expr>,
    /// Whether each value is wrapped in a record of one field, as an array must be to stand in another.
    pub is_wrapped: bool,
}

pub type Definitions = [(Name, TypeName)];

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

impl Series {
    pub fn named(name: &str, arguments: Vec<Expr>) -> Result<Series> {
        let arguments = match (name, &arguments[..]) {
            ("generate_series", _) => series_arguments(arguments)?,
            (_, [array]) if array.ty().element().is_some() => arguments,
            (_, [literal]) if literal.ty() == Type::Unknown => {
                bail!(AMBIGUOUS_FUNCTION, "function unnest(unknown) is not unique")
            }
            (name, _) => return Err(no_such_function(name, &arguments)),
        };
        Ok(Series { arguments, is_wrapped: false })
    }

    fn value_type(&self) -> Type {
        self.arguments[0].ty().element().unwrap_or(self.arguments[0].ty())
    }
}

/// Gives a function of records the type that a column definition list describes.
fn with_columns(value: Expr, defined: Option<Type>) -> Result<Expr> {
    let is_open = value.ty().element().unwrap_or(value.ty()) == Type::of(Kind::Record);
    match (value, defined) {
        (Expr::Call(function, arguments, ty), Some(defined)) if is_open => {
            Ok(Expr::Call(function, arguments, if ty.element().is_some() { defined.array() } else { defined }))
        }
        (_, None) if is_open => {
            bail!(SYNTAX_ERROR, "a column definition list is required for functions returning \"record\"")
        }
        (value, None) => Ok(value),
        (value, Some(defined)) if value.ty().kind() == Kind::Record => {
            let ty = if value.ty().element().is_some() { defined.array() } else { defined };
            coerce(value, ty, Coercion::Assignment)
        }
        _ => bail!(SYNTAX_ERROR, "a column definition list is only allowed for functions returning \"record\""),
    }
}

impl<'a> Binder<'a> {
    /// Turns a user's function into an array of its rows.
    fn as_series(&mut self, called: Called<'a>, span: Span) -> Result<Series> {
        Ok(match called {
            Called::Series(series) => series,
            Called::Value(value) => {
                let is_wrapped = value.ty().element().is_some();
                let value = if is_wrapped { record("record", vec![(String::new(), value)])? } else { typed(value)? };
                let ty = value.ty().array();
                Series { arguments: vec![syntax_call("ARRAY", vec![value], ty)], is_wrapped }
            }
            Called::Rows(chosen) => {
                let (Relation { plan, output }, ty) = self.call_for_rows(&chosen, span)?;
                let (columns, is_wrapped): (Vec<_>, _) = (
                    output.into_iter().map(|it| (it.name, self.columns.reference(it.id))).collect(),
                    ty.fields().is_none(),
                );
                let row = if is_wrapped {
                    record("record", columns)?
                } else {
                    record_of(ty, columns.into_iter().map(|it| it.1).collect())
                };
                Series { arguments: vec![self.array_of(plan, row)?], is_wrapped }
            }
        })
    }

    /// A call in a select list.
    pub(super) fn set_returning(&mut self, name: &str, called: Called<'a>, span: Span) -> Result<Expr> {
        let clause = self.level().clause;
        if !clause.series {
            bail!(FEATURE_NOT_SUPPORTED, "set-returning functions are not allowed in {}", clause.name);
        }
        let series = self.as_series(called, span)?;
        if series.value_type() == Type::of(Kind::Record) {
            bail!(FEATURE_NOT_SUPPORTED, "could not determine row type for result of {name}");
        }
        let is_same =
            |(_, known): &&(ColumnId, Vec<Expr>)| *known == series.arguments && !known.iter().any(Expr::is_volatile);
        let id = match self.level().series.iter().find(is_same) {
            Some((id, _)) => *id,
            None => {
                let id = self.column(name, series.value_type())?;
                self.level().series.push((id, series.arguments));
                id
            }
        };
        self.level().calls.entry(id).or_insert(span);
        let value = self.columns.reference(id);
        Ok(if series.is_wrapped { fields_of(&value)?.remove(0).1 } else { value })
    }

    /// Adds the select list's calls that these columns need, or else all. One in another's argument comes first.
    pub(super) fn provide_series(&mut self, mut plan: Node, mut needed: Option<ColumnSet>) -> Node {
        let mut wanted = Vec::new();
        for (id, arguments) in std::mem::take(&mut self.level().series).into_iter().rev() {
            let is_needed = needed.as_ref().is_none_or(|needed| needed.contains(&id));
            needed.iter_mut().filter(|_| is_needed).for_each(|needed| needed.extend(columns_of(&arguments)));
            (if is_needed { &mut wanted } else { &mut self.level().series }).insert(0, (id, arguments));
        }
        while !wanted.is_empty() {
            let (ids, ready): (ColumnSet, Vec<_>);
            ids = wanted.iter().map(|(id, _)| *id).collect();
            (ready, wanted) = wanted.into_iter().partition(|(_, arguments)| columns_of(arguments).is_disjoint(&ids));
            let input = self.provide(plan, &ready.iter().flat_map(|(_, arguments)| arguments).collect::<Vec<_>>());
            let places = self.calls_of(ready.iter().map(|(id, _)| *id));
            plan = self.written(input.under(Op::ProjectSet(ready)), places);
        }
        plan
    }

    /// The calls that one entry of FROM stands for: `unnest` of several arrays is one for each.
    fn calls_in_from(&mut self, syntax: &ast::Expr) -> Result<Vec<Called<'a>>> {
        match &syntax.value {
            Syntax::Call(call) if call.name.text == "unnest" && call.arguments.len() > 1 => {
                let arrays = check_plain(call).and_then(|()| self.exprs(&call.arguments))?;
                arrays.into_iter().map(|array| Series::named("unnest", vec![array]).map(Called::Series)).collect()
            }
            Syntax::Call(call) if Self::is_plain(call) => Ok(vec![self.plain_call(call, syntax.span)?]),
            _ => Ok(vec![Called::Value(self.expr(syntax)?)]),
        }
    }

    fn is_plain(call: &Call) -> bool {
        call.over.is_none() && crate::expr::AggregateFunction::named(&call.name.text).is_none()
    }

    /// Calls in FROM, side by side. Also gives the value that the alias stands for, if that is not a row.
    pub(super) fn table_functions(
        &mut self,
        written: &[(ast::Expr, Vec<(Name, TypeName)>)],
        alias: Option<&Alias>,
        ordinality: bool,
    ) -> Result<(Relation, Option<Expr>)> {
        self.level().clause = Clause::plain("functions in FROM");
        let mut calls = Vec::new();
        for (syntax, definitions) in written {
            let defined = self.defined_type(definitions)?;
            calls.extend(
                self.calls_in_from(syntax).at(syntax.span)?.into_iter().map(|called| (called, syntax, defined)),
            );
        }
        let (is_alone, mut plan, mut columns, mut series, mut is_scalar) =
            (calls.len() == 1, Node::one_row(), Vec::new(), Vec::new(), false);
        for (called, syntax, defined) in calls {
            let name = alias.filter(|_| is_alone).map_or_else(|| self.heading(syntax), |alias| alias.name.text.clone());
            let value = match called {
                Called::Rows(chosen) if is_alone => {
                    let (relation, ty) = self.call_for_rows(&chosen, syntax.span)?;
                    let values: Vec<_> = relation.output.iter().map(|it| self.columns.reference(it.id)).collect();
                    plan = relation.plan;
                    match defined {
                        Some(defined) => conform(values, defined, Coercion::Assignment)?,
                        None if ty.fields().is_some() => record_of(ty, values),
                        None => {
                            is_scalar = true;
                            record("record", vec![(relation.output[0].name.clone(), values[0].clone())])?
                        }
                    }
                }
                Called::Value(value) if is_alone => {
                    let value = with_columns(typed(value)?, defined).at(syntax.span)?;
                    let id = self.column(&name, value.ty())?;
                    plan = plan.compute(vec![(id, value)]);
                    self.columns.reference(id)
                }
                called => {
                    let mut own = self.as_series(called, syntax.span)?;
                    own.arguments[0] = with_columns(own.arguments[0].clone(), defined).at(syntax.span)?;
                    let column = alias
                        .and_then(|alias| alias.columns.first())
                        .filter(|_| is_alone)
                        .map_or(&name, |column| &column.text);
                    let id = self.column(column, own.value_type())?;
                    is_scalar = own.is_wrapped;
                    series.push((id, own.arguments));
                    self.columns.reference(id)
                }
            };
            is_scalar |= value.ty().fields().is_none();
            let own = if value.ty().fields().is_some() { fields_of(&value)? } else { vec![(String::new(), value)] };
            columns
                .extend(own.into_iter().map(|(own, value)| (if own.is_empty() { name.clone() } else { own }, value)));
            if let Some((column, arguments)) = series.pop_if(|_| is_alone) {
                plan = self.written(Node::leaf(Op::Series { alias: name, column, arguments }), [syntax.span]);
            }
        }
        if !series.is_empty() {
            plan = self.written(plan.under(Op::ProjectSet(series)), written.iter().map(|(call, _)| call.span));
        }
        plan = self.provide_parameters(plan);
        if ordinality {
            let number = self.column("ordinality", Type::Int8)?;
            let calls = vec![(
                number,
                WindowCall { function: WindowFunction::RowNumber, arguments: Vec::new(), ty: Type::Int8 },
            )];
            plan = plan.under(Op::Window { window: Box::new(default_window(Vec::new(), Vec::new())), calls });
            columns.push(("ordinality".into(), self.columns.reference(number)));
        }
        let relation = self.relation_of(plan, columns)?;
        let scalar = (is_scalar && is_alone && !ordinality).then(|| self.columns.reference(relation.output[0].id));
        Ok((relation, scalar))
    }

    fn defined_type(&self, definitions: &Definitions) -> Result<Option<Type>> {
        let fields = definitions.iter().map(|(name, ty)| Ok((name.text.clone(), self.context.resolve_type(ty)?)));
        (!definitions.is_empty()).then(|| Type::record(fields.collect::<Result<_>>()?)).transpose()
    }
}
