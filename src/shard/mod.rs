//! The far end of a connection: a database of its own, and a session on it that takes SQL with parameters, as a real server must.

mod depot;
mod isolated;
mod requests;

use std::rc::Rc;

use litemap::LiteMap;

pub use depot::Depot;
use isolated::Isolated;
pub(crate) use requests::Requests;

use crate::bail;
use crate::batch::{Batch, Column};
use crate::catalog::{Catalog, Growth, Pretence, Relation, Statistics, Table};
use crate::exec::Execution;
use crate::plan::EXCHANGE_SCHEMA;
use crate::runtime::{Clock, Link, Prices, Work};
use crate::session::Session;
use crate::storage::{Heap, RowGroup};
use crate::types::{Result, Type, Value};
use crate::wire::{self, Request, WriteCommand};

/// Answers requests until the link closes, which also abandons the one being worked on. Without a depot, the shard's
/// rows end with the link.
pub async fn serve(link: Rc<dyn Link>, clock: Rc<dyn Clock>, depot: Option<Rc<Depot>>) {
    // There is nobody left to tell: the coordinator learns of it when the link is dropped.
    let _ = answer_requests(Requests::new(link), Shard::new(clock, depot)).await;
}

async fn answer_requests(mut requests: Requests, mut shard: Shard) -> Result<()> {
    let pacer = shard.session.executor().pacer().clone();
    // That of a request which got no reply.
    let mut failure = None;
    loop {
        let request = requests.next().await?;
        if let (Ok((Request::OpenDepot, _)), Some(depot)) = (&request, &shard.depot) {
            return depot.serve(&*requests.link, shard.session.executor()).await;
        }
        if matches!(request, Ok((Request::Quietly, _))) && requests.link.shares_memory() {
            let (request, rows) = requests.next().await??;
            shard.lent = matches!(request, Request::Group { .. }).then(|| requests.link.borrow_group()).flatten();
            failure = failure.or(shard.handle(request, rows).await.err());
            continue;
        }
        let began = pacer.now();
        pacer.charge_message(0);
        pacer.spend(pacer.price(Work::Trip) / 2.0);
        let outcome = match failure.take().map_or(request, Err) {
            Ok((request, rows)) => requests.attend(request, |request| shard.handle(request, rows)).await?,
            Err(unreadable) => Err(unreadable),
        };
        pacer.charge_message(outcome.iter().flatten().map(|rows| rows.bytes() as usize).sum());
        requests.answer(outcome, pacer.now().saturating_sub(began))?;
        pacer.pause().await;
    }
}

struct Shard {
    session: Session,
    depot: Option<Rc<Depot>>,
    lent: Option<Rc<RowGroup>>,
    cursors: LiteMap<u32, Cursor>,
    /// The row groups, their marks and the schema that were sent for the next `Store`.
    incoming: Vec<Rc<RowGroup>>,
    marks: Vec<(u64, u64, Vec<u32>)>,
    schema: Option<String>,
    /// The tables that are samples, by schema and name.
    samples: Vec<([String; 2], Growth)>,
    /// What making a row costs beside its work.
    row_ns: f64,
}

struct Cursor {
    execution: Execution,
    /// What the last FETCH left of a batch.
    rest: Option<Batch>,
}

impl Shard {
    fn new(clock: Rc<dyn Clock>, depot: Option<Rc<Depot>>) -> Shard {
        let session = Session::new(Rc::default(), Rc::new(Isolated(clock)), fanin_model::Clock::Real, 0);
        let (lent, cursors, incoming, marks, schema, samples) = Default::default();
        Shard { session, depot, lent, cursors, incoming, marks, schema, samples, row_ns: 0.0 }
    }

    async fn handle(&mut self, request: Request, rows: Option<Batch>) -> Result<Option<Batch>> {
        match request {
            Request::Connect
            | Request::Start
            | Request::Commit
            | Request::Abort
            | Request::Write { command: WriteCommand::PrepareTransaction, .. } => self.end_transaction()?,
            Request::Write { work_ns, .. } => self.session.executor().pacer().spend(work_ns),
            Request::Modify { sql, parameters, row_ns, .. } => {
                let rows = self.declare(&sql, &parameters)?.fetch(usize::MAX, &self.session).await?;
                self.session
                    .executor()
                    .pacer()
                    .spend((row_ns + self.row_ns) * rows.as_ref().map_or(0, |rows| rows.rows) as f64);
                return Ok(rows);
            }
            Request::Declare { cursor, sql, parameters, .. } => {
                self.cursors.insert(cursor, self.declare(&sql, &parameters)?);
            }
            Request::Fetch { cursor: number, rows } => {
                // Taken out meanwhile, so that a cursor that fails is gone.
                let Some(mut cursor) = self.cursors.remove(&number) else {
                    bail!(INVALID_CURSOR_NAME, "cursor \"c{number}\" does not exist")
                };
                let batch = cursor.fetch(rows as usize, &self.session).await?;
                if let Some(batch) = &batch {
                    cursor.execution.charge_sending(batch);
                    self.session.executor().pacer().spend(self.row_ns * batch.rows as f64 * cursor.execution.scale());
                }
                self.cursors.insert(number, cursor);
                return Ok(batch);
            }
            Request::Close { cursor } | Request::Cancel { cursor } => drop(self.cursors.remove(&cursor)),
            Request::Group { id } => {
                let group = self.lent.take().or(rows.map(|rows| Rc::new(RowGroup::new(id, rows))));
                self.accept(group.ok_or_else(wire::corrupt)?)?
            }
            Request::Mark { groups } => self.marks = groups,
            Request::Claim { groups } => {
                let depot = self.depot.as_ref().ok_or_else(wire::corrupt)?;
                groups
                    .into_iter()
                    .try_for_each(|(id, version)| depot.get(id, version).map(|it| self.incoming.push(it)))?
            }
            Request::OpenDepot | Request::Quietly => return Err(wire::corrupt()),
            Request::Receive { id, work_ns } => {
                self.session.executor().pacer().spend(work_ns);
                self.accept(Rc::new(RowGroup::new(id, rows.ok_or_else(wire::corrupt)?)))?
            }
            Request::Schema { name } => self.schema = Some(name),
            Request::Store { table, columns, groups } => self.store(&table, Some((&columns, &groups)))?,
            Request::Collect { table, columns, groups, growth } => {
                growth.iter().try_for_each(check)?;
                let name = [EXCHANGE_SCHEMA.to_owned(), table.clone()];
                self.samples.retain(|(known, _)| *known != name);
                self.samples.extend(growth.map(|growth| (name, growth)));
                self.schema = Some(EXCHANGE_SCHEMA.into());
                self.store(&table, Some((&columns, &groups)))?
            }
            Request::Simulate { prices, row_time, samples } => {
                samples.iter().try_for_each(|(_, growth)| check(growth))?;
                self.session.simulate(Prices::from_list(&prices));
                (self.samples, self.row_ns) = (samples, row_time.as_nanos() as f64);
                self.load(self.session.catalog().clone())?;
            }
            Request::Drop { table } => self.store(&table, None)?,
            Request::Describe { table, indexes, statistics, awaits_vacuum } => {
                self.describe(&table, &indexes, statistics, awaits_vacuum)?
            }
            Request::Explain { sql } => {
                let estimate = self.session.estimate(&sql)?;
                let figures = [estimate.startup_cost, estimate.total_cost, estimate.rows, estimate.width.into()];
                let columns = figures.map(|figure| Column::from_values(&[Value::Float(figure)], Type::Float8));
                return Ok(Some(Batch::new(columns.into(), 1)));
            }
        }
        Ok(None)
    }

    fn declare(&self, sql: &str, parameters: &[(Value, Type)]) -> Result<Cursor> {
        parameters.iter().all(|(value, ty)| value.is_of(*ty)).then_some(()).ok_or_else(wire::corrupt)?;
        Ok(Cursor { execution: self.session.open_cursor(sql, parameters)?, rest: None })
    }

    /// Drops the cursors, and the rows that exchanges have sent.
    fn end_transaction(&mut self) -> Result<()> {
        self.cursors.clear();
        let exchanged: Vec<_> = exchanged(self.session.catalog()).map(|table| table.id).collect();
        self.samples.retain(|([schema, _], _)| schema != EXCHANGE_SCHEMA);
        (self.incoming, self.marks, self.schema) = Default::default();
        if exchanged.is_empty() {
            return Ok(());
        }
        let mut catalog = self.session.catalog().clone();
        exchanged.into_iter().for_each(|id| catalog.remove(id));
        self.session.load(catalog)
    }

    fn accept(&mut self, group: Rc<RowGroup>) -> Result<()> {
        self.incoming.push(group);
        let bytes = self.incoming.iter().map(|group| group.bytes()).sum();
        self.session.executor().memory().reservation().grow(bytes).inspect_err(|_| self.incoming.clear())
    }

    /// Creates or replaces a table with these columns and row groups, or drops it.
    fn store(&mut self, name: &str, contents: Option<(&Fields, &[u64])>) -> Result<()> {
        let (mut catalog, schema) = (self.session.catalog().clone(), self.schema.take().unwrap_or("public".into()));
        let old =
            if let Some(Relation::Table(old)) = catalog.relation(&schema, name) { Some(old.clone()) } else { None };
        old.iter().for_each(|old| catalog.remove(old.id));
        if let Some((columns, ids)) = contents {
            let known = old.iter().flat_map(|old| old.heap.groups.clone()).chain(self.incoming.clone());
            // An exchange may fill several tables at once.
            self.incoming.retain(|group| schema == EXCHANGE_SCHEMA && ids.binary_search(&group.id).is_err());
            let (mut by_id, mut by_origin) = (LiteMap::new_vec(), LiteMap::new_vec());
            for group in known {
                by_origin.insert(group.origin, group.clone());
                by_id.insert(group.id, group);
            }
            for (id, origin, deleted) in std::mem::take(&mut self.marks) {
                let fits = |group: &&Rc<RowGroup>| deleted.last().is_none_or(|row| (*row as usize) < group.batch.rows);
                let whole = by_origin.get(&origin).filter(fits).filter(|_| deleted.is_sorted_by(|a, b| a < b));
                by_id.insert(id, Rc::new(whole.ok_or_else(wire::corrupt)?.marked(id, deleted)));
            }
            let types: Vec<Type> = columns.iter().map(|(_, ty)| *ty).collect();
            let group = |id| by_id.get(id).filter(|group| wire::has_types(&group.batch, &types)).cloned();
            let heap = Heap { groups: ids.iter().map(group).collect::<Option<_>>().ok_or_else(wire::corrupt)? };
            let mut table = Table { heap, ..Table::new(catalog.new_id(), &schema, name, columns) };
            let fields =
                |table: &Table| table.columns.iter().map(|it| (it.name.clone(), it.declared)).collect::<Vec<_>>();
            if let Some(old) = old.filter(|old| fields(old) == fields(&table)) {
                (table.indexes, table.statistics) = (old.indexes.clone(), old.statistics.clone());
                table.awaits_vacuum = old.awaits_vacuum;
            }
            catalog.set_table(table);
        }
        self.load(catalog)
    }

    /// Commits the tables, with their pretend sizes.
    fn load(&mut self, mut catalog: Catalog) -> Result<()> {
        let growth = |table: &Table| {
            let is_named =
                |([schema, name], _): &&([String; 2], Growth)| (schema, name) == (&table.schema, &table.name);
            self.samples.iter().find(is_named).map(|(_, growth)| Pretence::Known(growth.clone()))
        };
        let samples = catalog
            .tables()
            .chain(exchanged(&catalog))
            .filter(|table| table.pretence.is_some() || growth(table).is_some());
        for id in samples.map(|table| table.id).collect::<Vec<_>>() {
            catalog.update(id, |table| table.pretence = growth(table))?;
        }
        self.session.load(catalog)
    }

    fn describe(
        &mut self,
        name: &str,
        indexes: &[String],
        statistics: Option<Statistics>,
        awaits_vacuum: bool,
    ) -> Result<()> {
        let (mut catalog, schema) = (self.session.catalog().clone(), self.schema.take().unwrap_or("public".into()));
        let Some(Relation::Table(table)) = self.session.catalog().relation(&schema, name) else {
            bail!(UNDEFINED_TABLE, "relation \"{name}\" does not exist")
        };
        statistics.iter().all(|it| it.fit(&table.columns)).then_some(()).ok_or_else(wire::corrupt)?;
        // An index that calls a function which the shard lacks could serve no Remote SQL either.
        let indexes = indexes.iter().filter_map(|sql| self.session.bind_index(table, sql).ok()).collect();
        catalog.update(table.id, |table| {
            (table.indexes, table.statistics, table.awaits_vacuum) = (indexes, statistics.map(Rc::new), awaits_vacuum)
        })?;
        self.session.load(catalog)
    }
}

fn exchanged(catalog: &Catalog) -> impl Iterator<Item = &Rc<Table>> {
    catalog
        .relations_in(EXCHANGE_SCHEMA)
        .filter_map(|it| if let Relation::Table(table) = it { Some(table) } else { None })
}

fn check(growth: &Growth) -> Result<()> {
    let is_sound = growth.values.iter().chain([&growth.rows]).all(|factor| (1.0..=1e15).contains(factor));
    is_sound.then_some(()).ok_or_else(wire::corrupt)
}

type Fields = [(String, Type)];

impl Cursor {
    async fn fetch(&mut self, mut wanted: usize, session: &Session) -> Result<Option<Batch>> {
        let mut parts = Vec::new();
        let mut held = session.executor().memory().reservation();
        while wanted > 0 {
            self.execution.need(wanted);
            let mut batch = match self.rest.take() {
                Some(rest) => rest,
                None => match self.execution.next().await? {
                    Some(batch) => batch,
                    None => break,
                },
            };
            if batch.rows > wanted {
                self.rest = Some(batch.slice(wanted, batch.rows - wanted));
                batch = batch.slice(0, wanted);
            }
            wanted -= batch.rows;
            held.grow(batch.bytes())?;
            parts.push(batch);
        }
        if parts.len() > 1 { Batch::concat(&parts).map(Some) } else { Ok(parts.pop()) }
    }
}
