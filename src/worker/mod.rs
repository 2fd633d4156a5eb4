//! The far end of a Gather's link: a process that runs a copy of a plan and sends its rows to the leader.

mod cache;
mod exchange;
mod job;
mod outbox;
mod supply;

use std::rc::Rc;

use cache::Cache;
use exchange::Channels;

use crate::runtime::{Clock, Link, Pacer, receive};
use crate::types::Result;
use crate::wire::{self, ToWorker};

/// Runs one job after another, until the link closes or carries something that cannot be read.
pub async fn serve(link: Rc<dyn Link>, clock: Rc<dyn Clock>) {
    // There is nobody left to tell: the leader learns of it when the link is dropped.
    let _ = run_jobs(link, Pacer::new(clock)).await;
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
