//! The keys of a hash aggregate, and the numbering of its groups.
//!
//! Keys that come [late](crate::exec::late) from a join are hashed once for each of its inner rows. That gives the row
//! a small code, and the groups are told apart by the codes.

use std::cell::RefCell;
use std::rc::Rc;

use super::Table;
use crate::batch::{Batch, Column, pack_slice, set_rows, values_at};
use crate::exec::distinct::DistinctKeys;
use crate::exec::expressions::Expressions;
use crate::exec::{Node, NodeContext};
use crate::expr::{ColumnId, Expr};
use crate::plan::logical::ColumnSet;
use crate::runtime::{Reservation, Work};
use crate::types::{Result, Type, wrong_type};

pub struct Keys {
    /// Those that are computed from the input.
    pub direct: Expressions,
    sources: Vec<Source>,
    /// Where each key is, among the direct ones followed by those of each source.
    arrangement: Vec<usize>,
}

/// The keys that are computed from the inner rows of one join.
struct Source {
    rows: Rc<RefCell<Batch>>,
    /// An input column that holds the rows' numbers.
    numbers: usize,
    /// The columns of the rows that the keys read.
    positions: Vec<usize>,
    keys: Expressions,
}

impl Keys {
    /// `needed` are the input's columns that something else reads.
    pub fn new(keys: &[Expr], layout: &[ColumnId], needed: &ColumnSet, input: &mut Node) -> Result<Keys> {
        let reads: Vec<ColumnSet> = keys.iter().map(Expr::columns).collect();
        let mut late = Vec::new();
        for (column, id) in layout.iter().enumerate().filter(|(_, id)| !needed.contains(id)) {
            let mut readers = keys.iter().zip(&reads).filter(|(_, read)| read.contains(id)).peekable();
            let suits = |(key, read): (&Expr, &ColumnSet)| {
                let is_text = key.contains(&mut |part| matches!(part, Expr::Column(_, ty) if ty.is_text()));
                is_text && read.len() == 1 && !key.is_volatile()
            };
            if readers.peek().is_some() && readers.all(suits) {
                late.extend(input.defer(column).map(|place| (column, place)));
            }
        }
        let reading = |ids: &[ColumnId], key: usize| ids.iter().any(|id| reads[key].contains(id));
        let late_ids: Vec<ColumnId> = late.iter().map(|(column, _)| layout[*column]).collect();
        let mut order: Vec<usize> = (0..keys.len()).filter(|key| !reading(&late_ids, *key)).collect();
        let (direct, mut sources) = (Expressions::new(order.iter().map(|key| &keys[*key]), layout)?, Vec::new());
        while let Some((numbers, rows)) = late.first().map(|(column, place)| (*column, place.rows.clone())) {
            let own = late.extract_if(.., |(_, place)| Rc::ptr_eq(&place.rows, &rows));
            let (ids, positions): (Vec<_>, _) = own.map(|(column, place)| (layout[column], place.position)).unzip();
            let first = order.len();
            order.extend((0..keys.len()).filter(|key| reading(&ids, *key)));
            let keys = Expressions::new(order[first..].iter().map(|key| &keys[*key]), &ids)?;
            sources.push(Source { rows, numbers, positions, keys });
        }
        let arrangement = (0..keys.len()).filter_map(|key| order.iter().position(|other| *other == key)).collect();
        Ok(Keys { direct, sources, arrangement })
    }

    /// What a table of groups holds for these input rows: their direct keys, and then a row number for each source.
    pub fn held(&self, input: &Batch, mut direct: Vec<Column>) -> Batch {
        direct.extend(self.sources.iter().map(|source| input.columns[source.numbers].clone()));
        Batch::new(direct, input.rows)
    }

    /// The keys of some groups, from what their table holds.
    pub fn values(&self, held: &Batch, ctx: &NodeContext) -> Result<Batch> {
        let (direct, numbers) = held.columns.split_at(self.direct.types().len());
        let mut columns = direct.to_vec();
        for (source, numbers) in self.sources.iter().zip(numbers) {
            columns.extend(source.evaluate(row_numbers(numbers), ctx)?);
        }
        Ok(Batch::new(columns, held.rows).project(&self.arrangement))
    }
}

pub fn row_numbers(column: &Column) -> &[u32] {
    let Column::Int32(numbers) = column else { wrong_type("row numbers") };
    numbers.values().inner().typed_data()
}

impl Source {
    fn evaluate(&self, rows: &[u32], ctx: &NodeContext) -> Result<Vec<Column>> {
        self.keys.evaluate(&self.rows.borrow().project(&self.positions).try_take(rows)?, ctx)
    }
}

/// The groups that one pass over the input has met.
pub struct Numbering {
    ctx: NodeContext,
    pub groups: DistinctKeys,
    codes: Vec<Codes>,
}

struct Codes {
    values: DistinctKeys,
    /// The code for a row of NULLs, and then for each inner row. It is 0 until that row is met.
    by_row: Vec<u32>,
    reservation: Reservation,
}

impl Numbering {
    pub fn new(keys: &Keys, ctx: &NodeContext) -> Numbering {
        let types = [keys.direct.types(), &vec![Type::Int4; keys.sources.len()]].concat();
        let codes = |source: &Source| Codes {
            values: DistinctKeys::new(source.keys.types(), ctx),
            by_row: Vec::new(),
            reservation: ctx.reservation(),
        };
        Numbering {
            ctx: ctx.clone(),
            groups: DistinctKeys::new(&types, ctx),
            codes: keys.sources.iter().map(codes).collect(),
        }
    }

    /// The group of each input row, given its direct keys. New groups are added to the table.
    pub(super) fn number(&mut self, keys: &Keys, input: &Batch, direct: &Batch, table: &mut Table) -> Result<Vec<u32>> {
        let mut words = direct.columns.clone();
        for (source, codes) in keys.sources.iter().zip(&mut self.codes) {
            words.push(codes.of(row_numbers(&input.columns[source.numbers]), source, &self.ctx)?);
        }
        let inserted = self.groups.insert(&words, input.rows)?;
        table.add_groups(keys.held(input, direct.columns.clone()).take(&inserted.new_rows))?;
        Ok(inserted.ids)
    }
}

impl Codes {
    fn of(&mut self, rows: &[u32], source: &Source, ctx: &NodeContext) -> Result<Column> {
        if self.by_row.is_empty() {
            self.reservation.grow(source.rows.borrow().rows as u64 * 4)?;
            self.by_row = vec![0; source.rows.borrow().rows + 1];
        }
        let places: Vec<u32> = rows.iter().map(|row| row.wrapping_add(1)).collect();
        let mut codes = values_at(&self.by_row, &places);
        let mut new_rows = values_at(rows, &set_rows(&pack_slice(&codes, |code| code == 0)));
        if !new_rows.is_empty() {
            new_rows.retain(|row| std::mem::replace(&mut self.by_row[row.wrapping_add(1) as usize], 1) == 0);
            let ids = self.values.insert(&source.evaluate(&new_rows, ctx)?, new_rows.len())?.ids;
            new_rows.iter().zip(ids).for_each(|(row, id)| self.by_row[row.wrapping_add(1) as usize] = id + 1);
            codes = values_at(&self.by_row, &places);
        }
        ctx.charge(Work::Expression, rows.len() as u64);
        Ok(Column::Int32(codes.into_iter().map(|code| code as i32).collect::<Vec<_>>().into()))
    }
}
