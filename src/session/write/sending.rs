//! Sends a write's rows to their shards, as the [`Writer`] routes them.
//!
//! The shards pay for the work and the network for the trips. The new row groups themselves are made by the
//! coordinator, and handed to the shards afterwards.

use std::rc::Rc;

use super::Writer;
use crate::catalog::{ObjectId, Table};
use crate::exec::{Outgoing, Tally};
use crate::model::Clock;
use crate::session::task::Task;
use crate::types::Result;

impl Task<'_> {
    /// Whether a write to this table makes its round trips. On the real clock, loading a table would take minutes.
    pub(in crate::session) fn sends_to(&mut self, table: &Rc<Table>, is_explained: bool) -> bool {
        let (catalog, session) = (self.catalog(), &*self.session);
        if !catalog.reads_a_shard(table) && !table.is_reference() {
            return false;
        }
        let waits = session.clock == Clock::Virtual
            || is_explained
            || session.settings().wait_for_writes
            || catalog.simulated_servers().any(|server| server.fails_at_commit());
        self.record.omits_network |= !waits;
        waits
    }

    /// A statement outside BEGIN gets a block of its own, so that it commits only once its rows are known to be valid.
    pub(in crate::session) fn begin_sending(&mut self, table: &Rc<Table>, is_unbatched: bool, writer: &mut Writer) {
        let shards = self.session.executor.shards();
        if !shards.is_in_block() {
            shards.begin_block();
            self.has_own_block = true;
        }
        writer.find_owners(table.id);
        // postgres_fdw connects for a foreign table at once, but for a partition only when a row comes.
        writer.tallies.clear();
        table.foreign.iter().for_each(|_| _ = writer.tallies.insert(table.id, Tally::default()));
        let mut outgoing = Outgoing::default();
        (outgoing.is_unbatched, outgoing.is_simulated) = (is_unbatched, self.session.clock == Clock::Virtual);
        self.outgoing = Some(outgoing);
    }

    /// Takes over the rows that the writer has routed so far.
    pub(in crate::session) fn note_routed(&mut self, writer: &mut Writer) -> Result<()> {
        let Some(outgoing) = &mut self.outgoing else { return Ok(()) };
        let scale = self.running.as_ref().map_or(1.0, |running| running.execution.scale());
        std::mem::take(&mut writer.tallies)
            .into_iter()
            .try_for_each(|(table, tally)| outgoing.add(&writer.catalog, table, tally, scale))
    }

    /// Uses the running query's connections, or else some of its own.
    pub(in crate::session) async fn send(&mut self, how_much: Sending) -> Result<()> {
        if self.outgoing.is_some() && self.running.is_none() {
            self.begin_errand();
        }
        let running = self.running.as_ref().map(|running| running.execution.transaction());
        let (Some(outgoing), Some(transaction)) =
            (&mut self.outgoing, running.or(self.errand.as_ref().map(|it| &it.transaction)))
        else {
            return Ok(());
        };
        match how_much {
            Sending::Rest => outgoing.finish(transaction, self.session.catalog()).await,
            _ => outgoing.send(transaction, self.session.catalog(), how_much == Sending::Rows).await,
        }
    }

    pub(in crate::session) async fn end_sending(&mut self, writer: &mut Writer) -> Result<()> {
        self.note_routed(writer)?;
        if self.outgoing.as_ref().is_some_and(|outgoing| !outgoing.is_done()) {
            self.send(Sending::Rest).await?;
        }
        self.errand.iter().for_each(|errand| errand.transaction.release());
        self.end_errand();
        self.outgoing = None;
        Ok(())
    }
}

impl Writer {
    /// Notes which foreign table or reference table each of a table's row groups is changed through.
    pub(super) fn find_owners(&mut self, table: ObjectId) {
        let (catalog, owners) = (&self.catalog, &mut self.owners);
        let family = catalog.table(table).into_iter().flat_map(|table| catalog.family(table));
        for member in family.filter(|member| member.foreign.is_some() || member.is_reference()) {
            for group in catalog.holders(member).into_iter().flat_map(|holder| &holder.heap.groups) {
                owners.insert(group.id, member.id);
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Sending {
    FullBatches,
    /// All the rows so far, though more may follow.
    Rows,
    Rest,
}
