//! `fanin serve` with 200 clients at once, of which many read nothing or vanish.

use std::io::{ErrorKind, Write};
use std::net::TcpStream;
use std::time::Duration;

use fanin::host::native::server::Options;
use fanin::host::{Content, Packet};
use fanin::wire::{self, Request};
use tokio_tungstenite::tungstenite::{self, Message, WebSocket};

use crate::serve::{TestServer, engine_with_a_table_at, run};

fn packet(content: Content) -> Vec<u8> {
    Packet { link: 0, content }.encode()
}

fn request(request: Request) -> Vec<u8> {
    packet(Content::Frame(wire::encode(&request, None).unwrap()))
}

/// A client with a cursor on endless rows of a kilobyte.
fn with_endless_cursor(server: &TestServer) -> WebSocket<TcpStream> {
    let url = server.url("ws");
    let stream = TcpStream::connect(&url["ws://".len()..]).unwrap();
    let (mut socket, _) = tungstenite::client(format!("{url}/shard/socket"), stream).unwrap();
    let sql = "SELECT lpad('', 1000 + g % 2) FROM generate_series(1, 2000000000) g".into();
    let declare = Request::Declare { cursor: 1, sql, parameters: Vec::new(), types: Vec::new() };
    socket.send(Message::binary([packet(Content::Open(None)), request(declare)].concat())).unwrap();
    socket
}

#[test]
fn a_client_that_reads_nothing_is_no_longer_listened_to() {
    let server = TestServer::start(Options::default());
    let mut socket = with_endless_cursor(&server);
    socket.get_ref().set_write_timeout(Some(Duration::from_secs(2))).unwrap();
    // Each message is padded, so that it fills the kernel's buffers soon, and asks for a megabyte.
    let padding = Packet::close(7, &" ".repeat(1 << 20)).encode();
    let message = Message::binary([request(Request::Fetch { cursor: 1, rows: 1000 }), padding].concat());
    let refusal = (0..1000).find_map(|_| socket.send(message.clone()).err()).expect("a gigabyte was promised");
    assert!(matches!(&refusal, tungstenite::Error::Io(error) if error.kind() == ErrorKind::WouldBlock), "{refusal}");
}

#[test]
fn good_clients_are_served_among_two_hundred_and_every_seat_comes_back() {
    let server = TestServer::start(Options { max_sessions: 200, ..Options::default() });
    let mut good: Vec<_> =
        (0..20).map(|number| engine_with_a_table_at(&server.url(["ws", "http"][number % 2]))).collect();
    let mut bad: Vec<_> = (0..180).map(|_| with_endless_cursor(&server)).collect();
    for (number, socket) in bad.iter_mut().enumerate() {
        match number % 12 {
            0 => socket.send(Message::binary(request(Request::Fetch { cursor: 1, rows: 8000 }))).unwrap(),
            // The head of a frame whose body never comes.
            1..6 => socket.get_mut().write_all(&[0x82, 0xFE, 0xFF, 0xFF]).unwrap(),
            _ => {}
        }
    }
    assert_eq!(server.open_session().status, 503);
    good.iter_mut().for_each(|engine| run(engine, "SELECT * FROM t").unwrap());

    drop(bad);
    (0..180).for_each(|_| server.wait_for_a_free_seat());
    good.iter_mut().for_each(|engine| run(engine, "SELECT * FROM t").unwrap());
}
