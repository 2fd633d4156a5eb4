//! The functions that name a sequence. The name is looked up when the call is bound, so it must be a constant.

use fanin_syntax::ast::{self, Call, ExprKind as Syntax, QualifiedName};

use super::expr::{argument_of, text};
use super::names::missing;
use super::{At, Binder, Context};
use crate::bail;
use crate::catalog::Relation;
use crate::expr::{Expr, quote_ident};
use crate::types::{Error, Result, Type, Value};

impl<'a> Context<'a> {
    /// The relation that a string names, as the type `regclass` reads it.
    pub fn regclass(self, written: &str) -> Result<Relation<'a>> {
        let name: QualifiedName = fanin_syntax::parse_name(written)?;
        self.relation(&name).ok_or_else(|| missing(&name))
    }
}

impl<'a> Binder<'a> {
    /// The text of an argument, under any casts.
    fn constant_name(&mut self, mut syntax: &ast::Expr) -> Result<String> {
        while let Syntax::Cast(inner, _) = &syntax.value {
            syntax = inner;
        }
        match self.expr(syntax)?.simplify()? {
            Expr::Literal(Value::Text(name), _) => Ok(name),
            _ => Err(Error::unsupported("a computed name of a sequence or a table").at(syntax.span)),
        }
    }

    /// A relation as the type `regclass` prints it.
    pub(super) fn relation_label(&self, relation: Relation<'a>) -> Expr {
        if let Relation::Table(table) = relation {
            self.table_label(table)
        } else {
            text(&quote_ident(relation.name()))
        }
    }

    /// `None` if the call is of some other function.
    pub(super) fn sequence_call(&mut self, call: &Call) -> Result<Option<Expr>> {
        let (function, name, rest) = match (call.name.text.as_str(), &call.arguments[..]) {
            (function @ ("nextval" | "currval"), [name]) => (function, name, &[][..]),
            ("setval", [name, rest @ ..]) if matches!(rest.len(), 1 | 2) => ("setval", name, rest),
            ("pg_get_serial_sequence", [table, column]) => return self.serial_sequence(table, column).map(Some),
            ("to_regclass", [name]) => {
                let found = self.context.regclass(&self.constant_name(name)?);
                return Ok(Some(found.map_or(Expr::null(Type::Text), |relation| self.relation_label(relation))));
            }
            _ => return Ok(None),
        };
        let written = self.constant_name(name)?;
        let Relation::Sequence(sequence) = self.context.regclass(&written).at(name.span)? else {
            bail!(WRONG_OBJECT_TYPE, "\"{written}\" is not a sequence")
        };
        let given = self.exprs(rest)?.into_iter().chain((rest.len() == 1).then(|| Expr::boolean(true)));
        let arguments = given
            .zip([Type::Int8, Type::Bool])
            .map(|(argument, ty)| argument_of(function, argument, ty))
            .collect::<Result<_>>()?;
        Ok(Some(sequence.call(&function.to_ascii_uppercase(), arguments)))
    }

    fn serial_sequence(&mut self, table: &ast::Expr, column: &ast::Expr) -> Result<Expr> {
        let (name, column) = (self.constant_name(table)?, self.constant_name(column)?);
        let Relation::Table(table) = self.context.regclass(&name)? else {
            bail!(WRONG_OBJECT_TYPE, "\"{name}\" is not a table")
        };
        let Some(position) = table.position(&column) else {
            bail!(UNDEFINED_COLUMN, "column \"{column}\" of relation \"{}\" does not exist", table.name)
        };
        let sequence = table.columns[position].sequence.map(|id| self.context.catalog.sequence(id)).transpose()?;
        Ok(sequence.map_or(Expr::null(Type::Text), |it| {
            text(&format!("{}.{}", quote_ident(&it.schema), quote_ident(&it.name)))
        }))
    }
}
