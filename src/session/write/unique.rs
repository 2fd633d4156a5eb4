//! Unique keys. Each row group keeps its keys' hashes in order, so a new row costs a binary search for each group.

use std::rc::Rc;

use super::check::describe;
use crate::batch::{Batch, NO_ROW, partition_hashes};
use crate::catalog::{Index, ObjectId, Table};
use crate::exec::Executor;
use crate::expr::{Expr, quote_ident, syntax_call};
use crate::kernel::{KeyTable, Order, compare_rows};
use crate::runtime::Work;
use crate::storage::{ComputedKey, GROUP_ROWS, KeyRows, RowGroup};
use crate::types::{Result, Type};

/// An entry holds a row's number in its low bits, and the rest of its hash above.
const ROW_BITS: u32 = GROUP_ROWS.ilog2();

fn row_of(entry: u64) -> usize {
    (entry % (1 << ROW_BITS)) as usize
}

fn hash_of(entry: u64) -> u64 {
    entry >> ROW_BITS
}

/// How to get a key from the rows of a table.
pub struct Key {
    /// Positions in the table, or else among the computed keys.
    columns: Vec<usize>,
    computed: Option<ComputedKey>,
    pub types: Vec<Type>,
    orders: Vec<Order>,
}

/// The rows of one group that have wanted keys, and for each the number of that key.
pub struct Found {
    pub table: ObjectId,
    pub group: Rc<RowGroup>,
    pub rows: Vec<u32>,
    pub wanted: Vec<u32>,
}

/// A group that holds the keys of another's rows, and which rows those are if that is not plain.
type Keyed = (Rc<RowGroup>, Option<Rc<KeyRows>>);

impl Key {
    pub fn new(keys: Vec<Expr>, predicate: Option<Expr>) -> Key {
        let (types, index): (Vec<_>, _) =
            (keys.iter().map(Expr::ty).collect(), Index { keys, predicate, ..Index::default() });
        let columns = index.columns().unwrap_or_else(|| (0..types.len()).collect());
        Key {
            orders: types.iter().map(|ty| Order::ascending(*ty)).collect(),
            types,
            columns,
            computed: index.computed(),
        }
    }

    /// Under NULLS NOT DISTINCT the key is one record, in which a NULL equals a NULL.
    pub fn of(index: &Index) -> Result<Key> {
        let whole = || {
            Type::record(index.keys.iter().map(|key| (String::new(), key.ty())).collect())
                .map(|ty| vec![syntax_call("RECORD", index.keys.clone(), ty)])
        };
        Ok(Key::new(if index.nulls_equal { whole()? } else { index.keys.clone() }, index.predicate.clone()))
    }

    /// The keys of some rows, and the numbers of those rows.
    pub fn evaluate(&self, batch: &Batch) -> Result<(Batch, Vec<u32>)> {
        match &self.computed {
            Some(key) => key.evaluate(batch).map(|rows| (rows.keys.batch.clone(), rows.sources)),
            None => Ok((batch.project(&self.columns), (0..batch.rows as u32).collect())),
        }
    }

    fn keyed(&self, group: &Rc<RowGroup>) -> Result<Keyed> {
        let rows = self.computed.as_ref().map(|key| key.of(group)).transpose()?;
        Ok((rows.as_ref().map_or(group, |rows| &rows.keys).clone(), rows))
    }

    /// The sorted entries of at most a group's worth of keys. A key with a NULL equals no other, and has no entry.
    fn entries(&self, keys: &Batch) -> Vec<u64> {
        let hashes = partition_hashes(&keys.columns, &self.types).into_iter().enumerate();
        let complete = hashes.filter(|(row, _)| !keys.columns.iter().any(|column| column.is_null(*row)));
        let mut entries: Vec<_> = complete.map(|(row, hash)| hash << ROW_BITS | row as u64).collect();
        entries.sort_unstable();
        entries
    }

    fn stored_entries(&self, keyed: &RowGroup) -> Rc<[u64]> {
        let mut cache = keyed.cache.key_hashes.borrow_mut();
        cache
            .entry(self.columns.clone())
            .or_insert_with(|| self.entries(&keyed.batch.project(&self.columns)).into())
            .clone()
    }

    /// Whether two keys are the same.
    pub fn equal(&self, (left, row): (&Batch, usize), (right, other): (&Batch, usize)) -> bool {
        compare_rows(&self.orders, &left.columns, row, &right.columns, other).is_eq()
    }

    /// A table's rows that have any of at most a group's worth of keys.
    pub fn find(&self, table: &Table, keys: &Batch) -> Result<Vec<Found>> {
        let (entries, mut found) = (self.entries(keys), Vec::new());
        for group in &table.heap.groups {
            let (keyed, mut pairs) = (self.keyed(group)?, Vec::new());
            let (stored, own) = (self.stored_entries(&keyed.0), keyed.0.batch.project(&self.columns));
            same_hashes(&entries, &stored, &mut |ours, theirs| {
                let (wanted, row) = (row_of(entries[ours]), row_of(stored[theirs]));
                pairs.extend(self.equal((keys, wanted), (&own, row)).then_some((row as u32, wanted as u32)));
            });
            found.extend(Found::new(table, group, &keyed, pairs));
        }
        Ok(found)
    }

    /// The same for any number of distinct keys. For many, one pass over the table is quicker than a search for each.
    pub async fn find_distinct(&self, table: &Table, keys: &Batch, executor: &Executor) -> Result<Vec<Found>> {
        executor.pacer().charge(Work::HashProbe, keys.rows as u64);
        if keys.rows <= GROUP_ROWS / 32 {
            return self.find(table, keys);
        }
        let (mut wanted, mut found, mut memory) =
            (KeyTable::new(&self.types), Vec::new(), executor.memory().reservation());
        wanted.insert(&keys.columns, keys.rows);
        memory.grow(wanted.bytes())?;
        for group in &table.heap.groups {
            let keyed = self.keyed(group)?;
            let numbers = wanted.find(&keyed.0.batch.project(&self.columns).columns, keyed.0.batch.rows);
            found.extend(Found::new(
                table,
                group,
                &keyed,
                (0..).zip(numbers).filter(|(_, number)| *number != NO_ROW).collect(),
            ));
            executor.pacer().pause().await;
        }
        Ok(found)
    }
}

impl Found {
    fn new(table: &Table, group: &Rc<RowGroup>, (_, computed): &Keyed, pairs: Vec<(u32, u32)>) -> Option<Found> {
        let (rows, wanted): (Vec<_>, _) = pairs
            .into_iter()
            .map(|(row, wanted)| (computed.as_ref().map_or(row, |it| it.sources[row as usize]), wanted))
            .unzip();
        (!rows.is_empty()).then(|| Found { table: table.id, group: group.clone(), rows, wanted })
    }
}

/// Calls `found` with the positions of each two entries that have one hash. It searches the longer list.
fn same_hashes(left: &[u64], right: &[u64], found: &mut dyn FnMut(usize, usize)) {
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

/// Computes an index's keys for added rows, which may fail. If it is unique, gives a key that another row has too, as
/// errors show it: `(a, b)=(1, 2)`.
pub async fn check_added(
    table: &Table,
    index: &Index,
    existing: &[Rc<RowGroup>],
    added: &[Rc<RowGroup>],
    executor: &Executor,
) -> Result<Option<String>> {
    if !(index.unique || index.is_btree && index.columns().is_none()) {
        return Ok(None);
    }
    let (key, pacer) = (Key::of(index)?, executor.pacer());
    let keyed =
        |groups: &[Rc<RowGroup>]| groups.iter().map(|group| Ok(key.keyed(group)?.0)).collect::<Result<Vec<_>>>();
    let (added, existing) = (keyed(added)?, if index.unique { keyed(existing)? } else { return Ok(None) });
    let keys: Vec<_> = added.iter().chain(&existing).map(|group| group.batch.project(&key.columns)).collect();
    let added_rows: u64 = added.iter().map(|group| group.batch.rows as u64).sum();
    let mut memory = executor.memory().reservation();
    memory.grow(8 * added_rows)?;
    pacer.charge(Work::HashInsert, added_rows);
    let mut entries = Vec::new();
    for group in added.iter().chain(&existing) {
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
        let row = |position: usize| (&keys[fresh[position].1], row_of(fresh[position].0));
        let hashes: Vec<_> = fresh.iter().map(|(entry, _)| *entry).collect();
        let mut duplicate = (1..fresh.len()).find(|&later| {
            let mut alike = (0..later).rev().take_while(|earlier| hash_of(hashes[*earlier]) == hash_of(hashes[later]));
            alike.any(|earlier| key.equal(row(later), row(earlier)))
        });
        for (number, group) in keys.iter().enumerate().skip(added.len()) {
            let stored = in_round(number);
            same_hashes(&hashes, stored, &mut |ours, theirs| {
                if duplicate.is_none() && key.equal(row(ours), (group, row_of(stored[theirs]))) {
                    duplicate = Some(ours);
                }
            });
        }
        if let Some((batch, row)) = duplicate.map(row) {
            let names: Vec<_> = index
                .keys
                .iter()
                .map(|key| key.explain(&|id| quote_ident(&table.columns[id.0 as usize].name)))
                .collect();
            return Ok(Some(format!("({})={}", names.join(", "), describe(&batch.columns, key.types.clone(), row))));
        }
        pacer.pause().await;
    }
    Ok(None)
}
