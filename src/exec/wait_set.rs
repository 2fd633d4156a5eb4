//! The asynchronous children that an Append is waiting for.

use std::collections::VecDeque;

use futures::future::LocalBoxFuture;
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use litemap::LiteMap;

use super::Answer;

#[derive(Default)]
pub(super) struct WaitSet {
    events: FuturesUnordered<LocalBoxFuture<'static, usize>>,
    /// Children that are queued for a shared resource. Only the first of each line listens for it, so that a reply
    /// on a connection wakes two children and not a thousand.
    lines: LiteMap<usize, VecDeque<usize>>,
    /// For a child that is first in a line, which line.
    first_in: LiteMap<usize, usize>,
}

impl WaitSet {
    pub fn is_empty(&self) -> bool {
        self.events.is_empty()
    }

    /// Follows a child's answer. If that takes it out of a line, gives the child whose turn it now is to be asked.
    pub fn note(&mut self, child: usize, answer: Answer) -> Option<usize> {
        let event = match answer {
            Answer::Ready => return self.leave_line(child),
            Answer::Later(event) => event,
            Answer::Queued { resource, event } => {
                if self.join_line(child, resource) {
                    self.listen(child, event);
                }
                return None;
            }
        };
        self.listen(child, event);
        self.leave_line(child)
    }

    /// Sleeps until some child has news.
    pub async fn next(&mut self) -> Option<usize> {
        self.events.next().await
    }

    fn listen(&mut self, child: usize, event: LocalBoxFuture<'static, ()>) {
        self.events.push(event.map(move |()| child).boxed_local());
    }

    /// Whether the child is first.
    fn join_line(&mut self, child: usize, resource: usize) -> bool {
        if !self.first_in.contains_key(&child) {
            let line = self.lines.entry(resource).or_default();
            line.push_back(child);
            if line.len() > 1 {
                return false;
            }
            self.first_in.insert(child, resource);
        }
        true
    }

    fn leave_line(&mut self, child: usize) -> Option<usize> {
        let resource = self.first_in.remove(&child)?;
        let line = self.lines.get_mut(&resource)?;
        line.pop_front();
        let next = *line.front()?;
        self.first_in.insert(next, resource);
        Some(next)
    }
}
