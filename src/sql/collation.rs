//! Collations. fanin changes case as a UTF-8 locale does, but orders all text by its bytes, and says when that matters.

use fanin_syntax::ast::{self, QualifiedName};

use super::expr::{text, typed};
use super::{At, Binder, Context};
use crate::bail;
use crate::expr::{ColumnId, Expr, operator, syntax_call};
use crate::types::{Error, Result, Type};

/// Whether a collation or a locale knows only the letters of ASCII. The empty name is that of fanin's own.
fn is_ascii(name: &str) -> bool {
    matches!(name, "" | "C" | "POSIX" | "ucs_basic")
}

fn is_bytewise(name: &str) -> bool {
    is_ascii(name)
        || name.starts_with("C.")
        || name.eq_ignore_ascii_case("pg_c_utf8")
        || name.eq_ignore_ascii_case("pg_unicode_fast")
}

impl Context<'_> {
    /// The name of a collation; `None` for the database's own.
    pub fn collation(self, written: &QualifiedName) -> Result<Option<String>> {
        let name = written.text.as_str();
        let is_locale = name == "unicode"
            || name.ends_with("-x-icu")
            || name.as_bytes().get(2..4).is_some_and(|part| part[0] == b'_' && part[1].is_ascii_uppercase());
        if self.catalog.kept("nondeterministic collation", name).is_some() {
            return Err(Error::unsupported(format!("the nondeterministic collation \"{name}\"")).at(written.span));
        } else if !(name == "default"
            || is_bytewise(name)
            || is_locale
            || self.catalog.kept("collation", name).is_some())
        {
            bail!(UNDEFINED_OBJECT, "collation \"{name}\" for encoding \"UTF8\" does not exist");
        }
        Ok((name != "default").then(|| name.into()))
    }
}

impl Binder<'_> {
    pub(super) fn collate(&mut self, operand: &ast::Expr, written: &QualifiedName) -> Result<Expr> {
        let (name, value) = (self.context.collation(written).at(written.span)?, self.expr(operand)?);
        if !value.ty().is_text() && value.ty() != Type::Unknown {
            if value.ty().element().is_some_and(Type::is_text) {
                return Ok(value);
            }
            bail!(DATATYPE_MISMATCH, "collations are not supported by type {}", value.ty().base());
        }
        // A mark keeps an index from being used, so it is left only where something would read it.
        let (name, inherited) = (name.unwrap_or(self.context.connection.collate.clone()), self.collation_of(&value));
        // postgres_fdw sends a column with its own collation, but a real server's may not be the one declared.
        let catalog = self.context.catalog;
        let is_own = matches!(value, Expr::Column(..)) && inherited == Some(&name) && !catalog.has_real_server();
        if is_ascii(&name)
            && is_ascii(inherited.unwrap_or(&self.context.connection.ctype))
            && (is_own || !catalog.has_servers())
        {
            return Ok(value);
        }
        let value = typed(value)?;
        let ty = value.ty();
        Ok(syntax_call("COLLATE", vec![value, text(if name.is_empty() { "C" } else { &name })], ty))
    }

    /// That which is written in the expression, or else that of a column which it reads.
    fn collation_of<'e>(&'e self, expr: &'e Expr) -> Option<&'e str> {
        fn written(expr: &Expr) -> Option<&str> {
            match expr.as_call("COLLATE") {
                Some([_, Expr::Literal(name, _)]) => Some(name.text()),
                _ => expr.children().into_iter().find_map(written),
            }
        }
        written(expr).or_else(|| expr.columns().iter().find_map(|id| self.collations.get(id)).map(String::as_str))
    }

    /// Gives a computed column the collation of its expression.
    pub(super) fn inherit_collation(&mut self, id: ColumnId, expr: &Expr) {
        let name = expr.ty().is_text().then(|| self.collation_of(expr).map(String::from)).flatten();
        if let Some(name) = name {
            self.collations.insert(id, name);
        }
    }

    /// Notes that the answer depends on the order of this value.
    pub(super) fn note_order(&mut self, expr: &Expr) {
        if !expr.ty().element().unwrap_or(expr.ty()).is_text()
            && !matches!(expr, Expr::Compare(_, left, _) if left.ty().is_text())
        {
            return;
        }
        let name = self.collation_of(expr).unwrap_or(&self.context.connection.collate);
        if !is_bytewise(name) {
            self.notices.insert(format!(
                "fanin lacks the collation \"{name}\", and orders text by its bytes: PostgreSQL's order may differ"
            ));
        }
    }

    /// Makes `upper`, `lower`, `initcap` or ILIKE know all letters, if its collation does.
    pub(super) fn with_case(&mut self, call: Expr) -> Result<Expr> {
        let Expr::Call(function, arguments, ty) = &call else { return Ok(call) };
        let name = function.name();
        if !matches!(name, "upper" | "lower" | "initcap" | "casefold" | "~~*" | "!~~*" | "~*" | "!~*") {
            return Ok(call);
        }
        let collation = self.collation_of(&call).unwrap_or(&self.context.connection.ctype);
        let lower = |text: &Expr| syntax_call("LOWER", vec![text.clone()], Type::Text);
        match name {
            _ if is_ascii(collation) => Ok(call),
            "casefold" => Ok(lower(&arguments[0])),
            "~~*" | "!~~*" => operator(name.trim_end_matches('*'), arguments.iter().map(lower).collect()),
            "~*" | "!~*" => {
                self.notices.insert(format!(
                    "a regular expression ignores the case only of ASCII letters, unlike in the locale \"{collation}\""
                ));
                Ok(call)
            }
            _ => Ok(syntax_call(&name.to_ascii_uppercase(), arguments.clone(), *ty)),
        }
    }
}
