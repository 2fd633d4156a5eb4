//! One idea of a lesson: something to read, or a question with its answers, and the picture that goes with it.

use super::{Figures, Passage, Value, first_that_applies};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Step {
    pub title: String,
    pub stage: Stage,
    /// Whether "after" is kept for a later step.
    pub shows_only_before: bool,
    /// The variables and settings whose knobs it shows, or `None` for all.
    knobs: Option<Vec<String>>,
    /// The line of its `@show`, or else its first.
    line: u32,
    /// What is read before any question.
    pub words: Vec<Passage>,
    /// The first whose condition holds is asked, or else the last.
    questions: Vec<Passage>,
    /// The right ones are those whose condition holds or, failing that, the one marked `[otherwise]`.
    pub choices: Vec<Passage>,
    /// Each with the index of the choice above it. The first of a right choice's that applies opens the explanation.
    reasons: Vec<(Option<usize>, Passage)>,
    /// For a question that asks for a number.
    pub estimate: Option<Estimate>,
    /// The first that applies replaces the page's own.
    pub headlines: Vec<Passage>,
    pub explanation: Vec<Passage>,
    pub suggestions: Vec<(Passage, Action)>,
}

/// The picture beside a step's words.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Stage {
    #[default]
    Timeline,
    Rows,
    Plan,
    Sweep,
}

/// `formula within 20%`
#[derive(Clone, Debug, PartialEq)]
pub struct Estimate {
    formula: String,
    /// The share by which a guess may miss.
    pub margin: f64,
    line: u32,
}

/// What a suggestion does when it is pressed: the part of its directive after `->`.
#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// Gives knobs, by their variables or settings, these values. With none, the suggestion is only words.
    Turn(Vec<(String, String)>),
    Sweep,
}

impl Step {
    pub(super) const DIRECTIVES: [&str; 9] =
        ["say", "show", "question", "choice", "because", "answer", "headline", "explain", "try"];

    pub(super) fn titled(title: &str, line: u32) -> Step {
        Step { title: title.to_owned(), line, ..Step::default() }
    }

    pub(super) fn read(&mut self, directive: &str, text: &str, line: u32) {
        let mut passage = Passage::read(text, line);
        match directive {
            "say" => self.words.push(passage),
            "show" => self.show(text, line),
            "question" => self.questions.push(passage),
            "choice" => self.choices.push(passage),
            "because" => self.reasons.push((self.choices.len().checked_sub(1), passage)),
            "answer" => self.estimate = Some(Estimate::read(text, line)),
            "headline" => self.headlines.push(passage),
            "explain" => self.explanation.push(passage),
            _ => {
                let (words, action) = passage.text.rsplit_once("->").unwrap_or((&passage.text, ""));
                let action = Action::read(action.trim());
                passage.text = words.trim().to_owned();
                self.suggestions.push((passage, action));
            }
        }
    }

    fn show(&mut self, list: &str, line: u32) {
        let mut knobs = Vec::new();
        for item in list.split_terminator(',').map(str::trim) {
            match item {
                "timeline" => self.stage = Stage::Timeline,
                "rows" => self.stage = Stage::Rows,
                "plan" => self.stage = Stage::Plan,
                "sweep" => self.stage = Stage::Sweep,
                "before" => self.shows_only_before = true,
                // A colon tells the variable `:rows` from the picture of that name.
                knob => knobs.push(knob.trim_start_matches(':').to_owned()),
            }
        }
        (self.knobs, self.line) = (Some(knobs), line);
    }

    pub fn asks(&self) -> bool {
        !self.questions.is_empty()
    }

    pub(super) fn has_answers(&self) -> bool {
        self.asks() && (!self.choices.is_empty() || self.estimate.is_some())
    }

    pub fn shows_knob(&self, name: &str) -> bool {
        self.knobs.as_ref().is_none_or(|names| names.iter().any(|shown| shown == name))
    }

    /// Whether it picks its knobs, which are then never kept under More.
    pub fn names_knobs(&self) -> bool {
        self.knobs.is_some()
    }

    pub fn passages(&self) -> impl Iterator<Item = &Passage> {
        let lists = [&self.words, &self.questions, &self.choices, &self.headlines, &self.explanation];
        (lists.into_iter().flatten())
            .chain(self.reasons.iter().map(|(_, reason)| reason))
            .chain(self.suggestions.iter().map(|(words, _)| words))
    }

    pub fn asked(&self, figures: &Figures) -> Option<&Passage> {
        let fits = |question: &&Passage| question.condition.is_some() && question.applies(figures);
        self.questions.iter().find(fits).or(self.questions.last())
    }

    pub fn is_right(&self, choice: usize, figures: &Figures) -> bool {
        self.choices.get(choice).is_some_and(|choice| match choice.is_otherwise() {
            true => !self.choices.iter().any(|other| other.holds(figures)),
            false => choice.holds(figures),
        })
    }

    pub fn right_choices(&self, figures: &Figures) -> Vec<&Passage> {
        self.choices
            .iter()
            .enumerate()
            .filter(|(at, _)| self.is_right(*at, figures))
            .map(|(_, choice)| choice)
            .collect()
    }

    /// The reason that this run gives for a choice, if the choice is right.
    pub fn reason(&self, choice: usize, figures: &Figures) -> Option<&Passage> {
        let reasons = self.reasons.iter().filter(|(owner, _)| *owner == Some(choice) && self.is_right(choice, figures));
        reasons.map(|(_, reason)| reason).find(|reason| reason.applies(figures))
    }

    /// The explanation of this run: the reason for its right choice, and then each remark that applies.
    pub fn why(&self, figures: &Figures) -> Vec<&Passage> {
        let reasons = (0..self.choices.len()).filter_map(|choice| self.reason(choice, figures));
        reasons.chain(self.explanation.iter().filter(|remark| remark.applies(figures))).collect()
    }

    pub fn headline(&self, figures: &Figures) -> Option<String> {
        first_that_applies(&self.headlines, figures)
    }

    /// Each with its line.
    pub(super) fn knobs_named(&self) -> impl Iterator<Item = (u32, &String)> {
        let turned = self.suggestions.iter().flat_map(|(words, action)| {
            let turns = if let Action::Turn(turns) = action { &turns[..] } else { &[] };
            turns.iter().map(|(name, _)| (words.line, name))
        });
        turned.chain(self.knobs.iter().flatten().map(|name| (self.line, name)))
    }

    pub(super) fn mistakes(&self, figures: &Figures) -> Vec<(u32, String)> {
        let strays = self.reasons.iter().filter(|(choice, _)| choice.is_none());
        let strays = strays.map(|(_, reason)| (reason.line, "a @because needs a @choice above it".to_owned()));
        let estimate = self.estimate.iter().filter_map(|estimate| match figures.evaluate(&estimate.formula) {
            Ok(Value::Number(..) | Value::Missing) => None,
            Ok(_) => Some((estimate.line, "an @answer needs a formula that gives a number".to_owned())),
            Err(cause) => Some((estimate.line, format!("in @answer, {cause}"))),
        });
        strays.chain(estimate).collect()
    }
}

impl Estimate {
    fn read(text: &str, line: u32) -> Estimate {
        let parts = text.strip_suffix('%').and_then(|text| text.rsplit_once(" within "));
        let parts = parts.and_then(|(formula, percent)| Some((formula, percent.trim().parse().ok()?)));
        let (formula, percent) = parts.unwrap_or((text, 0.0));
        Estimate { formula: formula.to_owned(), margin: percent / 100.0, line }
    }

    pub fn value(&self, figures: &Figures) -> Value {
        figures.evaluate(&self.formula).unwrap_or(Value::Missing)
    }

    pub fn accepts(&self, guess: f64, figures: &Figures) -> bool {
        matches!(self.value(figures), Value::Number(truth, _) if (guess - truth).abs() <= truth.abs() * self.margin)
    }
}

impl Action {
    fn read(text: &str) -> Action {
        if text == "sweep" {
            return Action::Sweep;
        }
        let turn = |turn: &str| {
            let (name, value) = turn.split_once('=').unwrap_or((turn, ""));
            (name.trim().to_owned(), value.trim().to_owned())
        };
        Action::Turn(text.split_terminator(',').map(turn).collect())
    }
}
