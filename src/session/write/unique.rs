//! Unique keys. Each row group keeps its keys' hashes in order, so a new row costs a binary search for each group.

use std::rc::Rc;

use super::check::describe;
use crate::batch::{Batch, NO_ROW, partition_hashes};
use crate::catalog::{Index, ObjectId, Table};
use crate::exec::Executor;
use crate::expr::{Expr, quote_ident, syntax_call};
use crate::kernel::{KeyTable, Order, compare_rows};
use crate::runtime::Work;
use crate::storage::{ComputedKey, DepotRequest, GROUP_ROWS, Heap, Keeper, KeyRows, RowGroup, Version};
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
    definition: ComputedKey,
    is_computed: bool,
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

/// Each match is the number of a row in a group, and that of the key which it has.
type Matches = Vec<(Rc<RowGroup>, Vec<(u32, u32)>)>;

/// A group's keys, which are its own columns unless they have to be computed.
struct Keyed<'a> {
    group: &'a Rc<RowGroup>,
    computed: Option<Rc<KeyRows>>,
}

impl Keyed<'_> {
    fn keys(&self) -> &RowGroup {
        self.computed.as_ref().map_or(self.group, |computed| &computed.keys)
    }

    /// The row that has the key with this number, unless it is deleted.
    fn row(&self, key: usize) -> Option<u32> {
        Some(self.computed.as_ref().map_or(key as u32, |it| it.sources[key])).filter(|row| self.group.is_live(*row))
    }
}

impl Key {
    pub fn new(keys: Vec<Expr>, predicate: Option<Expr>) -> Key {
        let (types, index): (Vec<_>, _) =
            (keys.iter().map(Expr::ty).collect(), Index { keys, predicate, ..Index::default() });
        let columns = index.columns().unwrap_or_else(|| (0..types.len()).collect());
        Key {
            orders: types.iter().map(|ty| Order::ascending(*ty)).collect(),
            types,
            columns,
            is_computed: index.computed().is_some(),
            definition: ComputedKey { keys: index.keys, predicate: index.predicate },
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
        match self.is_computed {
            true => self.definition.evaluate(batch).map(|rows| (rows.keys.batch.clone(), rows.sources)),
            false => Ok((batch.project(&self.columns), (0..batch.rows as u32).collect())),
        }
    }

    fn keyed<'a>(&self, group: &'a Rc<RowGroup>) -> Result<Keyed<'a>> {
        Ok(Keyed { group, computed: self.is_computed.then(|| self.definition.of(group)).transpose()? })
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

    /// A table's rows that have any of these keys. There may be a group's worth, or any number that `are_distinct`.
    pub async fn find(
        &self,
        table: &Table,
        keys: &Batch,
        are_distinct: bool,
        executor: &Executor,
    ) -> Result<Vec<Found>> {
        let matches = match table.heap.keeper() {
            Some(keeper) => self.find_there(keeper, &table.heap, keys, are_distinct).await?,
            None => self.find_here(&table.heap.groups, keys, are_distinct, executor).await?,
        };
        let found = |(group, pairs): (_, Vec<_>)| {
            let (rows, wanted) = pairs.into_iter().unzip();
            Found { table: table.id, group, rows, wanted }
        };
        Ok(matches.into_iter().map(found).collect())
    }

    async fn find_there(
        &self,
        keeper: &Rc<dyn Keeper>,
        heap: &Heap,
        keys: &Batch,
        are_distinct: bool,
    ) -> Result<Matches> {
        let there = Heap::hand_over(&heap.groups, keeper).await?;
        let request = DepotRequest::Find { key: self.definition.clone(), groups: versions(&there), are_distinct };
        let mut matches = Matches::new();
        let Some(found) = keeper.ask(&request, Some(keys)).await? else { return Ok(matches) };
        for row in 0..found.rows {
            let [place, row, wanted] = [0, 1, 2].map(|column| found.columns[column].int(row) as u32);
            match (matches.last_mut(), &heap.groups[place as usize]) {
                (Some((last, pairs)), group) if last.id == group.id => pairs.push((row, wanted)),
                (_, group) => matches.push((group.clone(), vec![(row, wanted)])),
            }
        }
        Ok(matches)
    }

    /// For many keys, one pass over the table is quicker than a search for each.
    pub async fn find_here(
        &self,
        groups: &[Rc<RowGroup>],
        keys: &Batch,
        are_distinct: bool,
        executor: &Executor,
    ) -> Result<Matches> {
        let (mut matches, mut memory) = (Matches::new(), executor.memory().reservation());
        let mut table = (are_distinct && keys.rows > GROUP_ROWS / 32).then(|| KeyTable::new(&self.types));
        if let Some(table) = &mut table {
            table.insert(&keys.columns, keys.rows);
            memory.grow(table.bytes())?;
        }
        let entries = if table.is_some() { Vec::new() } else { self.entries(keys) };
        for group in groups {
            let (keyed, mut pairs) = (self.keyed(group)?, Vec::new());
            if let Some(table) = &mut table {
                let own = keyed.keys().batch.project(&self.columns);
                let numbers = table.find(&own.columns, own.rows).into_iter().enumerate();
                pairs.extend(
                    numbers.filter(|(_, it)| *it != NO_ROW).filter_map(|(key, it)| Some((keyed.row(key)?, it))),
                );
                executor.pacer().pause().await;
            } else {
                pairs = self.search(&keyed, keys, &entries);
            }
            matches.extend((!pairs.is_empty()).then(|| (group.clone(), pairs)));
        }
        Ok(matches)
    }

    /// `entries` are those of `keys`.
    fn search(&self, keyed: &Keyed, keys: &Batch, entries: &[u64]) -> Vec<(u32, u32)> {
        let (stored, mut own, mut pairs) = (self.stored_entries(keyed.keys()), None, Vec::new());
        same_hashes(entries, &stored, &mut |ours, theirs| {
            let (wanted, key) = (row_of(entries[ours]), row_of(stored[theirs]));
            if self.equal((keys, wanted), (own.get_or_insert_with(|| keyed.keys().batch.project(&self.columns)), key)) {
                pairs.extend(keyed.row(key).map(|row| (row, wanted as u32)));
            }
        });
        pairs
    }

    /// Computes the keys of added rows, which may fail. If they must be unique, gives one that another row has too.
    pub async fn check_here(
        &self,
        is_unique: bool,
        existing: &[Rc<RowGroup>],
        added: &[Rc<RowGroup>],
        executor: &Executor,
    ) -> Result<Option<Batch>> {
        let groups = added.iter().chain(existing.iter().filter(|_| is_unique));
        let (keyed, pacer) = (groups.map(|group| self.keyed(group)).collect::<Result<Vec<_>>>()?, executor.pacer());
        if !is_unique {
            return Ok(None);
        }
        let keys: Vec<_> = keyed.iter().map(|keyed| keyed.keys().batch.project(&self.columns)).collect();
        let added_rows: u64 = keys[..added.len()].iter().map(|keys| keys.rows as u64).sum();
        let mut memory = executor.memory().reservation();
        memory.grow(8 * added_rows)?;
        pacer.charge(Work::HashInsert, added_rows);
        let mut entries = Vec::new();
        for keyed in &keyed {
            entries.push(self.stored_entries(keyed.keys()));
            pacer.pause().await;
        }
        // Each round takes one range of hashes from all groups, and so handles about a group's worth of new rows.
        let rounds = added_rows.div_ceil(GROUP_ROWS as u64).max(1);
        for round in 0..rounds {
            let in_round = |number: usize| {
                let start_of = |round: u64| entries[number].partition_point(|it| ((it >> 32) * rounds) >> 32 < round);
                &entries[number][start_of(round)..start_of(round + 1)]
            };
            let mut fresh: Vec<_> =
                (0..added.len()).flat_map(|group| in_round(group).iter().map(move |entry| (*entry, group))).collect();
            fresh.retain(|(entry, group)| keyed[*group].row(row_of(*entry)).is_some());
            fresh.sort_unstable();
            let row = |position: usize| (&keys[fresh[position].1], row_of(fresh[position].0));
            let hashes: Vec<_> = fresh.iter().map(|(entry, _)| *entry).collect();
            let mut duplicate = (1..fresh.len()).find(|&later| {
                let mut alike = (0..later).rev().take_while(|it| hash_of(hashes[*it]) == hash_of(hashes[later]));
                alike.any(|earlier| self.equal(row(later), row(earlier)))
            });
            for (number, group) in keys.iter().enumerate().skip(added.len()) {
                let stored = in_round(number);
                same_hashes(&hashes, stored, &mut |ours, theirs| {
                    let key = row_of(stored[theirs]);
                    if duplicate.is_none() && keyed[number].row(key).is_some() && self.equal(row(ours), (group, key)) {
                        duplicate = Some(ours);
                    }
                });
            }
            if let Some((batch, row)) = duplicate.map(row) {
                return Ok(Some(batch.slice(row, 1)));
            }
            pacer.pause().await;
        }
        Ok(None)
    }
}

fn versions(heap: &Heap) -> Vec<Version> {
    heap.groups.iter().filter_map(|group| group.version()).collect()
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

/// Tests added rows against an index, where the table's rows are held. Gives a key that is not unique, as errors show
/// it: `(a, b)=(1, 2)`.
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
    let key = Key::of(index)?;
    let duplicate = match table.heap.keeper() {
        None => key.check_here(index.unique, existing, added, executor).await?,
        Some(keeper) => {
            let there = [Heap::hand_over(existing, keeper).await?, Heap::hand_over(added, keeper).await?];
            let (key, [existing, added]) = (key.definition.clone(), there.each_ref().map(versions));
            keeper.ask(&DepotRequest::Check { key, is_unique: index.unique, existing, added }, None).await?
        }
    };
    Ok(duplicate.map(|duplicate| {
        let name = |key: &Expr| key.explain(&|id| quote_ident(&table.columns[id.0 as usize].name));
        let names: Vec<_> = index.keys.iter().map(name).collect();
        format!("({})={}", names.join(", "), describe(&duplicate.columns, key.types.clone(), 0))
    }))
}
