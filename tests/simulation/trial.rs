//! Runs one case, and judges how it ended and what it left behind.

use std::future::{pending, poll_fn};
use std::pin::pin;
use std::rc::Rc;
use std::time::Duration;

use fanin::host::native::NativeHost;
use fanin::host::sim::Simulation;
use fanin::model::{Clock, ErrorReport, Record};
use fanin::runtime::Host;
use fanin::scenario::{Observer, PrintOptions, Runner};
use fanin::session::Session;
use futures::FutureExt;
use futures::executor::block_on;
use futures::future::{Either, LocalBoxFuture, select};

use crate::EXPECTED;
use crate::case::{Case, Ending};
use crate::wiretap::{Defect, TappedHost, World};

/// No case needs nearly this much virtual time, or this many turns.
const FOR_EVER: Duration = Duration::from_secs(86_400);
const MOST_TURNS: u32 = 1_000_000;
/// How long a cancel may take, and how long workers and shards may stay busy after a statement.
const PROMPTLY: Duration = Duration::from_millis(50);

/// Reads every row through the same links and workers, and so shows what a write did too.
const NEXT_QUERY: &str = "SELECT a, b FROM t UNION ALL SELECT k, v FROM u";

#[derive(Debug)]
#[expect(dead_code, reason = "the texts are printed")]
pub enum Violation {
    Hang,
    Panic,
    WrongAnswer(String),
    UnexpectedError(Box<ErrorReport>),
    LateCancel(Duration),
    LeftBehind(String),
}

/// It holds no heap memory, which would count as a leak.
pub struct Report {
    pub ended_at: Duration,
    pub reached: [Option<&'static str>; EXPECTED.len()],
}

pub fn run(case: &Case, defect: Option<Defect>) -> Result<Report, Violation> {
    let (mut subject, mut oracle) = (Database::new(case.seed), Database::new(case.seed));
    oracle.must_run(&case.plain)?;
    subject.must_run(&case.setup)?;
    if case.is_warm {
        subject.must_run(NEXT_QUERY)?;
    }
    subject.must_run(&case.sabotage)?;

    subject.world.faults.set(case.faults);
    subject.world.defect.set(defect);
    let record = subject.attempt(&case.statement.sql, case.give_up)?;
    subject.check_nothing_is_left()?;
    subject.world.faults.take();
    subject.world.defect.take();
    if let Some(record) = &record {
        judge(case, record, &mut oracle, subject.world.is_cancelled.get())?;
    }

    subject.must_run(&case.repair)?;
    compare(subject.must_run(NEXT_QUERY)?, oracle.must_run(NEXT_QUERY)?, false)?;
    let ended_at = subject.close()?;
    oracle.close()?;
    Ok(Report { ended_at, reached: EXPECTED.map(|what| has_reached(what, case, record.as_ref()).then_some(what)) })
}

fn judge(case: &Case, record: &Record, oracle: &mut Database, is_cancelled: bool) -> Result<(), Violation> {
    let is_excused = |error: &ErrorReport| {
        case.excuses.contains(&error.sqlstate.as_str()) || (is_cancelled && error.sqlstate == "57014")
    };
    // The oracle never sees a write that failed, so the next query shows whether any of it was applied.
    if record.error.as_ref().is_some_and(is_excused) {
        return Ok(());
    }
    let expected = oracle.attempt(&case.statement.sql, None)?.unwrap_or_default();
    match (&record.error, &expected.error) {
        (None, None) => compare(record.clone(), expected, case.statement.is_ordered),
        (Some(error), Some(expected)) if error.sqlstate == expected.sqlstate => Ok(()),
        (Some(error), _) => Err(Violation::UnexpectedError(error.clone().into())),
        (None, Some(expected)) => Err(Violation::WrongAnswer(format!("rows in place of {}", expected.message))),
    }
}

fn compare(mut actual: Record, mut expected: Record, is_ordered: bool) -> Result<(), Violation> {
    if !is_ordered {
        actual.rows.sort();
        expected.rows.sort();
    }
    if (&actual.rows, actual.row_count) == (&expected.rows, expected.row_count) {
        return Ok(());
    }
    let (sql, count, due) = (actual.sql, actual.row_count, expected.row_count);
    let first = actual.rows.iter().zip(&expected.rows).find(|(row, expected)| row != expected);
    Err(Violation::WrongAnswer(format!("{sql}: {count} rows for {due}; the first to differ is {first:?}")))
}

fn has_reached(what: &str, case: &Case, record: Option<&Record>) -> bool {
    let Some(record) = record else { return what == "abandoned" };
    let nodes = record.nodes();
    let mut ran = nodes.iter().filter_map(|node| Some((node, node.actual.as_ref().filter(|it| it.loops > 0)?)));
    match (what, what.strip_prefix("error ")) {
        (_, Some(sqlstate)) => record.error.as_ref().is_some_and(|error| error.sqlstate == sqlstate),
        ("answered", _) => record.error.is_none(),
        ("a write", _) => case.statement.is_write,
        ("a rescanned shard", _) => ran.any(|(node, actual)| node.server.is_some() && actual.loops > 1),
        ("a blocked worker", _) => ran.any(|(_, actual)| actual.blocked_ms > 0.0),
        (title, _) => ran.any(|(node, _)| node.title == title),
    }
}

struct Last(Record);

impl Observer for Last {
    fn record(&mut self, record: Record, _: &PrintOptions) {
        self.0 = record;
    }
}

struct Database {
    runner: Runner,
    world: Rc<World>,
}

impl Database {
    fn new(seed: u64) -> Database {
        let world = World::new(Simulation::new(Rc::new(NativeHost::default())), seed);
        Database {
            runner: Runner::new(Session::new(Rc::default(), Rc::new(TappedHost(world.clone())), Clock::Virtual, seed)),
            world,
        }
    }

    fn must_run(&mut self, script: &str) -> Result<Record, Violation> {
        let mut record = self.attempt(script, None)?.unwrap_or_default();
        record.error.take().map_or(Ok(record), |error| Err(Violation::UnexpectedError(error.into())))
    }

    /// The last statement's record, unless the script was abandoned.
    fn attempt(&mut self, script: &str, give_up: Option<(Ending, Duration)>) -> Result<Option<Record>, Violation> {
        let (world, clock) = (&self.world, self.world.simulation.clock());
        let began = clock.now();
        let moment = |ending| -> LocalBoxFuture<()> {
            let Some((_, after)) = give_up.filter(|(drawn, _)| *drawn == ending) else {
                return pending().boxed_local();
            };
            clock.sleep_until(began + after).map(|()| world.is_cancelled.set(true)).boxed_local()
        };
        let mut last = Last(Record::default());
        let is_finished = block_on(world.simulation.run(async {
            let work = pin!(self.runner.run(script, &mut last, moment(Ending::Cancel)));
            let (mut work, mut turns) = (select(moment(Ending::Abandon), work), 0..MOST_TURNS);
            let mut watchdog = clock.sleep_until(began + FOR_EVER);
            // The watchdog goes first, or its own wake-up would cover for one that was lost.
            poll_fn(|cx| match watchdog.poll_unpin(cx).is_ready() || turns.next().is_none() {
                true => Err(Violation::Hang).into(),
                false => work.poll_unpin(cx).map(|outcome| Ok(matches!(outcome, Either::Right(_)))),
            })
            .await
        }))?;
        match give_up.map(|(_, after)| clock.now().saturating_sub(began + after)) {
            Some(late) if late > PROMPTLY => Err(Violation::LateCancel(late)),
            _ => Ok(is_finished.then_some(last.0)),
        }
    }

    fn check_nothing_is_left(&self) -> Result<(), Violation> {
        let at_once = self.world.simulation.census();
        settle(&self.world);
        let counts = [
            (self.runner.session().executor().memory().reserved() as usize, "reserved bytes"),
            (at_once.coordinator_timers, "timers on the coordinator"),
            (self.world.simulation.census().their_timers, "timers on workers and shards"),
        ];
        let counts = counts.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("{count} {what}"));
        counts.chain(self.world.debts()).next().map_or(Ok(()), |what| Err(Violation::LeftBehind(what)))
    }

    /// Gives the time at which the last process had ended.
    fn close(self) -> Result<Duration, Violation> {
        self.check_nothing_is_left()?;
        let Database { runner, world } = self;
        drop(runner);
        settle(&world);
        match world.simulation.census().processes {
            0 => Ok(world.simulation.clock().now()),
            count => Err(Violation::LeftBehind(format!("{count} processes after closing"))),
        }
    }
}

fn settle(world: &World) {
    let clock = world.simulation.clock();
    block_on(world.simulation.run(clock.sleep_until(clock.now() + PROMPTLY)));
}
