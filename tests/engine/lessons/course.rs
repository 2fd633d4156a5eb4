//! The course as a whole: its order, and its terms.

use fanin_course::link::{self, Link};
use fanin_course::script::Outline;
use fanin_course::script::lesson::glossary::{GLOSSARY, stretches};
use serde_json::Value;

use super::challenges::challenges;
use super::taught::{lessons, script};

/// The numbers of the lessons or challenges, chapter by chapter.
fn chapters(kind: &str) -> Vec<Vec<u32>> {
    let course: Vec<Value> = serde_json::from_str(include_str!("../../../web/course.json")).unwrap();
    course.iter().map(|chapter| serde_json::from_value(chapter[kind].clone()).unwrap()).collect()
}

#[test]
fn everything_has_one_place_in_the_course() {
    for (kind, count) in [("lessons", lessons().count()), ("challenges", challenges().len())] {
        let mut numbers = chapters(kind).concat();
        numbers.sort();
        assert_eq!(numbers, Vec::from_iter(1..=count as u32));
    }
}

#[test]
fn no_term_is_used_before_it_is_explained() {
    let (mut known, mut early) = (Vec::new(), Vec::new());
    let mut read = |place: String, texts: Vec<&str>| {
        let found: Vec<_> = texts.iter().flat_map(|text| stretches(text, &[])).collect();
        known.extend(found.iter().filter(|it| it.is_explained_here).map(|it| it.term.unwrap().name.clone()));
        let unknown = found.iter().filter_map(|it| it.term).filter(|term| !known.contains(&term.name));
        early.extend(unknown.map(|term| format!("{place}: {}", term.name)));
        early.extend(
            found.iter().filter(|it| it.text.contains('*')).map(|it| format!("{place}: no term in {}", it.text)),
        );
    };
    for (lessons, tasks) in chapters("lessons").into_iter().zip(chapters("challenges")) {
        for number in lessons {
            let outline = Outline::of(&script(number));
            for (step, place) in outline.lesson.steps.iter().zip(1..) {
                let knobs = outline.knobs.iter().filter(|knob| step.shows_knob(&knob.assignment.name));
                let runs = outline.before.iter().chain(outline.after.iter().filter(|_| !step.shows_only_before));
                let labels = knobs.map(|knob| &*knob.label).chain(runs.map(|run| &*run.label));
                let words = step.passages().flat_map(|passage| passage.prose()).chain([&*step.title]);
                read(format!("#{number}.{place}"), words.chain(labels).collect());
            }
        }
        for number in tasks {
            let challenge = Outline::of(&challenges()[number as usize - 1].1).challenge;
            let passages = challenge.task.iter().chain(&challenge.goals).chain(&challenge.par).chain(&challenge.hints);
            read(format!("challenge {number}"), passages.flat_map(|passage| passage.prose()).collect());
        }
    }
    early
        .extend(GLOSSARY.iter().filter(|term| !known.contains(&term.name)).map(|term| format!("never: {}", term.name)));
    early.dedup();
    assert_eq!(early, [""; 0]);
}

#[test]
fn links_from_before_the_shop_still_turn_their_knobs() {
    for (fragment, line) in [
        ("#9&order=ORDER%20BY%20b&source=t", "\\set order 'ORDER BY amount'"),
        ("#10&grouping=GROUP%20BY%20k", "\\set grouping 'GROUP BY store'"),
        ("#10&grouping=GROUP%20BY%20b", "\\set grouping 'GROUP BY customer'"),
        ("#11&source=t", "\\set source orders"),
    ] {
        let Ok(Link::Lesson(link)) = link::read(fragment) else { panic!("{fragment}") };
        assert!(link.apply(&script(link.number)).unwrap().contains(line), "{fragment}");
    }
}
