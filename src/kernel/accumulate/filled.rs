//! Which groups have had a value. The others' result is NULL.

use super::Groups;

#[derive(Default)]
pub struct Filled {
    flags: Vec<bool>,
    /// Every group before this one is filled. Once that is all of them, rows need no more marking.
    first_empty: usize,
}

impl Filled {
    pub fn flags(&self) -> &[bool] {
        &self.flags
    }

    pub fn is_complete(&self) -> bool {
        self.first_empty == self.flags.len()
    }

    pub fn resize(&mut self, groups: usize) {
        self.flags.resize(groups, false);
        self.first_empty = self.first_empty.min(groups);
    }

    /// A flag may be set, but not cleared.
    pub fn flags_mut(&mut self) -> &mut [bool] {
        &mut self.flags
    }

    pub fn mark_all(&mut self, groups: &Groups) {
        if self.is_complete() {
            return;
        }
        let flags = self.flags.as_mut_slice();
        match groups.tally(flags.len()) {
            Some(tally) => flags.iter_mut().zip(tally).for_each(|(flag, rows)| *flag |= *rows > 0),
            None => groups.for_each(|_, group| flags[group] = true),
        }
        self.first_empty += flags[self.first_empty..].iter().take_while(|flag| **flag).count();
    }
}
