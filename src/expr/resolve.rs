//! Builds typed calls from a name and its operands.

use super::coerce::{rank, to_parameters};
use super::library::types::{ANY_ARRAY, ELEMENT};
use super::library::{self, Function};
use super::overload::{Failure, choose, no_function, no_operator};
use super::{Coercion, Comparison, Expr, coerce, common_type};
use crate::bail;
use crate::types::{Error, Kind, Numeric, Result, Type, Value};

/// Builds a prefix or infix operator, by PostgreSQL's rules and with its errors. `symbol` is PostgreSQL's own
/// (`~~` for LIKE), or `IS DISTINCT FROM`, `IS NOT DISTINCT FROM`, `IS TRUE`, `IS NOT TRUE`, `IS FALSE`, `IS NOT FALSE`.
pub fn operator(symbol: &str, mut operands: Vec<Expr>) -> Result<Expr> {
    let types: Vec<Type> = operands.iter().map(Expr::ty).collect();
    if let (Some(comparison), [left, right]) = (comparison_named(symbol), &mut operands[..]) {
        let ty = comparison_type(if comparison.is_strict() { symbol } else { "=" }, types[0], types[1])?;
        let operand = |operand: &mut Expr| match operand.take() {
            // Such a constant is not converted in advance, since in PostgreSQL its value depends on the time zone.
            operand if ty == Type::TimestampTz && matches!(operand.ty(), Type::Date | Type::Timestamp) => {
                Ok(Box::new(Expr::Cast(Box::new(operand), ty, Coercion::Implicit)))
            }
            operand => coerce(operand, ty, Coercion::Implicit).map(Box::new),
        };
        return Ok(Expr::Compare(comparison, operand(left)?, operand(right)?));
    }
    let assumed = match (symbol, &types[..]) {
        ("||", &[left, right]) if joins_as_text(left, right) => {
            let how = |operand: &Expr| if is_stringy(operand.ty()) { Coercion::Implicit } else { Coercion::Assignment };
            for operand in &mut operands {
                let how = how(operand);
                *operand = coerce(operand.take(), Type::Text, how)?;
            }
            vec![Type::Text; 2]
        }
        ("@?" | "@@", [left, _]) if *left == Type::of(Kind::Jsonb) => return Err(Error::unsupported("jsonpath")),
        ("+" | "-" | "*" | "/", &[left, right]) if mixes_real(left, right) => vec![Type::Float8; 2],
        (_, &[Type::Unknown, known] | &[known, Type::Unknown])
            if library::named(symbol).any(|function| {
                function.overload().parameters == [known.base(); 2]
                    || known.element().is_some() && function.overload().parameters == [ANY_ARRAY; 2]
            }) =>
        {
            vec![known; 2]
        }
        (_, &[ty]) if symbol.starts_with("IS ") && !matches!(ty, Type::Bool | Type::Unknown) => {
            bail!(DATATYPE_MISMATCH, "argument of {symbol} must be type boolean, not type {}", ty.base());
        }
        _ => types.clone(),
    };
    let (function, parameters, result) = find(symbol, &assumed).map_err(|why| no_operator(why, symbol, &types))?;
    Ok(Expr::Call(function, to_parameters(operands, &parameters)?, result))
}

fn is_stringy(ty: Type) -> bool {
    ty.is_text() || ty == Type::Unknown
}

/// `||` turns the other operand into text, unless that operand's type has an operator of its own for the pair.
fn joins_as_text(left: Type, right: Type) -> bool {
    let has_own = |ty: Type, other: Type| {
        ty.element().is_some()
            || ty.kind() == Kind::Opaque
            || other == Type::Unknown && matches!(ty.kind(), Kind::Jsonb | Kind::Bytea)
    };
    (is_stringy(left) || is_stringy(right)) && !has_own(left, right) && !has_own(right, left)
}

fn comparison_named(symbol: &str) -> Option<Comparison> {
    use Comparison::*;
    let symbol = if symbol == "!=" { "<>" } else { symbol };
    [Eq, NotEq, Lt, LtEq, Gt, GtEq, DistinctFrom, NotDistinctFrom].into_iter().find(|each| each.symbol() == symbol)
}

/// A `real` with any other number is computed in `double precision`.
fn mixes_real(left: Type, right: Type) -> bool {
    left.is_number() && right.is_number() && (left == Type::Float4) != (right == Type::Float4)
}

/// The type in which two types are compared.
fn comparison_type(symbol: &str, left: Type, right: Type) -> Result<Type> {
    let (a, b) = match (left.base(), right.base()) {
        (Type::Unknown, known) | (known, Type::Unknown) => (known, known),
        both => both,
    };
    Ok(match (a, b) {
        _ if a.category() != b.category() || !a.definition().is_ordered => {
            return Err(no_operator(Failure::NoMatch, symbol, &[left, right]));
        }
        (Type::Array(..) | Type::Other(..), _) => {
            a.check_comparable("equality")?;
            let is_alike = a == b || a.kind() == Kind::Record && b.kind() == Kind::Record;
            return common_type("", &[a, b])
                .ok()
                .filter(|_| is_alike)
                .ok_or_else(|| no_operator(Failure::NoMatch, symbol, &[left, right]));
        }
        (Type::Char(_), Type::Char(_) | Type::Varchar(_)) | (Type::Varchar(_), Type::Char(_)) => Type::Char(None),
        _ if a.is_text() || a == Type::Unknown => Type::Text,
        _ if mixes_real(a, b) => Type::Float8,
        _ if rank(a) < rank(b) => b,
        _ => a,
    })
}

/// The overload of this name that suits the arguments, the type of each of its parameters, and that of its result.
fn find(name: &str, arguments: &[Type]) -> Result<(Function, Vec<Type>, Type), Failure> {
    let mut candidates: Vec<_> = library::named(name).filter_map(|function| instantiate(function, arguments)).collect();
    let chosen = choose(&candidates.iter().map(|candidate| &candidate.1[..]).collect::<Vec<_>>(), arguments)?;
    Ok(candidates.swap_remove(chosen))
}

/// Gives a polymorphic overload the types of these arguments, if they agree on a type of element.
fn instantiate(function: Function, arguments: &[Type]) -> Option<(Function, Vec<Type>, Type)> {
    let (mut parameters, mut elements) = (function.overload().parameters_for(arguments.len()), Vec::new());
    for (&parameter, &argument) in parameters.iter().zip(arguments).filter(|(_, argument)| **argument != Type::Unknown)
    {
        match parameter {
            ANY_ARRAY => elements.push(argument.element()?.base()),
            ELEMENT => elements.push(argument.element().is_none().then(|| argument.base())?),
            _ => {}
        }
    }
    // Without any known type, an operator is left to its other overloads.
    if elements.is_empty() && !parameters.contains(&ELEMENT)
        || elements.is_empty() && !function.name().starts_with(char::is_alphabetic)
    {
        let is_open = parameters.contains(&ANY_ARRAY) && !function.name().starts_with(char::is_alphabetic);
        return (!is_open).then_some((function, parameters, function.overload().result));
    }
    let element = common_type("", &elements).ok()?;
    let actual = |ty: Type| match ty {
        ANY_ARRAY => element.array(),
        ELEMENT => element,
        _ => ty,
    };
    parameters.iter_mut().for_each(|parameter| *parameter = actual(*parameter));
    Some((function, parameters, actual(function.overload().result)))
}

/// The type of what an overload's kernel gives.
fn kernel_type(function: Function, result: Type, arguments: &[Type]) -> Result<Type> {
    let overload = function.overload();
    let ty = match overload.columns {
        _ if overload.takes_result_type => {
            arguments.first().copied().filter(|ty| ty.fields().is_some()).unwrap_or(Type::of(Kind::Record))
        }
        [] => result,
        columns => Type::record(columns.iter().map(|(name, ty)| (name.to_string(), *ty)).collect())?,
    };
    Ok(if overload.returns_set { ty.array() } else { ty })
}

/// Builds a call of a scalar function, `coalesce`, `nullif`, `greatest`, `least`, `like_escape` and `extract` among them.
pub fn function(name: &str, mut arguments: Vec<Expr>) -> Result<Expr> {
    let types: Vec<Type> = arguments.iter().map(Expr::ty).collect();
    let call = |arguments: Vec<Expr>, ty: Option<Type>| {
        let (function, parameters, result) = find(name, &types).map_err(|why| no_function(why, name, &types))?;
        Ok(Expr::Call(
            function,
            to_parameters(arguments, &parameters)?,
            ty.map_or_else(|| kernel_type(function, result, &types), Ok)?,
        ))
    };
    let text = |text: &str| Expr::Literal(Value::Text(text.to_owned()), Type::Text);
    match (name, &types[..]) {
        ("coalesce" | "greatest" | "least", [_, ..]) => {
            let ty = common_type(&name.to_ascii_uppercase(), &types)?;
            if name != "coalesce" {
                ty.check_comparable("ordering")?;
            }
            let arguments = to_parameters(arguments, &vec![ty; types.len()])?;
            if name == "coalesce" { Ok(Expr::Coalesce(arguments, ty)) } else { call(arguments, Some(ty)) }
        }
        ("nullif", &[left, right]) => {
            let ty = comparison_type("=", left, right)?;
            let arguments = to_parameters(arguments, &[ty; 2])?;
            // The first operand keeps its type if PostgreSQL would not have widened it for the comparison.
            let was_widened =
                super::tree::is_mixed_operand(&Expr::Cast(Box::new(Expr::null(left)), ty, Coercion::Implicit));
            let compared = arguments[0].ty();
            coerce(call(arguments, Some(compared))?, if was_widened { left } else { compared }, Coercion::Explicit)
        }
        ("pg_typeof", [ty]) => Ok(text(&ty.base().to_string())),
        ("age", [_]) => {
            arguments.insert(0, function("current_date", Vec::new())?);
            function(name, arguments)
        }
        _ if library::named(name).next().is_some() && !name.starts_with(|c: char| c.is_ascii_uppercase()) => {
            call(arguments, None)
        }
        // A type's name may be called as a function, as in `date(ts)`.
        _ => match Type::named(name, &[]).ok() {
            Some(ty) if types.len() == 1 && ty.kind() != Kind::Opaque => {
                coerce(arguments.remove(0), ty, Coercion::Explicit)
            }
            _ if library::is_known_to_postgres(name) => Err(Error::unsupported(format_args!("function {name}"))),
            _ => Err(no_function(Failure::NoMatch, name, &types)),
        },
    }
}

pub fn is_built_in(name: &str) -> bool {
    library::named(name).next().is_some() || super::AggregateFunction::named(name).is_some()
}

/// Puts the arguments that a call names in their places, after those that it does not.
pub fn positional(name: &str, given: Vec<Expr>, named: &[(String, Expr)]) -> Result<Vec<Expr>> {
    let arrange = |function: Function| {
        let parameters = function
            .overload()
            .names
            .split(' ')
            .map(|it| it.split_once('=').map_or((it, None), |(name, default)| (name, Some(default))));
        let (mut arguments, mut left) = (given.clone(), named.len());
        for (parameter, default) in parameters.skip(given.len()) {
            if left == 0 {
                break;
            }
            let own =
                named.iter().find(|(name, _)| name == parameter).inspect(|_| left -= 1).map(|(_, value)| value.clone());
            arguments.push(own.or_else(|| Some(Expr::Literal(Value::Text(default?.into()), Type::Unknown)))?);
        }
        (left == 0).then_some(arguments)
    };
    let types: Vec<_> = given.iter().chain(named.iter().map(|(_, value)| value)).map(Expr::ty).collect();
    library::named(name).find_map(arrange).ok_or_else(|| {
        match library::named(name).all(|it| it.overload().names.is_empty()) && library::is_known_to_postgres(name) {
            true => Error::unsupported(format_args!("a named argument of function {name}")),
            false => no_function(Failure::NoMatch, name, &types),
        }
    })
}

/// The same value, with a mark of how it was written: with `COLLATE`, or as a comparison of a `ROW`. A shard is not sent these.
/// `WIN1252` instead makes a sort key of it.
pub fn marked(mark: &str, expr: Expr) -> Expr {
    let ty = expr.ty();
    syntax_call(mark, vec![expr], ty)
}

/// Calls one of the functions that stand for syntax. Their names are in capitals, and no query can call them.
pub fn syntax_call(name: &str, arguments: Vec<Expr>, ty: Type) -> Expr {
    Expr::Call(library::named(name).next().expect("the library has the function"), arguments, ty)
}

/// Builds `value IN (list)`. As in PostgreSQL, its constants are brought to one type and searched together.
pub fn in_list(value: Expr, list: Vec<Expr>) -> Result<Expr> {
    let fold = |item: Expr| if item.columns().is_empty() { item.clone().simplify().unwrap_or(item) } else { item };
    let (constants, mut others): (Vec<Expr>, Vec<Expr>) =
        list.into_iter().map(fold).partition(|item| item.as_literal().is_some());
    let types: Vec<Type> = std::iter::once(&value).chain(&constants).map(|item| item.ty().base()).collect();
    let mut alternatives = Vec::new();
    match common_type("IN", &types) {
        Ok(common) if constants.len() > 1 => {
            let ty = comparison_type("=", value.ty(), common)?;
            let mut values = Vec::new();
            for constant in constants {
                match coerce(coerce(constant, common, Coercion::Implicit)?, ty, Coercion::Implicit)? {
                    Expr::Literal(value, _) => values.push(value),
                    other => others.push(other),
                }
            }
            alternatives.push(Expr::InList(Box::new(coerce(value.clone(), ty, Coercion::Implicit)?), values));
        }
        _ => drop(others.splice(..0, constants)),
    }
    for other in others {
        alternatives.push(operator("=", vec![value.clone(), other])?);
    }
    Ok(Expr::any(alternatives).unwrap_or(Expr::boolean(false)))
}

/// A numeric literal, in the first of `integer`, `bigint` and `numeric` that holds it.
pub fn number(text: &str) -> Result<Expr> {
    if !text.contains('.') {
        for ty in [Type::Int4, Type::Int8] {
            if let Ok(value) = Value::parse(text, ty) {
                return Ok(Expr::Literal(value, ty));
            }
        }
    }
    Ok(Expr::Literal(Value::Numeric(Numeric::parse(text)?), Type::Numeric(None)))
}
