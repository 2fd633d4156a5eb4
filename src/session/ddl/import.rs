//! IMPORT FOREIGN SCHEMA: a foreign table for each of a server's tables.

use std::rc::Rc;

use fanin_syntax::ast::Import;

use super::Definer;
use super::server::apply;
use crate::bail;
use crate::batch::Batch;
use crate::catalog::{Foreign, Generation, ObjectId, Relation, Server, Table, TableColumn, units};
use crate::expr::quote_literal;
use crate::sql::At;
use crate::types::{Kind, Result, Type, Value};

/// One of a server's tables.
struct Offered {
    name: String,
    is_partition: bool,
    columns: Vec<TableColumn>,
    /// The table that has its rows, if the server is simulated.
    source: Option<ObjectId>,
}

/// A row for each column, with the type at the bottom of a domain. A schema without tables, or a table without columns, has one too.
const COLUMNS: &str = "SELECT c.relname, c.relispartition, a.attname, a.attnotnull, \
    CASE WHEN t.typtype <> 'd' THEN format_type(t.oid, a.atttypmod) WHEN b.typtype <> 'd' THEN format_type(b.oid, t.typtypmod) \
        ELSE format_type((SELECT min(o.oid) FROM pg_type o WHERE o.typoutput = t.typoutput), NULL) END \
    FROM pg_namespace n \
    LEFT JOIN pg_class c ON c.relnamespace = n.oid AND c.relkind IN ('r', 'v', 'f', 'm', 'p') \
    LEFT JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped \
    LEFT JOIN pg_type t ON t.oid = a.atttypid LEFT JOIN pg_type b ON b.oid = t.typbasetype";
const COLUMN_TYPES: [Type; 5] = [Type::Text, Type::Bool, Type::Text, Type::Bool, Type::Text];

impl Definer<'_> {
    pub(in crate::session) async fn import(&mut self, import: &Import) -> Result<()> {
        let server = self.catalog.server(&import.server.text).at(import.server.span)?.clone();
        self.catalog.check_schema(&import.schema.text).at(import.schema.span)?;
        let options = apply(&Vec::new(), &import.options)?;
        if let Some((name, _)) = options.iter().find(|(name, _)| {
            !matches!(name.as_str(), "import_collate" | "import_default" | "import_generated" | "import_not_null")
        }) {
            bail!(FDW_INVALID_OPTION_NAME, "invalid option \"{name}\"");
        }
        let is_on = |wanted: &str, default: bool| {
            options
                .iter()
                .find(|(name, _)| name == wanted)
                .and_then(|(_, value)| units::boolean(value))
                .unwrap_or(default)
        };
        let offered = if server.is_real() {
            self.real_tables(&server, &import.remote_schema).await?
        } else {
            self.simulated_tables(&server, &import.remote_schema)?
        };
        for Offered { name, is_partition, mut columns, source } in offered {
            let is_listed = import.listed.iter().any(|listed| listed.text == name);
            // A partition's rows are reached through its parent.
            if if import.only_listed { !is_listed } else { is_listed || is_partition } {
                continue;
            }
            self.is_taken(&import.schema.text, &name, false)?;
            for column in &mut columns {
                let is_computed = column
                    .generation
                    .take_if(|it| *it != Generation::Computed || !is_on("import_generated", true))
                    .is_some_and(|it| it == Generation::Computed);
                column
                    .default
                    .take_if(|_| column.generation.is_none() && (is_computed || !is_on("import_default", false)));
                (column.not_null, column.sequence) = (column.not_null && is_on("import_not_null", true), None);
            }
            let options =
                vec![("schema_name".into(), import.remote_schema.clone()), ("table_name".into(), name.clone())];
            let table = Table::new(self.catalog.new_id(), &import.schema.text, &name, &[]);
            let foreign = Some(Foreign { source, ..Foreign::new(&table, &server.name, options, self.notices)? });
            self.add_table(Table { columns, foreign, ..table })?;
        }
        Ok(())
    }

    /// A simulated shard has the tables that were created on it. If there are none, it serves this database's own: a
    /// script that is meant for several databases makes them all in this one.
    fn simulated_tables(&self, server: &Server, schema: &str) -> Result<Vec<Offered>> {
        let offer = |table: &Table, name: &str, source| Offered {
            name: name.into(),
            is_partition: table.foreign.is_none() && table.parent.is_some(),
            columns: table.columns.clone(),
            source,
        };
        let own = self
            .catalog
            .tables_on(&server.name)
            .filter_map(|id| self.catalog.table(id).ok())
            .filter(|table| self.catalog.backing(table).id == table.id);
        let mut offered: Vec<_> = own
            .filter_map(|table| {
                table
                    .foreign
                    .as_ref()
                    .filter(|it| it.remote_schema == schema)
                    .map(|it| offer(table, &it.remote_name, Some(table.id)))
            })
            .collect();
        if offered.is_empty() && self.catalog.schema_id(schema).is_none() {
            bail!(FDW_SCHEMA_NOT_FOUND, "schema \"{schema}\" is not present on foreign server \"{}\"", server.name);
        } else if offered.is_empty() {
            let local = self
                .catalog
                .relations_in(schema)
                .filter_map(|it| if let Relation::Table(table) = it { Some(table) } else { None });
            offered.extend(
                local
                    .filter(|table| !self.catalog.reads_a_shard(table))
                    .map(|table| offer(table, &table.name, (!server.points_back()).then_some(table.id))),
            );
        }
        Ok(offered)
    }

    async fn real_tables(&mut self, server: &Rc<Server>, schema: &str) -> Result<Vec<Offered>> {
        let (rows, mut offered) = (self.remote_columns(server, schema).await?, Vec::new());
        for rows in rows.chunk_by(|a, b| a[0] == b[0]) {
            let [Value::Text(name), is_partition, ..] = &rows[0] else { continue };
            let columns = rows.iter().filter_map(|row| self.imported_column(name, row)).collect();
            offered.push(Offered {
                name: name.clone(),
                is_partition: *is_partition == Value::Bool(true),
                columns,
                source: None,
            });
        }
        Ok(offered)
    }

    async fn remote_columns(&self, server: &Rc<Server>, schema: &str) -> Result<Vec<[Value; 5]>> {
        let sql = format!("{COLUMNS} WHERE n.nspname = {} ORDER BY c.relname, a.attnum", quote_literal(schema));
        let (mut rows, mut memory) = (Vec::new(), self.executor.memory().reservation());
        let mut take = |batch: Batch| {
            rows.extend((0..batch.rows).map(|row| std::array::from_fn(|column| batch.columns[column].value(row))));
            memory.grow(batch.bytes() + (batch.rows * size_of::<[Value; 5]>()) as u64)
        };
        self.executor.shards().query(server, sql, &COLUMN_TYPES, &mut take).await?;
        if rows.is_empty() {
            bail!(FDW_SCHEMA_NOT_FOUND, "schema \"{schema}\" is not present on foreign server \"{}\"", server.name);
        }
        Ok(rows)
    }

    fn imported_column(&mut self, table: &str, row: &[Value; 5]) -> Option<TableColumn> {
        let [.., Value::Text(name), not_null, Value::Text(remote_type)] = row else { return None };
        let ty = local_type(remote_type).unwrap_or_else(|| {
            self.notices
                .push(format!("column \"{name}\" of \"{table}\" is opaque, since fanin has no type {remote_type}: only its server compares it"));
            Type::Text
        });
        let (not_null, column_name) = (*not_null == Value::Bool(true), Some(name.clone()));
        Some(TableColumn { not_null, column_name, ..TableColumn::new(name, ty) })
    }
}

/// Reads one of PostgreSQL's own types as `format_type` writes it.
fn local_type(written: &str) -> Option<Type> {
    let name = fanin_syntax::parse_type(written).ok().filter(|ty| ty.name.schema.is_none())?;
    let ty = Type::named(&name.name.text, &crate::sql::type_parameters(&name))
        .ok()
        .filter(|ty| ty.kind() != Kind::Opaque)?;
    Some(if name.is_array { ty.array() } else { ty })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn remote_types_are_matched_whole() {
        assert_eq!(local_type("timestamp(3) with time zone"), Type::named("timestamptz", &[3]).ok());
        assert_eq!(local_type("interval(2)"), Type::named("interval", &[2]).ok());
        assert_eq!(local_type("numeric(15,2)"), Some(Type::Numeric(Some((15, 2)))));
        assert_eq!(local_type("numeric(3,-2)"), Type::named("numeric", &[3, -2]).ok());
        for other in ["tsvector", "inet[]", "public.text"] {
            assert_eq!(local_type(other), None, "{other}");
        }
    }
}
