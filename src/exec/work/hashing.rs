//! What the size of a hash table costs PostgreSQL: misses in the processor's cache, and batches on disk.

use super::doublings_beyond_cache;
use crate::batch::{Batch, Column};
use crate::exec::NodeContext;
use crate::kernel::{Order, mark_changes};
use crate::runtime::Work;
use crate::types::Type;

/// What PostgreSQL keeps beside a row's values: its headers, and its share of the buckets.
const JOIN_ENTRY_BYTES: f64 = 44.0;
const GROUP_ENTRY_BYTES: f64 = 64.0;
const STATE_BYTES: f64 = 16.0;

/// A state of its own in memory, as `sum` of a `numeric` has.
const LARGE_STATE_BYTES: f64 = 256.0;

#[derive(Clone, Copy, Default)]
pub struct HashTable {
    /// Of the part that is in memory at once.
    doublings: f64,
    /// The share of rows that belong to later batches, and so go to disk and back.
    spilled: f64,
}

impl HashTable {
    /// A join's table, which is split into a number of batches that is a power of two. `ctx` is its Hash node's.
    pub fn of_join(rows: usize, bytes: u64, ctx: &NodeContext) -> Option<HashTable> {
        let tariff = &ctx.postgres_meter()?.tariff;
        let size = (rows as f64 * JOIN_ENTRY_BYTES + bytes as f64) * tariff.scale.held;
        let batches = ((size / tariff.memory / tariff.builders).ceil().min(1e9) as u64).next_power_of_two() as f64;
        let table = HashTable { doublings: doublings_beyond_cache(size / batches), spilled: 1.0 - 1.0 / batches };
        let share = (rows as f64 / tariff.builders) as usize;
        table.charge(share, 0, (bytes as f64 / tariff.builders) as u64, ctx);
        Some(table)
    }

    /// An aggregate's table, which takes no new groups once it is full. `states` are the types of the calls' results.
    pub fn of_groups(groups: usize, keys: &Batch, states: &[Type], ctx: &NodeContext) -> Option<HashTable> {
        let tariff = &ctx.postgres_meter()?.tariff;
        let state = |ty: &Type| if ty.fixed_width().is_some() { STATE_BYTES } else { LARGE_STATE_BYTES };
        let entry =
            GROUP_ENTRY_BYTES + (keys.bytes() / keys.rows.max(1) as u64) as f64 + states.iter().map(state).sum::<f64>();
        let size = groups as f64 * entry * tariff.scale.held;
        let in_memory = size.min(tariff.memory);
        Some(HashTable { doublings: doublings_beyond_cache(in_memory), spilled: 1.0 - in_memory / size.max(1.0) })
    }

    /// A row whose keys are those of the row before finds them in the cache.
    pub fn charge_lookups(self, keys: &[Column], types: &[Type], rows: &Batch, ctx: &NodeContext) {
        if self.doublings > 0.0 || self.spilled > 0.0 {
            let orders: Vec<Order> = types.iter().map(|ty| Order::ascending(*ty)).collect();
            self.charge(rows.rows, mark_changes(&orders, keys, rows.rows).count_set_bits(), rows.bytes(), ctx);
        }
    }

    /// A spilled row of an aggregate is looked up twice.
    pub fn charge_groups(self, rows: usize, new_groups: usize, ctx: &NodeContext) {
        let growth =
            ctx.meter().map_or(1.0, |meter| meter.tariff.scale.held * meter.tariff.scale.loops / meter.scale());
        ctx.report(Work::GroupInsert, new_groups as f64 * growth);
        ctx.report(Work::GroupLookup, rows as f64 * self.spilled);
    }

    fn charge(self, rows: usize, new_keys: usize, bytes: u64, ctx: &NodeContext) {
        ctx.report(Work::CacheMiss, new_keys as f64 * self.doublings);
        ctx.report(Work::SpillTuple, rows as f64 * self.spilled);
        ctx.report(Work::SpillByte, bytes as f64 * self.spilled);
    }
}

/// For one lookup among so many entries of a Memoize, which also moves its entry to the end of a list.
pub fn charge_memoize(entries: usize, ctx: &NodeContext) {
    ctx.charge(Work::MemoizeLookup, 1);
    ctx.report(Work::CacheMiss, 2.0 * doublings_beyond_cache(entries as f64 * 2.0 * GROUP_ENTRY_BYTES));
}
