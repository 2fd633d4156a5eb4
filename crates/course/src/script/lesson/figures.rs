//! The names that a lesson's formulas may use, and their values in a run.

use super::formula::{self, Value};
use super::of_run::{is_same_answer, of_run, relocated, total_ms};
use crate::script::Outline;
use fanin_model::Record;

/// Times that differ by less than this share count as equal, even without noise.
pub const SIMULATED_TIE: f64 = 0.01;

#[derive(Clone, Copy)]
pub struct Figures<'a> {
    /// Of the script as it ran, for its knobs and variables.
    pub outline: &'a Outline,
    pub before: Option<&'a Record>,
    pub after: &'a Record,
    /// The query below `@afterwards`.
    pub next: Option<&'a Record>,
    /// The largest difference between the totals that chance could explain.
    pub noise_ms: f64,
}

impl<'a> Figures<'a> {
    pub fn new(outline: &'a Outline, before: Option<&'a Record>, after: &'a Record) -> Figures<'a> {
        Figures { outline, before, after, next: None, noise_ms: 0.0 }
    }

    pub fn evaluate(&self, formula: &str) -> Result<Value, String> {
        formula::evaluate(formula, &|name| match (self.look_up(name), self.definition(name)) {
            (Some(value), _) => Ok(value),
            (None, Some(formula)) => self.evaluate_definition(formula),
            (None, None) => Err(no_figure(name)),
        })
    }

    /// Definitions cannot use each other, so that a stranger's lesson can neither loop nor double its work at each line.
    pub(super) fn evaluate_definition(&self, formula: &str) -> Result<Value, String> {
        formula::evaluate(formula, &|name| {
            self.look_up(name).ok_or_else(|| match self.definition(name) {
                Some(_) => format!("one @let cannot use another, such as {name}"),
                None => no_figure(name),
            })
        })
    }

    fn definition(&self, name: &str) -> Option<&str> {
        let mut definitions = self.outline.lesson.definitions.iter();
        definitions.rfind(|definition| definition.name == name).map(|definition| definition.formula.as_str())
    }

    fn look_up(&self, name: &str) -> Option<Value> {
        match name.split_once('.') {
            Some(("before", figure)) => of_run(self.before, figure),
            Some(("after", figure)) => of_run(Some(self.after), figure),
            Some(("next", figure)) => of_run(self.next, figure),
            _ => self.assigned(name).or_else(|| self.verdict(name)),
        }
    }

    fn assigned(&self, name: &str) -> Option<Value> {
        let knob = self.outline.knobs.iter().find(|knob| knob.assignment.name == name);
        let value = match knob {
            Some(knob) if knob.unit == "ms" && knob.assignment.value.parse::<f64>().is_ok() => {
                &format!("{}ms", knob.assignment.value)
            }
            Some(knob) => &knob.assignment.value,
            None => &self.outline.variables.iter().rfind(|variable| variable.name == name)?.value,
        };
        Some(Value::of(value))
    }

    fn verdict(&self, name: &str) -> Option<Value> {
        let totals = self.before.map(|before| (total_ms(before), total_ms(self.after)));
        let (saved, margin) =
            totals.map_or((0.0, 0.0), |(old, new)| (old - new, self.noise_ms.max(old.max(new) * SIMULATED_TIE)));
        let truth = match name {
            "always" => return Some(Value::Truth(true)),
            "relocated" => {
                return Some(self.before.and_then(|before| relocated(before, self.after)).unwrap_or(Value::Missing));
            }
            "same" => self.before.is_some_and(|before| is_same_answer(before, self.after)),
            "faster" => saved > margin,
            "slower" => saved < -margin,
            "tie" => saved.abs() <= margin,
            _ => return None,
        };
        Some(totals.map_or(Value::Missing, |_| Value::Truth(truth)))
    }
}

fn no_figure(name: &str) -> String {
    format!("there is no figure called {name}")
}
