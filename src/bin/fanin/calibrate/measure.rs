//! Times the probes on the server, in a schema that is removed however the run ends.

use std::sync::atomic::{AtomicBool, Ordering};

use fanin::host::native::postgres::{Stopwatch, Target};
use fanin::types::{Error, Result};
use futures::FutureExt;
use futures::future::{LocalBoxFuture, pending};

use super::probe::{Probe, Probes};
use crate::terminal::{interrupt, report};

/// Those of the server's settings that most change its plans and times, as a script.
const SETTINGS: &str = "
    SELECT string_agg(format(E'SET %s = %L;\\n', replace(name, 'shared_buffers', 'fanin.shared_buffers'), current_setting(name)), '' ORDER BY name)
    FROM pg_settings WHERE name = 'shared_buffers' OR setting <> boot_val AND name IN (
        'work_mem', 'hash_mem_multiplier', 'effective_cache_size', 'random_page_cost', 'seq_page_cost', 'cpu_tuple_cost',
        'max_parallel_workers', 'max_parallel_workers_per_gather', 'parallel_setup_cost', 'parallel_tuple_cost')";

const IS_ON_THIS_MACHINE: &str = "SELECT coalesce(host(inet_server_addr()) IN ('127.0.0.1', '::1'), true)";

/// Makes the server a shard of itself.
const LOOPBACK: &str = "
    SELECT format('CREATE EXTENSION IF NOT EXISTS postgres_fdw;
        CREATE SERVER loopback FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host %L, port %L, dbname %L %s);
        CREATE USER MAPPING FOR CURRENT_USER SERVER loopback OPTIONS (user %L);',
        coalesce(host(inet_server_addr()), split_part(current_setting('unix_socket_directories'), ',', 1)),
        current_setting('port'), current_database(),
        CASE WHEN current_setting('server_version_num')::int >= 180000 THEN ', use_scram_passthrough ''on''' END, current_user)";

pub struct Measured {
    pub version: String,
    /// SET lines.
    pub settings: String,
    /// For each probe, the nanoseconds that its query takes beyond its baseline; `None` if it could not be run.
    pub times: Vec<Option<f64>>,
    /// The prices that count only in a workload, by name. They need no fitting.
    pub workload: Vec<(&'static str, f64)>,
}

struct Server<'a> {
    stopwatch: Stopwatch,
    cancel: LocalBoxFuture<'a, ()>,
}

pub fn measure(target: &Target, probes: &Probes, rounds: u32) -> Result<Measured> {
    let mut server =
        Server { stopwatch: Stopwatch::connect(target)?, cancel: interrupt::next().map(drop).boxed_local() };
    let schema = format!("fanin_calibrate_{}", server.value("SELECT pg_backend_pid()")?);
    server.value(&format!("CREATE SCHEMA {schema}"))?;
    let measured = server.measure(&schema, probes, rounds);
    server.stopwatch.abandon();
    let removal = format!("SET lock_timeout = '1min'; DROP SCHEMA {schema} CASCADE");
    Stopwatch::connect(target)
        .and_then(|fresh| fresh.run(&removal, &mut pending().boxed_local()))
        .map_err(|error| error.with_hint(format!("The schema {schema} is left behind. Drop it by hand.")))?;
    measured
}

impl Server<'_> {
    fn value(&mut self, script: &str) -> Result<String> {
        Ok(self.stopwatch.run(script, &mut self.cancel)?.1.unwrap_or_default())
    }

    /// The first run warms the caches.
    fn time(&mut self, query: &str) -> Result<f64> {
        let mut once = || self.stopwatch.run(query, &mut self.cancel).map(|(time, _)| time.as_nanos() as f64);
        Ok(once()?.min(once()?))
    }

    fn measure(&mut self, schema: &str, probes: &Probes, rounds: u32) -> Result<Measured> {
        let (version, mut settings) =
            (self.value("SELECT version()")?.replace(['\r', '\n'], " "), self.value(SETTINGS)?);
        let is_on_this_machine = self.value(IS_ON_THIS_MACHINE)? == "t";
        if let (Ok(cores), true) = (std::thread::available_parallelism(), is_on_this_machine) {
            settings += &format!("SET fanin.cores = {cores};\n");
        }
        report::to_stderr("Making the probes' tables\n");
        self.value(&format!("SET search_path = {schema}; SET jit = off; SET statement_timeout = '5min'"))?;
        probes.setup.iter().try_for_each(|statement| self.value(statement).map(drop))?;
        let mut has_loopback = true;
        let mut samples = vec![[Vec::new(), Vec::new()]; probes.all.len()];
        for round in 1..=rounds {
            report::to_stderr(&format!("Timing {} probes: round {round} of {rounds}\n", probes.all.len()));
            for (probe, samples) in probes.all.iter().zip(&mut samples) {
                if probe.needs_loopback() && !has_loopback {
                    continue;
                }
                match self.run(probe) {
                    Ok(times) => samples.iter_mut().zip(times).for_each(|(samples, time)| samples.push(time)),
                    Err(error) if probe.needs_loopback() && !interrupt::has_happened() => {
                        report::to_stderr(&format!("postgres_fdw's prices will be inferred: {}\n", error.message));
                        has_loopback = false;
                    }
                    Err(error) => return Err(error),
                }
                self.value("ROLLBACK")?;
            }
        }
        let times = samples.into_iter().map(|[baseline, query]| Some(undisturbed(query)? - undisturbed(baseline)?));
        let mut workload = vec![("commit", self.commit_time(rounds)?)];
        if is_on_this_machine {
            let busy = with_other_cores_busy(|| self.usual_time(";", rounds))?;
            workload.extend([("client_trip", busy), ("wake_up", (self.usual_time(";", rounds)? - busy).max(1.0))]);
        }
        Ok(Measured { version, settings, times: times.collect(), workload })
    }

    /// The median of many runs in a row, as a busy client meets them.
    fn usual_time(&mut self, query: &str, rounds: u32) -> Result<f64> {
        let once = |_| self.stopwatch.run(query, &mut self.cancel).map(|(time, _)| time.as_nanos() as f64);
        let mut times = (0..200 * rounds).map(once).collect::<Result<Vec<_>>>()?;
        times.sort_by(f64::total_cmp);
        Ok(times[times.len() / 2])
    }

    /// What a write takes beyond one that does not wait for the log to reach the disk.
    fn commit_time(&mut self, rounds: u32) -> Result<f64> {
        const WRITE: &str = "INSERT INTO logged VALUES (1)";
        self.value("CREATE TABLE logged (a int)")?;
        let waiting = self.usual_time(WRITE, rounds)?;
        self.value("SET synchronous_commit = off")?;
        Ok((waiting - self.usual_time(WRITE, rounds)?).max(1.0))
    }

    /// An empty query is the least baseline, so that the network does not count.
    fn run(&mut self, probe: &Probe) -> Result<[f64; 2], Error> {
        self.value("BEGIN")?;
        if probe.needs_loopback() {
            let definitions = self.value(LOOPBACK)?;
            self.value(&definitions)?;
        }
        self.value(&probe.preparation)?;
        Ok([self.time(probe.baseline.as_deref().unwrap_or(";"))?, self.time(&probe.query)?])
    }
}

/// A client and its backend then take turns on one core, and neither has to wake another up.
fn with_other_cores_busy<T>(work: impl FnOnce() -> T) -> T {
    let is_done = AtomicBool::new(false);
    std::thread::scope(|scope| {
        for _ in 1..std::thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| {
                while !is_done.load(Ordering::Relaxed) {
                    std::hint::spin_loop()
                }
            });
        }
        let outcome = work();
        is_done.store(true, Ordering::Relaxed);
        outcome
    })
}

/// The least, since whatever else a machine does can only add to a time.
fn undisturbed(times: Vec<f64>) -> Option<f64> {
    times.into_iter().reduce(f64::min)
}
