//! What it costs to pass rows to another process.

use super::conversions;
use crate::batch::Batch;
use crate::catalog::Table;
use crate::exec::{Execution, NodeContext};
use crate::runtime::{Pacer, Prices, Work};
use crate::types::Type;

/// For either end of a Gather's queue, and one message that stands for `scale` of them.
pub fn charge_queue(rows: &Batch, scale: f64, pacer: &Pacer) {
    let (price, bytes) = (|work| pacer.price(work), rows.bytes() as f64);
    let each = price(Work::QueueTuple) + price(Work::Column) * rows.columns.len() as f64;
    pacer.spend(scale * (price(Work::QueueFlush) + each * rows.rows as f64 + price(Work::QueueByte) * bytes));
    // The message that really travels has been paid for.
    pacer.spend((scale - 1.0) * (price(Work::Message) + price(Work::Byte) * bytes));
}

/// The price of turning a row of these types into text, and sending it.
pub fn sending(pacer: &Pacer, types: impl Iterator<Item = Type>) -> f64 {
    pacer.price(Work::SendRow) + types.map(|ty| pacer.price(conversions(ty)[0])).sum::<f64>()
}

/// The price of making a tuple of that text again.
pub fn receiving(prices: &Prices, types: impl Iterator<Item = Type>) -> f64 {
    prices.of(Work::ReceiveRow) + types.map(|ty| prices.of(conversions(ty)[1])).sum::<f64>()
}

/// The price of adding a row to a table and its indexes, or of replacing one.
pub fn writing(pacer: &Pacer, table: &Table) -> f64 {
    pacer.price(Work::InsertTuple) + pacer.price(Work::IndexInsert) * table.indexes.len() as f64
}

impl NodeContext {
    pub(in crate::exec) fn charge_sending(&self, rows: u64, types: impl Iterator<Item = Type>) {
        self.pacer().spend(sending(self.pacer(), types) * rows as f64);
    }

    /// For the reply to a FETCH, all of whose values postgres_fdw reads at once.
    pub(in crate::exec) fn charge_receiving(&self, rows: usize) {
        if let Some(meter) = self.meter() {
            self.pacer().spend(meter.tariff.scale.yielded * meter.tariff.received * rows as f64);
        }
    }
}

impl Execution {
    /// For rows that go to a client, as text.
    pub fn charge_sending(&self, rows: &Batch) {
        let (pacer, scale) = (&self.context().pacer, self.context().meters.scale_of(0));
        pacer.spend(scale * sending(pacer, self.types().iter().copied()) * rows.rows as f64);
    }
}
