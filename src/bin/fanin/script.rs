//! A script file, and the thread on which the engine runs it.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use fanin::host::native::STACK_BYTES;
use fanin::model::ErrorReport;

use crate::{context, report};

#[derive(clap::Args)]
pub struct Source {
    /// Set a psql variable; may be repeated
    #[arg(short = 'v', long = "variable", value_name = "NAME=VALUE", value_parser = parse_variable)]
    variables: Vec<(String, String)>,
    /// The script, or - for standard input
    file: PathBuf,
}

pub struct Script {
    name: String,
    pub text: String,
    pub variables: Vec<(String, String)>,
}

impl Source {
    pub fn read(self) -> io::Result<Script> {
        let name = if self.file == Path::new("-") { "<stdin>".into() } else { self.file.display().to_string() };
        let text = read_text(&self.file).map_err(context(format!("cannot read {name}")))?;
        Ok(Script { name, text, variables: self.variables })
    }
}

impl Script {
    pub fn fail(&self, error: &ErrorReport) -> ExitCode {
        report::to_stderr(&report::error(error, &self.name, &self.text));
        ExitCode::FAILURE
    }
}

/// The main thread's stack is too small for deeply nested SQL.
pub fn on_engine_thread<T: Send + 'static>(work: impl FnOnce() -> io::Result<T> + Send + 'static) -> io::Result<T> {
    let thread = std::thread::Builder::new().name("coordinator".into()).stack_size(STACK_BYTES);
    thread.spawn(work)?.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

fn parse_variable(text: &str) -> Result<(String, String), &'static str> {
    match text.split_once('=') {
        Some((name, value)) if !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_') => {
            Ok((name.to_owned(), value.to_owned()))
        }
        _ => Err("expected NAME=VALUE, with a name of letters, digits and underscores"),
    }
}

fn read_text(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    if path == Path::new("-") {
        io::stdin().read_to_end(&mut bytes)
    } else {
        File::open(path)?.read_to_end(&mut bytes)
    }?;
    let script = String::from_utf8(bytes).map_err(|error| {
        let (valid, rest) = error.as_bytes().split_at(error.utf8_error().valid_up_to());
        let line = valid.split(|&byte| byte == b'\n').count();
        let message = format!("line {line} is not UTF-8 (byte 0x{:02x}); save the script as UTF-8", rest[0]);
        io::Error::new(ErrorKind::InvalidData, message)
    })?;
    Ok(script.strip_prefix('\u{feff}').map(str::to_owned).unwrap_or(script))
}
