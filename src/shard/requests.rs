//! The requests that reach a shard, in order, and the CANCELs that may overtake them.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::pin::pin;
use std::rc::Rc;
use std::task::{Context, Poll};
use std::time::Duration;

use crate::bail;
use crate::batch::Batch;
use crate::runtime::{Link, receive};
use crate::types::Result;
use crate::wire::{self, Reply, Request};

/// A client that sends more than this without waiting for a reply is cut off.
const MOST_QUEUED_BYTES: usize = 64 << 20;

/// What a queued request is taken to weigh besides its frame.
const REQUEST_BYTES: usize = 128;

/// A request with its rows, or the reason why its frame could not be read.
pub type Received = Result<(Request, Option<Batch>)>;

/// An error from any method means that the link is lost.
pub struct Requests {
    pub link: Rc<dyn Link>,
    queue: VecDeque<(Received, usize)>,
    queued_bytes: usize,
    /// The cursors of the CANCELs in the queue.
    cancelled: Vec<u32>,
}

impl Requests {
    pub fn new(link: Rc<dyn Link>) -> Requests {
        Requests { link, queue: VecDeque::new(), queued_bytes: 0, cancelled: Vec::new() }
    }

    pub async fn next(&mut self) -> Result<Received> {
        let Some((request, bytes)) = self.queue.pop_front() else {
            return Ok(wire::decode(receive(&*self.link).await?.bytes));
        };
        self.queued_bytes -= bytes;
        if matches!(request, Ok((Request::Cancel { .. }, _))) {
            self.cancelled.remove(0);
        }
        Ok(request)
    }

    /// Works on a request while listening to the link. A FETCH whose cursor is cancelled is dropped, and has no rows.
    pub async fn attend<F>(&mut self, request: Request, work: impl FnOnce(Request) -> F) -> Result<F::Output>
    where
        F: Future<Output = Result<Option<Batch>>>,
    {
        let fetching = if let Request::Fetch { cursor, .. } = request { Some(cursor) } else { None };
        let mut work = pin!(work(request));
        poll_fn(|cx| {
            self.listen(cx)?;
            if fetching.is_some_and(|cursor| self.cancelled.contains(&cursor)) {
                return Poll::Ready(Ok(Ok(None)));
            }
            work.as_mut().poll(cx).map(Ok)
        })
        .await
    }

    pub fn answer(&self, outcome: Result<Option<Batch>>, busy: Duration) -> Result<()> {
        self.link.send(match outcome {
            Ok(rows) => wire::encode(&Reply { error: None, busy }, rows.as_ref())?,
            Err(error) => wire::encode(&Reply { error: Some(error), busy }, None)?,
        });
        Ok(())
    }

    fn listen(&mut self, cx: &mut Context<'_>) -> Result<()> {
        while let Poll::Ready(frame) = self.link.poll_receive(cx) {
            let frame = frame?;
            let bytes = frame.bytes.len() + REQUEST_BYTES;
            self.queued_bytes += bytes;
            if self.queued_bytes > MOST_QUEUED_BYTES {
                bail!(PROTOCOL_VIOLATION, "too many requests are waiting");
            }
            let request = wire::decode(frame.bytes);
            if let Ok((Request::Cancel { cursor }, _)) = request {
                self.cancelled.push(cursor);
            }
            self.queue.push_back((request, bytes));
        }
        Ok(())
    }
}
