//! `count`, and `avg` as a sum and a count.

use std::ops::Range;

use super::{Fold, Groups};
use crate::batch::{Column, Shorts, pack_slice};
use crate::kernel::compare::expect_ranks;
use crate::types::{Numeric, Result, Type, Value};

#[derive(Default)]
pub struct Count(Vec<i64>);

impl Fold for Count {
    fn resize(&mut self, groups: usize) {
        self.0.resize(groups, 0);
    }

    fn update(&mut self, groups: &Groups, _: &[Column], _: &[bool]) -> Result<()> {
        let counts = self.0.as_mut_slice();
        match groups.tally(counts.len()) {
            Some(tally) => counts.iter_mut().zip(tally).for_each(|(count, rows)| *count += i64::from(*rows)),
            None => groups.for_each(|_, group| counts[group] += 1),
        }
        Ok(())
    }

    fn update_past_nulls(&mut self, groups: &Groups, _: &Column, nulls: &[u32]) -> Result<bool> {
        self.update(groups, &[], &[])?;
        nulls.iter().for_each(|&row| self.0[groups.get(row as usize)] -= 1);
        Ok(true)
    }

    fn merge(&mut self, groups: &Groups, states: &[Column], _: &[bool]) -> Result<()> {
        let counts = expect_ranks(&states[0]);
        groups.for_each(|row, group| self.0[group] += counts[row]);
        Ok(())
    }

    #[inline(always)]
    fn absorb(&mut self, target: usize, source: usize, _: &[bool]) -> Result<()> {
        self.0[target] += self.0[source];
        Ok(())
    }

    fn finish(&self, groups: Range<usize>) -> Result<Column> {
        Ok(Column::Int64(self.0[groups].to_vec().into()))
    }

    fn bytes(&self) -> u64 {
        self.0.len() as u64 * 8
    }
}

pub struct Average {
    sum: Box<dyn Fold>,
    count: Count,
    ty: Type,
}

impl Average {
    pub(super) fn new(sum: Box<dyn Fold>, ty: Type) -> Average {
        Average { sum, count: Count::default(), ty }
    }
}

impl Fold for Average {
    fn resize(&mut self, groups: usize) {
        self.sum.resize(groups);
        self.count.resize(groups);
    }

    fn update(&mut self, groups: &Groups, arguments: &[Column], filled: &[bool]) -> Result<()> {
        self.sum.update(groups, arguments, filled)?;
        self.count.update(groups, arguments, filled)
    }

    fn update_past_nulls(&mut self, groups: &Groups, column: &Column, nulls: &[u32]) -> Result<bool> {
        Ok(self.sum.update_past_nulls(groups, column, nulls)? && self.count.update_past_nulls(groups, column, nulls)?)
    }

    fn merge(&mut self, groups: &Groups, states: &[Column], filled: &[bool]) -> Result<()> {
        self.sum.merge(groups, &states[..1], filled)?;
        self.count.merge(groups, &states[1..], filled)
    }

    fn absorb(&mut self, target: usize, source: usize, filled: &[bool]) -> Result<()> {
        self.sum.absorb(target, source, filled)?;
        self.count.absorb(target, source, filled)
    }

    fn absorb_all(&mut self, steps: &[[u32; 2]], filled: &mut [bool]) -> Result<()> {
        self.sum.absorb_all(steps, filled)?;
        self.count.absorb_all(steps, &mut [])
    }

    fn state(&self, groups: Range<usize>) -> Result<Vec<Column>> {
        Ok(vec![self.sum.finish(groups.clone())?, self.count.finish(groups)?])
    }

    fn finish(&self, groups: Range<usize>) -> Result<Column> {
        let sums = self.sum.finish(groups.clone())?;
        let counts = &self.count.0[groups];
        if let Column::Float64(sums) = &sums {
            // PostgreSQL's sum for an average starts at zero, so it is never -0.
            let means = sums.values().iter().zip(counts).map(|(sum, count)| (0.0 + sum) / *count as f64);
            return Ok(Column::from_floats(means.collect(), None, self.ty));
        }
        let has_rows = Some(pack_slice(counts, |rows| rows > 0).into());
        let exact = |sums: Shorts| {
            Column::from_shorts(counts.len(), has_rows, |row| {
                Numeric::short_quotient(sums.get(row), (counts[row].into(), 0))
            })
        };
        if let Some(means) = sums.shorts().and_then(exact) {
            return Ok(means);
        }
        let mean = |(row, &count): (usize, &i64)| {
            Ok(match sums.value(row) {
                _ if count == 0 => Value::Null,
                Value::Numeric(sum) => Value::Numeric(sum.try_div(&count.into())?),
                Value::Interval(sum) => Value::Interval(sum.try_div(count as f64)?),
                _ => Value::Null,
            })
        };
        let means = counts.iter().enumerate().map(mean).collect::<Result<Vec<_>>>()?;
        Ok(Column::from_values(&means, self.ty))
    }

    fn bytes(&self) -> u64 {
        self.sum.bytes() + self.count.bytes()
    }
}
