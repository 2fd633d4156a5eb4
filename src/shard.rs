//! The far end of a connection: a session of its own that takes SQL with parameters, as a real server must.

use std::collections::{BTreeMap, VecDeque};
use std::future::poll_fn;
use std::pin::pin;
use std::rc::Rc;
use std::task::Poll;

use futures::StreamExt;
use futures::stream::{self, LocalBoxStream};

use crate::bail;
use crate::batch::Batch;
use crate::exec::Execution;
use crate::runtime::{Clock, Host, Link, Pacer, receive};
use crate::session::Session;
use crate::storage::{Heap, RowGroup};
use crate::types::{Error, Result, SqlState, Type};
use crate::wire::{self, Reply, Request};

/// A client that sends more requests than this without reading a reply is cut off.
const MOST_QUEUED_REQUESTS: usize = 100_000;

/// Answers requests until the link closes, which also abandons the one being worked on.
pub async fn serve(link: Rc<dyn Link>, clock: Rc<dyn Clock>) {
    let pacer = Pacer::new(clock.clone());
    let mut shard = Shard::new(clock);
    let mut queue = VecDeque::new();
    loop {
        let Ok(frame) = (match queue.pop_front() {
            Some(frame) => Ok(frame),
            None => receive(&*link).await,
        }) else {
            return;
        };
        let began = pacer.now();
        pacer.charge_message(frame.bytes.len());
        let mut work = pin!(shard.handle(frame.bytes));
        let outcome = poll_fn(|cx| {
            if let Poll::Ready(outcome) = work.as_mut().poll(cx) {
                return Poll::Ready(Some(outcome));
            }
            while let Poll::Ready(frame) = link.poll_receive(cx) {
                match frame {
                    Ok(frame) if queue.len() < MOST_QUEUED_REQUESTS => queue.push_back(frame),
                    _ => return Poll::Ready(None),
                }
            }
            Poll::Pending
        });
        let (rows, error) = match outcome.await {
            Some(Ok(rows)) => (rows, None),
            Some(Err(error)) => (None, Some(error)),
            None => return,
        };
        pacer.charge_message(rows.as_ref().map_or(0, |rows| rows.bytes() as usize));
        match wire::encode(&Reply { error, busy: pacer.now().saturating_sub(began) }, rows.as_ref()) {
            Ok(frame) => link.send(frame),
            Err(_) => return,
        }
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

    async fn handle(&mut self, frame: Vec<u8>) -> Result<Option<Batch>> {
        let (request, rows) = wire::decode(frame)?;
        match request {
            Request::Start | Request::Commit | Request::Abort => self.cursors.clear(),
            Request::Declare { cursor, sql, parameters } => {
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
            Request::Close { cursor } => drop(self.cursors.remove(&cursor)),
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

/// A shard's host. SQL that arrives over a link can reach no file, no other server and no worker.
struct Isolated(Rc<dyn Clock>);

fn refused(what: &str) -> Error {
    Error::new(SqlState::INSUFFICIENT_PRIVILEGE, format!("a shard may not {what}"))
}

impl Host for Isolated {
    fn clock(&self) -> Rc<dyn Clock> {
        self.0.clone()
    }

    fn connect(&self, _: Option<&str>) -> Result<Rc<dyn Link>> {
        Err(refused("connect to a server"))
    }

    fn start_worker(&self) -> Result<Rc<dyn Link>> {
        Err(refused("start a worker"))
    }

    fn read_file(&self, _: &str) -> LocalBoxStream<'static, Result<Vec<u8>>> {
        stream::iter([Err(refused("read a file"))]).boxed_local()
    }

    fn cores(&self) -> u32 {
        1
    }

    /// Nothing that depends on the time is sent to a shard.
    fn wall_time(&self) -> i64 {
        0
    }
}
