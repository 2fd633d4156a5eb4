//! One client: it picks a script, runs it as a transaction, tries again if that is allowed, and counts the outcome.

use std::future::pending;
use std::pin::pin;
use std::rc::Rc;
use std::time::Duration;

use async_trait::async_trait;
use fanin_model::workload::WaitKind;
use fanin_model::{Place, Random, Record};
use fanin_pgbench::{Action, Capture, Flaw, State};
use fanin_syntax::Span;
use futures::FutureExt;
use futures::channel::oneshot;
use futures::future::{Either, select};

use super::tally::Transaction;
use super::{Run, Source, flawed, located};
use crate::batch::Batch;
use crate::runtime::{COORDINATOR, Pacer, Sharing, Work};
use crate::session::{self, Session};
use crate::types::{Error, Result, SqlState, Type};

/// What a client itself needs for a transaction, so that even one without SQL moves the clock on.
const OWN_WORK_NS: f64 = 1000.0;

pub(super) struct Client {
    pub session: Session,
    pub state: State,
    /// Picks its scripts, and how long it takes to wake up.
    pub chooser: Random,
    /// The one that it is running.
    pub script: usize,
    pub run: Rc<Run>,
}

fn is_worth_retrying(error: &Error) -> bool {
    matches!(error.state, SqlState::SERIALIZATION_FAILURE | SqlState::DEADLOCK_DETECTED)
}

/// Whether an error comes of load or of a failing machine. Any other is a mistake in the script.
fn is_expected(error: &Error) -> bool {
    let is_fault = error.state.is_fault() && error.state != SqlState::INTERNAL_ERROR;
    is_fault || is_worth_retrying(error) || error.state == SqlState::LOCK_NOT_AVAILABLE
}

impl Client {
    /// If it is stopped before it has finished, it counts as stuck.
    pub async fn run_until(mut self, stop: oneshot::Receiver<()>) {
        let Some(sharing) = self.session.host().sharing().cloned() else { return };
        let is_stuck = matches!(select(stop, pin!(self.run_all(&sharing))).await, Either::Left(_));
        if is_stuck {
            let pool = || sharing.awaited_pool().map(|server| WaitKind::Connection.object(&server));
            self.run.tally.borrow_mut().add_stuck(self.script, self.session.awaited_lock().or_else(pool));
        }
    }

    fn pacer(&self) -> &Pacer {
        self.session.executor().pacer()
    }

    async fn run_all(&mut self, sharing: &Sharing) {
        let (run, clock, mut done) = (self.run.clone(), self.pacer().clock().clone(), 0);
        while let Some(due) = run.next_due(clock.now(), done) {
            done += 1;
            sharing.note(WaitKind::Client, "", due, clock.now().saturating_sub(due));
            clock.take_queued();
            if due > clock.now() {
                clock.sleep_until(due).await
            } else {
                clock.yield_now().await
            };
            self.script = self.choose_script();
            let (script, client) = (self.script, sharing.client);
            let mut transaction = Transaction { client, script, due, ..Transaction::default() };
            let is_late = |now: Duration| run.options.latency_limit.is_some_and(|limit| now > due + limit);
            transaction.is_skipped = run.options.rate.is_some() && is_late(clock.now());
            let before = (run.options.max_tries != 1).then(|| self.state.clone());
            self.pacer().spend(OWN_WORK_NS);
            while !transaction.is_skipped {
                transaction.tries += 1;
                transaction.error = self.try_once(&run.sources[script], sharing, &mut transaction).await.err();
                let is_over = is_late(clock.now()) || run.deadline().is_some_and(|end| clock.now() >= end);
                match (&before, &transaction.error) {
                    (Some(before), Some(error))
                        if is_worth_retrying(error) && transaction.tries != run.options.max_tries && !is_over =>
                    {
                        self.state = before.clone()
                    }
                    _ => break,
                }
            }
            let is_forgiven = |error: &Error| run.options.continues_on_error && error.state.0.starts_with(b"2");
            if let Some(error) = transaction.error.as_ref().filter(|error| !is_expected(error) && !is_forgiven(error)) {
                run.failure.borrow_mut().get_or_insert_with(|| error.clone());
            }
            sharing.note(WaitKind::Core, COORDINATOR, due, clock.take_queued());
            (transaction.ended, transaction.is_late) = (clock.now(), is_late(clock.now()));
            (transaction.waits, transaction.traces) = (sharing.waits.take(), sharing.traces.take());
            run.tally.borrow_mut().add(transaction);
        }
    }

    fn choose_script(&mut self) -> usize {
        let weights = self.run.options.scripts.iter().map(|(_, weight)| u64::from(*weight));
        let mut left = self.chooser.draw() % weights.clone().sum::<u64>();
        weights.take_while(|weight| left.checked_sub(*weight).inspect(|rest| left = *rest).is_some()).count()
    }

    async fn try_once(&mut self, source: &Source, sharing: &Sharing, transaction: &mut Transaction) -> Result<()> {
        let mut outcome = self.run_script(source, sharing, transaction).await;
        if self.session.is_in_transaction() {
            let message = format!("the script {} ends without completing its last transaction", source.name);
            outcome = outcome.and(Err(Error::new(SqlState::OBJECT_NOT_IN_PREREQUISITE_STATE, message)));
            self.send("ROLLBACK".into(), false, transaction).await?;
        }
        outcome
    }

    async fn run_script(&mut self, source: &Source, sharing: &Sharing, transaction: &mut Transaction) -> Result<()> {
        let flawed = |flaw: Flaw| flawed(flaw, SqlState::DATA_EXCEPTION, &source.name, source.lines_before);
        let mut place = 0;
        while let Some(action) = self.state.step(&source.script, &mut place).map_err(flawed)? {
            match action {
                Action::Sleep(length) => {
                    let now = self.pacer().now();
                    sharing.note(WaitKind::Sleep, "", now, length);
                    self.pacer().clock().sleep_until(now + length).await;
                }
                Action::Send { line, sql, capture } => {
                    let record = self.send(sql, capture.is_some(), transaction).await;
                    let captured = record.and_then(|record| capture.map_or(Ok(()), |it| self.capture(it, record)));
                    captured.map_err(|error| located(error, &source.name, source.lines_before + line))?;
                }
            }
        }
        Ok(())
    }

    async fn send(&mut self, sql: String, keeps_rows: bool, transaction: &mut Transaction) -> Result<Record> {
        let (pacer, began) = (self.pacer().clone(), self.pacer().now());
        // A backend sleeps between two statements, so others get its core.
        if !transaction.statements.is_empty() {
            pacer.clock().yield_now().await;
        }
        pacer.renew(pacer.now());
        pacer.charge(Work::ClientTrip, 1);
        // It varies around its price. Clients would otherwise fall into step, as real ones never do.
        let wake_up = 2.0 * fanin_pgbench::unit(&mut self.chooser) * pacer.price(Work::WakeUp);
        if self.session.host().has_idle_core() {
            pacer.spend(wake_up);
        }
        let (record, outcome) =
            self.session.execute(&sql, &mut Reader { keeps_rows }, &mut pending().boxed_local()).await;
        transaction.add_statement(sql, began, pacer.now());
        // Nobody sees a client's notices, and one may name the cause.
        outcome.map_err(|mut error| {
            error.hint = error.hint.take().or(record.notices.first().cloned());
            error
        })?;
        Ok(record)
    }

    fn capture(&mut self, capture: &Capture, mut record: Record) -> Result<()> {
        if capture.wants_one_row && record.rows.len() != 1 {
            let message = format!("\\gset expected one row, and got {}", record.rows.len());
            return Err(Error::new(SqlState::CARDINALITY_VIOLATION, message));
        }
        for (column, value) in record.columns.iter().zip(record.rows.pop().unwrap_or_default()) {
            self.state.set(&format!("{}{}", capture.prefix, column.name), &value.unwrap_or_default());
        }
        Ok(())
    }
}

/// Like pgbench, it throws rows away unless `\gset` wants them.
struct Reader {
    keeps_rows: bool,
}

#[async_trait(?Send)]
impl session::Client for Reader {
    fn row_limit(&self) -> Option<usize> {
        (!self.keeps_rows).then_some(0)
    }

    fn byte_limit(&self) -> Option<u64> {
        None
    }

    fn wants_plans(&self) -> bool {
        false
    }

    async fn rows(&mut self, _: &[(String, Type)], _: &Batch) -> Result<()> {
        Ok(())
    }

    fn locate(&self, _: Span) -> [Place; 2] {
        Default::default()
    }

    fn copy_data(&mut self) -> Vec<u8> {
        Vec::new()
    }
}
