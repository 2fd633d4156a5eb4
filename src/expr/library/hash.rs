//! PostgreSQL's hashes of text and integers, by which applications often choose a shard.

use super::types::*;
use super::{Kernel, Overload, Row, overload};
use crate::types::hash::{folded, with_seed};

pub(super) const OVERLOADS: &[Overload] = &[
    overload("hashtext", &[TEXT], INT4, Kernel::Int(|row| Ok(hash(row.text(0).as_bytes(), row)))),
    overload("hashtextextended", &[TEXT, INT8], INT8, Kernel::Int(|row| Ok(hash(row.text(0).as_bytes(), row)))),
    overload("hashint4", &[INT4], INT4, OF_INTEGER),
    overload("hashint4extended", &[INT4, INT8], INT8, OF_INTEGER),
    overload("hashint8", &[INT8], INT4, OF_INTEGER),
    overload("hashint8extended", &[INT8, INT8], INT8, OF_INTEGER),
];

const OF_INTEGER: Kernel = Kernel::Int(|row| Ok(hash(&folded(row.int(0)), row)));

/// With a seed, as the second argument, it has 64 bits.
fn hash(bytes: &[u8], row: &Row) -> i64 {
    if row.count() == 2 { with_seed(bytes, row.int(1) as u64) as i64 } else { (with_seed(bytes, 0) as i32).into() }
}
