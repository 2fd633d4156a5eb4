//! The far end of a connection: a session of its own that takes SQL with parameters, as a real server must.

mod isolated;
mod requests;

use std::collections::BTreeMap;
use std::rc::Rc;

use isolated::Isolated;
pub(crate) use requests::Requests;

use crate::bail;
use crate::batch::Batch;
use crate::exec::Execution;
use crate::runtime::{Clock, Link, Pacer};
use crate::session::Session;
use crate::storage::{Heap, RowGroup};
use crate::types::{Result, Type};
use crate::wire::{self, Request};

/// Answers requests until the link closes, which also abandons the one being worked on.
pub async fn serve(link: Rc<dyn Link>, clock: Rc<dyn Clock>) {
    // There is nobody left to tell: the coordinator learns of it when the link is dropped.
    let _ = answer_requests(Requests::new(link), clock).await;
}

async fn answer_requests(mut requests: Requests, clock: Rc<dyn Clock>) -> Result<()> {
    let pacer = Pacer::new(clock.clone());
    let mut shard = Shard::new(clock);
    loop {
        let request = requests.next().await?;
        let began = pacer.now();
        pacer.charge_message(0);
        let outcome = match request {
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
    cursors: BTreeMap<u32, Cursor>,
    /// Each table's row groups, and those sent for the next `Store`.
    tables: BTreeMap<String, Vec<Rc<RowGroup>>>,
    incoming: Vec<Rc<RowGroup>>,
}

struct Cursor {
    execution: Execution,
    /// What the last FETCH left of a batch.
    rest: Option<Batch>,
}

impl Shard {
    fn new(clock: Rc<dyn Clock>) -> Shard {
        let session = Session::new(Rc::new(Isolated(clock)), fanin_model::Clock::Real, 0);
        Shard { session, cursors: BTreeMap::new(), tables: BTreeMap::new(), incoming: Vec::new() }
    }

    async fn handle(&mut self, request: Request, rows: Option<Batch>) -> Result<Option<Batch>> {
        match request {
            Request::Connect | Request::Start | Request::Commit | Request::Abort => self.cursors.clear(),
            Request::Declare { cursor, sql, parameters, .. } => {
                let execution = self.session.open_cursor(&sql, &parameters)?;
                self.cursors.insert(cursor, Cursor { execution, rest: None });
            }
            Request::Fetch { cursor: number, rows } => {
                // Taken out meanwhile, so that a cursor that fails is gone.
                let Some(mut cursor) = self.cursors.remove(&number) else {
                    bail!(INVALID_CURSOR_NAME, "cursor \"c{number}\" does not exist")
                };
                let batch = cursor.fetch(rows as usize, &self.session).await?;
                self.cursors.insert(number, cursor);
                return Ok(batch);
            }
            Request::Close { cursor } | Request::Cancel { cursor } => drop(self.cursors.remove(&cursor)),
            Request::Group { id } => self.accept(RowGroup::new(id, rows.ok_or_else(wire::corrupt)?))?,
            Request::Store { table, columns, groups } => self.store(table, &columns, &groups)?,
            Request::Drop { table } => {
                self.tables.remove(&table);
                self.session.drop_table(&table);
            }
        }
        Ok(None)
    }

    fn accept(&mut self, group: RowGroup) -> Result<()> {
        self.incoming.push(Rc::new(group));
        let bytes = self.incoming.iter().map(|group| group.batch.bytes()).sum();
        self.session.executor().memory().reservation().grow(bytes).inspect_err(|_| self.incoming.clear())
    }

    fn store(&mut self, table: String, columns: &[(String, Type)], ids: &[u64]) -> Result<()> {
        let known = self.tables.remove(&table).into_iter().flatten().chain(self.incoming.drain(..));
        let known: BTreeMap<u64, Rc<RowGroup>> = known.map(|group| (group.id, group)).collect();
        let types: Vec<Type> = columns.iter().map(|(_, ty)| *ty).collect();
        let group = |id| known.get(id).filter(|group| wire::has_types(&group.batch, &types)).cloned();
        let groups: Vec<_> = ids.iter().map(group).collect::<Option<_>>().ok_or_else(wire::corrupt)?;
        self.session.store(&table, columns, Heap { groups: groups.clone() })?;
        self.tables.insert(table, groups);
        Ok(())
    }
}

impl Cursor {
    async fn fetch(&mut self, mut wanted: usize, session: &Session) -> Result<Option<Batch>> {
        let mut parts = Vec::new();
        let mut held = session.executor().memory().reservation();
        while wanted > 0 {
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
