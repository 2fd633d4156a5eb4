//! Calls of functions and aggregates.

use fanin_syntax::Span;
use fanin_syntax::ast::{self, Call, ExprKind as Syntax};

use super::array::known_elements;
use super::expr::{text, typed};
use super::function::Chosen;
use super::names::built_in;
use super::table_function::Series;
use super::{Binder, Clause};
use crate::bail;
use crate::expr::{AggregateCall, AggregateFunction, Expr, SortKey, WindowCall, function, positional, quote_ident};
use crate::types::{Error, Kind, Result, SqlState, Type, Value};

/// Refuses what only an aggregate may have.
pub fn check_plain(call: &Call) -> Result<()> {
    let name = &call.name;
    let clause = match call {
        Call { star: true, .. } => &format!("{name}(*)"),
        Call { distinct: true, .. } => "DISTINCT",
        Call { within_group: true, .. } => "WITHIN GROUP",
        Call { order, .. } if !order.is_empty() => "ORDER BY",
        Call { filter: Some(_), .. } => "FILTER",
        _ => return Ok(()),
    };
    bail!(WRONG_OBJECT_TYPE, "{clause} specified, but {name} is not an aggregate function")
}

pub fn no_such_function(name: &str, arguments: &[Expr]) -> Error {
    let types: Vec<_> = arguments.iter().map(|argument| argument.ty().base().to_string()).collect();
    Error::new(SqlState::UNDEFINED_FUNCTION, format!("function {name}({}) does not exist", types.join(", ")))
        .with_hint("No function matches the given name and argument types. You might need to add explicit type casts.")
}

/// A call's arguments, as they were written.
pub struct Arguments {
    pub given: Vec<Expr>,
    pub named: Vec<(String, Expr)>,
    /// Whether the last is an array that stands for several.
    pub is_variadic: bool,
}

/// What a call turns out to be, if it is of no aggregate and no window function.
pub enum Called<'a> {
    Value(Expr),
    Series(Series),
    /// A user's function that returns a set.
    Rows(Chosen<'a>),
}

impl<'a> Binder<'a> {
    pub(super) fn call(&mut self, call: &Call, span: Span) -> Result<Expr> {
        let name = call.name.text.as_str();
        let is_own = call.name.schema.as_deref().is_none_or(|schema| schema == "pg_catalog");
        let aggregate =
            AggregateFunction::named(name).filter(|it| is_own && (call.within_group || !it.is_hypothetical()));
        let computed_by_a_node = match (&call.over, aggregate) {
            (Some(over), _) if is_own => self.window_call(call, over)?,
            (None, Some(aggregate)) => self.aggregate(aggregate, call)?,
            _ if name == "grouping" => self.grouping(&call.arguments)?,
            _ => {
                return match self.plain_call(call, span)? {
                    Called::Value(value) if value.ty() == Type::of(Kind::Record) => {
                        bail!(FEATURE_NOT_SUPPORTED, "could not determine row type for result of {name}")
                    }
                    Called::Value(value) => Ok(value),
                    rows => self.set_returning(name, rows, span),
                };
            }
        };
        for id in computed_by_a_node.columns() {
            self.level().calls.entry(id).or_insert(span);
        }
        Ok(computed_by_a_node)
    }

    pub(super) fn plain_call(&mut self, call: &Call, span: Span) -> Result<Called<'a>> {
        let name = call.name.text.as_str();
        if name == "coalesce" {
            return self.coalesce(&call.arguments).map(Called::Value);
        } else if let Some(value) = self.sequence_call(call)? {
            return Ok(Called::Value(value));
        } else if !self.context.schemas().any(|schema| self.context.catalog.functions(schema, name).next().is_some())
            && let Some(value) = self.cluster_call(call)?
        {
            return Ok(Called::Value(value));
        }
        let written = self.arguments(&call.arguments)?;
        let chosen = self.choose_function(call, &written, span)?;
        let value = match chosen {
            Some(chosen) if check_plain(call).map(|()| chosen.function.definition.returns_set)? => {
                return Ok(Called::Rows(chosen));
            }
            Some(chosen) => self.call_scalar(&chosen, span)?,
            None => {
                let called = self.built_in_call(call, written).map_err(|error| {
                    match self.context.catalog.kept("extension", "") {
                        Some(_) if error.state == SqlState::UNDEFINED_FUNCTION => {
                            Error::unsupported(format!("function {name}, if an extension has it,"))
                                .with_detail(format!("Otherwise: {}.", error.message))
                        }
                        _ => error,
                    }
                });
                return called.and_then(|called| check_plain(call).map(|()| called));
            }
        };
        Ok(Called::Value(value))
    }

    fn built_in_call(
        &mut self,
        call: &Call,
        Arguments { mut given, named, is_variadic }: Arguments,
    ) -> Result<Called<'a>> {
        // The extensions that make UUIDs are in whichever schema a script puts them.
        let name = if call.name.text.contains("uuid") { &call.name.text } else { built_in(&call.name, "function")? };
        if let Some(array) = given.pop_if(|_| is_variadic) {
            match known_elements(array)? {
                Ok(elements) if !elements.is_empty() => given.extend(elements),
                Err(other) if other.ty().element().is_none() => {
                    bail!(DATATYPE_MISMATCH, "VARIADIC argument must be an array")
                }
                _ => return Err(Error::unsupported("VARIADIC with an array that is empty or not written out")),
            }
        }
        let arguments = if named.is_empty() { given } else { positional(name, given, &named)? };
        if matches!(name, "generate_series" | "unnest") {
            return Series::named(name, arguments).map(Called::Series);
        }
        let domain = match (name, &call.arguments[..], &arguments[..]) {
            ("pg_typeof", [ast::Expr { value: Syntax::Cast(_, ty), .. }], _) => self.context.resolve_domain(ty)?.1,
            ("pg_typeof", _, [Expr::Column(id, _)]) => self.domains.get(id).copied(),
            _ => None,
        };
        if let Some(domain) = domain.and_then(|id| self.context.catalog.user_type_by_id(id)) {
            return Ok(Called::Value(text(&quote_ident(&domain.name))));
        }
        let value = self.scalar_function(name, arguments)?;
        if matches!(name, "greatest" | "least") {
            self.note_order(&value);
        }
        Ok(match &value {
            Expr::Call(function, ..) if function.returns_set() => {
                Called::Series(Series { is_wrapped: function.has_one_column(), arguments: vec![value] })
            }
            _ => Called::Value(self.with_case(value)?),
        })
    }

    fn arguments(&mut self, written: &[ast::Expr]) -> Result<Arguments> {
        let mut arguments = Arguments { given: Vec::new(), named: Vec::new(), is_variadic: false };
        for syntax in written {
            let (name, syntax) = if let Syntax::Named(name, value) = &syntax.value {
                (Some(&name.text), &**value)
            } else {
                (None, syntax)
            };
            let (is_variadic, syntax) =
                if let Syntax::Variadic(array) = &syntax.value { (true, &**array) } else { (false, syntax) };
            let value = self.expr(syntax)?;
            match name {
                Some(name) if arguments.named.iter().any(|(other, _)| other == name) => {
                    bail!(SYNTAX_ERROR, "argument name \"{name}\" used more than once")
                }
                Some(name) => arguments.named.push((name.clone(), value)),
                None if arguments.named.is_empty() && !arguments.is_variadic => arguments.given.push(value),
                None => bail!(SYNTAX_ERROR, "positional argument cannot follow named or VARIADIC argument"),
            }
            arguments.is_variadic |= is_variadic;
        }
        Ok(arguments)
    }

    fn coalesce(&mut self, written: &[ast::Expr]) -> Result<Expr> {
        let (guards, mut arguments) = (self.level().guards.len(), Vec::new());
        let clause = self.level().clause;
        for argument in written {
            let argument = self.within(
                Clause { name: if clause.series { "COALESCE" } else { clause.name }, series: false, ..clause },
                |binder| binder.expr(argument),
            )?;
            let guard = Expr::IsNull(Box::new(typed(argument.clone())?));
            self.level().guards.push(guard);
            arguments.push(argument);
        }
        self.level().guards.truncate(guards);
        function("coalesce", arguments)
    }

    /// The functions that ask about the session are answered here, and the rest are left to `expr`.
    pub(super) fn scalar_function(&mut self, name: &str, arguments: Vec<Expr>) -> Result<Expr> {
        match (name, &arguments[..]) {
            ("current_database", []) => Ok(text("fanin")),
            ("current_schema", []) => {
                Ok(self.context.schemas().next().map_or(Expr::null(Type::Text), |schema| text(schema)))
            }
            ("position", [a, b]) if [a, b].iter().all(|it| it.ty().kind() != crate::types::Kind::Bytea) => {
                function("strpos", arguments)
            }
            ("merge_action", []) => self.levels.iter().find_map(|level| level.merge_action.clone()).ok_or_else(|| {
                Error::new(
                    SqlState::SYNTAX_ERROR,
                    "MERGE_ACTION() can only be used in the RETURNING list of a MERGE command",
                )
            }),
            ("current_setting", [Expr::Literal(Value::Text(setting), _), lenient @ ..]) if lenient.len() < 2 => {
                match self.context.settings.show(setting) {
                    Err(_) if lenient == [Expr::boolean(true)] => Ok(Expr::null(Type::Text)),
                    value => Ok(text(&value?)),
                }
            }
            ("current_setting", [_, ..]) => Err(Error::unsupported("current_setting of a computed name")),
            _ if WindowCall::new(name, Vec::new()).is_some() => {
                bail!(WRONG_OBJECT_TYPE, "window function {name} requires an OVER clause")
            }
            _ => function(name, arguments),
        }
    }

    /// Binds an aggregate's arguments and clauses. They are evaluated for every row, whatever surrounds the call.
    pub(super) fn aggregate_call(&mut self, function: AggregateFunction, call: &Call) -> Result<AggregateCall> {
        let name = function.name();
        if call.arguments.is_empty() && !call.star && function == AggregateFunction::Count {
            bail!(WRONG_OBJECT_TYPE, "count(*) must be used to call a parameterless aggregate function");
        } else if function.is_ordered_set() && !call.within_group {
            bail!(WRONG_OBJECT_TYPE, "WITHIN GROUP is required for ordered-set aggregate {name}");
        } else if call.within_group && !function.is_ordered_set() {
            bail!(WRONG_OBJECT_TYPE, "{name} is not an ordered-set aggregate, so it cannot have WITHIN GROUP");
        }
        let around = std::mem::take(&mut self.level().guards);
        let filter = call.filter.as_ref().map(|filter| self.boolean(filter, "FILTER")).transpose()?;
        self.level().guards.extend(filter.clone());
        let (mut arguments, mut order) = (self.exprs(&call.arguments)?, self.sort_keys(&call.order)?);
        self.level().guards = around;
        if call.within_group {
            if function.is_hypothetical() && arguments.len() != order.len() {
                return Err(no_such_function(name, &arguments));
            }
            self.level().direct.extend(arguments.iter().cloned());
            arguments.splice(..0, order.iter().map(|key| key.expr.clone()));
        }
        let bound = AggregateCall::new(function, arguments.clone())?;
        if matches!(function, AggregateFunction::Min | AggregateFunction::Max) {
            self.note_order(&bound.arguments[0]);
        }
        order
            .iter_mut()
            .zip(&bound.arguments)
            .filter(|_| call.within_group)
            .for_each(|(key, argument)| key.expr = argument.clone());
        arguments
            .iter()
            .filter(|_| call.distinct)
            .try_for_each(|argument| argument.ty().check_comparable("equality"))?;
        // The arguments have become JSON, whose order is another.
        let is_json = matches!(bound.ty.kind(), Kind::Json | Kind::Jsonb);
        if call.distinct && is_json && order.is_empty() {
            order = arguments
                .iter()
                .map(|it| Ok(SortKey { expr: typed(it.clone())?, descending: false, nulls_first: false }))
                .collect::<Result<_>>()?;
        }
        for key in order.iter_mut().filter(|_| call.distinct && !is_json) {
            let Some(number) = arguments.iter().position(|argument| *argument == key.expr) else {
                bail!(
                    INVALID_COLUMN_REFERENCE,
                    "in an aggregate with DISTINCT, ORDER BY expressions must appear in argument list"
                );
            };
            key.expr = bound.arguments[number].clone();
        }
        Ok(AggregateCall { distinct: call.distinct, filter, order, ..bound })
    }

    /// An aggregate belongs to the innermost query whose columns it reads, which may be one further out.
    fn aggregate(&mut self, function: AggregateFunction, call: &Call) -> Result<Expr> {
        let (innermost, first_name, pending) = (self.levels.len() - 1, self.found_at.len(), self.level().pending.len());
        let first_column = self.next_column;
        let bound = self.within(Clause::AGGREGATE, |binder| binder.aggregate_call(function, call))?;
        let depths = self.found_at[first_name..].iter().copied().filter(|depth| *depth <= innermost);
        let owner = depths.max().unwrap_or(innermost);
        let clause = self.levels[owner].clause;
        let holds_another = self.levels[owner].aggregates.last().is_some_and(|(id, _)| *id >= first_column);
        if clause.name == Clause::AGGREGATE.name || holds_another {
            bail!(GROUPING_ERROR, "aggregate function calls cannot be nested");
        } else if !clause.aggregates {
            bail!(GROUPING_ERROR, "aggregate functions are not allowed in {}", clause.name);
        } else if owner != innermost && self.level().pending.len() > pending {
            return Err(Error::unsupported("a subquery within an aggregate of an outer query"));
        }
        let repeatable = !bound.arguments.iter().chain(&bound.filter).any(Expr::is_volatile);
        let id = match self.levels[owner].aggregates.iter().find(|(_, known)| repeatable && *known == bound) {
            Some((id, _)) => *id,
            None => {
                let id = self.column(&call.name.text, bound.ty)?;
                self.levels[owner].aggregates.push((id, bound));
                id
            }
        };
        if owner != innermost {
            self.outer_aggregates.insert(id);
        }
        Ok(self.columns.reference(id))
    }
}
