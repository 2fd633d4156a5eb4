//! Sessions over HTTP: the far end of `mux::fetch`.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use axum::body::Bytes;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use futures::channel::mpsc::UnboundedSender;
use futures::channel::oneshot;
use tokio::sync::OwnedSemaphorePermit;

use super::{MAX_MESSAGE_BYTES, Refusal, Shared, random_id};
use crate::host::mux::{Content, LinkId, Packet, lock};
use crate::host::native::threads;

pub(super) type Sessions = Mutex<HashMap<String, Arc<Session>>>;

pub(super) struct Session {
    shards: UnboundedSender<Packet>,
    awaited: Arc<Awaited>,
    last_used: Mutex<Instant>,
    _seat: OwnedSemaphorePermit,
}

/// For each link, the requests that wait for its answers, in the order of their frames. `None` after a crash.
struct Awaited(Mutex<Option<HashMap<LinkId, VecDeque<oneshot::Sender<Packet>>>>>);

impl Awaited {
    fn expect(&self, link: LinkId) -> oneshot::Receiver<Packet> {
        let (sender, answer) = oneshot::channel();
        if let Some(links) = &mut *lock(&self.0) {
            links.entry(link).or_default().push_back(sender);
        }
        answer
    }

    /// A frame answers the oldest request of its link, and closing answers them all.
    fn answer(&self, packet: Packet) {
        let Some(links) = &mut *lock(&self.0) else { return };
        if let Content::Close(_) = packet.content {
            links.remove(&packet.link).into_iter().flatten().for_each(|request| drop(request.send(packet.clone())));
        } else if let Some(request) = links.get_mut(&packet.link).and_then(VecDeque::pop_front) {
            let _ = request.send(packet);
        }
    }
}

pub(super) async fn open(State(shared): State<Arc<Shared>>) -> Result<String, Refusal> {
    let seat = shared.take_seat()?;
    let id = random_id().map_err(internal)?;

    let awaited = Arc::new(Awaited(Mutex::new(Some(HashMap::new()))));
    let (answers, crashes) = (awaited.clone(), awaited.clone());
    let shards = threads::spawn(shared.role(), move |packet| answers.answer(packet), move |_| *lock(&crashes.0) = None)
        .map_err(internal)?;
    let session = Session { shards, awaited, last_used: Mutex::new(Instant::now()), _seat: seat };
    lock(&shared.sessions).insert(id.clone(), Arc::new(session));
    Ok(id)
}

/// Passes a message to the session's shards, and responds once each of its frames is answered.
pub(super) async fn exchange(
    State(shared): State<Arc<Shared>>,
    Path(id): Path<String>,
    body: Bytes,
) -> Result<Vec<u8>, Refusal> {
    let session = lock(&shared.sessions).get(&id).cloned();
    let session = session.ok_or((StatusCode::NOT_FOUND, "the session has ended or expired".into()))?;
    let packets = Packet::decode(body.into()).map_err(|error| (StatusCode::BAD_REQUEST, error.message.clone()))?;

    let mut answers = Vec::new();
    for packet in packets {
        match packet.content {
            Content::Frame(_) => answers.push(session.awaited.expect(packet.link)),
            Content::Close(_) => session.awaited.answer(packet.clone()),
            Content::Open(_) => {}
        }
        session.shards.unbounded_send(packet).map_err(|_| stopped())?;
    }
    let mut message = Vec::new();
    for answer in answers {
        answer.await.map_err(|_| stopped())?.append_to(&mut message);
        if message.len() > MAX_MESSAGE_BYTES {
            let refusal = format!("the answers are over {} MB; lower fetch_size", MAX_MESSAGE_BYTES >> 20);
            return Err((StatusCode::PAYLOAD_TOO_LARGE, refusal));
        }
    }
    *lock(&session.last_used) = Instant::now();
    Ok(message)
}

pub(super) async fn close(State(shared): State<Arc<Shared>>, Path(id): Path<String>) {
    if let Some(session) = lock(&shared.sessions).remove(&id) {
        // Requests that are still waiting hold the session, so stop its thread for them.
        session.shards.close_channel();
        *lock(&session.awaited.0) = None;
    }
}

/// Frees the sessions of clients that went away without a word.
pub(super) async fn free_idle_sessions(shared: Arc<Shared>) {
    let idle_time = shared.options.idle_time;
    loop {
        tokio::time::sleep(idle_time / 4).await;
        lock(&shared.sessions).retain(|_, session| {
            let has_request = Arc::strong_count(session) > 1;
            has_request || lock(&session.last_used).elapsed() < idle_time
        });
    }
}

fn stopped() -> Refusal {
    internal("the session's shards have stopped")
}

fn internal(cause: impl ToString) -> Refusal {
    (StatusCode::INTERNAL_SERVER_ERROR, cause.to_string())
}
