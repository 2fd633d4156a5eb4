//! Calls of the functions that scripts define. One in `LANGUAGE sql` is bound in the place of its call.

use fanin_syntax::ast::{self, Call, Statement};
use fanin_syntax::{Span, psql};

use super::call::Arguments;
use super::expr::{integer, typed};
use super::record::{anonymous, conform, fields_of};
use super::{Binder, Context, Relation};
use crate::bail;
use crate::catalog::UserFunction;
use crate::expr::{Coercion, Expr, can_coerce, choose_overload, coerce, is_built_in, syntax_call};
use crate::plan::logical::{Op, Question};
use crate::types::{Error, Kind, Result, Type};

/// The function whose body is being bound, and its arguments with their names.
pub struct Frame {
    pub name: String,
    pub arguments: Vec<(String, Expr)>,
}

/// A function that a call has chosen, with an argument for each input.
pub struct Chosen<'a> {
    pub function: &'a UserFunction,
    arguments: Vec<Expr>,
}

/// An argument for each input, in its place; `None` where a default is needed.
fn arrange(function: &UserFunction, Arguments { given, named, is_variadic }: &Arguments) -> Option<Vec<Option<Expr>>> {
    let (inputs, mut given): (Vec<_>, _) =
        (function.definition.parameters.iter().filter(|it| it.is_input).collect(), given.clone());
    if inputs.last().is_some_and(|last| last.is_variadic) && !is_variadic && given.len() >= inputs.len() {
        let (rest, ty) = (given.split_off(inputs.len() - 1), function.inputs[inputs.len() - 1]);
        let element = ty.element().unwrap_or(typed(rest[0].clone()).ok()?.ty());
        let members =
            rest.into_iter().map(|member| coerce(member, element, Coercion::Implicit).ok()).collect::<Option<_>>()?;
        given.push(syntax_call("ARRAY", members, element.array()));
    }
    let rest = inputs
        .get(given.len()..)
        .filter(|rest| named.iter().all(|(name, _)| rest.iter().any(|input| input.name == *name)))?;
    let by_name = |input: &&ast::FunctionParameter| match named.iter().find(|(name, _)| *name == input.name) {
        Some((_, value)) => Some(Some(value.clone())),
        None => input.default.as_ref().map(|_| None),
    };
    given.into_iter().map(|value| Some(Some(value))).chain(rest.iter().map(by_name)).collect()
}

impl UserFunction {
    /// Why it cannot be called here, if it cannot.
    pub fn refusal(&self) -> Option<Error> {
        let (noun, name) = (self.noun, &self.definition.name.text);
        self.query().err().map(|kind| Error::unsupported(format!("{noun} {}.{name}, which is {kind},", self.schema)))
    }

    /// The one query of its body, or else what kind of function it is.
    fn query(&self) -> Result<Box<ast::Query>, String> {
        self.definition.lacking.clone().map_or(Ok(()), Err)?;
        match psql::split(&self.definition.body)[..] {
            [only] => match fanin_syntax::parse(only) {
                Ok(Statement::Query(query)) => Ok(query),
                Ok(_) => Err("a function that changes the database".into()),
                Err(error) => Err(format!("a function with the error \"{}\"", error.message)),
            },
            _ => Err("a function that is not one statement".into()),
        }
    }
}

impl<'a> Context<'a> {
    pub fn functions(self, name: &ast::QualifiedName) -> Vec<&'a UserFunction> {
        self.path_for(name).into_iter().flat_map(|schema| self.catalog.functions(schema, &name.text)).collect()
    }
}

impl<'a> Binder<'a> {
    /// The user's function that suits a call. A built-in one comes first, unless the user's fits exactly.
    pub(super) fn choose_function(
        &mut self,
        call: &Call,
        written: &Arguments,
        span: Span,
    ) -> Result<Option<Chosen<'a>>> {
        let candidates = self.context.functions(&call.name);
        let yields = call.name.schema.is_none() && is_built_in(&call.name.text);
        if let Some(aggregate) =
            candidates.iter().find(|it| it.noun == "aggregate" && !yields).and_then(|it| it.refusal())
        {
            return Err(aggregate);
        }
        let mut fitting: Vec<(&UserFunction, Vec<_>, Vec<Type>)> = Vec::new();
        for function in candidates {
            let Some(arguments) = arrange(function, written) else { continue };
            let pairs = || {
                arguments.iter().zip(&function.inputs).filter_map(|(argument, ty)| Some((argument.as_ref()?.ty(), *ty)))
            };
            let fits = |(own, ty): (Type, Type)| {
                if yields { own.base() == ty } else { ty == Type::Unknown || can_coerce(own, ty, Coercion::Implicit) }
            };
            // The same function in a later schema is hidden.
            if pairs().all(fits) && fitting.iter().all(|(other, ..)| other.inputs != function.inputs) {
                let parameters = pairs().map(|(_, ty)| ty).collect();
                fitting.push((function, arguments, parameters));
            }
        }
        let Some((_, first, _)) = fitting.first() else { return Ok(None) };
        let types: Vec<_> = first.iter().flatten().map(Expr::ty).collect();
        let chosen = choose_overload(&call.name.text, &fitting.iter().map(|it| &it.2[..]).collect::<Vec<_>>(), &types)?;
        let (function, given, _) = fitting.swap_remove(chosen);
        function.refusal().map_or(Ok(()), Err)?;
        let (mut arguments, inputs) = (Vec::new(), function.definition.parameters.iter().filter(|it| it.is_input));
        for ((argument, input), &ty) in given.into_iter().zip(inputs).zip(&function.inputs) {
            let value = match (argument, &input.default) {
                (None, Some(default)) => self.apart(span, None, None, |binder| binder.expr(default))?,
                (argument, _) => argument.unwrap_or(Expr::null(ty)),
            };
            let value = if ty == Type::Unknown { typed(value)? } else { coerce(value, ty, Coercion::Assignment)? };
            arguments.push(self.once(value)?);
        }
        Ok(Some(Chosen { function, arguments }))
    }

    /// The rows of the function's query, and the one value that it gives for each.
    fn body(
        &mut self,
        Chosen { function, arguments }: &Chosen<'a>,
        span: Span,
    ) -> Result<(crate::plan::logical::Node, Expr)> {
        let (definition, query) = (&function.definition, function.query().map_err(Error::internal)?);
        self.grow(definition.body.len())?;
        let names = definition.parameters.iter().filter(|it| it.is_input).map(|it| it.name.clone());
        let frame =
            Frame { name: definition.name.text.clone(), arguments: names.zip(arguments.iter().cloned()).collect() };
        let (path, reads) = (self.context.search_path, std::mem::take(&mut self.reads));
        self.context.search_path = definition.search_path.as_deref().unwrap_or(path);
        let relation = self.apart(span, None, Some(frame), |binder| binder.query(&query));
        (self.context.search_path, self.reads) = (path, reads);
        let Relation { plan, output } =
            relation.map_err(|error| match error.state == crate::types::SqlState::STATEMENT_TOO_COMPLEX {
                true => Error::unsupported(format!(
                    "function {}, which calls itself or is nested too deeply,",
                    definition.name.text
                )),
                false => error,
            })?;
        let mut values: Vec<_> =
            output.into_iter().map(|column| column.untyped.unwrap_or(self.columns.reference(column.id))).collect();
        let ty = match &function.outputs[..] {
            [(_, only)] => *only,
            several => Type::record(several.to_vec())?,
        };
        let value = match &values[..] {
            _ if definition.returns.as_ref().is_some_and(|ty| ty.name.text == "void") => super::expr::text(""),
            [_] if ty == Type::Unknown => typed(values.remove(0))?,
            [only]
                if can_coerce(only.ty(), ty, Coercion::Assignment)
                    && (ty.kind() != Kind::Record || only.ty() != Type::Unknown) =>
            {
                coerce(values.remove(0), ty, Coercion::Assignment)?
            }
            _ if ty == Type::of(Kind::Record) => anonymous(values)?,
            _ if ty.fields().is_some_and(|fields| fields.len() == values.len()) => {
                conform(values, ty, Coercion::Assignment)?
            }
            _ => bail!(INVALID_FUNCTION_DEFINITION, "return type mismatch in function declared to return {ty}"),
        };
        Ok((plan, value))
    }

    /// What must hold for a STRICT function to be called at all.
    fn strictness(chosen: &Chosen) -> Vec<Expr> {
        let arguments = chosen.arguments.iter().filter(|_| chosen.function.definition.is_strict);
        arguments.map(|argument| super::expr::not(Expr::IsNull(Box::new(argument.clone())))).collect()
    }

    /// The value of the query's first row. A query without FROM is just an expression, and needs no subquery.
    pub(super) fn call_scalar(&mut self, chosen: &Chosen<'a>, span: Span) -> Result<Expr> {
        let (plan, value) = self.body(chosen, span)?;
        let (ty, name) = (value.ty(), &chosen.function.definition.name.text);
        let value = match (&plan.op, &plan.inputs[..]) {
            (Op::Compute(columns), [input]) if input.is_one_row() => {
                let inner = |part: &Expr| {
                    columns
                        .iter()
                        .find(|(id, _)| matches!(part, Expr::Column(own, _) if own == id))
                        .map(|(_, expr)| expr.clone())
                };
                self.copy(&value.replace(&mut |part| inner(part)))?
            }
            _ if !self.level().clause.subqueries => {
                return Err(Error::unsupported(format!(
                    "function {name}, which runs a query, in {}",
                    self.level().clause.name
                )));
            }
            _ => {
                let (id, call) = (self.column(name, ty)?, (chosen.function.id, chosen.arguments.clone()));
                let is_repeatable = self.level().guards.is_empty() && !plan.any_expression(&Expr::is_volatile);
                let known = self
                    .level()
                    .pending
                    .iter()
                    .find(|it| is_repeatable && it.call.as_ref() == Some(&call))
                    .map(|it| it.id);
                let first = plan.under(Op::Limit {
                    limit: Some(coerce(integer(1), Type::Int8, Coercion::Implicit)?),
                    offset: None,
                });
                match known {
                    // GROUP BY and the select list must see the same call as one column.
                    Some(known) => self.columns.reference(known),
                    None => {
                        let result = self.defer_subquery(
                            first.compute(vec![(id, value)]),
                            Question::Scalar(Expr::Column(id, ty)),
                            name,
                            ty,
                        )?;
                        self.level()
                            .pending
                            .last_mut()
                            .into_iter()
                            .for_each(|last| last.call = is_repeatable.then(|| call.clone()));
                        result
                    }
                }
            }
        };
        Ok(match Expr::all(Self::strictness(chosen)) {
            Some(called) => Expr::Case { branches: vec![(called, value)], otherwise: Box::new(Expr::null(ty)), ty },
            None => value,
        })
    }

    /// All the rows, with a column for each field of the value, or else one for the value itself.
    pub(super) fn call_for_rows(&mut self, chosen: &Chosen<'a>, span: Span) -> Result<(Relation, Type)> {
        let (plan, value) = self.body(chosen, span)?;
        let (ty, only) = (value.ty(), chosen.function.outputs[0].0.clone());
        let columns = if ty.fields().is_some() { fields_of(&value)? } else { vec![(only, value)] };
        Ok((self.relation_of(plan.filter(Self::strictness(chosen)), columns)?, ty))
    }
}
