//! Finds the prices at which the simulated probes take as long as the real ones.

use std::rc::Rc;

use fanin::Engine;
use fanin::host::native::NativeHost;
use fanin::model::{Clock, Record};
use futures::FutureExt;
use futures::future::pending;

use super::measure::Measured;
use super::probe::{Probe, Probes};

/// A probe does a little of other kinds of work too, so the prices are gone through several times.
const PASSES: u32 = 3;

/// A price that noise would make less than this share of the built-in one is raised to it.
const LEAST_SHARE: f64 = 0.05;

pub struct Price {
    pub name: String,
    pub nanoseconds: f64,
    pub is_measured: bool,
}

struct Simulation(Engine);

pub fn fit(probes: &Probes, measured: &Measured) -> Result<Vec<Price>, String> {
    let mut simulation = Simulation(Engine::new(Rc::new(NativeHost::default()), Clock::Virtual, 0));
    simulation.run(&format!("SET fanin.engine = postgres; {}", measured.settings))?;
    simulation.run(&probes.setup.concat())?;
    simulation.run("CREATE SERVER loopback FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host 'localhost');")?;
    let built_in = probes.all.iter().map(|probe| simulation.price(probe)).collect::<Result<Vec<f64>, _>>()?;
    let (mut prices, mut units) = (built_in.clone(), vec![None; built_in.len()]);
    for _ in 0..PASSES {
        for (at, probe) in probes.all.iter().enumerate() {
            let Some(real) = measured.times[at] else { continue };
            let fitted = match probe.units {
                Some(units) => real / units,
                None => {
                    let simulated = simulation.time(probe)?;
                    if units[at].is_none() {
                        simulation.set(probe, 2.0 * prices[at])?;
                        units[at] = Some((simulation.time(probe)? - simulated) / prices[at]);
                    }
                    prices[at] + units[at].filter(|units| *units > 0.0).map_or(0.0, |units| (real - simulated) / units)
                }
            };
            prices[at] = fitted.max(LEAST_SHARE * built_in[at]);
            simulation.set(probe, prices[at])?;
        }
    }
    let is_measured = |at: usize| measured.times[at].is_some() && units[at].is_none_or(|units| units > 0.0);
    let mut ratios: Vec<f64> =
        (0..prices.len()).filter(|at| is_measured(*at)).map(|at| prices[at] / built_in[at]).collect();
    ratios.sort_by(f64::total_cmp);
    let usual_ratio = ratios.get(ratios.len() / 2).unwrap_or(&1.0);
    let price = |(at, probe): (usize, &Probe)| Price {
        name: probe.name.clone(),
        nanoseconds: if is_measured(at) { prices[at] } else { usual_ratio * built_in[at] },
        is_measured: is_measured(at),
    };
    Ok(probes.all.iter().enumerate().map(price).collect())
}

impl Simulation {
    fn run(&mut self, script: &str) -> Result<Record, String> {
        let mut records = Vec::new();
        let outcome = futures::executor::block_on(self.0.run(script, &mut records, pending().boxed_local()));
        outcome.map(|()| records.pop().unwrap_or_default()).map_err(|error| error.message)
    }

    fn price(&mut self, probe: &Probe) -> Result<f64, String> {
        let shown = self.run(&format!("SHOW fanin.price_{}", probe.name))?.rows.concat().pop().flatten();
        shown.and_then(|price| price.parse().ok()).ok_or_else(|| format!("{} has no price", probe.name))
    }

    fn set(&mut self, probe: &Probe, price: f64) -> Result<(), String> {
        self.run(&format!("SET fanin.price_{} = {price}", probe.name)).map(drop)
    }

    /// In nanoseconds, beyond the baseline.
    fn time(&mut self, probe: &Probe) -> Result<f64, String> {
        self.run(&format!("BEGIN; {}", probe.preparation))?;
        let mut time =
            |query: Option<&String>| query.map_or(Ok(0.0), |query| self.run(query).map(|it| it.elapsed_ms * 1e6));
        let difference = time(Some(&probe.query))? - time(probe.baseline.as_ref())?;
        self.run("ROLLBACK").map(|_| difference)
    }
}
