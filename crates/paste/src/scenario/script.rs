//! Spells a [`Shape`] as a script with knobs.

use super::shape::{Access, Order, Part, Shape, Table};
use super::spelling::{comment, figure, heading, included_above, knob, round_trip_knob, switch};
use crate::analysis::network::Network;

/// An `int` is the first four bytes of a row's width.
const ID_BYTES: u32 = 4;

pub fn write(shape: &Shape, network: Option<&Network>, execution_ms: Option<f64>, guesses: &[String]) -> String {
    let sweep = if network.is_some() { "fetch_size by enable_async_append" } else { "workers" };
    let mut sections = vec![heading(execution_ms, sweep, guesses), knobs(shape, network), parts(shape)];
    sections.extend(network.map(|_| SERVERS.to_owned()));
    sections.extend(shape.tables.iter().zip(1..).map(|(table, number)| create(shape, table, number)));
    sections.push(settings(shape, network));
    sections.push(format!("EXPLAIN ANALYZE\n{};\n", query(shape)));
    sections.join("\n")
}

fn knobs(shape: &Shape, network: Option<&Network>) -> String {
    let mut knobs = String::new();
    if let Some(network) = network {
        let sizes = [10.0, 100.0, 200.0, 500.0, 1000.0, 2000.0, 5000.0, 10_000.0];
        knobs += &knob("fetch_size (rows) [postgres]", &sizes, network.fetch_size.into(), "\\set fetch_size {}");
        knobs += &switch("Async Append", "enable_async_append", shape.is_async);
        let counts = (0..9).map(|power| 1 << power).filter(|count| *count < shape.shards()).chain([shape.shards()]);
        let (counts, connections): (Vec<_>, _) =
            (counts.map(f64::from).collect(), network.connections.min(shape.shards()));
        knobs += &match counts.len() {
            1 => "\\set connections 1\n".to_owned(),
            _ => knob("Connections", &counts, connections.into(), "\\set connections {}"),
        };
        knobs += &round_trip_knob(network.rtt_ms);
        knobs += &format!("\\set shard_row_ms {}\n", figure(network.shard_row_ms));
    }
    if network.is_none() || shape.workers > 0 {
        knobs += &knob("Workers [postgres]", &[0.0, 1.0, 2.0, 4.0, 7.0], shape.workers.into(), "\\set workers {}");
    }
    let shares = [0.1, 0.2, 0.5, 2.0].map(|factor| figure(shape.percent * factor).parse().unwrap_or(shape.percent));
    knobs += &knob("Size against the plan (%)", &shares, shape.percent, "\\set percent {}");
    knobs + &format!("SELECT least(:percent, {}) AS sample \\gset\n", shape.sample)
}

fn parts(shape: &Shape) -> String {
    let mut rows = Vec::new();
    for (table, number) in shape.tables.iter().zip(1..) {
        let mut shard = 0;
        for (Part { is_remote, rows: read, passing, distance, delay_ms, .. }, part) in table.parts.iter().zip(1..) {
            shard += usize::from(*is_remote);
            let shard = if *is_remote { (shard - 1 + first_shard(shape, number)).to_string() } else { "NULL".into() };
            rows.push(format!(
                "  ({number}, {part}, {shard}, {read}, {passing}, {}, {})",
                figure(*distance),
                figure(*delay_ms)
            ));
        }
    }
    comment(
        "A row for each scan in the plan: its table, its partition, its shard (NULL if local), the rows that it read, \
         those that passed its filter, its round trip over the usual one, and its shard’s time to find a \
         first row, in ms.",
    ) + "CREATE TABLE scans (tab int, part int, shard int,\n  total bigint, passing bigint, distance float8,\n  delay float8);\n"
        + &format!("INSERT INTO scans VALUES\n{};\n", rows.join(",\n"))
}

/// Shards are numbered from 0, across all tables.
fn first_shard(shape: &Shape, table: usize) -> usize {
    shape.tables[..table - 1].iter().flat_map(|table| &table.parts).filter(|part| part.is_remote).count()
}

const SERVERS: &str = "SELECT format($$CREATE SERVER s%s
  FOREIGN DATA WRAPPER postgres_fdw OPTIONS (
    async_capable 'true', fetch_size %L,
    rtt '%sms', row_time '%sms')$$,
  shard % :connections + 1, :'fetch_size',
  round((:rtt * avg(distance))::numeric, 3),
  round((:shard_row_ms
    + sum(delay) / greatest(sum(total), 1))::numeric, 9))
FROM scans WHERE shard IS NOT NULL
GROUP BY shard % :connections + 1 ORDER BY 1 \\gexec
";

fn create(shape: &Shape, table: &Table, number: usize) -> String {
    // The planner can count the groups only if they are a column.
    let groups = shape.groups.filter(|groups| *groups > 1.0 && number == 1 && table.rescans.is_none());
    // Groups that are nearly as many as the rows grow with a pretend size.
    let in_sample =
        |groups: f64| if 10.0 * groups > table.passing() { (groups * shape.sample / 100.0).ceil() } else { groups };
    let (group_column, group) = groups.map(|it| (", grp int", format!(", g % {}", in_sample(it)))).unwrap_or_default();
    let columns = format!("(part int, id int,\n  passes bool, pad text{group_column})");
    let has_workers = shape.shards() == 0 || shape.workers > 0;
    let storage =
        |value: &str| if has_workers { format!("\n  WITH (parallel_workers = {value})") } else { String::new() };
    let of_table = format!("FROM scans WHERE tab = {number}");
    let mut sql = String::new();
    if let [Part { is_remote: false, .. }] = table.parts[..] {
        sql += &format!("CREATE TABLE t{number} {columns}{};\n", storage(":workers"));
    } else {
        sql += &format!("CREATE TABLE t{number} {columns}\n  PARTITION BY LIST (part);\n");
        let partition = format!("TABLE t{number}_%s\n  PARTITION OF t{number} FOR VALUES IN (%s)");
        if table.is_remote() {
            sql += &format!(
                "SELECT format($$CREATE FOREIGN {partition} SERVER s%s$$,\n  part, part, shard % :connections + 1)\n\
                 {of_table} AND shard IS NOT NULL \\gexec\n"
            );
        }
        if table.parts.iter().any(|part| !part.is_remote) {
            let workers = if has_workers { ", :workers" } else { "" };
            sql += &format!(
                "SELECT format($$CREATE {partition}{}$$,\n  part, part{workers})\n{of_table} AND shard IS NULL \
                 \\gexec\n",
                storage("%s")
            );
        }
    }
    // The rows that pass are spread evenly, and their ids count up from 0 across the partitions.
    // A table that is rescanned keeps its size, and gets fewer passes.
    let scale = if table.rescans.is_some() { "" } else { " * :sample / 100.0" };
    let padding = table.width.saturating_sub(ID_BYTES + 1);
    sql += &format!(
        "INSERT INTO t{number} SELECT part,\n  ceil(earlier{scale})\n    + (g - 1) * passing / total,\n  \
         g * passing % total < passing, repeat('x', {padding}){group}\n\
         FROM (SELECT *, sum(passing) OVER (ORDER BY part)\n    - passing AS earlier {of_table}) s,\n  \
         generate_series(1,\n    ceil(total{scale})::bigint) g;\n"
    );
    if table.filling() > 1.0 {
        sql += &format!(
            "-- The rows that the index passes over.\nINSERT INTO t{number} (part, pad) SELECT part, pad\n\
             FROM t{number}, generate_series(2, {});\n",
            table.filling()
        );
    }
    if table.access != Access::Sequential {
        sql += &format!("CREATE INDEX ON t{number} (id);\n");
    }
    if table.rescans.is_none() && table.rows() > 0.0 {
        sql += &format!(
            "SELECT ceil({} * :percent / 100.0) AS rows \\gset\nALTER TABLE t{number} SET (fanin.rows = :rows);\n",
            table.rows()
        );
    }
    sql + &format!("ANALYZE t{number};\n")
}

fn settings(shape: &Shape, network: Option<&Network>) -> String {
    let mut sql = String::from("SET fanin.engine = postgres;\n");
    if network.is_none() || shape.workers > 0 {
        sql += "SET max_parallel_workers_per_gather = :workers;\nSET max_parallel_workers = 64;\n\
                SET parallel_setup_cost = 0;\nSET parallel_tuple_cost = 0;\n";
        sql +=
            &knob("Gather’s batch, or 0 (rows)", &[1.0, 16.0, 256.0, 4096.0], 0.0, "SET fanin.gather_batch_rows = {};");
    } else {
        sql += "SET max_parallel_workers_per_gather = 0;\n";
    }
    if let Some(nanoseconds) = shape.tuple_ns {
        sql += &format!("SET fanin.price_tuple = {};\n", figure(nanoseconds));
        sql += &included_above(&["page", "page_read", "worker_page", "column", "evaluation", "row"]);
    }
    if let Some((work, nanoseconds)) = shape.gather_price {
        sql += &format!("-- As in the plan’s Gather.\nSET fanin.price_{work} = {};\n", figure(nanoseconds));
    }
    if network.is_none() {
        sql += &knob(
            "work_mem (MB) [postgres]",
            &[1.0, 4.0, 16.0, 64.0, 256.0],
            shape.work_mem_mb,
            "SET work_mem = '{}MB';",
        );
    }
    let uses = |access| shape.tables.iter().any(|table| table.access == access);
    if uses(Access::Bitmap) && !uses(Access::Index) && !uses(Access::Lookups) {
        sql += "SET enable_indexscan = off;\n";
    }
    if shape.sorts_groups && network.is_none() {
        sql += &switch("HashAggregate", "enable_hashagg", false);
    }
    if shape.order == Order::Merged {
        sql += "SET enable_sort = off;\n";
    }
    if shape.groups.is_some() && shape.tables[0].parts.len() > 1 {
        sql += &switch("Partitionwise aggregate", "enable_partitionwise_aggregate", shape.aggregates_partitions);
    }
    if let Some(network) = network {
        sql += &format!("SET fanin.row_time = '{}ms';\n", figure(network.coordinator_row_ms));
        sql += &included_above(&["trip", "send_row", "receive_row"]);
        sql +=
            &comment("@knob Protocol: postgres = PostgreSQL 18, presend = 2018 patch, pipelined = fanin’s pipelined");
        sql += "SET fanin.protocol = postgres;\n";
    }
    sql
}

/// The conditions on a table's own rows.
fn filters(shape: &Shape, table: &Table, name: &str) -> Vec<String> {
    let mut filters = Vec::new();
    let filters_locally = table.parts.iter().any(|part| part.is_remote && part.passing < part.rows);
    let has_steps = shape.groups.is_some() || shape.limit.is_some() || shape.tables.len() > 1;
    // A volatile condition stays on the coordinator, and keeps the steps above it there, where the plan has them.
    if filters_locally || table.is_remote() && table.parts.len() == 1 && has_steps {
        filters.push(format!("({name}.passes OR random() < 0)"));
    } else if table.parts.iter().any(|part| part.passing < part.rows) {
        filters.push(format!("{name}.passes"));
    }
    filters.extend((table.filling() > 1.0).then(|| format!("{name}.id >= 0")));
    let skipped = table.parts.iter().zip(1..).filter(|(part, _)| part.is_skipped);
    filters.extend(skipped.map(|(_, number)| format!("{name}.part <> {number}")));
    filters
}

fn query(shape: &Shape) -> String {
    let (mut from, mut conditions, mut padded) = (String::new(), Vec::new(), Vec::new());
    for (table, number) in shape.tables.iter().zip(1..) {
        let name = format!("t{number}");
        let mut filters = filters(shape, table, &name);
        let has_padding = table.width > ID_BYTES;
        padded.extend(has_padding.then(|| format!("{name}.pad")));
        let relation = match table.rescans {
            None => name.clone(),
            Some(rescans) => {
                filters.push(if rescans.is_pruned {
                    format!("part = n % {} + 1", table.parts.len())
                } else {
                    "id > -n".into()
                });
                format!(
                    "(SELECT found.* FROM generate_series(1,\n    ceil({} * :percent / 100.0)::int) pass(n),\n  \
                     LATERAL (SELECT id{} FROM {name}\n    WHERE {} {}) found) {name}",
                    rescans.passes,
                    if has_padding { ", pad" } else { "" },
                    std::mem::take(&mut filters).join(" AND "),
                    rescans.limit.map_or("OFFSET 0".into(), |rows| format!("LIMIT {rows}"))
                )
            }
        };
        conditions.extend(filters);
        if number == 1 {
            from = format!("FROM {relation}");
        } else if table.access == Access::Lookups {
            let key = join_condition(table, &name);
            from += &format!("\nJOIN LATERAL (SELECT * FROM {name}\n  WHERE {key} OFFSET 0) {name} ON true");
        } else {
            let join = if table.passing() > 0.0 { "JOIN" } else { "LEFT JOIN" };
            from += &format!("\n{join} {relation} ON {}", join_condition(table, &name));
        }
    }
    let largest = padded.iter().map(|column| format!(", max({column})")).collect::<String>();
    let windows: Vec<String> =
        (0..shape.windows).map(|number| format!("rank() OVER (ORDER BY hashint4(t1.id + {number}))")).collect();
    let (columns, group) = match shape.groups {
        None => (["t1.id".to_owned()].into_iter().chain(padded).chain(windows).collect::<Vec<_>>().join(", "), ""),
        Some(1.0) => (format!("count(*), max(t1.id){largest}"), ""),
        Some(_) if shape.tables[0].rescans.is_none() => (format!("t1.grp, count(*){largest}"), "GROUP BY 1"),
        Some(groups) => (format!("t1.id % {groups} AS grp, count(*){largest}"), "GROUP BY 1"),
    };
    let order = match shape.order {
        Order::None => "",
        Order::Merged => "ORDER BY 1",
        Order::Sorted if shape.groups.is_none() && shape.tables[0].is_remote() => "ORDER BY random()",
        Order::Sorted if shape.groups.is_none() => "ORDER BY hashint4(-t1.id)",
        Order::Sorted => "ORDER BY 2, 1",
    };
    let clauses = [
        format!("SELECT {columns}"),
        from,
        if conditions.is_empty() { String::new() } else { format!("WHERE {}", conditions.join("\n  AND ")) },
        group.to_owned(),
        order.to_owned(),
        shape.limit.map(|rows| format!("LIMIT {rows}")).unwrap_or_default(),
    ];
    clauses.into_iter().filter(|clause| !clause.is_empty()).collect::<Vec<_>>().join("\n")
}

/// The table's ids count up from 0. Spreading the first table's over more values than those leaves some unmatched.
fn join_condition(table: &Table, name: &str) -> String {
    let values = (table.passing().max(1.0) / table.matched).round();
    let scale = if table.rescans.is_some() { "" } else { " * :sample / 100.0" };
    format!("{name}.id = (t1.id::bigint * 7919\n  % ceil({values}{scale})::bigint)::int")
}
