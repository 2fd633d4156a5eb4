//! The server's guards and limits, seen from a plain TCP client.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::rc::Rc;
use std::thread::JoinHandle;
use std::time::Duration;

use fanin::Engine;
use fanin::host::native::NativeHost;
use fanin::host::native::server::{Options, Server};
use fanin::model::{Clock, ErrorReport};
use futures::FutureExt;
use futures::channel::oneshot;

/// A server on a free loopback port, which stops when it is dropped.
pub struct TestServer {
    address: SocketAddr,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl TestServer {
    pub fn start(options: Options) -> TestServer {
        let server = Server::bind(options).unwrap();
        let address = server.address().unwrap();
        let (stop, stopped) = oneshot::channel();
        let thread = std::thread::spawn(move || server.run(stopped.map(drop)).unwrap());
        TestServer { address, running: Some((stop, thread)) }
    }

    pub fn url(&self, scheme: &str) -> String {
        format!("{scheme}://{}", self.address)
    }

    fn request(&self, line: &str, headers: &[&str], body: &str) -> Response {
        request(self.address, line, headers, body)
    }

    pub fn open_session(&self) -> Response {
        self.request("POST /shard/sessions", &[HOST], "")
    }

    pub fn wait_for_a_free_seat(&self) {
        let has_seat = || {
            let is_admitted = self.open_session().status == 200;
            std::thread::sleep(Duration::from_millis(if is_admitted { 0 } else { 20 }));
            is_admitted
        };
        assert!(std::iter::repeat_with(has_seat).take(1000).any(|has_seat| has_seat));
    }
}

impl Drop for TestServer {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            thread.join().unwrap();
        }
    }
}

pub const HOST: &str = "Host: localhost";

pub struct Response {
    pub status: u16,
    pub head: String,
    pub body: String,
}

pub fn request(address: SocketAddr, line: &str, headers: &[&str], body: &str) -> Response {
    let mut stream = TcpStream::connect(address).unwrap();
    stream.set_read_timeout(Some(Duration::from_secs(30))).unwrap();
    let headers: String = headers.iter().map(|header| format!("{header}\r\n")).collect();
    let request = format!("{line} HTTP/1.0\r\n{headers}Content-Length: {}\r\n\r\n{body}", body.len());
    stream.write_all(request.as_bytes()).unwrap();
    let mut response = String::new();
    stream.read_to_string(&mut response).unwrap();
    let (head, body) = response.split_once("\r\n\r\n").unwrap();
    Response { status: head[9..12].parse().unwrap(), head: head.to_lowercase(), body: body.into() }
}

#[test]
fn only_a_loopback_host_is_answered() {
    let server = TestServer::start(Options::default());
    assert!(server.address.ip().is_loopback());
    let status = |host: &str| server.request("GET /shard/info", &[&format!("Host: {host}")], "").status;
    assert_eq!(["localhost", "localhost:80", "127.0.0.1:1", "[::1]:1"].map(status), [200; 4]);
    assert_eq!(["a.example", "localhost.a.example", "127.0.0.1.a.example", "a@localhost", ""].map(status), [403; 5]);
    assert_eq!(server.request("GET /shard/info", &[], "").status, 403);
}

#[test]
fn only_loopback_and_listed_origins_are_answered() {
    let server = TestServer::start(Options { allowed_origins: vec!["https://a.example".into()], ..Options::default() });
    for origin in ["http://localhost:3000", "http://127.0.0.1", "https://a.example"] {
        let response = server.request("POST /shard/sessions", &[HOST, &format!("Origin: {origin}")], "");
        assert_eq!(response.status, 200);
        assert!(response.head.contains(&format!("access-control-allow-origin: {origin}")));
    }
    for origin in ["https://b.example", "http://a.example", "https://a.example:8", "http://localhost.b.example", "null"]
    {
        for line in ["POST /shard/sessions", "GET /shard/socket", "OPTIONS /shard/sessions", "GET /"] {
            let response = server.request(line, &[HOST, &format!("Origin: {origin}")], "");
            assert_eq!((response.status, response.head.contains("access-control")), (403, false), "{origin} {line}");
        }
    }
}

#[test]
fn nothing_outside_the_site_is_served() {
    let site = concat!(env!("CARGO_MANIFEST_DIR"), "/pkg");
    let server = TestServer::start(Options { site: Some(site.into()), ..Options::default() });
    let status = |path| server.request(&format!("GET {path}"), &[HOST], "").status;
    assert_eq!(["/index.js", "/../Cargo.toml", "/%2e%2e/Cargo.toml"].map(status), [200, 404, 404]);
}

#[test]
fn sessions_are_limited_and_freed_on_close() {
    let server = TestServer::start(Options { max_sessions: 2, ..Options::default() });
    let (first, second) = (server.open_session().body, server.open_session().body);
    assert!(first.len() == 32 && first != second);
    assert_eq!(server.open_session().status, 503);

    let post = |path: &str, body| server.request(&format!("POST /shard/sessions/{path}"), &[HOST], body).status;
    assert_eq!([post(&first, ""), post(&first, "not a packet"), post("0123", "")], [200, 400, 404]);
    assert_eq!([post(&format!("{first}/close"), ""), post(&first, ""), post(&second, "")], [200, 404, 200]);
    assert_eq!(server.open_session().status, 200);
}

#[test]
fn an_idle_session_is_freed() {
    let idle_time = Duration::from_millis(50);
    let server = TestServer::start(Options { max_sessions: 1, idle_time, ..Options::default() });
    assert_eq!(server.open_session().status, 200);
    server.wait_for_a_free_seat();
}

pub fn run(engine: &mut Engine, script: &str) -> Result<(), ErrorReport> {
    futures::executor::block_on(engine.run(script, &mut Vec::new(), futures::future::pending().boxed_local()))
}

pub fn engine_with_a_table_at(url: &str) -> Engine {
    let mut engine = Engine::new(Rc::new(NativeHost::default()), Clock::Real, 0);
    let script = format!(
        "CREATE SERVER far_away FOREIGN DATA WRAPPER postgres_fdw OPTIONS (url '{url}');
         CREATE FOREIGN TABLE t (a int) SERVER far_away; INSERT INTO t VALUES (1); SELECT * FROM t"
    );
    run(&mut engine, &script).unwrap();
    engine
}

#[test]
fn dropping_a_database_frees_its_session() {
    for scheme in ["http", "ws"] {
        let server = TestServer::start(Options { max_sessions: 1, ..Options::default() });
        let engine = engine_with_a_table_at(&server.url(scheme));
        assert_eq!(server.open_session().status, 503);
        drop(engine);
        server.wait_for_a_free_seat();
    }
}

#[test]
fn a_server_that_stops_is_named() {
    for scheme in ["http", "ws"] {
        let server = TestServer::start(Options::default());
        let mut engine = engine_with_a_table_at(&server.url(scheme));
        drop(server);
        let error = run(&mut engine, "SELECT * FROM t").unwrap_err();
        assert!(error.sqlstate.starts_with("08") && error.message.contains("far_away"), "{error:?}");
    }
}
