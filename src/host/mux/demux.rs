//! The far end of a multiplexer: it starts a shard or a worker for each link, and passes frames to it.

use std::rc::Rc;
use std::sync::Arc;
use std::task::{Context, Poll};

use futures::future::{AbortHandle, abortable};
use futures::stream::{FusedStream, FuturesUnordered};
use futures::{FutureExt, StreamExt};
use litemap::LiteMap;

use super::{Content, Gateway, Inbox, LinkId, Packet};
use crate::runtime::{Clock, Frame, Link};
use crate::types::Result;
use crate::{shard, worker};

const MAX_LINKS: usize = 4096;

/// What serves the links of a multiplexer.
pub enum Role {
    /// A host's own shards, which keep their rows from one link to the next.
    Shard,
    /// Shards for a client of `fanin serve`, which may be real ones.
    #[cfg_attr(target_arch = "wasm32", expect(dead_code))]
    Served(Arc<dyn Gateway>),
    Worker,
}

impl Role {
    pub fn name(&self) -> &'static str {
        match self {
            Role::Shard | Role::Served(_) => "shard",
            Role::Worker => "worker",
        }
    }
}

/// See [`Link::take_over`].
type TakeOver = Rc<dyn Fn() -> Option<Rc<dyn Link>>>;

struct FarLink {
    id: LinkId,
    inbox: Inbox,
    reply: Rc<dyn Fn(Packet)>,
    take_over: TakeOver,
}

impl Link for FarLink {
    fn send(&self, bytes: Vec<u8>) {
        (self.reply)(Packet { link: self.id, content: Content::Frame(bytes) });
    }

    fn take_over(&self) -> Option<Rc<dyn Link>> {
        (self.take_over)()
    }

    fn poll_receive(&self, cx: &mut Context<'_>) -> Poll<Result<Frame>> {
        self.inbox.poll(cx)
    }
}

/// Runs until `incoming` ends. Closing a link drops its server, whatever that is doing, and so frees all it holds.
pub async fn demultiplex(
    role: Role,
    mut incoming: impl FusedStream<Item = Packet> + Unpin,
    reply: Rc<dyn Fn(Packet)>,
    take_over: TakeOver,
    clock: Rc<dyn Clock>,
) {
    let mut links: LiteMap<LinkId, (Inbox, AbortHandle)> = LiteMap::new();
    let (mut servers, depot) = (FuturesUnordered::new(), Rc::new(shard::Depot::default()));
    loop {
        let Packet { link: id, content } = futures::select_biased! {
            packet = incoming.next() => match packet {
                Some(packet) => packet,
                None => return,
            },
            ended = servers.select_next_some() => {
                if let Ok(id) = ended {
                    links.remove(&id);
                    reply(Packet::close(id, "the other end closed the connection"));
                }
                continue;
            }
        };
        match (content, links.get(&id)) {
            (Content::Open(_), None) if links.len() >= MAX_LINKS => reply(Packet::close(id, "too many connections")),
            (Content::Open(credentials), None) => {
                let inbox = Inbox::default();
                let link =
                    Rc::new(FarLink { id, inbox: inbox.clone(), reply: reply.clone(), take_over: take_over.clone() });
                let server = match (&role, credentials) {
                    (Role::Served(gateway), Some(credentials)) => gateway.serve(&credentials, link),
                    (Role::Served(_), None) => shard::serve(link, clock.clone(), None).boxed_local(),
                    (Role::Shard, _) => shard::serve(link, clock.clone(), Some(depot.clone())).boxed_local(),
                    (Role::Worker, _) => {
                        let clock = clock.clone();
                        worker::load().then(|program| worker::serve(program, link, clock)).boxed_local()
                    }
                };
                let (server, abort) = abortable(server.map(move |_| id));
                servers.push(server);
                links.insert(id, (inbox, abort));
            }
            (Content::Frame(bytes), Some((inbox, _))) => inbox.push(Frame { bytes, arrived: clock.now() }),
            (Content::Frame(_), None) => reply(Packet::close(id, "the connection is closed")),
            (Content::Close(_), Some((_, abort))) => {
                abort.abort();
                links.remove(&id);
            }
            (Content::Open(_), Some(_)) | (Content::Close(_), None) => {}
        }
    }
}
