//! How shards are reached, as told by their servers' `url`.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transport {
    InPage,
    Fetch,
    WebSocket,
}

impl Transport {
    pub fn of(url: &str) -> Transport {
        match url {
            "" => Transport::InPage,
            _ if url.starts_with("ws") => Transport::WebSocket,
            _ => Transport::Fetch,
        }
    }

    /// The `url` that reaches the `fanin serve` at an http(s) address this way.
    pub fn url(self, server: &str) -> String {
        match self {
            Transport::InPage => String::new(),
            Transport::Fetch => server.to_owned(),
            Transport::WebSocket => server.replacen("http", "ws", 1),
        }
    }
}
