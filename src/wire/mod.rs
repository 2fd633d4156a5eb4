//! The messages that cross a link.
//!
//! A frame is a version byte, a message in `postcard`'s encoding, and perhaps, from the next multiple of 16 bytes,
//! a batch of rows as Arrow IPC.

mod shard;
mod worker;

use std::mem::discriminant;

use arrow_buffer::Buffer;
use serde::Serialize;
use serde::de::DeserializeOwned;
pub use shard::{ColumnStatistics, Reply, Request, Statistics, WriteCommand};
pub use worker::{Deal, FromWorker, Job, Letter, Subject, Summary, Tariff, ToWorker};

use crate::bail;
use crate::batch::{Batch, Column, ipc};
use crate::types::{Error, Result, SqlState, Type};

/// Both ends of a link must agree on this. It changes whenever a shard's message does; workers run the same build.
pub const VERSION: u8 = 1;

const ALIGNMENT: usize = 16;

pub fn encode(message: &impl Serialize, rows: Option<&Batch>) -> Result<Vec<u8>> {
    let mut frame = Vec::with_capacity(rows.map_or(64, |rows| 256 + 96 * rows.columns.len() + rows.bytes() as usize));
    frame.push(VERSION);
    let mut frame = postcard::to_extend(message, frame).map_err(|error| Error::internal(error.to_string()))?;
    if let Some(rows) = rows {
        frame.resize(frame.len().next_multiple_of(ALIGNMENT), 0);
        ipc::encode(rows, &mut frame);
    }
    Ok(frame)
}

pub fn decode<M: DeserializeOwned>(frame: Vec<u8>) -> Result<(M, Option<Batch>)> {
    let (message, rest) = match frame.split_first() {
        Some((&VERSION, body)) => postcard::take_from_bytes(body).map_err(|_| corrupt())?,
        Some((other, _)) => bail!(PROTOCOL_VIOLATION, "the other end speaks protocol version {other}, not {VERSION}"),
        None => return Err(corrupt()),
    };
    if rest.is_empty() {
        return Ok((message, None));
    }
    let start = (frame.len() - rest.len()).next_multiple_of(ALIGNMENT);
    if start >= frame.len() {
        return Err(corrupt());
    }
    Ok((message, Some(ipc::decode(Buffer::from_vec(frame).slice(start))?)))
}

/// Whether a batch has columns of these types. The far end of a link may be anything, and kernels trust their input.
pub fn has_types(batch: &Batch, types: &[Type]) -> bool {
    let fits = |(column, &ty): (&Column, &Type)| match column {
        Column::Decimal(..) | Column::Numeric(..) | Column::LongNumeric(_) => {
            ty.storage() == crate::types::Storage::Numeric
        }
        _ => discriminant(column) == discriminant(&Column::from_values(&[], ty)),
    };
    batch.columns.len() == types.len() && batch.columns.iter().zip(types).all(fits)
}

/// The error for a frame that cannot be read, or that lacks the rows its message promises.
pub fn corrupt() -> Error {
    Error::new(SqlState::PROTOCOL_VIOLATION, "received a corrupt message")
}

/// The error for rows that a shard owned, and no longer has.
pub fn rows_lost() -> Error {
    Error::new(SqlState::CONNECTION_FAILURE, "the shard's rows were lost when the worker that held them ended")
        .with_hint("Run the whole script again.")
}
