//! Homework: a script of which one part may be edited, and the goals that its run must then meet.

mod rules;

use std::ops::Range;

use fanin_syntax::lexer::tokens;

use super::lesson::{Figures, Passage, Value};
use super::{Outline, lines};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Challenge {
    /// A script is a challenge if it sets one.
    pub task: Vec<Passage>,
    /// How the statements of the editable part may begin.
    pub allowed: Vec<String>,
    pub goals: Vec<Passage>,
    /// A goal that is harder, and need not be met.
    pub par: Option<Passage>,
    pub hints: Vec<Passage>,
    /// Only in the teacher's copy, like `variations`.
    pub solution: Option<String>,
    /// Variables, each with the other values under which a submission is tried.
    pub variations: Vec<(String, Vec<String>)>,
}

/// A goal, in the words of one run.
#[derive(Clone, Debug, PartialEq)]
pub struct Mark {
    pub text: String,
    pub is_met: bool,
}

impl Challenge {
    /// Takes a directive if it is a challenge's.
    pub(super) fn read(&mut self, directive: &str, text: &str, line: u32) {
        let list = |text: &str| text.split_terminator(',').map(|item| item.trim().to_owned()).collect::<Vec<_>>();
        match directive {
            "challenge" => self.task.push(Passage::read(text, line)),
            "allow" => self.allowed.extend(list(text)),
            "goal" => self.goals.push(Passage::read(text, line)),
            "par" => self.par = Some(Passage::read(text, line)),
            "hint" => self.hints.push(Passage::read(text, line)),
            "solution" => self.solution = Some(text.to_owned()),
            "vary" => {
                self.variations.extend(text.split_once(':').map(|(name, values)| (name.trim().into(), list(values))))
            }
            _ => {}
        }
    }

    /// Why an editable part may not be run, if it may not.
    pub fn refusal(&self, part: &str) -> Option<String> {
        rules::check(part, &self.allowed).err()
    }

    /// A query must first of all give the answer that "before" gave.
    pub fn marks(&self, figures: &Figures) -> Vec<Mark> {
        let is_query = figures.before.is_some_and(|before| !before.columns.is_empty() && before.workload.is_none());
        let is_same = figures.evaluate("same") == Ok(Value::Truth(true));
        let answer = is_query.then(|| Mark { text: "Give the same answer".into(), is_met: is_same });
        answer.into_iter().chain(self.goals.iter().map(|goal| Mark::of(goal, figures))).collect()
    }

    /// Par counts only once the goals are met.
    pub fn par(&self, figures: &Figures) -> Option<Mark> {
        let mark = Mark::of(self.par.as_ref()?, figures);
        Some(Mark { is_met: mark.is_met && self.marks(figures).iter().all(|goal| goal.is_met), ..mark })
    }

    /// What its author must mend, each with its line.
    pub fn mistakes(&self, figures: &Figures) -> Vec<(u32, String)> {
        let bare = self.goals.iter().chain(&self.par).filter(|goal| goal.condition.is_none());
        let bare = bare.map(|goal| (goal.line, "a @goal or @par needs a condition in brackets".to_owned()));
        let passages = self.task.iter().chain(&self.goals).chain(&self.par).chain(&self.hints);
        let formulas = passages.filter_map(|it| {
            Some((it.line, it.mistake_in_condition(figures).or_else(|| it.mistake_in_text(figures))?))
        });
        bare.chain(formulas).collect()
    }
}

impl Mark {
    fn of(goal: &Passage, figures: &Figures) -> Mark {
        Mark { text: goal.filled(figures), is_met: goal.holds(figures) }
    }
}

/// The offset of each line that is this directive, and of the line after it.
fn places<'a>(script: &'a str, directive: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
    let found = lines(script).filter(move |(_, line)| line.split(' ').take(2).eq(["--", directive]));
    found.map(|(start, _)| start..script[start..].find('\n').map_or(script.len(), |end| start + end + 1))
}

/// The bytes between `@edit` and `@endedit`.
pub fn editable(script: &str) -> Option<Range<usize>> {
    let start = places(script, "@edit").next()?.end;
    Some(start..places(script, "@endedit").last().filter(|end| end.start >= start)?.start)
}

/// What keeps a script from being marked as a challenge, if anything does.
pub fn flaw(script: &str, outline: &Outline) -> Option<&'static str> {
    let Some(part) = editable(script).filter(|_| outline.is_challenge() && outline.after.is_some()) else {
        return Some("a challenge needs the lines -- @challenge, -- @edit, -- @endedit and -- @after");
    };
    // A student's query could call a function that changes the world for whatever follows it.
    let goes_on = tokens(&script[part.end..]).any(|(token, text)| !token.is_blank() && !text.is_empty());
    let takes_query = outline.challenge.allowed.iter().any(|rule| rule == rules::QUERY);
    (takes_query && goes_on).then_some("a challenge that allows a query can have no statement below -- @endedit")
}

/// The script with another editable part, whose comments can direct nothing.
pub fn with_part(script: &str, part: &str) -> Option<String> {
    let Range { start, end } = editable(script)?;
    Some([&script[..start], &part.trim_end().replace("-- @", "--@"), "\n", &script[end..]].concat())
}

/// The copy for students, which ends where the solution begins.
pub fn hand_out(script: &str) -> String {
    let end = places(script, "@solution").chain(places(script, "@vary")).map(|line| line.start).min();
    script[..end.unwrap_or(script.len())].trim_end().to_owned() + "\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    const SCRIPT: &str =
        "-- @challenge Go.\nA;\n-- @edit\nB;\n-- @endedit\nC;\n\n-- @solution D;\n--   E;\n-- @vary n: 1, 2\n";

    #[test]
    fn only_the_editable_part_is_replaced() {
        assert_eq!(&SCRIPT[editable(SCRIPT).unwrap()], "B;\n");
        assert_eq!(
            with_part(SCRIPT, "X;\n-- @goal [always] Y").unwrap(),
            SCRIPT.replace("B;", "X;\n--@goal [always] Y")
        );
        assert_eq!(editable("-- @endedit\n-- @edit"), None);
    }

    #[test]
    fn nothing_may_follow_a_students_query() {
        let flaw_of = |script: String| flaw(&script, &Outline::of(&script));
        assert_eq!(flaw_of(format!("-- @after\n{SCRIPT}")), None);
        assert!(flaw_of(format!("-- @after\n-- @allow query\n{SCRIPT}")).is_some());
        assert_eq!(flaw_of(format!("-- @after\n-- @allow query\n{}", SCRIPT.replace("C;", ""))), None);
    }

    #[test]
    fn the_students_copy_holds_no_solution() {
        let challenge = Outline::of(SCRIPT).challenge;
        assert_eq!(challenge.solution.as_deref(), Some("D; E;"));
        assert_eq!(challenge.variations, [("n".into(), vec!["1".into(), "2".into()])]);
        assert_eq!(hand_out(SCRIPT), "-- @challenge Go.\nA;\n-- @edit\nB;\n-- @endedit\nC;\n");
    }
}
