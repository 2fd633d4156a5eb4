//! The script that loads a file into a table, on its own or spread over shards.

use fanin_model::Field;
use fanin_syntax::{quote_ident, quote_literal};
use serde::Deserialize;

use crate::names;

#[derive(Deserialize)]
pub struct Plan {
    pub file: String,
    pub table: String,
    pub columns: Vec<Field>,
    pub row_count: u64,
    pub options: Vec<(String, String)>,
    /// With 0, the table is local.
    pub shards: u32,
    /// The column whose hash chooses a row's shard.
    pub key: String,
}

/// Creates the table too, if there is none.
pub fn copy_statement(table: &str, file: &str, options: &[(String, String)]) -> String {
    let option =
        |(name, value): &(String, String)| format!(", {} {}", names::plain(name).to_uppercase(), quote_literal(value));
    let options: String = options.iter().map(option).collect();
    format!("COPY {} FROM {}\n  (FORMAT auto{options});", quote_ident(table), quote_literal(file))
}

/// A scenario for the page, with its knobs and a first query.
pub fn script(plan: &Plan) -> String {
    let name = Some(names::plain(&plan.table)).filter(|name| !name.is_empty()).unwrap_or_else(|| "data".into());
    let (table, file) =
        (quote_ident(&name), plan.file.replace(|c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}'), " "));
    // With a scale, a numeric would round the figures of the file's next version.
    let declare = |Field { name, type_name }: &Field| {
        format!("  {} {}", quote_ident(name), if type_name.starts_with("numeric(") { "numeric" } else { type_name })
    };
    let columns: Vec<_> = plan.columns.iter().map(declare).collect();
    let create = format!("CREATE TABLE {table} (\n{}\n)", columns.join(",\n"));
    // The table declares the types.
    let options: Vec<_> =
        plan.options.iter().filter(|(name, _)| !name.eq_ignore_ascii_case("types")).cloned().collect();
    let load = format!("{}\nANALYZE {table};\n-- @keep\n", copy_statement(&name, &plan.file, &options));
    let note = format!(
        "-- @note The rows come from {file}.\n--   A link or a reload keeps this script, and asks for the file.\n"
    );
    if plan.shards == 0 {
        return format!("{note}\n{create};\n{load}\nSELECT * FROM {table} LIMIT 100;\n");
    }

    let (shards, key) = (plan.shards, quote_ident(&plan.key));
    let mut stops = vec![1, 2, 4, 8, 16, 32, 64, shards];
    stops.sort_unstable();
    stops.dedup();
    let stops = stops.iter().map(u32::to_string).collect::<Vec<_>>().join(", ");
    // About a hundred round trips in all, so that the timeline stays legible.
    let fetch_size = [100, 1000].into_iter().find(|size| plan.row_count <= size * 100).unwrap_or(10_000);
    let amount = plan
        .columns
        .iter()
        .filter(|column| !column.type_name.ends_with("[]"))
        .find(|column| ["numeric", "double", "real"].iter().any(|name| column.type_name.starts_with(name)));
    let sum = amount.map_or(String::new(), |column| format!(", sum({})", quote_ident(&column.name)));
    let query = format!("SELECT count(*){sum} FROM {table};");
    format!(
        "-- @title Your table {name}, on shards
{note}
-- @knob Shards: {stops}
\\set shards {shards}
-- @knob Round trip (ms): 0, 1, 2, 5, 10, 20, 40, 100
\\set rtt 10ms
-- @knob fetch_size (rows) [postgres]: 100, 1000, 10000
\\set fetch_size {fetch_size}

SELECT format($$CREATE SERVER s%s
  FOREIGN DATA WRAPPER postgres_fdw OPTIONS (
    async_capable 'true', rtt %L, fetch_size %L)$$,
  i, :'rtt', :'fetch_size')
FROM generate_series(1, :shards) i \\gexec

{create} PARTITION BY HASH ({key});
SELECT format($$CREATE FOREIGN TABLE {partition}
  PARTITION OF {table} FOR VALUES WITH
  (MODULUS %s, REMAINDER %s) SERVER s%s$$,
  i, :shards, i - 1, i)
FROM generate_series(1, :shards) i \\gexec

{load}
-- @before Sync Append
SET enable_async_append = off;
{query}
-- @after Async Append
SET enable_async_append = on;
{query}
",
        partition = quote_ident(&format!("{name}_0")).replacen(&format!("{name}_0"), &format!("{name}_%s"), 1),
    )
}
