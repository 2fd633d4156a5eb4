//! What the advisor is asked.

use serde::{Deserialize, Serialize};

use crate::{Result, Stop};

const MOST_SHARDS: u32 = 64;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Question {
    /// A psql script that makes the database. A layout in it is compared with the advisor's own.
    pub database: String,
    /// The file that holds that script, if there is one.
    pub path: Option<String>,
    pub workload: Vec<File>,
    #[serde(flatten)]
    pub cluster: Cluster,
    /// The transactions a second at which latency is taken.
    pub rate: Option<f64>,
}

/// A pgbench script, a file of statements, a log, or a CSV of `pg_stat_statements`.
#[derive(Clone, Debug, Deserialize)]
pub struct File {
    pub name: String,
    /// `None` for a `\script` of the database's script.
    pub text: Option<String>,
    pub weight: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Cluster {
    pub shards: u32,
    /// As a server's option takes it.
    pub rtt: String,
    pub protocol: Protocol,
}

impl Default for Cluster {
    fn default() -> Cluster {
        Cluster { shards: 4, rtt: "0.5ms".into(), protocol: Protocol::Pipelined }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Protocol {
    Postgres,
    Pipelined,
}

impl Protocol {
    pub fn name(self) -> &'static str {
        if self == Protocol::Postgres { "postgres" } else { "pipelined" }
    }
}

impl Question {
    pub(crate) fn check(&self) -> Result<()> {
        let is_weight = |file: &File| file.weight.is_finite() && file.weight >= 0.0;
        Err(Stop::Refused(match () {
            () if !(2..=MOST_SHARDS).contains(&self.cluster.shards) => {
                format!("the number of shards must be from 2 to {MOST_SHARDS}, not {}", self.cluster.shards)
            }
            () if self.rate.is_some_and(|rate| !(0.001..=1e9).contains(&rate)) => {
                "the rate must be from 0.001 to 1000000000 transactions a second".into()
            }
            () if !self.workload.iter().all(is_weight) => "a weight must be a number from 0".into(),
            () if self.workload.iter().all(|file| file.weight == 0.0) => {
                "the workload needs a file with a weight above 0".into()
            }
            () => return Ok(()),
        }))
    }
}
