//! What each fuzzer does with an input. None may panic, hang or break what it asserts.
//!
//! `tests/engine/fuzzed.rs` runs the same functions on `inputs/`: the seeds, and everything that was ever found.

use std::future::poll_fn;
use std::rc::Rc;
use std::task::Poll;

use fanin::Engine;
use fanin::host::Packet;
use fanin::host::native::NativeHost;
use fanin::model::{Clock, Record};
use fanin::runtime::{self, Host};
use fanin::scenario::{PrintFormat, PrintOptions, export, needs_more, print};
use fanin::types::{Error, Result};
use fanin::wire::{FromWorker, Reply, Request, decode, encode};
use fanin_course::link::{Link, Snapshot, pack, read};
use fanin_course::script::Outline;
use fanin_paste::analysis::{analyse, network::Known};
use fanin_paste::{explain, mask, report, scenario};
use futures::executor::block_on;
use futures::stream::{self, LocalBoxStream};

/// A script is cancelled after this many slices of work.
const PATIENCE: u32 = 200;

/// Splits a script, reads its knobs, runs it and exports it.
pub fn script(input: &[u8]) {
    let Ok(text) = str::from_utf8(input) else { return };
    needs_more(text);
    Outline::of(text);
    let (mut engine, mut records) = (Engine::new(Rc::new(NoFiles), Clock::Virtual, 0), Vec::<Record>::new());
    let mut slices = 0..PATIENCE;
    let cancel = poll_fn(|_| if slices.next().is_some() { Poll::Pending } else { Poll::Ready(()) });
    let limits = "SET fanin.memory_limit = '32MB'; SET statement_timeout = '1min'";
    block_on(engine.run(limits, &mut Vec::new(), Box::pin(std::future::pending()))).unwrap();
    if let Err(error) = block_on(engine.run(text, &mut records, Box::pin(cancel))) {
        assert_ne!(error.sqlstate, "XX000", "{}", error.message);
    }
    records.iter().for_each(|record| drop(print(record, PrintFormat::Aligned, &PrintOptions::default())));
    export(text, &records);
}

/// Reads a paste, and works out all that follows from its plans.
pub fn plan(input: &[u8]) {
    let Ok(paste) = fanin_paste::read(&String::from_utf8_lossy(input)) else { return };
    explain::json(&mask::mask(&paste.plans).plans);
    for plan in &paste.plans {
        explain::text(plan);
        report::text(&analyse(plan, Known::default()));
        let _ = scenario::like(plan, Known::default());
    }
}

/// Reads an address's fragment and a scenario file. A snapshot that opens must travel in a link unchanged.
pub fn link(input: &[u8]) {
    let _ = read(&String::from_utf8_lossy(input));
    if let Ok(snapshot) = Snapshot::from_file(&String::from_utf8_lossy(input)) {
        assert_eq!(read(&pack(&snapshot).unwrap()), Ok(Link::Snapshot(Box::new(snapshot))));
    }
}

/// Reads a multiplexer's message, and a frame. Rows that are accepted must be whole, and the same when sent on.
pub fn wire(input: &[u8]) {
    let _ = Packet::decode(input.to_vec());
    let _ = decode::<Request>(input.to_vec());
    let _ = decode::<FromWorker>(input.to_vec());
    let Ok((reply, Some(batch))) = decode::<Reply>(input.to_vec()) else { return };
    let (_, again) = decode::<Reply>(encode(&reply, Some(&batch)).unwrap()).unwrap();
    for (column, copy) in batch.columns.iter().zip(&again.unwrap().columns) {
        (0..batch.rows)
            .for_each(|row| assert_eq!(format!("{:?}", column.value(row)), format!("{:?}", copy.value(row))));
    }
}

/// Infers a text file's layout and types. Each row of the preview has a value for each column.
pub fn csv(input: &[u8]) {
    // Parquet and gzip are read by libraries.
    if input.starts_with(b"PAR1") || input.starts_with(b"\x1F\x8B") {
        return;
    }
    if let Ok(report) = fanin_import::inspect(input.to_vec(), Vec::new(), &mut |_, _| ()) {
        assert!(report.rows.iter().all(|row| row.len() == report.columns.len()));
        assert_eq!(report.rows.len() as u64, report.row_count.min(100));
    }
}

/// The virtual clock takes only files and an event loop from its host.
struct NoFiles;

impl Host for NoFiles {
    fn clock(&self) -> Rc<dyn runtime::Clock> {
        NativeHost::default().clock()
    }

    fn connect(&self, _: Option<&str>) -> Result<Rc<dyn runtime::Link>> {
        unreachable!("shards are simulated")
    }

    fn start_worker(&self) -> Result<Rc<dyn runtime::Link>> {
        unreachable!("workers are simulated")
    }

    fn read_file(&self, _: &str) -> LocalBoxStream<'static, Result<Vec<u8>>> {
        Box::pin(stream::iter([Err(Error::unsupported("a file"))]))
    }

    fn import_file(&self, name: &str, _: Vec<u8>) -> LocalBoxStream<'static, Result<Vec<u8>>> {
        self.read_file(name)
    }

    fn cores(&self) -> u32 {
        1
    }

    fn wall_time(&self) -> i64 {
        0
    }
}
