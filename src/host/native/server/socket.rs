//! Sessions over WebSocket. A session lasts as long as its socket.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::State;
use axum::extract::ws::{CloseFrame, Message, WebSocket, WebSocketUpgrade, close_code};
use axum::response::Response;
use futures::StreamExt;
use futures::channel::mpsc::unbounded;
use tokio::time::{sleep, timeout};

use super::{MAX_MESSAGE_BYTES, Refusal, Shared};
use crate::host::native::threads;
use crate::host::trunk::{Parcel, Role};
use crate::types::Error;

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
    let (sender, outgoing) = unbounded();
    let send = move |message| drop(sender.unbounded_send(Ok(message)));
    let (reply, report) = (send.clone(), send.clone());
    let reply = move |parcel: Parcel| reply(Message::binary(parcel.encode()));
    let Ok(shards) = threads::spawn(role, reply, move |error| report(farewell(&error))) else { return };

    let receive = async {
        while let Ok(Some(Ok(message))) = timeout(idle_time, incoming.next()).await {
            let Message::Binary(bytes) = message else { continue };
            match Parcel::decode(bytes.into()) {
                Ok(parcels) => parcels.into_iter().for_each(|parcel| drop(shards.unbounded_send(parcel))),
                Err(error) => send(farewell(&error)),
            }
        }
    };
    // A living client answers these by itself, and so is never idle.
    let ping = async {
        loop {
            sleep(idle_time / 10).await;
            send(Message::Ping(Default::default()));
        }
    };
    tokio::select! {
        () = receive => {}
        () = ping => {}
        _ = outgoing.forward(sink) => {}
    }
}

fn farewell(error: &Error) -> Message {
    Message::Close(Some(CloseFrame { code: close_code::ERROR, reason: error.message.as_str().into() }))
}
