//! There is no array type, but an array that is written out can stand for a list of values.

use sqlparser::ast::{self, Expr as Syntax};

use super::Binder;
use super::expr::{argument_of, integer, unify, untyped};
use super::heading::without_parentheses;
use crate::expr::{Coercion, Expr, coerce, operator};
use crate::sql::parse::resolve_type;
use crate::types::{Error, Result, SqlState, Type};

impl Binder<'_> {
    /// The members of `ARRAY[1, 2]`, `'{1,2}'` or `'{1,2}'::int[]`.
    pub(super) fn array(&mut self, syntax: &Syntax) -> Result<Vec<Expr>> {
        let (syntax, ty) = match without_parentheses(syntax) {
            Syntax::Cast {
                expr, data_type: ast::DataType::Array(ast::ArrayElemTypeDef::SquareBracket(ty, _)), ..
            } => (without_parentheses(expr), Some(resolve_type(ty)?)),
            other => (other, None),
        };
        let members = match syntax {
            Syntax::Array(array) => self.exprs(&array.elem.iter().collect::<Vec<_>>())?,
            Syntax::Value(ast::ValueWithSpan { value: ast::Value::SingleQuotedString(text), .. }) => parse_array(text)?,
            _ => return Err(Error::unsupported("an array that is not written out")),
        };
        match ty {
            Some(ty) => members.into_iter().map(|member| coerce(member, ty, Coercion::Explicit)).collect(),
            None if matches!(syntax, Syntax::Array(_)) && !members.is_empty() => Ok(unify("ARRAY", members)?.0),
            None => Ok(members),
        }
    }

    pub(super) fn subscript(&mut self, array: &Syntax, accesses: &[ast::AccessExpr]) -> Result<Expr> {
        let [ast::AccessExpr::Subscript(ast::Subscript::Index { index })] = accesses else {
            return Err(Error::unsupported("a slice, or a field of a value,"));
        };
        let members = self.array(array)?;
        let index = argument_of("an array subscript", self.expr(index)?, Type::Int4)?;
        let index = self.once(index)?;
        self.choose(members, &index)
    }

    /// The member at a position that counts from 1, or NULL.
    pub(super) fn choose(&mut self, mut members: Vec<Expr>, index: &Expr) -> Result<Expr> {
        members.insert(0, Expr::null(Type::Unknown));
        let (mut members, ty) = unify("ARRAY", members)?;
        let otherwise = Box::new(members.remove(0));
        if members.is_empty() {
            return Ok(*otherwise);
        }
        let branch = |(member, number)| Ok((operator("=", vec![self.copy(index)?, integer(number)])?, member));
        Ok(Expr::Case { branches: members.into_iter().zip(1..).map(branch).collect::<Result<_>>()?, otherwise, ty })
    }
}

/// Reads an array of one dimension in its text form.
fn parse_array(text: &str) -> Result<Vec<Expr>> {
    let malformed =
        || Error::new(SqlState::INVALID_TEXT_REPRESENTATION, format!("malformed array literal: \"{text}\""));
    let inner = text.trim().strip_prefix('{').and_then(|text| text.strip_suffix('}')).ok_or_else(malformed)?;
    let (mut members, mut characters) = (Vec::new(), inner.trim().chars().peekable());
    while characters.peek().is_some() {
        while characters.next_if(char::is_ascii_whitespace).is_some() {}
        let (quoted, mut member) = (characters.next_if_eq(&'"').is_some(), String::new());
        while let Some(c) = characters.next_if(|c| *c != if quoted { '"' } else { ',' }) {
            match c {
                '\\' => member.push(characters.next().ok_or_else(malformed)?),
                '{' if !quoted => return Err(Error::unsupported("an array of several dimensions")),
                '}' | '"' if !quoted => return Err(malformed()),
                _ => member.push(c),
            }
        }
        members.push(match member.trim_end() {
            _ if quoted => characters.next().map(|_| untyped(&member)).ok_or_else(malformed)?,
            "" => return Err(malformed()),
            word if word.eq_ignore_ascii_case("null") => Expr::null(Type::Unknown),
            word => untyped(word),
        });
        while characters.next_if(char::is_ascii_whitespace).is_some() {}
        if characters.next().is_some_and(|after| after != ',' || characters.peek().is_none()) {
            return Err(malformed());
        }
    }
    Ok(members)
}
