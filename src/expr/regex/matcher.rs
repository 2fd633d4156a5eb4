//! Matches text with a deterministic automaton that is built only as far as the texts lead.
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
/// In place of a set: no path goes on.
const NOWHERE: u32 = 1 << 30;
/// Added to a step if a match ends before its character.
const MATCHED: u32 = 1 << 31;
const UNKNOWN: u32 = u32::MAX;

/// Anchors look back, but tell only these kinds of character apart.
const BEFORE: [Option<char>; 4] = [None, Some('\n'), Some('a'), Some(' ')];

fn kind_before(text: &str, at: usize) -> usize {
    match text.as_bytes()[..at].last() {
        None => 0,
        Some(b'\n') => 1,
        Some(byte) => 3 - usize::from(is_word(byte)),
    }
}

pub struct Matcher {
    ends: [State; 2],
    /// Whether a new path begins at every character, and not only at the first.
    restarts: bool,
    /// Each with the kind of character that led to it. There is one to begin with after each kind, and those come first.
    sets: Vec<(Vec<State>, usize)>,
    /// Those of each set in turn. A set is known by where its steps begin, so that a step takes no multiplication.
    steps: Vec<u32>,
}

impl Matcher {
    pub fn new(ends: [State; 2], restarts: bool) -> Matcher {
        let sets = (0..BEFORE.len()).map(|kind| (vec![ends[0]], kind)).collect();
        Matcher { ends, restarts, sets, steps: vec![UNKNOWN; BEFORE.len() * STEPS] }
    }

    /// Reads from this byte on. Gives where the first match ends, or the last, and how far it read. `None` if it cannot tell.
    pub fn run(
        &mut self,
        automaton: &Automaton,
        text: &str,
        mut at: usize,
        first: bool,
    ) -> Option<(Option<usize>, usize)> {
        let (mut set, mut end) = ((kind_before(text, at) * STEPS) as u32, None);
        loop {
            let steps = self.steps.as_slice();
            while let Some(&byte) = text.as_bytes().get(at)
                && let next @ ..NOWHERE = steps[set as usize + usize::from(byte)]
            {
                (set, at) = (next, at + 1);
            }
            let (step, width) = match steps[set as usize + text.as_bytes().get(at).map_or(END, |byte| (*byte).into())] {
                UNKNOWN => self.learn(automaton, set as usize, text, at)?,
                known => (known, 1),
            };
            end = if step & MATCHED == 0 { end } else { Some(at) };
            if step & NOWHERE != 0 || first && end.is_some() {
                return Some((end, at));
            }
            (set, at) = (step & !MATCHED, at + width);
        }
    }

    /// The step over the character at this byte, and that character's width.
    #[cold]
    fn learn(&mut self, automaton: &Automaton, set: usize, text: &str, at: usize) -> Option<(u32, usize)> {
        let ((states, before), character) = (&self.sets[set / STEPS], text[at..].chars().next());
        let (mut states, has_matched) = automaton.step(self.ends[1], states, BEFORE[*before], character);
        states.extend(self.restarts.then_some(self.ends[0]));
        let width = character.map_or(0, char::len_utf8);
        let next =
            if width == 0 || states.is_empty() { NOWHERE } else { self.number(states, kind_before(text, at + width))? };
        let step = if has_matched { next | MATCHED } else { next };
        if width <= 1 {
            self.steps[set + character.map_or(END, |character| character as usize)] = step;
        }
        Some((step, width))
    }

    fn number(&mut self, states: Vec<State>, before: usize) -> Option<u32> {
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
