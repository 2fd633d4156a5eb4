//! One end of a `MessageChannel` between two workers of a Gather.

use std::task::{Context, Poll};

use wasm_bindgen::prelude::*;
use web_sys::{MessageEvent, MessagePort};

use super::BrowserClock;
use super::workers::{post, view_of};
use crate::host::mux::Inbox;
use crate::runtime::{Clock, Frame, Link};
use crate::types::Result;

pub(super) struct Channel {
    port: MessagePort,
    inbox: Inbox,
    _on_message: Closure<dyn Fn(MessageEvent)>,
}

impl Channel {
    pub fn new(port: MessagePort) -> Channel {
        let inbox = Inbox::default();
        let arrivals = inbox.clone();
        let on_message = Closure::<dyn Fn(MessageEvent)>::new(move |event: MessageEvent| {
            arrivals.push(Frame { bytes: view_of(event.data()).to_vec(), arrived: BrowserClock.now() });
        });
        port.set_onmessage(Some(on_message.as_ref().unchecked_ref()));
        Channel { port, inbox, _on_message: on_message }
    }
}

impl Link for Channel {
    fn send(&self, bytes: Vec<u8>) {
        post(&self.port, &bytes, None);
    }

    fn poll_receive(&self, cx: &mut Context<'_>) -> Poll<Result<Frame>> {
        self.inbox.poll(cx)
    }
}

impl Drop for Channel {
    fn drop(&mut self) {
        self.port.set_onmessage(None);
        self.port.close();
    }
}
