//! How much more a plan would do if its tables had their pretend sizes.

use serde::{Deserialize, Serialize};

/// By how much each of a node's amounts of work is multiplied, over all of its loops.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scale {
    /// The rows that its operator reads, those that the operator yields, and those that pass its filter.
    pub read: f64,
    pub yielded: f64,
    pub passed: f64,
    /// The rows that it holds at once, in a sort or a hash table.
    pub held: f64,
    pub loops: f64,
}

impl Default for Scale {
    fn default() -> Scale {
        Scale { read: 1.0, yielded: 1.0, passed: 1.0, held: 1.0, loops: 1.0 }
    }
}
