//! The real PostgreSQL servers that `fanin serve` offers by name, to clients that have its token.

use std::collections::{BTreeMap, VecDeque};
use std::future::poll_fn;
use std::io;
use std::rc::Rc;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use futures::FutureExt;
use futures::future::LocalBoxFuture;
use tokio::sync::Semaphore;

use super::{Options, random_id, screen};
use crate::bail;
use crate::host::mux::{Credentials, Gateway};
use crate::host::native::postgres::{self, Target};
use crate::runtime::{Link, receive};
use crate::types::{Error, Result, SqlState};
use crate::wire::{self, Reply, Request};

const MOST_REQUEST_BYTES: usize = 16 << 20;

/// How much a client may send before all of it has been answered.
const MOST_UNANSWERED_BYTES: usize = 64 << 20;

pub(super) struct RealShards {
    pub token: String,
    /// Each with the connections that it may still be given.
    shards: BTreeMap<String, (Target, Arc<Semaphore>)>,
    idle_time: Duration,
}

impl RealShards {
    pub fn new(options: &Options) -> io::Result<RealShards> {
        let seats = || Arc::new(Semaphore::new(options.max_shard_connections));
        let shards = options.shards.iter().map(|(name, target)| (name.clone(), (target.clone(), seats()))).collect();
        Ok(RealShards { token: random_id().map_err(io::Error::other)?, shards, idle_time: options.idle_time })
    }

    fn open(&self, Credentials { shard, token }: &Credentials) -> Result<Rc<dyn Link>> {
        if self.shards.is_empty() {
            let error = Error::new(SqlState::UNDEFINED_OBJECT, "this fanin serve has no real shards");
            return Err(error.with_hint("Start it with --shard NAME=postgres://…"));
        }
        if !is_same_secret(token, &self.token) {
            let hint = "Use the whole address that it printed when it last started, with its #token=.";
            let error = Error::new(SqlState::INVALID_AUTHORIZATION, "fanin serve wants its token for a real shard");
            return Err(error.with_hint(hint));
        }
        let Some((target, seats)) = self.shards.get(shard) else {
            let names: Vec<&str> = self.shards.keys().map(String::as_str).collect();
            let error = Error::new(SqlState::UNDEFINED_OBJECT, format!("fanin serve has no shard \"{shard}\""));
            return Err(error.with_hint(format!("Its shards are: {}.", names.join(", "))));
        };
        let seat = seats.clone().try_acquire_owned().map_err(|_| {
            Error::new(SqlState::TOO_MANY_CONNECTIONS, format!("too many connections to shard \"{shard}\""))
                .with_hint("See fanin serve --shard-connections.")
        })?;
        postgres::open(target.clone(), Some(self.idle_time), seat)
    }
}

impl Gateway for RealShards {
    fn serve(&self, credentials: &Credentials, client: Rc<dyn Link>) -> LocalBoxFuture<'static, ()> {
        match self.open(credentials) {
            Ok(server) => relay(client, server).map(drop).boxed_local(),
            Err(error) => {
                async move { receive(&*client).await.and_then(|_| refuse(&*client, error)) }.map(drop).boxed_local()
            }
        }
    }
}

/// Takes the same time wherever the first difference is.
fn is_same_secret(given: &str, secret: &str) -> bool {
    let difference = given.bytes().zip(secret.bytes()).fold(0, |bits, (a, b)| std::hint::black_box(bits | (a ^ b)));
    given.len() == secret.len() && difference == 0
}

/// Passes frames both ways until either link closes. A request that may not pass is refused in its turn, and ends it.
async fn relay(client: Rc<dyn Link>, server: Rc<dyn Link>) -> Result<()> {
    let mut unanswered = VecDeque::new();
    let (mut unanswered_bytes, mut refusal) = (0, None);
    let error = poll_fn(|cx| {
        while refusal.is_none()
            && let Poll::Ready(frame) = client.poll_receive(cx)
        {
            let frame = frame?.bytes;
            unanswered_bytes += frame.len();
            refusal = check(&frame, unanswered_bytes).err();
            if refusal.is_none() {
                unanswered.push_back(frame.len());
                server.send(frame);
            }
        }
        while let Poll::Ready(frame) = server.poll_receive(cx) {
            client.send(frame?.bytes);
            unanswered_bytes -= unanswered.pop_front().unwrap_or(0);
        }
        refusal.take_if(|_| unanswered.is_empty()).map_or(Poll::Pending, |error| Poll::Ready(Ok::<_, Error>(error)))
    });
    refuse(&*client, error.await?)
}

/// Answers a request with an error. Merely closing the link would lose the SQLSTATE and the hint.
fn refuse(client: &dyn Link, error: Error) -> Result<()> {
    client.send(wire::encode(&Reply { error: Some(error), busy: Duration::ZERO }, None)?);
    Ok(())
}

fn check(frame: &[u8], unanswered_bytes: usize) -> Result<()> {
    if frame.len() > MOST_REQUEST_BYTES || unanswered_bytes > MOST_UNANSWERED_BYTES {
        bail!(PROGRAM_LIMIT_EXCEEDED, "the request is too large for a real shard");
    }
    match wire::decode(frame.to_vec())? {
        (Request::Declare { sql, .. }, _) => screen::check(&sql),
        _ => Ok(()),
    }
}
