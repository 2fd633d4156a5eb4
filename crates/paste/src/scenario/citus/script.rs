//! Spells a [`Query`] of Citus's as a script with knobs.

use super::tables::{Layout, Table};
use super::{Grouping, Query};
use crate::scenario::shape::{MOST_BYTES, MOST_ROWS, share_that_fits};
use crate::scenario::spelling::{comment, figure, heading, included_above, knob, round_trip_knob};

/// Of `id`.
const ID_BYTES: f64 = 4.0;
/// A reference table is copied to every server, so a larger one is a sample.
const MOST_REFERENCE_ROWS: f64 = 5_000.0;

pub fn write(query: &Query, execution_ms: Option<f64>, guesses: &[String]) -> String {
    let powers = [1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0];
    let mut sections = vec![
        heading(execution_ms, if query.is_routed { "rtt" } else { "servers" }, guesses),
        knob("Servers", &powers, query.servers.into(), "\\set servers {}")
            + &knob("Shards", &powers, query.shards.into(), "\\set shards {}")
            + &round_trip_knob(query.rtt_ms),
        "SELECT create_servers(:servers,\n  rtt => :'rtt' || 'ms');\n".into(),
    ];
    sections.extend(query.tables.iter().zip(1..).map(|(table, number)| create(query, table, number)));
    sections.push(settings(query));
    sections.push(format!("EXPLAIN ANALYZE\n{};\n", select(query)));
    sections.join("\n")
}

impl Query {
    /// The share of the distributed tables' rows that are really made, in percent.
    pub(super) fn sample(&self) -> f64 {
        let distributed = self.tables.iter().filter(|table| table.layout != Layout::Reference);
        // Distributing a table handles each row a second time.
        share_that_fits(distributed.map(|it| 2.0 * it.rows * (1.0 / MOST_ROWS).max(it.width / MOST_BYTES)).sum())
    }

    fn made(&self, table: &Table) -> f64 {
        match table.layout {
            Layout::Reference => table.rows.min(MOST_REFERENCE_ROWS),
            // A small table is kept whole, so that it still has rows on every shard.
            _ => (table.rows * self.sample() / 100.0).ceil().max(table.rows.min(MOST_REFERENCE_ROWS)),
        }
        .max(1.0)
    }

    /// How many values the first table's key has. Every co-located table has them all.
    fn keys(&self) -> f64 {
        let colocated = self.tables.iter().filter(|table| table.layout == Layout::Colocated);
        let fewest = colocated.map(|table| self.made(table)).fold(f64::MAX, f64::min);
        match self.grouping {
            Grouping::ByKey(groups) => fewest.min(self.in_sample(groups)),
            _ => fewest,
        }
    }

    /// Groups that are nearly as many as the rows grow with a pretend size.
    fn in_sample(&self, groups: f64) -> f64 {
        let (made, rows) = (self.made(&self.tables[0]), self.tables[0].rows.max(1.0));
        if 10.0 * groups > made { (groups * made / rows).ceil().clamp(1.0, made) } else { groups }
    }
}

fn create(query: &Query, table: &Table, number: usize) -> String {
    let (name, made) = (format!("t{number}"), query.made(table));
    let key = match table.layout {
        Layout::Colocated if query.is_routed => "0".into(),
        Layout::Colocated if number == 1 && query.keys() < made => format!("g % {}", query.keys()),
        _ => "g".to_owned(),
    };
    let mut columns = vec![format!("{key} AS key"), "g AS id".into()];
    if table.passing < table.rows {
        // A hash, so that the filter is independent of the keys and of the other tables' filters.
        let limit = (1e6 * table.passing / table.rows).round();
        columns.push(format!("abs(hashint4(g * 8 + {number}) % 1000000)\n    < {limit} AS passes"));
    }
    if let (Grouping::Merged(groups) | Grouping::Pulled(groups), 1) = (query.grouping, number) {
        columns.extend((groups > 1.0).then(|| format!("g % {} AS grp", query.in_sample(groups))));
    }
    // A join on a plain column can be sent to a shard, or have its rows moved by it.
    let others = query.tables.iter().zip(1..).skip(1).filter(|_| number == 1);
    columns.extend(
        others
            .filter(|(other, _)| other.layout != Layout::Colocated || query.is_routed)
            .map(|(other, at)| format!("(g + {at}) % {} AS id{at}", query.made(other))),
    );
    columns.push(format!("repeat('x', {}) AS pad", (table.width - ID_BYTES).max(0.0).round()));
    let mut sql = format!(
        "CREATE TABLE {name} AS SELECT\n  {}\nFROM generate_series(0, {}) g;\n",
        columns.join(",\n  "),
        made - 1.0
    );
    let distribute = |how: &str| format!("SELECT create_distributed_table('{name}', 'key',\n  {how});\n");
    sql += &match table.layout {
        Layout::Colocated if number == 1 => distribute("shard_count => :shards"),
        Layout::Colocated => distribute("colocate_with => 't1'"),
        Layout::Reference => format!("SELECT create_reference_table('{name}');\n"),
        Layout::Apart(shards) => distribute(&format!("shard_count => {shards}, colocate_with => 'none'")),
    };
    if made < table.rows {
        sql += &format!("ALTER TABLE {name} SET (fanin.rows = {});\n", table.rows.min(1e15).round());
    }
    sql + &format!("ANALYZE {name};\n")
}

fn settings(query: &Query) -> String {
    let mut sql = String::from("SET fanin.engine = postgres;\nSET max_parallel_workers_per_gather = 0;\n");
    if let Some(nanoseconds) = query.tuple_ns {
        sql += &format!("SET fanin.price_tuple = {};\n", figure(nanoseconds));
        sql += &included_above(&["page", "page_read", "column", "evaluation", "row"]);
    }
    sql + &comment("@knob Protocol: pipelined = like Citus, postgres = postgres_fdw")
        + "SET fanin.protocol = pipelined;\n"
}

fn select(query: &Query) -> String {
    let (mut from, mut conditions) = (String::from("FROM t1"), Vec::new());
    conditions.extend(query.is_routed.then(|| "t1.key = 0".to_owned()));
    for (table, number) in query.tables.iter().zip(1..) {
        let (by_key, by_id) = (format!("t{number}.key = t1.key"), format!("t{number}.id = t1.id{number}"));
        from += &match table.layout {
            _ if number == 1 => String::new(),
            Layout::Colocated if query.is_routed => format!("\nJOIN t{number} ON {by_key} AND {by_id}"),
            Layout::Colocated => format!("\nJOIN t{number} ON {by_key}"),
            _ => format!("\nJOIN t{number} ON {by_id}"),
        };
        conditions.extend((table.passing < table.rows).then(|| format!("t{number}.passes")));
    }
    if !conditions.is_empty() {
        from += &format!("\nWHERE {}", conditions.join("\n  AND "));
    }
    // OFFSET keeps the aggregate on the coordinator, where the plan has it.
    let mut pulled = "";
    if let Grouping::Pulled(groups) = query.grouping {
        from = format!("FROM (SELECT t1.{}, t1.pad\n{from} OFFSET 0) t1", if groups > 1.0 { "grp" } else { "id" });
        pulled = ", max(t1.pad)";
    }
    let (columns, group, order) = match query.grouping {
        Grouping::None => ("t1.id, t1.pad".to_owned(), "", "ORDER BY 1 DESC"),
        Grouping::Merged(1.0) | Grouping::Pulled(1.0) => (format!("count(*){pulled}"), "", ""),
        Grouping::ByKey(_) => ("t1.key, count(*)".into(), "GROUP BY 1", "ORDER BY 2, 1"),
        _ => (format!("t1.grp, count(*){pulled}"), "GROUP BY 1", "ORDER BY 2, 1"),
    };
    let clauses = [
        format!("SELECT {columns}"),
        from,
        group.to_owned(),
        if query.is_sorted { order.to_owned() } else { String::new() },
        query.limit.map(|rows| format!("LIMIT {rows}")).unwrap_or_default(),
    ];
    clauses.into_iter().filter(|clause| !clause.is_empty()).collect::<Vec<_>>().join("\n")
}
