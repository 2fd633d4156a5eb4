//! What the tests share: a database on the virtual clock, and the reference material beside the checkout.

pub mod cases;
pub mod layout;
pub mod postgres;

use std::future::pending;
use std::io::Write;
use std::path::Path;
use std::pin::pin;
use std::rc::Rc;
use std::task::{Context, Waker};

use fanin::Engine;
use fanin::host::native::NativeHost;
use fanin::model::{Clock, ErrorReport, Record};
use futures::FutureExt;
use futures::channel::oneshot;
use futures::executor::block_on;

pub struct Database(pub Engine);

impl Database {
    pub fn new() -> Database {
        Database::on(Clock::Virtual)
    }

    pub fn on(clock: Clock) -> Database {
        Database(Engine::new(Rc::new(NativeHost::default()), clock, 0))
    }

    /// The record of each statement, up to the first that fails.
    pub fn run(&mut self, script: &str) -> Vec<Record> {
        let mut records = Vec::new();
        let _ = block_on(self.0.run(script, &mut records, pending().boxed_local()));
        records
    }

    /// The last record of a script that must succeed.
    pub fn last(&mut self, script: &str) -> Record {
        let record = self.run(script).pop().unwrap();
        assert_eq!(record.error, None, "{}", record.sql);
        record
    }

    /// The last record of a script that must fail.
    pub fn failure(&mut self, script: &str) -> Record {
        let record = self.run(script).pop().unwrap();
        assert!(record.error.is_some(), "{} succeeded", record.sql);
        record
    }

    /// Runs a script that must come to a standstill, and cancels it there.
    pub fn cancelled_when_stuck(&mut self, script: &str) -> ErrorReport {
        self.cancelled_after(10_000, script)
    }

    /// Cancels a script once it has yielded so many times.
    pub fn cancelled_after(&mut self, yields: usize, script: &str) -> ErrorReport {
        let (cancel, cancelled) = oneshot::channel::<()>();
        let mut records = Vec::new();
        let mut run = pin!(self.0.run(script, &mut records, cancelled.map(drop).boxed_local()));
        for _ in 0..yields {
            assert!(run.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending());
        }
        cancel.send(()).unwrap();
        block_on(run).unwrap_err()
    }
}

/// The last record of a script that must succeed in an empty database.
pub fn last(script: &str) -> Record {
    Database::new().last(script)
}

/// The first cell of a result.
pub fn value(record: &Record) -> &str {
    record.rows[0][0].as_deref().unwrap()
}

/// A file of `../shared`; `None`, after saying so, if that folder is not there.
pub fn shared_file(name: &str) -> Option<String> {
    let shared = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared");
    if !shared.is_dir() {
        // Written directly, so that the test harness does not capture it.
        let _ = writeln!(std::io::stderr(), "skipped a test of {name}: ../shared is not there");
        return None;
    }
    Some(std::fs::read_to_string(shared.join(name)).unwrap())
}
