//! A table's rows, as immutable row groups. A write makes new groups, so a copy of an old one is never stale.

mod computed;
mod deposit;
mod footprint;
mod group;
mod heap;
mod writer;

pub use computed::{ComputedKey, KeyRows};
pub use deposit::{Deposit, DepotRequest, Keeper, Version};
pub use footprint::{datum_width, pages};
pub use group::{GROUP_ROWS, GroupIds, RowGroup};
pub use heap::Heap;
pub use writer::GroupWriter;
