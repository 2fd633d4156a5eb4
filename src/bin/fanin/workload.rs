//! `fanin workload`, which runs a script and then one `\workload` command.

use std::io::{self, Write};
use std::process::ExitCode;

use clap::ValueEnum;
use fanin::model::{Clock, Record};

use crate::database::{Database, Statements};
use crate::script::Source;
use crate::terminal::{interrupt, report};

#[derive(clap::Args)]
#[command(after_help = "\
The scripts and most flags are pgbench's. Every time is simulated.

Example:
  fanin workload setup.sql -f read.sql@9 -f write.sql@1 -c 32 -T 10")]
pub struct Arguments {
    /// A pgbench script, and how often it is picked; may be repeated
    #[arg(short = 'f', long = "file", value_name = "FILE[@WEIGHT]", required = true)]
    scripts: Vec<String>,
    /// How many clients run at once [default: 1]
    #[arg(short, long, value_name = "N")]
    client: Option<String>,
    /// How many simulated seconds it runs for
    #[arg(short = 'T', long, value_name = "SECONDS")]
    time: Option<String>,
    /// How many transactions each client runs [default: 10]
    #[arg(short, long, value_name = "N")]
    transactions: Option<String>,
    /// Transactions a second. Latency then counts from when each was due
    #[arg(short = 'R', long)]
    rate: Option<String>,
    /// Count slower transactions as late; with a rate, skip those that are late before they begin
    #[arg(short = 'L', long, value_name = "MS")]
    latency_limit: Option<String>,
    /// Set a variable of the pgbench scripts; may be repeated
    #[arg(short = 'D', long, value_name = "NAME=VALUE")]
    define: Vec<String>,
    /// Set their variable scale [default: 1]
    #[arg(short, long, value_name = "N")]
    scale: Option<String>,
    /// How often a transaction is tried after a serialization failure or a deadlock; 0 is no limit [default: 1]
    #[arg(long, value_name = "N")]
    max_tries: Option<String>,
    /// Count a transaction with an error in its data, such as a duplicate key, as failed, and go on
    #[arg(long)]
    continue_on_error: bool,
    /// Leave out the time that each session takes to connect to a shard, as in a run that has long been going
    #[arg(long)]
    connected: bool,
    /// Decides every random draw
    #[arg(long, alias = "random-seed", default_value_t = 0, value_name = "N")]
    seed: u64,
    /// How the report is printed
    #[arg(long, default_value = "text")]
    format: Format,
    #[arg(short = 'M', long, hide = true)]
    protocol: Option<String>,
    #[arg(short, long, hide = true)]
    jobs: Option<String>,
    #[arg(short, long, hide = true)]
    no_vacuum: bool,
    #[command(flatten)]
    source: Source,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// As pgbench prints
    Text,
    /// One object
    Json,
}

impl Arguments {
    fn flags(&self) -> Vec<String> {
        let lists = [
            ("file", &self.scripts[..]),
            ("client", self.client.as_slice()),
            ("time", self.time.as_slice()),
            ("transactions", self.transactions.as_slice()),
            ("rate", self.rate.as_slice()),
            ("latency-limit", self.latency_limit.as_slice()),
            ("scale", self.scale.as_slice()),
            ("define", &self.define[..]),
            ("max-tries", self.max_tries.as_slice()),
            ("protocol", self.protocol.as_slice()),
        ];
        let flags =
            lists.into_iter().flat_map(|(name, values)| values.iter().map(move |value| format!("--{name}={value}")));
        let switches = [("--connected", self.connected), ("--continue-on-error", self.continue_on_error)];
        flags.chain(switches.into_iter().filter(|(_, is_on)| *is_on).map(|(flag, _)| flag.into())).collect()
    }
}

pub fn main(arguments: Arguments) -> io::Result<ExitCode> {
    let flags = arguments.flags();
    // The set-up may take long, so a mistake in a flag is reported first.
    fanin_pgbench::Options::read(&flags).map_err(io::Error::other)?;
    let (setup, mut database) = (arguments.source.read()?, Database::new(Clock::Virtual, arguments.seed));
    setup.prepare(&mut database.engine);
    let quoted = |flag: &String| format!(" '{}'", flag.replace('\\', "\\\\").replace('\'', "''").replace('\n', "\\n"));
    let (command, mut statements) =
        (format!("\\workload{}", flags.iter().map(quoted).collect::<String>()), Statements::with_notices());
    let mut run = |script: &str| database.watch(script, &mut statements, interrupt::next());
    if let Err(error) = run(&setup.text) {
        setup.report(&error);
    } else if let Err(error) = run(&command) {
        report::to_stderr(&report::placeless_error(&error));
    } else if let Some(record @ Record { workload: Some(workload), .. }) = statements.records.last() {
        let text = match arguments.format {
            Format::Text => workload.report(&record.label()),
            Format::Json => {
                let mut object = serde_json::to_value(workload)?;
                (object["clock"], object["engine"]) = ("virtual".into(), record.engine.name().into());
                format!("{object}\n")
            }
        };
        return io::stdout().write_all(text.as_bytes()).map(|()| ExitCode::SUCCESS);
    }
    Ok(if interrupt::has_happened() { interrupt::STATUS.into() } else { ExitCode::FAILURE })
}
