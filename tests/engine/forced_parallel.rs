//! The reference scripts give unchanged answers when every plan that can be parallel is.

use crate::support::{Database, shared_file};
use crate::tpch::{FORCE_WORKERS, run_as_csv};

const TOPICS: &str = "aggregates datetime floats integers joins nulls numeric numeric_scale ordering partitions sets \
                      strings subqueries tables windows";

/// Each engine with the rows in a message.
const CASES: [(&str, u32); 4] = [("postgres", 1), ("postgres", 7), ("postgres", 0), ("fanin", 0)];

/// Asks for eight workers on each plain table, since tables this small would get one at most.
fn with_parallel_tables(script: &str) -> String {
    let extend = |line: &str| match line.strip_prefix("CREATE TABLE ").and_then(|rest| rest.split_once(" (")) {
        Some((name, rest)) if !name.contains(' ') && rest.ends_with(");") && !rest.contains("PARTITION") => {
            format!("{line} ALTER TABLE {name} SET (parallel_workers = 8);\n")
        }
        _ => format!("{line}\n"),
    };
    script.lines().map(extend).collect()
}

#[test]
fn answers_do_not_depend_on_workers_or_batch_size() {
    for topic in TOPICS.split(' ') {
        let Some(script) = shared_file(&format!("sql/{topic}.sql")) else { return };
        let answer = shared_file(&format!("sql/{topic}.csv")).unwrap();
        for (workers, engine, batch_rows) in
            [1, 3, 8].into_iter().flat_map(|workers| CASES.map(|(engine, rows)| (workers, engine, rows)))
        {
            let mut database = Database::new();
            // Without the leader every row has to cross a queue, but one worker alone would never be chosen.
            database.last(&format!(
                "SET fanin.engine = {engine}; {FORCE_WORKERS} SET max_parallel_workers_per_gather = {workers};
                 SET fanin.gather_batch_rows = {batch_rows}; SET parallel_leader_participation = {};",
                workers == 1
            ));
            let (csv, used_workers) = run_as_csv(&mut database, &with_parallel_tables(&script));
            assert_eq!(csv, answer, "{topic} with {workers} workers and batches of {batch_rows}");
            assert!(used_workers, "{topic} used none of {workers} workers");
        }
    }
}
