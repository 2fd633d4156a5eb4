//! Masking leaves no name or constant, and changes nothing else.

use fanin_paste::analysis::analyse;
use fanin_paste::explain;
use fanin_paste::{ProblemKind, mask::mask, read, scenario};

use crate::support::{all_formats, only_plan, outline};

/// What `plans/capture.sql` calls its tables, columns, indexes and values.
const SECRETS: [&str; 16] = [
    "client", "invoice", "visit", "far1", "surname", "region", "amount", "seconds", "Größe", "Odd", "vip", "it'",
    "billed", "chain", "public", "tags",
];

#[test]
fn no_name_or_constant_of_a_real_plan_survives_and_its_times_do() {
    for text in all_formats() {
        let plan = only_plan(&text);
        let masked = mask([&plan]).plans;
        let script = scenario::like(&plan, Default::default()).map(|scenario| scenario.script).unwrap_or_default();
        for printed in [explain::text(&masked[0]), explain::json(&masked), script] {
            assert_eq!(SECRETS.iter().find(|secret| printed.contains(*secret)), None, "\n{printed}");
            assert!(!printed.contains("Name1"), "a word of PostgreSQL's own was masked:\n{printed}");
        }
        let again = only_plan(&explain::text(&masked[0]));
        assert_eq!(outline(&again), outline(&plan));
        let times =
            |plan| analyse(plan, Default::default()).stretches.iter().map(|each| each.least_ms).collect::<Vec<_>>();
        assert_eq!(times(&again), times(&plan), "\n{text}");
    }
}

#[test]
fn what_fanin_has_never_seen_is_masked_too() {
    let plan = only_plan(
        "LOG:  duration: 1.0 ms  plan:
Query Text: SELECT /* acme */ 1
Acme Scan on acme.time count  (cost=0.00..1.00 rows=1 width=4)
  Filter: ((count.text = 48151623) AND (acme(count.date) > 4.8151e7) AND (x = E'a\\'acme') AND (\"ACME\" = $1::acme))
  Node: host=acme.example port=4815
  Acme Account: 4815
  Group Key: 4815
  ->  Custom Scan (Acme)  (cost=0.00..1.00 rows=1 width=4)
Settings: search_path = 'acme', acme.tenant = '4815', work_mem = '8MB'",
    );
    let masked = mask([&plan]);
    let printed = explain::json(&masked.plans).to_lowercase();
    assert_eq!(
        ["acme", "4815", "8151", "count", ".text", ".date"].iter().find(|secret| printed.contains(*secret)),
        None,
        "{printed}"
    );
    assert!(printed.contains("\"work_mem\": \"8mb\"") && masked.revealed.has_query);
    assert!(masked.revealed.constants.contains(&"48151623".to_owned()));
}

#[test]
fn a_guessed_tree_stays_doubted_when_it_is_passed_on() {
    let paste = read("Append\n-> Append\n-> Seq Scan on a\n-> Seq Scan on b").unwrap();
    let again = read(&explain::text(&mask(&paste.plans).plans[0])).unwrap();
    assert_eq!(again.problems.iter().map(|problem| problem.kind).collect::<Vec<_>>(), [ProblemKind::Ambiguous]);
}
