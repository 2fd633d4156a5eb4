//! What follows from a plan's totals. A pasted plan has no events, so all of this is inferred.

mod display;
mod hypotheses;
pub mod network;
pub mod sources;
mod stretches;
mod times;
pub(crate) mod writes;

use fanin_model::Plan;
use fanin_model::format::{counted, duration, percent};
use serde::Serialize;

pub use hypotheses::{Cause, Hypothesis};
pub use stretches::{Activity, Stretch};
pub use times::{Time, Timed};

use crate::explain::Object;
use network::{Known, Network};

#[derive(Clone, Debug, Serialize)]
pub struct Analysis {
    /// One sentence on where the time went.
    pub headline: String,
    /// `Execution Time`, or else the top node's. `None` if the plan was not timed.
    pub total_ms: Option<f64>,
    /// The longest first.
    pub stretches: Vec<Stretch>,
    pub hypotheses: Vec<Hypothesis>,
    /// For drawing. A node's `id` is its place in the order printed.
    pub plan: Plan,
}

pub fn analyse(plan: &Object, known: Known) -> Analysis {
    let timed = Timed::of(plan);
    let sources = sources::of(&timed);
    let network = Network::fit(&timed, &sources, known);
    let stretches = stretches::of(&timed);
    Analysis {
        headline: headline(&timed, &stretches),
        total_ms: timed.total_ms,
        hypotheses: hypotheses::of(&timed, &sources, network.as_ref()),
        plan: display::plan(&timed),
        stretches,
    }
}

fn headline(timed: &Timed, stretches: &[Stretch]) -> String {
    let nodes = counted(timed.tree.nodes.len() as u64, "node");
    match (stretches.first(), timed.total_ms) {
        (Some(longest), Some(total)) => {
            format!("{} of {} went to {}.", percent(longest.least_ms.min(total), total), duration(total), longest.cause)
        }
        _ if timed.tree[0].has("Actual Total Time") => format!("A plan of {nodes} that took no time to speak of."),
        _ if timed.tree[0].has("Actual Rows") => format!("A plan of {nodes} that was run without timing its nodes."),
        _ => format!("A plan of {nodes} that was not run. EXPLAIN ANALYZE would show where its time goes."),
    }
}
