//! The names of types, and constants such as `timestamp with time zone '2025-01-01'`.

use super::Parser;
use crate::ast::{Expr, ExprKind, Name, QualifiedName, TypeName};
use crate::keywords::Class;
use crate::lexer::Kind;
use crate::{Error, Result};

/// The standard's spellings, with PostgreSQL's own names. Where one starts with another, the longer comes first.
const SPELLINGS: [(&str, &str); 28] = [
    ("bigint", "int8"),
    ("bit varying", "varbit"),
    ("bit", "bit"),
    ("boolean", "bool"),
    ("char varying", "varchar"),
    ("char", "bpchar"),
    ("character varying", "varchar"),
    ("character", "bpchar"),
    ("dec", "numeric"),
    ("decimal", "numeric"),
    ("double precision", "float8"),
    ("float", "float"),
    ("int", "int4"),
    ("integer", "int4"),
    ("interval", "interval"),
    ("json", "json"),
    ("national char varying", "varchar"),
    ("national char", "bpchar"),
    ("national character varying", "varchar"),
    ("national character", "bpchar"),
    ("nchar varying", "varchar"),
    ("nchar", "bpchar"),
    ("numeric", "numeric"),
    ("real", "float4"),
    ("smallint", "int2"),
    ("time", "time"),
    ("timestamp", "timestamp"),
    ("varchar", "varchar"),
];
const INTERVAL_FIELDS: [&str; 6] = ["year", "month", "day", "hour", "minute", "second"];

impl Parser<'_> {
    pub(super) fn type_name(&mut self) -> Result<TypeName> {
        self.eat_lacking("setof");
        let mut ty = match self.spelling() {
            Some(_) => {
                let mut ty = self.standard_type()?;
                self.interval_fields(&mut ty)?;
                if ty.modifiers.is_empty() && matches!(ty.name.text.as_str(), "bpchar" | "bit") {
                    ty.modifiers.push(1);
                }
                ty
            }
            None if self.sees_name_or(Class::FunctionName) => {
                let name = self.label().and_then(|first| self.dotted(first)).and_then(|parts| self.qualify(parts))?;
                TypeName { name, modifiers: self.modifiers()?, ..TypeName::default() }
            }
            None => return Err(self.unexpected()),
        };
        // As in PostgreSQL, the sizes and the number of dimensions are no part of the type.
        ty.is_array = self.eat("array");
        while self.eat("[") {
            if !self.sees("]") {
                self.integer()?;
            }
            self.expect("]")?;
            ty.is_array = true;
        }
        Ok(ty)
    }

    /// A field of a composite type, or a column that a function gives.
    pub(super) fn typed_column(&mut self) -> Result<(Name, TypeName)> {
        let column = (self.name()?, self.type_name()?);
        self.after("collate", Self::qualified_name).map(|_| column)
    }

    fn spelling(&self) -> Option<(&'static str, &'static str)> {
        SPELLINGS.into_iter().find(|(words, _)| self.sees(words))
    }

    fn modifiers(&mut self) -> Result<Vec<i64>> {
        // An extension's type may have words among them, as in `geometry(Point, 4326)`.
        self.optional_list(
            |parser| if parser.sees_name() { parser.name().map(|_| 0) } else { Self::modifier(&parser.expr()?) },
        )
    }

    pub(super) fn modifier(expr: &Expr) -> Result<i64> {
        let number =
            if let ExprKind::Number(text) | ExprKind::String(text) = &expr.value { text.parse().ok() } else { None };
        number.ok_or_else(|| Error::syntax("type modifiers must be simple constants or identifiers").at(expr.span))
    }

    fn standard_type(&mut self) -> Result<TypeName> {
        let (start, (words, mut name)) = (self.token.span, self.spelling().ok_or_else(|| self.unexpected())?);
        self.expect(words)?;
        let is_fixed = matches!(name, "bool" | "int2" | "int4" | "int8" | "float4" | "float8" | "json");
        let mut modifiers = if is_fixed { Vec::new() } else { self.modifiers()? };
        if name == "float" {
            name = match std::mem::take(&mut modifiers)[..] {
                [1..=24] => "float4",
                [] | [25..=53] => "float8",
                _ => {
                    return Err(
                        Error::new(b"22023", "precision for type float must be between 1 and 53 bits").at(start)
                    );
                }
            };
        }
        let has_zone = name.starts_with("time")
            && self.eat_any(&["with time zone", "without time zone"]) == Some("with time zone");
        let name = QualifiedName {
            schema: None,
            text: format!("{name}{}", if has_zone { "tz" } else { "" }),
            span: start.to(self.previous),
        };
        Ok(TypeName { name, modifiers, ..TypeName::default() })
    }

    /// `year`, `day to second(3)` and the like.
    fn interval_fields(&mut self, ty: &mut TypeName) -> Result<()> {
        if ty.name.text != "interval" || !ty.modifiers.is_empty() {
            return Ok(());
        }
        ty.fields.extend(self.eat_any(&INTERVAL_FIELDS));
        let finer: &[_] = match ty.fields[..] {
            ["year"] => &INTERVAL_FIELDS[1..2],
            ["day"] => &INTERVAL_FIELDS[3..],
            ["hour"] => &INTERVAL_FIELDS[4..],
            ["minute"] => &INTERVAL_FIELDS[5..],
            _ => &[],
        };
        if !finer.is_empty() && self.eat("to") {
            ty.fields.push(self.expect_any(finer)?);
        }
        if ty.fields.last() == Some(&"second") {
            ty.modifiers = self.modifiers()?;
        }
        Ok(())
    }

    /// Tells `time '10:00'` and `time(3) '10:00'` from a column that is called `time`.
    pub(super) fn sees_keyword_typed_string(&self) -> bool {
        self.spelling().is_some_and(|(words, _)| {
            let has_zone = || matches!(self.word(1), "with" | "without") && self.word(2) == "time";
            words.contains(' ') || self.peek(1).kind == Kind::String || self.word(1) == "(" || has_zone()
        })
    }

    pub(super) fn keyword_typed_string(&mut self) -> Result<ExprKind> {
        let mut ty = Box::new(self.standard_type()?);
        let (start, text) = (self.token.span, self.string()?);
        let text = Box::new(self.since(start, ExprKind::String(text)));
        self.interval_fields(&mut ty)?;
        Ok(ExprKind::Cast(text, ty))
    }
}
