//! A lesson with some of its knobs turned, run as the page runs it.

use std::collections::BTreeMap;
use std::sync::{Mutex, OnceLock};

use fanin::model::Record;
use fanin_course::script::lesson::{Figures, Step, Value};
use fanin_course::script::{Marker, Outline, turn_knobs};

use crate::support::Database;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/web/lessons");

pub fn lessons() -> std::ops::RangeInclusive<u32> {
    1..=std::fs::read_dir(FOLDER).unwrap().count() as u32
}

pub fn script(number: u32) -> String {
    let files = std::fs::read_dir(FOLDER).unwrap().map(Result::unwrap);
    let mut files = files.filter(|file| file.file_name().to_string_lossy().starts_with(&format!("{number:02}-")));
    std::fs::read_to_string(files.next().unwrap().path()).unwrap()
}

pub struct Taught {
    pub name: String,
    pub outline: Outline,
    before: Record,
    after: Record,
    next: Option<Record>,
}

/// `turns` are written as in a suggestion: `shards=16, rtt=40`. Each script runs once, however many tests ask for it.
pub fn lesson(number: u32, turns: &str) -> &'static Taught {
    static RUNS: Mutex<BTreeMap<String, &OnceLock<Taught>>> = Mutex::new(BTreeMap::new());
    let pairs = turns.split_terminator(", ").map(|turn| turn.split_once('=').unwrap());
    let pairs: Vec<_> = pairs.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
    let script = turn_knobs(&script(number), &pairs);
    let outline = Outline::of(&script);
    for (name, value) in &pairs {
        assert_eq!(outline.knob(name).map(|knob| &knob.assignment.value), Some(value), "lesson {number}: {name}");
    }
    let run = *RUNS.lock().unwrap().entry(script.clone()).or_insert_with(|| Box::leak(Box::default()));
    run.get_or_init(|| Taught::run(format!("lesson {number} with “{turns}”"), &script, outline))
}

impl Taught {
    fn run(name: String, script: &str, outline: Outline) -> Taught {
        let mut database = Database::new();
        let (main, rest) = script.split_at(outline.afterwards.as_ref().map_or(script.len(), |marker| marker.offset));
        let (records, next) = (database.run(main), database.run(rest).pop());
        assert_eq!(records.last().unwrap().error.as_ref().filter(|_| !outline.draws_failure), None, "{name}");
        let query = |marker: &Option<Marker>| {
            let record = marker.as_ref().unwrap().query(&records);
            record.unwrap_or_else(|| panic!("{name} leaves a query without its plan and trace")).clone()
        };
        let (before, after) = (query(&outline.before), query(&outline.after));
        Taught { name, outline, before, after, next }
    }

    pub fn figures(&self) -> Figures<'_> {
        Figures { next: self.next.as_ref(), ..Figures::new(&self.outline, Some(&self.before), &self.after) }
    }

    pub fn number(&self, formula: &str) -> f64 {
        match self.figures().evaluate(formula) {
            Ok(Value::Number(number, _)) => number,
            other => panic!("{}: {formula} is {other:?}", self.name),
        }
    }

    fn question(&self) -> &Step {
        &self.outline.lesson.steps[self.outline.lesson.first_question()]
    }

    #[track_caller]
    pub fn answers(&self, start: &str) -> &Taught {
        let right: Vec<_> = self
            .question()
            .right_choices(&self.figures())
            .iter()
            .map(|choice| choice.filled(&self.figures()))
            .collect();
        assert!(right.len() == 1 && right[0].starts_with(start), "{} answers {right:?}", self.name);
        self
    }

    #[track_caller]
    pub fn explains(&self, start: &str) -> &Taught {
        let reason = self.question().why(&self.figures())[0].filled(&self.figures());
        assert!(reason.starts_with(start), "{} explains: {reason}", self.name);
        self
    }

    #[track_caller]
    pub fn shows(&self, claim: &str) -> &Taught {
        let totals = ["before.total", "after.total"].map(|total| self.number(total));
        assert_eq!(self.figures().evaluate(claim), Ok(Value::Truth(true)), "{}, at {totals:?}: {claim}", self.name);
        self
    }
}
