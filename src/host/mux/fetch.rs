//! A multiplexer carried by HTTP requests, natively and in a browser.
//!
//! `POST shard/sessions` gives a session's id. Each POST to that session carries packets, and its response has the
//! answers to the frames among them. A browser queues the seventh request to an origin out of sight, so only a few are
//! made at once, and the frames that pile up meanwhile travel together in the next.

use std::collections::{BTreeSet, VecDeque};
use std::time::Duration;

use futures::channel::mpsc::UnboundedReceiver;
use futures::future::{Fuse, LocalBoxFuture};
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt, select_biased};
use litemap::LiteMap;

use super::{Address, Content, LinkId, Packet, Routes};
use crate::runtime::Clock;
use crate::types::Result;

/// One more is allowed for closing links, which is what cancels the requests that are stuck.
const MAX_REQUESTS: usize = 4;
/// A request costs a browser milliseconds of CPU. So frames that closely follow one that is still in flight wait this
/// long for each other. A lone frame never waits.
const GATHERING: Duration = Duration::from_millis(1);
/// A request that has reached this size takes no more packets.
const FULL_REQUEST_BYTES: usize = 4 << 20;
/// How often the server is told that a quiet session is still wanted.
const KEEP_ALIVE: Duration = Duration::from_secs(30);

/// How long a server has to accept a multiplexer of any kind.
pub const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// A response's status and body, or why there was none.
pub type Outcome = Result<(u16, Vec<u8>), String>;

/// The platform's HTTP client.
pub trait Post {
    fn post(&self, url: &str, body: Vec<u8>) -> LocalBoxFuture<'static, Outcome>;
}

/// Carries packets until `outgoing` ends or a request fails.
pub async fn carry(
    http: &dyn Post,
    address: &Address,
    outgoing: UnboundedReceiver<Packet>,
    routes: &Routes,
    clock: &dyn Clock,
) {
    let session = match open_session(http, address, clock).await {
        Ok(id) => address.endpoint(&format!("sessions/{id}")),
        Err(cause) => return routes.fail(address.unreachable(cause)),
    };
    if let Err(cause) = exchange(http, &session, outgoing, routes, clock).await {
        routes.fail(address.lost(cause));
    }
    // If this fails, the server frees the session once it has been idle.
    let _ = http.post(&format!("{session}/close"), Vec::new()).await;
}

async fn open_session(http: &dyn Post, address: &Address, clock: &dyn Clock) -> Result<String, String> {
    let body = select_biased! {
        outcome = http.post(&address.endpoint("sessions"), Vec::new()).fuse() => successful(outcome)?,
        () = clock.sleep_until(clock.now() + CONNECT_TIMEOUT).fuse() => return Err("timed out".into()),
    };
    let id = String::from_utf8(body).ok().filter(|id| !id.is_empty() && id.bytes().all(|b| b.is_ascii_hexdigit()));
    id.ok_or_else(|| "the server there is not fanin".into())
}

async fn exchange(
    http: &dyn Post,
    session: &str,
    mut outgoing: UnboundedReceiver<Packet>,
    routes: &Routes,
    clock: &dyn Clock,
) -> Result<(), String> {
    let mut backlog = Backlog::default();
    let mut requests = FuturesUnordered::<LocalBoxFuture<(Request, Outcome)>>::new();
    let send = |mut request: Request| {
        http.post(session, std::mem::take(&mut request.body)).map(move |outcome| (request, outcome)).boxed_local()
    };
    let next_keep_alive = || clock.sleep_until(clock.now() + KEEP_ALIVE).fuse();
    let mut keep_alive = next_keep_alive();
    let mut gathering: Fuse<LocalBoxFuture<()>> = Fuse::terminated();
    let mut last_sent = Duration::ZERO;
    loop {
        select_biased! {
            packet = outgoing.next() => match packet {
                Some(packet) => backlog.waiting.push_back(packet),
                None => return Ok(()),
            },
            (Request { links, frames, .. }, outcome) = requests.select_next_some() => {
                routes.deliver_answers(successful(outcome)?, clock.now(), frames);
                backlog.in_flight.retain(|link, _| !links.contains(link));
            }
            () = gathering => {}
            () = keep_alive => {
                keep_alive = next_keep_alive();
                if requests.is_empty() {
                    requests.push(send(Request::default()));
                }
            }
        }
        while let Some(packet) = outgoing.next().now_or_never() {
            // The end shows only once: `select_biased!` passes over a stream that has ended.
            let Some(packet) = packet else { return Ok(()) };
            backlog.waiting.push_back(packet);
        }
        if !requests.is_empty() && clock.now() < last_sent + GATHERING {
            gathering = clock.sleep_until(last_sent + GATHERING).fuse();
            continue;
        }
        while let Some(request) = backlog.next_request(requests.len()) {
            last_sent = clock.now();
            requests.push(send(request));
        }
    }
}

fn successful(outcome: Outcome) -> Result<Vec<u8>, String> {
    let (status, body) = outcome?;
    if status == 200 {
        return Ok(body);
    }
    // fanin's refusals are one line of text. Other servers send whole pages.
    match std::str::from_utf8(&body) {
        Ok(text) if (1..200).contains(&text.len()) && !text.contains(['<', '\n']) => {
            Err(format!("{text} (HTTP status {status})"))
        }
        _ => Err(format!("HTTP status {status}")),
    }
}

#[derive(Default)]
struct Request {
    body: Vec<u8>,
    /// The links that may send nothing more until the response is in.
    links: BTreeSet<LinkId>,
    frames: usize,
}

/// Decides what travels when. Requests can overtake each other, so a link's frames are in one request at a time.
#[derive(Default)]
struct Backlog {
    waiting: VecDeque<Packet>,
    /// The links that are in a request, and whether that request opens them.
    in_flight: LiteMap<LinkId, bool>,
}

impl Backlog {
    fn next_request(&mut self, requests_in_flight: usize) -> Option<Request> {
        let mut request = Request::default();
        let mut closed = BTreeSet::new();
        for packet in std::mem::take(&mut self.waiting) {
            let link = packet.link;
            let can_go = match packet.content {
                // Closing may overtake frames, but not the opening.
                Content::Close(_) => requests_in_flight <= MAX_REQUESTS && self.in_flight.get(&link) != Some(&true),
                _ => {
                    requests_in_flight < MAX_REQUESTS
                        && request.body.len() < FULL_REQUEST_BYTES
                        && (request.links.contains(&link) || !self.in_flight.contains_key(&link))
                }
            };
            if !can_go {
                self.waiting.push_back(packet);
                continue;
            }
            if let Content::Close(_) = packet.content {
                closed.insert(link);
            } else {
                request.links.insert(link);
                self.in_flight.entry(link).or_insert(matches!(packet.content, Content::Open(_)));
            }
            request.frames += usize::from(matches!(packet.content, Content::Frame(_)));
            packet.append_to(&mut request.body);
        }
        self.waiting.retain(|packet| !closed.contains(&packet.link));
        (!request.body.is_empty()).then_some(request)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn frame(link: LinkId) -> Packet {
        Packet { link, content: Content::Frame(vec![7]) }
    }

    fn next(backlog: &mut Backlog, in_flight: usize) -> Vec<Packet> {
        Packet::decode(backlog.next_request(in_flight).unwrap_or_default().body).unwrap()
    }

    #[test]
    fn waiting_links_share_one_request() {
        let mut backlog = Backlog { waiting: (0..16).map(frame).collect(), ..Default::default() };
        assert_eq!(next(&mut backlog, MAX_REQUESTS), []);
        assert_eq!(next(&mut backlog, MAX_REQUESTS - 1), (0..16).map(frame).collect::<Vec<_>>());
    }

    #[test]
    fn a_frame_never_overtakes_another_of_its_link() {
        let mut backlog = Backlog { waiting: [frame(1), frame(2)].into(), in_flight: LiteMap::from_iter([(1, false)]) };
        assert_eq!(next(&mut backlog, 1), [frame(2)]);
        assert_eq!(backlog.waiting, [frame(1)]);
    }

    #[test]
    fn closing_overtakes_frames_but_not_the_opening() {
        let waiting = [frame(1), Packet::close(1, ""), Packet::close(2, "")].into();
        let mut backlog = Backlog { waiting, in_flight: LiteMap::from_iter([(1, false), (2, true)]) };
        assert_eq!(next(&mut backlog, MAX_REQUESTS), [Packet::close(1, "")]);
        assert_eq!(backlog.waiting, [Packet::close(2, "")]);
    }
}
