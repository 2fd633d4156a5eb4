//! The `fanin` command: a file for each subcommand, and `terminal` for what they show while they run.

mod advise;
mod calibrate;
mod database;
mod explain;
mod export;
mod grade;
mod import;
mod prompt;
mod run;
mod script;
mod sealed;
mod serve;
mod shared;
mod sweep;
mod terminal;
mod tpch;
mod workload;

use std::io::{self, ErrorKind, IsTerminal, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use clap_complete::Shell;

use self::terminal::report;

/// The system's allocator gives large buffers back after each query, and the next then waits for every page again.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const EXAMPLES: &str = "\
Examples:
  fanin                                    type SQL at a prompt
  fanin serve                              serve the playground, and print its address
  fanin run --timeline scenario.sql        run a script, and draw who worked and who waited
  fanin run --table t=sales.csv query.sql  query a file
  fanin explain plan.txt                   see where a PostgreSQL plan's time went";

/// A SQL executor that you can watch: async Append over shards, batched Gather over workers.
#[derive(Parser)]
#[command(name = "fanin", version, after_help = EXAMPLES)]
enum Command {
    /// Run a script, as psql would
    Run(run::Arguments),
    /// Type SQL at a prompt, with history; this is what plain `fanin` does in a terminal
    Prompt(prompt::Arguments),
    /// Read a plan that PostgreSQL printed, in any of its forms
    Explain(explain::Arguments),
    /// Run a script at every stop of one knob, by another
    Sweep(sweep::Arguments),
    /// Run pgbench scripts with many simulated clients, and report throughput, latency and the bottleneck
    Workload(Box<workload::Arguments>),
    /// Compare ways to shard a database on its workload, and recommend one
    Advise(advise::Arguments),
    /// Mark submissions to a challenge, or print its copy for students
    Grade(grade::Arguments),
    /// Serve the playground, and shards over HTTP and WebSocket, on loopback
    Serve(serve::Arguments),
    /// Time small probes on a real PostgreSQL, and print the SET lines that make a script simulate that machine
    Calibrate(calibrate::Arguments),
    /// Rewrite a script for psql and a real PostgreSQL, listing what cannot be carried over
    Export(script::Source),
    /// Print a script that loads a CSV, TSV or Parquet file, with its inferred types, locally or over shards
    Import(import::Arguments),
    /// Print a script that loads TPC-H's tables, or one of its queries
    Tpch(tpch::Arguments),
    /// Print a shell's completions for this command
    #[command(after_help = "Example:\n  source <(fanin completions bash)")]
    Completions {
        /// The shell that will read them
        shell: Shell,
    },
}

fn main() -> ExitCode {
    let is_bare = std::env::args_os().len() == 1 && io::stdin().is_terminal();
    let outcome = match if is_bare { Command::parse_from(["fanin", "prompt"]) } else { Command::parse() } {
        Command::Run(arguments) => database::on_engine_thread(|| run::main(arguments)),
        Command::Prompt(arguments) => database::on_engine_thread(|| prompt::main(arguments)),
        Command::Export(source) => database::on_engine_thread(|| export::main(source)),
        Command::Explain(arguments) => database::on_engine_thread(|| explain::main(arguments)),
        Command::Sweep(arguments) => database::on_engine_thread(|| sweep::main(arguments)),
        Command::Workload(arguments) => database::on_engine_thread(|| workload::main(*arguments)),
        Command::Advise(arguments) => database::on_engine_thread(|| advise::main(arguments)),
        Command::Grade(arguments) => database::on_engine_thread(|| grade::main(arguments)),
        Command::Calibrate(arguments) => database::on_engine_thread(|| calibrate::main(arguments)),
        Command::Serve(arguments) => serve::main(arguments),
        Command::Import(arguments) => import::main(arguments),
        Command::Tpch(arguments) => tpch::main(arguments),
        Command::Completions { shell } => completions(shell),
    };
    outcome.unwrap_or_else(|error| {
        // A reader such as `head` that has seen enough is no failure.
        if error.kind() == ErrorKind::BrokenPipe {
            return ExitCode::SUCCESS;
        }
        report::to_stderr(&format!("fanin: {error}\n"));
        ExitCode::FAILURE
    })
}

fn completions(shell: Shell) -> io::Result<ExitCode> {
    // Not straight to the output, where a failure to write would be a panic.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Command::command(), "fanin", &mut script);
    io::stdout().write_all(&script).map(|()| ExitCode::SUCCESS)
}

/// Puts what was being done in front of an error's cause.
fn context(action: String) -> impl FnOnce(io::Error) -> io::Error {
    move |cause| io::Error::new(cause.kind(), format!("{action}: {cause}"))
}
