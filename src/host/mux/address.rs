//! A server's `url`: the base address of a `fanin serve`.

use std::fmt::Display;

use crate::types::{Error, Result, SqlState};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scheme {
    Http,
    WebSocket,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Address {
    pub scheme: Scheme,
    /// Without a slash at the end.
    base: String,
}

impl Address {
    pub fn parse(url: &str) -> Result<Address> {
        let invalid = || {
            Error::new(SqlState::INVALID_PARAMETER_VALUE, format!("invalid url \"{url}\"")).with_hint(
                "Give the address that \"fanin serve\" prints, beginning with http://, https://, ws:// or wss://.",
            )
        };
        let (name, rest) = url.split_once("://").ok_or_else(invalid)?;
        let name = name.to_ascii_lowercase();
        let scheme = match name.as_str() {
            "http" | "https" => Scheme::Http,
            "ws" | "wss" => Scheme::WebSocket,
            _ => return Err(invalid()),
        };
        if rest.is_empty() || rest.starts_with('/') || rest.contains(|c: char| "?#@\\".contains(c) || c <= ' ') {
            return Err(invalid());
        }
        Ok(Address { scheme, base: format!("{name}://{}", rest.trim_end_matches('/')) })
    }

    /// The same server, reached by WebSocket.
    pub fn over_websocket(&self) -> Address {
        let base = self.base.strip_prefix("http").map_or_else(|| self.base.clone(), |rest| format!("ws{rest}"));
        Address { scheme: Scheme::WebSocket, base }
    }

    /// The url of one of the server's shard endpoints.
    pub fn endpoint(&self, path: &str) -> String {
        format!("{}/shard/{path}", self.base)
    }

    pub fn unreachable(&self, cause: impl Display) -> Error {
        Error::new(SqlState::UNABLE_TO_CONNECT, format!("could not connect to {}: {cause}", self.base))
            .with_hint("Is \"fanin serve\" running at that address?")
    }

    pub fn lost(&self, cause: impl Display) -> Error {
        Error::new(SqlState::CONNECTION_FAILURE, format!("lost the connection to {}: {cause}", self.base))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_base_addresses_are_taken() {
        assert_eq!(
            Address::parse("WS://localhost:1/a/").unwrap().endpoint("socket"),
            "ws://localhost:1/a/shard/socket"
        );
        for url in ["", "localhost:1", "file:///a", "http://", "http:///a", "http://a?b", "http://a@b", "http://a b"] {
            assert!(Address::parse(url).is_err(), "{url}");
        }
    }
}
