//! The running states of one aggregate call, for any number of groups.
//!
//! Rows arrive with their group numbers already found, so that each call is one tight loop over one column.

mod collect;
mod count;
mod extreme;
mod filled;
mod groups;
mod percentile;
mod regression;
mod rowwise;
mod sum;
#[cfg(test)]
mod tests;
mod variance;

use std::ops::Range;

use arrow_array::{ArrowPrimitiveType, PrimitiveArray};
use arrow_buffer::NullBuffer;
use collect::Collect;
use count::{Average, Count};
use extreme::Extreme;
use filled::Filled;
pub use groups::Groups;
use percentile::FloatPercentiles;
use regression::Regression;
use rowwise::{Bits, IntervalSum, JoinedText, Rowwise};
use sum::{ExactSum, FloatSum};
use variance::{ExactMoments, FloatMoments};

use crate::batch::{Batch, Column, pack_slice, set_rows};
use crate::expr::{AggregateCall, AggregateFunction};
use crate::types::{Result, Type};

/// One kind of state. As a rule it never sees a row whose first argument is NULL, and may give anything for an empty group.
///
/// `filled` tells which groups have had a value before.
trait Fold {
    fn resize(&mut self, groups: usize);

    fn update(&mut self, groups: &Groups, arguments: &[Column], filled: &[bool]) -> Result<()>;

    /// A quicker way to add a column with NULLs at these rows than copying out the others, for when every group has
    /// had a value. Tells whether there was one.
    fn update_past_nulls(&mut self, _groups: &Groups, _column: &Column, _nulls: &[u32]) -> Result<bool> {
        Ok(false)
    }

    /// Adds the state of one group to that of another, as if its rows had come after the other's.
    fn absorb(&mut self, target: usize, source: usize, filled: &[bool]) -> Result<()>;

    /// Does so for each target and source in turn. It is here so that each kind of state has a loop of its own.
    fn absorb_all(&mut self, steps: &[[u32; 2]], filled: &mut [bool]) -> Result<()> {
        for &[target, source] in steps {
            if filled.get(source as usize).is_none_or(|is_filled| *is_filled) {
                self.absorb(target as usize, source as usize, filled)?;
                filled.get_mut(target as usize).into_iter().for_each(|is_filled| *is_filled = true);
            }
        }
        Ok(())
    }

    fn finish(&self, groups: Range<usize>) -> Result<Column>;

    fn bytes(&self) -> u64;

    /// The columns that `AggregateCall::state_types` describes.
    fn state(&self, groups: Range<usize>) -> Result<Vec<Column>> {
        Ok(vec![self.finish(groups)?])
    }

    /// Adds rows of states.
    fn merge(&mut self, groups: &Groups, states: &[Column], filled: &[bool]) -> Result<()> {
        self.update(groups, states, filled)
    }
}

pub struct Accumulator {
    fold: Box<dyn Fold>,
    /// A count has no need of it.
    filled: Option<Filled>,
    sees_nulls: bool,
}

impl Accumulator {
    pub fn of(call: &AggregateCall) -> Accumulator {
        if !call.keeps_rows() {
            return Accumulator::new(call.function, call.ty);
        }
        let fold: Box<dyn Fold> =
            if call.sorts_itself() { Box::new(FloatPercentiles::new(call)) } else { Box::new(Collect::new(call)) };
        Accumulator { fold, filled: None, sees_nulls: call.function.sees_nulls() }
    }

    /// For an aggregate that does not keep its rows. `ty` is the type of the result.
    pub fn new(function: AggregateFunction, ty: Type) -> Accumulator {
        use AggregateFunction as F;
        let sum = || -> Box<dyn Fold> {
            match ty {
                Type::Float4 | Type::Float8 => Box::new(FloatSum::new(ty)),
                Type::Interval => Box::new(Rowwise::<IntervalSum>::new(function, ty)),
                _ => Box::new(ExactSum::new(ty)),
            }
        };
        let fold: Box<dyn Fold> = match function {
            F::Count => Box::new(Count::default()),
            F::Sum => sum(),
            F::Avg => Box::new(Average::new(sum(), ty)),
            F::Min | F::BoolAnd => Box::new(Extreme::new(false, ty)),
            F::Max | F::BoolOr => Box::new(Extreme::new(true, ty)),
            F::StringAgg => Box::new(Rowwise::<JoinedText>::new(function, ty)),
            F::StddevSamp | F::StddevPop | F::VarSamp | F::VarPop => match ty {
                Type::Float8 => Box::new(Rowwise::<FloatMoments>::new(function, ty)),
                _ => Box::new(ExactMoments::new(function)),
            },
            F::BitAnd | F::BitOr | F::BitXor => Box::new(Rowwise::<Bits>::new(function, ty)),
            _ => Box::new(Rowwise::<Regression>::new(function, ty)),
        };
        Accumulator { fold, filled: function.is_null_without_rows().then(Filled::default), sees_nulls: false }
    }

    /// Adds empty groups at the end, or forgets the last ones.
    pub fn resize(&mut self, groups: usize) {
        self.fold.resize(groups);
        if let Some(filled) = &mut self.filled {
            filled.resize(groups);
        }
    }

    /// The memory that the states need, with room to double.
    pub fn bytes(&self) -> u64 {
        2 * (self.fold.bytes() + self.filled.as_ref().map_or(0, |filled| filled.flags().len() as u64))
    }

    pub fn update(&mut self, groups: &Groups, arguments: &[Column]) -> Result<()> {
        if let [column] = arguments
            && let Some(nulls) = column.nulls().filter(|nulls| nulls.null_count() < nulls.len() / 2)
            && self.filled.as_ref().is_none_or(Filled::is_complete)
            && self.fold.update_past_nulls(groups, column, &set_rows(&!nulls.inner()))?
        {
            return Ok(());
        }
        self.add(groups, arguments, |fold, groups, columns, filled| fold.update(groups, columns, filled))
    }

    /// Adds rows of the columns that `state` made.
    pub fn merge(&mut self, groups: &Groups, states: &[Column]) -> Result<()> {
        self.add(groups, states, |fold, groups, columns, filled| fold.merge(groups, columns, filled))
    }

    /// Each step is a target and a source. It adds the source's state to the target's, as if its rows had come later.
    pub fn absorb(&mut self, steps: &[[u32; 2]]) -> Result<()> {
        self.fold.absorb_all(steps, self.filled.as_mut().map_or(&mut [], Filled::flags_mut))
    }

    pub fn state(&self, groups: Range<usize>) -> Result<Vec<Column>> {
        let states = self.fold.state(groups.clone())?;
        Ok(states.into_iter().map(|column| self.null_if_empty(column, groups.clone())).collect())
    }

    pub fn finish(&self, groups: Range<usize>) -> Result<Column> {
        Ok(self.null_if_empty(self.fold.finish(groups.clone())?, groups))
    }

    fn add(&mut self, groups: &Groups, columns: &[Column], add: Add) -> Result<()> {
        if let Some(nulls) = columns.first().and_then(Column::nulls).filter(|_| !self.sees_nulls) {
            let rows = set_rows(nulls.inner());
            let present = Batch::new(columns.to_vec(), nulls.len()).take(&rows);
            return self.add_present(&groups.take(&rows), &present.columns, add);
        }
        self.add_present(groups, columns, add)
    }

    fn add_present(&mut self, groups: &Groups, columns: &[Column], add: Add) -> Result<()> {
        if groups.rows() == 0 {
            return Ok(());
        }
        add(self.fold.as_mut(), groups, columns, self.filled.as_ref().map_or(&[], Filled::flags))?;
        self.filled.iter_mut().for_each(|filled| filled.mark_all(groups));
        Ok(())
    }

    fn null_if_empty(&self, column: Column, groups: Range<usize>) -> Column {
        match self.filled.as_ref().map(|filled| &filled.flags()[groups]) {
            Some(filled) if filled.contains(&false) => {
                column.with_nulls(NullBuffer::union(column.nulls(), Some(&pack_slice(filled, |filled| filled).into())))
            }
            _ => column,
        }
    }
}

type Add = fn(&mut dyn Fold, &Groups, &[Column], &[bool]) -> Result<()>;

/// The array with `value` at these rows, and no NULLs.
fn patched<T: ArrowPrimitiveType>(array: &PrimitiveArray<T>, rows: &[u32], value: T::Native) -> PrimitiveArray<T> {
    let mut values = array.values().to_vec();
    rows.iter().for_each(|&row| values[row as usize] = value);
    PrimitiveArray::new(values.into(), None)
}

/// The same for a column of whole numbers or digits, with the nearest to `value` that it can hold.
fn patched_integers(column: &Column, rows: &[u32], value: i64) -> Option<Column> {
    Some(match column {
        Column::Int32(array) => {
            Column::Int32(patched(array, rows, value.clamp(i32::MIN.into(), i32::MAX.into()) as i32))
        }
        Column::Int64(array) => Column::Int64(patched(array, rows, value)),
        Column::Decimal(array, scale) => Column::Decimal(patched(array, rows, value), *scale),
        _ => return None,
    })
}
