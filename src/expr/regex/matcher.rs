//! Tells whether a text matches, with a deterministic automaton that is built only as far as the texts lead.
//!
//! Each of its states stands for a set of the nondeterministic automaton's. Once a step is known, it is one read.

use super::automaton::{Automaton, State};
use super::set::is_word;

/// A pattern can have exponentially many sets. Past these limits the caller must follow the paths one by one.
const MOST_SETS: usize = 500;
const MOST_MEMBERS: usize = 2000;

/// A set has a step for each byte, of which only ASCII's are ever known, and then one for the end of the text.
const END: usize = 256;
const STEPS: usize = END + 1;
const UNKNOWN: u32 = u32::MAX;
const MATCHED: u32 = UNKNOWN - 1;
const FAILED: u32 = UNKNOWN - 2;

pub struct Matcher {
    /// Whether a match can begin only at the start of the text.
    is_anchored: bool,
    /// Each with a character like the one that led to it, since anchors look back. The first begins a text.
    sets: Vec<(Vec<State>, Option<char>)>,
    /// Those of each set in turn. A set is known by where its steps begin, so that a step takes no multiplication.
    steps: Vec<u32>,
}

impl Matcher {
    pub fn new(is_anchored: bool) -> Matcher {
        Matcher { is_anchored, sets: Vec::new(), steps: Vec::new() }
    }

    /// `None` if it cannot tell.
    pub fn is_match(&mut self, automaton: &Automaton, ends: [State; 2], text: &str) -> Option<bool> {
        let (mut set, mut at) = (if self.sets.is_empty() { self.number(Vec::new(), None)? } else { 0 }, 0);
        while set < FAILED {
            (set, at) = self.follow(set, text.as_bytes(), at);
            let byte = text.as_bytes().get(at);
            let column = byte.map_or(Some(END), |byte| byte.is_ascii().then_some(usize::from(*byte)));
            let known = column.map_or(UNKNOWN, |column| self.steps[set as usize + column]);
            if known != UNKNOWN {
                (set, at) = (known, at + 1);
                continue;
            }
            let ((states, before), character) = (&self.sets[set as usize / STEPS], text[at..].chars().next());
            let next = match (automaton.step(ends, states, *before, character), character) {
                (None, _) => MATCHED,
                (_, None) => FAILED,
                (Some(states), _) if states.is_empty() && self.is_anchored => FAILED,
                (Some(states), Some('\n')) => self.number(states, character)?,
                (Some(states), _) => self.number(states, Some(if byte.is_some_and(is_word) { 'a' } else { ' ' }))?,
            };
            column.inspect(|column| self.steps[set as usize + column] = next);
            (set, at) = (next, at + character.map_or(0, char::len_utf8));
        }
        Some(set == MATCHED)
    }

    /// Takes the steps that are known to lead to other sets.
    #[inline(never)]
    fn follow(&self, mut set: u32, text: &[u8], mut at: usize) -> (u32, usize) {
        let steps = self.steps.as_slice();
        while let Some(&byte) = text.get(at)
            && let next @ ..FAILED = steps[set as usize + usize::from(byte)]
        {
            (set, at) = (next, at + 1);
        }
        (set, at)
    }

    fn number(&mut self, states: Vec<State>, before: Option<char>) -> Option<u32> {
        let set = (states, before);
        let number = self.sets.iter().position(|known| *known == set).unwrap_or(self.sets.len());
        if number == self.sets.len() {
            (number < MOST_SETS && set.0.len() <= MOST_MEMBERS).then_some(())?;
            self.sets.push(set);
            self.steps.resize(self.sets.len() * STEPS, UNKNOWN);
        }
        Some((number * STEPS) as u32)
    }
}
