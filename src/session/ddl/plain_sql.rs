//! What the functions that lay out a cluster did, as DDL for postgres_fdw. It is for `fanin export`.

use std::rc::Rc;

use fanin_syntax::{quote_ident, quote_literal};

use super::Definer;
use crate::catalog::{Bound, Catalog, Edge, Generation, Index, Options, Relation, Server, Strategy, Table};
use crate::expr::Expr;
use crate::model::PlainSql;
use crate::types::{Result, Value};

fn listed(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

/// In an export, every server is the same database, and keeps its rows in the schema `shard`.
fn holder_name(shard: &Table) -> String {
    if shard.schema == "public" { shard.name.clone() } else { format!("{}.{}", shard.schema, shard.name) }
}

fn holder(table: &Table) -> String {
    match table.foreign {
        Some(_) => format!("shard.{}", quote_ident(&holder_name(table))),
        None => table.reference().to_string(),
    }
}

fn partition_by(table: &Table) -> String {
    table.partitioning.as_ref().map_or(String::new(), |partitioning| {
        let strategy = match partitioning.strategy {
            Strategy::Hash => "HASH",
            Strategy::List => "LIST",
            Strategy::Range => "RANGE",
        };
        format!(" PARTITION BY {strategy} ({})", table.expression_sql(&partitioning.key[0]))
    })
}

fn bound(bound: &Bound, key: &Expr) -> String {
    let value = |value: &Value| quote_literal(&value.to_text(key.ty()).unwrap_or_default());
    let edge = |edges: &[Edge]| match &edges[0] {
        Edge::Min => "MINVALUE".into(),
        Edge::Value(edge) => value(edge),
        Edge::Max => "MAXVALUE".into(),
    };
    match bound {
        Bound::Range { from, to } => format!("FOR VALUES FROM ({}) TO ({})", edge(from), edge(to)),
        Bound::List(values) => format!("FOR VALUES IN ({})", value(&values[0])),
        Bound::Hash { modulus, remainder } => format!("FOR VALUES WITH (MODULUS {modulus}, REMAINDER {remainder})"),
        Bound::Default => "DEFAULT".into(),
    }
}

impl Definer<'_> {
    pub(super) fn plain(&mut self) -> &mut PlainSql {
        self.plain.get_or_insert_default()
    }

    fn write_plain(&mut self, statement: String) {
        self.plain().statements.push(statement);
    }

    /// Without `changes`, the server is new.
    pub(super) fn write_plain_server(&mut self, server: &Server, changes: Option<&Options>) {
        let option = |(name, value): &(String, String)| {
            let is_set = changes.is_some() && server.options.iter().any(|(known, _)| known == name);
            format!("{}{} {}", if is_set { "SET " } else { "" }, quote_ident(name), quote_literal(value))
        };
        let name = quote_ident(&server.name);
        self.write_plain(match changes {
            None => format!(
                "CREATE SERVER {name} FOREIGN DATA WRAPPER postgres_fdw OPTIONS ({})",
                listed(server.options.iter().map(option))
            ),
            Some(changes) if changes.is_empty() => return,
            Some(changes) => format!("ALTER SERVER {name} OPTIONS ({})", listed(changes.iter().map(option))),
        });
    }

    /// PostgreSQL gives foreign partitions no indexes, so each shard's is made where its rows are.
    pub(super) fn write_plain_index(&mut self, table: &Table, index: &Index) {
        if index.is_btree {
            self.write_plain(index.definition(table, &holder(table)));
        }
    }

    /// PostgreSQL cannot partition a table that exists. So the old one is emptied and renamed, which keeps its sequences.
    pub(super) fn write_plain_layout(&mut self, before: &Catalog, old: &Rc<Table>) -> Result<()> {
        let after = self.catalog.clone();
        let (table, name) = (after.table(old.id)?, old.reference());
        if table.is_reference() {
            self.plain().omissions.push("the copies of reference tables, which postgres_fdw would not read".into());
        } else if table.partitioning.is_some() && !table.has_shards {
            self.plain().omissions.push(format!("the shards of {name}, which has partitions of its own"));
        }
        if !table.has_shards && !old.has_shards {
            return Ok(());
        }
        for (child, key) in before.references_to(old.id) {
            self.write_plain(format!(
                "ALTER TABLE {} DROP CONSTRAINT IF EXISTS {}",
                child.reference(),
                quote_ident(&key.name)
            ));
        }
        if before.has_foreign_keys() {
            self.plain().omissions.push("the foreign keys of distributed tables".into());
        }
        let is_view = |id| before.relation_by_id(id).filter(|it| matches!(it, Relation::View(_)));
        let views = before.dependents(old.id).filter_map(is_view);
        let views = listed(
            views.map(|view| quote_literal(&format!("{}.{}", quote_ident(view.schema()), quote_ident(view.name())))),
        );
        if !views.is_empty() {
            self.write_plain(format!(
                "CREATE TEMP TABLE fanin_views AS SELECT format('CREATE OR REPLACE VIEW %s AS %s', v, pg_get_viewdef(v))\n  \
                FROM unnest(ARRAY[{views}]::regclass[]) v"
            ));
        }
        let stored = old.columns.iter().filter(|column| column.generation != Some(Generation::Computed));
        let columns = listed(stored.map(|column| quote_ident(&column.name)));
        self.write_plain(format!("CREATE TEMP TABLE fanin_rows AS SELECT {columns} FROM {name}"));
        self.write_plain(format!("DELETE FROM {name}"));
        for shard in before.family(old).into_iter().skip(1).rev() {
            self.write_plain(format!("DROP TABLE {}", holder(shard)));
            if shard.foreign.is_some() {
                self.write_plain(format!("DROP FOREIGN TABLE {}", shard.reference()));
            }
        }
        let emptied = format!("fanin_emptied_{}", self.catalog.new_id().0);
        self.write_plain(format!("ALTER TABLE {name} RENAME TO {emptied}"));
        let like = format!("(LIKE {}.{emptied} INCLUDING CONSTRAINTS INCLUDING GENERATED", quote_ident(&old.schema));
        self.write_plain(format!("CREATE TABLE {name} {like} INCLUDING DEFAULTS){}", partition_by(table)));
        for column in old.columns.iter().filter(|column| matches!(column.generation, Some(Generation::Identity { .. })))
        {
            let Some(sequence) = column.sequence.and_then(|id| before.sequence(id).ok()) else { continue };
            let sequence = quote_literal(&format!("{}.{}", quote_ident(&sequence.schema), quote_ident(&sequence.name)));
            self.write_plain(format!(
                "ALTER TABLE {name} ALTER {} SET DEFAULT nextval({sequence})",
                quote_ident(&column.name)
            ));
        }
        for member in after.family(table) {
            match &member.partitioning {
                None => member.indexes.iter().for_each(|index| self.write_plain_index(member, index)),
                Some(partitioning) => {
                    for (id, its_bound) in &partitioning.partitions {
                        let place =
                            format!("PARTITION OF {} {}", member.reference(), bound(its_bound, &partitioning.key[0]));
                        self.write_plain_shard(after.table(*id)?, &place, &like);
                    }
                }
            }
        }
        self.write_plain(format!("INSERT INTO {name} ({columns}) TABLE fanin_rows"));
        self.write_plain("DROP TABLE fanin_rows".into());
        if !views.is_empty() {
            self.write_plain(
                "DO $$ DECLARE v text; BEGIN FOR v IN TABLE fanin_views LOOP EXECUTE v; END LOOP; END $$".into(),
            );
            self.write_plain("DROP TABLE fanin_views".into());
        }
        self.write_plain(format!("ANALYZE {name}"));
        Ok(())
    }

    fn write_plain_shard(&mut self, shard: &Table, place: &str, like: &str) {
        let name = shard.reference();
        let Some(foreign) = &shard.foreign else {
            return self.write_plain(format!("CREATE TABLE {name} {place}{}", partition_by(shard)));
        };
        let (server, there) = (quote_ident(&foreign.server), quote_literal(&holder_name(shard)));
        self.write_plain(format!("CREATE TABLE {} {like})", holder(shard)));
        self.write_plain(format!(
            "CREATE FOREIGN TABLE {name} {place}\n  SERVER {server} OPTIONS (schema_name 'shard', table_name {there})"
        ));
    }
}
