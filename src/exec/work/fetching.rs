//! What it costs PostgreSQL to follow an index to its rows. That depends on how far apart their pages are.

use std::cell::Cell;

use crate::exec::NodeContext;
use crate::runtime::Work;
use crate::storage::{GROUP_ROWS, RowGroup};

/// Linux maps so many of PostgreSQL's pages when a process first touches one of them.
const PAGES_MAPPED_AT_ONCE: f64 = 8.0;

#[derive(Default)]
pub struct Fetches {
    last_page: Cell<u64>,
    mapped_pages: Cell<f64>,
    /// Whether the next row is the first of a search.
    is_first: Cell<bool>,
    /// The rows that have been fetched and not yet yielded, and what their pages cost.
    rows: Cell<usize>,
    price: Cell<f64>,
}

impl Fetches {
    pub fn begin(&self, searches: usize, ctx: &NodeContext) {
        let Some(meter) = ctx.postgres_meter() else { return };
        ctx.pacer().spend(ctx.pacer().price(Work::IndexSearch) * searches as f64 * meter.tariff.scale.loops);
        self.is_first.set(true);
    }

    pub fn add(&self, group: &RowGroup, rows: &[u32], ctx: &NodeContext) {
        let Some(tariff) = ctx.postgres_meter().map(|meter| &meter.tariff) else { return };
        let mut price = self.price.get();
        for row in rows {
            let page =
                group.id.wrapping_mul(GROUP_ROWS as u64).wrapping_add((f64::from(*row) / tariff.rows_per_page) as u64);
            let search = if self.is_first.take() { tariff.far_search } else { 0.0 };
            let (moved, mapping) = match page.abs_diff(self.last_page.replace(page)) {
                0 => continue,
                1 => (tariff.other_page, 1.0),
                _ => (tariff.other_page + search, PAGES_MAPPED_AT_ONCE),
            };
            let mapped = (self.mapped_pages.get() + mapping).min(tariff.pages);
            price += moved + tariff.mapping * (mapped - self.mapped_pages.replace(mapped));
        }
        self.price.set(price);
        self.rows.set(self.rows.get() + rows.len());
    }

    /// Books the share of the rows that the scan is about to yield.
    pub fn yielding(&self, rows: usize, ctx: &NodeContext) {
        let Some(meter) = ctx.postgres_meter() else { return };
        let share = self.price.get() * rows as f64 / self.rows.get().max(rows).max(1) as f64;
        meter.owe(share);
        self.price.set(self.price.get() - share);
        self.rows.set(self.rows.get().saturating_sub(rows));
    }
}
