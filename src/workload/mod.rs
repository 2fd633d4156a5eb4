//! Many clients at once, as pgbench runs them. Each is a session in a simulated process of its own.

mod client;
mod tally;
mod timeline;

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use fanin_model::Random;
use fanin_model::workload::{MachineLoad, Workload};
use fanin_pgbench::{Flaw, Length, Options, Script, State, unit};
use futures::FutureExt;
use futures::channel::oneshot;
use futures::future::{Either, LocalBoxFuture, select};

use self::client::Client;
use self::tally::Tally;
use crate::bail;
use crate::runtime::{Resources, Sharing};
use crate::session::Session;
use crate::types::{Error, Result, SqlState};

/// A script, with what its errors call it.
pub struct Source {
    pub name: String,
    script: Script,
    /// How many lines of its file come before it.
    lines_before: u32,
}

impl Source {
    pub fn read(name: &str, text: &str, lines_before: u32) -> Result<Source> {
        let script = Script::read(text).map_err(|flaw| flawed(flaw, SqlState::SYNTAX_ERROR, name, lines_before))?;
        Ok(Source { name: name.into(), script, lines_before })
    }
}

fn flawed(Flaw { line, message }: Flaw, state: SqlState, name: &str, lines_before: u32) -> Error {
    located(Error::new(state, message), name, lines_before + line)
}

fn located(mut error: Error, name: &str, line: u32) -> Error {
    let earlier = error.detail.take().map_or(String::new(), |detail| detail + " ");
    error.position = None;
    error.with_detail(format!("{earlier}In {name}, line {line}."))
}

/// What the clients share.
struct Run {
    options: Options,
    sources: Vec<Rc<Source>>,
    began: Duration,
    /// With `-R`: when the last transaction was due, and what decides the next.
    schedule: RefCell<(Duration, Random)>,
    tally: RefCell<Tally>,
    /// The error that has ended the run.
    failure: RefCell<Option<Error>>,
    transactions_begun: Cell<u64>,
    progress: Box<dyn Fn(f64)>,
}

impl Run {
    fn deadline(&self) -> Option<Duration> {
        if let Length::Time(length) = self.options.length { Some(self.began + length) } else { None }
    }

    /// When a client that has run `done` transactions is to begin another. With a rate, they come as a Poisson process.
    fn next_due(&self, now: Duration, done: u64) -> Option<Duration> {
        let is_over =
            self.options.length == Length::Transactions(done) || self.deadline().is_some_and(|end| now >= end);
        if is_over || self.failure.borrow().is_some() {
            return None;
        }
        self.transactions_begun.update(|count| count + 1);
        (self.progress)(match self.options.length {
            Length::Time(length) => (now - self.began).div_duration_f64(length),
            Length::Transactions(each) => {
                self.transactions_begun.get() as f64 / (each as f64 * f64::from(self.options.clients))
            }
        });
        let Some(rate) = self.options.rate else { return Some(now) };
        let (due, random) = &mut *self.schedule.borrow_mut();
        *due += Duration::from_secs_f64(-libm::log(1.0 - unit(random)) / rate);
        Some(*due).filter(|due| self.deadline().is_none_or(|end| *due < end))
    }
}

/// The session's database has the workload's changes afterwards, unless it has failed or been cancelled. `progress` is
/// told what share of it is done.
pub async fn run(
    session: &mut Session,
    (options, sources): (Options, Vec<Rc<Source>>),
    progress: Box<dyn Fn(f64)>,
    cancel: &mut LocalBoxFuture<'_, ()>,
) -> Result<Workload> {
    let (host, most) = (session.host().clone(), session.settings().max_connections);
    if !host.is_simulated() {
        return Err(
            Error::unsupported("a workload on the real clock").with_hint("Run the script on the virtual clock.")
        );
    } else if options.clients > most {
        bail!(
            TOO_MANY_CONNECTIONS,
            "sorry, too many clients already: {} are wanted, and max_connections is {most}",
            options.clients
        );
    }
    let (database, mut seeds) = (session.lend_database()?, Random(options.seed.unwrap_or(session.executor().seed())));
    // Whatever earlier statements have left running must not count.
    host.standstill().await;
    host.take_usage();
    let (began, resources) = (host.clock().now(), Rc::new(Resources::new(seeds.draw(), options.begins_connected)));
    let run = Rc::new(Run {
        schedule: RefCell::new((began, Random(seeds.draw()))),
        tally: Tally::new(&options.scripts, began).into(),
        options,
        sources,
        began,
        failure: RefCell::default(),
        transactions_begun: Cell::default(),
        progress,
    });
    let (seed, mut stops) = (seeds.draw() >> 1, Vec::new());
    for number in 0..run.options.clients {
        let (mut state, (stop, stopped)) = (State::new(seeds.draw()), oneshot::channel::<()>());
        let automatic = [("client_id", number.into()), ("default_seed", seed), ("random_seed", seed), ("scale", 1)];
        automatic.into_iter().for_each(|(name, value)| state.set(name, &value.to_string()));
        run.options.variables.iter().for_each(|(name, value)| state.set(name, value));
        let sharing = Rc::new(Sharing::new(number, resources.clone()));
        let (connect, chooser, run) = (session.client(&database, seeds.draw()), Random(seeds.draw()), run.clone());
        let client = move |host| {
            Client { session: connect(host), state, chooser, script: 0, run }.run_until(stopped).boxed_local()
        };
        host.start_client(sharing, Box::new(client));
        stops.push(stop);
    }
    let is_cancelled = matches!(select(cancel, host.standstill()).await, Either::Left(_));
    let usage = host.take_usage();
    drop(stops);
    host.standstill().await;
    if is_cancelled {
        bail!(QUERY_CANCELED, "canceling statement due to user request");
    }
    run.failure.take().map_or(Ok(()), Err)?;
    session.keep_database(&database);

    let mut workload = run.tally.borrow_mut().finish(run.deadline());
    let share = |busy: Duration| (busy.as_secs_f64() / workload.duration_s).min(1.0);
    let load = |(name, cores, busy): (String, u32, Duration)| {
        let link_busy = resources.interfaces.borrow().get(&name).map_or(0.0, |interface| share(interface.busy()));
        MachineLoad { busy: share(busy / cores), link_busy, name, cores }
    };
    workload.machines = session.machines(&usage).into_iter().map(load).collect();
    (workload.clients, workload.rate, workload.hedged) =
        (run.options.clients, run.options.rate, resources.hedged_requests.get());
    workload.bottleneck = workload.name_bottleneck();
    Ok(workload)
}
