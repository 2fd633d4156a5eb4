//! Numbers rows of words: by position in a grid while the words lie close together, and otherwise by hashing.

use super::Inserted;
use super::encode::{NARROW_NULL, NULL, Words};
use super::probe::Probe;
use super::slots::{Slots, mix, tag};
use crate::batch::{NO_ROW, prefetch};

pub struct WordTable {
    width: usize,
    len: usize,
    /// The distinct rows, one after another.
    keys: Vec<i64>,
    index: Index,
    /// Whether the last rows inserted were all known already.
    settled: bool,
    /// How many keys there will probably be.
    pub expected: usize,
}

enum Index {
    Grid { axes: Vec<Axis>, cells: Vec<u32> },
    Hashed(Slots),
}

/// The words `base..base + span` take the first positions along an axis. Then come NULL, and everything else.
#[derive(Clone, Copy)]
struct Axis {
    base: i64,
    span: u32,
}

impl Axis {
    fn size(self) -> u32 {
        self.span + 2
    }

    #[inline]
    fn position(self, word: i64) -> u32 {
        let offset = word.wrapping_sub(self.base) as u64;
        if offset < u64::from(self.span) { offset as u32 } else { self.span + u32::from(word != NULL) }
    }

    /// The base, if the whole axis lies within the range of narrow words.
    fn narrow_base(self) -> Option<i32> {
        i32::try_from(self.base)
            .ok()
            .filter(|&base| base > NARROW_NULL && base.checked_add_unsigned(self.span).is_some())
    }

    /// Adds this axis to each row's cell number, and tells whether every word had a position of its own.
    fn locate(self, words: &Words, cells: &mut [u32]) -> bool {
        let (size, outside) = (self.size(), self.span + 1);
        let mut strays = false;
        if let (Words::Narrow(narrow) | Words::NarrowOrNull(narrow), Some(base)) = (words, self.narrow_base()) {
            let for_null = if matches!(words, Words::NarrowOrNull(_)) { self.span } else { outside };
            for (cell, &word) in cells.iter_mut().zip(narrow.iter()) {
                let offset = word.wrapping_sub(base) as u32;
                let beyond = if word == NARROW_NULL { for_null } else { outside };
                let position = if offset < self.span { offset } else { beyond };
                strays |= position == outside;
                *cell = *cell * size + position;
            }
        } else {
            for (cell, word) in cells.iter_mut().zip(words.wide().iter()) {
                let position = self.position(*word);
                strays |= position == outside;
                *cell = *cell * size + position;
            }
        }
        !strays
    }

    /// An axis for `low..=high`, with room to spare so that the grid is seldom rebuilt.
    fn covering(low: i64, high: i64, old: Option<Axis>) -> Option<Axis> {
        if low > high {
            return Some(Axis { base: 0, span: 0 });
        }
        let extent = i64::from(i32::try_from(high.checked_sub(low)?).ok()?);
        let (start, end) = match old.filter(|old| old.span > 0) {
            None => (low.checked_sub(extent / 32)?, high.checked_add(extent / 32)?),
            Some(old) => {
                let last = old.base + i64::from(old.span - 1);
                let start = if low < old.base { low.checked_sub(extent)? } else { old.base };
                (start, if high > last { high.checked_add(extent)? } else { last })
            }
        };
        Some(Axis { base: start, span: i32::try_from(end.checked_sub(start)?).ok()? as u32 + 1 })
    }
}

/// The most cells that are worth having for so many keys. A grid that fits in the cache may be sparser.
fn cell_budget(keys: usize) -> u64 {
    let keys = keys as u64;
    (keys * 64).clamp(1 << 16, 1 << 20).max(keys * 10).min(1 << 28)
}

fn locate(axes: &[Axis], words: &[Words], rows: usize) -> (Vec<u32>, bool) {
    let mut cells = vec![0; rows];
    let inside = axes.iter().zip(words).fold(true, |inside, (axis, words)| axis.locate(words, &mut cells) & inside);
    (cells, inside)
}

impl WordTable {
    pub fn new(width: usize) -> WordTable {
        WordTable {
            width,
            len: 0,
            keys: Vec::new(),
            index: Index::Hashed(Slots::default()),
            settled: false,
            expected: 0,
        }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// One column of the distinct rows.
    pub fn words(&self, column: usize) -> impl Iterator<Item = i64> + Clone {
        self.keys.iter().skip(column).step_by(self.width).copied()
    }

    pub fn bytes(&self) -> u64 {
        let index = match &self.index {
            Index::Grid { cells, .. } => cells.len() as u64 * 4,
            Index::Hashed(slots) => slots.bytes(),
        };
        index + self.keys.len() as u64 * 8
    }

    pub fn insert(&mut self, words: &[Words], rows: usize) -> Inserted {
        // Most groupings soon stop finding new keys, and a plain look-up is the faster loop.
        if let (true, Index::Grid { axes, cells }) = (self.settled, &self.index) {
            let ids = look_up(axes, cells, words, rows);
            if !ids.iter().fold(false, |missing, &id| missing | (id == NO_ROW)) {
                return Inserted { ids, new_rows: Vec::new() };
            }
        }
        let inserted = self.insert_new(words, rows);
        self.settled = inserted.new_rows.is_empty();
        inserted
    }

    fn insert_new(&mut self, words: &[Words], rows: usize) -> Inserted {
        loop {
            match &mut self.index {
                Index::Grid { axes, cells } => {
                    if let (mut ids, true) = locate(axes, words, rows) {
                        let new_rows = claim_cells(cells, &mut ids, self.len as u32);
                        self.len += new_rows.len();
                        append_rows(&mut self.keys, words, &new_rows);
                        return Inserted { ids, new_rows };
                    }
                }
                Index::Hashed(slots) if slots.has_room(self.len + rows) => {
                    let inserted = Probe::new(words, rows).insert(slots, &mut self.keys, self.len);
                    self.len += inserted.new_rows.len();
                    return inserted;
                }
                Index::Hashed(_) => {}
            }
            self.make_room(words, rows);
        }
    }

    pub fn find(&self, words: &[Words], rows: usize) -> Vec<u32> {
        match &self.index {
            _ if self.len == 0 => vec![NO_ROW; rows],
            Index::Grid { axes, cells } => look_up(axes, cells, words, rows),
            Index::Hashed(slots) => Probe::new(words, rows).find(slots, &self.keys),
        }
    }

    /// To grow is to move every entry, so a table that is on its way to the expected size skips a step or two.
    fn entries_wanted(&self, rows: usize) -> usize {
        self.expected.min(7 * self.len).min(1 << 22).max(self.len + rows)
    }

    /// How many entries to make room for, if so many more rows would make the slots grow.
    pub fn growth_due(&self, rows: usize) -> Option<usize> {
        let is_full = matches!(&self.index, Index::Hashed(slots) if !slots.has_room(self.len + rows));
        (is_full && self.plan_grid(&[], rows).is_none()).then(|| self.entries_wanted(rows))
    }

    pub fn slots(&mut self) -> Option<&mut Slots> {
        if let Index::Hashed(slots) = &mut self.index { Some(slots) } else { None }
    }

    /// Rebuilds the index, as whichever kind suits the keys so far, so that it can take these rows too.
    fn make_room(&mut self, words: &[Words], rows: usize) {
        let (key, wanted) = (|id: usize| &self.keys[id * self.width..][..self.width], self.entries_wanted(rows));
        match (self.plan_grid(words, rows), &mut self.index) {
            (Some(axes), _) => {
                let mut cells = vec![NO_ROW; axes.iter().map(|axis| axis.size() as usize).product()];
                for id in 0..self.len {
                    let positions = axes.iter().zip(key(id));
                    let cell = positions.fold(0, |cell, (axis, word)| cell * axis.size() + axis.position(*word));
                    cells[cell as usize] = id as u32;
                }
                self.index = Index::Grid { axes, cells };
            }
            (None, Index::Hashed(slots)) => slots.reserve(wanted),
            (None, Index::Grid { .. }) => {
                let mut slots = Slots::default();
                slots.reserve(self.len + rows);
                for id in 0..self.len {
                    slots.add(tag(key(id).iter().fold(0, |hash, word| mix(hash, *word as u64))), id as u32);
                }
                self.index = Index::Hashed(slots);
            }
        }
    }

    fn plan_grid(&self, words: &[Words], rows: usize) -> Option<Vec<Axis>> {
        let mut cells = 1;
        let axis = |column: usize| {
            let widen = |(low, high): (i64, i64), word: i64| {
                if word == NULL { (low, high) } else { (low.min(word), high.max(word)) }
            };
            let new = words
                .get(column)
                .map(Words::wide)
                .unwrap_or_default()
                .iter()
                .copied()
                .fold((i64::MAX, i64::MIN), widen);
            let (low, high) = self.words(column).fold(new, widen);
            let old = if let Index::Grid { axes, .. } = &self.index { Some(axes[column]) } else { None };
            let axis = Axis::covering(low, high, old)?;
            cells *= u64::from(axis.size());
            (cells <= cell_budget(self.len + rows)).then_some(axis)
        };
        (0..self.width).map(axis).collect()
    }
}

fn look_up(axes: &[Axis], cells: &[u32], words: &[Words], rows: usize) -> Vec<u32> {
    if let ([axis], [Words::Narrow(words)]) = (axes, words)
        && let Some(base) = axis.narrow_base()
    {
        let cells = &cells[..axis.span as usize];
        let id = |word: &i32| cells.get(word.wrapping_sub(base) as u32 as usize).copied().unwrap_or(NO_ROW);
        return words.iter().map(id).collect();
    }
    let (mut ids, _) = locate(axes, words, rows);
    ids.iter_mut().for_each(|id| *id = cells[*id as usize]);
    ids
}

fn append_rows(keys: &mut Vec<i64>, words: &[Words], rows: &[u32]) {
    let start = keys.len();
    keys.resize(start + rows.len() * words.len(), 0);
    for (position, column) in words.iter().enumerate() {
        for (key, &row) in keys[start..].chunks_exact_mut(words.len()).zip(rows) {
            key[position] = column.get(row as usize);
        }
    }
}

/// Replaces each cell number with the id in that cell, giving ids from `next` to empty ones. Returns the new rows.
fn claim_cells(cells: &mut [u32], ids: &mut [u32], next: u32) -> Vec<u32> {
    prefetch(cells.len() as u64 * 4, ids.iter().map(|&cell| cells[cell as usize].into()));
    // Every row is written down, and overwritten by the next unless it was new: no branch to mispredict.
    let (mut new_rows, mut count) = (vec![0; ids.len()], 0);
    for (row, id) in ids.iter_mut().enumerate() {
        let cell = &mut cells[*id as usize];
        let is_new = *cell == NO_ROW;
        *cell = (*cell).min(next + count as u32);
        (*id, new_rows[count]) = (*cell, row as u32);
        count += usize::from(is_new);
    }
    new_rows.truncate(count);
    new_rows
}
