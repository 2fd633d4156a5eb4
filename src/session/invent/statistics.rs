//! Reads the calls with which a dump restores the planner's statistics.

use fanin_syntax::lexer::{Kind, tokens};
use litemap::LiteMap;

use crate::catalog::{Catalog, ColumnStatistics, ObjectId, Relation};
use crate::types::{Array, Formats, Type, Value};

/// Of the tables that had rows when they were dumped.
#[derive(Clone, Default)]
pub struct DumpedStatistics {
    pub(super) tables: LiteMap<ObjectId, DumpedTable>,
}

#[derive(Clone)]
pub struct DumpedTable {
    pub rows: f64,
    pub columns: LiteMap<String, ColumnStatistics>,
}

impl DumpedStatistics {
    /// The call's arguments are strings: a name, and then its value. What cannot be read is passed over.
    pub fn note(&mut self, call: &str, catalog: &Catalog) -> Option<()> {
        let strings = tokens(call).filter(|(token, _)| token.kind == Kind::String);
        let strings: Vec<String> = strings
            .filter_map(|(_, text)| Some(text.strip_prefix('\'')?.strip_suffix('\'')?.replace("''", "'")))
            .collect();
        let text = |name: &str| strings.chunks_exact(2).find(|pair| pair[0] == name).map(|pair| pair[1].as_str());
        let number = |name: &str| text(name)?.parse::<f64>().ok().filter(|number| number.is_finite());
        let Relation::Table(table) = catalog.relation(text("schemaname")?, text("relname")?)? else { return None };
        if table.partitioning.is_some() || table.foreign.is_some() || text("inherited") == Some("t") {
            return None;
        }
        let Some(name) = text("attname") else {
            let rows = number("reltuples").filter(|rows| (1.0..=1e15).contains(rows))?;
            return self.tables.insert(table.id, DumpedTable { rows, columns: LiteMap::new() }).map(drop);
        };
        let ty = table.columns[table.position(name)?].ty;
        let list = |name: &str, ty: Type| {
            let array = text(name).and_then(|text| Array::parse(text, ty, &Formats::default()).ok());
            array.map_or(Vec::new(), |array| array.elements).into_iter().filter(|value| !value.is_null())
        };
        let frequencies =
            list("most_common_freqs", Type::Float8).map(|it| if let Value::Float(it) = it { it } else { 0.0 });
        let column = ColumnStatistics {
            null_fraction: number("null_frac")?,
            width: number("avg_width")? as u32,
            distinct: number("n_distinct")?,
            most_common: list("most_common_vals", ty).zip(frequencies).collect(),
            histogram: list("histogram_bounds", ty).collect(),
            correlation: number("correlation").unwrap_or(0.0),
        };
        self.tables.get_mut(&table.id)?.columns.insert(name.into(), column).map(drop)
    }

    /// Whether the dump described tables with rows, and brought none.
    pub fn lack_rows(&self, catalog: &Catalog) -> bool {
        let is_empty = |id: &ObjectId| catalog.table(*id).is_ok_and(|table| table.heap.groups.is_empty());
        !self.tables.is_empty() && self.tables.keys().all(is_empty)
    }
}
