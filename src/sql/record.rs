//! Rows as values: `ROW(…)`, a whole row of a table, and the fields of either.

use fanin_syntax::Span;
use fanin_syntax::ast::{self, ExprKind as Syntax, Name};

use super::Binder;
use super::expr::{integer, typed};
use crate::bail;
use crate::expr::{Coercion, Expr, coerce, syntax_call};
use crate::types::{Declaration, Kind, Record, Result, Type};

/// A row of these fields. `name` is that of its table, or `record`.
pub fn record(name: &str, fields: Vec<(String, Expr)>) -> Result<Expr> {
    let (names, values): (Vec<_>, Vec<_>) = fields.into_iter().unzip();
    let values: Vec<_> = values.into_iter().map(typed).collect::<Result<_>>()?;
    let ty = row_type(name, names.into_iter().zip(values.iter().map(|value| value.ty().base())).collect())?;
    Ok(record_of(ty, values))
}

pub fn row_type(name: &str, fields: Vec<(String, Type)>) -> Result<Type> {
    Declaration { name: name.into(), fields, ..Declaration::default() }.into_type(Kind::Record)
}

pub fn record_of(ty: Type, values: Vec<Expr>) -> Expr {
    if values.is_empty() { Expr::Literal(Record(Vec::new()).store(ty), ty) } else { syntax_call("RECORD", values, ty) }
}

/// A row whose fields are called `f1`, `f2` and so on.
pub fn anonymous(members: Vec<Expr>) -> Result<Expr> {
    record("record", (1..).map(|number| format!("f{number}")).zip(members).collect())
}

/// Casts each member to its field of a composite type, so that a string is read as that field's type.
pub fn conform(members: Vec<Expr>, ty: Type, how: Coercion) -> Result<Expr> {
    let fields = ty.fields().unwrap_or_default();
    if members.len() != fields.len() {
        bail!(CANNOT_COERCE, "cannot cast type record to {ty}");
    }
    Ok(record_of(
        ty,
        members.into_iter().zip(fields).map(|(member, field)| coerce(member, field.1, how)).collect::<Result<_>>()?,
    ))
}

/// Each field of a value, with its name.
pub fn fields_of(value: &Expr) -> Result<Vec<(String, Expr)>> {
    let Some(fields) = value.ty().fields() else {
        bail!(WRONG_OBJECT_TYPE, "type {} is not composite", value.ty().base())
    };
    let field = |(position, (name, ty)): (usize, &(String, Type))| {
        (
            name.clone(),
            match value.as_call("RECORD") {
                Some(members) => members[position].clone(),
                None => syntax_call("FIELD", vec![value.clone(), integer(position)], ty.plain()),
            },
        )
    };
    Ok(fields.iter().enumerate().map(field).collect())
}

pub fn field(value: &Expr, name: &Name) -> Result<Expr> {
    match fields_of(value)?.into_iter().find(|(own, _)| *own == name.text) {
        Some((_, field)) => Ok(field),
        None => bail!(UNDEFINED_COLUMN, "column \"{}\" not found in data type {}", name.text, value.ty()),
    }
}

impl Binder<'_> {
    /// The columns that `*`, `t.*` or `(a).*` stands for; `None` for any other expression.
    pub(super) fn expand_star(&mut self, syntax: &ast::Expr) -> Result<Option<Vec<(String, Expr)>>> {
        match &syntax.value {
            Syntax::Star(qualifier) => self.expand(qualifier, syntax.span).map(Some),
            Syntax::Field(whole, None) => {
                let value = self.expr(whole)?;
                (0..value.ty().fields().map_or(0, <[_]>::len)).try_for_each(|_| self.copy(&value).map(drop))?;
                fields_of(&value).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// The members of a row or of a list of values, in which a star stands for several.
    pub(super) fn members(&mut self, written: &[ast::Expr]) -> Result<Vec<Expr>> {
        let mut members = Vec::new();
        for syntax in written {
            match self.expand_star(syntax)? {
                Some(columns) => members.extend(columns.into_iter().map(|(_, value)| value)),
                None => members.push(self.expr(syntax)?),
            }
        }
        Ok(members)
    }

    /// `t` or `t.*` as one value. Above an outer join it must be computed below that, or it would never be NULL.
    pub(super) fn whole_row(&mut self, qualifier: &[Name], at: Span) -> Result<Expr> {
        let (columns, (depth, item)) = (self.expand(qualifier, at)?, self.find_item(qualifier, at)?);
        let (name, type_name, computed) = (item.name.clone().unwrap_or_default(), item.table.clone(), item.row.clone());
        match computed {
            Some(row) => {
                self.note(depth, &row, format!("{name}.*"), at);
                Ok(row)
            }
            None => {
                self.wanted.whole_rows.insert(name);
                record(type_name.as_deref().unwrap_or("record"), columns)
            }
        }
    }
}
