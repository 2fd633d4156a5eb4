//! Batches as Arrow IPC messages.
//!
//! Between fanin's own ends there is no schema message, since a `numeric` column's form can change with each batch.
//! A batch is instead a count of columns, two bytes for each (its form and its scale), padding to 16 bytes, and a
//! standard record batch message. A `numeric` in the general form is two arrays: its digits and its scales.
//!
//! The messages are made with Arrow's flatbuffer types alone; its reader and writer would link every Arrow type.

mod decode;
mod encode;
mod export;

pub use decode::{decode, decode_standard};
pub use encode::encode;
pub use export::{END_OF_STREAM, export, split_export};

/// Every buffer starts at a multiple of this, which suits 128-bit digits.
const ALIGNMENT: usize = 16;
/// The first four bytes of every Arrow IPC message.
const CONTINUATION: [u8; 4] = [0xFF; 4];

mod form {
    pub const BOOL: u8 = 0;
    pub const INT16: u8 = 1;
    pub const INT32: u8 = 2;
    pub const INT64: u8 = 3;
    pub const FLOAT32: u8 = 4;
    pub const FLOAT64: u8 = 5;
    pub const DECIMAL: u8 = 6;
    pub const NUMERIC: u8 = 7;
    pub const TEXT: u8 = 8;
    pub const INTERVAL: u8 = 9;
    pub const WIDE_DECIMAL: u8 = 10;
    pub const LONG_NUMERIC: u8 = 11;
}
