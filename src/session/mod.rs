//! One client's settings, transaction and connections. It runs one statement at a time and returns its record.
//!
//! A statement changes a copy of the catalog, which the session keeps only as its very last step. So one that fails,
//! is cancelled or is simply dropped changes nothing.

mod analyze;
mod branch;
mod concurrent;
mod copy;
mod ddl;
mod describe;
mod explain;
mod invent;
mod loaders;
mod locking;
mod outcome;
mod planning;
mod prepare;
mod query;
mod remote_text;
mod restore;
mod row_trace;
mod sample;
mod sequences;
mod serving;
mod settings;
mod summary;
mod task;
mod transaction;
mod write;

use std::cell::{Cell, RefCell};
use std::pin::pin;
use std::rc::Rc;

use async_trait::async_trait;
use fanin_syntax::Span;
use futures::future::{Either, LocalBoxFuture, OptionFuture, pending, select};
use litemap::LiteMap;

use self::concurrent::Concurrency;
pub(crate) use self::copy::is_import;
use self::invent::DumpedStatistics;
use self::prepare::Prepared;
use self::restore::NotedDatabase;
use self::sequences::{Drawn, SessionSequences};
use self::settings::Configuration;
use self::summary::Summary;
use self::task::Task;
use self::transaction::Transaction;
use self::write::Rules;
pub(crate) use self::write::unique::Key;
use crate::batch::Batch;
use crate::catalog::{Catalog, Engine, Settings};
use crate::database::{Database, Snapshot};
use crate::exec::{Execution, Executor};
use crate::expr::Environment;
use crate::model::{Clock, Place, Record, ServerSummary, TableSummary};
use crate::planner;
use crate::runtime::{Host, Prices, Work};
use crate::sql::{self, Parameter};
use crate::types::{Error, Formats, Result, SqlState, Type, Value};

/// Whoever sent a statement.
#[async_trait(?Send)]
pub trait Client {
    /// How many rows to turn into text for the record.
    fn row_limit(&self) -> Option<usize>;

    /// How much memory those rows may take, apart from the session's limit.
    fn byte_limit(&self) -> Option<u64>;

    /// Whether the record needs its plan and trace.
    fn wants_plans(&self) -> bool;

    /// Takes each batch of a result, or an empty one if there is none.
    async fn rows(&mut self, fields: &[(String, Type)], batch: &Batch) -> Result<()>;

    /// Where a part of the statement is in the client's script.
    fn locate(&self, span: Span) -> [Place; 2];

    /// The data for COPY … FROM STDIN.
    fn copy_data(&mut self) -> Vec<u8>;
}

pub struct Session {
    host: Rc<dyn Host>,
    clock: Clock,
    executor: Executor,
    database: Rc<Database>,
    snapshot: Snapshot,
    configuration: Configuration,
    prepared: LiteMap<String, Rc<Prepared>>,
    transaction: Option<Transaction>,
    /// The state of `random()`.
    random: u64,
    progress: RowProgress,
    statements: u64,
    drawn: Rc<Drawn>,
    summary: Rc<RefCell<Summary>>,
    databases: LiteMap<String, NotedDatabase>,
    database_name: String,
    /// Those of the dump that is being loaded.
    dumped_statistics: DumpedStatistics,
    /// Set in a workload.
    concurrency: Option<Concurrency>,
}

/// How many rows the running statement has read, and about how many it will.
#[derive(Clone)]
pub struct RowProgress {
    executor: Executor,
    /// `None` while a plan runs, and the executor does the counting.
    own: Rc<Cell<Option<(u64, u64)>>>,
}

impl RowProgress {
    pub fn get(&self) -> (u64, u64) {
        self.own.get().unwrap_or_else(|| self.executor.progress())
    }
}

impl Session {
    pub fn new(database: Rc<Database>, host: Rc<dyn Host>, clock: Clock, seed: u64) -> Session {
        let executor = Executor::new(host.clone(), seed);
        Session {
            progress: RowProgress { executor: executor.clone(), own: Rc::default() },
            host,
            clock,
            executor,
            snapshot: database.snapshot(),
            database,
            configuration: Configuration::new(if clock == Clock::Virtual { Engine::Postgres } else { Engine::Fanin }),
            prepared: LiteMap::new(),
            transaction: None,
            random: seed,
            statements: 0,
            drawn: Rc::default(),
            summary: Rc::default(),
            databases: LiteMap::new(),
            database_name: String::new(),
            dumped_statistics: DumpedStatistics::default(),
            concurrency: None,
        }
    }

    /// Another session on the same database.
    pub fn connect(&self, seed: u64) -> Session {
        let mut session = Session::new(self.database.clone(), self.host.clone(), self.clock, seed);
        session.configuration.connection.temporary_schema = format!("pg_temp_{}", self.catalog().new_id().0);
        session
    }

    pub(crate) fn catalog(&self) -> &Catalog {
        &self.snapshot.catalog
    }

    pub fn formats(&self) -> &Formats {
        &self.configuration.formats
    }

    pub fn clock(&self) -> Clock {
        self.clock
    }

    pub fn executor(&self) -> &Executor {
        &self.executor
    }

    pub fn describe(&self, relation: Option<&str>) -> Option<Record> {
        describe::describe(self.context(&[]), relation)
    }

    pub fn tables(&self) -> Vec<TableSummary> {
        // A commit that failed halfway has changed the database since the session last looked.
        let latest = self.database.snapshot().catalog;
        let catalog = if self.transaction.is_some() { self.catalog() } else { &latest };
        describe::tables(self.configuration.context(catalog, &[]))
    }

    pub fn servers(&self) -> Vec<ServerSummary> {
        describe::servers(self.catalog())
    }

    pub(crate) fn read_script(&self, name: &str) -> LocalBoxFuture<'static, Result<String>> {
        self.host.read_script(name)
    }

    pub fn settings(&self) -> &Settings {
        &self.configuration.settings
    }

    pub fn row_progress(&self) -> RowProgress {
        self.progress.clone()
    }

    /// Runs a statement, unless `cancel` or `statement_timeout` ends it first. A failure rolls back an open
    /// transaction, since the script that opened it stops there, unless it has a savepoint to go back to.
    pub async fn execute(
        &mut self,
        sql: &str,
        client: &mut dyn Client,
        cancel: &mut LocalBoxFuture<'_, ()>,
    ) -> (Record, Result<()>) {
        let (pacer, limit) = (self.executor.pacer().clone(), self.settings().statement_timeout);
        self.choose_prices();
        pacer.pause().await;
        let deadline = (!limit.is_zero()).then(|| pacer.clock().sleep_until(pacer.now() + limit));
        let is_committing = self.concurrency.as_ref().map(|it| it.is_committing.clone()).unwrap_or_default();
        let timeout = pin!(async {
            if OptionFuture::from(deadline).await.is_none() || is_committing.get() {
                pending::<()>().await;
            }
        });
        self.progress.own.set(Some((0, 0)));
        self.statements += 1;
        let mut task = Task::new(self, client, sql);
        let outcome = match select(select(cancel, timeout), pin!(task.run())).await {
            Either::Left((cause, _)) => {
                let cause = if matches!(cause, Either::Left(_)) { "user request" } else { "statement timeout" };
                Err(Error::new(SqlState::QUERY_CANCELED, format!("canceling statement due to {cause}")))
            }
            Either::Right((outcome, _)) => outcome,
        };
        // As in PostgreSQL, a cancel during the clean-up after an error does not hide that error.
        let failure = task.running.as_ref().and_then(|running| running.execution.failure().cloned());
        let outcome = failure.map_or(outcome, Err).map_err(|error| task.keep_damage(error));
        let mut record = task.finish(outcome.is_ok());
        if outcome.is_err() && self.fail() {
            record.notices.push("the transaction was rolled back".into());
        }
        self.end_concurrent_statement();
        // A worker whose link has failed is replaced when it is next needed.
        let _ = self.executor.forget_dropped_rows();
        (record, outcome)
    }

    /// Starts a query for a shard's DECLARE. A shard has no workers.
    pub fn open_cursor(&self, sql: &str, parameters: &[(Value, Type)]) -> Result<Execution> {
        self.executor.pacer().charge(Work::Statement, 1);
        let mut query = self.bind_remote(sql, parameters)?;
        let settings = Settings { max_parallel_workers_per_gather: 0, ..self.settings().clone() };
        let environment = self.environment();
        if settings.is_postgres() {
            query = serving::as_cursor(query, &environment);
        }
        let planned = planner::plan(query, self.catalog(), &settings, environment.now)?;
        self.executor.charge_planning(&planned);
        self.executor.open(&planned, self.catalog(), &settings, environment)
    }

    /// Makes a simulated shard plan and pay as its coordinator does.
    pub(crate) fn simulate(&mut self, prices: Prices) {
        self.configuration.settings.engine = if prices.are_postgres() { Engine::Postgres } else { Engine::Fanin };
        (self.configuration.prices, self.clock) = (prices, Clock::Virtual);
        self.choose_prices();
    }

    /// On the real clock the work is fanin's, whoever's the plan is.
    fn choose_prices(&self) {
        let is_postgres = self.clock == Clock::Virtual && self.settings().is_postgres();
        self.executor.pacer().set_prices(if is_postgres { self.configuration.prices.clone() } else { Prices::fanin() });
    }

    /// Commits the tables that a shard has been sent.
    pub(crate) fn load(&mut self, loaded: Catalog) -> Result<()> {
        self.executor.memory().reservation().grow(loaded.bytes().saturating_sub(self.catalog().bytes()))?;
        self.commit(loaded)?;
        self.count_memory();
        Ok(())
    }

    fn count_memory(&self) {
        self.executor.memory().configure(self.settings().memory_limit, self.catalog().bytes());
    }

    fn context<'a>(&'a self, parameters: &'a [Parameter]) -> sql::Context<'a> {
        self.configuration.context(self.catalog(), parameters)
    }

    fn environment(&self) -> Rc<Environment> {
        let now = self.transaction.as_ref().map_or_else(|| self.host.wall_time(), |transaction| transaction.now);
        let mut environment = Environment::new(self.random, now, self.formats().clone());
        environment.most_text_bytes = Some((self.settings().memory_limit / 16).clamp(2 << 20, 128 << 20));
        environment.seed = self.random ^ self.statements;
        let is_read_only = self.configuration.is_read_only();
        environment.sequences = Some(Rc::new(SessionSequences {
            catalog: self.catalog().clone(),
            drawn: self.drawn.clone(),
            is_read_only,
        }));
        Rc::new(environment)
    }

    fn write_rules(&self) -> Rules {
        Rules {
            is_read_only: self.configuration.is_read_only(),
            is_restoring: self.configuration.connection.is_restoring,
            fires_triggers: self.configuration.fires_triggers(),
            deferral: self.transaction.as_ref().map(|transaction| transaction.deferral.clone()),
            summary: self.summary.clone(),
        }
    }
}
