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

/// All that the page says of a run once the answer is shown, apart from its buttons.
fn on_screen(taught: &Taught) -> Vec<&Passage> {
    let (words, figures) = (&taught.outline.lesson, taught.figures());
    let firsts = [&words.captions, &words.headlines].map(|list| list.iter().find(|passage| passage.applies(&figures)));
    let idle_knobs = words.no_effect.iter().map(|(_, reason)| reason).filter(|reason| reason.applies(&figures));
    let guide = words.asked(&figures).into_iter().chain(taught.right_choices()).chain(words.why(&figures));
    guide.chain(firsts.into_iter().flatten()).chain(idle_knobs).collect()
}

fn faults(taught: &Taught, claims: &[(String, String)]) -> Vec<String> {
    let (words, figures) = (&taught.outline.lesson, taught.figures());
    let mut faults: Vec<_> = words.mistakes(&figures).into_iter().map(|(_, mistake)| mistake).collect();
    let right = taught.right_choices().len();
    let reasons = (0..words.choices.len()).filter_map(|choice| words.reason(choice, &figures)).count();
    if (right, reasons) != (1, 1) {
        faults.push(format!("{right} choices are right, with {reasons} reasons"));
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
    check(|outline| outline.lesson.suggestions.iter().map(|(_, action)| turns(action, outline).join(", ")).collect());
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
            let turned: Vec<_> = knobs.iter().filter(|_| random.percent(60)).collect();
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
