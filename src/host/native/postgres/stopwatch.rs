//! A connection that times whole scripts, for `fanin calibrate`.

use std::pin::pin;
use std::time::{Duration, Instant};

use futures::TryStreamExt;
use futures::future::{Either, LocalBoxFuture, select};
use tokio::runtime::Runtime;
use tokio_postgres::SimpleQueryMessage;

use super::Target;
use super::backend::{Backend, translate};
use crate::host::native::threads::no_thread;
use crate::types::{Error, Result, SqlState};

pub struct Stopwatch {
    runtime: Runtime,
    backend: Backend,
}

impl Stopwatch {
    pub fn connect(target: &Target) -> Result<Stopwatch> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(no_thread)?;
        Ok(Stopwatch { backend: runtime.block_on(Backend::connect(target))?, runtime })
    }

    /// How long a client waits for the script, and the first value that it gives. After `cancel`, the connection is spent.
    pub fn run(&self, script: &str, cancel: &mut LocalBoxFuture<'_, ()>) -> Result<(Duration, Option<String>)> {
        let work = async {
            let (began, mut first) = (Instant::now(), None);
            let mut messages = pin!(self.backend.client.simple_query_raw(script).await?);
            while let Some(message) = messages.try_next().await? {
                if let (SimpleQueryMessage::Row(row), None) = (message, &first) {
                    first = row.try_get(0).ok().flatten().map(String::from);
                }
            }
            Ok((began.elapsed(), first))
        };
        match self.runtime.block_on(select(cancel, pin!(work))) {
            Either::Left(_) => Err(Error::new(SqlState::QUERY_CANCELED, "canceling statement due to user request")),
            Either::Right((outcome, _)) => outcome.map_err(translate),
        }
    }

    /// Hangs up, which rolls back whatever is open.
    pub fn abandon(self) {
        self.runtime.block_on(self.backend.abandon());
    }
}
