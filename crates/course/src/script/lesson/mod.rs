//! A lesson's words, in steps. A run chooses among them, and fills in their figures.

mod figures;
mod formula;
pub mod glossary;
mod of_run;
mod passage;
mod step;

pub use figures::{Figures, SIMULATED_TIE};
pub use formula::{Unit, Value};
use glossary::Term;
pub use passage::{Passage, Piece};
pub use step::{Action, Estimate, Stage, Step};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Lesson {
    pub steps: Vec<Step>,
    /// The first that applies renames "after".
    pub captions: Vec<Passage>,
    /// A knob's variable or setting, and why it changes nothing while the condition holds.
    pub no_effect: Vec<(String, Passage)>,
    pub definitions: Vec<Definition>,
    /// What it adds to the glossary.
    pub terms: Vec<Term>,
}

/// `name = formula`, which gives the lesson a figure of its own.
#[derive(Clone, Debug, PartialEq)]
pub struct Definition {
    pub name: String,
    pub formula: String,
    pub line: u32,
}

impl Lesson {
    /// Takes a directive if it is a lesson's.
    pub(super) fn read(&mut self, directive: &str, text: &str, line: u32) {
        let mut passage = Passage::read(text, line);
        match directive {
            "step" => self.steps.push(Step::titled(text, line)),
            "caption" => self.captions.push(passage),
            "term" => self.terms.extend(Term::read(text)),
            "noeffect" => {
                let (knob, reason) = passage.text.split_once(':').unwrap_or((&passage.text, ""));
                let knob = knob.trim().to_owned();
                passage.text = reason.trim().to_owned();
                self.no_effect.push((knob, passage));
            }
            "let" => {
                let (name, formula) = text.split_once('=').unwrap_or((text, ""));
                self.definitions.push(Definition { name: name.trim().into(), formula: formula.into(), line });
            }
            _ if Step::DIRECTIVES.contains(&directive) => {
                if self.steps.last().is_none_or(|step| directive == "question" && step.has_answers()) {
                    self.steps.push(Step::titled("", line));
                }
                self.steps.last_mut().into_iter().for_each(|step| step.read(directive, text, line));
            }
            _ => {}
        }
    }

    /// Where a link to the lesson opens.
    pub fn first_question(&self) -> usize {
        self.steps.iter().position(Step::asks).unwrap_or(0)
    }

    pub fn passages(&self) -> impl Iterator<Item = &Passage> {
        let idle_knobs = self.no_effect.iter().map(|(_, reason)| reason);
        self.steps.iter().flat_map(Step::passages).chain(&self.captions).chain(idle_knobs)
    }

    pub fn caption(&self, figures: &Figures) -> Option<String> {
        first_that_applies(&self.captions, figures)
    }

    /// What its author must mend, each with its line.
    pub fn mistakes(&self, figures: &Figures) -> Vec<(u32, String)> {
        let idle_knobs = self.no_effect.iter().map(|(name, reason)| (reason.line, name));
        let named = self.steps.iter().flat_map(Step::knobs_named).chain(idle_knobs);
        let unknown = named.filter(|(_, name)| figures.outline.knob(name).is_none());
        let unknown = unknown.map(|(line, name)| (line, format!("no knob turns {name}")));
        let definitions = self.definitions.iter().filter_map(|Definition { name, formula, line }| {
            Some((*line, format!("in @let {name}, {}", figures.evaluate_definition(formula).err()?)))
        });
        let is_choice = |passage: &Passage| self.steps.iter().any(|step| step.choices.contains(passage));
        let formulas = self.passages().filter_map(|passage| {
            let is_last_resort = passage.is_otherwise() && is_choice(passage);
            let condition = passage.mistake_in_condition(figures).filter(|_| !is_last_resort);
            Some((passage.line, condition.or_else(|| passage.mistake_in_text(figures))?))
        });
        let misplaced = self.steps.iter().flat_map(|step| step.mistakes(figures));
        definitions.chain(formulas).chain(unknown).chain(misplaced).collect()
    }
}

fn first_that_applies(passages: &[Passage], figures: &Figures) -> Option<String> {
    passages.iter().find(|passage| passage.applies(figures)).map(|passage| passage.filled(figures))
}

#[cfg(test)]
mod tests;
