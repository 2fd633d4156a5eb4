//! The frames that have reached one end of a link and are not yet read.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};

use super::lock;
use crate::runtime::Frame;
use crate::types::{Error, Result};

#[derive(Clone, Default)]
pub struct Inbox(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    frames: VecDeque<Frame>,
    closed: Option<Error>,
    reader: Option<Waker>,
}

impl Inbox {
    pub fn push(&self, frame: Frame) {
        self.change(|state| state.frames.push_back(frame));
    }

    /// The reader gets `cause` once it has had the frames that came before.
    pub fn close(&self, cause: Error) {
        self.change(|state| state.closed = Some(cause));
    }

    pub fn poll(&self, cx: &mut Context<'_>) -> Poll<Result<Frame>> {
        let mut state = lock(&self.0);
        match state.frames.pop_front().map(Ok).or_else(|| state.closed.clone().map(Err)) {
            Some(outcome) => Poll::Ready(outcome),
            None => {
                state.reader = Some(cx.waker().clone());
                Poll::Pending
            }
        }
    }

    fn change(&self, change: impl FnOnce(&mut State)) {
        let mut state = lock(&self.0);
        if state.closed.is_none() {
            change(&mut state);
        }
        let reader = state.reader.take();
        drop(state);
        if let Some(reader) = reader {
            reader.wake();
        }
    }
}
