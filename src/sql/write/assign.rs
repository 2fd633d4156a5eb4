//! Gives columns their values: those that INSERT lists and UPDATE sets, and defaults for the rest.

use fanin_syntax::Span;
use fanin_syntax::ast::{self, Assignment, ExprKind as Syntax, Insert, Part, WrittenColumn};

use super::repeated;
use super::target::Target;
use crate::bail;
use crate::catalog::{Catalog, Generation, TableColumn};
use crate::expr::{Coercion, Expr, can_coerce, coerce, syntax_call};
use crate::sql::array::Selection;
use crate::sql::record::{conform, field, fields_of, record_of};
use crate::sql::{At, Binder, Clause, fail};
use crate::types::{Error, Kind, Result, SqlState, Type, Value};

/// Casts a value for storing in a column.
pub fn assign(value: Expr, column: &TableColumn) -> Result<Expr> {
    cast_for(value, column.declared, &column.name)
}

fn cast_for(value: Expr, ty: Type, column: &str) -> Result<Expr> {
    if let Some(members) = value.as_call("RECORD").filter(|_| ty.fields().is_some()) {
        // The strings of `ROW(…)` became text only because their types were not known yet.
        let untyped = |member: &Expr| match member {
            Expr::Literal(text, Type::Text) => Expr::Literal(text.clone(), Type::Unknown),
            _ => member.clone(),
        };
        return conform(members.iter().map(untyped).collect(), ty, Coercion::Assignment);
    } else if let Expr::Literal(Value::Int(number @ 0..), Type::Int4 | Type::Int8) = value
        && ty.kind() == Kind::Opaque
        && ty.to_string() == "oid"
    {
        // Of the types that fanin only stores, this is the one that pg_dump writes without quotes.
        return coerce(Expr::Literal(Value::Text(number.to_string()), Type::Unknown), ty, Coercion::Assignment);
    } else if !can_coerce(value.ty(), ty, Coercion::Assignment) {
        ty.check_known()?;
        let message =
            format!("column \"{column}\" is of type {} but expression is of type {}", ty.base(), value.ty().base());
        return Err(Error::new(SqlState::DATATYPE_MISMATCH, message)
            .with_hint("You will need to rewrite or cast the expression."));
    }
    coerce(value, ty, Coercion::Assignment)
}

/// A generated column is NULL until the writer computes it.
pub fn default_of(catalog: &Catalog, column: &TableColumn) -> Expr {
    let own = column.default.clone().filter(|_| column.generation != Some(Generation::Computed));
    own.or_else(|| catalog.domains(column.domain).into_iter().rev().find_map(|(_, domain)| domain.default.clone()))
        .unwrap_or(Expr::null(column.ty))
}

impl Binder<'_> {
    /// A value for a column. It may be a string that is cast to a type that fanin lacks, since it is only stored.
    pub(in crate::sql) fn stored_value(&mut self, syntax: &ast::Expr) -> Result<Expr> {
        match &syntax.value {
            Syntax::Cast(text, ty)
                if matches!(text.value, Syntax::String(_) | Syntax::Null)
                    && self.context.resolve_type(ty).is_ok_and(|ty| ty.kind() == Kind::Opaque) =>
            {
                self.expr(text)
            }
            _ => self.expr(syntax),
        }
    }

    /// A whole row, from the values that an INSERT gives. DEFAULT is `None`.
    pub(super) fn new_row(
        &mut self,
        target: &Target,
        insert: &Insert,
        given: Vec<(Option<Expr>, Span)>,
    ) -> Result<Vec<Expr>> {
        if given.len() > if insert.columns.is_empty() { target.columns.len() } else { insert.columns.len() } {
            bail!(SYNTAX_ERROR, "INSERT has more expressions than target columns");
        } else if let Some(extra) = insert.columns.get(given.len()) {
            return fail(SqlState::SYNTAX_ERROR, extra.name.span, "INSERT has more target columns than expressions");
        }
        let (columns, mut row) = (&target.table.columns, vec![None; target.table.columns.len()]);
        for (number, (value, at)) in given.into_iter().enumerate() {
            let (position, path) =
                match (insert.columns.get(number), &target.columns[number.min(target.columns.len() - 1)]) {
                    (Some(written), _) => (target.position(&written.name)?, &written.path[..]),
                    (None, (_, Some(position))) => (*position, &[][..]),
                    (None, (name, None)) => (target.position(&ast::Name { text: name.clone(), span: at })?, &[][..]),
                };
            let column = &columns[position];
            if let Some(written) = insert.columns.get(number).filter(|_| row[position].is_some() && path.is_empty()) {
                return repeated(&written.name);
            }
            let is_refused = matches!(
                (column.generation, insert.overriding),
                (Some(Generation::Computed), _) | (Some(Generation::Identity { always: true }), false)
            );
            if value.is_some() && is_refused {
                let mut error = Error::new(
                    SqlState::GENERATED_ALWAYS,
                    format!("cannot insert a non-DEFAULT value into column \"{}\"", column.name),
                );
                error.hint = (column.generation != Some(Generation::Computed))
                    .then(|| "Use OVERRIDING SYSTEM VALUE to override.".into());
                return Err(error);
            }
            let old = row[position].take().unwrap_or(Expr::null(column.ty));
            row[position] = Some(self.new_value(column, old, path, value).at(at)?);
        }
        Ok(row
            .into_iter()
            .zip(columns)
            .map(|(value, column)| value.unwrap_or_else(|| default_of(self.context.catalog, column)))
            .collect())
    }

    /// The whole row after SET.
    pub(super) fn updated_row(
        &mut self,
        target: &Target,
        assignments: &[Assignment],
        clause: Clause,
    ) -> Result<Vec<Expr>> {
        self.level().clause = clause;
        let (mut row, mut assigned) = (self.old_row(target), Vec::new());
        for assignment in assignments {
            let (columns, values) = match assignment {
                Assignment::One(column, value) if matches!(value.value, Syntax::Default) => {
                    (std::slice::from_ref(column), vec![(None, value.span)])
                }
                Assignment::One(column, value) => {
                    (std::slice::from_ref(column), vec![(Some(self.stored_value(value)?), value.span)])
                }
                Assignment::Several(columns, source) => {
                    (&columns[..], self.row_source(source, columns.len()).at(source.span)?)
                }
            };
            for (WrittenColumn { name, path }, (value, at)) in columns.iter().zip(values) {
                let position = target.position(name)?;
                let column = &target.table.columns[position];
                if assigned.iter().any(|&(other, was_whole)| other == position && (was_whole || path.is_empty())) {
                    return fail(
                        SqlState::SYNTAX_ERROR,
                        name.span,
                        format!("multiple assignments to same column \"{}\"", name.text),
                    );
                } else if value.is_some()
                    && matches!(column.generation, Some(Generation::Computed | Generation::Identity { always: true }))
                {
                    return fail(
                        SqlState::GENERATED_ALWAYS,
                        name.span,
                        format!("column \"{}\" can only be updated to DEFAULT", name.text),
                    );
                }
                assigned.push((position, path.is_empty()));
                row[position] = self.new_value(column, row[position].clone(), path, value).at(at)?;
            }
        }
        Ok(row)
    }

    /// What follows `SET (a, b) =`.
    fn row_source(&mut self, source: &ast::Expr, count: usize) -> Result<Vec<(Option<Expr>, Span)>> {
        let values = match &source.value {
            Syntax::Row(members) => self.listed_values(members)?,
            Syntax::Subquery(query) => fields_of(&self.row_subquery(query)?)?
                .into_iter()
                .map(|(_, value)| (Some(value), source.span))
                .collect(),
            _ => bail!(
                FEATURE_NOT_SUPPORTED,
                "source for a multiple-column UPDATE item must be a sub-SELECT or ROW() expression"
            ),
        };
        if values.len() != count {
            bail!(SYNTAX_ERROR, "number of columns does not match number of values");
        }
        Ok(values)
    }

    fn new_value(&mut self, column: &TableColumn, old: Expr, path: &[Part], value: Option<Expr>) -> Result<Expr> {
        match value {
            Some(value) => self.replace_part(old, column.declared, path, value, &column.name),
            None if path.is_empty() => Ok(default_of(self.context.catalog, column)),
            None => bail!(FEATURE_NOT_SUPPORTED, "cannot set a part of a column to DEFAULT"),
        }
    }

    /// `whole`, with `value` in the part that the path leads to.
    fn replace_part(&mut self, whole: Expr, ty: Type, path: &[Part], value: Expr, column: &str) -> Result<Expr> {
        let Some((part, rest)) = path.split_first() else { return cast_for(value, ty, column) };
        self.copy(&whole)?;
        let subscripts = match part {
            Part::Subscripts(subscripts) => subscripts,
            Part::Field(name) => {
                if ty.fields().is_none() {
                    bail!(
                        DATATYPE_MISMATCH,
                        "cannot assign to field \"{}\" of column \"{column}\" because its type {ty} is not a composite type",
                        name.text
                    );
                }
                let (old, mut fields) = (field(&whole, name)?, fields_of(&whole)?);
                let position = fields.iter().position(|(own, _)| *own == name.text).unwrap_or(0);
                fields[position].1 =
                    self.replace_part(old, ty.fields().unwrap_or_default()[position].1, rest, value, column)?;
                return Ok(record_of(ty.plain(), fields.into_iter().map(|(_, value)| value).collect()));
            }
        };
        let Selection { read, write, subscripts, ty: part_type } = self.selection(ty, subscripts)?;
        let old = syntax_call(read, [vec![whole.clone()], subscripts.clone()].concat(), part_type.plain());
        let new = self.replace_part(old, part_type, rest, value, column)?;
        Ok(syntax_call(write, [vec![whole, new], subscripts].concat(), ty.plain()))
    }
}
