//! fanin as a library: sums a table of four simulated shards, with Append synchronous and then asynchronous.
//!
//! Run it with `cargo run --example sharded_sum`.

use std::future::pending;
use std::rc::Rc;

use fanin::Engine;
use fanin::host::native::NativeHost;
use fanin::model::{Clock, Record};
use futures::executor::block_on;

const SETUP: &str = r"
    CREATE TABLE t (a int) PARTITION BY HASH (a);
    SELECT format($$CREATE SERVER s%s FOREIGN DATA WRAPPER postgres_fdw OPTIONS (rtt '10ms', async_capable 'true')$$, i),
           format('CREATE FOREIGN TABLE p%s PARTITION OF t FOR VALUES WITH (MODULUS 4, REMAINDER %1$s) SERVER s%1$s', i)
    FROM generate_series(0, 3) i \gexec
    INSERT INTO t SELECT generate_series(1, 10000)";

/// The record of a script's last statement.
fn run(engine: &mut Engine, script: &str) -> Result<Record, String> {
    let mut records = Vec::new();
    let never_cancelled = Box::pin(pending());
    block_on(engine.run(script, &mut records, never_cancelled)).map_err(|error| error.message)?;
    records.pop().ok_or_else(|| "the script is empty".into())
}

fn main() -> Result<(), String> {
    let mut engine = Engine::new(Rc::new(NativeHost::default()), Clock::Virtual, 0);
    run(&mut engine, SETUP)?;
    for asynchronous in ["off", "on"] {
        engine.set_variable("async", asynchronous);
        let record = run(&mut engine, "SET enable_async_append = :async; SELECT sum(a) FROM t")?;
        let sum = record.rows[0][0].as_deref().unwrap_or("NULL");
        println!("async {asynchronous}: {sum} in {:.0} ms ({})", record.elapsed_ms, record.clock.label());
    }
    Ok(())
}
