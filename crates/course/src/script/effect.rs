//! Why a knob changes nothing in a run, as far as that can be told without a lesson's help.

use fanin_syntax::lexer::tokens;
use fanin_syntax::psql::Reference;

use super::Knob;
use fanin_model::{Clock, LaneKind, Record};

/// The end of a sentence. `runs` are the records on screen, from a run of `script`.
pub fn why_no_effect(knob: &Knob, script: &str, runs: &[&Record]) -> Option<String> {
    let name = knob.assignment.name.as_str();
    if !knob.assignment.is_setting {
        return (!uses_variable(script, name)).then(|| format!("no statement uses :{name}."));
    }
    let traces = || runs.iter().flat_map(|run| &run.trace);
    let lacks = |kind| traces().all(|trace| trace.lanes.iter().all(|lane| lane.kind != kind));
    let (no_shard, no_worker) = (lacks(LaneKind::Connection), lacks(LaneKind::Worker));
    let reason = match name {
        _ if traces().next().is_none() || runs.iter().any(|run| run.workload.is_some()) => return None,
        "enable_async_append" | "fanin.protocol" if no_shard => "no query here reads a foreign table.",
        "fanin.read_ahead" if no_shard || traces().all(|trace| trace.protocol != "pipelined") => {
            "only fanin’s pipelined protocol reads ahead from shards."
        }
        "fanin.row_time" if no_shard && no_worker => "no rows come from a shard or a worker.",
        "fanin.cores" if runs[0].clock == Clock::Real => "a measured run has this machine’s cores.",
        _ if no_worker && (name.starts_with("fanin.gather_") || name == "parallel_leader_participation") => {
            "no query here has workers."
        }
        _ => return None,
    };
    Some(reason.to_owned())
}

fn uses_variable(script: &str, name: &str) -> bool {
    let mut colons = tokens(script).filter(|(_, text)| *text == ":");
    colons
        .any(|(colon, _)| Reference::read(&script[colon.span.start as usize..]).is_some_and(|found| found.name == name))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::script::Outline;
    use fanin_model::Trace;

    #[test]
    fn idle_knobs_are_told_from_working_ones() {
        let lines = ["\\set a 1", "\\set ab 1", "SET fanin.protocol = presend;", "SET work_mem = 1;"];
        let script = lines.map(|line| format!("-- @knob K: 1\n{line}\n")).concat() + "-- :a\nSELECT :'ab';";
        let local = Record { trace: Some(Trace::default()), ..Record::default() };
        let reasons = Outline::of(&script).knobs.into_iter().map(|knob| why_no_effect(&knob, &script, &[&local]));
        assert_eq!(
            reasons.collect::<Vec<_>>(),
            [Some("no statement uses :a.".into()), None, Some("no query here reads a foreign table.".into()), None]
        );
    }
}
