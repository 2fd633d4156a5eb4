//! `IN` with a list of constants.

use std::cmp::Ordering;

use arrow_array::BooleanArray;
use arrow_buffer::{BooleanBuffer, NullBuffer};

use super::compare::{test, validity};
use crate::batch::{Column, pack_bits};
use crate::types::{Type, Value, sort_by, wrong_type};

/// Up to here, a SIMD pass for each constant beats a search for each row.
const SHORT_LIST: usize = 12;

pub(super) struct Set {
    members: Members,
    ty: Type,
    has_null: bool,
}

/// The long lists are sorted.
enum Members {
    Few(Vec<Column>),
    Ints(Vec<i64>),
    Texts(Vec<String>),
    Others(Vec<Value>),
}

impl Set {
    pub fn new(list: &[Value], ty: Type) -> Set {
        let mut values: Vec<Value> = list.iter().filter(|value| !value.is_null()).cloned().collect();
        let has_null = values.len() < list.len();
        sort_by(&mut values, |a, b| a.compare(b, ty));
        let all = Column::from_values(&values, ty);
        let rows = 0..values.len();
        let members = match &all {
            _ if values.len() <= SHORT_LIST => {
                Members::Few(values.iter().map(|value| Column::repeat(value, ty, 1)).collect())
            }
            Column::Int16(_) | Column::Int32(_) | Column::Int64(_) => {
                Members::Ints(rows.map(|row| all.int(row)).collect())
            }
            Column::Text(array) => {
                Members::Texts(rows.map(|row| ty.storage().compared(array.value(row)).to_owned()).collect())
            }
            _ => Members::Others(values),
        };
        Set { members, ty, has_null }
    }

    /// Whether each row takes a search of its own.
    pub fn is_searched(&self) -> bool {
        !matches!(self.members, Members::Few(_))
    }

    pub fn contains(&self, column: &Column) -> BooleanArray {
        let rows = column.len();
        let found = match (&self.members, column) {
            (Members::Few(none), _) if none.is_empty() && !self.has_null => {
                return BooleanArray::new(BooleanBuffer::new_unset(rows), None);
            }
            (Members::Few(constants), _) => constants.iter().fold(BooleanBuffer::new_unset(rows), |found, constant| {
                &found | &test(Ordering::Equal, column, constant, self.ty.storage())
            }),
            (Members::Ints(members), _) => pack_bits(rows, |row| members.binary_search(&column.int(row)).is_ok()),
            (Members::Texts(members), Column::Text(array)) => pack_bits(rows, |row| {
                let value = self.ty.storage().compared(array.value(row));
                members.binary_search_by(|member| member.as_str().cmp(value)).is_ok()
            }),
            (Members::Texts(_), _) => wrong_type("text"),
            (Members::Others(members), _) => pack_bits(rows, |row| {
                let value = column.value(row);
                members.binary_search_by(|member| member.compare(&value, self.ty)).is_ok()
            }),
        };
        // A NULL in the list might have been anything, so no value is surely absent.
        let nulls =
            if self.has_null { Some(NullBuffer::new(&validity(column) & &found)) } else { column.nulls().cloned() };
        BooleanArray::new(found, nulls)
    }
}
