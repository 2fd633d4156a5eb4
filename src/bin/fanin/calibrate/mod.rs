//! `fanin calibrate`: finds what each kind of work costs on a real server.
//!
//! Each probe of `probes.sql` is a query that does much of one kind of work. `measure` times it on the server, and `fit`
//! finds the price at which the simulation of the same query takes as long.

mod fit;
mod measure;
mod probe;

use std::io::{self, Write};
use std::process::ExitCode;

use fanin::host::native::postgres::Target;
use fanin::types::Error;

use self::probe::Probes;
use crate::terminal::{interrupt, report};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  fanin calibrate postgres://localhost/scratch > machine.sql")]
pub struct Arguments {
    /// The server, as postgres://user@host:port/database. The user must be able to create a schema there
    url: String,
    /// The rows in each of the probes' tables. Fewer are quicker, and less exact
    #[arg(long, default_value_t = 200_000, value_parser = clap::value_parser!(u32).range(1_000..=5_000_000))]
    rows: u32,
    /// How many times each probe is timed
    #[arg(long, default_value_t = 9, value_parser = clap::value_parser!(u32).range(1..=100))]
    rounds: u32,
}

pub fn main(arguments: Arguments) -> io::Result<ExitCode> {
    let probes = Probes::new(arguments.rows);
    let measured = Target::new(&arguments.url).and_then(|target| measure::measure(&target, &probes, arguments.rounds));
    let measured = match measured {
        Err(_) if interrupt::has_happened() => return Ok(interrupt::STATUS.into()),
        outcome => outcome.map_err(describe)?,
    };
    report::to_stderr("Fitting the prices\n");
    let prices = fit::fit(&probes, &measured).map_err(io::Error::other)?;
    let mut script = format!("-- Measured by fanin calibrate. A price is in nanoseconds.\n-- {}\n", measured.version);
    script += "SET fanin.engine = postgres;\n";
    script += &measured.settings;
    for price in prices {
        script += if price.is_measured { "" } else { "-- Inferred from the machine's other prices:\n" };
        script += &format!("SET fanin.price_{} = {};\n", price.name, three_digits(price.nanoseconds));
    }
    for (name, nanoseconds) in measured.workload {
        script += &format!("SET fanin.price_{name} = {};\n", three_digits(nanoseconds));
    }
    io::stdout().write_all(script.as_bytes()).map(|()| ExitCode::SUCCESS)
}

fn describe(error: Error) -> io::Error {
    io::Error::other(
        [Some(error.message.clone()), error.hint.clone()].into_iter().flatten().collect::<Vec<_>>().join("\n"),
    )
}

fn three_digits(number: f64) -> f64 {
    format!("{number:.2e}").parse().unwrap_or(number)
}
