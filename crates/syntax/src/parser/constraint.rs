//! The constraints of columns and of tables, with defaults and identity.

use super::Parser;
use crate::ast::{Element, KeyConstraint, Name};
use crate::{Error, Result};

impl Parser<'_> {
    /// Adds the next constraint of a column to `elements`. Tells whether there was one.
    pub(super) fn column_constraint(&mut self, column: &Name, elements: &mut Vec<Element>) -> Result<bool> {
        let name = self.after("constraint", Self::name)?;
        let kinds =
            ["not null", "null", "default", "generated", "collate", "check", "primary key", "unique", "references"];
        match self.eat_any(&kinds) {
            None if name.is_none() => return Ok(false),
            None => return Err(self.unexpected()),
            Some(null @ ("not null" | "null")) => elements.push(Element::NotNull(column.clone(), null == "not null")),
            Some("default") => elements.push(Element::Default(column.clone(), Some(self.restricted_expr()?))),
            Some("generated") => elements.extend(self.generated(column)?),
            Some("collate") => elements.push(Element::Collation(self.qualified_name()?)),
            Some("check") => elements.push(Element::Check { name, condition: self.bracketed(Self::expr)? }),
            Some("references") => self.references()?,
            Some(key) => elements.push(self.key(name, key, Some(column))?),
        }
        self.constraint_attributes();
        Ok(true)
    }

    pub(super) fn table_constraint(&mut self, elements: &mut Vec<Element>) -> Result<()> {
        let name = self.after("constraint", Self::name)?;
        match self.expect_any(&["check", "not null", "primary key", "unique", "foreign key", "exclude"])? {
            "check" => elements.push(Element::Check { name, condition: self.bracketed(Self::expr)? }),
            "not null" => elements.push(Element::NotNull(self.name()?, true)),
            "foreign key" => {
                self.key_columns()?;
                self.expect("references")?;
                self.references()?;
            }
            "exclude" => self.exclusion()?,
            key => elements.push(self.key(name, key, None)?),
        }
        self.constraint_attributes();
        Ok(())
    }

    pub(super) fn constraint_attributes(&mut self) {
        let lacking = ["deferrable", "initially deferred", "not valid", "not enforced", "no inherit"];
        while self.eat_any(&["not deferrable", "initially immediate", "enforced"]).is_some()
            || lacking.iter().any(|words| self.eat_lacking(words))
        {}
    }

    /// What follows PRIMARY KEY or UNIQUE.
    fn key(&mut self, name: Option<Name>, words: &str, column: Option<&Name>) -> Result<Element> {
        let kind = if words == "unique" { KeyConstraint::Unique } else { KeyConstraint::Primary };
        self.nulls_distinct();
        let columns = match column {
            Some(column) => vec![column.clone()],
            None if self.eat_lacking("using index") => vec![self.name()?],
            None => self.key_columns()?,
        };
        self.index_parameters().map(|()| Element::Key { name, kind, columns })
    }

    fn key_columns(&mut self) -> Result<Vec<Name>> {
        self.bracketed_list(|parser| {
            if !matches!(parser.word(1), "," | ")") {
                parser.eat_lacking("period");
            }
            parser.name().inspect(|_| _ = parser.eat_lacking("without overlaps"))
        })
    }

    fn index_parameters(&mut self) -> Result<()> {
        if self.eat_lacking("include") {
            self.bracketed_list(Self::name)?;
        }
        self.after("with", Self::options)?;
        self.tablespace("using index tablespace")
    }

    /// What follows REFERENCES.
    fn references(&mut self) -> Result<()> {
        self.refuse(
            Error::unsupported("a foreign key")
                .with_hint("Leave it out: it changes no query's answer.")
                .at(self.previous),
        );
        self.qualified_name()?;
        self.sees("(").then(|| self.key_columns()).transpose()?;
        self.eat_any(&["match full", "match partial", "match simple"]);
        while self.eat_any(&["on update", "on delete"]).is_some() {
            if self.expect_any(&["no action", "restrict", "cascade", "set null", "set default"])?.starts_with("set") {
                self.optional_list(Self::name)?;
            }
        }
        Ok(())
    }

    /// What follows EXCLUDE.
    fn exclusion(&mut self) -> Result<()> {
        self.lacks("EXCLUDE", self.previous);
        self.after("using", Self::name)?;
        self.bracketed_list(|parser| {
            parser.index_key().and_then(|_| parser.expect("with")).and_then(|()| parser.operator())
        })?;
        self.index_parameters()?;
        self.after("where", |parser| parser.bracketed(Self::expr)).map(drop)
    }

    /// What follows GENERATED.
    fn generated(&mut self, column: &Name) -> Result<Option<Element>> {
        let always = self.expect_any(&["always", "by default"])? == "always";
        self.expect("as")?;
        if self.sees("(") {
            self.lacks("a generated column", self.token.span);
            self.bracketed(Self::expr)?;
            self.eat_any(&["stored", "virtual"]);
            return Ok(None);
        }
        self.expect("identity")?;
        let (mut start, mut increment) = (None, 1);
        let has_options = self.eat("(");
        while has_options && !self.eat(")") {
            match self.eat_any(&["start with", "start", "increment by", "increment", "cache"]) {
                Some("start with" | "start") => start = Some(self.integer()?),
                Some("cache") => _ = self.integer()?,
                Some(_) => increment = self.integer()?,
                None if self.at_end() => return Err(self.unexpected()),
                None => {
                    self.lacks("this option of a sequence", self.token.span);
                    self.skip_until(&[])?;
                }
            }
        }
        Ok(Some(Element::Identity { column: column.clone(), always, start, increment }))
    }
}
