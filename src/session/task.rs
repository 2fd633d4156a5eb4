//! One statement on its way through a session.

use std::rc::Rc;
use std::time::Duration;

use fanin_syntax::ast::{Name, Setting, Statement};
use fanin_syntax::{lexer, quote_ident};

use super::loaders::loaders;
use super::query::{Running, Source};
use super::write::Writer;
use super::{Client, Session};
use crate::catalog::Catalog;
use crate::exec::{Errand, Outgoing};
use crate::expr::Environment;
use crate::model::Record;
use crate::runtime::{Reservation, Work, milliseconds};
use crate::sql::{Context, Parameter, ShowSetting};
use crate::types::{Error, Result, SqlState};

pub struct Task<'a> {
    pub session: &'a mut Session,
    pub client: &'a mut dyn Client,
    pub sql: &'a str,
    pub record: Record,
    pub environment: Rc<Environment>,
    /// Kept here, not in the future, so that a cancelled statement still has a trace.
    pub running: Option<Running>,
    /// The memory that the record's rows take.
    pub result_memory: Reservation,
    /// When the time began that `record.elapsed_ms` does not hold yet; `None` once the client has control back.
    pub uncounted_since: Option<Duration>,
    /// What the statement's writes have gathered so far.
    pub writer: Option<Writer>,
    /// The round trips of the write that is running.
    pub outgoing: Option<Outgoing>,
    /// The connections, while no query is running.
    pub errand: Option<Errand>,
    /// Whether its shards' transactions are its own to end.
    pub has_own_block: bool,
    /// The changes that the shards are being asked to commit.
    pub committing: Option<Catalog>,
    /// The session's catalog, with tables for the rows that those writes have returned.
    pub own_catalog: Option<Catalog>,
    /// Whether the query is planned as PostgreSQL plans one with FOR UPDATE or FOR SHARE.
    pub locks_rows: bool,
    /// Whether its error only means that a row has changed since its snapshot, at READ COMMITTED.
    pub must_run_again: bool,
}

impl<'a> Task<'a> {
    pub fn new(session: &'a mut Session, client: &'a mut dyn Client, sql: &'a str) -> Task<'a> {
        let first_word = sql.split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or("");
        Task {
            record: Record {
                command: first_word.to_ascii_uppercase(),
                clock: session.clock,
                engine: session.settings().engine,
                sql: sql.into(),
                ..Record::default()
            },
            environment: Rc::default(),
            running: None,
            result_memory: session.executor.memory().reservation(),
            uncounted_since: None,
            writer: None,
            outgoing: None,
            errand: None,
            has_own_block: false,
            committing: None,
            own_catalog: None,
            locks_rows: false,
            must_run_again: false,
            session,
            client,
            sql,
        }
    }

    pub fn catalog(&self) -> &Catalog {
        self.own_catalog.as_ref().unwrap_or(self.session.catalog())
    }

    pub fn context<'c>(&'c self, parameters: &'c [Parameter]) -> Context<'c> {
        self.session.configuration.context(self.catalog(), parameters)
    }

    pub async fn run(&mut self) -> Result<()> {
        self.session.take_snapshot()?;
        self.session.begin_concurrent_statement()?;
        self.environment = self.session.environment();
        self.session.count_memory();
        self.session.executor.shards().begin_statement(self.session.settings());
        let pacer = self.session.executor.pacer().clone();
        self.uncounted_since = Some(pacer.now());
        self.record.notices.extend(lexer::lookalike(self.sql));
        let mut parsed = self.session.executor.memory().reservation();
        let too_long = |error: Error| {
            error.with_hint("Split the statement, load its rows with COPY, or raise fanin.memory_limit.")
        };
        parsed.grow(memory_to_parse(self.sql)?).map_err(too_long)?;
        let statement = fanin_syntax::parse(self.sql)?;
        self.record.command = statement.command();
        // These are not planned, and take no snapshot.
        if !matches!(
            statement,
            Statement::Begin(_)
                | Statement::SetTransaction(_)
                | Statement::Commit
                | Statement::Rollback
                | Statement::Set(_)
        ) {
            pacer.charge(Work::Statement, 1);
            self.session.transaction.iter_mut().for_each(|transaction| transaction.has_snapshot = true);
        }
        self.check_not_failed(&statement)?;
        self.check_strings()?;
        if self.session.passes_over(self.sql) {
            return Ok(());
        }
        while let Err(error) = self.dispatch(&statement).await {
            match std::mem::take(&mut self.must_run_again) {
                true => self.prepare_to_run_again()?,
                false if self.session.has_nothing_to_clear(self.sql, &error) => break,
                false => return Err(error),
            }
        }
        self.grant_requests().await
    }

    async fn dispatch(&mut self, statement: &Statement) -> Result<()> {
        if matches!(statement, Statement::Define(_) | Statement::CreateTableAs { .. } | Statement::Refresh { .. }) {
            self.check_not_read_only()?;
        }
        match statement {
            Statement::Query(_) | Statement::Write(_) | Statement::Execute { .. } => {
                self.run_plannable(statement, None).await
            }
            Statement::Explain(options, statement) => self.explain(statement, options).await,
            Statement::Copy(copy) => (loaders(&**self.session.host()).await?.copy)(self, copy).await,
            Statement::Prepare { name, types, parameters, statement } => {
                self.prepare(name, types, *parameters, statement).await
            }
            Statement::Deallocate(name) => self.deallocate(name.as_ref()),
            Statement::CreateTableAs { table, columns, query, with_data, materialized: true, refusal } => {
                self.create_materialized_view(table, columns, query, *with_data, refusal.as_deref()).await
            }
            Statement::Refresh { name, with_data } => self.refresh(name, *with_data).await,
            Statement::CreateTableAs { refusal: Some(error), .. } => Err(error.clone().into()),
            Statement::CreateTableAs { table, columns, query, with_data, .. } => {
                self.run_writes_within(Source::default(), statement, *with_data).await?;
                self.create_table_as(table, columns, query, *with_data).await
            }
            Statement::Define(definition) => self.define(definition).await,
            Statement::Analyze { vacuum, options, tables } => self.analyze(tables, *vacuum, options).await,
            Statement::Set(setting) => {
                self.set(Some(&setting.name.text), setting_value(setting).as_deref(), setting.local)
            }
            Statement::Reset(name) => self.set(name.as_ref().map(|name| name.text.as_str()), None, false),
            Statement::Show(name) => self.show(name.as_ref()).await,
            Statement::Begin(modes) => {
                self.begin(*modes);
                Ok(())
            }
            Statement::SetTransaction(modes) => {
                self.set_transaction(*modes);
                Ok(())
            }
            Statement::SetConstraints { names, deferred } => self.set_constraints(names, *deferred).await,
            Statement::Savepoint(name) => self.savepoint(name),
            Statement::Release(name) => self.release(name),
            Statement::RollbackTo(name) => self.roll_back_to(name),
            Statement::Commit => self.end(true).await,
            Statement::Rollback => self.end(false).await,
        }
    }

    /// Without `standard_conforming_strings`, a backslash would be an escape in any string.
    fn check_strings(&self) -> Result<()> {
        let is_at_stake = |(_, text): &(lexer::Token, &str)| text.starts_with('\'') && text.contains('\\');
        match (!self.session.configuration.has_standard_strings())
            .then(|| lexer::tokens(self.sql).find(is_at_stake))
            .flatten()
        {
            Some((token, _)) => {
                Err(Error::unsupported("a backslash in a string while standard_conforming_strings is off")
                    .with_hint("Write the string as E'…'.")
                    .at(token.span))
            }
            None => Ok(()),
        }
    }

    /// Does what functions such as `pg_sleep` and `set_config` have asked for.
    async fn grant_requests(&mut self) -> Result<()> {
        self.sleep().await;
        let requests = self.environment.requests.take();
        if !requests.cluster_calls.is_empty() {
            Box::pin(self.lay_out_cluster(requests.cluster_calls)).await?;
        }
        for (name, value, local) in requests.settings {
            self.record.has_effects = true;
            if !local || self.session.transaction.is_some() {
                self.set(Some(&name.to_ascii_lowercase()), Some(&value), local)?;
            }
        }
        Ok(())
    }

    pub async fn sleep(&self) {
        let (time, pacer) =
            (std::mem::take(&mut self.environment.requests.borrow_mut().sleep), self.session.executor.pacer());
        if !time.is_zero() {
            pacer.clock().sleep_until(pacer.now() + time).await;
        }
    }

    pub fn finish(mut self, succeeded: bool) -> Record {
        if let Some(Running { execution, shown }) = self.running.take() {
            self.report(&shown, execution.abort());
        }
        self.end_errand();
        if self.has_own_block {
            self.session.executor.shards().abandon_block();
        }
        self.session.executor.shards().abandon_implicit_block();
        self.stop_clock();
        self.record.has_effects |= self.session.drawn.has_moved.take();
        if succeeded {
            self.record.has_effects |= self.session.random != self.environment.random.get();
            self.session.random = self.environment.random.get();
        } else {
            (self.record.columns, self.record.rows, self.record.row_count) = (Vec::new(), Vec::new(), 0);
        }
        if !self.client.wants_plans() {
            (self.record.plan, self.record.trace) = (None, None);
        }
        if !self.session.configuration.wants_notices() {
            self.record.notices.clear();
        }
        self.record
    }

    pub fn begin_errand(&mut self) {
        let executor = &self.session.executor;
        let elapsed = self.uncounted_since.map(|since| executor.pacer().now().saturating_sub(since));
        self.errand.get_or_insert_with(|| executor.errand(self.session.settings(), elapsed.unwrap_or_default()));
    }

    /// Adds its round trips to the record's trace.
    pub fn end_errand(&mut self) {
        let Some(later) = self.errand.take().and_then(Errand::finish) else { return };
        self.stop_clock();
        self.uncounted_since = Some(self.session.executor.pacer().now());
        match (&self.session.concurrency, &mut self.record.trace) {
            (Some(concurrency), _) => concurrency.sharing.note_trace(self.session.executor.pacer().now(), later),
            (None, Some(trace)) => trace.append(later),
            (None, None) => self.record.trace = Some(later),
        }
    }

    pub fn stop_clock(&mut self) {
        if let Some(since) = self.uncounted_since.take() {
            self.record.elapsed_ms += milliseconds(self.session.executor.pacer().now().saturating_sub(since));
        }
    }

    pub fn notice(&mut self, text: impl Into<String>) {
        self.record.notices.push(text.into());
    }

    /// Without a name, resets all settings.
    fn set(&mut self, name: Option<&str>, value: Option<&str>, local: bool) -> Result<()> {
        let mut changed = self.session.configuration.clone();
        let notice = changed.set(name, value)?;
        match notice {
            Some(_) if changed.connection.is_restoring => self.session.summary().pass_over("settings"),
            _ => self.record.notices.extend(notice),
        }
        match &mut self.session.transaction {
            None if local => {
                self.notice("SET LOCAL can only be used in transaction blocks");
                return Ok(());
            }
            Some(transaction) if !local => drop(transaction.lasting.set(name, value)?),
            _ => {}
        }
        self.session.configuration = changed;
        Ok(())
    }

    async fn show(&mut self, name: Option<&Name>) -> Result<()> {
        let configuration = &self.session.configuration;
        match name {
            Some(name) => {
                let value = configuration.show(&name.text)?;
                self.deliver_text(&[super::settings::heading(&name.text)], vec![vec![value]]).await
            }
            None => self.deliver_text(&["name", "setting"], configuration.all()?).await,
        }
    }
}

/// `None` is the default.
pub fn setting_value(Setting { name, values, .. }: &Setting) -> Option<String> {
    let quoted = |value: &String| if name.text == "search_path" { quote_ident(value) } else { value.clone() };
    values.iter().map(quoted).reduce(|list, next| format!("{list}, {next}"))
}

/// The memory to reserve for a statement's tree. A long statement's tokens are counted before any of it is built.
fn memory_to_parse(sql: &str) -> Result<u64> {
    /// What a token can take, once it is parsed and bound. WebAssembly has 4 GB.
    const TOKEN_BYTES: u64 = 400;
    const MAX_TOKENS: usize = 2_500_000;
    /// So many tokens count as part of the program, and not against the memory limit.
    const FREE_TOKENS: usize = 40_000;
    let is_counted = (FREE_TOKENS..=fanin_syntax::MAX_STATEMENT_BYTES).contains(&sql.len());
    let tokens = lexer::tokens(if is_counted { sql } else { "" })
        .filter(|(token, _)| !token.is_blank())
        .take(MAX_TOKENS + 1)
        .count();
    if tokens > MAX_TOKENS {
        let message = format!("statement is too complex: it has more than {MAX_TOKENS} tokens");
        return Err(
            Error::new(SqlState::STATEMENT_TOO_COMPLEX, message).with_hint("Split it, or load its rows with COPY.")
        );
    }
    Ok(tokens.saturating_sub(FREE_TOKENS) as u64 * TOKEN_BYTES)
}
