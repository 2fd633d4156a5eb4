//! `fanin export`.

use std::io::{self, Write};
use std::process::ExitCode;

use fanin::model::Clock;
use fanin::scenario;

use crate::database::Statements;
use crate::script::Source;

/// The script is run first, since only that shows what its variables and `\gexec` produce.
pub fn main(source: Source) -> io::Result<ExitCode> {
    let script = source.read()?;
    let (records, outcome) = Statements::of(&script.text, &script, Clock::Virtual, 0);
    io::stdout().write_all(scenario::export(&script.text, &records).script.as_bytes())?;
    Ok(outcome.map_or_else(|error| script.fail(&error), |()| ExitCode::SUCCESS))
}
