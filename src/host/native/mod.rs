//! The host for an operating system: threads as workers, files, and shards over HTTP and WebSocket.

mod clock;
mod files;
mod network;
#[doc(hidden)]
pub mod postgres;
pub mod server;
mod threads;

use std::rc::Rc;
use std::time::{SystemTime, UNIX_EPOCH};

use futures::future::LocalBoxFuture;
use futures::stream::LocalBoxStream;

use self::clock::SystemClock;
use self::network::Network;
use super::mux::{Address, Role, ServerToken, ShardMultiplexers};
use crate::runtime::{ChannelEnd, Clock, Host, Link};
use crate::types::Result;

/// The stack that a thread needs to run the engine, whose depth follows that of the SQL.
pub const STACK_BYTES: usize = 256 << 20;

/// Its futures run on any executor, such as `futures::executor::block_on`.
#[derive(Default)]
pub struct NativeHost {
    shards: ShardMultiplexers,
    network: Network,
    token: ServerToken,
}

impl NativeHost {
    /// A host that may use the real shards of the `fanin serve` that printed this address.
    pub fn with_server(printed: &str) -> Result<NativeHost> {
        Ok(NativeHost { token: ServerToken::new(printed)?, ..NativeHost::default() })
    }
}

impl Host for NativeHost {
    fn clock(&self) -> Rc<dyn Clock> {
        Rc::new(SystemClock)
    }

    fn connect(&self, url: Option<&str>) -> Result<Rc<dyn Link>> {
        match url.map(Address::parse).transpose()? {
            None => self.shards.own_link(|| threads::mux(Role::Shard)),
            Some(address) => self.shards.remote_link(&address, None, || self.network.dial(&address)),
        }
    }

    fn connect_real(&self, url: Option<&str>, shard: Option<&str>) -> Result<Rc<dyn Link>> {
        let Some(shard) = shard else {
            return postgres::open(
                postgres::Target::from_script(url.unwrap_or_default())?,
                None,
                self.network.farewell(),
            );
        };
        let (address, credentials) = self.token.credentials(url, shard)?;
        self.shards.remote_link(&address, Some(credentials), || self.network.dial(&address))
    }

    fn start_worker(&self) -> Result<Rc<dyn Link>> {
        Ok(threads::mux(Role::Worker)?.open_link())
    }

    fn channel(&self) -> Option<[ChannelEnd; 2]> {
        Some(threads::channel())
    }

    fn read_file(&self, name: &str) -> LocalBoxStream<'static, Result<Vec<u8>>> {
        files::read(name)
    }

    fn read_script(&self, name: &str) -> LocalBoxFuture<'static, Result<String>> {
        Box::pin(std::future::ready(files::script(name)))
    }

    fn import_file(&self, name: &str, request: Vec<u8>) -> LocalBoxStream<'static, Result<Vec<u8>>> {
        files::import(name, &request)
    }

    fn cores(&self) -> u32 {
        std::thread::available_parallelism().map_or(1, |cores| cores.get() as u32)
    }

    fn wall_time(&self) -> i64 {
        SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_micros() as i64)
    }
}
