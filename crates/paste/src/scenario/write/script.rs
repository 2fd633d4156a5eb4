//! Spells a [`Write`] as a script with knobs.

use super::trips::Fit;
use super::{Operation, Write};
use crate::scenario::spelling::{comment, figure, heading, included_above, knob, round_trip_knob};

/// Of the columns before `pad`.
const FIXED_BYTES: f64 = 9.0;

pub fn write(write: &Write, fit: &Fit, execution_ms: Option<f64>, guesses: &[String]) -> String {
    let is_insert = write.operation == Operation::Insert;
    let padding = format!("repeat('x', {})", (write.width - FIXED_BYTES).max(0.0).round());
    let mut sections = vec![
        heading(execution_ms, if is_insert { "batch_size" } else { "rtt by whole" }, guesses),
        knobs(write, fit),
        format!(
            "SELECT create_servers(:connections,\n  rtt => :'rtt' || 'ms', async_capable => {},\n  \
             fetch_size => :fetch_size, batch_size => 1000);\n",
            fit.is_async
        ),
    ];
    sections.extend((!write.scans.is_empty()).then(|| scanned(write, &padding)));
    sections.extend(is_insert.then(|| target(fit)));
    sections.push(settings(write, fit));
    let returning = if write.returns { "\nRETURNING id" } else { "" };
    sections.push(format!("EXPLAIN ANALYZE\n{}{returning};\n", statement(write, fit, &padding)));
    sections.join("\n")
}

fn knobs(write: &Write, fit: &Fit) -> String {
    let mut knobs = match write.operation {
        Operation::Insert => {
            knob("batch_size (rows)", &[1.0, 10.0, 100.0, 1000.0, 10_000.0], fit.batch_size, "\\set batch_size {}")
        }
        _ => format!("-- @knob Sent: true = whole, false = row by row\n\\set whole {}\n", write.is_whole),
    };
    knobs += &round_trip_knob(fit.rtt_ms);
    knobs += &match write.scans.is_empty() {
        true => format!("\\set fetch_size {}\n", fit.fetch_size),
        false => knob("fetch_size (rows)", &[100.0, 1000.0, 10_000.0], fit.fetch_size.into(), "\\set fetch_size {}"),
    };
    let shares = [0.1, 0.2, 0.5, 2.0].map(|factor| figure(write.percent * factor).parse().unwrap_or(write.percent));
    knobs += &knob("Size against the plan (%)", &shares, write.percent, "\\set percent {}");
    knobs + &format!("\\set connections {}\n", fit.connections)
}

fn scanned(write: &Write, padding: &str) -> String {
    let mut shards = 0;
    let rows = write.scans.iter().zip(1..).map(|(scan, part)| {
        shards += usize::from(scan.is_remote);
        let shard = if scan.is_remote { (shards - 1).to_string() } else { "NULL".into() };
        format!("  ({part}, {shard}, {}, {})", scan.read, scan.written)
    });
    let rows = rows.collect::<Vec<_>>().join(",\n");
    let mut sql = comment(
        "A row for each scan in the plan: its partition, its shard (NULL if local), the rows that it read, and those \
         that were written.",
    );
    sql += &format!(
        "CREATE TABLE scans (part int, shard int,\n  total bigint, written bigint);\nINSERT INTO scans VALUES\n{rows};\n\
         CREATE TABLE t (part int, id int,\n  chosen bool, pad text)\n  PARTITION BY LIST (part);\n\
         SELECT format($$CREATE FOREIGN TABLE t_%s\n  PARTITION OF t FOR VALUES IN (%s) SERVER s%s$$,\n  \
         part, part, shard % :connections + 1)\nFROM scans WHERE shard IS NOT NULL \\gexec\n"
    );
    if write.scans.iter().any(|scan| !scan.is_remote) {
        sql += "SELECT format($$CREATE TABLE t_%s\n  PARTITION OF t FOR VALUES IN (%s)$$, part, part)\n\
                FROM scans WHERE shard IS NULL \\gexec\n";
    }
    sql + &format!(
        "INSERT INTO t SELECT part, g,\n  g * written % total < written, {padding}\n\
         FROM scans, generate_series(1,\n  ceil(total * :percent / 100.0)::bigint) g;\nANALYZE t;\n"
    )
}

fn target(fit: &Fit) -> String {
    match fit.targets {
        1 => "CREATE FOREIGN TABLE target\n  (part int, id int, pad text) SERVER s1;\n".into(),
        targets => format!(
            "CREATE TABLE target (part int, id int, pad text)\n  PARTITION BY LIST (part);\n\
             SELECT format($$CREATE FOREIGN TABLE target_%s\n  PARTITION OF target FOR VALUES IN (%s)\n  \
             SERVER s%s$$, n, n, n % :connections + 1)\nFROM generate_series(0, {}) n \\gexec\n",
            targets - 1
        ),
    }
}

fn settings(write: &Write, fit: &Fit) -> String {
    let mut sql = String::from("SET fanin.engine = postgres;\nSET fanin.protocol = postgres;\n");
    if write.operation == Operation::Insert {
        sql += "SELECT alter_servers(batch_size => :batch_size);\n";
    }
    if fit.row_ms > 0.0 {
        sql += &format!("SELECT alter_servers(row_time => '{}ms');\n", figure(fit.row_ms));
    }
    if fit.insert_ms > 0.0 {
        sql += &format!("SET fanin.price_insert_tuple = {};\n", figure(fit.insert_ms * 1e6));
    }
    sql + &included_above(&["trip", "statement", "relation"])
}

fn statement(write: &Write, fit: &Fit, padding: &str) -> String {
    let by_choice = comment("A shard cannot be sent random(), so with it the rows go one by one.")
        + "WHERE chosen OR NOT :whole AND random() < 0";
    let part = if fit.targets > 1 { format!("abs(hashint4(id) % {})", fit.targets) } else { "0".into() };
    let insert = format!("INSERT INTO target\nSELECT {part}, id");
    let made = |rows: f64| format!("generate_series(1,\n  ceil({rows} * :percent / 100.0)::int) g(id)");
    match write.operation {
        Operation::Update => format!("UPDATE t SET id = id + 1\n{by_choice}"),
        Operation::Delete => format!("DELETE FROM t\n{by_choice}"),
        Operation::Insert if write.scans.is_empty() => format!("{insert}, {padding}\nFROM {}", made(write.rows)),
        Operation::Insert => {
            let read = format!("{insert}, pad FROM t\nWHERE chosen OR random() < 0");
            // Local tables or a join may have given more rows than the shards did.
            let more = write.rows - write.scans.iter().map(|scan| scan.written).sum::<f64>();
            match more > write.scans.len() as f64 {
                true => format!("{read}\nUNION ALL SELECT {part}, id, {padding}\nFROM {}", made(more)),
                false => read,
            }
        }
    }
}
