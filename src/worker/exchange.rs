//! A worker's dealings with the other participants of its Gather.

use std::cell::RefCell;
use std::rc::Rc;
use std::task::{Context, Poll};

use async_trait::async_trait;
use fanin_model::State;
use litemap::LiteMap;

use super::job::Uplink;
use crate::batch::Batch;
use crate::exec::{Mailbox, NodeContext, Peers};
use crate::plan::NodeId;
use crate::runtime::{Link, until};
use crate::types::Result;
use crate::wire::{self, FromWorker, Job, Letter, ToWorker};

/// The channels to other workers, which outlast a job.
#[derive(Default)]
pub(super) struct Channels {
    /// By the other worker's number in the pool.
    links: LiteMap<u32, Rc<dyn Link>>,
    /// Letters from workers that were given the next job before this one was.
    early: Vec<(Letter, Option<Batch>)>,
}

impl Channels {
    pub fn meet(&mut self, worker: u32, leader: &dyn Link) -> Result<()> {
        self.links.insert(worker, leader.take_over().ok_or_else(wire::corrupt)?);
        Ok(())
    }
}

pub(super) struct Exchanges {
    uplink: Rc<Uplink>,
    mailbox: Rc<Mailbox>,
    /// The leader's answer to `Matches`, for each join that has had one.
    pooled: RefCell<LiteMap<NodeId, Option<Batch>>>,
}

impl Exchanges {
    pub fn new(job: &Job, uplink: Rc<Uplink>, channels: &mut Channels) -> Result<Exchanges> {
        let links: Vec<_> = job.colleagues.iter().map(|worker| channels.links.get(worker).cloned()).collect();
        let (participants, leader) = (links.len() + usize::from(job.leader_participates), uplink.clone());
        let post = move |to: usize, letter, rows: Option<&Batch>| match links.get(to) {
            Some(Some(link)) => {
                wire::encode(&ToWorker::Letter(letter), rows).map(|frame| leader.pacer.send(&**link, frame))
            }
            _ => leader.send(&FromWorker::Letter { to: to as u32, letter }, rows).map(drop),
        };
        let mailbox = Rc::new(Mailbox::new(job.id, job.number as usize, participants, Box::new(post)));
        let exchanges = Exchanges { uplink, mailbox, pooled: RefCell::default() };
        for (letter, rows) in std::mem::take(&mut channels.early) {
            exchanges.deliver(letter, rows, channels)?;
        }
        Ok(exchanges)
    }

    pub fn deliver(&self, letter: Letter, rows: Option<Batch>, channels: &mut Channels) -> Result<()> {
        self.file(letter, rows, &mut channels.early)
    }

    fn file(&self, letter: Letter, rows: Option<Batch>, early: &mut Vec<(Letter, Option<Batch>)>) -> Result<()> {
        if letter.job > self.uplink.job {
            early.push((letter, rows));
        } else if letter.job == self.uplink.job {
            self.mailbox.deliver(letter, rows)?;
        }
        Ok(())
    }

    /// Handles all that other workers have sent. If one has died, it is for the leader to say so.
    pub fn listen(&self, cx: &mut Context<'_>, channels: &mut Channels) -> Result<()> {
        for link in channels.links.values() {
            while let Poll::Ready(Ok(frame)) = link.poll_receive(cx) {
                let _stint = self.uplink.profile.enter(State::Receiving, None);
                self.uplink.pacer.charge_message(frame.bytes.len());
                if let (ToWorker::Letter(letter), rows) = wire::decode(frame.bytes)? {
                    self.file(letter, rows, &mut channels.early)?;
                }
            }
        }
        Ok(())
    }

    pub fn note_pooled(&self, node: NodeId, matches: Option<Batch>) {
        self.pooled.borrow_mut().insert(node, matches);
    }
}

#[async_trait(?Send)]
impl Peers for Exchanges {
    fn mailbox(&self, _: NodeId) -> Result<Rc<Mailbox>> {
        Ok(self.mailbox.clone())
    }

    async fn pool_matches(&self, ctx: &NodeContext, matches: Batch) -> Result<Option<Batch>> {
        self.uplink.send(&FromWorker::Matches { job: self.uplink.job, node: ctx.node() }, Some(&matches))?;
        Ok(ctx.wait(State::Waiting, until(|| self.pooled.borrow_mut().remove(&ctx.node()))).await)
    }
}
