//! `fanin prompt`: one database, and scripts typed a statement at a time.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use fanin::scenario::{self, PrintFormat, PrintOptions, needs_more};
use fanin_syntax::has_password;
use rustyline::error::ReadlineError;
use rustyline::{Config, DefaultEditor};

use crate::database::{self, Database};
use crate::script::Script;
use crate::terminal::printer::{Format, Printer};
use crate::terminal::report;

const HISTORY_ENTRIES: usize = 1000;

const HELP: &str = "\
End a statement with a semicolon. Ctrl-C cancels it, and leaves the database as it was.

  \\d [NAME]           list the tables, or one's columns
  \\i FILE             run a script
  \\timeline [on|off]  draw each query's timeline
  \\timing, \\x, \\set, \\gexec, \\pset, \\copy and \\echo are psql's
  \\q                  quit; nothing is saved
";

#[derive(clap::Args)]
pub struct Arguments {
    /// Draw each query's timeline in text
    #[arg(long)]
    timeline: bool,
    #[command(flatten)]
    database: database::Options,
}

pub fn main(arguments: Arguments) -> io::Result<ExitCode> {
    let Some(database) = Database::open(arguments.database)? else { return Ok(ExitCode::FAILURE) };
    let mut prompt = Prompt { database, printer: Printer::new(Format::Table) };
    prompt.printer.draws_timelines = arguments.timeline;
    let mut input = Input::new().map_err(io::Error::other)?;
    report::to_stderr(concat!("fanin ", env!("CARGO_PKG_VERSION"), ". Type \\? for help.\n"));
    while let Some(entry) = input.next_entry().map_err(io::Error::other)? {
        let (word, argument) = entry.trim().split_once(char::is_whitespace).unwrap_or((entry.trim(), ""));
        match (word, argument.trim().trim_end_matches(';')) {
            ("\\q" | "\\quit" | "quit" | "exit", "") => break,
            ("\\?" | "\\h" | "help", _) => io::stdout().write_all(HELP.as_bytes())?,
            ("\\d" | "\\dt", name) => prompt.describe(name)?,
            ("\\i", path) => prompt.include(path.trim_matches('\''))?,
            ("\\timeline", value) => prompt.switch_timeline(value),
            _ => prompt.run(&Script::typed(entry))?,
        }
    }
    Ok(ExitCode::SUCCESS)
}

struct Prompt {
    database: Database,
    printer: Printer,
}

impl Prompt {
    fn run(&mut self, script: &Script) -> io::Result<()> {
        script.prepare(&mut self.database.engine);
        if let Err(error) = self.database.run(&script.text, &mut self.printer)? {
            script.report(&error);
        }
        Ok(())
    }

    fn include(&mut self, path: &str) -> io::Result<()> {
        let script =
            if matches!(path, "" | "-") { Err(io::Error::other("name a file")) } else { Script::read(path.as_ref()) };
        match script {
            Ok(script) => return self.run(&script),
            Err(error) => report::to_stderr(&format!("\\i: {error}\n")),
        }
        Ok(())
    }

    fn describe(&self, name: &str) -> io::Result<()> {
        let quoted = name.strip_prefix('"').and_then(|name| name.strip_suffix('"'));
        let name = quoted.map_or_else(|| name.to_ascii_lowercase(), str::to_owned);
        let Some(record) = self.database.engine.describe(Some(name.as_str()).filter(|name| !name.is_empty())) else {
            report::to_stderr(&format!("\\d: relation \"{name}\" does not exist\n"));
            return Ok(());
        };
        io::stdout().write_all(scenario::print(&record, PrintFormat::Aligned, &PrintOptions::default()).as_bytes())
    }

    fn switch_timeline(&mut self, value: &str) {
        self.printer.draws_timelines = match value {
            "" => !self.printer.draws_timelines,
            "on" | "off" => value == "on",
            _ => return report::to_stderr("\\timeline: expected on or off\n"),
        };
        report::to_stderr(if self.printer.draws_timelines { "Timelines are on.\n" } else { "Timelines are off.\n" });
    }
}

/// The line editor, and its history. A history that cannot be read or written is done without.
struct Input {
    editor: DefaultEditor,
    history: Option<PathBuf>,
}

impl Input {
    fn new() -> rustyline::Result<Input> {
        let mut editor = DefaultEditor::with_config(Config::builder().max_history_size(HISTORY_ENTRIES)?.build())?;
        let history = history_path();
        if let Some(path) = &history {
            let _ = path.parent().map(std::fs::create_dir_all);
            let _ = editor.load_history(path);
        }
        Ok(Input { editor, history })
    }

    /// Lines up to the end of a statement or command. `None` is the end of the input.
    fn next_entry(&mut self) -> rustyline::Result<Option<String>> {
        let mut entry = String::new();
        while entry.is_empty() || (needs_more(&entry) && !matches!(entry.trim(), "help" | "quit" | "exit")) {
            match self.editor.readline(if entry.is_empty() { "fanin=> " } else { "fanin-> " }) {
                Ok(line) => entry += &(line + "\n"),
                Err(ReadlineError::Interrupted) => entry.clear(),
                Err(ReadlineError::Eof) if entry.is_empty() => return Ok(None),
                Err(ReadlineError::Eof) => break,
                Err(error) => return Err(error),
            }
        }
        if !has_password(&entry) && self.editor.add_history_entry(entry.trim_end())? {
            let _ = self.history.as_ref().map(|path| self.editor.append_history(path));
        }
        Ok(Some(entry))
    }
}

fn history_path() -> Option<PathBuf> {
    let state = std::env::var_os("XDG_STATE_HOME").filter(|path| Path::new(path).is_absolute()).map(PathBuf::from);
    Some(state.or_else(|| Some(std::env::home_dir()?.join(".local/state")))?.join("fanin/history"))
}
