//! `fanin advise`, which lends the advisor an engine.

use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;

use clap::ValueEnum;
use fanin::Engine;
use fanin::model::{Clock, Record, TableSummary};
use fanin::scenario::{self, Observer, PrintOptions};
use fanin_advisor::{Cluster, File, Keep, Listener, Outcome, Question, Stop, report};
use futures::FutureExt;
use futures::executor::block_on;

use crate::database::Database;
use crate::script::{Script, Source};
use crate::terminal::{interrupt, progress};

#[derive(clap::Args)]
#[command(after_help = "\
A FILE is a pgbench script, a file of statements, a server's log, a CSV of pg_stat_statements, or the name of a \\script.
Every time is simulated.

Example:
  fanin advise dump.sql -f statements.csv --shards 8 --format markdown")]
pub struct Arguments {
    /// A part of the workload, and how often it runs; may be repeated
    #[arg(short = 'f', long = "file", value_name = "FILE[@WEIGHT]", required = true)]
    files: Vec<String>,
    /// How many servers the layouts have
    #[arg(long, default_value_t = Cluster::default().shards, value_name = "N")]
    shards: u32,
    /// The round trip to each
    #[arg(long, default_value_t = Cluster::default().rtt, value_name = "TIME")]
    rtt: String,
    /// How the coordinator speaks to them
    #[arg(long, default_value = "pipelined")]
    protocol: Protocol,
    /// The transactions a second at which p99 is taken [default: half of what both one machine and the best layout bear]
    #[arg(short = 'R', long)]
    rate: Option<f64>,
    /// How the advice is printed
    #[arg(long, default_value = "text")]
    format: Format,
    /// Replace names and values, for sharing
    #[arg(long)]
    mask: bool,
    #[command(flatten)]
    source: Source,
}

#[derive(Clone, Copy, ValueEnum)]
enum Protocol {
    /// As postgres_fdw does
    Postgres,
    /// As fanin does, and much as Citus does
    Pipelined,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// The grid, and what there is to say of each layout
    Text,
    /// The same with DDL, for a design document
    Markdown,
    /// One object
    Json,
}

pub fn main(arguments: Arguments) -> io::Result<ExitCode> {
    let script = arguments.source.read()?;
    let protocol = match arguments.protocol {
        Protocol::Postgres => fanin_advisor::Protocol::Postgres,
        Protocol::Pipelined => fanin_advisor::Protocol::Pipelined,
    };
    let question = Question {
        database: script.text.clone(),
        path: script.absolute_path().filter(|_| script.variables.is_empty()),
        workload: arguments.files.iter().map(|written| read_file(written, &script)).collect::<io::Result<_>>()?,
        cluster: Cluster { shards: arguments.shards, rtt: arguments.rtt, protocol },
        rate: arguments.rate,
    };
    let mut database = Database::new(Clock::Virtual, 0);
    script.prepare(&mut database.engine);
    let outcome = block_on(fanin_advisor::advise(&mut Lent(&mut database.engine), &question, &mut Bar));
    progress::clear();
    let advice = match outcome {
        Ok(advice) if arguments.mask => report::masked(&advice),
        Ok(advice) => advice,
        Err(Stop::Script(error)) => return Ok(script.fail(&error)),
        Err(Stop::Refused(cause)) => return Err(io::Error::other(cause.replace(char::is_control, " "))),
        Err(Stop::Interrupted) => return Ok(interrupt::STATUS.into()),
    };
    let text = match arguments.format {
        Format::Text => report::text(&advice),
        Format::Markdown => report::markdown(&advice),
        Format::Json => serde_json::to_string(&advice)? + "\n",
    };
    io::stdout().write_all(text.as_bytes()).map(|()| ExitCode::SUCCESS)
}

fn read_file(written: &str, script: &Script) -> io::Result<File> {
    let (name, weight) = written.rsplit_once('@').filter(|_| !Path::new(written).exists()).unwrap_or((written, "1"));
    let weight = weight.parse().map_err(|_| io::Error::other(format!("invalid weight in \"{written}\"")))?;
    let is_block = !Path::new(name).is_file() && script.text.contains("\\script");
    Ok(File {
        name: name.into(),
        text: if is_block { None } else { Some(Script::read(Path::new(name))?.text) },
        weight,
    })
}

struct Lent<'a>(&'a mut Engine);

impl fanin_advisor::Database for Lent<'_> {
    async fn run(&mut self, script: &str, keep: Keep) -> Result<Outcome, Stop> {
        let mut kept = Kept { records: Vec::new(), keep };
        let error = self.0.run(script, &mut kept, interrupt::next().map(drop).boxed_local()).await.err();
        if interrupt::has_happened() { Err(Stop::Interrupted) } else { Ok(Outcome { records: kept.records, error }) }
    }

    async fn tables(&mut self) -> Result<Vec<TableSummary>, Stop> {
        Ok(self.0.tables())
    }

    async fn checkpoint(&mut self) -> Result<bool, Stop> {
        Ok(self.0.checkpoint())
    }

    async fn restore(&mut self) -> Result<(), Stop> {
        self.0.restore().then_some(()).ok_or(Stop::Interrupted)
    }

    async fn export(&mut self, records: &[Record]) -> Result<String, Stop> {
        Ok(scenario::export("", records).script)
    }
}

struct Kept {
    records: Vec<Record>,
    keep: Keep,
}

impl Observer for Kept {
    fn row_limit(&self) -> Option<usize> {
        Some(self.keep.rows)
    }

    fn wants_plans(&self) -> bool {
        self.keep.plans
    }

    fn folds_includes(&self) -> bool {
        true
    }

    fn record(&mut self, record: Record, _: &PrintOptions) {
        self.records.extend(record.error.is_none().then_some(record));
    }
}

struct Bar;

impl Listener for Bar {
    fn progress(&mut self, step: &str, done: f64) {
        if io::stderr().is_terminal() {
            progress::show_step(step, done);
        }
    }
}
