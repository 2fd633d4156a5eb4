//! Counts the work that PostgreSQL would do for a plan, a row at a time, while fanin computes it a column at a time.
//!
//! Most of that work is the same for every row of a node, and `tariff` lists it. The rest depends on the rows:
//! `expression` follows them through conditions, and `hashing`, `sorting` and `fetching` look at their keys and pages.
//! A node's `meter` adds it all up, multiplies it by any pretend size, and stops where a Limit would have stopped.

mod expression;
mod fetching;
mod hashing;
mod meter;
mod sorting;
mod tariff;
mod transfer;

pub(super) use expression::ExpressionWork;
pub(super) use fetching::Fetches;
pub(super) use hashing::{HashTable, charge_memoize};
pub(super) use meter::Meter;
pub(crate) use meter::Meters;
pub(super) use sorting::{charge_distinct, charge_sort};
pub(super) use tariff::tariffs;
pub(crate) use transfer::{charge_queue, receiving, sending, writing};

use crate::runtime::Work;
use crate::types::Type;

/// What a processor is taken to keep close at hand. Each doubling beyond it makes a random access slower.
const CACHE_BYTES: f64 = 256.0 * 1024.0;

fn doublings_beyond_cache(bytes: f64) -> f64 {
    libm::log2(bytes / CACHE_BYTES).max(0.0)
}

fn is_numeric(ty: Type) -> bool {
    matches!(ty, Type::Numeric(_))
}

/// Taking a value of this type out of a tuple, or putting it in.
fn handling(ty: Type) -> Work {
    if ty.fixed_width().is_some() { Work::Column } else { Work::VariableColumn }
}

fn comparing(ty: Type, is_equality: bool) -> Work {
    match ty.fixed_width() {
        Some(_) => Work::Operator,
        None if is_numeric(ty) => Work::NumericCompare,
        None if is_equality => Work::TextEqual,
        None => Work::TextCompare,
    }
}

/// Turning a value to text, and back.
fn conversions(ty: Type) -> [Work; 2] {
    match ty {
        _ if is_numeric(ty) || ty.is_float() => [Work::NumericOutput, Work::NumericInput],
        _ if ty.is_datetime() || ty == Type::Interval => [Work::TimeOutput, Work::TimeInput],
        _ => [Work::Output, Work::Input],
    }
}
