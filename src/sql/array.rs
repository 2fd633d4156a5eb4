//! The syntax of arrays: `ARRAY[…]`, subscripts, and ANY and ALL over an array.

use fanin_syntax::ast::{self, ExprKind as Syntax, Subscript};

use super::Binder;
use super::compare::{all_of, any_of};
use super::expr::{argument_of, negate_if, not, text, unify};
use crate::bail;
use crate::expr::{Coercion, Expr, can_coerce, coerce, in_list, operator, syntax_call};
use crate::types::{Array, Kind, Result, Type, Value};

/// A part of an array or of a `jsonb`: the functions that read it and replace it, their subscripts, and its type.
pub struct Selection {
    pub read: &'static str,
    pub write: &'static str,
    pub subscripts: Vec<Expr>,
    pub ty: Type,
}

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
            Some(ty) if members.is_empty() => return Ok(Expr::Literal(Array::default().store(ty), ty.plain())),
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
        Ok(syntax_call("ARRAY", members, ty.array().plain()))
    }

    pub(super) fn subscripts(&mut self, whole: &ast::Expr, subscripts: &[Subscript]) -> Result<Expr> {
        let whole = self.expr(whole)?;
        let Selection { read, subscripts, ty, .. } = self.selection(whole.ty(), subscripts)?;
        Ok(syntax_call(read, [vec![whole], subscripts].concat(), ty))
    }

    pub(super) fn selection(&mut self, ty: Type, written: &[Subscript]) -> Result<Selection> {
        let (is_slice, mut subscripts) =
            (written.iter().any(|subscript| matches!(subscript, Subscript::Slice(..))), Vec::new());
        let (read, write, part) = match ty.element() {
            Some(_) if written.len() > 6 => bail!(
                PROGRAM_LIMIT_EXCEEDED,
                "number of array dimensions ({}) exceeds the maximum allowed (6)",
                written.len()
            ),
            Some(_) if is_slice => ("SLICE", "SET SLICE", ty),
            Some(element) => ("SUBSCRIPT", "SET ELEMENT", element),
            None if ty.kind() == Kind::Jsonb && !is_slice => ("JSON SUBSCRIPT", "JSON ASSIGN", ty),
            None => {
                ty.check_known()?;
                bail!(DATATYPE_MISMATCH, "cannot subscript type {} in this way", ty.base())
            }
        };
        for subscript in written {
            let ends = match subscript {
                Subscript::Slice(first, last) => vec![(first.as_ref(), i64::MIN), (last.as_ref(), i64::MAX)],
                Subscript::Index(last) if is_slice => vec![(None, 1), (Some(last), 0)],
                Subscript::Index(only) => vec![(Some(only), 0)],
            };
            for (end, default) in ends {
                subscripts.push(match end.map(|end| self.expr(end)).transpose()? {
                    None => Expr::Literal(Value::Int(default), Type::Int8),
                    Some(key) if ty.element().is_none() => {
                        if !can_coerce(key.ty(), Type::Text, Coercion::Implicit)
                            && !can_coerce(key.ty(), Type::Int4, Coercion::Implicit)
                        {
                            bail!(
                                DATATYPE_MISMATCH,
                                "a jsonb subscript must be an integer or text, not {}",
                                key.ty().base()
                            );
                        }
                        coerce(key, Type::Text, Coercion::Assignment)?
                    }
                    Some(index) => argument_of("an array subscript", index, Type::Int4)?,
                });
            }
        }
        Ok(Selection { read, write, subscripts, ty: part })
    }

    /// `subject op ANY (array)`, or else ALL. Known elements are tested one by one, which the planner can prune with.
    pub(super) fn any_element(&mut self, subject: Expr, symbol: &str, all: bool, array: Expr) -> Result<Expr> {
        let members = match known_elements(array)? {
            Ok(members) => members,
            Err(array) => {
                return search(subject.clone(), symbol, all, array.clone())?
                    .map_or_else(|| self.any_unnested(subject, symbol, all, array), Ok);
            }
        };
        match (symbol, all) {
            ("=", false) if !members.is_empty() => in_list(subject, members),
            ("<>", true) if !members.is_empty() => in_list(subject, members).map(not),
            _ => {
                let tests = members.into_iter().map(|member| {
                    let test = operator(symbol, vec![self.copy(&subject)?, member])?;
                    argument_of("ANY or ALL", self.with_case(test)?, Type::Bool)
                });
                tests.collect::<Result<_>>().map(if all { all_of } else { any_of })
            }
        }
    }
}

/// The elements of an array that is written out, or else the array itself.
pub fn known_elements(array: Expr) -> Result<Result<Vec<Expr>, Expr>> {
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
/// `None` if the operator is no comparison.
fn search(subject: Expr, symbol: &str, all: bool, array: Expr) -> Result<Option<Expr>> {
    let Some(element) = array.ty().element() else {
        bail!(WRONG_OBJECT_TYPE, "op ANY/ALL (array) requires array on right side")
    };
    let Expr::Compare(comparison, subject, _) = operator(symbol, vec![subject, Expr::null(element)])? else {
        return Ok(None);
    };
    let array = coerce(array, subject.ty().base().array(), Coercion::Implicit)?;
    let symbol = text(if all { comparison.negated() } else { comparison }.symbol());
    Ok(Some(negate_if(all, syntax_call("ANY", vec![*subject, array, symbol], Type::Bool))))
}
