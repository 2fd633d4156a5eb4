//! Multiplexers to a `fanin serve`, over `fetch` or a WebSocket.

use std::cell::RefCell;
use std::rc::Rc;

use futures::channel::mpsc::{UnboundedReceiver, unbounded};
use futures::channel::oneshot;
use futures::future::{LocalBoxFuture, Shared, join_all};
use futures::{FutureExt, StreamExt, TryFutureExt, select_biased};
use js_sys::{Promise, Uint8Array};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::{
    BinaryType, CloseEvent, MessageEvent, RequestCredentials, RequestInit, RequestRedirect, Response, WebSocket,
};

use super::{BrowserClock, describe, workers};
use crate::host::mux::fetch::{self, CONNECT_TIMEOUT, Outcome, Post};
use crate::host::mux::{Address, Multiplexer, Packet, Routes, Scheme};
use crate::runtime::Clock;
use crate::types::Result;

/// A browser does not tell a page which of these it was.
const NO_ANSWER: &str = "nothing answers there, or it does not allow this page's origin";

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = fetch)]
    fn global_fetch(url: &str, init: &RequestInit) -> Promise;
}

#[derive(Default)]
pub(super) struct Network {
    carriers: RefCell<Vec<Shared<LocalBoxFuture<'static, ()>>>>,
}

impl Network {
    pub fn dial(&self, address: &Address) -> Result<Rc<Multiplexer>> {
        let (sender, outgoing) = unbounded();
        let routes = Routes::default();
        let mux = Multiplexer::new(routes.clone(), move |packet| drop(sender.unbounded_send(packet)));
        let address = address.clone();
        let carry = async move {
            match address.scheme {
                Scheme::Http => fetch::carry(&Fetch, &address, outgoing, &routes, &BrowserClock).await,
                Scheme::WebSocket => carry_socket(&address, outgoing, &routes).await,
            }
        };
        let carry = carry.boxed_local().shared();
        let mut carriers = self.carriers.borrow_mut();
        carriers.retain(|carrier| carrier.peek().is_none());
        carriers.push(carry.clone());
        spawn_local(carry);
        Ok(mux)
    }

    /// Ends once every multiplexer has been dropped and has told its server.
    pub async fn closed(&self) {
        join_all(self.carriers.take()).await;
    }
}

struct Fetch;

impl Post for Fetch {
    fn post(&self, url: &str, body: Vec<u8>) -> LocalBoxFuture<'static, Outcome> {
        // With no header of its own, the request needs no CORS preflight.
        let init = RequestInit::new();
        init.set_method("POST");
        init.set_body(&Uint8Array::from(&body[..]));
        init.set_credentials(RequestCredentials::Omit);
        // A redirect could lead to an address that the user has not allowed.
        init.set_redirect(RequestRedirect::Error);
        let sent = JsFuture::from(global_fetch(url, &init));
        let exchange = async move {
            let response: Response = sent.await?.unchecked_into();
            let body = JsFuture::from(response.array_buffer()?).await?;
            Ok((response.status(), Uint8Array::new(&body).to_vec()))
        };
        exchange.map_err(|_: JsValue| NO_ANSWER.to_owned()).boxed_local()
    }
}

async fn carry_socket(address: &Address, outgoing: UnboundedReceiver<Packet>, routes: &Routes) {
    let socket = match WebSocket::new(&address.endpoint("socket")) {
        Ok(socket) => socket,
        Err(cause) => return routes.fail(address.unreachable(describe(&cause))),
    };
    let ((open, mut opened), (close, mut closed)) = (oneshot::channel(), oneshot::channel());
    let on_open = Closure::once(move || open.send(()).unwrap_or_default());
    let on_close = Closure::once(move |event: CloseEvent| drop(close.send(event.reason())));
    let on_message = Closure::<dyn Fn(MessageEvent)>::new({
        let routes = routes.clone();
        move |event: MessageEvent| routes.deliver_message(workers::view_of(event.data()).to_vec(), BrowserClock.now())
    });
    socket.set_binary_type(BinaryType::Arraybuffer);
    socket.set_onopen(Some(on_open.as_ref().unchecked_ref()));
    socket.set_onclose(Some(on_close.as_ref().unchecked_ref()));
    socket.set_onmessage(Some(on_message.as_ref().unchecked_ref()));

    let failure = select_biased! {
        _ = opened => None,
        _ = closed => Some(NO_ANSWER),
        () = BrowserClock.sleep_until(BrowserClock.now() + CONNECT_TIMEOUT).fuse() => Some("timed out"),
    };
    if let Some(cause) = failure {
        routes.fail(address.unreachable(cause));
    } else {
        let mut send = outgoing.for_each(|packet| {
            // This fails only on a closed socket, which `on_close` reports.
            let _ = socket.send_with_u8_array(&packet.encode());
            futures::future::ready(())
        });
        let reason = select_biased! { reason = closed => reason.ok(), () = send => None };
        routes.fail(address.lost(reason.filter(|reason| !reason.is_empty()).unwrap_or("the socket was closed".into())));
    }
    socket.set_onopen(None);
    socket.set_onclose(None);
    socket.set_onmessage(None);
    let _ = socket.close();
}
