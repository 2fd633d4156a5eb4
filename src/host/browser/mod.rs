//! The host for a browser: web workers, `fetch` and WebSocket. `pkg/worker.js` is the JavaScript side of it.
//!
//! The coordinator runs in a worker, and starts one more for each of Gather's workers and one for all in-page shards.
//! They all run this module, which the page compiles once.

mod channel;
mod clock;
mod database;
#[cfg(feature = "allocator")]
mod heap;
mod network;
mod reading;
mod ring;
mod spares;
mod workers;
mod zones;

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use futures::StreamExt;
use futures::future::LocalBoxFuture;
use futures::stream::{self, LocalBoxStream};
use js_sys::{Promise, SharedArrayBuffer, Uint8Array};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

use self::clock::BrowserClock;
use self::network::Network;
use self::ring::Ring;
use super::mux::{Address, Multiplexer, Role, ServerToken, ShardMultiplexers};
use crate::runtime::{ChannelEnd, Clock, Host, Link};
use crate::scenario::MAX_SCRIPT_BYTES;
use crate::types::{Error, Result, SqlState};

/// How many workers outlive the database that started them.
const WARM_WORKERS: usize = 8;

/// Chromium has room for about 125 wasm instances in a tab. A Gather makes do with fewer workers than it planned.
const MAX_WORKERS: usize = 96;

#[wasm_bindgen]
extern "C" {
    /// What only JavaScript knows: where its scripts are, and what its user has given and allowed.
    pub type Platform;

    /// A worker that calls `serveParent(role)` before it reads any other message.
    #[wasm_bindgen(method, catch, js_name = startWorker)]
    fn start_worker(this: &Platform, role: &str) -> Result<web_sys::Worker, JsValue>;

    #[wasm_bindgen(method, js_name = newChannel)]
    fn new_channel(this: &Platform) -> web_sys::MessageChannel;

    #[wasm_bindgen(method)]
    fn allows(this: &Platform, url: &str) -> bool;

    /// The address that a `fanin serve` with real shards printed.
    #[wasm_bindgen(method, getter)]
    fn server(this: &Platform) -> Option<String>;

    #[wasm_bindgen(method, js_name = openFile)]
    fn open_file(this: &Platform, name: &str) -> File;

    /// Its one piece is the whole text, in UTF-8.
    #[wasm_bindgen(method, js_name = openScript)]
    fn open_script(this: &Platform, name: &str, most_bytes: usize) -> File;

    #[wasm_bindgen(method, js_name = importFile)]
    fn import_file(this: &Platform, name: &str, request: Vec<u8>) -> File;

    #[wasm_bindgen(method, getter)]
    fn cores(this: &Platform) -> u32;

    type File;

    /// The next piece, or `undefined` at the end.
    #[wasm_bindgen(method)]
    fn read(this: &File) -> Promise;
}

pub struct BrowserHost {
    platform: Platform,
    shards: ShardMultiplexers,
    network: Network,
    /// Workers take long to start, so one whose link was dropped waits here for another.
    workers: RefCell<Vec<Rc<Multiplexer>>>,
    /// Every worker of Gather's that has been started, with those on rings.
    started: RefCell<Vec<Weak<Multiplexer>>>,
}

impl BrowserHost {
    pub fn new(platform: Platform) -> BrowserHost {
        let (shards, network, workers, started) = Default::default();
        BrowserHost { platform, shards, network, workers, started }
    }

    fn new_worker(&self, ring: Option<SharedArrayBuffer>) -> Result<Rc<Multiplexer>> {
        let mut started = self.started.borrow_mut();
        started.retain(|worker| worker.strong_count() > 0);
        if started.len() >= MAX_WORKERS {
            return Err(Error::new(SqlState::INSUFFICIENT_RESOURCES, "too many web workers"));
        }
        workers::mux(&self.platform, Role::Worker, ring).inspect(|worker| started.push(Rc::downgrade(worker)))
    }

    fn release_spare_workers(&self) {
        self.workers.borrow_mut().truncate(WARM_WORKERS);
    }
}

impl Host for BrowserHost {
    fn clock(&self) -> Rc<dyn Clock> {
        Rc::new(BrowserClock)
    }

    fn connect(&self, url: Option<&str>) -> Result<Rc<dyn Link>> {
        let Some(url) = url else {
            return self.shards.own_link(|| workers::mux(&self.platform, Role::Shard, None));
        };
        let address = Address::parse(url)?;
        if !self.platform.allows(url) {
            return Err(Error::new(SqlState::INSUFFICIENT_PRIVILEGE, format!("permission denied to connect to {url}")));
        }
        self.shards.remote_link(&address, None, || self.network.dial(&address))
    }

    fn connect_real(&self, url: Option<&str>, shard: Option<&str>) -> Result<Rc<dyn Link>> {
        let Some(shard) = shard else {
            return Err(Error::unsupported("a postgres:// url in a browser").with_hint(
                "Run \"fanin serve --shard NAME=postgres://…\", open the address that it prints, and write \
                 OPTIONS (shard 'NAME') in place of the url.",
            ));
        };
        // A token leads only to the server that the user has chosen, so there is no origin to check.
        let token =
            self.platform.server().map_or_else(|| Ok(ServerToken::default()), |printed| ServerToken::new(&printed))?;
        let (address, credentials) = token.credentials(url, shard)?;
        self.shards.remote_link(&address, Some(credentials), || self.network.dial(&address))
    }

    fn start_worker(&self) -> Result<Rc<dyn Link>> {
        let mut workers = self.workers.borrow_mut();
        workers.retain(|worker| !worker.has_failed());
        if let Some(idle) = workers.iter().find(|worker| Rc::strong_count(worker) == 1) {
            return Ok(idle.open_link());
        }
        let worker = self.new_worker(None)?;
        workers.push(worker.clone());
        Ok(worker.open_link())
    }

    fn start_ring_worker(&self) -> Result<Rc<dyn Link>> {
        Ok(self.new_worker(Some(Ring::allocate()?))?.open_link())
    }

    fn channel(&self) -> Option<[ChannelEnd; 2]> {
        let channel = self.platform.new_channel();
        Some([Box::new(JsValue::from(channel.port1())), Box::new(JsValue::from(channel.port2()))])
    }

    fn read_file(&self, name: &str) -> LocalBoxStream<'static, Result<Vec<u8>>> {
        pieces(self.platform.open_file(name), name)
    }

    fn read_script(&self, name: &str) -> LocalBoxFuture<'static, Result<String>> {
        let mut pieces = pieces(self.platform.open_script(name, MAX_SCRIPT_BYTES), name);
        Box::pin(async move {
            String::from_utf8(pieces.next().await.transpose()?.unwrap_or_default())
                .map_err(|_| Error::internal("a script is not UTF-8"))
        })
    }

    fn import_file(&self, name: &str, request: Vec<u8>) -> LocalBoxStream<'static, Result<Vec<u8>>> {
        pieces(self.platform.import_file(name, request), name)
    }

    fn cores(&self) -> u32 {
        self.platform.cores()
    }

    fn wall_time(&self) -> i64 {
        js_sys::Date::now() as i64 * 1000
    }
}

fn pieces(file: File, name: &str) -> LocalBoxStream<'static, Result<Vec<u8>>> {
    let pieces = stream::try_unfold((file, name.to_owned()), async |(file, name)| {
        let piece = JsFuture::from(file.read()).await.map_err(|cause| {
            let message = format!("could not open file \"{name}\" for reading: {}", describe(&cause));
            Error::new(SqlState::UNDEFINED_FILE, message)
        })?;
        Ok(piece.dyn_ref().map(|piece| (Uint8Array::to_vec(piece), (file, name))))
    });
    pieces.boxed_local()
}

/// The message of something that JavaScript threw.
fn describe(thrown: &JsValue) -> String {
    let message = thrown.dyn_ref::<js_sys::Error>().map(|error| error.message().into());
    message.or_else(|| thrown.as_string()).unwrap_or_else(|| "unknown error".into())
}

/// Makes a panic an uncaught error with its message, which the worker's parent gets as an `error` event.
fn throw_on_panic() {
    std::panic::set_hook(Box::new(|panic| wasm_bindgen::throw_str(&panic.to_string())));
}
