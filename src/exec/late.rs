//! Late materialisation: a hash join hands up the number of an inner row, in place of a copy of that row's text.
//!
//! It is for text that is only going to be grouped by, such as a name from a small table that a large one is joined to.

use std::cell::RefCell;
use std::rc::Rc;

use crate::batch::Batch;

/// Where the values of a column are. The column itself holds `integer` row numbers, with -1 for a row of NULLs.
pub struct LateColumn {
    /// The join's inner rows, once it has read them.
    pub rows: Rc<RefCell<Batch>>,
    pub position: usize,
}
