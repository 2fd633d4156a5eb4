//! `fanin tpch`.

use std::io::{self, Write};
use std::process::ExitCode;

use clap::value_parser;
use fanin_tpch::{QUERIES, parse_scale, query, setup_script};

#[derive(clap::Args)]
pub struct Arguments {
    /// The scale factor; at 1, lineitem has six million rows
    #[arg(long, default_value = "0.01", value_parser = parse_scale)]
    scale: f64,
    /// Spread the three largest tables over this many shards
    #[arg(long, default_value_t = 0, value_name = "N")]
    shards: u32,
    /// Print this query instead
    #[arg(long, value_name = "1..22", value_parser = value_parser!(u8).range(1..=QUERIES as i64))]
    #[arg(conflicts_with_all = ["scale", "shards"])]
    query: Option<u8>,
}

pub fn main(arguments: Arguments) -> io::Result<ExitCode> {
    let query = arguments.query.and_then(|number| query(number.into()));
    let script = query.unwrap_or_else(|| setup_script(arguments.scale, arguments.shards));
    io::stdout().write_all(script.as_bytes())?;
    Ok(ExitCode::SUCCESS)
}
