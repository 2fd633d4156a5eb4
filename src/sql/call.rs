//! Calls of functions and aggregates.

use fanin_syntax::Span;
use fanin_syntax::ast::{self, Call};

use super::expr::{text, typed};
use super::names::built_in;
use super::{Binder, Clause};
use crate::bail;
use crate::expr::{AggregateCall, AggregateFunction, Expr, WindowCall, function};
use crate::types::{Error, Result, SqlState, Type, Value};

/// Refuses what only an aggregate may have.
pub fn check_plain(call: &Call) -> Result<()> {
    let name = &call.name;
    let clause = match call {
        Call { star: true, .. } => &format!("{name}(*)"),
        Call { distinct: true, .. } => "DISTINCT",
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

impl Binder<'_> {
    pub(super) fn call(&mut self, call: &Call, span: Span) -> Result<Expr> {
        let name = built_in(&call.name, "function")?;
        let computed_by_a_node = match (&call.over, AggregateFunction::named(name)) {
            (Some(over), _) => self.window_call(call, over)?,
            (None, Some(aggregate)) => self.aggregate(aggregate, call)?,
            (None, None) => match check_plain(call).map(|()| name)? {
                "generate_series" | "unnest" => self.set_returning(call)?,
                "grouping" => self.grouping(&call.arguments)?,
                "coalesce" => return self.coalesce(&call.arguments),
                _ => return self.exprs(&call.arguments).and_then(|arguments| self.scalar_function(name, arguments)),
            },
        };
        for id in computed_by_a_node.columns() {
            self.level().calls.entry(id).or_insert(span);
        }
        Ok(computed_by_a_node)
    }

    fn coalesce(&mut self, written: &[ast::Expr]) -> Result<Expr> {
        let (guards, mut arguments) = (self.level().guards.len(), Vec::new());
        for argument in written {
            let argument = self.expr(argument)?;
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
        if call.arguments.is_empty() && !call.star && function == AggregateFunction::Count {
            bail!(WRONG_OBJECT_TYPE, "count(*) must be used to call a parameterless aggregate function");
        }
        let around = std::mem::take(&mut self.level().guards);
        let filter = call.filter.as_ref().map(|filter| self.boolean(filter, "FILTER")).transpose()?;
        self.level().guards.extend(filter.clone());
        let (arguments, mut order) = (self.exprs(&call.arguments)?, self.sort_keys(&call.order)?);
        self.level().guards = around;
        let bound = AggregateCall::new(function, arguments.clone())?;
        for key in order.iter_mut().filter(|_| call.distinct) {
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
