use super::*;

const COMPARISON: &str = "-- @knob Pass (%): 1, 10, 50\n\\set p 1\n-- @knob Batch: 1, 16\n\\set b 1\n\
    -- @before Serial\n-- @after Parallel\n";

fn planned(script: &str, x: usize, series: Option<usize>) -> Result<Sweep, String> {
    let knobs = Outline::of(script).knobs;
    Sweep::plan(script, Clock::Virtual, 0, knobs[x].clone(), series.map(|series| knobs[series].clone()))
}

/// With each point's "before" and "after".
fn timed(script: &str, series: Option<usize>, times: &[(f64, f64)]) -> Sweep {
    let mut sweep = planned(script, 0, series).unwrap();
    let run = |total_ms| Figures { total_ms, ..Figures::default() };
    for (point, (before, after)) in sweep.points.iter_mut().zip(times) {
        point.reading = Some(Ok(Reading { before: Some(run(*before)), after: run(*after), watched: false }));
    }
    sweep
}

fn against_100(after: [f64; 3]) -> Sweep {
    timed(COMPARISON, None, &after.map(|after| (100.0, after)))
}

#[test]
fn every_pair_of_stops_gets_a_script() {
    let script = "-- @knob A: 1, 1000\n\\set a 5\n-- @knob B: x, yy\n\\set b z\n";
    let with = |a, b| script.replace("a 5", a).replace("b z", b);
    let scripts = |x, series| {
        let sweep = planned(script, x, Some(series)).unwrap();
        (0..4).map(|point| sweep.script_at(point)).collect::<Vec<_>>()
    };
    assert_eq!(scripts(0, 1), [with("a 1", "b x"), with("a 1", "b yy"), with("a 1000", "b x"), with("a 1000", "b yy")]);
    assert_eq!(scripts(1, 0)[1], with("a 1000", "b x"));
}

#[test]
fn a_sweep_holds_until_something_else_changes() {
    let sweep = planned(COMPARISON, 0, None).unwrap();
    assert!(sweep.holds_for(&sweep.script_at(2)));
    assert!(!sweep.holds_for(&COMPARISON.replace("b 1", "b 16")));
    assert!(!sweep.holds_for("SELECT 1"));
    assert_eq!(sweep.point_of(&sweep.script_at(2)), Some(2));
    assert_eq!(sweep.point_of(&COMPARISON.replace("p 1", "p 7")), None);
}

#[test]
fn a_sweep_without_end_is_refused() {
    let knob = format!("-- @knob K: {}0\n\\set k 0\n", "1,".repeat(99));
    assert!(planned(&knob.repeat(2), 0, Some(1)).unwrap_err().contains("10000 runs"));
    assert_eq!(planned(&knob, 0, Some(0)).unwrap_err(), "K cannot be swept by itself.");
}

#[test]
fn a_crossing_is_found_and_told() {
    let sweep = against_100([25.0, 50.0, 150.0]);
    for measure in [Measure::Time, Measure::Gain] {
        let chart = Chart::of(&sweep, measure);
        assert_eq!(chart.remarks(), ["○ “Parallel” stops beating “Serial” between 10% and 50%."]);
        assert!((chart.crossings[0].place.0 - (chart.across.places[1] + chart.across.places[2]) / 2.0).abs() < 1e-9);
    }
    let through_a_tie = against_100([150.0, 100.0, 50.0]);
    let chart = Chart::of(&through_a_tie, Measure::Time);
    assert_eq!(chart.remarks(), ["○ “Parallel” starts to beat “Serial” between 1% and 50%."]);
    assert_eq!(chart.crossings[0].place.0, chart.across.places[1]);
}

#[test]
fn a_query_that_fails_soon_wins_nothing() {
    let mut sweep = against_100([25.0, 150.0, 150.0]);
    sweep.points[0].reading.iter_mut().flatten().for_each(|reading| reading.after.failed = true);
    let remarks = Chart::of(&sweep, Measure::Time).remarks();
    assert_eq!(remarks, ["“Parallel” ends in an error at 1 point, and is counted up to that error."]);
    assert_eq!(sweep.csv().matches("the query failed").count(), 1);
}

#[test]
fn noise_makes_no_crossing() {
    let sweep = Sweep { clock: Clock::Real, ..against_100([90.0, 110.0, 95.0]) };
    assert_eq!(Chart::of(&sweep, Measure::Time).crossings.len(), 0);
    assert_eq!(Chart::of(&against_100([90.0, 110.0, 95.0]), Measure::Time).crossings.len(), 2);
}

#[test]
fn each_series_has_its_own_before_only_if_they_differ() {
    let names = |times: &[(f64, f64)]| {
        let sweep = timed(COMPARISON, Some(1), times);
        Chart::of(&sweep, Measure::Time).lines.into_iter().map(|line| line.name).collect::<Vec<_>>()
    };
    assert_eq!(names(&[(9.0, 1.0), (9.0, 2.0)]), ["Batch 1", "Batch 16", "Serial"]);
    assert_eq!(
        names(&[(9.0, 1.0), (8.0, 2.0)]),
        ["Parallel, Batch 1", "Parallel, Batch 16", "Serial, Batch 1", "Serial, Batch 16"]
    );
}

#[test]
fn time_starts_at_zero_unless_it_is_marked() {
    let lowest_tick = |after, measure| Chart::of(&against_100(after), measure).axis.ticks().remove(0);
    assert_eq!(lowest_tick([95.0, 96.0, 97.0], Measure::Time), (1.0, "0".into()));
    assert_eq!(lowest_tick([25.0, 50.0, 150.0], Measure::Gain).1, "−60");
    assert_eq!(
        Chart::of(&against_100([1.0, 50.0, 900.0]), Measure::Time).y_title(),
        "Time (ms, simulated), logarithmic"
    );
    assert_eq!(lowest_tick([250.0, 900.0, 16_000.0], Measure::Time), (1.0, "100".into()));
}

#[test]
fn stops_lie_to_scale_or_are_said_not_to() {
    let across = |stops: &str| {
        let sweep = planned(&format!("-- @knob K: {stops}\n\\set k 1\n"), 0, None).unwrap();
        let chart = Chart::of(&sweep, Measure::Time);
        (chart.x_title(), chart.across.places.iter().map(|place| (place * 24.0).round()).collect::<Vec<_>>())
    };
    assert_eq!(across("0, 1, 4"), ("K".into(), vec![4.0, 8.0, 20.0]));
    assert_eq!(across("1, 10, 10000"), ("K, logarithmic".into(), vec![4.0, 8.0, 20.0]));
    assert_eq!(across("0, 1, 10000"), ("K, not to scale".into(), vec![4.0, 12.0, 20.0]));
    assert_eq!(across("1 = one, 2, 9"), ("K".into(), vec![4.0, 12.0, 20.0]));
}

#[test]
fn any_sweep_can_be_drawn() {
    let mut failed = against_100([0.0; 3]);
    failed.points[1].reading = Some(Err("division by zero".into()));
    for sweep in [planned(COMPARISON, 0, Some(1)).unwrap(), timed(COMPARISON, None, &[(0.0, 0.0)]), failed] {
        for chart in Measure::ALL.map(|measure| Chart::of(&sweep, measure)) {
            let drawn = chart.figure() + &chart.plot(&chart.frame(0.0, 24.0));
            assert!(!drawn.contains("NaN") && !drawn.contains("inf"), "{drawn}");
            assert_eq!(chart.table().len(), 1 + sweep.points_done());
        }
    }
}

#[test]
fn a_scripts_text_stays_text() {
    let script =
        "-- @title <img>\n-- @knob <img> & \u{1}: +A1, -2, <img>\n\\set p 1\n-- @before @SUM(A1)\n-- @after a, \"b\"\n";
    let sweep = timed(script, None, &[(1.5, 2.0), (3.0, 4.0), (5.0, 6.0)]);
    let figure = Chart::of(&sweep, Measure::Time).figure();
    assert!(figure.contains("&lt;img&gt; &amp;") && !figure.contains("<img") && !figure.contains('\u{1}'));
    assert!(figure.contains(concat!("simulated on the virtual clock. fanin ", env!("CARGO_PKG_VERSION"))));
    let csv = sweep.csv();
    let starts: Vec<_> = csv.lines().skip(1).take(3).map(|line| line.split_once(",,").unwrap().0).collect();
    assert_eq!(
        starts,
        ["'+A1,'@SUM(A1),simulated,1.5", "'+A1,\"a, \"\"b\"\"\",simulated,2", "-2,'@SUM(A1),simulated,3"]
    );
}
