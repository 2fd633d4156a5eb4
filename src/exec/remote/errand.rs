//! Round trips that belong to no plan, such as those of COPY and COMMIT, with a trace of their own.

use std::rc::Rc;
use std::time::Duration;

use fanin_model::{LaneKind, Trace};

use super::Transaction;
use crate::catalog::Settings;
use crate::exec::Executor;
use crate::exec::profile::Profile;

pub struct Errand {
    pub transaction: Transaction,
    profile: Rc<Profile>,
    trace: Trace,
    is_simulated: bool,
}

impl Executor {
    /// Its trace begins as if the coordinator had been working for `elapsed`.
    pub fn errand(&self, settings: &Settings, elapsed: Duration) -> Errand {
        let profile = Rc::new(Profile::without_plan(self.pacer.clone()));
        profile.restart(elapsed);
        Errand {
            transaction: Transaction::new(
                self.shards.clone(),
                settings,
                self.seed,
                self.pacer.clone(),
                profile.clone(),
            ),
            profile,
            trace: Trace {
                protocol: settings.protocol.name().to_owned(),
                cores: self.host.cores(),
                ..Trace::default()
            },
            is_simulated: self.host.is_simulated(),
        }
    }
}

impl Errand {
    /// `None` if it reached no shard.
    pub fn finish(self) -> Option<Trace> {
        let (_, lane, total_ms) = self.profile.finish();
        let mut trace =
            Trace { lanes: vec![lane.finish(LaneKind::Coordinator, "coordinator".to_owned())], total_ms, ..self.trace };
        for connection in self.transaction.connections() {
            connection.give_up();
            connection.write_to(&mut trace, self.is_simulated);
        }
        (trace.lanes.len() > 1).then_some(trace)
    }
}
