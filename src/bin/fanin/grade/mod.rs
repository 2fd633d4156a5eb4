//! `fanin grade`: the submissions, shared out among the machine's cores, and a row for each.

mod marking;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use clap::ValueEnum;
use fanin::host::native::STACK_BYTES;
use fanin_course::link::with_plain_line_ends;
use fanin_course::script::challenge::hand_out;
use fanin_course::sweep::csv_field;

use self::marking::{Grade, Marker};
use crate::shared::{self, Given};

#[derive(clap::Args)]
#[command(after_help = "\
Only a submission's editable part is used. It runs inside CHALLENGE on the virtual clock, on other seeds and data too,
and can reach no file and no server.

Examples:
  fanin grade --hand-out homework.sql > for-students.sql
  fanin grade homework.sql submissions/* > marks.csv")]
pub struct Arguments {
    /// The teacher's copy
    challenge: PathBuf,
    /// A link, or a file that holds a link, a scenario or a script
    #[arg(value_name = "SUBMISSION", required_unless_present = "hand_out")]
    submissions: Vec<PathBuf>,
    /// How the marks are printed
    #[arg(long, default_value = "csv")]
    format: Format,
    /// The real seconds that one run of a submission may take
    #[arg(long, default_value_t = 3, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
    /// Print the copy for students, which holds no solution
    #[arg(long, conflicts_with = "submissions")]
    hand_out: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// A heading, and a line for each submission
    Csv,
    /// An array, with an object for each submission
    Json,
}

pub fn main(arguments: Arguments) -> io::Result<ExitCode> {
    let script = script_in(&arguments.challenge)?;
    let name = arguments.challenge.display();
    let marker = Marker::new(&script, Duration::from_secs(arguments.timeout.into()))
        .map_err(|cause| io::Error::other(format!("{name}: {}", cause.replace(char::is_control, " "))))?;
    let text = match arguments.format {
        _ if arguments.hand_out => hand_out(&script),
        Format::Csv => csv(&grade_all(&marker, &arguments.submissions)?),
        Format::Json => serde_json::to_string(&grade_all(&marker, &arguments.submissions)?)? + "\n",
    };
    io::stdout().write_all(text.as_bytes()).map(|()| ExitCode::SUCCESS)
}

fn script_in(argument: &Path) -> io::Result<String> {
    Ok(match shared::read(argument)? {
        Given::Script(script) => with_plain_line_ends(&script.text),
        Given::File(snapshot) | Given::Link(snapshot) => snapshot.script,
    })
}

fn grade_all(marker: &Marker, submissions: &[PathBuf]) -> io::Result<Vec<Grade>> {
    let (next, grades) = (AtomicUsize::new(0), Vec::from_iter(submissions.iter().map(|_| OnceLock::new())));
    let work = || {
        let mut places = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        while let Some(at) = places.next().filter(|at| *at < submissions.len()) {
            let script = script_in(&submissions[at]).map_err(|error| error.to_string());
            grades[at].get_or_init(|| marker.grade(submissions[at].display().to_string(), script));
        }
    };
    thread::scope(|scope| {
        let cores = thread::available_parallelism().map_or(1, usize::from).min(submissions.len());
        (0..cores).try_for_each(|_| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work).map(drop))
    })?;
    Ok(grades.into_iter().filter_map(OnceLock::into_inner).collect())
}

fn csv(grades: &[Grade]) -> String {
    let line = |Grade { submission, passed, par, goals_met, goals, simulated_ms, reason }: &Grade| {
        let ms = simulated_ms.map(|ms| format!("{ms:.3}")).unwrap_or_default();
        format!("{},{passed},{par},{goals_met},{goals},{ms},{}\n", csv_field(submission), csv_field(reason))
    };
    "submission,passed,par,goals_met,goals,simulated_ms,reason\n".to_owned()
        + &grades.iter().map(line).collect::<String>()
}
