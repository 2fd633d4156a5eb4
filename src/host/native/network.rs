//! Multiplexers to a `fanin serve`, over HTTP or WebSocket. Each has a thread, so that the engine needs no Tokio runtime.

use std::rc::Rc;
use std::sync::mpsc;
use std::time::Duration;

use axum::body::Bytes;
use axum::http::Request;
use futures::channel::mpsc::{UnboundedReceiver, unbounded};
use futures::future::LocalBoxFuture;
use futures::{FutureExt, StreamExt, TryFutureExt};
use http_body_util::{BodyExt, Full, Limited};
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::TokioExecutor;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;

use super::SystemClock;
use super::threads::no_thread;
use crate::host::mux::fetch::{self, CONNECT_TIMEOUT, Outcome, Post};
use crate::host::mux::{Address, Multiplexer, Packet, Routes, Scheme};
use crate::runtime::Clock;
use crate::types::Result;

/// The most that one HTTP body or WebSocket message may hold, in either direction.
pub(super) const MAX_MESSAGE_BYTES: usize = 256 << 20;

/// How long a host that is dropped waits for its multiplexers to tell their servers.
const FAREWELL: Duration = Duration::from_secs(1);

pub(super) struct Network {
    /// Each thread holds a clone, and nothing is ever sent: the channel closes when the last thread ends.
    running: mpsc::Sender<()>,
    all_ended: mpsc::Receiver<()>,
}

impl Default for Network {
    fn default() -> Self {
        let (running, all_ended) = mpsc::channel();
        Network { running, all_ended }
    }
}

impl Drop for Network {
    fn drop(&mut self) {
        self.running = mpsc::channel().0;
        let _ = self.all_ended.recv_timeout(FAREWELL);
    }
}

impl Network {
    /// For another thread to hold until it has told its server.
    pub fn farewell(&self) -> mpsc::Sender<()> {
        self.running.clone()
    }

    pub fn dial(&self, address: &Address) -> Result<Rc<Multiplexer>> {
        let (sender, outgoing) = unbounded();
        let routes = Routes::default();
        let mux = Multiplexer::new(routes.clone(), move |packet| drop(sender.unbounded_send(packet)));
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(no_thread)?;
        let (address, running) = (address.clone(), self.running.clone());
        let carry = move || {
            match address.scheme {
                Scheme::Http => runtime.block_on(fetch::carry(&Http::new(), &address, outgoing, &routes, &SystemClock)),
                Scheme::WebSocket => runtime.block_on(carry_socket(&address, outgoing, &routes)),
            }
            drop(running);
        };
        std::thread::Builder::new().name("network".into()).spawn(carry).map_err(no_thread)?;
        Ok(mux)
    }
}

struct Http(Client<HttpsConnector<HttpConnector>, Full<Bytes>>);

impl Http {
    fn new() -> Http {
        let mut tcp = HttpConnector::new();
        tcp.set_nodelay(true);
        tcp.enforce_http(false);
        #[allow(deprecated, reason = "the successor of ring, aws-lc, adds minutes of C to every cold build")]
        let connector = HttpsConnectorBuilder::new().with_webpki_roots().https_or_http().enable_http1();
        Http(Client::builder(TokioExecutor::new()).build(connector.wrap_connector(tcp)))
    }
}

impl Post for Http {
    fn post(&self, url: &str, body: Vec<u8>) -> LocalBoxFuture<'static, Outcome> {
        let sent = Request::post(url).body(Full::from(body)).map(|request| self.0.request(request));
        let exchange = async move {
            let response = sent?.await?;
            let status = response.status().as_u16();
            let body = Limited::new(response.into_body(), MAX_MESSAGE_BYTES).collect().await?;
            Ok((status, body.to_bytes().into()))
        };
        exchange.map_err(|error: axum::BoxError| root_cause(&*error)).boxed_local()
    }
}

async fn carry_socket(address: &Address, outgoing: UnboundedReceiver<Packet>, routes: &Routes) {
    let limit = Some(MAX_MESSAGE_BYTES);
    let config = WebSocketConfig::default().max_message_size(limit).max_frame_size(limit);
    let no_delay = true;
    let connecting = tokio_tungstenite::connect_async_with_config(address.endpoint("socket"), Some(config), no_delay);
    let (sink, mut incoming) = match tokio::time::timeout(CONNECT_TIMEOUT, connecting).await {
        Ok(Ok((socket, _))) => socket.split(),
        Ok(Err(error)) => return routes.fail(address.unreachable(root_cause(&error))),
        Err(_) => return routes.fail(address.unreachable("timed out")),
    };
    let send = outgoing.map(|packet| Ok(Message::binary(packet.encode()))).forward(sink);
    let receive = async {
        while let Some(message) = incoming.next().await {
            match message? {
                Message::Binary(bytes) => routes.deliver_message(bytes.into(), SystemClock.now()),
                Message::Close(Some(frame)) => routes.fail(address.lost(frame.reason)),
                _ => {}
            }
        }
        Ok(())
    };
    let outcome = tokio::select! { outcome = send => outcome, outcome = receive => outcome };
    routes.fail(address.lost(outcome.map_or_else(|error| root_cause(&error), |()| "the server closed it".into())));
}

/// The innermost error, which says "Connection refused" where the outer ones say "client error".
pub(super) fn root_cause(mut error: &dyn std::error::Error) -> String {
    while let Some(source) = error.source() {
        error = source;
    }
    error.to_string()
}
