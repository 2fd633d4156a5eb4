//! What work costs on the virtual clock: one table for each `fanin.engine`.

use std::rc::Rc;

use super::Work;

/// What `fanin calibrate` printed for the machine that it names.
const CALIBRATION: &str = include_str!("postgres_prices.sql");

/// The nanoseconds that one unit of each kind of work takes. Work that an engine does not do is free.
#[derive(Clone, Debug, PartialEq)]
pub struct Prices(Rc<Vec<f64>>);

impl Prices {
    /// fanin in Chromium. The prices of rows and joins are a least-squares fit, rounded, to the logarithms of measured
    /// times: the operator queries, and TPC-H at scales 0.1 and 1. `./dev bench costs` shows how well they hold.
    pub fn fanin() -> Prices {
        Prices::from_fn(&|work| match work {
            Work::Statement => 50_000.0,
            Work::Join => 1_000_000.0,
            Work::Batch => 500.0,
            Work::Expression => 2.0,
            Work::Copy => 6.0,
            Work::Accumulate => 1.0,
            Work::HashProbe => 5.0,
            Work::HashInsert => 30.0,
            Work::Compare => 10.0,
            Work::Message => 8_000.0,
            Work::RingMessage => 3_000.0,
            Work::Byte => 0.5,
            _ => 0.0,
        })
    }

    pub fn postgres() -> Prices {
        thread_local!(static BUILT_IN: Prices = Prices::read_calibration());
        BUILT_IN.with(Prices::clone)
    }

    fn read_calibration() -> Prices {
        let mut prices = Prices::from_fn(&|_| 0.0);
        for line in CALIBRATION.lines() {
            if let Some((name, price)) = line.strip_prefix("SET ").and_then(|rest| rest.split_once(" = "))
                && let (Some(work), Ok(price)) = (Work::priced_by(name), price.trim_end_matches(';').parse())
            {
                prices.set(work, price);
            }
        }
        prices
    }

    fn from_fn(price: &dyn Fn(Work) -> f64) -> Prices {
        Prices(Rc::new(Work::ALL.iter().copied().map(price).collect()))
    }

    pub fn of(&self, work: Work) -> f64 {
        self.0[work as usize]
    }

    pub fn set(&mut self, work: Work, nanoseconds: f64) {
        Rc::make_mut(&mut self.0)[work as usize] = nanoseconds;
    }

    /// As a message carries them.
    pub fn to_list(&self) -> Vec<f64> {
        self.0.to_vec()
    }

    pub fn from_list(list: &[f64]) -> Prices {
        Prices::from_fn(&|work| list.get(work as usize).copied().unwrap_or(0.0))
    }

    /// Whether they are PostgreSQL's, built in or calibrated.
    pub fn are_postgres(&self) -> bool {
        self.of(Work::Batch) == 0.0
    }
}

impl Work {
    const SETTING_PREFIX: &str = "fanin.price_";

    /// The setting that holds what PostgreSQL pays for it.
    pub fn setting(self) -> Option<String> {
        (!self.name().is_empty()).then(|| [Work::SETTING_PREFIX, self.name()].concat())
    }

    pub fn priced_by(setting: &str) -> Option<Work> {
        let name = setting.strip_prefix(Work::SETTING_PREFIX).filter(|name| !name.is_empty())?;
        Work::ALL.iter().copied().find(|work| work.name() == name)
    }
}
