//! Sessions over WebSocket. A session lasts as long as its socket.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::State;
use axum::extract::ws::{CloseFrame, Message, WebSocket, WebSocketUpgrade, close_code};
use axum::response::Response;
use futures::{StreamExt, stream};
use tokio::sync::mpsc;
use tokio::time::{sleep, timeout};

use super::{MAX_MESSAGE_BYTES, Refusal, Shared};
use crate::host::mux::{Packet, Role};
use crate::host::native::threads;
use crate::types::Error;

/// How many answers may wait for a client's socket.
const UNSENT_MESSAGES: usize = 4;

pub(super) async fn upgrade(State(shared): State<Arc<Shared>>, request: WebSocketUpgrade) -> Result<Response, Refusal> {
    let seat = shared.take_seat()?;
    let request = request.max_message_size(MAX_MESSAGE_BYTES).max_frame_size(MAX_MESSAGE_BYTES);
    Ok(request.on_upgrade(async move |socket| {
        serve(socket, shared.role(), shared.options.idle_time).await;
        drop(seat);
    }))
}

async fn serve(socket: WebSocket, role: Role, idle_time: Duration) {
    let (sink, mut incoming) = socket.split();
    let (sender, mut outgoing) = mpsc::channel(UNSENT_MESSAGES);
    // The session has a thread to itself, which can simply wait for a client that reads slowly.
    let (replies, crashes) = (sender.clone(), sender.clone());
    let reply = move |packet: Packet| drop(replies.blocking_send(Message::binary(packet.encode())));
    let report = move |error| drop(crashes.blocking_send(farewell(&error)));
    let Ok(shards) = threads::spawn(role, reply, report) else { return };

    // A client that takes no answers is not listened to either, so TCP holds its requests back.
    let receive = async {
        while timeout(idle_time, sender.reserve()).await.is_ok()
            && let Ok(Some(Ok(message))) = timeout(idle_time, incoming.next()).await
        {
            let Message::Binary(bytes) = message else { continue };
            match Packet::decode(bytes.into()) {
                Ok(packets) => packets.into_iter().for_each(|packet| drop(shards.unbounded_send(packet))),
                Err(error) => drop(sender.try_send(farewell(&error))),
            }
        }
    };
    // A living client answers these by itself, and so is never idle.
    let ping = async {
        loop {
            sleep(idle_time / 10).await;
            let _ = sender.try_send(Message::Ping(Default::default()));
        }
    };
    tokio::select! {
        () = receive => {}
        () = ping => {}
        _ = stream::poll_fn(|cx| outgoing.poll_recv(cx)).map(Ok).forward(sink) => {}
    }
}

fn farewell(error: &Error) -> Message {
    Message::Close(Some(CloseFrame { code: close_code::ERROR, reason: error.message.as_str().into() }))
}
