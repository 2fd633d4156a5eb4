//! When `(a, b) IN (subquery)` is NULL: no row is equal, but one differs only where it or the outer row has a NULL.

use arrow_array::Array;
use arrow_buffer::BooleanBuffer;

use crate::batch::{Batch, Column};
use crate::exec::NodeContext;
use crate::exec::rows::Held;
use crate::expr::Comparison;
use crate::expr::compare::compare;
use crate::runtime::Work;
use crate::types::{Result, Type};

/// The keys of the inner rows.
pub struct InnerKeys {
    all: Held,
    /// Those with a NULL. As in PostgreSQL they are searched one by one, so they should be few.
    incomplete: Batch,
}

fn with_a_null(keys: &[Column], rows: usize) -> BooleanBuffer {
    keys.iter().filter_map(Column::nulls).fold(BooleanBuffer::new_unset(rows), |found, nulls| &found | &!nulls.inner())
}

/// Which of the rows could be equal to the one row, if their NULLs were known.
fn could_equal(rows: &Batch, one: &Batch, types: &[Type], ctx: &NodeContext) -> BooleanBuffer {
    ctx.charge(Work::Expression, (rows.rows * types.len()) as u64);
    let pairs = rows.columns.iter().zip(&one.columns).zip(types).filter(|((_, value), _)| !value.is_null(0));
    pairs.fold(BooleanBuffer::new_set(rows.rows), |could, ((column, value), ty)| {
        let equal = compare(Comparison::Eq, column, value, *ty);
        &could & &equal.nulls().map_or_else(|| equal.values().clone(), |known| equal.values() | &!known.inner())
    })
}

impl InnerKeys {
    pub fn new(mut all: Held) -> Result<InnerKeys> {
        let incomplete = all.batch.filter(&with_a_null(&all.batch.columns, all.batch.rows));
        all.reservation.grow(incomplete.bytes())?;
        Ok(InnerKeys { all, incomplete })
    }

    pub fn has_null(&self) -> bool {
        self.incomplete.rows > 0
    }

    /// The outer rows whose answer is NULL unless they have a match.
    pub async fn doubts(&self, outer: &Batch, types: &[Type], ctx: &NodeContext) -> Vec<usize> {
        let mut doubted = BooleanBuffer::new_unset(outer.rows);
        for row in 0..self.incomplete.rows {
            doubted = &doubted | &could_equal(outer, &self.incomplete.slice(row, 1), types, ctx);
            if doubted.count_set_bits() == outer.rows {
                break;
            }
            ctx.pause().await;
        }
        let mut rows: Vec<usize> = doubted.set_indices().collect();
        for row in (&with_a_null(&outer.columns, outer.rows) & &!&doubted).set_indices() {
            rows.extend(
                (could_equal(&self.all.batch, &outer.slice(row, 1), types, ctx).count_set_bits() > 0).then_some(row),
            );
            ctx.pause().await;
        }
        rows
    }
}
