//! A nondeterministic automaton, run on all its paths at once, so that time grows only with the length of the text.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use super::set::{CharSet, is_word};
use super::syntax::{Anchor, too_complex};
use crate::types::Result;

const MOST_STATES: usize = 200_000;

pub type State = usize;

/// What it takes to follow an edge.
#[derive(Clone)]
pub enum Label {
    Nothing,
    Anchor(Anchor),
    Character(Rc<CharSet>),
}

type Edges = Vec<Vec<(Label, State)>>;

#[derive(Default)]
pub struct Automaton {
    forward: Edges,
    backward: Edges,
    /// Kept from one run to the next, to save allocating it for each row.
    paths: RefCell<Paths>,
}

/// The states that the paths have reached, each with the place in the text where its path began.
#[derive(Default)]
struct Paths {
    live: Vec<(State, usize)>,
    earlier: Vec<(State, usize)>,
    /// For each state, the last step at which a path reached it. A second path there would only repeat the first.
    reached: Vec<u64>,
    step: u64,
}

/// The part of the automaton that a run may use, and the text that it reads.
#[derive(Clone, Copy)]
struct Course<'a> {
    edges: &'a Edges,
    /// No path goes on from here.
    end: State,
    text: &'a [u8],
}

impl Anchor {
    fn holds(self, text: &[u8], at: usize) -> bool {
        let (before, after) = (text[..at].last(), text.get(at));
        let words = (before.is_some_and(is_word), after.is_some_and(is_word));
        match self {
            Anchor::TextStart => before.is_none(),
            Anchor::TextEnd => after.is_none(),
            Anchor::LineStart => before.is_none_or(|byte| *byte == b'\n'),
            Anchor::LineEnd => after.is_none_or(|byte| *byte == b'\n'),
            Anchor::WordStart => words == (false, true),
            Anchor::WordEnd => words == (true, false),
            Anchor::WordEdge => words.0 != words.1,
            Anchor::NoWordEdge => words.0 == words.1,
        }
    }
}

impl Paths {
    fn clear(&mut self) {
        self.live.clear();
        self.step += 1;
    }

    fn has_reached(&self, state: State) -> bool {
        self.reached[state] == self.step
    }

    fn reach(&mut self, state: State, began: usize) {
        if std::mem::replace(&mut self.reached[state], self.step) != self.step {
            self.live.push((state, began));
        }
    }

    /// Adds a state, and all those that follow from it without reading a character.
    fn enter(&mut self, course: Course, state: State, began: usize, at: usize) {
        let mut next = self.live.len();
        self.reach(state, began);
        while let Some(&(state, _)) = self.live.get(next) {
            next += 1;
            for (label, target) in course.edges[state].iter().filter(|_| state != course.end) {
                match label {
                    Label::Nothing => self.reach(*target, began),
                    Label::Anchor(anchor) if anchor.holds(course.text, at) => self.reach(*target, began),
                    _ => {}
                }
            }
        }
    }

    /// Moves every path over a character, to `at`. The paths keep their order.
    fn advance(&mut self, course: Course, character: char, at: usize) {
        let earlier = std::mem::replace(&mut self.live, std::mem::take(&mut self.earlier));
        self.clear();
        for &(state, began) in earlier.iter().filter(|(state, _)| *state != course.end) {
            for (label, target) in &course.edges[state] {
                if matches!(label, Label::Character(set) if set.contains(character)) {
                    self.enter(course, *target, began, at);
                }
            }
        }
        self.earlier = earlier;
    }
}

/// The first place from `at` on whose character is one of the ASCII characters `first`, or is not ASCII. Or else the end.
pub fn next_beginning(text: &str, at: usize, first: u128) -> usize {
    let halves = [first as u64, (first >> 64) as u64];
    let can_begin = |byte: &u8| halves.get(usize::from(byte / 64)).is_none_or(|half| half >> (byte % 64) & 1 == 1);
    text.as_bytes()[at..].iter().position(can_begin).map_or(text.len(), |skipped| at + skipped)
}

impl Automaton {
    pub fn add_state(&mut self) -> Result<State> {
        if self.forward.len() == MOST_STATES {
            return Err(too_complex());
        }
        self.forward.push(Vec::new());
        self.backward.push(Vec::new());
        self.paths.get_mut().reached.push(0);
        Ok(self.forward.len() - 1)
    }

    pub fn connect(&mut self, from: State, label: Label, to: State) {
        self.forward[from].push((label.clone(), to));
        self.backward[to].push((label, from));
    }

    /// The ASCII characters with which a path from `entry` to `exit` can begin: all of them, if it can be empty.
    /// Also tells whether each path is anchored at the start of the text before it reads anything.
    pub fn beginnings(&self, [entry, exit]: [State; 2]) -> (u128, bool) {
        let first_characters = |passes_start: bool| {
            let (mut first, mut pending, mut seen) = (None, vec![entry], vec![false; self.forward.len()]);
            while let Some(state) = pending.pop() {
                for (label, target) in &self.forward[state] {
                    match label {
                        Label::Character(set) => *first.get_or_insert(0) |= set.ascii,
                        Label::Anchor(Anchor::TextStart) if !passes_start => {}
                        _ => pending.extend((!std::mem::replace(&mut seen[*target], true)).then_some(*target)),
                    }
                }
            }
            if seen[exit] { Some(u128::MAX) } else { first }
        };
        (first_characters(true).unwrap_or(0), first_characters(false).is_none())
    }

    /// The match that begins first at or after `from`, and of those the longest or the shortest.
    pub fn search(
        &self,
        [entry, exit]: [State; 2],
        first: u128,
        shortest: bool,
        text: &str,
        from: usize,
    ) -> Option<Range<usize>> {
        let course = Course { edges: &self.forward, end: exit, text: text.as_bytes() };
        let (paths, mut at, mut best) = (&mut *self.paths.borrow_mut(), from, None);
        paths.clear();
        loop {
            if best.is_none() {
                if paths.live.is_empty() {
                    at = next_beginning(text, at, first);
                    paths.clear();
                }
                paths.enter(course, entry, at, at);
            }
            if paths.has_reached(exit)
                && let Some(&(_, began)) = paths.live.iter().find(|(state, _)| *state == exit)
            {
                best = Some(began..at);
                paths.live.retain(|&(_, other)| other < began || other == began && !shortest);
            }
            let Some(character) = text[at..].chars().next().filter(|_| best.is_none() || !paths.live.is_empty()) else {
                return best;
            };
            at += character.len_utf8();
            paths.advance(course, character, at);
        }
    }

    /// Where the paths at these states go over the next character, and whether one has reached `exit` before it.
    pub fn step(&self, exit: State, states: &[State], before: Option<char>, next: Option<char>) -> (Vec<State>, bool) {
        let text: String = before.into_iter().chain(next).collect();
        let (course, paths) =
            (Course { edges: &self.forward, end: exit, text: text.as_bytes() }, &mut *self.paths.borrow_mut());
        paths.clear();
        states.iter().for_each(|state| paths.enter(course, *state, 0, before.map_or(0, char::len_utf8)));
        let reads_next =
            |label: &Label| matches!((label, next), (Label::Character(set), Some(next)) if set.contains(next));
        let edges =
            paths.live.iter().flat_map(|(state, _)| &self.forward[*state]).filter(|(label, _)| reads_next(label));
        (edges.map(|(_, target)| *target).collect(), paths.has_reached(exit))
    }

    /// The places, in rising order, where a path from `entry` at the start of a span can reach `exit`.
    pub fn ends(&self, [entry, exit]: [State; 2], text: &str, span: Range<usize>) -> Vec<usize> {
        let course = Course { edges: &self.forward, end: exit, text: text.as_bytes() };
        let mut steps = text[span.clone()].char_indices().map(|(at, c)| (c, span.start + at + c.len_utf8()));
        self.places(course, (entry, span.start), exit, &mut steps)
    }

    /// The places, in rising order, from which a path from `state` can reach `exit` at the end of a span.
    pub fn starts(&self, [entry, exit]: [State; 2], state: State, text: &str, span: Range<usize>) -> Vec<usize> {
        let course = Course { edges: &self.backward, end: entry, text: text.as_bytes() };
        let mut steps = text[span.clone()].char_indices().rev().map(|(at, c)| (c, span.start + at));
        let mut places = self.places(course, (exit, span.end), state, &mut steps);
        places.reverse();
        places
    }

    fn places(
        &self,
        course: Course,
        (state, at): (State, usize),
        wanted: State,
        steps: &mut dyn Iterator<Item = (char, usize)>,
    ) -> Vec<usize> {
        let paths = &mut *self.paths.borrow_mut();
        paths.clear();
        paths.enter(course, state, at, at);
        let mut places = Vec::from_iter(paths.has_reached(wanted).then_some(at));
        while let Some((character, at)) = steps.next().filter(|_| !paths.live.is_empty()) {
            paths.advance(course, character, at);
            places.extend(paths.has_reached(wanted).then_some(at));
        }
        places
    }
}
