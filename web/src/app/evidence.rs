//! The runs that a script's own words are about.

use std::sync::Arc;

use fanin_course::script::Outline;
use fanin_course::script::lesson::Figures;

use crate::run::Run;
use crate::verdict;

#[derive(Clone, PartialEq)]
pub struct Evidence {
    pub outline: Arc<Outline>,
    pub before: Option<Run>,
    pub after: Run,
    /// The query below `@afterwards`.
    pub next: Option<Run>,
}

impl Evidence {
    pub fn figures(&self) -> Figures<'_> {
        Figures {
            next: self.next.as_ref().map(|run| &*run.record),
            noise_ms: self.before.as_ref().map_or(0.0, |before| verdict::noise_ms(before, &self.after)),
            ..Figures::new(&self.outline, self.before.as_ref().map(|run| &*run.record), &self.after.record)
        }
    }
}
