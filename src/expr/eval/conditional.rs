//! AND, OR, CASE and COALESCE, whose later parts must not fail on rows that the earlier parts have settled.

use std::borrow::Cow;

use arrow_array::BooleanArray;
use arrow_buffer::{BooleanBuffer, Buffer, NullBuffer};

use super::compare::{broadcast, validity};
use super::{Cost, Node, Rows, Step};
use crate::batch::{Column, set_rows};
use crate::types::Result;

/// The rows of a boolean column that are not NULL and have this value.
pub(super) fn rows_equal_to(wanted: bool, column: &Column) -> BooleanBuffer {
    let Column::Bool(array) = column else { return BooleanBuffer::new_unset(column.len()) };
    let bits = if wanted { array.values().clone() } else { !array.values() };
    column.nulls().map_or(bits.clone(), |nulls| &bits & nulls.inner())
}

impl Rows<'_> {
    /// Runs `work` for the rows at these positions among its own.
    fn narrowed<T>(&self, positions: &[u32], work: impl FnOnce(&Rows) -> Result<T>) -> Result<T> {
        if positions.len() == self.count {
            return work(self);
        }
        let selection: Cow<[u32]> = match self.selection {
            Some(outer) => positions.iter().map(|&position| outer[position as usize]).collect(),
            None => positions.into(),
        };
        work(&Rows { selection: Some(&selection), count: positions.len(), ..*self })
    }
}

/// Moves bits that belong to chosen rows to those rows' places among `count`.
fn spread(bits: &BooleanBuffer, positions: &[u32], count: usize) -> BooleanBuffer {
    let mut words = vec![0u64; count.div_ceil(64)];
    for index in bits.set_indices() {
        words[positions[index] as usize / 64] |= 1 << (positions[index] % 64);
    }
    BooleanBuffer::new(Buffer::from_vec(words), 0, count)
}

impl Node {
    /// The rows for which a condition has the wanted value. Not telling NULL from the other value saves work.
    pub(super) fn rows_where(&self, wanted: bool, rows: &Rows) -> Result<BooleanBuffer> {
        match self.step {
            Step::Not => self.operands[0].rows_where(!wanted, rows),
            Step::Logic { is_and } => {
                // Either every part must have the wanted value, or any part may.
                let needs_every = is_and == wanted;
                let mut open = BooleanBuffer::new_set(rows.count);
                for part in &self.operands {
                    let [found] = part.among(&open, rows, &|rows| Ok([part.rows_where(wanted, rows)?]))?;
                    open = if needs_every { found } else { &open ^ &found };
                }
                Ok(if needs_every { open } else { !&open })
            }
            _ => Ok(broadcast(rows_equal_to(wanted, &*self.evaluate(rows)?), rows.count)),
        }
    }

    /// Runs tests of this node for the open rows; the other rows' bits are clear.
    ///
    /// Where it is cheaper, all rows are tested. Should that fail, the open ones are tried alone.
    fn among<const N: usize>(
        &self,
        open: &BooleanBuffer,
        rows: &Rows,
        tests: &dyn Fn(&Rows) -> Result<[BooleanBuffer; N]>,
    ) -> Result<[BooleanBuffer; N]> {
        let needed = open.count_set_bits();
        let is_dense = match self.cost {
            _ if needed == 0 => return Ok(std::array::from_fn(|_| open.clone())),
            _ if needed == rows.count => return tests(rows),
            Cost::Trivial => needed >= rows.count / 10,
            Cost::Modest => needed >= rows.count / 3,
            Cost::High => false,
        };
        if is_dense {
            match tests(&Rows { is_speculative: true, ..*rows }) {
                Ok(found) => return Ok(found.map(|bits| &bits & open)),
                Err(error) if rows.is_speculative => return Err(error),
                Err(_) => {}
            }
        }
        let positions = set_rows(open);
        Ok(rows.narrowed(&positions, tests)?.map(|bits| spread(&bits, &positions, rows.count)))
    }
}

/// The parts of an AND or an OR, with tests of text put off. None passes a part that may fail, which it might guard.
pub(super) fn cheap_first(parts: Vec<Node>) -> Vec<Node> {
    let (mut ordered, mut put_off) = (Vec::new(), Vec::new());
    for part in parts {
        if part.may_fail {
            ordered.append(&mut put_off);
        }
        if part.may_fail || part.cost == Cost::Trivial { ordered.push(part) } else { put_off.push(part) }
    }
    ordered.append(&mut put_off);
    ordered
}

/// AND or OR with all three of its values.
pub(super) fn logic(parts: &[Node], is_and: bool, rows: &Rows) -> Result<Column> {
    let mut open = BooleanBuffer::new_set(rows.count);
    let mut saw_null = BooleanBuffer::new_unset(rows.count);
    for part in parts {
        let [decided, null] = part.among(&open, rows, &|rows| {
            let column = part.evaluate(rows)?;
            Ok([rows_equal_to(!is_and, &column), !&validity(&column)].map(|bits| broadcast(bits, rows.count)))
        })?;
        open = &open ^ &decided;
        saw_null = &saw_null | &null;
    }
    let nulls = NullBuffer::new(!&(&open & &saw_null));
    Ok(Column::Bool(BooleanArray::new(if is_and { open } else { !&open }, Some(nulls))))
}

/// Gathers a result from pieces that each cover some of its rows.
struct Patchwork {
    pieces: Vec<Column>,
    length: u32,
    /// For each row, where its value lies in the pieces laid end to end.
    sources: Vec<u32>,
}

impl Patchwork {
    fn new(rows: usize) -> Patchwork {
        Patchwork { pieces: Vec::new(), length: 0, sources: vec![0; rows] }
    }

    /// Evaluates a node for the rows at these positions, which overrides any earlier piece there.
    fn add(&mut self, node: &Node, positions: &[u32], rows: &Rows) -> Result<&Column> {
        let piece = rows.narrowed(positions, |rows| Ok(node.evaluate(rows)?.into_owned()))?;
        let step = u32::from(piece.len() > 1);
        for (index, &position) in (0..).zip(positions) {
            self.sources[position as usize] = self.length + index * step;
        }
        self.length += piece.len() as u32;
        self.pieces.push(piece);
        Ok(&self.pieces[self.pieces.len() - 1])
    }

    fn finish(mut self) -> Result<Column> {
        if self.pieces.len() == 1 {
            Ok(self.pieces.remove(0))
        } else {
            Column::concat(&self.pieces)?.try_take(&self.sources)
        }
    }
}

/// The parts are each branch's condition and result, and then the ELSE.
pub(super) fn case(parts: &[Node], rows: &Rows) -> Result<Column> {
    // Without an ELSE, a column needs no copy: the other rows are only marked as NULL.
    if let [condition, value @ Node { step: Step::Input(_), .. }, Node { step: Step::Constant(otherwise), .. }] = parts
        && otherwise.is_null(0)
    {
        let value = value.evaluate(rows)?;
        return Ok(value.with_nulls(Some((&condition.rows_where(true, rows)? & &validity(&value)).into())));
    }
    let mut result = Patchwork::new(rows.count);
    let mut open = BooleanBuffer::new_set(rows.count);
    for branch in parts.chunks(2) {
        let [chosen] = match branch {
            [condition, _] => condition.among(&open, rows, &|rows| Ok([condition.rows_where(true, rows)?]))?,
            _ => [open.clone()],
        };
        if chosen.has_true() {
            result.add(&branch[branch.len() - 1], &set_rows(&chosen), rows)?;
            open = &open ^ &chosen;
        }
    }
    result.finish()
}

pub(super) fn coalesce<'a>(parts: &'a [Node], rows: &Rows<'a>) -> Result<Cow<'a, Column>> {
    let first = parts[0].evaluate(rows)?;
    let Some(nulls) = first.nulls() else { return Ok(first) };
    let mut open = set_rows(&broadcast(!nulls.inner(), rows.count));
    let sources = if first.len() == 1 { vec![0; rows.count] } else { (0..rows.count as u32).collect() };
    let mut result = Patchwork { length: first.len() as u32, pieces: vec![first.into_owned()], sources };
    for part in &parts[1..] {
        let Some(nulls) = result.add(part, &open, rows)?.nulls() else { break };
        open = broadcast(!nulls.inner(), open.len()).set_indices().map(|index| open[index]).collect();
    }
    result.finish().map(Cow::Owned)
}
