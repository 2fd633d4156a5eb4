//! Unique keys. Each row group keeps its keys' hashes in order, so a new row costs a binary search for each group.

use std::rc::Rc;

use super::check::describe;
use crate::batch::{Batch, partition_hashes};
use crate::catalog::{Index, Table};
use crate::exec::Executor;
use crate::expr::quote_ident;
use crate::kernel::{Order, compare_rows};
use crate::runtime::Work;
use crate::storage::{GROUP_ROWS, RowGroup};
use crate::types::{Result, Type};

/// An entry holds a row's number in its low bits, and the rest of its hash above.
const ROW_BITS: u32 = GROUP_ROWS.ilog2();

pub fn row_of(entry: u64) -> usize {
    (entry % (1 << ROW_BITS)) as usize
}

fn hash_of(entry: u64) -> u64 {
    entry >> ROW_BITS
}

/// The columns of a key in some table.
pub struct Key {
    pub columns: Vec<usize>,
    pub types: Vec<Type>,
    orders: Vec<Order>,
}

impl Key {
    pub fn new(table: &Table, columns: Vec<usize>) -> Key {
        let types: Vec<_> = columns.iter().map(|column| table.columns[*column].ty).collect();
        Key { orders: types.iter().map(|ty| Order::ascending(*ty)).collect(), types, columns }
    }

    /// The sorted entries of at most a group's rows. A key with a NULL equals no other, and has no entry.
    pub fn entries(&self, batch: &Batch) -> Vec<u64> {
        let key = batch.project(&self.columns).columns;
        let hashes = partition_hashes(&key, &self.types).into_iter().enumerate();
        let complete = hashes.filter(|(row, _)| !key.iter().any(|column| column.is_null(*row)));
        let mut entries: Vec<_> = complete.map(|(row, hash)| hash << ROW_BITS | row as u64).collect();
        entries.sort_unstable();
        entries
    }

    pub fn stored_entries(&self, group: &RowGroup) -> Rc<[u64]> {
        let mut cache = group.cache.key_hashes.borrow_mut();
        cache.entry(self.columns.clone()).or_insert_with(|| self.entries(&group.batch).into()).clone()
    }

    /// Whether two rows have the same key. The second may be of a relative, whose key is `theirs`.
    pub fn equal(&self, (batch, row): (&Batch, usize), theirs: &Key, (other, other_row): (&Batch, usize)) -> bool {
        let (left, right) = (batch.project(&self.columns), other.project(&theirs.columns));
        compare_rows(&self.orders, &left.columns, row, &right.columns, other_row).is_eq()
    }
}

/// Calls `found` with the positions of each two entries that have one hash. It searches the longer list.
pub fn same_hashes(left: &[u64], right: &[u64], found: &mut dyn FnMut(usize, usize)) {
    if left.len() > right.len() {
        return same_hashes(right, left, &mut |theirs, ours| found(ours, theirs));
    }
    for (ours, hash) in left.iter().copied().map(hash_of).enumerate() {
        let first = right.partition_point(|entry| hash_of(*entry) < hash);
        (first..right.len())
            .take_while(|theirs| hash_of(right[*theirs]) == hash)
            .for_each(|theirs| found(ours, theirs));
    }
}

/// A key of an added row that another row has too, as errors show it: `(a, b)=(1, 2)`.
pub async fn find_duplicate(
    table: &Table,
    index: &Index,
    existing: &[Rc<RowGroup>],
    added: &[Rc<RowGroup>],
    executor: &Executor,
) -> Result<Option<String>> {
    let (key, pacer) = (Key::new(table, index.columns.clone()), executor.pacer());
    let added_rows: u64 = added.iter().map(|group| group.batch.rows as u64).sum();
    let mut memory = executor.memory().reservation();
    memory.grow(8 * added_rows)?;
    pacer.charge(Work::HashInsert, added_rows);
    let mut entries = Vec::new();
    for group in added.iter().chain(existing) {
        entries.push(key.stored_entries(group));
        pacer.pause().await;
    }
    // Each round takes one range of hashes from all groups, and so handles about a group's worth of new rows.
    let rounds = added_rows.div_ceil(GROUP_ROWS as u64).max(1);
    for round in 0..rounds {
        let in_round = |number: usize| {
            let start_of = |round: u64| entries[number].partition_point(|entry| ((entry >> 32) * rounds) >> 32 < round);
            &entries[number][start_of(round)..start_of(round + 1)]
        };
        let mut fresh: Vec<_> =
            (0..added.len()).flat_map(|group| in_round(group).iter().map(move |entry| (*entry, group))).collect();
        fresh.sort_unstable();
        let row = |position: usize| (&added[fresh[position].1].batch, row_of(fresh[position].0));
        let hashes: Vec<_> = fresh.iter().map(|(entry, _)| *entry).collect();
        let mut duplicate = (1..fresh.len()).find(|&later| {
            let mut alike = (0..later).rev().take_while(|earlier| hash_of(hashes[*earlier]) == hash_of(hashes[later]));
            alike.any(|earlier| key.equal(row(later), &key, row(earlier)))
        });
        for (number, group) in existing.iter().enumerate() {
            let stored = in_round(added.len() + number);
            same_hashes(&hashes, stored, &mut |ours, theirs| {
                if duplicate.is_none() && key.equal(row(ours), &key, (&group.batch, row_of(stored[theirs]))) {
                    duplicate = Some(ours);
                }
            });
        }
        if let Some((batch, row)) = duplicate.map(row) {
            let names: Vec<_> = key.columns.iter().map(|column| quote_ident(&table.columns[*column].name)).collect();
            return Ok(Some(format!(
                "({})={}",
                names.join(", "),
                describe(&batch.project(&key.columns).columns, key.types.clone(), row)
            )));
        }
        pacer.pause().await;
    }
    Ok(None)
}
