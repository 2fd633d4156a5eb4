//! What `fanin.trace_rows` adds to a query's record: each row's way through the plan, and where small tables' rows live.

use std::rc::Rc;

use crate::batch::Batch;
use crate::catalog::{Catalog, Table};
use crate::exec::{LoggedRow, MOST_STEPS};
use crate::model::rows::{Row, RowStep, RowTrace, SmallTable, TablePart};
use crate::plan::Plan;
use crate::types::{Formats, Type};

const MOST_TABLES: usize = 4;
const MOST_ROWS: u64 = 60;
const MOST_PARTS: usize = 16;

pub fn row_trace(log: &[LoggedRow], plan: &Plan, catalog: &Catalog, formats: &Formats) -> RowTrace {
    let nodes = plan.nodes();
    let step = |logged: &LoggedRow| {
        let node = nodes.iter().find(|node| node.id == logged.node)?;
        let types: Vec<_> = match logged.is_dropped {
            true => node.columns.iter().map(|(_, ty)| *ty).collect(),
            false => node.output.iter().map(|(_, expr)| expr.ty()).collect(),
        };
        Some(RowStep { node: node.id as _, row: text(&logged.row, 0, &types, formats), is_dropped: logged.is_dropped })
    };
    let tables = catalog.tables().filter(|table| table.parent.is_none());
    RowTrace {
        steps: log.iter().take(MOST_STEPS).filter_map(step).collect(),
        is_cut: log.len() > MOST_STEPS,
        tables: tables.filter_map(|table| small_table(table, catalog, formats)).take(MOST_TABLES).collect(),
    }
}

/// `None` if it is empty or large, or if its rows are in another process.
fn small_table(table: &Rc<Table>, catalog: &Catalog, formats: &Formats) -> Option<SmallTable> {
    let holders = catalog.holders(table);
    let is_here = |holder: &&Rc<Table>| !catalog.is_real(holder) && holder.heap.keeper().is_none();
    let rows: u64 = holders.iter().map(|holder| holder.heap.rows()).sum();
    if !(1..=MOST_ROWS).contains(&rows) || holders.len() > MOST_PARTS || !holders.iter().all(is_here) {
        return None;
    }
    let part = |leaf: &Rc<Table>| {
        let mut rows = Vec::new();
        for holder in catalog.holders(leaf) {
            let types: Vec<_> = holder.columns.iter().map(|column| column.ty).collect();
            for batch in holder.heap.groups.iter().map(|group| group.live()) {
                rows.extend((0..batch.rows).map(|row| text(&batch, row, &types, formats)));
            }
        }
        TablePart { name: leaf.name.clone(), server: leaf.foreign.as_ref().map(|foreign| foreign.server.clone()), rows }
    };
    Some(SmallTable {
        name: table.name.clone(),
        columns: table.columns.iter().map(|column| column.name.clone()).collect(),
        parts: catalog.family(table).into_iter().filter(|member| member.partitioning.is_none()).map(part).collect(),
    })
}

fn text(batch: &Batch, row: usize, types: &[Type], formats: &Formats) -> Row {
    batch.columns.iter().zip(types).map(|(column, ty)| column.to_text(row, *ty, formats)).collect()
}
