//! The constraints of columns and of tables, with defaults and identity.

use super::Parser;
use crate::Result;
use crate::ast::{ConstraintAttributes, Element, ForeignKey, KeyConstraint, Name, ReferentialAction, SequenceOptions};

impl Parser<'_> {
    /// Adds the next constraint of a column to `elements`. Tells whether there was one.
    pub(super) fn column_constraint(&mut self, column: &Name, elements: &mut Vec<Element>) -> Result<bool> {
        let name = self.after("constraint", Self::name)?;
        let kinds =
            ["not null", "null", "default", "generated", "collate", "check", "primary key", "unique", "references"];
        let element = match self.eat_any(&kinds) {
            None if name.is_none() => return Ok(false),
            None => return Err(self.unexpected()),
            Some(null @ ("not null" | "null")) => Element::NotNull(column.clone(), null == "not null"),
            Some("default") => Element::Default(column.clone(), Some(self.stored(Self::restricted_expr)?)),
            Some("generated") => self.generated(column)?,
            Some("collate") => Element::Collation(column.clone(), self.qualified_name()?),
            Some("check") => self.check(name)?,
            Some("references") => self.references(name, vec![column.clone()])?,
            Some(key) => self.key(name, key, Some(column))?,
        };
        elements.extend(self.with_attributes(element));
        Ok(true)
    }

    pub(super) fn table_constraint(&mut self, elements: &mut Vec<Element>) -> Result<()> {
        let name = self.after("constraint", Self::name)?;
        let element =
            match self.expect_any(&["check", "not null", "primary key", "unique", "foreign key", "exclude"])? {
                "check" => self.check(name)?,
                "not null" => Element::NotNull(self.name()?, true),
                "foreign key" => {
                    let columns = self.key_columns()?;
                    self.expect("references").and_then(|()| self.references(name, columns))?
                }
                "exclude" => self.exclusion().map(|()| Element::Exclusion(name))?,
                key => self.key(name, key, None)?,
            };
        elements.extend(self.with_attributes(element));
        Ok(())
    }

    /// `None` if the constraint is NOT ENFORCED.
    fn with_attributes(&mut self, mut element: Element) -> Option<Element> {
        let words = [
            "deferrable",
            "not deferrable",
            "initially deferred",
            "initially immediate",
            "not valid",
            "enforced",
            "not enforced",
            "no inherit",
        ];
        let mut attributes = ConstraintAttributes::default();
        while let Some(attribute) = self.eat_any(&words) {
            attributes.deferrable |= matches!(attribute, "deferrable" | "initially deferred");
            attributes.deferred |= attribute == "initially deferred";
            attributes.not_valid |= attribute == "not valid";
            attributes.not_enforced |= attribute == "not enforced";
            if let (Element::Check { is_inherited, .. }, "no inherit") = (&mut element, attribute) {
                *is_inherited = false;
            }
        }
        match &mut element {
            Element::Check { not_valid, .. } => *not_valid = attributes.not_valid,
            Element::ForeignKey(key) => key.attributes = attributes,
            _ => {}
        }
        (!attributes.not_enforced).then_some(element)
    }

    fn check(&mut self, name: Option<Name>) -> Result<Element> {
        Ok(Element::Check {
            name,
            condition: self.stored(|parser| parser.bracketed(Self::expr))?,
            not_valid: false,
            is_inherited: true,
        })
    }

    /// What follows PRIMARY KEY or UNIQUE.
    fn key(&mut self, name: Option<Name>, words: &str, column: Option<&Name>) -> Result<Element> {
        let kind = if words == "unique" { KeyConstraint::Unique } else { KeyConstraint::Primary };
        let nulls_equal = self.nulls_equal();
        let columns = match column {
            Some(column) => vec![(column.clone(), false)],
            None if self.eat("using index") => return Ok(Element::KeyFromIndex { name, kind, index: self.name()? }),
            None => self.bracketed_list(|parser| Ok((parser.name()?, parser.eat("without overlaps"))))?,
        };
        self.index_parameters()?;
        if columns.iter().any(|(_, is_period)| *is_period) {
            return Ok(Element::Exclusion(name));
        }
        Ok(Element::Key { name, kind, columns: columns.into_iter().map(|(column, _)| column).collect(), nulls_equal })
    }

    fn key_columns(&mut self) -> Result<Vec<Name>> {
        self.bracketed_list(|parser| {
            if !matches!(parser.word(1), "," | ")") {
                parser.eat_lacking("period");
            }
            parser.name()
        })
    }

    fn index_parameters(&mut self) -> Result<()> {
        self.after("include", |parser| parser.bracketed_list(Self::name))?;
        self.after("with", Self::options)?;
        self.tablespace("using index tablespace")
    }

    /// What follows REFERENCES.
    fn references(&mut self, name: Option<Name>, columns: Vec<Name>) -> Result<Element> {
        let mut key = Box::new(ForeignKey { name, columns, table: self.qualified_name()?, ..ForeignKey::default() });
        key.referenced = self.sees("(").then(|| self.key_columns()).transpose()?.unwrap_or_default();
        key.match_full =
            !self.eat_lacking("match partial") && self.eat_any(&["match full", "match simple"]) == Some("match full");
        while let Some(event) = self.eat_any(&["on update", "on delete"]) {
            let action = match self.expect_any(&["no action", "restrict", "cascade", "set null", "set default"])? {
                "no action" => ReferentialAction::NoAction,
                "restrict" => ReferentialAction::Restrict,
                "cascade" => ReferentialAction::Cascade,
                "set null" => ReferentialAction::SetNull,
                _ => ReferentialAction::SetDefault,
            };
            match event {
                "on update" => key.on_update = action,
                _ => (key.on_delete, key.set_on_delete) = (action, self.optional_list(Self::name)?),
            }
        }
        Ok(Element::ForeignKey(key))
    }

    /// What follows EXCLUDE.
    fn exclusion(&mut self) -> Result<()> {
        self.after("using", Self::name)?;
        self.bracketed(|parser| parser.skip_until(&[]))?;
        self.index_parameters()?;
        self.after("where", |parser| parser.bracketed(|parser| parser.skip_until(&[]))).map(drop)
    }

    /// What follows GENERATED.
    pub(super) fn generated(&mut self, column: &Name) -> Result<Element> {
        let always = self.expect_any(&["always", "by default"])? == "always";
        self.expect("as")?;
        if always && self.sees("(") {
            let value = self.stored(|parser| parser.bracketed(Self::expr))?;
            let is_stored = self.eat_any(&["stored", "virtual"]) == Some("stored");
            return Ok(Element::Generated { column: column.clone(), value, is_stored });
        }
        self.expect("identity")?;
        let options = if self.sees("(") { self.bracketed(Self::sequence_options)? } else { SequenceOptions::default() };
        Ok(Element::Identity { column: column.clone(), always, options: Box::new(options) })
    }
}
