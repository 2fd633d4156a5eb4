//! Calls of functions and aggregates.

use sqlparser::ast::{self, Expr as Syntax};

use super::expr::{text, typed};
use super::{Binder, Clause, name_parts};
use crate::bail;
use crate::expr::{AggregateCall, AggregateFunction, Coercion, Expr, WindowCall, coerce, function};
use crate::sql::parse::resolve_type;
use crate::types::{Error, Result, SqlState, Type, Value};

/// A call, taken apart.
pub struct Call<'s> {
    pub name: &'s str,
    pub arguments: Vec<&'s Syntax>,
    /// `count(*)`.
    pub star: bool,
    pub distinct: bool,
    pub order: &'s [ast::OrderByExpr],
    pub filter: Option<&'s Syntax>,
}

impl<'s> Call<'s> {
    pub fn new(name: &'s ast::ObjectName, arguments: &'s [ast::FunctionArg]) -> Result<Call<'s>> {
        let name = match name_parts(name)[..] {
            [name] => &name.value,
            [schema, name] if schema.value == "pg_catalog" => &name.value,
            ref parts => bail!(
                INVALID_SCHEMA_NAME,
                "schema \"{}\" has no functions",
                parts.first().map_or("", |part| &part.value)
            ),
        };
        let mut call = Call { name, arguments: Vec::new(), star: false, distinct: false, order: &[], filter: None };
        for argument in arguments {
            match argument {
                ast::FunctionArg::Unnamed(ast::FunctionArgExpr::Expr(argument)) => call.arguments.push(argument),
                ast::FunctionArg::Unnamed(ast::FunctionArgExpr::Wildcard) if arguments.len() == 1 => call.star = true,
                ast::FunctionArg::Unnamed(_) => return Err(Error::unsupported("a whole row as a value")),
                _ => return Err(Error::unsupported("a named argument")),
            }
        }
        Ok(call)
    }

    fn of(syntax: &'s ast::Function) -> Result<Call<'s>> {
        let ast::FunctionArguments::List(list) = &syntax.args else { return Err(Error::unsupported("an array")) };
        if !syntax.within_group.is_empty() {
            return Err(Error::unsupported("WITHIN GROUP"));
        }
        let order = match &list.clauses[..] {
            [] => &[][..],
            [ast::FunctionArgumentClause::OrderBy(order)] => order,
            _ => bail!(SYNTAX_ERROR, "only ORDER BY may follow the arguments of a function"),
        };
        let distinct = matches!(list.duplicate_treatment, Some(ast::DuplicateTreatment::Distinct));
        Ok(Call { distinct, order, filter: syntax.filter.as_deref(), ..Call::new(&syntax.name, &list.args)? })
    }

    /// Refuses what only an aggregate may have.
    pub fn check_plain(&self) -> Result<()> {
        let name = self.name;
        let clause = match self {
            Call { star: true, .. } => &format!("{name}(*)"),
            Call { distinct: true, .. } => "DISTINCT",
            Call { order: [_, ..], .. } => "ORDER BY",
            Call { filter: Some(_), .. } => "FILTER",
            _ => return Ok(()),
        };
        bail!(WRONG_OBJECT_TYPE, "{clause} specified, but {name} is not an aggregate function")
    }
}

/// The arguments of a call, if it is a plain one of this function.
pub fn plain_arguments<'s>(syntax: &'s ast::Function, name: &str) -> Option<Vec<&'s Syntax>> {
    let call = Call::of(syntax).ok().filter(|call| call.name == name && syntax.over.is_none())?;
    call.check_plain().ok().map(|()| call.arguments)
}

pub fn no_such_function(name: &str, arguments: &[Expr]) -> Error {
    let types: Vec<_> = arguments.iter().map(|argument| argument.ty().base().to_string()).collect();
    Error::new(SqlState::UNDEFINED_FUNCTION, format!("function {name}({}) does not exist", types.join(", ")))
        .with_hint("No function matches the given name and argument types. You might need to add explicit type casts.")
}

impl Binder<'_> {
    pub(super) fn call(&mut self, syntax: &ast::Function) -> Result<Expr> {
        let call = Call::of(syntax)?;
        if let Some(over) = &syntax.over {
            return self.window_call(&call, over);
        }
        if let Some(aggregate) = AggregateFunction::named(call.name) {
            return self.aggregate(aggregate, &call);
        }
        call.check_plain()?;
        match call.name {
            "generate_series" | "unnest" => self.set_returning(&call),
            "grouping" => self.grouping(&call.arguments),
            "coalesce" => self.coalesce(&call.arguments),
            "row" => Err(Error::unsupported("a row as a value, other than in a comparison,")),
            name => {
                let arguments = self.exprs(&call.arguments)?;
                self.scalar_function(name, arguments)
            }
        }
    }

    fn coalesce(&mut self, written: &[&Syntax]) -> Result<Expr> {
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
    pub(super) fn scalar_function(&mut self, name: &str, mut arguments: Vec<Expr>) -> Result<Expr> {
        match (name, &arguments[..]) {
            ("current_database", []) => Ok(text("fanin")),
            ("current_schema", []) => Ok(text("public")),
            ("pg_typeof", [value]) => Ok(text(&value.ty().base().to_string())),
            ("current_setting", [Expr::Literal(Value::Text(setting), _), lenient @ ..]) if lenient.len() < 2 => {
                match self.context.settings.show(setting) {
                    Err(_) if lenient == [Expr::boolean(true)] => Ok(Expr::null(Type::Text)),
                    value => Ok(text(&value?)),
                }
            }
            ("current_setting", [_, ..]) => Err(Error::unsupported("current_setting of a computed name")),
            // A type's own name is a cast.
            ("bool" | "int2" | "int4" | "int8" | "float4" | "float8" | "text" | "date" | "timestamptz", [_]) => {
                let ty = ast::DataType::Custom(vec![ast::Ident::new(name)].into(), Vec::new());
                coerce(arguments.remove(0), resolve_type(&ty)?, Coercion::Explicit)
            }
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
        let filter = call.filter.map(|filter| self.boolean(filter, "FILTER")).transpose()?;
        self.level().guards.extend(filter.clone());
        let (arguments, mut order) = (self.exprs(&call.arguments)?, self.sort_keys(call.order)?);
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
                let id = self.column(call.name, bound.ty)?;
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
