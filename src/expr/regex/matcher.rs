//! Tells whether a text matches, with a deterministic automaton that is built only as far as the texts lead.
//!
//! Each of its states stands for a set of the nondeterministic automaton's. Once a step is known, it is one read.

use super::automaton::{Automaton, State};
use super::set::is_word;

/// A pattern can have exponentially many sets. Past these limits the caller must follow the paths one by one.
const MOST_SETS: usize = 500;
const MOST_MEMBERS: usize = 2000;

/// A set has a step for each ASCII character, and then one for the end of the text.
const END: usize = 128;
const UNKNOWN: u16 = u16::MAX;
const MATCHED: u16 = UNKNOWN - 1;
const FAILED: u16 = UNKNOWN - 2;

#[derive(Default)]
pub struct Matcher {
    /// Each with a character like the one that led to it, since anchors look back. The first begins a text.
    sets: Vec<(Vec<State>, Option<char>)>,
    steps: Vec<[u16; END + 1]>,
}

impl Matcher {
    /// `None` if it cannot tell.
    pub fn is_match(&mut self, automaton: &Automaton, ends: [State; 2], text: &str) -> Option<bool> {
        let (mut set, mut at) = (if self.sets.is_empty() { self.number(Vec::new(), None)? } else { 0 }, 0);
        while set < FAILED {
            while let Some(&byte @ ..=127) = text.as_bytes().get(at)
                && let next @ ..FAILED = self.steps[usize::from(set)][usize::from(byte)]
            {
                (set, at) = (next, at + 1);
            }
            let byte = text.as_bytes().get(at);
            let column = byte.map_or(Some(END), |byte| byte.is_ascii().then_some(usize::from(*byte)));
            let known = column.map_or(UNKNOWN, |column| self.steps[usize::from(set)][column]);
            if known != UNKNOWN {
                (set, at) = (known, at + 1);
                continue;
            }
            let ((states, before), character) = (&self.sets[usize::from(set)], text[at..].chars().next());
            let next = match (automaton.step(ends, states, *before, character), character) {
                (None, _) => MATCHED,
                (_, None) => FAILED,
                (Some(states), Some('\n')) => self.number(states, character)?,
                (Some(states), _) => self.number(states, Some(if byte.is_some_and(is_word) { 'a' } else { ' ' }))?,
            };
            column.inspect(|column| self.steps[usize::from(set)][*column] = next);
            (set, at) = (next, at + character.map_or(0, char::len_utf8));
        }
        Some(set == MATCHED)
    }

    fn number(&mut self, states: Vec<State>, before: Option<char>) -> Option<u16> {
        let set = (states, before);
        let number = self.sets.iter().position(|known| *known == set).unwrap_or(self.sets.len());
        if number == self.sets.len() {
            (number < MOST_SETS && set.0.len() <= MOST_MEMBERS).then_some(())?;
            self.sets.push(set);
            self.steps.push([UNKNOWN; END + 1]);
        }
        Some(number as u16)
    }
}
