//! `fanin serve`: the playground's files, and shards over HTTP and WebSocket, on loopback.
//!
//! A client's session is a thread with its own shards. They can reach no file, no url and no other session. With
//! the server's token, a client may also read the real PostgreSQL servers that were named when it started.

mod gateway;
mod guard;
mod http;
mod screen;
mod site;
mod socket;

use std::collections::BTreeMap;
use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use axum::extract::DefaultBodyLimit;
use axum::http::{StatusCode, header};
use axum::routing::{get, post};
use axum::serve::ListenerExt;
use axum::{Router, middleware};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use self::gateway::RealShards;
pub use self::site::Site;
use super::network::MAX_MESSAGE_BYTES;
use super::postgres::Target;
use crate::host::mux::Role;

const INFO: &str = concat!(r#"{"server":"fanin","version":""#, env!("CARGO_PKG_VERSION"), r#""}"#);

/// How a [`Server`] is set up.
pub struct Options {
    /// 0 picks a free one.
    pub port: u16,
    /// The built playground.
    pub site: Option<Site>,
    /// Origins such as `https://example.org` whose pages may use the shards, besides those on loopback.
    pub allowed_origins: Vec<String>,
    /// How many clients it serves at once.
    pub max_sessions: usize,
    /// How long a client may be silent before its session is freed. Living clients speak every 30 seconds.
    pub idle_time: Duration,
    /// Real PostgreSQL servers, by the names that scripts give in the option `shard`.
    pub shards: BTreeMap<String, Target>,
    /// For each of them, over all sessions.
    pub max_shard_connections: usize,
}

impl Default for Options {
    fn default() -> Self {
        let idle_time = Duration::from_secs(300);
        Options {
            port: 0,
            site: None,
            allowed_origins: Vec::new(),
            max_sessions: 256,
            idle_time,
            shards: BTreeMap::new(),
            max_shard_connections: 20,
        }
    }
}

/// A server that has its port, and answers once it is run.
pub struct Server {
    listener: TcpListener,
    options: Options,
    real: Arc<RealShards>,
}

struct Shared {
    options: Options,
    real: Arc<RealShards>,
    seats: Arc<Semaphore>,
    sessions: http::Sessions,
}

/// A status, and a line of text that the client shows to its user.
type Refusal = (StatusCode, String);

impl Shared {
    fn role(&self) -> Role {
        Role::Served(self.real.clone())
    }

    /// Admits a session, which lasts as long as it holds the permit.
    fn take_seat(&self) -> Result<OwnedSemaphorePermit, Refusal> {
        let seat = self.seats.clone().try_acquire_owned();
        seat.map_err(|_| (StatusCode::SERVICE_UNAVAILABLE, "the server has too many sessions".into()))
    }
}

impl Server {
    /// Takes the port, on loopback.
    pub fn bind(options: Options) -> io::Result<Server> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, options.port))?;
        listener.set_nonblocking(true)?;
        Ok(Server { listener, real: RealShards::new(&options)?.into(), options })
    }

    /// The address for users, which has the token if there are real shards. A browser sends a fragment nowhere.
    pub fn url(&self) -> io::Result<String> {
        let token = if self.options.shards.is_empty() { String::new() } else { format!("/#token={}", self.real.token) };
        Ok(format!("http://{}{token}", self.address()?))
    }

    /// Where it listens.
    pub fn address(&self) -> io::Result<SocketAddr> {
        self.listener.local_addr()
    }

    /// Serves on this thread until `stop` ends. Then every connection and session is dropped.
    pub fn run(self, stop: impl Future<Output = ()>) -> io::Result<()> {
        let seats = Arc::new(Semaphore::new(self.options.max_sessions));
        let shared = Arc::new(Shared { options: self.options, real: self.real, seats, sessions: Default::default() });
        tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
            // Nagle's algorithm would hold small answers back for up to 40 ms.
            let listener = tokio::net::TcpListener::from_std(self.listener)?.tap_io(|tcp| drop(tcp.set_nodelay(true)));
            tokio::spawn(http::free_idle_sessions(shared.clone()));
            tokio::select! {
                outcome = axum::serve(listener, router(shared)) => outcome,
                () = stop => Ok(()),
            }
        })
    }
}

/// 128 bits that nobody can guess.
fn random_id() -> Result<String, getrandom::Error> {
    let mut random = [0; 16];
    getrandom::fill(&mut random)?;
    Ok(format!("{:032x}", u128::from_le_bytes(random)))
}

fn router(shared: Arc<Shared>) -> Router {
    let shards = Router::new()
        .route("/shard/info", get(([(header::CONTENT_TYPE, "application/json")], INFO)))
        .route("/shard/socket", get(socket::upgrade))
        .route("/shard/sessions", post(http::open))
        .route("/shard/sessions/{id}", post(http::exchange))
        .route("/shard/sessions/{id}/close", post(http::close))
        .layer(DefaultBodyLimit::max(MAX_MESSAGE_BYTES));
    let everything = match &shared.options.site {
        Some(site) => site.serve_behind(shards),
        None => shards.fallback((StatusCode::NOT_FOUND, "no playground here: run ./dev build, or give --site DIR")),
    };
    everything.layer(middleware::from_fn_with_state(shared.clone(), guard::check)).with_state(shared)
}
