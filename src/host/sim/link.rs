//! A link between two simulated processes.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;
use std::task::{Context, Poll};
use std::time::Duration;

use super::world::{Process, WakerSlot};
use crate::runtime::{ChannelEnd, Clock, Frame, Link};
use crate::storage::RowGroup;
use crate::types::{Error, Result, SqlState};

/// One direction of a link.
#[derive(Default)]
struct Pipe {
    /// Each frame with its time of arrival. `None` is the end of the link.
    frames: RefCell<VecDeque<(Duration, Option<Frame>)>>,
    lent: RefCell<VecDeque<Rc<RowGroup>>>,
    handed: RefCell<VecDeque<[Rc<Pipe>; 2]>>,
    reader: WakerSlot,
}

struct End {
    process: Rc<Process>,
    latency: Duration,
    incoming: Rc<Pipe>,
    outgoing: Rc<Pipe>,
}

pub(super) fn pair(near: &Rc<Process>, far: &Rc<Process>, latency: Duration) -> (Rc<dyn Link>, Rc<dyn Link>) {
    let (there, back) = (Rc::<Pipe>::default(), Rc::<Pipe>::default());
    let near = End { process: near.clone(), latency, incoming: back.clone(), outgoing: there.clone() };
    (Rc::new(near), Rc::new(End { process: far.clone(), latency, incoming: there, outgoing: back }))
}

/// Each end is its incoming and its outgoing pipe.
pub(super) fn channel() -> [ChannelEnd; 2] {
    let (there, back) = (Rc::<Pipe>::default(), Rc::<Pipe>::default());
    [Box::new([back.clone(), there.clone()]), Box::new([there, back])]
}

impl End {
    fn post(&self, bytes: Option<Vec<u8>>) {
        let arrival = self.process.now() + self.latency;
        self.outgoing.frames.borrow_mut().push_back((arrival, bytes.map(|bytes| Frame { bytes, arrived: arrival })));
        self.process.world.wake_at(arrival, self.outgoing.reader.clone());
    }
}

impl Link for End {
    fn send(&self, bytes: Vec<u8>) {
        self.post(Some(bytes));
    }

    fn shares_memory(&self) -> bool {
        true
    }

    fn lend(&self, group: &Rc<RowGroup>) {
        self.outgoing.lent.borrow_mut().push_back(group.clone());
    }

    fn borrow_group(&self) -> Option<Rc<RowGroup>> {
        self.incoming.lent.borrow_mut().pop_front()
    }

    fn hand_over(&self, end: ChannelEnd) {
        self.outgoing.handed.borrow_mut().extend(end.downcast::<[Rc<Pipe>; 2]>().map(|pipes| *pipes));
    }

    fn take_over(&self) -> Option<Rc<dyn Link>> {
        let [incoming, outgoing] = self.incoming.handed.borrow_mut().pop_front()?;
        Some(Rc::new(End { process: self.process.clone(), latency: self.latency, incoming, outgoing }))
    }

    fn poll_receive(&self, cx: &mut Context<'_>) -> Poll<Result<Frame>> {
        let mut frames = self.incoming.frames.borrow_mut();
        let Some((_, frame)) = frames.front_mut().filter(|(arrival, _)| *arrival <= self.process.now()) else {
            self.incoming.reader.replace(Some(cx.waker().clone()));
            return Poll::Pending;
        };
        let Some(frame) = frame.take() else {
            return Poll::Ready(Err(Error::new(SqlState::CONNECTION_FAILURE, "the link was closed")));
        };
        frames.pop_front();
        Poll::Ready(Ok(frame))
    }
}

impl Drop for End {
    fn drop(&mut self) {
        self.post(None);
    }
}
