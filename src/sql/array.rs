//! The syntax of arrays: `ARRAY[…]`, subscripts, and ANY and ALL over an array.

use fanin_syntax::ast::{self, ExprKind as Syntax, Subscript};

use super::Binder;
use super::compare::{all_of, any_of};
use super::expr::{argument_of, negate_if, not, text, unify};
use crate::bail;
use crate::expr::{Coercion, Expr, coerce, in_list, operator, syntax_call};
use crate::types::{Array, Error, Result, Type};

impl Binder<'_> {
    /// `ARRAY[1, 2]`. A cast around it gives the type, which also lets it be empty.
    pub(super) fn array(&mut self, written: &[ast::Expr], wanted: Option<Type>) -> Result<Expr> {
        self.descend(1)?;
        let mut member = |syntax: &ast::Expr| match &syntax.value {
            Syntax::Array(inner) => self.array(inner, wanted),
            _ => self.expr(syntax),
        };
        let members: Vec<_> = written.iter().map(&mut member).collect::<Result<_>>()?;
        self.depth -= 1;
        let is_nested = members.iter().any(|member| member.ty().element().is_some());
        let (members, ty) = match wanted {
            Some(ty) if members.is_empty() => return Ok(Expr::Literal(Array::default().store(ty), ty)),
            None if members.is_empty() => bail!(INDETERMINATE_DATATYPE, "cannot determine type of empty array"),
            Some(ty) => {
                let each = ty.element().filter(|_| !is_nested).unwrap_or(ty);
                (
                    members
                        .into_iter()
                        .map(|member| coerce(member, each, Coercion::Explicit))
                        .collect::<Result<_>>()?,
                    ty,
                )
            }
            None => unify("ARRAY", members)?,
        };
        Ok(syntax_call("ARRAY", members, ty.array()))
    }

    pub(super) fn subscripts(&mut self, array: &ast::Expr, subscripts: &[Subscript]) -> Result<Expr> {
        let mut arguments = vec![self.expr(array)?];
        let ty = arguments[0].ty();
        let Some(element) = ty.element() else {
            bail!(DATATYPE_MISMATCH, "cannot subscript type {} because it does not support subscripting", ty.base())
        };
        for subscript in subscripts {
            let Subscript::Index(index) = subscript else { return Err(Error::unsupported("a slice of an array")) };
            arguments.push(argument_of("an array subscript", self.expr(index)?, Type::Int4)?);
        }
        Ok(syntax_call("SUBSCRIPT", arguments, element))
    }

    /// `subject op ANY (array)`, or else ALL. Known elements are tested one by one, which the planner can prune with.
    pub(super) fn any_element(&mut self, subject: Expr, symbol: &str, all: bool, array: Expr) -> Result<Expr> {
        let members = match known_elements(array)? {
            Ok(members) => members,
            Err(array) => return search(subject, symbol, all, array),
        };
        match (symbol, all) {
            ("=", false) if !members.is_empty() => in_list(subject, members),
            ("<>", true) if !members.is_empty() => in_list(subject, members).map(not),
            _ => {
                let tests = members.into_iter().map(|member| operator(symbol, vec![self.copy(&subject)?, member]));
                tests.collect::<Result<_>>().map(if all { all_of } else { any_of })
            }
        }
    }
}

/// The elements of an array that is written out, or else the array itself.
fn known_elements(array: Expr) -> Result<Result<Vec<Expr>, Expr>> {
    let (stored, element) = match array {
        Expr::Call(function, members, _) if function.name() == "ARRAY" && members[0].ty().element().is_none() => {
            return Ok(Ok(members));
        }
        // The elements of a bare string take their type from the comparison.
        Expr::Literal(_, Type::Unknown) => (coerce(array, Type::Text.array(), Coercion::Implicit)?, Type::Unknown),
        Expr::Literal(_, ty) => (array, ty.element().unwrap_or(ty)),
        _ => return Ok(Err(array)),
    };
    Ok(match &stored {
        Expr::Literal(value, ty) if !value.is_null() && ty.element().is_some() => {
            Ok(Array::load(value, *ty)?.elements.into_iter().map(|value| Expr::Literal(value, element)).collect())
        }
        _ if element == Type::Unknown => Ok(vec![Expr::null(element)]),
        _ => Err(stored),
    })
}

/// ALL holds if the opposite comparison holds for no element.
fn search(subject: Expr, symbol: &str, all: bool, array: Expr) -> Result<Expr> {
    let Some(element) = array.ty().element() else {
        bail!(WRONG_OBJECT_TYPE, "op ANY/ALL (array) requires array on right side")
    };
    let Expr::Compare(comparison, subject, _) = operator(symbol, vec![subject, Expr::null(element)])? else {
        return Err(Error::unsupported(format!("{symbol} with ANY or ALL of an array that is not written out")));
    };
    let array = coerce(array, subject.ty().base().array(), Coercion::Implicit)?;
    let symbol = text(if all { comparison.negated() } else { comparison }.symbol());
    Ok(negate_if(all, syntax_call("ANY", vec![*subject, array, symbol], Type::Bool)))
}
