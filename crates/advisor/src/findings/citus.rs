//! A layout as DDL for Citus, which refuses to distribute a table until the constraints that it cannot keep are gone.

use fanin_syntax::{quote_ident, quote_literal};

use crate::advice::Constraint;
use crate::layout::{Candidate, Place, parents_first};
use crate::schema::Schema;

pub fn ddl(schema: &Schema, candidate: &Candidate, lost: &[Constraint]) -> String {
    let mut lines = vec![
        "CREATE EXTENSION IF NOT EXISTS citus;".to_owned(),
        "-- Add each worker with citus_add_node first.".into(),
    ];
    // A foreign key depends on the unique key that it refers to.
    let (foreign, unique): (Vec<_>, Vec<_>) = lost.iter().partition(|constraint| constraint.kind == "foreign key");
    for Constraint { table, name, kind, columns } in foreign.into_iter().chain(unique) {
        let own_schema =
            schema.written(table).map(|table| &schema.tables[table]).filter(|it| it.sql != quote_ident(&it.name));
        lines.push(match kind.as_str() {
            "unique index" => format!(
                "DROP INDEX {}{};",
                own_schema.map_or(String::new(), |it| quote_ident(&it.schema) + "."),
                quote_ident(name)
            ),
            _ => format!("ALTER TABLE {table} DROP CONSTRAINT {};", quote_ident(name)),
        });
        if kind != "foreign key" && !columns.is_empty() {
            let columns: Vec<_> = columns.iter().map(|column| quote_ident(column)).collect();
            lines.push(format!("CREATE INDEX ON {table} ({});", columns.join(", ")));
        }
    }
    let name = |table: usize| quote_literal(&schema.tables[table].sql);
    for table in parents_first(schema) {
        let place = candidate.places[table];
        if let Place::Ranged(_) = place {
            lines.push("-- Citus hashes this key, where fanin ran ranges of it.".into());
        }
        lines.extend(match place.key() {
            Some(key) => Some(format!(
                "SELECT create_distributed_table({}, {});",
                name(table),
                quote_literal(&schema.summary(key).name)
            )),
            None => (place == Place::Reference).then(|| format!("SELECT create_reference_table({});", name(table))),
        });
    }
    if let Some((value, table)) = candidate.isolated.as_ref().zip(candidate.core.first()) {
        lines.push(format!("SELECT isolate_tenant_to_new_shard({}, {value}, 'CASCADE');", name(*table)));
        lines.push("-- Then give that shard a worker of its own, with citus_move_shard_placement.".into());
    }
    lines.join("\n") + "\n"
}
