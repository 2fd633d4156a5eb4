//! Writes a script that behaves like a pasted plan, so that its settings can be changed.
//!
//! [`shape`] takes the sizes and the steps from the plan, and [`script`] spells them in SQL. A [`write`] to shards and
//! a query of [`citus`]'s have a shape and a script of their own. No name or constant of the plan gets into a script.

mod citus;
mod script;
mod shape;
mod spelling;
mod write;

use fanin_model::format::{count, counted, duration, number};
use serde::Serialize;

use crate::Refusal;
use crate::analysis::network::{ASSUMED_RTT_MS, DEFAULT_FETCH_SIZE, Known, Network};
use crate::analysis::{Timed, sources};
use crate::explain::Object;
use shape::Shape;

#[derive(Clone, Debug, Serialize)]
pub struct Scenario {
    pub script: String,
    /// What the plan does not say, and what the script leaves out. The script's first lines have them too.
    pub guesses: Vec<String>,
    /// `None` if the plan has no shard of postgres_fdw's.
    pub fetch_size: Option<u32>,
    pub connections: Option<u32>,
}

pub fn like(plan: &Object, known: Known) -> Result<Scenario, Refusal> {
    let timed = Timed::of(plan);
    let sources = sources::of(&timed);
    if let Some(scenario) = citus::like(&timed).or_else(|| write::like(&timed, &sources, known)) {
        return Ok(scenario);
    }
    let fitted = Network::fit(&timed, &sources, known);
    let shape = Shape::of(&timed, &sources, fitted.as_ref())
        .ok_or_else(|| Refusal::at(plan.line, "this plan reads no table, so there is no scenario to make of it"))?;
    let mut guesses = Vec::new();
    let network = (shape.shards() > 0).then(|| {
        guesses = network_guesses(fitted.as_ref(), known, shape.shards());
        fitted.unwrap_or(Network {
            rtt_ms: ASSUMED_RTT_MS,
            fetch_size: known.fetch_size.unwrap_or(DEFAULT_FETCH_SIZE).max(1),
            connections: known.connections.unwrap_or(shape.shards()).clamp(1, shape.shards()),
            ..Network::default()
        })
    });
    guesses.extend(shape.caveats.iter().cloned());
    Ok(Scenario {
        script: script::write(&shape, network.as_ref(), plan.number("Execution Time"), &guesses),
        guesses,
        fetch_size: network.as_ref().map(|network| network.fetch_size),
        connections: network.as_ref().map(|network| network.connections),
    })
}

fn network_guesses(network: Option<&Network>, known: Known, shards: u32) -> Vec<String> {
    let Some(network) = network else {
        let rtt = format!("The round trip is {}. The plan has no times, so put in your own.", duration(ASSUMED_RTT_MS));
        let fetch_size =
            known.fetch_size.is_none().then(|| format!("fetch_size is the default, {DEFAULT_FETCH_SIZE}."));
        let connections =
            (known.connections.is_none() && shards > 1).then(|| "Each shard has its own connection.".into());
        return [Some(rtt), fetch_size, connections].into_iter().flatten().collect();
    };
    let delays = network.scans.iter().map(|scan| scan.delay_ms).filter(|ms| *ms > 0.0);
    let longest_delay = delays.clone().reduce(f64::max);
    let basis = match (longest_delay, network.knows_rtt) {
        (None, _) => ", from the time to each shard’s first row",
        (Some(_), true) => ", from the commands that do not wait for a shard’s first row",
        (Some(_), false) => ". The plan does not tell, so put in your own",
    };
    let mut guesses = vec![format!("The round trip is {}{basis}.", duration(network.rtt_ms))];
    if let Some(delay_ms) = longest_delay {
        let (shards, delay) = (counted(delays.count() as u64, "shard"), duration(delay_ms));
        guesses.push(format!("Finding a first row takes up to {delay} on {shards}. That is spread over the rows."));
    }
    let unlike = network.scans.iter().filter(|scan| scan.distance != 1.0);
    if let Some(farthest) = unlike.clone().map(|scan| scan.distance).reduce(f64::max) {
        let (shards, rtt) = (counted(unlike.count() as u64, "shard"), duration(farthest * network.rtt_ms));
        guesses.push(format!("Another round trip, of up to {rtt}, fits {shards}. A slow server would look the same."));
    }
    if known.fetch_size.is_none() {
        let size = count(network.fetch_size.into());
        guesses.push(format!("fetch_size is {size}: of the usual values, it fits the time to the last row best."));
    }
    if known.connections.is_none() && shards > 1 {
        let connections = counted(network.connections.into(), "connection");
        guesses.push(match network.used_outside {
            true => format!("The shards use {connections}, from the time that START and CLOSE took outside the plan."),
            false => format!(
                "The shards use {connections}. This is unsure: the time outside the plan does not tell, \
                 as in a log, in a session’s first query or on a very quick network."
            ),
        });
    }
    guesses.push(format!(
        "A row takes a shard {} µs, and the coordinator {} µs. That is the time which round trips do not explain.",
        number(network.shard_row_ms * 1000.0),
        number(network.coordinator_row_ms * 1000.0)
    ));
    guesses
}
