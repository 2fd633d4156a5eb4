//! What a sort costs PostgreSQL: a quicksort of each run that fits in `work_mem`, and then a merge of the runs.

use libm::log2;

use super::comparing;
use crate::batch::Batch;
use crate::exec::NodeContext;
use crate::kernel::{Order, mark_changes};
use crate::runtime::Work;
use crate::types::Type;

/// What PostgreSQL keeps for each row, and what a tuple takes beside its values.
const SLOT_BYTES: f64 = 24.0;
const TUPLE_BYTES: f64 = 28.0;

/// A long sort gives its core up so many times, as a real process is made to.
const TURNS: u32 = 32;

fn first_key_comparison(ty: Type) -> Work {
    if ty.fixed_width().is_some() { Work::SortCompare } else { Work::SortVariable }
}

/// `rows` are those that were kept of the `read`, and `order` sorts them by `keys`, which are of these `types`.
pub async fn charge_sort(
    rows: &Batch,
    keys: &Batch,
    types: &[Type],
    order: &[u32],
    read: usize,
    limit: usize,
    ctx: &NodeContext,
) {
    let (Some(meter), Some(&first)) = (ctx.postgres_meter(), types.first()) else { return };
    let (price, tariff) = (|work| ctx.pacer().price(work), &meter.tariff);
    let count = read as f64 * tariff.scale.held;
    let is_value = rows.columns.len() == 1 && first.fixed_width().is_some();
    let width = rows.bytes() as f64 / rows.rows.max(1) as f64;
    let row_bytes = SLOT_BYTES + if is_value { 0.0 } else { TUPLE_BYTES + width };
    let (putting, comparison) =
        (price(if is_value { Work::SortValue } else { Work::SortTuple }), price(first_key_comparison(first)));
    let each = if count > 2.0 * limit as f64 && limit as f64 * row_bytes <= tariff.memory {
        // Most rows lose at once to the top of a heap, and are never taken out.
        let entering = limit as f64 * (1.0 + libm::log(count / limit as f64)) / count;
        price(Work::SortBounded) + entering * (putting + price(Work::MergeCompare) * log2(2.0 * limit as f64))
    } else {
        let (sorted, spills) = (keys.take(order), count * row_bytes > tariff.memory);
        let orders: Vec<Order> = types.iter().map(|ty| Order::ascending(*ty)).collect();
        let distinct = |keys: usize| {
            let found = 1 + mark_changes(&orders[..keys], &sorted.columns[..keys], sorted.rows).count_set_bits();
            let growth = if 10 * found > sorted.rows { count / sorted.rows as f64 } else { 1.0 };
            (found as f64 * growth).min(count)
        };
        let (leading, all) = (distinct(1), distinct(types.len()));
        // Equal keys are set aside together, and rows that are in order already are only checked.
        let (levels, tied_levels) = if order.is_sorted() { (0.0, 0.0) } else { (log2(all), log2(all / leading)) };
        let tie = match types.get(1) {
            Some(second) => price(Work::SortTie) + price(comparing(*second, false)),
            None if first.fixed_width().is_none() => price(comparing(first, false)),
            None => 0.0,
        };
        let spilling = price(Work::SortSpill) + price(Work::SpillByte) * width;
        let ties = tied_levels + 1.0 - leading / count.max(1.0);
        putting + comparison * (levels + 1.0) + tie * ties + if spills { spilling } else { 0.0 }
    };
    let total = each * read as f64 * tariff.scale.read;
    let turns = if total > 1e6 { TURNS } else { 1 };
    for _ in 0..turns {
        ctx.pacer().spend(total / f64::from(turns));
        ctx.pause().await;
    }
}

/// PostgreSQL finds the distinct arguments of an aggregate by sorting those of each group.
pub fn charge_distinct(ty: Type, rows: usize, distinct: usize, groups: usize, ctx: &NodeContext) {
    ctx.report(if ty.fixed_width().is_some() { Work::SortValue } else { Work::SortTuple }, rows as f64);
    ctx.report(first_key_comparison(ty), rows as f64 * (1.0 + log2((distinct / groups.max(1)).max(1) as f64)));
    ctx.report(comparing(ty, false), 2.0 * rows as f64);
}
