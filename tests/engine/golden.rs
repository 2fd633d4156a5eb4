//! Golden transcripts: each `tests/golden/NAME.sql` runs on the virtual clock and must print `NAME.out`.
//!
//! A transcript has the script's comments, each statement, and what psql would print for it. After an error the
//! script resumes at its next blank line. `UPDATE_GOLDEN=1` rewrites the transcripts, and `GOLDEN=word` runs only the
//! scripts with that word in their name.

use std::path::Path;
use std::rc::Rc;
use std::{env, fs, thread};

use fanin::Engine;
use fanin::host::native::{NativeHost, STACK_BYTES};
use fanin::model::{Clock, ErrorReport, Record};
use fanin::scenario::{Observer, PrintFormat, PrintOptions, print};
use futures::executor::block_on;
use futures::future::pending;

/// Runs a test on a thread with the stack that the engine needs.
pub fn with_stack<T: Send>(test: impl FnOnce() -> T + Send) -> T {
    let outcome =
        thread::scope(|scope| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, test).unwrap().join());
    outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// An empty database on the virtual clock.
pub fn database() -> Engine {
    Engine::new(Rc::new(NativeHost::default()), Clock::Virtual, 0)
}

pub fn run(engine: &mut Engine, script: &str, observer: &mut dyn Observer) -> Result<(), ErrorReport> {
    block_on(engine.run(script, observer, Box::pin(pending())))
}

struct Transcript<'a> {
    lines: Vec<&'a str>,
    /// How many lines have been searched for comments.
    passed: usize,
    text: String,
}

impl Observer for Transcript<'_> {
    fn record(&mut self, record: Record, options: &PrintOptions) {
        let line = record.line as usize;
        for comment in self.lines.iter().take(line).skip(self.passed).filter(|line| line.starts_with("--")) {
            self.text += &format!("{comment}\n");
        }
        self.passed = self.passed.max(line + record.sql.lines().count().saturating_sub(1));
        self.text += &format!("{};\n", record.sql);
        self.text.extend(record.notices.iter().map(|notice| format!("NOTICE:  {notice}\n")));
        self.text += &print(&record, PrintFormat::Aligned, options);
        if let Some(ErrorReport { sqlstate, message, detail, hint, position }) = &record.error {
            let (below, column) = (position.line - record.line, position.column);
            self.text += &format!("ERROR:  {message} [{sqlstate}, line +{below}, column {column}]\n");
            self.text.extend(detail.iter().map(|detail| format!("DETAIL:  {detail}\n")));
            self.text.extend(hint.iter().map(|hint| format!("HINT:  {hint}\n")));
            self.text.push('\n');
        }
    }

    fn echo(&mut self, text: &str) {
        self.text += &format!("{text}\n");
    }
}

fn transcript(script: &str) -> String {
    let lines: Vec<_> = script.lines().collect();
    let (mut engine, mut start) = (database(), 0);
    let mut transcript = Transcript { lines: lines.clone(), passed: 0, text: String::new() };
    // Blank lines stand for what has run, so that line numbers hold.
    while let Err(error) = run(&mut engine, &("\n".repeat(start) + &lines[start..].join("\n")), &mut transcript) {
        start = (error.position.line as usize..lines.len()).find(|line| lines[*line].is_empty()).unwrap_or(lines.len());
        transcript.passed = start;
    }
    transcript.text
}

/// The first line at which two texts differ, with a few before it.
pub fn first_difference(expected: &str, actual: &str) -> String {
    let same = expected.lines().zip(actual.lines()).take_while(|(expected, actual)| expected == actual).count();
    let before: String =
        actual.lines().take(same).skip(same.saturating_sub(4)).map(|line| format!("  {line}\n")).collect();
    let line = |text: &str| text.lines().nth(same).unwrap_or("(the end)").to_string();
    format!("line {}:\n{before}- {}\n+ {}", same + 1, line(expected), line(actual))
}

#[test]
fn scripts_print_their_transcripts() {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/golden");
    let wanted = env::var("GOLDEN").unwrap_or_default();
    let mut scripts: Vec<_> = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()).collect();
    scripts.retain(|path| path.extension().is_some_and(|extension| extension == "sql"));
    scripts.retain(|path| path.file_name().is_some_and(|name| name.to_string_lossy().contains(&wanted)));
    scripts.sort();
    assert!(!scripts.is_empty(), "there is no script to run");
    let mut failures = Vec::new();
    for script in scripts {
        let actual = with_stack(|| transcript(&fs::read_to_string(&script).unwrap()));
        let path = script.with_extension("out");
        let expected = fs::read_to_string(&path).unwrap_or_default();
        if env::var_os("UPDATE_GOLDEN").is_some() {
            fs::write(path, actual).unwrap();
        } else if actual != expected {
            failures.push(format!("{}, {}", path.display(), first_difference(&expected, &actual)));
        }
    }
    assert!(
        failures.is_empty(),
        "{}\n\nIf the change is meant, run again with UPDATE_GOLDEN=1.",
        failures.join("\n\n")
    );
}
