//! The far end of a Gather's link: a process that runs a copy of a plan and sends its rows to the leader.

mod cache;
mod exchange;
mod job;
mod outbox;
mod supply;

use std::rc::Rc;

use cache::Cache;
use exchange::Channels;
use futures::FutureExt;
use futures::future::LocalBoxFuture;

use crate::runtime::{Clock, Link, Pacer, on_demand, receive};
use crate::types::Result;
use crate::wire::{self, FromWorker, ToWorker};

/// What a worker runs.
pub struct Program(fn(Rc<dyn Link>, Pacer) -> LocalBoxFuture<'static, Result<()>>);

on_demand!(pub fn load() -> Program = Program(|link, pacer| run_jobs(link, pacer).boxed_local()), "parallel workers");

/// Runs one job after another, until the link closes or carries something that cannot be read.
pub async fn serve(program: Result<Program>, link: Rc<dyn Link>, clock: Rc<dyn Clock>) {
    // If either fails there is nobody left to tell: the leader learns of it when the link is dropped.
    let _ = match program {
        Ok(Program(run)) => run(link, Pacer::new(clock)).await,
        Err(error) => wire::encode(&FromWorker::Failed(error), None).map(|frame| link.send(frame)),
    };
}

async fn run_jobs(link: Rc<dyn Link>, pacer: Pacer) -> Result<()> {
    let (mut cache, mut channels) = (Cache::default(), Channels::default());
    loop {
        match wire::decode(receive(&*link).await?.bytes)? {
            (ToWorker::Run(first), _) => {
                let mut next = Some(first);
                while let Some(job) = next {
                    next = job::run(*job, &link, &pacer, &mut cache, &mut channels).await?;
                }
            }
            (ToWorker::Meet { worker }, _) => channels.meet(worker, &*link)?,
            (other, rows) => cache.apply(other, rows, &*link)?,
        }
    }
}
