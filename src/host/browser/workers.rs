//! Both ends of a multiplexer between two web workers. Each packet is one `postMessage`, or one write to a ring.

use std::cell::{OnceCell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;

use futures::FutureExt;
use futures::channel::mpsc::unbounded;
use futures::future::{AbortHandle, abortable};
use js_sys::{Array, ArrayBuffer, SharedArrayBuffer, Uint8Array};
use wasm_bindgen::prelude::*;
use web_sys::{DedicatedWorkerGlobalScope, Event, MessageEvent, MessagePort, Worker};

use super::channel::Channel;
use super::clock::note_message;
use super::ring::{Ring, RingWriter};
use super::spares::Spares;
use super::{BrowserClock, Platform, describe, throw_on_panic};
use crate::host::mux::{Multiplexer, Packet, Role, Routes, demultiplex};
use crate::runtime::{ChannelEnd, Clock, Link};
use crate::types::{Error, Result, SqlState};

/// A smaller buffer is quicker to clone than to transfer.
const TRANSFER_BYTES: usize = 4096;

/// Starts a worker, which is terminated when the multiplexer is dropped. Given memory for a ring, it answers through that.
pub(super) fn mux(platform: &Platform, role: Role, ring: Option<SharedArrayBuffer>) -> Result<Rc<Multiplexer>> {
    let worker = platform.start_worker(role.name()).map_err(|cause| {
        Error::new(SqlState::INSUFFICIENT_RESOURCES, format!("could not start a web worker: {}", describe(&cause)))
    })?;
    let routes = Routes::default();
    let spent = Rc::new(Spares::default());
    let on_message = Closure::<dyn Fn(MessageEvent)>::new({
        let (routes, spent, is_worker) = (routes.clone(), spent.clone(), matches!(role, Role::Worker));
        move |event: MessageEvent| {
            let view = view_of(event.data());
            routes.deliver_message(view.to_vec(), BrowserClock.now());
            if is_worker && view.length() as usize >= TRANSFER_BYTES {
                spent.keep(view.buffer());
            }
        }
    });
    let on_error = Closure::<dyn Fn(ErrorEvent)>::new({
        let (routes, worker) = (routes.clone(), worker.clone());
        move |event: ErrorEvent| {
            // Unhandled, the error would go on to this worker's parent, as if the coordinator had crashed.
            event.prevent_default();
            worker.terminate();
            let cause = event.message().unwrap_or_else(|| "its script could not be loaded".into());
            routes.fail(Error::internal(format!("a web worker crashed: {cause}")));
        }
    });
    worker.set_onmessage(Some(on_message.as_ref().unchecked_ref()));
    worker.set_onerror(Some(on_error.as_ref().unchecked_ref()));
    let ring_reader = ring.map(|memory| {
        worker.unchecked_ref::<Port>().post_clone(&memory);
        let routes = routes.clone();
        let deliver = move |message| {
            routes.deliver_message(message, BrowserClock.now());
            note_message();
        };
        let (reader, handle) = abortable(Ring::new(&memory).read_messages(deliver));
        wasm_bindgen_futures::spawn_local(reader.map(drop));
        handle
    });
    let parent: Port = worker.clone().unchecked_into();
    let hand_over = move |end: ChannelEnd| {
        end.downcast_ref::<JsValue>().inspect(|port| parent.post_transfer(port, &Array::of1(port)));
    };
    let child = Child { worker, spent, ring_reader, _on_message: on_message, _on_error: on_error };
    Ok(Multiplexer::with_channels(routes, Box::new(move |packet| child.send(packet)), Box::new(hand_over)))
}

/// The bytes of a message that has arrived: a buffer, or a part of one.
pub(super) fn view_of(data: JsValue) -> Uint8Array {
    note_message();
    data.dyn_into().unwrap_or_else(|buffer| Uint8Array::new(&buffer))
}

struct Child {
    worker: Worker,
    spent: Rc<Spares>,
    ring_reader: Option<AbortHandle>,
    _on_message: Closure<dyn Fn(MessageEvent)>,
    _on_error: Closure<dyn Fn(ErrorEvent)>,
}

impl Child {
    fn send(&self, packet: Packet) {
        let (bytes, spent) = (packet.encode(), self.spent.take_all());
        if spent.is_empty() {
            return post(&self.worker, &bytes, None);
        }
        note_message();
        let buffers: Array = spent.into_iter().chain([Uint8Array::from(&bytes[..]).buffer()]).collect();
        self.worker.unchecked_ref::<Port>().post_transfer(&buffers, &buffers);
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.worker.set_onmessage(None);
        self.worker.set_onerror(None);
        self.worker.terminate();
        self.ring_reader.iter().for_each(AbortHandle::abort);
    }
}

#[wasm_bindgen]
extern "C" {
    /// An `error` event, which has no message if the worker's script never ran.
    #[wasm_bindgen(extends = Event)]
    type ErrorEvent;

    #[wasm_bindgen(method, getter)]
    fn message(this: &ErrorEvent) -> Option<String>;

    /// A worker, seen from inside or from outside.
    type Port;

    #[wasm_bindgen(method, js_name = postMessage)]
    fn post_clone(this: &Port, message: &JsValue);

    #[wasm_bindgen(method, js_name = postMessage)]
    fn post_transfer(this: &Port, message: &JsValue, transfer: &Array);
}

pub(super) fn post(port: &JsValue, bytes: &[u8], spares: Option<&Spares>) {
    note_message();
    let port: &Port = port.unchecked_ref();
    if let Some(view) = spares.and_then(|spares| spares.fill(bytes)) {
        return port.post_transfer(&view, &Array::of1(&view.buffer()));
    }
    let buffer = Uint8Array::from(bytes).buffer();
    if bytes.len() < TRANSFER_BYTES {
        port.post_clone(&buffer)
    } else {
        port.post_transfer(&buffer, &Array::of1(&buffer))
    }
}

/// Makes this web worker the far end of its parent's multiplexer, for the role `shard` or `worker`.
#[wasm_bindgen(js_name = serveParent)]
pub fn serve_parent(role: &str) {
    throw_on_panic();
    let role = if role == Role::Shard.name() { Role::Shard } else { Role::Worker };
    let scope: DedicatedWorkerGlobalScope = js_sys::global().unchecked_into();
    let (sender, incoming) = unbounded();
    let (ring, spares) = (Rc::new(OnceCell::new()), Rc::new(Spares::default()));
    let channels = Rc::new(RefCell::new(VecDeque::<Rc<dyn Link>>::new()));
    let (offered_ring, returned, handed) = (ring.clone(), spares.clone(), channels.clone());
    let on_message = Closure::<dyn Fn(MessageEvent)>::new(move |event: MessageEvent| {
        let mut data = event.data();
        if let Some(buffers) = data.dyn_ref::<Array>() {
            let message = buffers.pop();
            buffers.iter().for_each(|buffer| returned.keep(buffer.unchecked_into()));
            data = message;
        } else if data.is_instance_of::<MessagePort>() {
            return handed.borrow_mut().push_back(Rc::new(Channel::new(data.unchecked_into())));
        } else if !data.is_instance_of::<ArrayBuffer>() {
            offered_ring.get_or_init(|| RingWriter::new(data.unchecked_ref()));
            return;
        }
        for packet in Packet::decode(view_of(data).to_vec()).expect("the parent sends packets") {
            let _ = sender.unbounded_send(packet);
        }
    });
    scope.set_onmessage(Some(on_message.into_js_value().unchecked_ref()));
    let reply = Rc::new(move |packet: Packet| match ring.get() {
        Some(ring) => ring.send(&packet.encode()),
        None => post(&scope, &packet.encode(), Some(&spares)),
    });
    let take_over = Rc::new(move || channels.borrow_mut().pop_front());
    wasm_bindgen_futures::spawn_local(demultiplex(role, incoming, reply, take_over, Rc::new(BrowserClock)));
}
