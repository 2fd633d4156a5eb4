//! The `ring` transport: a pipe of bytes in a `SharedArrayBuffer`, from one worker to its leader.
//!
//! It is the nearest thing to PostgreSQL's shared-memory queue. Two counters say how much has been written and read;
//! each side moves its own and wakes the other. Neither side may block its thread, so both use `Atomics.waitAsync`.

use std::cell::RefCell;
use std::rc::Rc;

use js_sys::{Atomics, Int32Array, Promise, Reflect, SharedArrayBuffer, Uint8Array};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::{JsFuture, spawn_local};

use super::BrowserClock;
use crate::runtime::Clock;
use crate::types::{Error, Result, SqlState};

/// A power of two, so that the counters may wrap. It is twice a worker's credit, so the ring is seldom full.
const CAPACITY: u32 = 2 << 20;

const WRITTEN: u32 = 0;
const READ: u32 = 1;
const COUNTER_BYTES: u32 = 8;

/// Each message follows its length.
const LENGTH_BYTES: usize = 4;

pub(super) struct Ring {
    counters: Int32Array,
    bytes: Uint8Array,
}

impl Ring {
    pub fn allocate() -> Result<SharedArrayBuffer> {
        let global = |name: &str| Reflect::get(&js_sys::global(), &name.into()).unwrap_or_default();
        let cause = if !global("crossOriginIsolated").is_truthy() {
            "the page is not cross-origin isolated"
        } else if !Reflect::has(&global("Atomics"), &"waitAsync".into()).unwrap_or(false) {
            "this browser lacks Atomics.waitAsync"
        } else {
            return Ok(SharedArrayBuffer::new(COUNTER_BYTES + CAPACITY));
        };
        Err(Error::new(SqlState::FEATURE_NOT_SUPPORTED, format!("the ring transport is not available: {cause}"))
            .with_hint("\"fanin serve\" sends the headers that isolate a page. The message transport needs none."))
    }

    pub fn new(memory: &SharedArrayBuffer) -> Ring {
        let counters = Int32Array::new_with_byte_offset_and_length(memory, 0, 2);
        Ring { counters, bytes: Uint8Array::new_with_byte_offset(memory, COUNTER_BYTES) }
    }

    /// Hands each message to `deliver`, for ever.
    pub async fn read_messages(self, deliver: impl Fn(Vec<u8>)) {
        let mut unread = Vec::new();
        loop {
            let seen = self.read(&mut unread);
            let mut rest = &unread[..];
            while let Some((length, body)) = rest.split_first_chunk::<LENGTH_BYTES>()
                && let Some((message, after)) = body.split_at_checked(u32::from_le_bytes(*length) as usize)
            {
                deliver(message.to_vec());
                rest = after;
            }
            unread.drain(..unread.len() - rest.len());
            self.moves_from(WRITTEN, seen).await;
        }
    }

    /// Empties the ring, and gives the count of bytes written that it saw.
    fn read(&self, into: &mut Vec<u8>) -> u32 {
        let (read, written) = (self.load(READ), self.load(WRITTEN));
        for part in self.parts(read, written.wrapping_sub(read)) {
            let start = into.len();
            into.resize(start + part.length() as usize, 0);
            part.copy_to(&mut into[start..]);
        }
        self.advance(READ, written);
        written
    }

    /// Writes as much as fits, and gives the rest, with the count of bytes read that it saw.
    fn write<'a>(&self, mut data: &'a [u8]) -> (&'a [u8], u32) {
        let (read, written) = (self.load(READ), self.load(WRITTEN));
        let length = (CAPACITY - written.wrapping_sub(read)).min(data.len() as u32);
        for part in self.parts(written, length) {
            let (now, later) = data.split_at(part.length() as usize);
            part.copy_from(now);
            data = later;
        }
        self.advance(WRITTEN, written.wrapping_add(length));
        (data, read)
    }

    /// A stretch of the ring, which is in two parts if it passes the end.
    fn parts(&self, from: u32, length: u32) -> impl Iterator<Item = Uint8Array> {
        let start = from % CAPACITY;
        let ranges = [start..CAPACITY.min(start + length), 0..(start + length).saturating_sub(CAPACITY)];
        ranges.into_iter().filter(|range| !range.is_empty()).map(|range| self.bytes.subarray(range.start, range.end))
    }

    fn load(&self, counter: u32) -> u32 {
        Atomics::load(&self.counters, counter).unwrap_throw() as u32
    }

    fn advance(&self, counter: u32, value: u32) {
        Atomics::store(&self.counters, counter, value as i32).unwrap_throw();
        Atomics::notify(&self.counters, counter).unwrap_throw();
    }

    async fn moves_from(&self, counter: u32, seen: u32) {
        let waiting = Atomics::wait_async(&self.counters, counter, seen as i32).unwrap_throw();
        match Reflect::get(&waiting, &"value".into()).unwrap_throw().dyn_into::<Promise>() {
            Ok(woken) => drop(JsFuture::from(woken).await),
            // It has moved already. Going straight on would starve everything else on this thread.
            Err(_) => BrowserClock.yield_now().await,
        }
    }
}

pub(super) struct RingWriter {
    ring: Ring,
    /// What did not fit. Credits bound it.
    backlog: RefCell<Vec<u8>>,
}

impl RingWriter {
    pub fn new(memory: &SharedArrayBuffer) -> Rc<RingWriter> {
        Rc::new(RingWriter { ring: Ring::new(memory), backlog: RefCell::default() })
    }

    /// One wake-up of the leader for each message, whether that holds a row or a batch.
    pub fn send(self: &Rc<Self>, message: &[u8]) {
        let was_clear = {
            let mut backlog = self.backlog.borrow_mut();
            let was_clear = backlog.is_empty();
            backlog.extend((message.len() as u32).to_le_bytes());
            backlog.extend(message);
            was_clear
        };
        if was_clear && let Some(mut seen) = self.flush() {
            let writer = self.clone();
            spawn_local(async move {
                loop {
                    writer.ring.moves_from(READ, seen).await;
                    let Some(read) = writer.flush() else { return };
                    seen = read;
                }
            });
        }
    }

    /// If the ring is full, gives the count of bytes read at which it was.
    fn flush(&self) -> Option<u32> {
        let mut backlog = self.backlog.borrow_mut();
        let (rest, read) = self.ring.write(&backlog);
        let written = backlog.len() - rest.len();
        backlog.drain(..written);
        (!backlog.is_empty()).then_some(read)
    }
}
