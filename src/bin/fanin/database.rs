//! The engine as the subcommands use it: on a thread of its own, under a progress bar, and stopped by Ctrl-C.

use std::future::pending;
use std::io;
use std::pin::pin;
use std::rc::Rc;

use clap::ValueEnum;
use fanin::Engine;
use fanin::host::native::{NativeHost, STACK_BYTES};
use fanin::model::{self, ErrorReport, Record};
use fanin::runtime::Host;
use fanin::scenario::{Observer, PrintOptions};
use fanin_course::link::Snapshot;
use futures::FutureExt;
use futures::executor::block_on;
use futures::future::select;

use crate::import::Tables;
use crate::script::Script;
use crate::sealed::Sealed;
use crate::terminal::printer::Printer;
use crate::terminal::{interrupt, progress, report};

#[derive(Clone, Copy, ValueEnum)]
pub enum Clock {
    /// Measured times, with threads as workers
    Real,
    /// Simulated times, the same on every machine
    Virtual,
}

impl From<Clock> for model::Clock {
    fn from(clock: Clock) -> model::Clock {
        match clock {
            Clock::Real => model::Clock::Real,
            Clock::Virtual => model::Clock::Virtual,
        }
    }
}

#[derive(clap::Args)]
pub struct Options {
    /// Whether times are measured or simulated [default: real]
    #[arg(long)]
    clock: Option<Clock>,
    /// Decides random() and jitter [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// The address that "fanin serve --shard" printed, for servers with the option shard [default: $FANIN_SERVER]
    #[arg(long, value_name = "ADDRESS")]
    server: Option<String>,
    #[command(flatten)]
    tables: Tables,
    #[arg(skip)]
    is_sealed: bool,
}

impl Options {
    /// With a snapshot's clock and seed, unless flags have set others.
    pub fn like(self, snapshot: &Snapshot, is_sealed: bool) -> Options {
        let clock = if snapshot.clock == model::Clock::Real { Clock::Real } else { Clock::Virtual };
        Options { clock: self.clock.or(Some(clock)), seed: self.seed.or(Some(snapshot.seed.into())), is_sealed, ..self }
    }
}

pub struct Database {
    pub engine: Engine,
    /// Dropped after the engine, when it waits for remote sessions to be closed.
    host: Rc<NativeHost>,
}

impl Database {
    pub fn new(clock: model::Clock, seed: u64) -> Database {
        let host = Rc::new(NativeHost::default());
        Database { engine: Engine::new(host.clone(), clock, seed), host }
    }

    /// `None`, after saying why, if a `--table` cannot be loaded.
    pub fn open(Options { clock, seed, server, tables, is_sealed }: Options) -> io::Result<Option<Database>> {
        let server = server.or_else(|| std::env::var("FANIN_SERVER").ok()).filter(|server| !server.is_empty());
        let host = server.map_or_else(|| Ok(NativeHost::default()), |server| NativeHost::with_server(&server));
        let host = Rc::new(host.map_err(|error| io::Error::other(error.message.clone()))?);
        let seen: Rc<dyn Host> = if is_sealed { Rc::new(Sealed(host.clone())) } else { host.clone() };
        let engine = Engine::new(seen, clock.unwrap_or(Clock::Real).into(), seed.unwrap_or(0));
        let mut database = Database { engine, host };
        for copy in tables.statements()? {
            if let Err(error) = database.watch(&copy, &mut Statements::with_notices(), pending::<()>()) {
                report::to_stderr(&report::table_error(&error));
                return Ok(None);
            }
        }
        Ok(Some(database))
    }

    /// Runs a script until it ends, Ctrl-C is pressed or its output cannot be written.
    pub fn run(&mut self, script: &str, printer: &mut Printer) -> io::Result<Result<(), ErrorReport>> {
        let stop = select(interrupt::next(), printer.failed());
        let outcome = self.watch(script, printer, stop);
        printer.take_failure().map(|()| outcome)
    }

    pub fn watch(&mut self, script: &str, observer: &mut dyn Observer, stop: impl Future) -> Result<(), ErrorReport> {
        let bar = pin!(progress::follow(self.engine.progress(), self.host.clock()));
        let work = pin!(self.engine.run(script, observer, stop.map(drop).boxed_local()));
        let (outcome, _) = block_on(select(work, bar)).factor_first();
        progress::clear();
        outcome
    }
}

/// Keeps records without their rows.
#[derive(Default)]
pub struct Statements {
    pub records: Vec<Record>,
    prints_notices: bool,
}

impl Statements {
    pub fn with_notices() -> Statements {
        Statements { prints_notices: true, ..Statements::default() }
    }

    /// Runs a script in an empty database, for its records alone.
    pub fn of(script: &str, source: &Script, clock: model::Clock, seed: u64) -> (Vec<Record>, Result<(), ErrorReport>) {
        let mut database = Database::new(clock, seed);
        source.prepare(&mut database.engine);
        let mut statements = Statements::default();
        let outcome = database.watch(script, &mut statements, pending::<()>());
        (statements.records, outcome)
    }
}

impl Observer for Statements {
    fn row_limit(&self) -> Option<usize> {
        Some(0)
    }

    fn folds_includes(&self) -> bool {
        true
    }

    fn record(&mut self, record: Record, _: &PrintOptions) {
        if self.prints_notices {
            report::notices(&record);
        }
        self.records.push(record);
    }
}

/// The main thread's stack is too small for deeply nested SQL.
pub fn on_engine_thread<T: Send + 'static>(work: impl FnOnce() -> io::Result<T> + Send + 'static) -> io::Result<T> {
    let thread = std::thread::Builder::new().name("coordinator".into()).stack_size(STACK_BYTES);
    thread.spawn(work)?.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
