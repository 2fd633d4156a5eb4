//! `fanin run`.

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use fanin::model::chrome_trace;
use fanin_course::link::Snapshot;

use crate::context;
use crate::database::{self, Database};
use crate::script::{Script, Source};
use crate::shared::{self, Given};
use crate::terminal::interrupt;
use crate::terminal::printer::{Format, Printer};

#[derive(clap::Args)]
#[command(after_help = "\
FILE may also be a scenario file or a link, which brings its own clock and seed. A link may read no file and contact no server.
The script stops at its first error, with status 1. Ctrl-C cancels the running statement, with status 130.

Examples:
  fanin run --clock virtual --timeline scenario.sql
  echo 'SELECT :n * 2' | fanin run --format csv -v n=21 -")]
pub struct Arguments {
    /// How results are printed
    #[arg(long, default_value = "table")]
    format: Format,
    /// Draw each query's timeline in text; beside any format but table, on standard error
    #[arg(long)]
    timeline: bool,
    /// Write the queries' timelines in Chrome's trace format
    #[arg(long, value_name = "OUT")]
    trace: Option<PathBuf>,
    #[command(flatten)]
    database: database::Options,
    #[command(flatten)]
    source: Source,
}

pub fn main(arguments: Arguments) -> io::Result<ExitCode> {
    let Source { variables, file } = arguments.source;
    let (script, options) = match shared::read(&file)? {
        Given::Script(script) => (script, arguments.database),
        Given::File(saved) => (named(&file.to_string_lossy(), &saved), arguments.database.like(&saved, false)),
        Given::Link(linked) => (named("<link>", &linked), arguments.database.like(&linked, true)),
    };
    let script = Script { variables, ..script };
    let create = |path: &PathBuf| File::create(path).map_err(context(format!("cannot write {}", path.display())));
    let trace_file = arguments.trace.as_ref().map(create).transpose()?;
    let Some(mut database) = Database::open(options)? else { return Ok(ExitCode::FAILURE) };
    script.prepare(&mut database.engine);

    let mut printer = Printer::new(arguments.format);
    printer.draws_timelines = arguments.timeline;
    printer.traced = trace_file.as_ref().map(|_| Vec::new());
    let outcome = database.run(&script.text, &mut printer);

    if let Some((mut file, records)) = trace_file.zip(printer.traced) {
        file.write_all(chrome_trace(&records).as_bytes()).map_err(context("cannot write the trace".into()))?;
    }
    let status = outcome?.map_or_else(|error| script.fail(&error), |()| ExitCode::SUCCESS);
    Ok(if interrupt::has_happened() { interrupt::STATUS.into() } else { status })
}

fn named(name: &str, snapshot: &Snapshot) -> Script {
    Script { name: name.into(), text: snapshot.script.clone(), variables: Vec::new() }
}
