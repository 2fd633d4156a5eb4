//! Asks a real server what its columns are, where fanin holds them as text.

use litemap::LiteMap;

use crate::batch::Batch;
use crate::catalog::{Catalog, RemoteColumn, Table, TextKind};
use crate::exec::Executor;
use crate::expr::quote_literal;
use crate::types::{Result, Type, Value};

/// A domain has the output function of the type at its bottom. The database's own collation is told by what it does,
/// since each version of PostgreSQL names it differently. Collation 100 is the database's. Encodings 6, 8 and 24
/// are UTF-8, Latin-1 and Windows-1252, and the first two have their characters in the same order.
const COLUMNS: &str = "SELECT a.attname, t.typoutput::text, \
    EXISTS (SELECT FROM pg_cast k JOIN pg_type s ON s.oid = k.castsource \
        WHERE s.typoutput = t.typoutput AND k.casttarget = 25 AND k.castmethod = 'f'), \
    l.collisdeterministic IS NOT FALSE, \
    d.encoding IN (6, 8, 24) AND (l.collname IN ('C', 'POSIX') OR a.attcollation = 100 AND 'a' > 'B' \
        AND ascii(upper(chr(CASE WHEN d.encoding IN (6, 8, 24) THEN 233 ELSE 48 END))) = 233), \
    d.encoding = 24 \
    FROM pg_namespace n JOIN pg_class c ON c.relnamespace = n.oid \
    JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 \
    JOIN pg_type t ON t.oid = a.atttypid \
    JOIN pg_database d ON d.datname = current_catalog \
    LEFT JOIN pg_collation l ON l.oid = a.attcollation";
const COLUMN_TYPES: [Type; 6] = [Type::Text, Type::Text, Type::Bool, Type::Bool, Type::Bool, Type::Bool];

pub async fn describe(executor: &Executor, catalog: &Catalog, table: &Table) -> Result<()> {
    let Some(foreign) = &table.foreign else { return Ok(()) };
    let (schema, name) = (quote_literal(&foreign.remote_schema), quote_literal(&foreign.remote_name));
    let sql = format!("{COLUMNS} WHERE n.nspname = {schema} AND c.relname = {name}");
    let mut columns = LiteMap::new();
    let mut take = |batch: Batch| {
        columns
            .extend((0..batch.rows).filter_map(|row| column(std::array::from_fn(|at| batch.columns[at].value(row)))));
        Ok(())
    };
    executor.shards().query(catalog.server(&foreign.server)?, sql, &COLUMN_TYPES, &mut take).await?;
    // A table that is missing may yet be created.
    if !columns.is_empty() {
        catalog.describe(table, columns);
    }
    Ok(())
}

fn column(row: [Value; 6]) -> Option<(String, RemoteColumn)> {
    let [Value::Text(name), Value::Text(output), flags @ ..] = row else { return None };
    let [has_own_cast, is_deterministic, is_bytewise, is_windows] = flags.map(|flag| flag == Value::Bool(true));
    let is_text = matches!(output.as_str(), "textout" | "varcharout" | "bpcharout" | "nameout");
    let kind = match () {
        () if !is_text && has_own_cast => TextKind::OpaqueWithOwnCast,
        () if !is_text => TextKind::Opaque,
        () if !is_deterministic => TextKind::Nondeterministic,
        () if !is_bytewise => TextKind::Collated,
        () if is_windows => TextKind::Windows1252,
        () => TextKind::Bytewise,
    };
    Some((name, RemoteColumn { kind, is_padded: output == "bpcharout" }))
}
