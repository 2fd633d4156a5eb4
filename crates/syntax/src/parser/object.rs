//! Sequences, types, domains, triggers, rules and databases, and the objects that change no answer.

use super::Parser;
use crate::Result;
use crate::ast::{Definition, Element, Name, SequenceOptions, Trigger, TypeBody, TypeChange};
use crate::lexer::{Kind, tokens};

/// The first words of the objects that change no answer, each with what a summary calls them.
const PASSED_OVER: [(&str, &str); 25] = [
    ("access method", "access methods"),
    ("cast", "casts"),
    ("conversion", "conversions"),
    ("database", "databases"),
    ("default conversion", "conversions"),
    ("default privileges", "privileges"),
    ("event trigger", "event triggers"),
    ("foreign data wrapper", "foreign-data wrappers"),
    ("group", "roles"),
    ("language", "languages"),
    ("large object", "large objects"),
    ("operator class", "operator classes"),
    ("operator family", "operator classes"),
    ("owned", "owners"),
    ("policy", "row security"),
    ("procedural language", "languages"),
    ("publication", "replication"),
    ("role", "roles"),
    ("statistics", "extended statistics"),
    ("subscription", "replication"),
    ("tablespace", "tablespaces"),
    ("text search", "text search"),
    ("transform", "transforms"),
    ("trusted", "languages"),
    ("user", "roles"),
];

/// The first words of everything else that PostgreSQL can create, alter or drop.
const OBJECTS: &str = "aggregate, collation, domain, extension, function, index, materialized view, operator, procedure, \
    routine, rule, schema, sequence, system, trigger, type, view";

impl Parser<'_> {
    /// A statement that changes no answer. The rest of it need only be sound tokens in matched brackets.
    pub(super) fn pass_over(&mut self, command: &str, what: &'static str) -> Result<Definition> {
        self.skip_until(&[";"]).map(|()| Definition::PassedOver { command: command.to_ascii_uppercase(), what })
    }

    pub(super) fn other_object(&mut self, verb: &str) -> Result<Definition> {
        if let Some((words, what)) = PASSED_OVER.into_iter().find(|(words, _)| self.sees(words)) {
            return self.pass_over(&format!("{verb} {words}"), what);
        }
        match OBJECTS.split(", ").find(|words| self.sees(words)) {
            Some(words) => self.other_statement(&format!("{verb} {words}")),
            None => Err(self.unexpected()),
        }
    }

    /// Whether the rest of the statement ends in OWNER TO and a name.
    pub(super) fn only_changes_owner(&self) -> bool {
        let mut last = [""; 4];
        for (_, word) in tokens(&self.folded[self.token.span.start as usize..])
            .filter(|(token, word)| !token.is_blank() && *word != ";")
        {
            last = [last[1], last[2], last[3], word];
        }
        last[1..3] == ["owner", "to"] && !matches!(last[0], "," | "rename" | "column")
    }

    /// An extension, an operator or a collation, of which only the name is kept.
    pub(super) fn kept_object(&mut self, verb: &str, class: &'static str) -> Result<Definition> {
        self.eat_any(&["if not exists", "if exists"]);
        while class == "operator" && self.sees_name() && self.word(1) == "." {
            self.advance();
            self.advance();
        }
        let name = if class == "operator" { self.operator()?.text } else { self.qualified_name()?.text };
        let start = self.token.span.start as usize;
        self.skip_until(&[";"])?;
        let options: String = self.folded[start..].chars().filter(|c| !c.is_whitespace() && *c != '\'').collect();
        let command = format!("{verb} {class}").to_ascii_uppercase();
        let class = if options.contains("deterministic=false") { "nondeterministic collation" } else { class };
        Ok(Definition::Keep { command, class, name })
    }

    pub(super) fn sequence_options(&mut self) -> Result<SequenceOptions> {
        let mut options = SequenceOptions::default();
        let words = [
            "as",
            "increment by",
            "increment",
            "minvalue",
            "maxvalue",
            "no minvalue",
            "no maxvalue",
            "start with",
            "start",
            "restart with",
            "restart",
            "cache",
            "cycle",
            "no cycle",
            "owned by none",
            "owned by",
            "sequence name",
            "logged",
            "unlogged",
        ];
        while let Some(option) = self.eat_any(&words) {
            match option {
                "as" => options.ty = Some(self.type_name()?),
                "increment by" | "increment" => options.increment = Some(self.integer()?),
                "minvalue" => options.min = Some(Some(self.integer()?)),
                "maxvalue" => options.max = Some(Some(self.integer()?)),
                "no minvalue" => options.min = Some(None),
                "no maxvalue" => options.max = Some(None),
                "start with" | "start" => options.start = Some(self.integer()?),
                "restart" if self.token.kind != Kind::Number && !self.sees("-") => options.restart = Some(None),
                "restart with" | "restart" => options.restart = Some(Some(self.integer()?)),
                "cache" => _ = self.integer()?,
                "cycle" | "no cycle" => options.cycle = Some(option == "cycle"),
                "owned by none" => options.owner = Some(None),
                "owned by" => {
                    let mut parts = self.name().and_then(|first| self.dotted(first))?;
                    let column = parts.pop().filter(|_| !parts.is_empty()).ok_or_else(|| self.unexpected())?;
                    options.owner = Some(Some((self.qualify(parts)?, column)));
                }
                "sequence name" => options.name = Some(self.qualified_name()?),
                _ => {}
            }
        }
        Ok(options)
    }

    pub(super) fn create_type(&mut self) -> Result<Definition> {
        let name = self.qualified_name()?;
        let body = match self.eat_any(&["as enum (", "as ("]) {
            None => self.skip_until(&[";"]).map(|()| TypeBody::Other)?,
            Some("as (") => TypeBody::Composite(self.list_until(")", Self::typed_column)?),
            Some(_) => TypeBody::Enum(self.list_until(")", Self::string)?),
        };
        Ok(Definition::CreateType { name, body })
    }

    pub(super) fn create_domain(&mut self) -> Result<Definition> {
        let name = self.qualified_name()?;
        self.eat("as");
        Ok(Definition::CreateType { name, body: TypeBody::Domain(self.type_name()?, self.domain_constraints()?) })
    }

    fn value_column(&self) -> Name {
        Name { text: "value".into(), span: self.previous }
    }

    fn domain_constraints(&mut self) -> Result<Vec<Element>> {
        let (value, mut elements) = (self.value_column(), Vec::new());
        while self.column_constraint(&value, &mut elements)? {}
        Ok(elements)
    }

    pub(super) fn alter_type(&mut self, noun: &'static str) -> Result<Definition> {
        let name = self.qualified_name()?;
        let verbs = [
            "rename to",
            "add value",
            "add",
            "set default",
            "drop default",
            "set not null",
            "drop not null",
            "drop constraint",
        ];
        let change = match self.eat_any(&verbs[..if noun == "type" { 2 } else { verbs.len() }]) {
            None => {
                let (first, second) = (self.word(0), self.word(1));
                return self.other_statement(&format!("alter {noun} … {first} {second}"));
            }
            Some("rename to") => TypeChange::Rename(self.name()?),
            Some("add value") => {
                let (if_not_exists, label, side) =
                    (self.eat("if not exists"), self.string()?, self.eat_any(&["before", "after"]));
                let neighbour =
                    side.map(|side| self.string().map(|neighbour| (neighbour, side == "before"))).transpose()?;
                TypeChange::AddLabel { label, neighbour, if_not_exists }
            }
            Some("add") => TypeChange::Add(self.domain_constraints()?),
            Some("drop constraint") => {
                let change = TypeChange::DropConstraint { if_exists: self.eat("if exists"), name: self.name()? };
                self.cascades();
                change
            }
            Some("set default") => {
                TypeChange::Add(vec![Element::Default(self.value_column(), Some(self.stored(Self::expr)?))])
            }
            Some("drop default") => TypeChange::Add(vec![Element::Default(self.value_column(), None)]),
            Some(verb) => TypeChange::Add(vec![Element::NotNull(self.value_column(), verb == "set not null")]),
        };
        Ok(Definition::AlterType { noun, name, change })
    }

    /// Only when it would fire is kept.
    pub(super) fn create_trigger(&mut self, noun: &'static str) -> Result<Definition> {
        let (name, mut events) = (self.name()?, Vec::new());
        self.expect_any(if noun == "rule" { &["as on"] } else { &["before", "after", "instead of"] })?;
        while events.is_empty() || self.eat("or") {
            events.push(self.expect_any(&["insert", "update", "delete", "truncate", "select"])?);
            self.after("of", |parser| parser.list(Self::name))?;
        }
        self.expect(if noun == "rule" { "to" } else { "on" })?;
        let table = self.qualified_name()?;
        self.skip_until(&[";"]).map(|()| Definition::CreateTrigger(Trigger { noun, name, table, events }))
    }

    pub(super) fn create_database(&mut self) -> Result<Definition> {
        let (name, mut options) = (self.name()?.text, Vec::new());
        self.eat("with");
        while !self.at_end() {
            let option = if self.eat("connection limit") { String::new() } else { self.label()?.text };
            self.eat("=");
            options.push((option, self.value()?));
        }
        let locale = |names: &[&str]| {
            names
                .iter()
                .find_map(|name| options.iter().find(|(option, _)| option == name))
                .map(|(_, value)| value.clone())
        };
        let [collate, ctype] = ["lc_collate", "lc_ctype"]
            .map(|own| locale(&["icu_locale", "builtin_locale", own, "locale"]).unwrap_or_default());
        Ok(Definition::CreateDatabase { name, collate, ctype })
    }

    pub(super) fn alter_database(&mut self) -> Result<Definition> {
        let database = self.name()?.text;
        if self.sees("set tablespace") || !self.eat("set") {
            return self.pass_over("alter database", "databases");
        }
        self.set().map(|setting| Definition::SetDefault { database, setting })
    }
}
