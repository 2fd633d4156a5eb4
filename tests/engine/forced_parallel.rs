//! The reference scripts give unchanged answers when every plan that can be parallel is.

use crate::support::{Database, shared_file};
use crate::tpch::{FORCE_WORKERS, run_as_csv};

const TOPICS: &str = "aggregates datetime floats integers joins nulls numeric numeric_scale ordering partitions sets \
                      strings subqueries tables windows";

#[test]
fn answers_do_not_depend_on_workers_or_batch_size() {
    let mut parallel_runs = 0;
    for topic in TOPICS.split(' ') {
        let Some(script) = shared_file(&format!("sql/{topic}.sql")) else { return };
        let answer = shared_file(&format!("sql/{topic}.csv")).unwrap();
        for (workers, batch_rows) in [1, 3, 8].into_iter().flat_map(|workers| [1, 7, 0].map(|rows| (workers, rows))) {
            let mut database = Database::new();
            // Without the leader, every row has to cross a queue.
            database.last(&format!(
                "{FORCE_WORKERS} SET max_parallel_workers_per_gather = {workers};
                 SET fanin.gather_batch_rows = {batch_rows}; SET parallel_leader_participation = off;"
            ));
            let (csv, used_workers) = run_as_csv(&mut database, &script);
            assert_eq!(csv, answer, "{topic} with {workers} workers and batches of {batch_rows}");
            parallel_runs += usize::from(used_workers);
        }
    }
    // A few of the topics hardly read a table.
    assert!(parallel_runs >= 11 * 9, "only {parallel_runs} runs used workers");
}
