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
        outline.lesson.steps[0].explanation[0].pieces(&figures),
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
        (0..3).map(|choice| outline.lesson.steps[0].is_right(choice, &figures)).collect::<Vec<_>>()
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
    let passages = lesson.steps.iter().flat_map(|step| {
        step.asked(&figures).into_iter().chain(step.right_choices(&figures)).chain(step.why(&figures))
    });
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
    let script = "-- @explain It grew {1 / after.trips}×.\n-- @explain {next.rows row}.\n-- @explain {after.rows row}.";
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
    let read =
        outline.lesson.steps[0].suggestions.iter().map(|(words, action)| (words.filled(&figures), action.clone()));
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
        outline.lesson.steps[0].explanation[0].pieces(&figures),
        ["é ", "{after.totl}", " ", "`x {"].map(Piece::Words)
    );
}

#[test]
fn a_question_below_a_choice_begins_another_step() {
    let script = "-- @question One?\n-- @choice [always] A.\n-- @question Two?\n-- @choice [otherwise] B.";
    assert_eq!(told(script, 50.0), "One? A. Two? B.");
    let lesson = Outline::of(&format!("-- @step First\n-- @say Look.\n-- @step\n{script}")).lesson;
    assert_eq!((lesson.steps.len(), lesson.first_question()), (3, 1));
}

#[test]
fn a_number_is_right_within_its_margin() {
    let (outline, after) = (Outline::of("-- @question How long?\n-- @answer after.total within 10%"), record(50.0));
    let (figures, estimate) =
        (Figures::new(&outline, None, &after), outline.lesson.steps[0].estimate.as_ref().unwrap());
    assert_eq!([44.0, 45.0, 55.0, 56.0].map(|guess| estimate.accepts(guess, &figures)), [false, true, true, false]);
    let outline = Outline::of("-- @question How long?\n-- @answer after.plan\n-- @show rows, speed");
    assert_eq!(
        outline.lesson.mistakes(&Figures::new(&outline, None, &after)),
        [(3, "no knob turns speed".into()), (2, "an @answer needs a formula that gives a number".into())]
    );
}

#[test]
fn a_step_shows_what_it_names() {
    let steps = Outline::of("-- @step\n-- @show rows, before, rtt\n-- @step").lesson.steps;
    let shown = |step: &Step| (step.stage, step.shows_only_before, step.shows_knob("rtt"), step.shows_knob("shards"));
    assert_eq!(
        [shown(&steps[0]), shown(&steps[1])],
        [(Stage::Rows, true, true, false), (Stage::Timeline, false, true, true)]
    );
}
