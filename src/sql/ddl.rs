//! Expressions that stand outside any query: defaults, checks, partition keys and bounds, and EXECUTE's arguments.

use fanin_syntax::ast::{self, PartitionBound, Strategy};

use super::expr::{bare_name, text};
use super::{At, Binder, Clause, Context, assign, fail};
use crate::bail;
use crate::catalog::{Bound, Edge, Generation, Partitioning, Table, TableColumn};
use crate::expr::{Coercion, Environment, Evaluator, Expr, Volatility, can_coerce, coerce, syntax_call};
use crate::types::{Result, SqlState, Type, Value};

/// Binds an expression in which `ColumnId(n)` is the table's column at position `n`.
fn over_table(context: Context, table: Option<&Table>, syntax: &ast::Expr, clause: &'static str) -> Result<Expr> {
    let mut binder = Binder::new(Context { parameters: &[], ..context })?;
    if let Some(table) = table {
        let (item, _) = binder.table_item(table, &table.name)?;
        binder.level().scope.push(item);
    }
    binder.level().clause = Clause::standalone(clause);
    let mut bound = binder.stored_value(syntax)?;
    context.read_literals(&mut bound).map(|()| bound)
}

/// The form in which an index keeps an expression, and in which a query's must be to match it. A dump writes out the
/// casts of `varchar` to `text` that a query leaves unsaid.
pub fn as_stored(expr: Expr) -> Result<Expr> {
    fn unsay(expr: &mut Expr) {
        if let Expr::Cast(inner, Type::Text, how) = expr
            && inner.ty().is_text()
        {
            *how = Coercion::Implicit;
        }
        expr.children_mut().into_iter().for_each(unsay);
    }
    let mut expr = expr.simplify()?;
    unsay(&mut expr);
    Ok(expr)
}

/// An expression that fails with this message whenever it is evaluated.
pub fn refused(message: &str, ty: Type) -> Expr {
    syntax_call("REFUSED", vec![text(message)], ty)
}

fn check_immutable(expr: Expr, what: &str) -> Result<Expr> {
    let varies = |part: &Expr| {
        part.volatility() != Volatility::Immutable
            && part.as_call("COLLATE").or(part.as_call("DOMAIN")).is_none()
            && !part.reads_formats()
    };
    if expr.contains(&mut |part| varies(part)) {
        bail!(INVALID_OBJECT_DEFINITION, "functions in {what} must be marked IMMUTABLE");
    }
    Ok(expr)
}

pub fn default(context: Context, column: &TableColumn, syntax: &ast::Expr) -> Result<Expr> {
    let value = over_table(context, None, syntax, "DEFAULT expressions").or_else(|error| match error.state {
        SqlState::UNDEFINED_COLUMN => {
            fail(SqlState::FEATURE_NOT_SUPPORTED, syntax.span, "cannot use column reference in DEFAULT expression")
        }
        _ => Err(error),
    })?;
    assign(context.read_moment(value, column.declared), column).at(syntax.span)
}

pub fn generated(context: Context, table: &Table, column: &TableColumn, syntax: &ast::Expr) -> Result<Expr> {
    let value = check_immutable(
        over_table(context, Some(table), syntax, "column generation expressions")?,
        "a generation expression",
    )?;
    if let Some(other) = value
        .columns()
        .iter()
        .map(|id| &table.columns[id.0 as usize])
        .find(|it| it.name == column.name || it.generation == Some(Generation::Computed))
    {
        bail!(
            INVALID_OBJECT_DEFINITION,
            "cannot use generated column \"{}\" in column generation expression",
            other.name
        );
    }
    assign(value, column).at(syntax.span)
}

/// What ALTER COLUMN … TYPE makes of each row.
pub fn conversion(context: Context, table: &Table, column: &TableColumn, syntax: &ast::Expr) -> Result<Expr> {
    assign(over_table(context, Some(table), syntax, "transform expressions")?, column).at(syntax.span)
}

pub fn check(context: Context, table: &Table, syntax: &ast::Expr) -> Result<Expr> {
    let condition = over_table(context, Some(table), syntax, "check constraints")?;
    super::expr::argument_of("CHECK", condition, Type::Bool).at(syntax.span)
}

pub fn index_key(context: Context, table: &Table, syntax: &ast::Expr) -> Result<Expr> {
    let key = super::expr::typed(over_table(context, Some(table), syntax, "index expressions")?)?;
    if let Some([Expr::Literal(reason, _)]) = key.as_call("REFUSED") {
        bail!(FEATURE_NOT_SUPPORTED, "{}", reason.text());
    }
    check_immutable(key, "index expression").and_then(as_stored)
}

pub fn index_predicate(context: Context, table: &Table, syntax: &ast::Expr) -> Result<Expr> {
    super::expr::argument_of("WHERE", index_key(context, table, syntax)?, Type::Bool).at(syntax.span)
}

pub fn partition_key(context: Context, table: &Table, syntax: &ast::Expr) -> Result<Expr> {
    let key = over_table(context, Some(table), syntax, "partition key expressions")?;
    key.ty().check_comparable("ordering")?;
    if key.is_volatile() {
        bail!(INVALID_OBJECT_DEFINITION, "functions in partition key expression must be marked IMMUTABLE");
    } else if key.columns().is_empty() {
        bail!(INVALID_OBJECT_DEFINITION, "cannot use constant expression as partition key");
    }
    key.simplify()
}

/// An argument of EXECUTE, with the type that it has by itself.
pub fn argument(context: Context, syntax: &ast::Expr) -> Result<Expr> {
    over_table(context, None, syntax, "EXECUTE parameters")
}

pub fn bound(
    context: Context,
    partitioning: &Partitioning,
    spec: &PartitionBound,
    environment: &Environment,
) -> Result<Bound> {
    let types = partitioning.key_types();
    let value = |syntax: &ast::Expr, ty: Type| {
        let value = over_table(context, None, syntax, "partition bound")?;
        if !can_coerce(value.ty(), ty, Coercion::Assignment) {
            let message = format!("specified value cannot be cast to type {ty} for the partition key");
            return fail(SqlState::DATATYPE_MISMATCH, syntax.span, message);
        }
        coerce(value, ty, Coercion::Assignment).and_then(|value| Evaluator::scalar(&value, environment)).at(syntax.span)
    };
    let edges = |clause: &str, written: &[ast::Expr]| {
        if written.len() != types.len() {
            bail!(INVALID_TABLE_DEFINITION, "{clause} must specify exactly one value per partitioning column");
        }
        let mut edges: Vec<Edge> = Vec::new();
        for (syntax, ty) in written.iter().zip(&types) {
            let edge = match syntax {
                _ if bare_name(syntax) == Some("minvalue") => Edge::Min,
                _ if bare_name(syntax) == Some("maxvalue") => Edge::Max,
                _ => Edge::Value(value(syntax, *ty)?),
            };
            match edges.last() {
                _ if edge == Edge::Value(Value::Null) => {
                    bail!(INVALID_OBJECT_DEFINITION, "cannot specify NULL in range bound")
                }
                Some(Edge::Min) if edge != Edge::Min => {
                    bail!(DATATYPE_MISMATCH, "every bound following MINVALUE must also be MINVALUE")
                }
                Some(Edge::Max) if edge != Edge::Max => {
                    bail!(DATATYPE_MISMATCH, "every bound following MAXVALUE must also be MAXVALUE")
                }
                _ => edges.push(edge),
            }
        }
        Ok(edges.into())
    };
    Ok(match (spec, partitioning.strategy) {
        (PartitionBound::Default, Strategy::Hash) => {
            bail!(INVALID_TABLE_DEFINITION, "a hash-partitioned table may not have a default partition")
        }
        (PartitionBound::Default, _) => Bound::Default,
        (PartitionBound::Range(from, to), Strategy::Range) => {
            Bound::Range { from: edges("FROM", from)?, to: edges("TO", to)? }
        }
        (PartitionBound::List(list), Strategy::List) => {
            Bound::List(list.iter().map(|syntax| value(syntax, types[0])).collect::<Result<_>>()?)
        }
        (&PartitionBound::Hash { modulus, remainder }, Strategy::Hash) => {
            if !(1..=i32::MAX.into()).contains(&modulus) {
                bail!(
                    INVALID_TABLE_DEFINITION,
                    "modulus for hash partition must be an integer value greater than zero"
                );
            } else if !(0..modulus).contains(&remainder) {
                bail!(INVALID_TABLE_DEFINITION, "remainder for hash partition must be less than modulus");
            }
            Bound::Hash { modulus: modulus as u32, remainder: remainder as u32 }
        }
        (_, Strategy::Range) => bail!(INVALID_TABLE_DEFINITION, "invalid bound specification for a range partition"),
        (_, Strategy::List) => bail!(INVALID_TABLE_DEFINITION, "invalid bound specification for a list partition"),
        (_, Strategy::Hash) => bail!(INVALID_TABLE_DEFINITION, "invalid bound specification for a hash partition"),
    })
}
