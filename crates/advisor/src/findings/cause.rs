//! Why a statement is slower on a layout than on one machine, and what would help.

use fanin_model::format::counted;
use fanin_model::{PlanNode, Record};

use crate::Protocol;
use crate::advice::Cell;
use crate::layout::Place;
use crate::schema::{Column, Families, Schema};
use crate::search::access::Access;
use crate::search::estimate::pieces;
use crate::trial::measure::{rows_moved, servers};

/// A statement is slower from this ratio on.
const SLOWER: f64 = 1.1;
/// A table is worth copying if the one that it is joined to has so many times its size.
const MUCH_LARGER: f64 = 3.0;

pub struct Examiner<'a> {
    pub schema: &'a Schema,
    pub families: &'a Families,
    pub places: &'a [Place],
    pub protocol: Protocol,
}

struct Finding {
    cause: String,
    change: String,
    /// The table that `change` wants copied.
    copy: Option<usize>,
}

impl Examiner<'_> {
    /// With the table that it would help to copy, if there is one.
    pub fn cell(&self, access: &Access, alone: &Record, record: &Record) -> (Cell, Option<usize>) {
        let (ms, shards, rows_moved) = (record.elapsed_ms, servers(record).count(), rows_moved(record));
        let mut cell = Cell { ms, ratio: ms / alone.elapsed_ms.max(1e-6), shards, rows_moved, ..Cell::default() };
        if cell.ratio < SLOWER {
            return (cell, None);
        }
        let found = (self.write_to_copies(access, shards).or_else(|| self.scattered_join(access, &cell)))
            .or_else(|| self.fan_out(access, shards))
            .or_else(|| pull(record, &cell))
            .or_else(|| lost_workers(alone, record));
        cell.only_travels = found.is_none() && shards > 0;
        let Finding { cause, change, copy } = found.unwrap_or_else(|| self.travel(record, &cell));
        (Cell { cause: Some(cause), change: Some(change), ..cell }, copy)
    }

    fn table(&self, table: usize) -> String {
        format!("`{}`", self.schema.tables[table].sql)
    }

    fn column(&self, column: Column) -> String {
        format!("`{}`", self.schema.summary(column).sql)
    }

    fn write_to_copies(&self, access: &Access, shards: usize) -> Option<Finding> {
        let table = self.table(*access.written_tables.iter().find(|table| self.places[**table] == Place::Reference)?);
        Some(Finding {
            cause: format!(
                "{table} is a reference table, so the write goes to all {shards} copies and commits in two phases."
            ),
            change: format!("If {table} changes often, distribute it or keep it on the coordinator."),
            copy: None,
        })
    }

    /// Two tables whose matching rows are on different machines.
    fn scattered_join(&self, access: &Access, cell: &Cell) -> Option<Finding> {
        let (schema, pieces) = (self.schema, pieces(access, self.schema, self.places));
        let piece = |scan: usize| pieces.iter().position(|piece| piece.scans.contains(&scan));
        let is_copied =
            |column: Column| self.places[column.table] == Place::Reference && self.protocol == Protocol::Pipelined;
        let is_scattered =
            |[a, b]: &[(usize, Column); 2]| piece(a.0) != piece(b.0) && !is_copied(a.1) && !is_copied(b.1);
        // The planner drops a join's condition where it can give both sides a constant.
        let constants =
            || access.scans.iter().enumerate().flat_map(|(at, scan)| scan.equal.iter().map(move |it| (at, it)));
        let pairs =
            constants().flat_map(|a| constants().map(move |b| (a, b))).filter(|(a, b)| a.0 < b.0 && a.1.1 == b.1.1);
        let implied = pairs.map(|(a, b)| [(a.0, a.1.0), (b.0, b.1.0)]);
        let is_read = |scan: usize| !access.scans[scan].is_insert;
        let implied =
            implied.filter(|[a, b]| is_read(a.0) && is_read(b.0) && self.families.of(a.1) == self.families.of(b.1));
        let [(_, mut small), (_, mut large)] = access.joins.iter().copied().chain(implied).find(is_scattered)?;
        if schema.bytes(small.table) > schema.bytes(large.table) {
            (small, large) = (large, small);
        }
        let (one, other, mut copy) = (self.table(small.table), self.table(large.table), None);
        let is_worth_copying = MUCH_LARGER * schema.bytes(small.table) < schema.bytes(large.table)
            && schema.tables[small.table].kind == "table";
        let change = match (self.places[small.table].key(), self.places[large.table].key()) {
            (Some(a), Some(b)) if self.families.of(a) == self.families.of(b) && !schema.have_one_type(a, b) => {
                format!(
                    "Give {} of {one} and {} of {other} one type, so that the tables are co-located.",
                    self.column(a),
                    self.column(b)
                )
            }
            (Some(a), Some(b)) if self.families.of(a) == self.families.of(b) && (a, b) != (small, large) => {
                let keys = if self.column(a) == self.column(b) {
                    self.column(a)
                } else {
                    format!("{} = {}", self.column(a), self.column(b))
                };
                format!("Add {keys} to this join, if matching rows always share it.")
            }
            (_, Some(_)) if is_worth_copying && self.protocol == Protocol::Pipelined => {
                copy = Some(small.table);
                format!("Make {one} a reference table.")
            }
            (Some(key), _) if schema.columns(large.table).all(|it| self.families.of(it) != self.families.of(key)) => {
                format!("Give {other} a column {}, distribute it by that, and add it to this join.", self.column(key))
            }
            _ => format!("Distribute {one} by {} and {other} by {}.", self.column(small), self.column(large)),
        };
        let (rows, shards) = (counted(cell.rows_moved, "row"), counted(cell.shards as u64, "shard"));
        Some(Finding {
            cause: format!(
                "The rows of {one} and {other} that match may be on different machines, so it moves {rows} and asks {shards}."
            ),
            change,
            copy,
        })
    }

    fn fan_out(&self, access: &Access, shards: usize) -> Option<Finding> {
        let piece = pieces(access, self.schema, self.places)
            .into_iter()
            .find(|piece| !piece.is_pinned)
            .filter(|_| shards > 1)?;
        let scan = &access.scans[*piece.scans.iter().min()?];
        let (table, key) = (self.table(scan.table), self.places[scan.table].key()?);
        let name = self.column(key);
        let (cause, change) = match (scan.listed.contains(&key), scan.equal.first()) {
            (true, _) => {
                (format!("Its values of {name} are on {shards} shards."), format!("Ask for one {name} at a time."))
            }
            (_, other) => (
                format!("It does not say which {name} of {table} it wants, so it asks {shards} shards."),
                other.map_or(format!("Add {name} to its WHERE, if one is enough."), |(column, _)| {
                    format!("Add {name} to its WHERE, or keep a table that gives it for each {}.", self.column(*column))
                }),
            ),
        };
        Some(Finding { cause, change, copy: None })
    }

    fn travel(&self, record: &Record, cell: &Cell) -> Finding {
        let trips = counted(record.trace.as_ref().map_or(0, |trace| trace.round_trips), "round trip");
        let (cause, change) = match (cell.shards, self.protocol) {
            (0, _) => ("It stays on the coordinator, but gets another plan.".into(), "Compare the two plans."),
            (_, Protocol::Postgres) => (
                format!("It goes only where it must, in {trips}."),
                "A protocol that pipelines, as Citus’s does, takes fewer.",
            ),
            _ => (
                format!("It goes only where it must, in {trips}."),
                "Only a shorter round trip, or fewer statements, would help.",
            ),
        };
        Finding { cause, change: change.into(), copy: None }
    }
}

/// Many more rows come from the shards than the statement returns.
fn pull(record: &Record, cell: &Cell) -> Option<Finding> {
    let fetched = |node: &&PlanNode| node.node_type == "Foreign Scan";
    let rows = |node: &PlanNode| node.actual.as_ref().map_or(0, |actual| actual.rows + actual.rows_removed);
    let is_pull = record.nodes().into_iter().filter(fetched).map(rows).sum::<u64>()
        > 20 + 2 * cell.shards as u64 * record.row_count;
    let step =
        record.nodes().into_iter().rfind(|node| !node.children.is_empty() && !node.node_type.ends_with("Append"));
    is_pull.then(|| Finding {
        cause: format!(
            "The coordinator makes its {}, and fetches {} for that.",
            step.map_or("filter", |node| &node.title),
            counted(cell.rows_moved, "row")
        ),
        change: "Its plan says why no shard could, and what to write instead.".into(),
        copy: None,
    })
}

fn lost_workers(alone: &Record, record: &Record) -> Option<Finding> {
    let is_parallel = |record: &Record| record.nodes().iter().any(|node| node.node_type.starts_with("Gather"));
    (is_parallel(alone) && !is_parallel(record)).then(|| Finding {
        cause: "One machine gives it parallel workers, and a shard does not.".into(),
        change: "Add an index for it, or take a key that spreads the rows that it reads.".into(),
        copy: None,
    })
}
