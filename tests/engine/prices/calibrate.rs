//! `fanin calibrate` prints a price for everything, and leaves nothing behind. How true the prices are is a benchmark.

use fanin::runtime::Work;

use crate::command::fanin;
use crate::support::postgres::Postgres;
use crate::support::{last, value};

const LEFT_BEHIND: &str = "
    SELECT (SELECT count(*) FROM pg_namespace WHERE nspname LIKE 'fanin%') + (SELECT count(*) FROM pg_foreign_server)
        + (SELECT count(*) FROM pg_extension WHERE extname <> 'plpgsql') AS objects";

#[test]
fn it_prints_a_script_that_sets_every_price() {
    let Some(server) = Postgres::start() else { return };
    server.run(
        "postgres",
        "CREATE ROLE guest LOGIN; CREATE ROLE maker LOGIN; GRANT CREATE ON DATABASE postgres TO maker",
    );
    let calibrate = |user: &str| {
        fanin(
            &[
                "calibrate",
                "--rows",
                "1000",
                "--rounds",
                "1",
                &format!("postgres://{user}@127.0.0.1:{}/postgres", server.port),
            ],
            "",
        )
    };
    for (user, has_loopback) in [("postgres", true), ("maker", false)] {
        let outcome = calibrate(user);
        assert_eq!(
            (outcome.code, outcome.stderr.contains("will be inferred")),
            (0, !has_loopback),
            "{}",
            outcome.stderr
        );
        for name in Work::ALL.iter().filter_map(|work| work.setting()) {
            let line = format!("SET {name} = ");
            let price =
                outcome.stdout.lines().find_map(|it| it.strip_prefix(&line)).unwrap_or_else(|| panic!("{name}"));
            assert!(price.trim_end_matches(';').parse::<f64>().unwrap() > 0.0, "{name}");
        }
        assert_eq!(value(&last(&(outcome.stdout + "SHOW fanin.shared_buffers"))), "128MB");
        assert_eq!(server.run("postgres", LEFT_BEHIND), "objects\n0\n");
    }
    let refused = calibrate("guest");
    assert_eq!((refused.code, refused.stdout.as_str()), (1, ""));
    assert!(refused.stderr.contains("permission denied for database"), "{}", refused.stderr);
}
