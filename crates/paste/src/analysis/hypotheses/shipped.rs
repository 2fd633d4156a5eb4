//! Rows that cross the network only to be thrown away or summed up, and why the shards did not do that themselves.

use fanin_model::format::counted;

use super::{Cause, Hypothesis, cost, matters, rows};
use crate::analysis::network::Network;
use crate::analysis::sources::Source;
use crate::analysis::{Timed, writes};
use crate::explain::heading;
use crate::explain::tree::{SUBPLAN, Tree, is_statement};

const FEWEST_ROWS: f64 = 1000.0;
const EXPLAIN: &str = "EXPLAIN (ANALYZE, VERBOSE)\n";

/// The step on the coordinator that leaves few of the rows.
#[derive(Clone, Copy, PartialEq)]
enum Step {
    Filter,
    CteFilter,
    Join,
    Aggregate,
    JoinedAggregate,
    Limit,
    JoinedLimit,
}

struct Advice {
    why: &'static str,
    check: &'static str,
    setting: &'static str,
    query: &'static str,
}

pub fn rows_shipped(timed: &Timed, source: &Source, network: Option<&Network>) -> Option<Hypothesis> {
    let tree = &timed.tree;
    let tasks = tree[source.scans[0]].tasks();
    let shards = source.shards(tree).filter(|id| !writes::is_direct(&tree[*id]));
    let scans: Vec<_> = if tasks.is_some() { source.scans.clone() } else { shards.collect() };
    let sum = |each: &dyn Fn(usize) -> f64| scans.iter().map(|id| each(*id)).sum::<f64>();
    let (passed, removed) = (sum(&|id| tree[id].rows()), sum(&|id| tree[id].rows_removed()));
    let shipped = passed + removed;
    // A shard's time to find its first row would remain, however few it sent.
    let delay_ms = |id: usize| network.and_then(|network| network.scan(id)).map_or(0.0, |scan| scan.delay_ms);
    let ms = if tasks.is_some() { sum(&|id| timed.own_ms(id)) } else { timed.whole_ms(source.top) };
    let spared_ms = ms - scans.iter().map(|id| delay_ms(*id)).fold(0.0, f64::max);
    if shipped < FEWEST_ROWS {
        return None;
    }
    let (step, id, left) = if removed > passed && matters(timed, spared_ms * removed / shipped) {
        (Step::Filter, *scans.iter().find(|id| tree[**id].rows_removed() > 0.0)?, passed)
    } else {
        narrowing(tree, source.top, shipped).map(|(step, id)| (step, id, tree[id].rows()))?
    };
    // A nested loop may spend longer on the rows than the network did.
    let compared_ms = if tree[id].kind() == "Nested Loop" { timed.own_ms(id).min(spared_ms) } else { 0.0 };
    if !matters(timed, spared_ms + compared_ms) {
        return None;
    }
    let (title, left) = (heading::title(&tree[id]), rows(left));
    let (purpose, fate) = match step {
        Step::Filter | Step::CteFilter => ("a filter", format!("a filter on the coordinator keeps {left}")),
        Step::Join => ("a join", format!("{title} makes {left} of them")),
        Step::Aggregate | Step::JoinedAggregate => ("an aggregate", format!("{title} makes {left} of them")),
        Step::Limit | Step::JoinedLimit => ("a LIMIT", format!("{title} keeps {left}")),
    };
    let from = tasks.map(|count| format!(" from {}", counted(count, "task"))).unwrap_or_default();
    let advice = if tasks.is_some() { CITUS } else { advice(tree, step, id, source.top) };
    Some(Hypothesis {
        cause: if matches!(step, Step::Aggregate | Step::JoinedAggregate) {
            Cause::RowsShipped
        } else {
            Cause::RowsDiscarded
        },
        title: format!("Every row is shipped for {purpose}"),
        evidence: format!(
            "{} cross the network{from}, and {fate}.{}{}",
            rows(shipped),
            cost(timed, "Reading them took", ms),
            advice.why
        ),
        check: advice.check.into(),
        sql: [advice.setting, EXPLAIN, advice.query].concat(),
        nodes: [id].into_iter().chain(scans.iter().copied().filter(|scan| *scan != id)).collect(),
        ms,
    })
}

/// The first node that reads a table's rows, or what is made of them, and gives a tenth as many or fewer.
fn narrowing(tree: &Tree, top: usize, shipped: f64) -> Option<(Step, usize)> {
    let (mut below, mut is_joined) = (top, false);
    // A recursive CTE leads back to itself.
    for _ in tree.ids() {
        let id = reader(tree, below)?;
        let node = &tree[id];
        let step = match node.kind() {
            "CTE Scan" if node.rows_removed() > 0.0 => Some(Step::CteFilter),
            "CTE Scan" if tree[below].text("Subplan Name").starts_with("CTE ") => None,
            // A hashed IN is a join too.
            _ if node.has("Join Type") || tree[below].is_subplan() => Some(Step::Join),
            "SetOp" => Some(Step::Join),
            "Aggregate" | "Group" | "Unique" if is_joined => Some(Step::JoinedAggregate),
            "Aggregate" | "Group" | "Unique" => Some(Step::Aggregate),
            "Limit" => Some(Step::Limit),
            _ => (node.rows_removed() > 0.0 || node.has("Run Condition")).then_some(Step::Filter),
        };
        // A Sort shows only the rows that were read from it, so the node that stopped reading is the one to name.
        if let Some(step) = step.filter(|_| node.rows() * 10.0 <= shipped) {
            return Some((if is_joined && step == Step::Limit { Step::JoinedLimit } else { step }, id));
        }
        (below, is_joined) = (id, is_joined || step == Some(Step::Join));
    }
    None
}

/// The one node that takes this one's rows.
fn reader(tree: &Tree, id: usize) -> Option<usize> {
    let parent = tree[id].parent.filter(|parent| !is_statement(&tree[*parent]))?;
    match tree[id].text("Subplan Name").strip_prefix("CTE ") {
        Some(name) => {
            let mut scans = (parent..tree[parent].end).filter(|scan| tree[*scan].text("CTE Name") == name);
            scans.next().filter(|_| scans.next().is_none())
        }
        None => (!tree[id].is_subplan() || tree[id].loops() == 1.0 && tree[parent].has("Filter")).then_some(parent),
    }
}

const CITUS: Advice = Advice {
    why: " Citus leaves to the coordinator what it cannot split by shard.",
    check: "Group or join by the distribution column, in a subquery if need be, and avoid aggregates with DISTINCT or \
            ORDER BY over other columns. The step should move under the Task.",
    setting: "",
    query: "SELECT sum(part) FROM (SELECT sum(your_column) AS part\n  FROM your_table GROUP BY distribution_column) parts;",
};

fn advice(tree: &Tree, step: Step, id: usize, top: usize) -> Advice {
    let advice = |why, check, query| Advice { why, check, setting: "", query };
    let filter_has = |words: &[&str]| words.iter().any(|word| tree[id].text("Filter").contains(word));
    let is_other_shard = |other: usize| tree[other].is_foreign() && !(top..tree[top].end).contains(&other);
    match step {
        Step::Filter if !tree[id].is_foreign() => advice(
            " The condition is on a result that the coordinator computes.",
            "Compute that result in a view on the shard, and make the view a foreign table.",
            "SELECT * FROM your_foreign_view WHERE /* your condition */;",
        ),
        Step::CteFilter => advice(
            " The CTE is materialised, so a condition outside it does not reach the shard.",
            "Put the condition inside the CTE, or let the planner do so. It should show in Remote SQL.",
            "WITH your_cte AS NOT MATERIALIZED (/* its query */)\nSELECT * FROM your_cte WHERE /* your condition */;",
        ),
        Step::Filter if filter_has(&["random()"]) => advice(
            " postgres_fdw sends only immutable expressions, and random() is volatile.",
            "Take the sample in a view on the shard, and make the view a foreign table.",
            "SELECT * FROM your_foreign_view;",
        ),
        Step::Filter if filter_has(&["now()", "CURRENT_", "LOCALTIME", "_timestamp()", "current_setting("]) => advice(
            " postgres_fdw sends only immutable expressions, and this one depends on the clock or the session.",
            "Put that part in a subquery, whose value is sent as a parameter. The condition should move from Filter \
             to Remote SQL.",
            "SELECT * FROM your_table\nWHERE your_column > (SELECT now() - interval '1 hour');",
        ),
        Step::Filter if filter_has(&["SubPlan"]) => advice(
            " postgres_fdw cannot send a subquery that it must run for each row.",
            "Collect the subquery’s values in an array, which is sent as a parameter. The condition should move \
             from Filter to Remote SQL.",
            "SELECT * FROM your_table\nWHERE your_key = ANY (ARRAY(/* your subquery */));",
        ),
        Step::Filter => advice(
            " postgres_fdw sends only built-in, immutable operators and functions. It does not send COALESCE, NULLIF, \
             GREATEST, IS TRUE, a COLLATE clause, or a cast or comparison that depends on the time zone.",
            "Compare the bare column with a value of its own type, or name the function’s extension in the server’s \
             extensions option. The condition should move from Filter to Remote SQL.",
            "SELECT * FROM your_table WHERE your_column = /* a value of its type */;",
        ),
        Step::Join if (id..tree[id].end).any(is_other_shard) => Advice {
            setting: "SET enable_partitionwise_join = on;\n",
            ..advice(
                " postgres_fdw sends a join only if both sides use one server and user mapping, all of their \
                 conditions can be sent, and it expects that to be cheaper.",
                "Reach both tables through one server, partition them alike, and ANALYZE them. The join should \
                 move into one Foreign Scan.",
                "/* your query */;",
            )
        },
        Step::Join => advice(
            " The other side is local, and postgres_fdw does not send its keys to the shard.",
            "Send the keys as an array, or set use_remote_estimate so that the planner may look each one up. They \
             should show as a parameter in Remote SQL.",
            "SELECT * FROM your_foreign_table\nWHERE your_key = ANY (ARRAY(SELECT your_key FROM your_local_table));",
        ),
        Step::JoinedAggregate | Step::JoinedLimit => advice(
            " A join on the coordinator comes first, so the step above it cannot be sent.",
            "Take that step in a subquery over the foreign table alone, and join its result. The step should show in \
             Remote SQL.",
            "SELECT * FROM (/* the step, over your foreign table */) reduced\nJOIN your_other_table USING (your_key);",
        ),
        Step::Aggregate if !tree[top].is_append() => advice(
            " postgres_fdw sends an aggregate only if it can send every filter, key and function, and expects that to \
             be cheaper. It never sends SELECT DISTINCT or grouping sets.",
            "Use GROUP BY, over plain columns and built-in aggregates, and ANALYZE the foreign table. The aggregate \
             should show in Remote SQL.",
            "SELECT your_key, count(*) FROM your_foreign_table GROUP BY your_key;",
        ),
        Step::Aggregate => Advice {
            setting: "SET enable_partitionwise_aggregate = on;\n",
            ..advice(
                "",
                "Shards aggregate only when GROUP BY has the partition key, and every filter and function can be \
                 sent. Group by that key in a subquery, and look for the aggregate in Remote SQL.",
                "SELECT sum(part) FROM (SELECT sum(your_column) AS part\n  FROM your_table GROUP BY partition_key) parts;",
            )
        },
        Step::Limit => advice(
            " postgres_fdw sends a LIMIT only for a single foreign table whose conditions and order it can send too.",
            "Order by plain columns, and give each shard a LIMIT of its own. Both should show in Remote SQL.",
            "(SELECT * FROM your_shard_1 ORDER BY your_column LIMIT 10) UNION ALL\n\
             (SELECT * FROM your_shard_2 ORDER BY your_column LIMIT 10)\nORDER BY your_column LIMIT 10;",
        ),
    }
}

pub fn subplan(timed: &Timed, id: usize) -> Option<Hypothesis> {
    let (node, ms) = (&timed.tree[id], timed.whole_ms(id));
    (node.kind() == SUBPLAN && ms > 0.0 && matters(timed, ms)).then(|| Hypothesis {
        cause: Cause::Subplan,
        title: "A subquery goes through the coordinator".into(),
        evidence: format!(
            "Citus could not run {} inside the query’s tasks, so it first collects the whole result{} and stores it \
             for them.{}",
            heading::title(node),
            timed
                .tree
                .inputs(id)
                .next()
                .map(|result| format!(", {},", rows(timed.tree[result].rows())))
                .unwrap_or_default(),
            cost(timed, "That took", ms)
        ),
        check: "Join and group the subquery or CTE by the distribution column, with no LIMIT inside it, or else make \
                its result smaller. Citus logs why it needs each subplan."
            .into(),
        sql: "SET client_min_messages = debug1;\nEXPLAIN /* your query */;".into(),
        nodes: vec![id],
        ms,
    })
}
