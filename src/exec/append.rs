//! Append: the rows of many children, as one stream.
//!
//! A synchronous child is read to its end before the next begins, so its waits add up. Asynchronous children are all
//! asked first; then Append waits for the whole set at once, and takes rows from whichever has answered.

use std::collections::VecDeque;

use async_trait::async_trait;
use fanin_model::State;
use futures::FutureExt;

use super::partitions::Partitions;
use super::wait_set::WaitSet;
use super::{Answer, Changed, NodeContext, Operator};
use crate::batch::Batch;
use crate::types::{Result, sort_by};

/// Where in the list of children a participant of a Parallel Append begins, so that they spread out.
#[derive(Clone, Copy)]
pub enum Entry {
    Front(usize),
    Back,
}

pub(super) struct Append {
    ctx: NodeContext,
    children: Partitions,
    asynchronous: Vec<bool>,
    entry: Entry,
    begun: bool,
    /// Synchronous children not yet finished; the first is being read.
    in_turn: VecDeque<usize>,
    /// Every unfinished asynchronous child is in one of these three.
    to_ask: VecDeque<usize>,
    waiting: WaitSet,
    ready: VecDeque<usize>,
}

impl Append {
    pub fn new(children: Partitions, asynchronous: Vec<bool>, entry: Entry, ctx: NodeContext) -> Append {
        Append {
            ctx,
            children,
            asynchronous,
            entry,
            begun: false,
            in_turn: VecDeque::new(),
            to_ask: VecDeque::new(),
            waiting: WaitSet::default(),
            ready: VecDeque::new(),
        }
    }

    /// Prunes, and asks every asynchronous child before any synchronous one runs.
    async fn begin(&mut self) -> Result<()> {
        self.begun = true;
        let mut survivors = self.children.survivors()?;
        match self.entry {
            Entry::Front(skip) if !survivors.is_empty() => {
                let skip = skip % survivors.len();
                survivors.rotate_left(skip);
            }
            Entry::Front(_) => {}
            Entry::Back => survivors.reverse(),
        }
        for child in survivors {
            if self.asynchronous[child] {
                self.ask_child(child).await?;
            } else {
                self.in_turn.push_back(child);
            }
        }
        Ok(())
    }

    async fn ask_child(&mut self, child: usize) -> Result<()> {
        let answer = self.children.nodes[child].ask().await?;
        if matches!(answer, Answer::Ready) {
            self.ready.push_back(child);
        }
        self.to_ask.extend(self.waiting.note(child, answer));
        Ok(())
    }

    /// Finds the waiting children that have news. It sleeps for one only if there is no local work to do instead.
    async fn check_waiting(&mut self) {
        let mut woken = Vec::new();
        if self.in_turn.is_empty() {
            woken.extend(self.ctx.wait(State::Waiting, self.waiting.next()).await);
        }
        while let Some(Some(child)) = self.waiting.next().now_or_never() {
            woken.push(child);
        }
        // In plan order, so that on a shared connection the first shard keeps its turn until it is done.
        sort_by(&mut woken, Ord::cmp);
        self.to_ask.extend(woken);
    }
}

#[async_trait(?Send)]
impl Operator for Append {
    async fn next(&mut self) -> Result<Option<Batch>> {
        if !self.begun {
            self.begin().await?;
        }
        loop {
            if let Some(child) = self.ready.pop_front() {
                if let Some(batch) = self.children.nodes[child].next_ready().await? {
                    self.to_ask.push_front(child);
                    return Ok(Some(batch));
                }
            } else if let Some(child) = self.to_ask.pop_front() {
                self.ask_child(child).await?;
            } else if let Some(&child) = self.in_turn.front() {
                if let Some(batch) = self.children.nodes[child].next().await? {
                    return Ok(Some(batch));
                }
                self.in_turn.pop_front();
                if !self.waiting.is_empty() {
                    self.check_waiting().await;
                }
            } else if self.waiting.is_empty() {
                return Ok(None);
            } else {
                self.check_waiting().await;
            }
        }
    }

    async fn start(&mut self) -> Result<()> {
        self.children.start().await
    }

    async fn rescan(&mut self, changed: &Changed) -> Result<()> {
        self.begun = false;
        self.in_turn.clear();
        self.to_ask.clear();
        self.waiting = WaitSet::default();
        self.ready.clear();
        self.children.rescan(changed).await
    }

    async fn close(&mut self) -> Result<()> {
        self.children.close().await
    }
}
