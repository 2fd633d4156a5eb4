//! What travels on a multiplexer, and its bytes.
//!
//! A message is a run of packets, each its payload followed by a label: length, link and kind. The label comes last so
//! that a frame keeps its buffer, and so its alignment, when it is wrapped and unwrapped.

use super::Credentials;
use crate::bail;
use crate::types::Result;

pub type LinkId = u32;

const LABEL_BYTES: usize = 9;

#[doc(hidden)]
#[derive(Clone, Debug, PartialEq)]
pub struct Packet {
    pub link: LinkId,
    pub content: Content,
}

#[doc(hidden)]
#[derive(Clone, Debug, PartialEq)]
pub enum Content {
    Open(Option<Credentials>),
    Frame(Vec<u8>),
    /// With the reason.
    Close(String),
}

impl Packet {
    pub fn close(link: LinkId, reason: &str) -> Packet {
        Packet { link, content: Content::Close(reason.to_owned()) }
    }

    pub fn encode(self) -> Vec<u8> {
        let (kind, mut bytes) = match self.content {
            Content::Open(None) => (0, Vec::new()),
            Content::Open(Some(credentials)) => {
                (0, postcard::to_stdvec(&credentials).expect("credentials are plain data"))
            }
            Content::Frame(bytes) => (1, bytes),
            Content::Close(reason) => (2, reason.into_bytes()),
        };
        let length = bytes.len() as u32;
        bytes.reserve_exact(LABEL_BYTES);
        bytes.extend(length.to_le_bytes());
        bytes.extend(self.link.to_le_bytes());
        bytes.push(kind);
        bytes
    }

    pub fn append_to(self, message: &mut Vec<u8>) {
        if message.is_empty() { *message = self.encode() } else { message.append(&mut self.encode()) }
    }

    pub fn decode(mut message: Vec<u8>) -> Result<Vec<Packet>> {
        let mut packets = Vec::with_capacity(1);
        while !message.is_empty() {
            let Some(packet) = Packet::split_last(&mut message) else {
                bail!(PROTOCOL_VIOLATION, "received a message that is not in fanin's shard protocol");
            };
            packets.push(packet);
        }
        packets.reverse();
        Ok(packets)
    }

    fn split_last(message: &mut Vec<u8>) -> Option<Packet> {
        let (&kind, rest) = message.split_last()?;
        let (rest, &link) = rest.split_last_chunk()?;
        let (rest, &length) = rest.split_last_chunk()?;
        let end = rest.len();
        let start = end.checked_sub(u32::from_le_bytes(length) as usize)?;
        message.truncate(end);
        let payload = if start == 0 { std::mem::take(message) } else { message.split_off(start) };
        let content = match kind {
            0 if payload.is_empty() => Content::Open(None),
            0 => Content::Open(Some(postcard::from_bytes(&payload).ok()?)),
            1 => Content::Frame(payload),
            2 => Content::Close(String::from_utf8(payload).ok()?),
            _ => return None,
        };
        Some(Packet { link: LinkId::from_le_bytes(link), content })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packets_come_back_in_order() {
        let packets =
            [Content::Frame(vec![1, 2]), Content::Open(None), Content::Frame(vec![]), Content::Close("é".into())]
                .map(|content| Packet { link: 70_000, content });
        let mut message = Vec::new();
        packets.iter().for_each(|packet| packet.clone().append_to(&mut message));
        assert_eq!(Packet::decode(message).unwrap(), packets);
    }

    #[test]
    fn other_bytes_are_refused() {
        for message in [&b"x"[..], b"<!doctype html><html></html>", &[9, 0, 0, 0, 0, 0, 0, 0, 1]] {
            assert!(Packet::decode(message.to_vec()).is_err());
        }
    }
}
