//! What a script asked for that fanin passed over, or only kept. It is told once, at the script's end.

use litemap::LiteMap;

/// So many names are given, and the rest are counted.
const MOST_NAMES: usize = 12;

#[derive(Default)]
pub struct Summary {
    /// How often each kind of thing was passed over.
    passed_over: LiteMap<String, usize>,
    kept: Vec<String>,
    remarks: Vec<String>,
}

impl Summary {
    pub fn pass_over(&mut self, kind: &str) {
        *self.passed_over.entry(kind.into()).or_default() += 1;
    }

    pub fn pass_over_once(&mut self, kind: &str) {
        self.passed_over.insert(kind.into(), 1);
    }

    pub fn keep(&mut self, object: String) {
        self.kept.push(object);
    }

    pub fn keep_once(&mut self, object: String) {
        if !self.kept.contains(&object) {
            self.keep(object);
        }
    }

    pub fn remark(&mut self, remark: String) {
        self.remarks.push(remark);
    }

    pub fn is_empty(&self) -> bool {
        self.passed_over.is_empty() && self.kept.is_empty() && self.remarks.is_empty()
    }

    /// The notice, if there is anything to tell.
    pub fn take(&mut self) -> Option<String> {
        let Summary { passed_over, kept, remarks } = std::mem::take(self);
        let counted: Vec<_> = passed_over
            .into_iter()
            .map(|(kind, count)| if count > 1 { format!("{kind} ({count})") } else { kind })
            .collect();
        let more = kept.len().checked_sub(MOST_NAMES).filter(|more| *more > 0).map(|more| format!("and {more} more"));
        let named: Vec<_> = kept.into_iter().take(MOST_NAMES).chain(more).collect();
        let parts = [("passed over what fanin does not model", counted), ("kept, but will refuse to use", named)];
        parts
            .into_iter()
            .filter(|(_, list)| !list.is_empty())
            .map(|(heading, list)| format!("{heading}: {}", list.join(", ")))
            .chain(remarks)
            .reduce(|a, b| format!("{a}; {b}"))
    }
}
