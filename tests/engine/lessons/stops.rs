//! Wherever a lesson's knobs are turned, exactly one choice is right, it has a reason, and every sentence on screen is
//! true of the run. `claims.txt` says what each sentence asserts. With `--nocapture`, the tests print what they read.

use fanin::model::Random;
use fanin_course::script::lesson::{Action, Passage, Value};
use fanin_course::script::{Knob, Outline};

use super::taught::{Taught, lesson, lessons, script};

/// Some words of a sentence, and what they assert.
fn claims(number: u32) -> Vec<(String, String)> {
    let all = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/engine/lessons/claims.txt")).unwrap();
    let section = all.split("\n\n").find_map(|section| section.strip_prefix(&format!("lesson {number}\n"))).unwrap();
    let claims = section.lines().map(|line| line.split_once(" => ").unwrap());
    claims.map(|(words, claim)| (words.to_owned(), claim.to_owned())).collect()
}

/// All that the page says of a run at any step, apart from its buttons and what it would say of any run.
fn on_screen(taught: &Taught) -> Vec<&Passage> {
    let (lesson, figures) = (&taught.outline.lesson, taught.figures());
    let applies = |passage: &&Passage| passage.applies(&figures);
    let mut all = Vec::from_iter(lesson.captions.iter().find(applies));
    all.extend(lesson.no_effect.iter().map(|(_, reason)| reason).filter(applies));
    for step in &lesson.steps {
        all.extend(
            step.words.iter().filter(applies).filter(|words| words.condition.is_some() || words.text.contains('{')),
        );
        all.extend(step.asked(&figures).into_iter().chain(step.right_choices(&figures)).chain(step.why(&figures)));
        all.extend(step.headlines.iter().find(applies));
    }
    all
}

fn faults(taught: &Taught, claims: &[(String, String)]) -> Vec<String> {
    let (lesson, figures) = (&taught.outline.lesson, taught.figures());
    let mut faults: Vec<_> = lesson.mistakes(&figures).into_iter().map(|(_, mistake)| mistake).collect();
    for step in lesson.steps.iter().filter(|step| step.asks()) {
        let right = step.right_choices(&figures).len();
        let reasons = (0..step.choices.len()).filter_map(|choice| step.reason(choice, &figures)).count();
        match step.estimate.as_ref().map(|estimate| estimate.value(&figures)) {
            Some(Value::Number(..)) if !step.why(&figures).is_empty() => {}
            Some(value) => faults.push(format!("the answer is {value:?}, or has no reason")),
            None if (right, reasons) == (1, 1) => {}
            None => faults.push(format!("{right} choices are right, with {reasons} reasons")),
        }
    }
    println!("{}: {:.2} to {:.2} ms", taught.name, taught.number("before.total"), taught.number("after.total"));
    for passage in on_screen(taught) {
        let text = passage.filled(&figures);
        println!("    {text}");
        if text.contains(['–', '−', '{']) {
            faults.push(format!("“{text}” has a gap, or a negative figure"));
        }
        let made: Vec<_> = claims.iter().filter(|(words, _)| passage.text.contains(words)).collect();
        if made.is_empty() {
            faults.push(format!("“{text}” has no line in claims.txt"));
        }
        let untrue = made.iter().filter(|(_, claim)| figures.evaluate(claim) != Ok(Value::Truth(true)));
        faults.extend(untrue.map(|(_, claim)| format!("“{text}” needs {claim}")));
    }
    faults
}

fn check(turns: impl Fn(&Outline) -> Vec<String>) {
    let mut found = Vec::new();
    for number in lessons() {
        let claims = claims(number);
        for turns in turns(&Outline::of(&script(number))).iter().filter(|turns| !waits_for_cancel(turns)) {
            let taught = lesson(number, turns);
            found.extend(faults(taught, &claims).iter().map(|fault| format!("{}: {fault}", taught.name)));
        }
    }
    assert!(found.is_empty(), "{}", found.join("\n"));
}

/// Such a run never ends by itself. The page's tests press Cancel.
fn waits_for_cancel(turns: &str) -> bool {
    turns.contains("fault=hang") && turns.contains("statement_timeout=0")
}

/// The turn to each stop but the one at which the knob stands.
fn turns_of(knob: &Knob) -> Vec<String> {
    let others = knob.stops.iter().filter(|stop| stop.value != knob.assignment.value);
    others.map(|stop| format!("{}={}", knob.assignment.name, stop.value)).collect()
}

#[test]
fn the_words_hold_at_every_stop_of_each_knob() {
    check(|outline| outline.knobs.iter().flat_map(turns_of).chain([String::new()]).collect());
}

#[test]
fn the_words_hold_after_every_suggestion() {
    let turns = |action: &Action, outline: &Outline| match action {
        Action::Turn(turns) => turns.iter().map(|(name, value)| format!("{name}={value}")).collect(),
        Action::Sweep => {
            assert!(outline.has_sweep());
            Vec::new()
        }
    };
    check(|outline| {
        let suggestions = outline.lesson.steps.iter().flat_map(|step| &step.suggestions);
        suggestions.map(|(_, action)| turns(action, outline).join(", ")).collect()
    });
}

/// `LESSON_MIXES=100` tries that many for each lesson.
#[test]
fn the_words_hold_with_several_knobs_turned() {
    let mixes = std::env::var("LESSON_MIXES").map_or(2, |count| count.parse().unwrap());
    check(|outline| {
        // The largest tables take long, and are tried one knob at a time.
        let stops = |knob: &Knob| match knob.assignment.name.as_str() {
            "rows" | "shards" | "percent" => turns_of(knob).into_iter().take(knob.stops.len() / 2).collect(),
            _ => turns_of(knob),
        };
        let (knobs, mut random): (Vec<Vec<_>>, _) = (outline.knobs.iter().map(stops).collect(), Random(0));
        let mut mix = || {
            let turned: Vec<_> = knobs.iter().filter(|turns| random.percent(60) && !turns.is_empty()).collect();
            turned.iter().map(|turns| random.pick(turns)).collect::<Vec<_>>().join(", ")
        };
        (0..mixes).map(|_| mix()).collect()
    });
}

#[test]
fn every_claim_is_of_a_sentence_that_exists() {
    for number in lessons() {
        let lesson = Outline::of(&script(number)).lesson;
        for (words, _) in claims(number) {
            assert!(lesson.passages().any(|passage| passage.text.contains(&words)), "lesson {number}: {words}");
        }
    }
}
