//! A lesson's words: the question, the choices and the explanation. A run chooses among them, and fills in their figures.

mod figures;
mod formula;
mod passage;

pub use figures::{Figures, SIMULATED_TIE};
pub use formula::{Unit, Value};
pub use passage::{Passage, Piece};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Lesson {
    /// A script is a lesson if it asks one.
    pub question: Option<Passage>,
    /// The questions above the last. The first whose condition holds is asked in its place.
    pub other_questions: Vec<Passage>,
    /// The right ones are those whose condition holds or, failing that, the one marked `[otherwise]`.
    pub choices: Vec<Passage>,
    /// Each with the index of the choice above it. The first of a right choice's that applies opens the explanation.
    pub reasons: Vec<(Option<usize>, Passage)>,
    /// The first that applies replaces the page's own.
    pub headlines: Vec<Passage>,
    /// The first that applies renames "after".
    pub captions: Vec<Passage>,
    pub explanation: Vec<Passage>,
    pub suggestions: Vec<(Passage, Action)>,
    /// A knob's variable or setting, and why it changes nothing while the condition holds.
    pub no_effect: Vec<(String, Passage)>,
    pub definitions: Vec<Definition>,
}

/// `name = formula`, which gives the lesson a figure of its own.
#[derive(Clone, Debug, PartialEq)]
pub struct Definition {
    pub name: String,
    pub formula: String,
    pub line: u32,
}

/// What a suggestion does when it is pressed: the part of its directive after `->`.
#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// Gives knobs, by their variables or settings, these values. With none, the suggestion is only words.
    Turn(Vec<(String, String)>),
    Sweep,
}

impl Lesson {
    /// Takes a directive if it is a lesson's.
    pub(super) fn read(&mut self, directive: &str, text: &str, line: u32) {
        let mut passage = Passage::read(text, line);
        match directive {
            "question" => self.other_questions.extend(self.question.replace(passage)),
            "choice" => self.choices.push(passage),
            "because" => self.reasons.push((self.choices.len().checked_sub(1), passage)),
            "headline" => self.headlines.push(passage),
            "explain" => self.explanation.push(passage),
            "caption" => self.captions.push(passage),
            "try" => {
                let (words, action) = passage.text.rsplit_once("->").unwrap_or((&passage.text, ""));
                let action = Action::read(action.trim());
                passage.text = words.trim().to_owned();
                self.suggestions.push((passage, action));
            }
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
            _ => {}
        }
    }

    pub fn passages(&self) -> impl Iterator<Item = &Passage> {
        let lists = [&self.other_questions, &self.choices, &self.headlines, &self.captions, &self.explanation];
        (self.question.iter().chain(lists.into_iter().flatten()))
            .chain(self.reasons.iter().map(|(_, reason)| reason))
            .chain(self.suggestions.iter().map(|(words, _)| words))
            .chain(self.no_effect.iter().map(|(_, reason)| reason))
    }

    pub fn asked(&self, figures: &Figures) -> Option<&Passage> {
        let fits = |question: &&Passage| question.condition.is_some() && question.applies(figures);
        self.other_questions.iter().find(fits).or(self.question.as_ref())
    }

    /// The reason that this run gives for a choice, if the choice is right.
    pub fn reason(&self, choice: usize, figures: &Figures) -> Option<&Passage> {
        self.choices.get(choice).filter(|choice| choice.is_right(figures))?;
        let reasons = self.reasons.iter().filter(|(owner, _)| *owner == Some(choice));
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

    pub fn caption(&self, figures: &Figures) -> Option<String> {
        first_that_applies(&self.captions, figures)
    }

    /// What its author must mend, each with its line.
    pub fn mistakes(&self, figures: &Figures) -> Vec<(u32, String)> {
        let turned = self.suggestions.iter().flat_map(|(words, action)| {
            let turns = if let Action::Turn(turns) = action { &turns[..] } else { &[] };
            turns.iter().map(|(name, _)| (words.line, name))
        });
        let named = turned.chain(self.no_effect.iter().map(|(name, reason)| (reason.line, name)));
        let unknown = named.filter(|(_, name)| figures.outline.knob(name).is_none());
        let unknown = unknown.map(|(line, name)| (line, format!("no knob turns {name}")));
        let definitions = self.definitions.iter().filter_map(|Definition { name, formula, line }| {
            Some((*line, format!("in @let {name}, {}", figures.evaluate_definition(formula).err()?)))
        });
        let formulas = self.passages().filter_map(|passage| {
            let is_last_resort = passage.is_otherwise() && self.choices.contains(passage);
            let condition = passage.mistake_in_condition(figures).filter(|_| !is_last_resort);
            Some((passage.line, condition.or_else(|| passage.mistake_in_text(figures))?))
        });
        let strays = self.reasons.iter().filter(|(choice, _)| choice.is_none());
        let strays = strays.map(|(_, reason)| (reason.line, "a @because needs a @choice above it".to_owned()));
        definitions.chain(formulas).chain(unknown).chain(strays).collect()
    }
}

fn first_that_applies(passages: &[Passage], figures: &Figures) -> Option<String> {
    passages.iter().find(|passage| passage.applies(figures)).map(|passage| passage.filled(figures))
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::script::Outline;
    use fanin_model::{Record, Trace};

    const SCRIPT: &str = "-- @knob Round trip (ms): 1, 10\n\\set rtt 10ms\n\\set shards 4\n\
        -- @question Is it {shards} times as fast?\n-- @choice Yes\n-- @choice [faster] Faster\n\
        -- @choice [slower or tie] No\n-- @explain `sum` saves {before.total - after.total},\n--   or {rtt * 2}.\n\
        -- @noeffect [shards = 1] rtt: Because.\n";

    fn record(total_ms: f64) -> Record {
        Record { trace: Some(Trace { total_ms, ..Trace::default() }), ..Record::default() }
    }

    #[test]
    fn figures_come_from_the_run() {
        let (outline, before, after) = (Outline::of(SCRIPT), record(100.0), record(40.0));
        let figures = Figures::new(&outline, Some(&before), &after);
        let ms = |ms| Piece::Figure(fanin_model::format::duration(ms));
        assert_eq!(
            outline.lesson.explanation[0].pieces(&figures),
            [Piece::Code("sum"), Piece::Words(" saves "), ms(60.0), Piece::Words(", or "), ms(20.0), Piece::Words(".")]
        );
        assert_eq!(outline.lesson.mistakes(&figures), []);
        let (knob, reason) = &outline.lesson.no_effect[0];
        assert_eq!((knob.as_str(), reason.text.as_str(), reason.applies(&figures)), ("rtt", "Because.", false));
    }

    #[test]
    fn the_run_decides_which_choice_is_right() {
        let (outline, before) = (Outline::of(SCRIPT), record(100.0));
        let right = |after_ms, noise_ms| {
            let after = record(after_ms);
            let figures = Figures { noise_ms, ..Figures::new(&outline, Some(&before), &after) };
            outline.lesson.choices.iter().map(|choice| choice.is_right(&figures)).collect::<Vec<_>>()
        };
        assert_eq!(right(90.0, 0.0), [false, true, false]);
        assert_eq!(right(90.0, 15.0), [false, false, true]);
        assert_eq!(right(99.5, 0.0), [false, false, true]);
    }

    /// What a script asks, its right choices, and why, where "before" takes 100 ms.
    fn told(script: &str, after_ms: f64) -> String {
        let (outline, before, after) = (Outline::of(script), record(100.0), record(after_ms));
        let (lesson, figures) = (&outline.lesson, Figures::new(&outline, Some(&before), &after));
        assert_eq!(lesson.mistakes(&figures), []);
        let right = lesson.choices.iter().filter(|choice| choice.is_right(&figures));
        let passages = lesson.asked(&figures).into_iter().chain(right).chain(lesson.why(&figures));
        passages.map(|passage| passage.filled(&figures)).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn the_right_choice_brings_its_own_reason() {
        let script = "-- @let gain = before.total / after.total\n-- @question [gain > 9] Really?\n-- @question Faster?\n\
            -- @explain So.\n-- @choice [otherwise] No.\n-- @because [slower] It lost.\n-- @because It tied.\n\
            -- @choice Never.\n-- @because Unsaid.\n-- @choice [faster] Yes.\n-- @because By {gain}×.\n-- @because At once.";
        assert_eq!(told(script, 50.0), "Faster? Yes. By 2×. So.");
        assert_eq!(told(script, 10.0), "Really? Yes. By 10×. So.");
        assert_eq!(told(script, 100.0), "Faster? No. It tied. So.");
        assert_eq!(told(script, 200.0), "Faster? No. It lost. So.");
        assert_eq!(told(script, 0.0), "Faster? Yes. At once. So.");
    }

    #[test]
    fn a_lesson_needs_no_reasons_and_may_have_several_right_choices() {
        let script = "-- @question Old?\n-- @question New?\n-- @choice [always] A.\n-- @choice [faster] B.\n\
            -- @explain One.\n-- @explain [slower] Two.\n-- @explain [faster] Three.";
        assert_eq!(told(script, 50.0), "New? A. B. One. Three.");
    }

    #[test]
    fn a_remark_is_left_out_if_the_run_lacks_its_figure() {
        let script =
            "-- @explain It grew {1 / after.trips}×.\n-- @explain {next.rows row}.\n-- @explain {after.rows row}.";
        assert_eq!(told(script, 50.0), "0 rows.");
    }

    #[test]
    fn misplaced_directives_are_mistakes() {
        let script = "-- @because Stray.\n-- @let a = a + 1\n-- @let b\n-- @explain [otherwise] No choice.";
        let (outline, after) = (Outline::of(script), record(1.0));
        assert_eq!(
            outline.lesson.mistakes(&Figures::new(&outline, None, &after)),
            [
                (2, "in @let a, one @let cannot use another, such as a".into()),
                (3, "in @let b, a number or a name is missing".into()),
                (4, "in [otherwise], there is no figure called otherwise".into()),
                (1, "a @because needs a @choice above it".into())
            ]
        );
    }

    #[test]
    fn suggestions_turn_knobs_that_exist() {
        let tries =
            "-- @try [shards > 1] {shards shard}, {rtt / 40ms}× -> rtt=1, gone=2\n-- @try Plot -> sweep\n-- @try Look";
        let (outline, after) = (Outline::of(&format!("{SCRIPT}{tries}")), record(1.0));
        let figures = Figures::new(&outline, None, &after);
        let read = outline.lesson.suggestions.iter().map(|(words, action)| (words.filled(&figures), action.clone()));
        let turns = vec![("rtt".into(), "1".into()), ("gone".into(), "2".into())];
        assert_eq!(
            read.collect::<Vec<_>>(),
            [
                ("4 shards, 0.25×".into(), Action::Turn(turns)),
                ("Plot".into(), Action::Sweep),
                ("Look".into(), Action::Turn(Vec::new()))
            ]
        );
        assert_eq!(outline.lesson.mistakes(&figures), [(11, "no knob turns gone".into())]);
    }

    #[test]
    fn a_mistake_is_named_with_its_line_and_keeps_its_text() {
        let (outline, after) = (Outline::of("\n-- @explain é {after.totl} `x {\n-- @try [1 + 1] y"), record(1.0));
        let figures = Figures::new(&outline, None, &after);
        assert_eq!(
            outline.lesson.mistakes(&figures),
            [
                (2, "in {after.totl}, there is no figure called after.totl".into()),
                (3, "[1 + 1] is not true or false".into())
            ]
        );
        assert_eq!(
            outline.lesson.explanation[0].pieces(&figures),
            ["é ", "{after.totl}", " ", "`x {"].map(Piece::Words)
        );
    }
}
