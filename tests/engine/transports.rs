//! The contract suite on the simulator and on every native transport.

use std::net::TcpListener;
use std::rc::Rc;

use fanin::host::native::server::Options;
use fanin::host::native::{NativeHost, STACK_BYTES};
use fanin::model::Clock;

use crate::contract::{self, Transport, for_each_check};
use crate::serve::TestServer;

fn check(clock: Clock, url: Option<String>, check: impl AsyncFnOnce(Transport) + Send + 'static) {
    let run =
        move || futures::executor::block_on(check(Transport { host: Rc::new(NativeHost::default()), clock, url }));
    std::thread::Builder::new().stack_size(STACK_BYTES).spawn(run).unwrap().join().unwrap();
}

macro_rules! on_every_transport {
    ($name:ident) => {
        mod $name {
            use super::*;

            #[test]
            fn simulated() {
                check(Clock::Virtual, None, contract::$name);
            }

            #[test]
            fn in_process() {
                check(Clock::Real, None, contract::$name);
            }

            #[test]
            fn fetch() {
                let server = TestServer::start(Options::default());
                check(Clock::Real, Some(server.url("http")), contract::$name);
            }

            #[test]
            fn websocket() {
                let server = TestServer::start(Options::default());
                check(Clock::Real, Some(server.url("ws")), contract::$name);
            }
        }
    };
}

for_each_check!(on_every_transport);

#[test]
fn workers_send_every_row() {
    check(Clock::Virtual, None, contract::workers_send_every_row);
    check(Clock::Real, None, contract::workers_send_every_row);
}

#[test]
fn an_unreachable_shard_is_named() {
    let server = TestServer::start(Options::default());
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let hangs_up = listener.local_addr().unwrap();
    std::thread::spawn(move || listener.incoming().for_each(drop));
    let wrong_paths = ["http", "ws"].map(|scheme| server.url(scheme) + "/elsewhere");
    for url in
        ["http", "https", "ws", "wss"].map(|scheme| format!("{scheme}://{hangs_up}")).into_iter().chain(wrong_paths)
    {
        check(Clock::Real, Some(url), contract::an_unreachable_shard_is_named);
    }
}
