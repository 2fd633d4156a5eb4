//! pgbench's flags.

use std::ops::RangeInclusive;
use std::time::Duration;

use crate::Result;
use crate::script::check_name;

const MOST_CLIENTS: f64 = 1000.0;
const MOST_SCRIPTS: usize = 128;

/// Each long name, with its letter. The first three take no value.
const FLAGS: [(&str, &str); 16] = [
    ("connected", ""),
    ("continue-on-error", ""),
    ("no-vacuum", "n"),
    ("client", "c"),
    ("define", "D"),
    ("file", "f"),
    ("jobs", "j"),
    ("latency-limit", "L"),
    ("max-tries", ""),
    ("protocol", "M"),
    ("random-seed", ""),
    ("rate", "R"),
    ("scale", "s"),
    ("seed", ""),
    ("time", "T"),
    ("transactions", "t"),
];

#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    /// Each name with its weight.
    pub scripts: Vec<(String, u32)>,
    pub clients: u32,
    pub length: Length,
    /// In transactions a second, over all clients.
    pub rate: Option<f64>,
    pub latency_limit: Option<Duration>,
    /// Zero is no limit.
    pub max_tries: u32,
    pub continues_on_error: bool,
    /// `--connected`, which is fanin's own.
    pub begins_connected: bool,
    pub variables: Vec<(String, String)>,
    pub seed: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Length {
    Time(Duration),
    /// For each client.
    Transactions(u64),
}

impl Options {
    pub fn read(arguments: &[String]) -> Result<Options> {
        let (scripts, variables, rate, latency_limit, seed) = Default::default();
        let mut options = Options {
            clients: 1,
            length: Length::Transactions(10),
            max_tries: 1,
            continues_on_error: false,
            begins_connected: false,
            scripts,
            variables,
            rate,
            latency_limit,
            seed,
        };
        let (mut arguments, mut given) = (arguments.iter(), Vec::new());
        while let Some(argument) = arguments.next() {
            let (place, attached) = flag(argument).ok_or_else(|| format!("unrecognized option \"{argument}\""))?;
            let value = if place < 3 { Some("") } else { attached.or_else(|| arguments.next().map(String::as_str)) };
            options.set(FLAGS[place].0, value.ok_or_else(|| format!("option {argument} needs a value"))?)?;
            given.push(FLAGS[place].0);
        }
        let is_endless = options.latency_limit.is_none() && !given.contains(&"time");
        Err(match () {
            () if options.scripts.is_empty() => "name at least one script, with -f".into(),
            () if options.scripts.len() > MOST_SCRIPTS => format!("at most {MOST_SCRIPTS} scripts are allowed"),
            () if options.scripts.iter().all(|(_, weight)| *weight == 0) => {
                "total script weight must not be zero".into()
            }
            () if given.contains(&"time") && given.contains(&"transactions") => {
                "specify either a number of transactions (-t) or a duration (-T), not both".into()
            }
            () if options.max_tries == 0 && is_endless => {
                "--max-tries=0 needs a duration (-T) or --latency-limit".into()
            }
            () => return Ok(options),
        })
    }

    fn set(&mut self, name: &str, value: &str) -> Result<()> {
        let within = |range: RangeInclusive<f64>, kind: &str, fits: fn(&f64) -> bool| {
            let number = value.parse().ok().filter(|number| range.contains(number)).filter(fits);
            number.ok_or_else(|| {
                format!("--{name} must be a {kind} from {} to {}, not \"{value}\"", range.start(), range.end())
            })
        };
        let number = |range| within(range, "number", |_| true);
        let whole = |range| within(range, "whole number", |number| number.fract() == 0.0);
        match name {
            "client" => self.clients = whole(1.0..=MOST_CLIENTS)? as u32,
            "time" => self.length = Length::Time(Duration::from_secs_f64(number(0.001..=86_400.0)?)),
            "transactions" => self.length = Length::Transactions(whole(1.0..=1e9)? as u64),
            // A knob can then turn the rate off.
            "rate" if value == "0" => self.rate = None,
            "rate" => self.rate = Some(number(0.001..=1e9)?),
            "latency-limit" => self.latency_limit = Some(Duration::from_secs_f64(number(0.001..=1e8)? / 1000.0)),
            "max-tries" => self.max_tries = whole(0.0..=1e9)? as u32,
            "connected" => self.begins_connected = true,
            "continue-on-error" => self.continues_on_error = true,
            "seed" | "random-seed" => {
                self.seed =
                    Some(value.parse().map_err(|_| format!("--{name} must be a whole number, not \"{value}\""))?)
            }
            "scale" => self.variables.push(("scale".into(), whole(1.0..=1e9)?.to_string())),
            "define" => {
                let (name, value) =
                    value.split_once('=').ok_or_else(|| format!("-D takes NAME=VALUE, not \"{value}\""))?;
                check_name(name)?;
                self.variables.push((name.into(), value.into()));
            }
            "file" => {
                let (name, weight) = value.rsplit_once('@').unwrap_or((value, "1"));
                self.scripts.push((name.into(), weight.parse().map_err(|_| format!("invalid weight in \"{value}\""))?));
            }
            "protocol" if value != "simple" => {
                return Err(format!("the protocol \"{value}\" is not supported; only simple is"));
            }
            // Simulated clients need no threads, and fanin no vacuum.
            _ => {}
        }
        Ok(())
    }
}

/// The place in [`FLAGS`], and any value in the same word.
fn flag(argument: &str) -> Option<(usize, Option<&str>)> {
    if let Some(long) = argument.strip_prefix("--") {
        let (name, value) = long.split_once('=').map_or((long, None), |(name, value)| (name, Some(value)));
        return Some((FLAGS.iter().position(|(known, _)| *known == name)?, value));
    }
    let (letter, value) = argument.strip_prefix('-')?.split_at_checked(1)?;
    Some((FLAGS.iter().position(|(_, known)| *known == letter)?, Some(value).filter(|value| !value.is_empty())))
}
