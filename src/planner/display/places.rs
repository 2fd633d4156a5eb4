//! Which parts of the statement's text each node of a plan carries out.
//!
//! A path remembers the clause for which it was made. Conditions are different, since the planner splits, copies and
//! moves them. But columns keep their ids wherever they go, so a condition is known by the columns that it reads.

use std::collections::BTreeSet;

use fanin_syntax::Span;

use litemap::LiteMap;

use crate::expr::{ColumnId, Expr};
use crate::plan::{Operation, Plan};
use crate::planner::Planned;
use crate::types::sort_by;

impl Planned {
    /// By node id, and each in the order of the text.
    pub fn places(&self) -> Vec<Vec<Span>> {
        let mut conditions = LiteMap::<_, Vec<Span>>::new();
        self.conditions
            .iter()
            .for_each(|condition| conditions.entry(&condition.columns).or_default().extend(condition.places));
        let places_of = |node: &Plan| {
            let note = &self.notes[node.id as usize];
            let sources = note.ranks.iter().chain(note.parent.iter().map(|(rank, _)| rank));
            let clauses = sources.filter_map(|(source, _)| self.origins.scans.get(source)).chain(&note.places);
            let mut places: Vec<Span> = clauses.flat_map(|places| places.iter().copied()).collect();
            for columns in tested_columns(node).into_iter().chain(note.index_conditions.iter().map(Expr::columns)) {
                places.extend(conditions.get(&columns).into_iter().flatten());
            }
            // A shard tests whatever reads only its own tables.
            let remote: BTreeSet<_> = note.table_columns.iter().flatten().copied().collect();
            let sent = conditions.iter().filter(|(columns, _)| !columns.is_empty() && columns.is_subset(&remote));
            places.extend(sent.take(if remote.is_empty() { 0 } else { usize::MAX }).flat_map(|(_, places)| places));
            places.retain(|span| !span.is_empty());
            sort_by(&mut places, Ord::cmp);
            places.dedup();
            places
        };
        self.root.nodes().into_iter().map(places_of).collect()
    }
}

/// For each condition that a node tests, the columns that it reads.
fn tested_columns(node: &Plan) -> Vec<BTreeSet<ColumnId>> {
    let mut tested: Vec<_> = node.filter.iter().map(Expr::columns).collect();
    match &node.operation {
        Operation::HashJoin(join) | Operation::MergeJoin(join) | Operation::NestedLoop { join, .. } => {
            tested.extend(join.keys.iter().map(|key| &key.outer.columns() | &key.inner.columns()));
            tested.extend(join.condition.iter().map(Expr::columns));
        }
        Operation::Result { one_time_filter } => tested.extend(one_time_filter.iter().map(Expr::columns)),
        _ => {}
    }
    tested
}
