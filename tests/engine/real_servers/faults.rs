//! A real shard that is slow, fails or goes away.

use std::io::Read;
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use super::*;

const TABLES: &str = "CREATE TABLE quick AS SELECT 1 AS a; CREATE VIEW slow AS SELECT 2 AS a FROM pg_sleep(600)";
const IMPORT: &str = "IMPORT FOREIGN SCHEMA public FROM SERVER s INTO public;";
const SLEEPERS: &str = "FROM pg_stat_activity WHERE wait_event = 'PgSleep'";

/// A database that outlives its errors, and gives the last value or the SQLSTATE.
fn session(postgres: &Postgres) -> impl FnMut(&str) -> String + use<> {
    postgres.run("postgres", TABLES);
    let mut database = on_the_real_clock();
    let mut run = move |script: &str| {
        let record = database.run(script).pop().unwrap();
        record.error.map_or_else(|| record.rows.concat().pop().flatten().unwrap_or_default(), |error| error.sqlstate)
    };
    let options = format!("url '{}?sslmode=disable', async_capable 'true'", url(postgres, "postgres"));
    assert_eq!(run(&(server(&options) + IMPORT)), "");
    run
}

#[test]
fn a_cancelled_statement_stops_the_servers_work() {
    let Some(postgres) = Postgres::start() else { return };
    // A server that watches its client might notice the hang-up first. Here only the cancel can stop it.
    let unwatched = "set_config('client_connection_check_interval', '0', false) AS off";
    postgres.run("postgres", &format!("CREATE VIEW deaf AS SELECT 2 AS a FROM {unwatched}, pg_sleep(600 + off::int)"));
    let mut run = session(&postgres);
    for (done, protocol) in PROTOCOLS.into_iter().enumerate() {
        let script = format!("SET fanin.protocol = {protocol}; SET statement_timeout = '1s'; SELECT a FROM deaf");
        assert_eq!(run(&script), "57014");
        // A backend writes to the log before it leaves.
        wait_until(&postgres, "SELECT count(*) = 0 FROM pg_stat_activity WHERE application_name = 'fanin'");
        assert_eq!(postgres.log().matches("canceling statement due to user request").count(), done + 1);
        assert_eq!(run("RESET statement_timeout; SELECT a FROM quick"), "1");
    }
}

#[test]
fn a_pipelined_limit_leaves_no_fetch_for_the_next_statement_to_wait_for() {
    let Some(postgres) = Postgres::start() else { return };
    let mut run = session(&postgres);
    let script = "SET fanin.protocol = pipelined; SET statement_timeout = '20s';
        SELECT a FROM quick UNION ALL SELECT a FROM slow LIMIT 1";
    assert_eq!(run(script), "1");
    assert_eq!(run("SELECT a FROM quick"), "1");
    wait_until(&postgres, &format!("SELECT count(*) = 0 {SLEEPERS}"));
}

#[test]
fn a_killed_backend_fails_only_the_statement_that_it_was_running() {
    let Some(postgres) = Postgres::start() else { return };
    let mut run = session(&postgres);
    for protocol in PROTOCOLS {
        std::thread::scope(|scope| {
            scope.spawn(|| wait_until(&postgres, &format!("SELECT pg_terminate_backend(pid) {SLEEPERS}")));
            assert_eq!(run(&format!("SET fanin.protocol = {protocol}; SELECT a FROM slow")), "57P01");
        });
        assert_eq!(run("SELECT a FROM quick"), "1");
        let idle = "FROM pg_stat_activity WHERE application_name = 'fanin' AND state = 'idle'";
        wait_until(&postgres, &format!("SELECT pg_terminate_backend(pid, 5000) {idle}"));
        assert_eq!(run("SELECT a FROM quick"), "1");
    }
}

#[test]
fn a_transaction_keeps_its_snapshot() {
    let Some(postgres) = Postgres::start() else { return };
    let mut run = session(&postgres);
    for (protocol, end) in PROTOCOLS.into_iter().zip(["COMMIT", "ROLLBACK", "SELECT 1 / 0"]) {
        let before = run(&format!("SET fanin.protocol = {protocol}; BEGIN; SELECT a FROM quick"));
        postgres.run("postgres", "UPDATE quick SET a = a + 1");
        assert_eq!(run("ANALYZE quick; SELECT a FROM quick"), before);
        run(end);
        assert_eq!(run("SELECT a - 1 FROM quick"), before);
    }
    run("BEGIN; TABLE quick");
    wait_until(
        &postgres,
        "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE application_name = 'fanin'",
    );
    assert_ne!(run("SELECT a FROM quick"), "4", "the snapshot is lost with the connection");
    assert_eq!(run("SELECT a FROM quick"), "4");
}

/// A proxy that, like a firewall, drops a connection at its next packet once the number that it gives has changed.
fn forgetful_proxy(port: u16) -> (u16, Arc<AtomicU32>) {
    let (listener, epoch) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(AtomicU32::new(0)));
    let given = (listener.local_addr().unwrap().port(), epoch.clone());
    let relay = move |mut client: TcpStream| {
        let (mut server, epoch) = (TcpStream::connect(("127.0.0.1", port)).unwrap(), epoch.clone());
        let (mut replies, mut back) = (server.try_clone().unwrap(), client.try_clone().unwrap());
        let (own, mut piece) = (epoch.load(Ordering::SeqCst), [0; 4096]);
        std::thread::spawn(move || std::io::copy(&mut replies, &mut back));
        std::thread::spawn(move || {
            while let (Ok(length @ 1..), true) = (client.read(&mut piece), epoch.load(Ordering::SeqCst) == own) {
                server.write_all(&piece[..length]).unwrap();
            }
            client.shutdown(std::net::Shutdown::Both)
        });
    };
    std::thread::spawn(move || listener.incoming().flatten().for_each(relay));
    given
}

#[test]
fn a_connection_that_was_cut_while_idle_is_opened_again() {
    let Some(postgres) = Postgres::start() else { return };
    let mut run = session(&postgres);
    let (port, epoch) = forgetful_proxy(postgres.port);
    run(&format!("ALTER SERVER s OPTIONS (SET url 'postgres://postgres@127.0.0.1:{port}/postgres?sslmode=disable')"));
    for protocol in PROTOCOLS {
        assert_eq!(run(&format!("SET fanin.protocol = {protocol}; SELECT a FROM quick")), "1");
        epoch.fetch_add(1, Ordering::SeqCst);
        assert_eq!(run("SELECT a FROM quick"), "1", "{protocol}");
    }
}

#[test]
fn a_client_that_dies_leaves_nothing_running() {
    let Some(postgres) = Postgres::start() else { return };
    postgres.run("postgres", TABLES);
    let served = Served::one(&postgres, "postgres");
    for route in [direct(&postgres, "postgres"), server("shard 'one'")] {
        let mut client = start(&["run", "--server", &served.address, "-"], &[], &format!("{route}{IMPORT} TABLE slow"));
        wait_until(&postgres, &format!("SELECT count(*) = 1 {SLEEPERS}"));
        client.kill().unwrap();
        client.wait().unwrap();
        wait_until(&postgres, &format!("SELECT count(*) = 0 {SLEEPERS}"));
    }
}

#[test]
fn errors_name_the_server_and_the_cause() {
    let Some(postgres) = Postgres::start() else { return };
    postgres.run("postgres", "CREATE TABLE t AS SELECT 'x' AS a");
    let read = |route: String, table: &str| {
        run(&[], &format!("{route}CREATE FOREIGN TABLE {table} (a int) SERVER s; TABLE {table}"))
    };
    assert_fails(read(direct(&postgres, "postgres"), "t"), &["22P02", "column \"a\"", "server \"s\""]);
    assert_fails(read(direct(&postgres, "postgres"), "u"), &["42P01", "\"public.u\" does not exist", "server \"s\""]);
    assert_fails(read(direct(&postgres, "nowhere"), "t"), &["3D000", "\"nowhere\" does not exist", "server \"s\""]);
    let route = direct(&postgres, "postgres");
    let script = format!("{route}CREATE FOREIGN TABLE t (a text) SERVER s; TABLE t");
    assert_fails(finish(start(&["run", "--clock", "virtual", "-"], &[], &script)), &["0A000", "virtual clock"]);
    drop(postgres);
    assert_fails(read(route, "t"), &["08001", "could not connect", "server \"s\""]);
}
