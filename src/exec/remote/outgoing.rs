//! The round trips of a write, as postgres_fdw makes them: it prepares a statement on the shard, runs that for each
//! row or each batch, and deallocates it. Under `pipelined`, a shard is sent all its rows at once.

use std::ops::Range;
use std::rc::Rc;

use litemap::LiteMap;

use super::{Cargo, Connection, Transaction};
use crate::catalog::{Catalog, ObjectId, Server, Table};
use crate::exec::work::{receiving, sending, writing};
use crate::runtime::Work;
use crate::types::Result;
use crate::wire::{Request, WriteCommand};

/// A statement can have no more parameters.
const MOST_PARAMETERS: u64 = 65_535;

/// What a write has done to one foreign table or reference table.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub inserted: u64,
    pub deleted: u64,
    /// Of the inserted rows.
    pub bytes: u64,
}

#[derive(Default)]
pub struct Outgoing {
    /// Whether INSERT must send its rows one by one, as it must for RETURNING.
    pub is_unbatched: bool,
    /// The tables whose shards are sent the whole UPDATE or DELETE.
    pub direct: Vec<ObjectId>,
    /// Whether one request may stand for a run of round trips.
    pub is_simulated: bool,
    destinations: Vec<Destination>,
    /// Where each table's are in that list.
    places: LiteMap<ObjectId, Range<usize>>,
}

/// A table on a server.
struct Destination {
    table: Rc<Table>,
    server: Rc<Server>,
    /// The statement that is prepared there, and how many rows it takes.
    prepared: Option<(WriteCommand, u64)>,
    unsent: Tally,
}

impl Outgoing {
    /// Takes note of rows that are to be sent. Each stands for `scale`.
    pub fn add(&mut self, catalog: &Catalog, table: ObjectId, tally: Tally, scale: f64) -> Result<()> {
        if !self.places.contains_key(&table) {
            let table = catalog.table(table)?;
            let servers = match &table.foreign {
                Some(foreign) => vec![catalog.server(&foreign.server)?],
                None => catalog.simulated_servers().collect(),
            };
            let destination = |server: &Rc<Server>| Destination {
                table: table.clone(),
                server: server.clone(),
                prepared: None,
                unsent: Tally::default(),
            };
            self.places.insert(table.id, self.destinations.len()..self.destinations.len() + servers.len());
            self.destinations.extend(servers.into_iter().map(destination));
        }
        let scaled = |count: u64| (count as f64 * scale).round() as u64;
        for Destination { unsent, .. } in &mut self.destinations[self.places[&table].clone()] {
            unsent.inserted += scaled(tally.inserted);
            unsent.deleted += scaled(tally.deleted);
            unsent.bytes += scaled(tally.bytes);
        }
        Ok(())
    }

    /// Sends the rows that are due. Unless it `empties` them, a batch that is not full waits for more.
    pub async fn send(&mut self, transaction: &Transaction, catalog: &Catalog, empties: bool) -> Result<()> {
        let pipelines = transaction.protocol.pipelines();
        for destination in &mut self.destinations {
            let Tally { inserted, deleted, bytes } = destination.unsent;
            // The `fail` option spares the statements that load a table, or no script could set up a failing shard.
            let connection = transaction.open(catalog, &destination.server.name, None, deleted > 0).await?;
            if inserted + deleted == 0 {
                continue;
            }
            destination.note_write(transaction);
            let (updated, row_bytes) = (inserted.min(deleted), bytes / inserted.max(1));
            let changed =
                if self.direct.contains(&destination.table.id) { [0, 0] } else { [updated, deleted - updated] };
            let (inserted, size) = (inserted - updated, if self.is_unbatched { 1 } else { destination.batch_size() });
            let waiting = if empties || pipelines { 0 } else { inserted % size };
            let runs = [
                (WriteCommand::Update, changed[0], 1),
                (WriteCommand::Delete, changed[1], 1),
                (WriteCommand::Insert, inserted / size, size),
                (WriteCommand::Insert, 1, inserted % size - waiting),
            ];
            for (command, trips, rows) in runs.into_iter().filter(|(_, trips, rows)| trips * rows > 0) {
                let (trips, rows) = if pipelines { (1, trips * rows) } else { (trips, rows) };
                if !pipelines {
                    destination.prepare(Some((command, rows)), &connection, transaction).await?;
                }
                let (requests, trips) = if self.is_simulated { (1, trips) } else { (trips, 1) };
                let cargo = Cargo { trips, rows: trips * rows, bytes: trips * rows * row_bytes, ..Cargo::default() };
                for _ in 0..requests {
                    destination.execute(command, cargo, &connection, transaction, catalog).await?;
                }
            }
            destination.unsent = Tally { inserted: waiting, deleted: 0, bytes: waiting * row_bytes };
        }
        Ok(())
    }

    pub fn is_done(&self) -> bool {
        self.destinations.is_empty()
    }

    /// Sends all that is left, and waits until every shard has answered.
    pub async fn finish(&mut self, transaction: &Transaction, catalog: &Catalog) -> Result<()> {
        self.send(transaction, catalog, true).await?;
        self.places.clear();
        for mut destination in std::mem::take(&mut self.destinations) {
            let connection = transaction.connection(catalog, &destination.server.name, None).await?;
            destination.prepare(None, &connection, transaction).await?;
            connection.await_replies(0, None).await?;
        }
        Ok(())
    }
}

impl Destination {
    fn batch_size(&self) -> u64 {
        let wanted =
            self.table.foreign.as_ref().and_then(|foreign| foreign.batch_size).unwrap_or(self.server.batch_size);
        MOST_PARAMETERS.checked_div(self.table.columns.len() as u64).map_or(1, |most| most.min(wanted.into()))
    }

    fn note_write(&self, transaction: &Transaction) {
        let mut ending = transaction.shards.ending.borrow_mut();
        ending.needs_two_phases |= self.table.is_reference();
        add_once(&mut ending.written, &self.server);
    }

    /// Replaces the prepared statement, unless it is the one that is wanted.
    async fn prepare(
        &mut self,
        wanted: Option<(WriteCommand, u64)>,
        connection: &Connection,
        transaction: &Transaction,
    ) -> Result<()> {
        let old = std::mem::replace(&mut self.prepared, wanted);
        if old.is_none() && wanted.is_some() {
            add_once(&mut transaction.shards.ending.borrow_mut().has_prepared, &self.server);
        }
        let steps = [
            (old, WriteCommand::Deallocate, 0.0),
            (wanted, WriteCommand::Prepare, transaction.pacer.price(Work::Statement)),
        ];
        for (_, command, work_ns) in steps.into_iter().filter(|(statement, ..)| statement.is_some() && old != wanted) {
            connection.call(Request::Write { command, work_ns }, None).await?;
        }
        Ok(())
    }

    async fn execute(
        &self,
        command: WriteCommand,
        cargo: Cargo,
        connection: &Connection,
        transaction: &Transaction,
        catalog: &Catalog,
    ) -> Result<()> {
        let (pacer, rows) = (&transaction.pacer, cargo.rows as f64);
        let types = || self.table.columns.iter().map(|column| column.ty).filter(|_| command != WriteCommand::Delete);
        pacer.spend(sending(pacer, types()) * rows);
        let each_row = receiving(&pacer.prices(), types()) + writing(pacer, catalog.backing(&self.table));
        let work_ns = pacer.price(Work::Relation) * cargo.trips as f64 + each_row * rows;
        connection.send_with(Request::Write { command, work_ns }, None, cargo, None, None).await?;
        connection.make_way(None).await
    }
}

fn add_once(names: &mut Vec<String>, server: &Server) {
    if !names.contains(&server.name) {
        names.push(server.name.clone());
    }
}
