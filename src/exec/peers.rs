//! How a participant of a Gather reaches the others. They share no memory.

use std::cell::RefCell;
use std::rc::Rc;

use async_trait::async_trait;
use fanin_model::State;
use litemap::LiteMap;

use super::NodeContext;
use crate::batch::Batch;
use crate::plan::NodeId;
use crate::runtime::until;
use crate::types::Result;
use crate::wire::{Letter, Subject};

/// How many parts may be on their way from one participant to another.
const PART_CREDIT: u32 = 4;

#[async_trait(?Send)]
pub trait Peers {
    /// For the exchange at this node.
    fn mailbox(&self, node: NodeId) -> Result<Rc<Mailbox>>;

    /// Reports which inner rows of a join this participant has matched. The last to do so gets the rows that any has
    /// matched, and so nobody waits for another's work.
    async fn pool_matches(&self, ctx: &NodeContext, matches: Batch) -> Result<Option<Batch>>;
}

/// Sends a letter to the participant with this number.
pub type Post = Box<dyn Fn(usize, Letter, Option<&Batch>) -> Result<()>>;

/// One participant's end of the exchanges of one job.
///
/// At an exchange all wait for all. That is safe only before any has sent rows to the Gather, whose leader may be waiting too.
pub struct Mailbox {
    job: u64,
    pub own: usize,
    post: Post,
    /// By participant.
    credit: RefCell<Vec<u32>>,
    received: RefCell<LiteMap<NodeId, Vec<Share>>>,
}

#[derive(Clone, Default)]
struct Share {
    parts: Vec<Batch>,
    is_complete: bool,
}

impl Mailbox {
    pub fn new(job: u64, own: usize, participants: usize, post: Post) -> Mailbox {
        Mailbox { job, own, post, credit: vec![PART_CREDIT; participants].into(), received: RefCell::default() }
    }

    pub fn participants(&self) -> usize {
        self.credit.borrow().len()
    }

    /// Sends rows to a participant, which may be this one. It waits if it has no credit there.
    pub async fn send(&self, ctx: &NodeContext, to: usize, subject: Subject, rows: Option<Batch>) -> Result<()> {
        let letter = Letter { job: self.job, from: self.own as u32, node: ctx.node(), subject };
        if to == self.own {
            return self.deliver(letter, rows);
        }
        if subject == Subject::Part {
            let has_credit = || (self.credit.borrow()[to] > 0).then_some(());
            if has_credit().is_none() {
                ctx.wait(State::Blocked, until(has_credit)).await;
            }
            self.credit.borrow_mut()[to] -= 1;
        }
        (self.post)(to, letter, rows.as_ref())
    }

    pub async fn send_to_all(&self, ctx: &NodeContext, subject: Subject, rows: Option<Batch>) -> Result<()> {
        for to in 0..self.participants() {
            self.send(ctx, to, subject, rows.clone()).await?;
        }
        Ok(())
    }

    /// Takes in a letter of this job.
    pub fn deliver(&self, letter: Letter, rows: Option<Batch>) -> Result<()> {
        let from = letter.from as usize;
        if letter.subject == Subject::Credit {
            self.credit.borrow_mut()[from] += 1;
            return Ok(());
        }
        let mut received = self.received.borrow_mut();
        let share =
            &mut received.entry(letter.node).or_insert_with(|| vec![Share::default(); self.participants()])[from];
        share.parts.extend(rows);
        share.is_complete = letter.subject == Subject::LastPart;
        if share.is_complete || from == self.own {
            return Ok(());
        }
        (self.post)(from, Letter { from: self.own as u32, subject: Subject::Credit, ..letter }, None)
    }

    /// Waits for every participant's share. They come in the participants' order, whenever they arrived.
    pub async fn collect(&self, ctx: &NodeContext) -> Vec<Batch> {
        let all = until(|| {
            let mut received = self.received.borrow_mut();
            received.get(&ctx.node()).filter(|shares| shares.iter().all(|share| share.is_complete))?;
            received.remove(&ctx.node())
        });
        ctx.wait(State::Waiting, all).await.into_iter().flat_map(|share| share.parts).collect()
    }
}
