//! Tells statements apart, and reads those that steer the session: EXPLAIN, SET, PREPARE, ANALYZE and the like.

use std::rc::Rc;

use super::Parser;
use crate::ast::{CreateTable, Name, Options, Setting, Statement, TransactionModes};
use crate::lexer::Kind;
use crate::{Error, Result};

/// The statements that fanin has no tree for, by their first words.
const OTHER_COMMANDS: &str = "call, close, commit prepared, declare, discard, do, fetch, listen, load, move, notify, \
    prepare transaction, rollback prepared, set session characteristics, unlisten";

/// Those that change no answer, each with what a summary calls them.
const PASSED_OVER: [(&str, &str); 13] = [
    ("checkpoint", "maintenance"),
    ("cluster", "maintenance"),
    ("comment on", "comments"),
    ("grant", "privileges"),
    ("lock", "locks"),
    ("reassign owned", "owners"),
    ("reindex", "maintenance"),
    ("revoke", "privileges"),
    ("security label", "security labels"),
    ("set role", "roles"),
    ("set local role", "roles"),
    ("set session authorization", "roles"),
    ("reset role", "roles"),
];

impl Parser<'_> {
    pub(super) fn statement(&mut self) -> Result<Statement> {
        if self.sees_query() || matches!(self.word(0), "insert" | "update" | "delete" | "merge" | "execute" | "(") {
            return self.plannable().map(|statement| self.select_into(statement));
        } else if let Some((words, what)) = PASSED_OVER.into_iter().find(|(words, _)| self.sees(words)) {
            return self.pass_over(words.split(' ').next().unwrap_or(words), what).map(Statement::Define);
        } else if let Some(command) = OTHER_COMMANDS.split(", ").find(|words| self.sees(words)) {
            return self.other_statement(command);
        }
        let (error, verb) = (self.unexpected(), self.word(0));
        self.advance();
        Ok(match verb {
            "create" => self.create()?,
            "alter" => Statement::Define(self.alter()?),
            "drop" => Statement::Define(self.drop()?),
            "truncate" => Statement::Define(self.truncate()?),
            "import" => Statement::Define(self.import()?),
            "refresh" => {
                self.expect("materialized view")?;
                self.eat("concurrently");
                Statement::Refresh { name: self.qualified_name()?, with_data: self.with_data() }
            }
            "copy" => Statement::Copy(self.copy()?),
            "explain" => self.explain()?,
            "prepare" => self.prepare()?,
            "deallocate" => {
                self.eat("prepare");
                Statement::Deallocate((!self.eat("all")).then(|| self.name()).transpose()?)
            }
            "analyze" | "analyse" | "vacuum" => self.analyze(verb == "vacuum")?,
            "set" if self.eat("transaction") => Statement::SetTransaction(self.transaction_modes()?),
            "set" if self.eat("constraints") => {
                let names = if self.eat("all") { Vec::new() } else { self.list(Self::qualified_name)? };
                Statement::SetConstraints {
                    names,
                    deferred: self.expect_any(&["deferred", "immediate"])? == "deferred",
                }
            }
            "set" => Statement::Set(self.set()?),
            "savepoint" => Statement::Savepoint(self.name()?),
            "release" => Statement::Release(self.savepoint()?),
            "reset" => Statement::Reset(self.setting_or_all()?),
            "show" => Statement::Show(self.setting_or_all()?),
            "begin" | "start" => self.begin(verb)?,
            "commit" | "end" => self.end_transaction().map(|()| Statement::Commit)?,
            "rollback" if self.eat_any(&["to", "work to", "transaction to"]).is_some() => {
                Statement::RollbackTo(self.savepoint()?)
            }
            "rollback" | "abort" => self.end_transaction().map(|()| Statement::Rollback)?,
            _ => return Err(error),
        })
    }

    /// SELECT INTO is CREATE TABLE AS in other words.
    fn select_into(&mut self, statement: Statement) -> Statement {
        let Some(name) = self.into.take_if(|_| matches!(statement, Statement::Query(_))) else { return statement };
        let Statement::Query(query) = statement else { return statement };
        let table = Box::new(CreateTable { name, ..CreateTable::default() });
        Statement::CreateTableAs {
            table,
            columns: Vec::new(),
            query: query.into(),
            with_data: true,
            materialized: false,
            refusal: None,
        }
    }

    fn savepoint(&mut self) -> Result<Name> {
        if self.peek(1).kind != Kind::End && self.word(1) != ";" {
            self.eat("savepoint");
        }
        self.name()
    }

    /// Refuses a whole statement by its name. The rest of it need only be sound tokens in matched brackets.
    pub(super) fn other_statement<T>(&mut self, command: &str) -> Result<T> {
        let error = Error::unsupported(&command.to_ascii_uppercase()).at(self.token.span);
        self.skip_until(&[]).and(Err(error))
    }

    /// A statement that has a plan.
    pub(super) fn plannable(&mut self) -> Result<Statement> {
        if self.eat("execute") {
            return Ok(Statement::Execute { name: self.name()?, arguments: self.optional_list(Self::expr)? });
        }
        self.query_or_write()
    }

    /// Options in brackets, or else the older form: some of these words, in this order.
    fn options_or_flags(&mut self, flags: &[&str]) -> Result<Options> {
        if self.sees("(") && !matches!(self.word(1), "select" | "with" | "values" | "table" | "(") {
            return self.options();
        }
        let flag = |word: &&str| self.eat(word).then(|| (Name { text: word.to_string(), span: self.previous }, None));
        Ok(flags.iter().filter_map(flag).collect())
    }

    fn explain(&mut self) -> Result<Statement> {
        let options = self.options_or_flags(&["analyze", "analyse", "verbose"])?;
        if matches!(self.word(0), "create" | "declare" | "refresh") {
            return Err(
                Error::unsupported(&format!("EXPLAIN of {}", self.word(0).to_ascii_uppercase())).at(self.token.span)
            );
        }
        Ok(Statement::Explain(options, Box::new(self.plannable()?)))
    }

    fn prepare(&mut self) -> Result<Statement> {
        let (name, types) = (self.name()?, self.optional_list(Self::type_name)?);
        self.expect("as")?;
        let statement = Rc::new(self.query_or_write()?);
        Ok(Statement::Prepare { name, types, parameters: self.highest_parameter, statement })
    }

    fn analyze(&mut self, vacuum: bool) -> Result<Statement> {
        let options = self.options_or_flags(if vacuum {
            &["full", "freeze", "verbose", "analyze", "analyse"]
        } else {
            &["verbose"]
        })?;
        let table = |parser: &mut Self| {
            parser.eat_lacking("only");
            Ok((parser.relation()?.0, parser.optional_list(Self::name)?))
        };
        Ok(Statement::Analyze { vacuum, options, tables: if self.at_end() { Vec::new() } else { self.list(table)? } })
    }

    pub(super) fn set(&mut self) -> Result<Setting> {
        let local = !matches!(self.word(1), "to" | "=" | ".") && self.eat_any(&["local", "session"]) == Some("local");
        if let Some(words) = ["role", "session authorization", "transaction"].into_iter().find(|words| self.sees(words))
        {
            return self.other_statement(&format!("set {words}"));
        }
        let is_spelled_out =
            self.sees("time zone") || matches!(self.word(0), "schema" | "names") && self.peek(1).kind == Kind::String;
        let name = match self.eat_any(if is_spelled_out { &["schema", "names"] } else { &[] }) {
            Some(word) => Name {
                text: if word == "schema" { "search_path" } else { "client_encoding" }.into(),
                span: self.previous,
            },
            None => self.setting()?,
        };
        if is_spelled_out && self.eat("interval") {
            let values = vec![format!("interval '{}'", self.string()?)];
            self.eat("hour to minute");
            return Ok(Setting { name, values, local });
        } else if self.sees("from current") {
            return self.other_statement("this form of SET");
        } else if !is_spelled_out {
            self.expect_any(&["to", "="])?;
        }
        let is_default = self.eat("default") || (is_spelled_out && self.eat("local"));
        Ok(Setting { name, values: if is_default { Vec::new() } else { self.list(Self::value)? }, local })
    }

    fn setting(&mut self) -> Result<Name> {
        let start = self.token.span;
        let text = match self.eat_any(&["time zone", "transaction isolation level", "session authorization"]) {
            Some("time zone") => "timezone".into(),
            Some(words) => words.trim_end_matches(" level").replace(' ', "_"),
            None => self.dotted_name()?.text.to_ascii_lowercase(),
        };
        Ok(Name { text, span: start.to(self.previous) })
    }

    fn setting_or_all(&mut self) -> Result<Option<Name>> {
        (!self.eat("all")).then(|| self.setting()).transpose()
    }

    fn begin(&mut self, verb: &str) -> Result<Statement> {
        if verb == "start" {
            self.expect("transaction")?;
        } else {
            self.eat_any(&["work", "transaction"]);
        }
        self.transaction_modes().map(Statement::Begin)
    }

    fn transaction_modes(&mut self) -> Result<TransactionModes> {
        let mut modes = TransactionModes::default();
        while !self.at_end() {
            match self.expect_any(&["isolation level", "read only", "read write", "deferrable", "not deferrable"])? {
                "isolation level" => {
                    modes.isolation = Some(self.expect_any(&[
                        "serializable",
                        "repeatable read",
                        "read committed",
                        "read uncommitted",
                    ])?)
                }
                access @ ("read only" | "read write") => modes.read_only = Some(access == "read only"),
                _ => {}
            }
            if self.eat(",") && self.at_end() {
                return Err(self.unexpected());
            }
        }
        Ok(modes)
    }

    fn end_transaction(&mut self) -> Result<()> {
        self.eat_any(&["work", "transaction"]);
        if !self.eat_lacking("and chain") {
            self.eat("and no chain");
        }
        Ok(())
    }
}
