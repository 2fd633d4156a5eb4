//! Tells statements apart, and reads those that steer the session: EXPLAIN, SET, PREPARE, ANALYZE and the like.

use std::rc::Rc;

use super::Parser;
use crate::ast::{Definition, Name, Options, Statement};
use crate::lexer::Kind;
use crate::{Error, Result};

/// The statements that fanin has no tree for, by their first words.
const OTHER_COMMANDS: &str = "call, checkpoint, close, cluster, commit prepared, declare, discard, do, fetch, grant, \
    listen, load, lock, move, notify, prepare transaction, reassign owned, refresh materialized view, reindex, release, \
    revoke, rollback prepared, savepoint, security label, set constraints, set role, set session authorization, \
    set session characteristics, set transaction, unlisten";

impl Parser<'_> {
    pub(super) fn statement(&mut self) -> Result<Statement> {
        if self.sees_query() || matches!(self.word(0), "insert" | "update" | "delete" | "merge" | "execute" | "(") {
            return self.plannable();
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
            "comment" => {
                self.expect("on")?;
                self.skip_until(&[";"]).map(|()| Statement::Define(Definition::Comment))?
            }
            "copy" => Statement::Copy(self.copy()?),
            "explain" => self.explain()?,
            "prepare" => self.prepare()?,
            "deallocate" => {
                self.eat("prepare");
                Statement::Deallocate((!self.eat("all")).then(|| self.name()).transpose()?)
            }
            "analyze" | "analyse" | "vacuum" => self.analyze(verb == "vacuum")?,
            "set" => self.set()?,
            "reset" => Statement::Reset(self.setting_or_all()?),
            "show" => Statement::Show(self.setting_or_all()?),
            "begin" | "start" => self.begin(verb)?,
            "commit" | "end" => self.end_transaction().map(|()| Statement::Commit)?,
            "rollback" | "abort" => self.end_transaction().map(|()| Statement::Rollback)?,
            _ => return Err(error),
        })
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

    fn set(&mut self) -> Result<Statement> {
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
            return Ok(Statement::Set { name, values, local });
        } else if self.sees("from current") {
            return self.other_statement("this form of SET");
        } else if !is_spelled_out {
            self.expect_any(&["to", "="])?;
        }
        let is_default = self.eat("default") || (is_spelled_out && self.eat("local"));
        Ok(Statement::Set { name, values: if is_default { Vec::new() } else { self.list(Self::value)? }, local })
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
        let mut level = None;
        while !self.at_end() {
            if self.eat("isolation level") {
                level = Some(self.expect_any(&[
                    "serializable",
                    "repeatable read",
                    "read committed",
                    "read uncommitted",
                ])?);
            } else if !self.eat_lacking("read only") {
                self.expect_any(&["read write", "deferrable", "not deferrable"])?;
            }
            if self.eat(",") && self.at_end() {
                return Err(self.unexpected());
            }
        }
        Ok(Statement::Begin(level))
    }

    fn end_transaction(&mut self) -> Result<()> {
        self.eat_any(&["work", "transaction"]);
        if self.sees("to") {
            return self.other_statement("rollback to savepoint");
        } else if !self.eat_lacking("and chain") {
            self.eat("and no chain");
        }
        Ok(())
    }
}
