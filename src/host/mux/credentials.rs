//! How a link asks a `fanin serve` for one of its real PostgreSQL shards.

use std::rc::Rc;

use futures::future::LocalBoxFuture;
use serde::{Deserialize, Serialize};

use super::Address;
use crate::runtime::Link;
use crate::types::{Error, Result, SqlState};

/// Travels in the packet that opens the link, so the token is in no url that might be logged.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Credentials {
    pub shard: String,
    pub token: String,
}

/// What serves the links that come with credentials.
pub trait Gateway: Send + Sync {
    fn serve(&self, credentials: &Credentials, link: Rc<dyn Link>) -> LocalBoxFuture<'static, ()>;
}

/// The address that a `fanin serve` printed, with its token. The token is given to no other address.
#[derive(Default)]
pub struct ServerToken(Option<(Address, String)>);

impl ServerToken {
    pub fn new(printed: &str) -> Result<ServerToken> {
        let invalid = || {
            let message =
                "the server must be the address that fanin serve prints, such as http://127.0.0.1:8432/#token=…";
            Error::new(SqlState::INVALID_PARAMETER_VALUE, message)
        };
        let (url, fragment) = printed.trim().split_once('#').ok_or_else(invalid)?;
        let token = fragment.split('&').find_map(|part| part.strip_prefix("token=")).ok_or_else(invalid)?;
        Ok(ServerToken(Some((Address::parse(url).map_err(|_| invalid())?.over_websocket(), token.to_owned()))))
    }

    /// Where to ask for a shard, and with what. Without a `url`, that is this token's server.
    pub fn credentials(&self, url: Option<&str>, shard: &str) -> Result<(Address, Credentials)> {
        let wanted = url.map(Address::parse).transpose()?;
        match &self.0 {
            Some((server, token)) if wanted.as_ref().is_none_or(|wanted| wanted.over_websocket() == *server) => Ok((
                wanted.unwrap_or_else(|| server.clone()),
                Credentials { shard: shard.into(), token: token.clone() },
            )),
            _ => Err(Error::new(
                SqlState::INVALID_AUTHORIZATION,
                format!("there is no token for the real shard \"{shard}\""),
            )
            .with_hint(
                "Run \"fanin serve --shard NAME=postgres://…\" and open the whole address that it prints, or give \
                     that to \"fanin run --server\" or to Fanin.open({ server }). A url must be that same address.",
            )),
        }
    }
}
