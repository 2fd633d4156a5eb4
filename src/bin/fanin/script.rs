//! A script, from a file or as it was typed.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use fanin::Engine;
use fanin::model::ErrorReport;
use fanin::scenario::MAX_SCRIPT_BYTES;
use fanin_import::read_script;

use crate::{context, report};

#[derive(clap::Args)]
pub struct Source {
    /// Set a psql variable; may be repeated
    #[arg(short = 'v', long = "variable", value_name = "NAME=VALUE", value_parser = parse_variable)]
    pub variables: Vec<(String, String)>,
    /// The script, plain or gzipped, or - for standard input
    pub file: PathBuf,
}

pub struct Script {
    pub name: String,
    pub text: String,
    pub variables: Vec<(String, String)>,
}

impl Source {
    pub fn read(self) -> io::Result<Script> {
        Ok(Script { variables: self.variables, ..Script::read(&self.file)? })
    }
}

impl Script {
    pub fn read(path: &Path) -> io::Result<Script> {
        let name = if path == Path::new("-") { "<stdin>".into() } else { path.display().to_string() };
        let text = read_text(path).map_err(context(format!("cannot read {name}")))?;
        Ok(Script { name, text, variables: Vec::new() })
    }

    pub fn typed(text: String) -> Script {
        Script { name: "<prompt>".into(), text, variables: Vec::new() }
    }

    /// `None` unless it came from a file that can be read again.
    pub fn absolute_path(&self) -> Option<String> {
        let path = std::path::absolute(&self.name).ok().filter(|path| path.is_file())?;
        Some(path.display().to_string())
    }

    /// Gives an engine the script's variables, and tells it where the script is.
    pub fn prepare(&self, engine: &mut Engine) {
        self.variables.iter().for_each(|(name, value)| engine.set_variable(name, value));
        engine.set_script_path(&self.name);
    }

    pub fn report(&self, error: &ErrorReport) {
        report::to_stderr(&report::error(error, &self.name, &self.text));
    }

    pub fn fail(&self, error: &ErrorReport) -> ExitCode {
        self.report(error);
        ExitCode::FAILURE
    }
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
    let source: Box<dyn Read> =
        if path == Path::new("-") { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    let (text, encoding) = read_script(source, MAX_SCRIPT_BYTES)
        .map_err(|refusal| io::Error::new(ErrorKind::InvalidData, refusal.message))?;
    if !encoding.starts_with("UTF") {
        report::to_stderr(&format!("NOTICE:  {} is not UTF-8, so it is read as {encoding}\n", path.display()));
    }
    Ok(text)
}
