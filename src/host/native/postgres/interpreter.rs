//! Answers a link's requests with PostgreSQL's commands. Each command leaves as soon as its request arrives, so
//! requests that the coordinator pipelines are pipelined on the connection too.

use std::collections::BTreeMap;
use std::future::ready;
use std::rc::Rc;
use std::time::Duration;

use futures::future::LocalBoxFuture;
use futures::stream::FuturesOrdered;
use futures::{FutureExt, StreamExt};
use tokio::time::{Instant, sleep, timeout_at};

use super::backend::{Backend, translate};
use super::{Target, rows};
use crate::bail;
use crate::batch::Batch;
use crate::shard::Requests;
use crate::types::{Result, Type};
use crate::wire::Request;

const START: &str = "START TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY";

/// How many commands may be under way, and how many cursors open.
const MOST_OUTSTANDING: usize = 1 << 16;

/// A shard may rightly sit in a transaction while others are read, so there it may be idle this many times longer.
const PATIENCE_IN_TRANSACTION: u32 = 12;

/// Signing in again is never taken to be cheaper than this.
const LEAST_GRACE: Duration = Duration::from_millis(50);

type Answer = LocalBoxFuture<'static, Result<Option<Batch>>>;

/// Runs until the link closes, which cancels the command that is running.
pub(super) async fn serve(requests: Requests, target: Target, idle_time: Option<Duration>) {
    let mut interpreter =
        Interpreter { requests, target, backend: None, due: FuturesOrdered::new(), transaction: None, doubt: None };
    // There is nobody left to tell.
    let _ = interpreter.run(idle_time).await;
    interpreter.disconnect().await;
}

struct Interpreter {
    requests: Requests,
    target: Target,
    /// Outside a transaction, a connection that is lost is replaced unnoticed.
    backend: Option<Backend>,
    /// The replies that are owed, in order.
    due: FuturesOrdered<Answer>,
    transaction: Option<Transaction>,
    doubt: Option<Doubt>,
}

/// A connection that has been idle may have been cut, which shows only when START fails. Then, as in postgres_fdw, a
/// new one is tried.
struct Doubt {
    /// How many replies are due before START's.
    replies_ahead: usize,
    /// START, and all that has been sent behind it.
    requests: Vec<Request>,
}

#[derive(Default)]
struct Transaction {
    /// The types of each open cursor's columns.
    cursors: BTreeMap<u32, Rc<[Type]>>,
    has_cancelled: bool,
}

impl Interpreter {
    /// An error means that the link is lost.
    async fn run(&mut self, idle_time: Option<Duration>) -> Result<()> {
        loop {
            let factor = if self.transaction.is_some() { PATIENCE_IN_TRANSACTION } else { 1 };
            let patience =
                idle_time.filter(|_| self.due.is_empty() && self.backend.is_some()).map(|time| time * factor);
            tokio::select! {
                biased;
                request = self.requests.next() => match request? {
                    Ok((request, _)) => self.accept(request).await?,
                    Err(unreadable) => return Err(unreadable),
                },
                Some(outcome) = self.due.next() => self.answer_or_retry(outcome).await?,
                () = async { sleep(patience.unwrap_or_default()).await }, if patience.is_some() => self.disconnect().await,
            }
        }
    }

    /// A server's work cannot be told from the time on the network, so all of it counts as the latter.
    fn answer(&self, outcome: Result<Option<Batch>>) -> Result<()> {
        self.requests.answer(outcome, Duration::ZERO)
    }

    async fn answer_or_retry(&mut self, outcome: Result<Option<Batch>>) -> Result<()> {
        let doubt = self.doubt.take_if(|doubt| doubt.replies_ahead == 0);
        self.doubt.iter_mut().for_each(|doubt| doubt.replies_ahead -= 1);
        let Some(Doubt { requests, .. }) =
            doubt.filter(|_| outcome.as_ref().is_err_and(|error| error.state.is_fault()))
        else {
            return self.answer(outcome);
        };
        self.disconnect().await;
        for request in requests {
            Box::pin(self.accept(request)).await?;
        }
        Ok(())
    }

    async fn accept(&mut self, request: Request) -> Result<()> {
        if matches!(request, Request::Start) && self.backend.as_ref().is_some_and(|backend| !backend.client.is_closed())
        {
            self.doubt.get_or_insert(Doubt { replies_ahead: self.due.len(), requests: Vec::new() });
        }
        self.doubt.iter_mut().for_each(|doubt| doubt.requests.push(request.clone()));
        let cursors = self.transaction.as_ref().map_or(0, |transaction| transaction.cursors.len());
        if self.due.len().max(cursors) >= MOST_OUTSTANDING {
            bail!(PROTOCOL_VIOLATION, "too many requests are waiting");
        }
        let ends_early = matches!(request, Request::Commit | Request::Abort)
            && self.transaction.as_ref().is_some_and(|transaction| transaction.has_cancelled);
        let answer = self.issue(request).await.unwrap_or_else(|error| ready(Err(error)).boxed_local());
        self.due.push_back(answer);
        if ends_early { self.drain_or_abandon().await } else { Ok(()) }
    }

    async fn issue(&mut self, request: Request) -> Result<Answer> {
        if let Request::Connect | Request::Start = request {
            if self.transaction.is_some() {
                bail!(PROTOCOL_VIOLATION, "there is already a transaction in progress");
            }
            if self.backend.as_ref().is_none_or(|backend| backend.client.is_closed()) {
                self.backend = Some(Backend::connect(&self.target).await?);
            }
            if let Request::Connect = request {
                return Ok(ready(Ok(None)).boxed_local());
            }
            self.transaction = Some(Transaction::default());
        }
        let ended = self.transaction.take_if(|_| matches!(request, Request::Commit | Request::Abort));
        let Some(client) = self.backend.as_ref().map(|backend| backend.client.clone()) else {
            bail!(CONNECTION_FAILURE, "the connection is closed, perhaps because it was idle for too long");
        };
        let command = match (request, &mut self.transaction) {
            (Request::Start, _) => START.to_owned(),
            (Request::Commit, _) if ended.is_some() => "COMMIT TRANSACTION".to_owned(),
            (Request::Abort, _) => "ABORT TRANSACTION".to_owned(),
            (
                Request::Group { .. }
                | Request::Mark { .. }
                | Request::Claim { .. }
                | Request::OpenDepot
                | Request::Quietly
                | Request::Store { .. }
                | Request::Drop { .. }
                | Request::Simulate { .. }
                | Request::Modify { .. }
                | Request::Write { .. }
                | Request::Receive { .. }
                | Request::Collect { .. },
                _,
            ) => {
                bail!(READ_ONLY_SQL_TRANSACTION, "a real PostgreSQL server is read-only")
            }
            (Request::Declare { cursor, sql, parameters, types }, Some(transaction)) => {
                transaction.cursors.insert(cursor, types.into());
                let declare = async move { rows::declare(&client, cursor, &sql, &parameters).await.map(|()| None) };
                return Ok(declare.boxed_local());
            }
            (Request::Fetch { cursor, rows }, Some(transaction)) => {
                let Some(types) = transaction.cursors.get(&cursor).cloned() else {
                    bail!(INVALID_CURSOR_NAME, "cursor \"c{cursor}\" does not exist")
                };
                return Ok(async move { rows::fetch(&client, cursor, rows, &types).await }.boxed_local());
            }
            (request @ (Request::Close { cursor } | Request::Cancel { cursor }), Some(transaction)) => {
                transaction.cursors.remove(&cursor);
                transaction.has_cancelled |= matches!(request, Request::Cancel { .. });
                format!("CLOSE c{cursor}")
            }
            (request, _) => bail!(PROTOCOL_VIOLATION, "{} needs a transaction", request.command()),
        };
        Ok(async move { client.batch_execute(&command).await.map(|()| None).map_err(translate) }.boxed_local())
    }

    /// PostgreSQL cannot stop one cursor's FETCH without failing the others, so a CANCEL takes effect only here, when
    /// the transaction ends. The FETCHes get as long as a new connection would take, and then this one is given up.
    async fn drain_or_abandon(&mut self) -> Result<()> {
        let grace = self.backend.as_ref().map_or(Duration::ZERO, |backend| backend.handshake).max(LEAST_GRACE);
        let deadline = Instant::now() + grace;
        while let Ok(Some(outcome)) = timeout_at(deadline, self.due.next()).await {
            self.answer_or_retry(outcome).await?;
        }
        if !self.due.is_empty() {
            (0..self.due.len()).try_for_each(|_| self.answer(Ok(None)))?;
            self.disconnect().await;
        }
        Ok(())
    }

    async fn disconnect(&mut self) {
        let was_busy = !std::mem::take(&mut self.due).is_empty();
        (self.transaction, self.doubt) = (None, None);
        match self.backend.take() {
            Some(backend) if was_busy => backend.abandon().await,
            Some(backend) => backend.close().await,
            None => {}
        }
    }
}
