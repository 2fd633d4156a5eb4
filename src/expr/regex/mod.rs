//! PostgreSQL's regular expressions.
//!
//! Rust's libraries take the first alternative that matches, as Perl does. PostgreSQL first finds the longest match of the
//! whole pattern, or the shortest if its first quantifier is not greedy. Only then does it divide the match among the
//! parts, from left to right. Back references and lookaround are refused, since they can take exponential time.

mod automaton;
mod matcher;
mod set;
mod syntax;

use std::cell::RefCell;
use std::ops::Range;

use automaton::{Automaton, Label, State, next_beginning};
use matcher::Matcher;
pub use syntax::Options;
use syntax::{Preference, Tree};

use crate::types::Result;

pub struct Regex {
    automaton: Automaton,
    whole: Part,
    first_characters: u128,
    /// One finds a match anywhere, and the other one that begins at a given place.
    anywhere: RefCell<Matcher>,
    here: RefCell<Matcher>,
    pub groups: usize,
}

/// A piece of the pattern, as the states that it lies between. No other piece's edges leave its entry or reach its exit.
struct Part {
    ends: [State; 2],
    is_shortest: bool,
    /// Only a part that holds a capturing group needs to be divided.
    inside: Option<Inside>,
}

enum Inside {
    Capture(usize, Box<Part>),
    Sequence(Vec<Part>),
    Choice(Vec<Part>),
    /// Each round that may come, with the state that follows it. The last serves for all further ones.
    Rounds(Vec<(Part, State)>),
}

impl Regex {
    pub fn new(pattern: &str, options: Options) -> Result<Regex> {
        let (tree, groups) = syntax::parse(pattern, options)?;
        let mut automaton = Automaton::default();
        let whole = Compiler(&mut automaton).part(&tree)?;
        let (first_characters, is_anchored) = automaton.beginnings(whole.ends);
        let [anywhere, here] = [!is_anchored, false].map(|restarts| Matcher::new(whole.ends, restarts).into());
        Ok(Regex { automaton, whole, first_characters, anywhere, here, groups })
    }

    pub fn is_match(&self, text: &str) -> bool {
        let quickly = self.anywhere.borrow_mut().run(&self.automaton, text, 0, true);
        quickly.map_or_else(|| self.search(text, 0, true).is_some(), |(end, _)| end.is_some())
    }

    /// The first match that begins at this byte or later.
    pub fn find(&self, text: &str, from: usize) -> Option<Range<usize>> {
        let (matcher, mut start, mut wasted) = (&mut *self.here.borrow_mut(), from, 0);
        // To try one place after another is quick, but could be quadratic.
        while wasted <= 4 * (start - from) + 200 {
            start = next_beginning(text, start, self.first_characters);
            match matcher.run(&self.automaton, text, start, self.whole.is_shortest) {
                Some((Some(end), _)) => return Some(start..end),
                Some((None, read)) => wasted += read - start,
                None => break,
            }
            start += text[start..].chars().next()?.len_utf8();
        }
        self.search(text, start, self.whole.is_shortest)
    }

    fn search(&self, text: &str, from: usize, shortest: bool) -> Option<Range<usize>> {
        self.automaton.search(self.whole.ends, self.first_characters, shortest, text, from)
    }

    /// What each group took of a match. Group 0 is all of it.
    pub fn captures<'a>(&self, text: &'a str, found: Range<usize>) -> Vec<Option<&'a str>> {
        let mut captures = vec![None; self.groups + 1];
        captures[0] = Some(&text[found.clone()]);
        self.divide(&self.whole, text, found, &mut captures);
        captures
    }

    /// Finds what the groups in a part took of the span that it matched.
    fn divide<'a>(&self, part: &Part, text: &'a str, mut span: Range<usize>, captures: &mut [Option<&'a str>]) {
        let matches_all = |part: &Part| self.automaton.ends(part.ends, text, span.clone()).last() == Some(&span.end);
        match &part.inside {
            None => {}
            Some(Inside::Capture(group, body)) => {
                captures[*group] = Some(&text[span.clone()]);
                self.divide(body, text, span, captures);
            }
            Some(Inside::Choice(branches)) => {
                if let Some(branch) = branches.iter().find(|branch| matches_all(branch)) {
                    self.divide(branch, text, span, captures);
                }
            }
            Some(Inside::Sequence(pieces)) => {
                for piece in pieces {
                    let rest = self.automaton.starts(part.ends, piece.ends[1], text, span.clone());
                    let end = self.preferred_end(piece, text, span.clone(), &rest).unwrap_or(span.end);
                    self.divide(piece, text, span.start..end, captures);
                    span.start = end;
                }
            }
            Some(Inside::Rounds(rounds)) if span.is_empty() => {
                if let Some((round, _)) = rounds.first().filter(|(round, _)| !round.is_shortest && matches_all(round)) {
                    self.divide(round, text, span, captures);
                }
            }
            Some(Inside::Rounds(rounds)) => {
                let mut rest = Vec::new();
                for number in 0.. {
                    let (round, after) = &rounds[number.min(rounds.len() - 1)];
                    if number < rounds.len() {
                        rest = self.automaton.starts(part.ends, *after, text, span.clone());
                    }
                    let later = &rest[rest.partition_point(|at| *at <= span.start)..];
                    match self.preferred_end(round, text, span.clone(), later) {
                        Some(end) if end < span.end => span.start = end,
                        // Only the last round's groups are kept.
                        _ => return self.divide(round, text, span, captures),
                    }
                }
            }
        }
    }

    /// Where a part that begins the span ends, among the places from which the rest can match.
    fn preferred_end(&self, part: &Part, text: &str, span: Range<usize>, rest: &[usize]) -> Option<usize> {
        let mut ends =
            self.automaton.ends(part.ends, text, span).into_iter().filter(|at| rest.binary_search(at).is_ok());
        if part.is_shortest { ends.next() } else { ends.next_back() }
    }
}

struct Compiler<'a>(&'a mut Automaton);

fn is_shortest(preference: Option<Preference>) -> bool {
    preference == Some(Preference::Shortest)
}

fn has_groups(tree: &Tree) -> bool {
    tree.contains(&|part| matches!(part, Tree::Capture(..)))
}

impl Compiler<'_> {
    fn part(&mut self, tree: &Tree) -> Result<Part> {
        let mut part = match tree {
            Tree::Set(set) => self.edge(Label::Character(set.clone()))?,
            Tree::Anchor(anchor) => self.edge(Label::Anchor(*anchor))?,
            Tree::Capture(group, body) => {
                let body = self.part(body)?;
                Part { inside: None, ..body }.holding(Inside::Capture(*group, body.into()))
            }
            Tree::Sequence(parts) => self.sequence(parts)?,
            Tree::Choice(branches) => {
                let choice = self.blank()?;
                let branches = branches.iter().map(|branch| self.part(branch)).collect::<Result<Vec<_>>>()?;
                for branch in &branches {
                    self.0.connect(choice.ends[0], Label::Nothing, branch.ends[0]);
                    self.0.connect(branch.ends[1], Label::Nothing, choice.ends[1]);
                }
                choice.holding(Inside::Choice(branches))
            }
            Tree::Repeat { body, least: 0, most, .. } => self.rounds(body, *most)?,
            // The groups of `x{2,5}` are those of the last x in `x{1,4}x`.
            Tree::Repeat { body, least, most, .. } => {
                let mut earlier = (1..*least).map(|_| self.part(body)).collect::<Result<Vec<_>>>()?;
                earlier.push(self.rounds(body, most.map(|most| most - least))?);
                let earlier =
                    Part { inside: None, is_shortest: is_shortest(tree.preference()), ..self.chain(earlier)? };
                let last = self.part(body)?;
                self.chain(vec![earlier, last])?
            }
        };
        part.is_shortest = is_shortest(tree.preference());
        part.inside = part.inside.filter(|_| has_groups(tree));
        Ok(part)
    }

    fn blank(&mut self) -> Result<Part> {
        Ok(Part { ends: [self.0.add_state()?, self.0.add_state()?], is_shortest: false, inside: None })
    }

    fn edge(&mut self, label: Label) -> Result<Part> {
        self.blank().inspect(|part| self.0.connect(part.ends[0], label, part.ends[1]))
    }

    fn chain(&mut self, parts: Vec<Part>) -> Result<Part> {
        let chain = self.blank()?;
        let mut last = chain.ends[0];
        for part in &parts {
            self.0.connect(std::mem::replace(&mut last, part.ends[1]), Label::Nothing, part.ends[0]);
        }
        self.0.connect(last, Label::Nothing, chain.ends[1]);
        Ok(chain.holding(Inside::Sequence(parts)))
    }

    /// Neighbours that have no groups, and agree in their preferences, take their share of a match together.
    fn sequence(&mut self, mut trees: &[Tree]) -> Result<Part> {
        let mut pieces = Vec::new();
        loop {
            let mut wishes = [(Preference::Longest, false), (Preference::Shortest, false)];
            let mut agrees = |tree: &Tree| {
                wishes
                    .iter_mut()
                    .for_each(|(wish, is_made)| *is_made |= tree.contains(&|it| it.preference() == Some(*wish)));
                !has_groups(tree) && !wishes.iter().all(|(_, is_made)| *is_made)
            };
            let (run, rest) = trees.split_at(trees.iter().take_while(|tree| agrees(tree)).count());
            if !run.is_empty() {
                let parts = run.iter().map(|tree| self.part(tree)).collect::<Result<_>>()?;
                let is_shortest = is_shortest(run.iter().find_map(Tree::preference));
                pieces.push(Part { inside: None, is_shortest, ..self.chain(parts)? });
            }
            let Some((alone, rest)) = rest.split_first() else { break };
            pieces.push(self.part(alone)?);
            trees = rest;
        }
        self.chain(pieces)
    }

    /// From none to `most` repeats.
    fn rounds(&mut self, body: &Tree, most: Option<u32>) -> Result<Part> {
        let (part, mut between, mut rounds) = (self.blank()?, self.0.add_state()?, Vec::new());
        self.0.connect(part.ends[0], Label::Nothing, between);
        self.0.connect(between, Label::Nothing, part.ends[1]);
        for _ in 0..most.unwrap_or(1) {
            let round = self.part(body)?;
            self.0.connect(between, Label::Nothing, round.ends[0]);
            if most.is_some() {
                between = self.0.add_state()?;
                self.0.connect(between, Label::Nothing, part.ends[1]);
            }
            self.0.connect(round.ends[1], Label::Nothing, between);
            rounds.push((round, between));
        }
        Ok(part.holding(Inside::Rounds(rounds)))
    }
}

impl Part {
    fn holding(self, inside: Inside) -> Part {
        Part { inside: Some(inside), ..self }
    }
}
