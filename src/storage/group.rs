//! A row group: some thousands of rows that never change, and the marks of those that have been deleted.

use std::cell::{Cell, OnceCell, RefCell};
use std::ops::RangeInclusive;
use std::rc::Rc;

use arrow_buffer::BooleanBuffer;
use litemap::LiteMap;

use super::{ComputedKey, Deposit, DepotRequest, Keeper, KeyRows, Version, footprint};
use crate::batch::{Batch, Column, pack_slice};
use crate::types::Result;

/// The most rows in a group, which is the unit that a worker is given and a shard is sent.
pub const GROUP_ROWS: usize = 32_768;

/// A group stops growing at this size, so that wide rows do not make huge messages.
pub(super) const GROUP_BYTES: u64 = 16 << 20;

#[derive(Clone, Debug)]
pub struct RowGroup {
    /// Never reused within a database, and the same on every run of a script.
    pub id: u64,
    /// The id that it had before any of its rows were marked. All such versions share one batch and one cache.
    pub origin: u64,
    /// With the deleted rows. It has no columns if they are in a [`Deposit`].
    pub batch: Batch,
    /// Row numbers, in ascending order.
    pub deleted: Vec<u32>,
    pub cache: Rc<GroupCache>,
    pub deposit: Option<Rc<Deposit>>,
    bytes: u64,
}

/// What is worked out from a group's rows when it is first needed. The keys are column positions.
#[derive(Debug, Default)]
pub struct GroupCache {
    /// Row numbers sorted by these columns: the group's part of an index.
    pub orders: RefCell<LiteMap<Vec<usize>, Rc<[u32]>>>,
    /// Sorted hashes of a unique key, each with its row number in the low bits.
    pub key_hashes: RefCell<LiteMap<Vec<usize>, Rc<[u64]>>>,
    pub(super) computed: RefCell<Vec<(ComputedKey, Rc<KeyRows>)>>,
    pages: OnceCell<f64>,
    ranges: RefCell<LiteMap<usize, RangeInclusive<i64>>>,
}

impl RowGroup {
    pub fn new(id: u64, batch: Batch) -> RowGroup {
        let (deleted, cache, deposit) = Default::default();
        RowGroup { id, origin: id, bytes: batch.bytes(), batch, deleted, cache, deposit }
    }

    /// Another version of the same rows, in which these are the deleted ones.
    pub fn marked(&self, id: u64, deleted: Vec<u32>) -> RowGroup {
        RowGroup { id, deleted, ..self.clone() }
    }

    /// How many are not deleted.
    pub fn rows(&self) -> usize {
        self.batch.rows - self.deleted.len()
    }

    /// Wherever they are held.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// The heap pages that its rows would fill in PostgreSQL.
    pub fn pages(&self) -> f64 {
        let whole = *self.cache.pages.get_or_init(|| footprint::pages(&self.batch));
        if self.deleted.is_empty() { whole } else { whole * self.rows() as f64 / self.batch.rows as f64 }
    }

    /// The least and the greatest value in a column of integers, dates or timestamps. It is empty if all are NULL.
    pub fn range(&self, position: usize) -> RangeInclusive<i64> {
        fn ends<T: Copy + Ord + Into<i64>>(values: &[T]) -> Option<RangeInclusive<i64>> {
            Some(values.iter().copied().reduce(T::min)?.into()..=values.iter().copied().reduce(T::max)?.into())
        }
        let find = || {
            match self.batch.columns[position].without_nulls() {
                Column::Int32(array) => ends(array.values()),
                Column::Int64(array) => ends(array.values()),
                _ => Some(i64::MIN..=i64::MAX),
            }
            .unwrap_or(RangeInclusive::new(i64::MAX, i64::MIN))
        };
        self.cache.ranges.borrow_mut().entry(position).or_insert_with(find).clone()
    }

    pub fn is_live(&self, row: u32) -> bool {
        self.deleted.binary_search(&row).is_err()
    }

    /// A bit for each row of a stretch that is not deleted. `None` if that is all of them.
    pub fn live_among(&self, start: usize, end: usize) -> Option<BooleanBuffer> {
        let deleted = self.deleted_among(start, end);
        let mut is_live = deleted.first().map(|_| vec![true; end - start])?;
        deleted.iter().for_each(|row| is_live[*row as usize - start] = false);
        Some(pack_slice(&is_live, |is_live| is_live))
    }

    fn deleted_among(&self, start: usize, end: usize) -> &[u32] {
        let before = |row: usize| self.deleted.partition_point(|deleted| (*deleted as usize) < row);
        &self.deleted[before(start)..before(end)]
    }

    /// A stretch of its rows, as a group of its own.
    pub fn slice(&self, id: u64, start: usize, end: usize) -> RowGroup {
        let deleted = self.deleted_among(start, end).iter().map(|row| row - start as u32).collect();
        RowGroup { deleted, ..RowGroup::new(id, self.batch.slice(start, end - start)) }
    }

    /// The rows that are not deleted, of a group that is held here.
    pub fn live(&self) -> Batch {
        self.live_among(0, self.batch.rows).map_or_else(|| self.batch.clone(), |live| self.batch.filter(&live))
    }

    /// The same group with its rows here, which are fetched if they are in a deposit.
    pub async fn fetch(self: &Rc<Self>) -> Result<Rc<RowGroup>> {
        let Some(deposit) = &self.deposit else { return Ok(self.clone()) };
        let group = RowGroup::new(self.origin, deposit.take(None).await?);
        Ok(Rc::new(group.marked(self.id, self.deleted.clone())))
    }

    /// Some of its rows, wherever they are held.
    pub async fn take(&self, rows: &[u32]) -> Result<Batch> {
        match &self.deposit {
            Some(deposit) => deposit.take(Some(rows.into())).await,
            None => Ok(self.batch.take(rows)),
        }
    }

    /// Sends its rows to a shard, unless one has them. What is left only describes them.
    pub async fn hand_over(self: &Rc<Self>, keeper: &Rc<dyn Keeper>) -> Result<Rc<RowGroup>> {
        if self.deposit.is_some() {
            return Ok(self.clone());
        }
        let deposit = Deposit::new(keeper, self.bytes)?;
        keeper.tell(&DepotRequest::Keep { ticket: deposit.ticket }, Some(&self.batch))?;
        keeper.await_credit().await?;
        let pages = *self.cache.pages.get_or_init(|| footprint::pages(&self.batch));
        let described = RowGroup::described(self.origin, self.batch.rows, pages, deposit);
        Ok(Rc::new(described.marked(self.id, self.deleted.clone())))
    }

    fn described(id: u64, rows: usize, pages: f64, deposit: Deposit) -> RowGroup {
        let cache = Rc::new(GroupCache { pages: pages.into(), ..GroupCache::default() });
        let (bytes, deposit) = (deposit.bytes, Some(Rc::new(deposit)));
        RowGroup { bytes, deposit, cache, ..RowGroup::new(id, Batch::new(Vec::new(), rows)) }
    }

    /// How a shard knows it, if one has it.
    pub fn version(&self) -> Option<Version> {
        Some(Version { ticket: self.deposit.as_ref()?.ticket, deleted: self.deleted.clone() })
    }

    /// One group of the live rows of several, which must be held in one place. That is where the work is done.
    pub fn merged(id: u64, parts: &[Rc<RowGroup>], positions: Option<&[usize]>) -> Result<RowGroup> {
        let Some(first) = &parts[0].deposit else {
            let live = |part: &Rc<RowGroup>| positions.map_or_else(|| part.live(), |kept| part.live().project(kept));
            return Batch::concat(&parts.iter().map(live).collect::<Vec<_>>()).map(|batch| RowGroup::new(id, batch));
        };
        let bytes = parts.iter().map(|part| part.bytes * part.rows() as u64 / part.batch.rows as u64).sum();
        let deposit = Deposit::in_exchange(&first.keeper, bytes);
        let versions = parts.iter().filter_map(|part| part.version()).collect();
        let request =
            DepotRequest::Merge { ticket: deposit.ticket, parts: versions, positions: positions.map(Vec::from) };
        first.keeper.tell(&request, None)?;
        let (rows, pages) = (parts.iter().map(|part| part.rows()).sum(), parts.iter().map(|part| part.pages()).sum());
        Ok(RowGroup::described(id, rows, pages, deposit))
    }
}

/// Numbers row groups. Copies share one counter, so an id is not reused even after a rollback.
#[derive(Clone, Debug, Default)]
pub struct GroupIds(pub Rc<Cell<u64>>);

impl GroupIds {
    pub fn draw(&self) -> u64 {
        self.0.set(self.0.get() + 1);
        self.0.get()
    }

    pub fn group(&self, batch: Batch) -> Rc<RowGroup> {
        Rc::new(RowGroup::new(self.draw(), batch))
    }
}
