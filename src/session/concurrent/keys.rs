//! The locks that a statement needs for the rows that it has written or has asked to lock.

use std::collections::BTreeMap;
use std::rc::Rc;

use fanin_model::Random;

use crate::batch::{Batch, Column};
use crate::catalog::{Catalog, Edit, ObjectId, Table};
use crate::database::{Lock, Mode};
use crate::session::Key;
use crate::session::write::check::describe;
use crate::types::{Error, Result, Type, Value};

/// A lock, and what it is for.
pub struct Wanted {
    pub lock: Lock,
    /// Whether the key is one that the statement adds to a unique index.
    pub is_new: bool,
    keys: Rc<Keys>,
    row: usize,
}

/// One key of some rows.
struct Keys {
    /// The table at the top of the family, so that a partition's key is the one that a foreign key refers to.
    root: Rc<Table>,
    names: Vec<String>,
    types: Vec<Type>,
    values: Batch,
}

impl Keys {
    fn of_columns(root: &Rc<Table>, table: &Table, positions: &[usize], rows: &Batch) -> Keys {
        let (names, types) =
            positions.iter().map(|at| (table.columns[*at].name.clone(), table.columns[*at].ty)).unzip();
        Keys { root: root.clone(), names, types, values: rows.project(positions) }
    }

    /// It does not depend on the order of the columns.
    fn hash(&self, row: usize) -> u64 {
        let part = |((name, ty), column): ((&String, &Type), &Column)| {
            let of_name = Value::Text(name.clone()).hash(Type::Text).unwrap_or(0);
            Random(of_name ^ column.value(row).hash(*ty).unwrap_or(0).rotate_left(32)).draw()
        };
        let parts = self.names.iter().zip(&self.types).zip(&self.values.columns).map(part);
        parts.fold(Random(self.root.id.0.into()).draw(), u64::wrapping_add)
    }

    fn has_null(&self, row: usize) -> bool {
        self.values.columns.iter().any(|column| column.is_null(row))
    }
}

impl Wanted {
    pub fn table(&self) -> &str {
        &self.keys.root.name
    }

    /// As errors show a key: `(a, b)=(1, 2)`.
    pub fn key(&self) -> String {
        let Keys { names, types, values, .. } = &*self.keys;
        format!("({})={}", names.join(", "), describe(&values.columns, types.clone(), self.row))
    }
}

fn root<'a>(catalog: &'a Catalog, table: &'a Table) -> Result<&'a Rc<Table>> {
    catalog.table(catalog.lineage(table).last().map_or(table.id, |root| root.id))
}

/// The id of the server that holds a table's rows, for a statement that has reached it through one of these.
pub fn machine_of(catalog: &Catalog, holder: &Table, named: &[Rc<Table>]) -> Option<ObjectId> {
    let mut members = named.iter().flat_map(|table| catalog.family(table)).filter(|it| it.foreign.is_some());
    let serving = || members.find(|member| catalog.holders(member).iter().any(|it| it.id == holder.id));
    catalog.server_id(&holder.foreign.as_ref().or_else(|| { serving }()?.foreign.as_ref())?.server)
}

/// For FOR UPDATE and its relatives.
pub fn for_rows(
    catalog: &Catalog,
    table: &Table,
    rows: &Batch,
    mode: Mode,
    machine: Option<ObjectId>,
) -> Result<Vec<Wanted>> {
    let keys = Rc::new(Keys::of_columns(root(catalog, table)?, table, &table.identity(), rows));
    let wanted =
        |row| Wanted { lock: Lock { key: keys.hash(row), mode, machine }, is_new: false, keys: keys.clone(), row };
    Ok((0..rows.rows).map(wanted).collect())
}

/// A key that goes or comes is locked outright. One that stays is locked only if it is the row's identity, and then so
/// that foreign keys can still refer to it. A new reference locks its target against going.
pub fn for_edits(catalog: &Catalog, table: &Table, edits: &[Edit], machine: Option<ObjectId>) -> Result<Vec<Wanted>> {
    let (own_root, identity, mut wanted) = (root(catalog, table)?, table.identity(), Vec::new());
    // `modes` are for a key that only goes, that only comes, and that stays.
    let mut add = |keys_of: &dyn Fn(&Batch) -> Result<Keys>, has_nulls: bool, modes: [Option<Mode>; 3], machine| {
        let (mut places, mut found) = (BTreeMap::new(), Vec::<(Wanted, [bool; 2])>::new());
        for edit in edits {
            let keys = Rc::new(keys_of(edit.rows())?);
            for row in (0..keys.values.rows).filter(|row| has_nulls || !keys.has_null(*row)) {
                let lock = Lock { key: keys.hash(row), mode: Mode::Update, machine };
                let place = *places.entry(lock.key).or_insert(found.len());
                found.extend(
                    (place == found.len())
                        .then(|| (Wanted { lock, is_new: false, keys: keys.clone(), row }, [false; 2])),
                );
                found[place].1[usize::from(matches!(edit, Edit::Added(_)))] = true;
            }
        }
        for (found, [goes, comes]) in found {
            let Some(mode) = modes[usize::from(comes) + usize::from(goes && comes)] else { continue };
            wanted.push(Wanted { lock: Lock { mode, ..found.lock }, is_new: !goes && mode == Mode::Update, ..found });
        }
        Ok::<_, Error>(())
    };
    let unique: Vec<_> = table.indexes.iter().filter(|index| index.unique).collect();
    let is_keyed = unique.iter().any(|index| index.columns().as_ref() == Some(&identity));
    let modes = [
        Some(Mode::Update),
        is_keyed.then_some(Mode::Update),
        Some(if is_keyed { Mode::NoKeyUpdate } else { Mode::Update }),
    ];
    add(&|rows| Ok(Keys::of_columns(own_root, table, &identity, rows)), !is_keyed, modes, machine)?;
    for index in unique.into_iter().filter(|index| index.columns().as_ref() != Some(&identity)) {
        let keys_of = |rows: &Batch| match index.columns().filter(|_| !index.nulls_equal) {
            Some(positions) => Ok(Keys::of_columns(own_root, table, &positions, rows)),
            None => Key::of(index).and_then(|key| {
                let names = (1..=key.types.len()).map(|part| format!("{}.{part}", index.name)).collect();
                Ok(Keys { root: own_root.clone(), names, values: key.evaluate(rows)?.0, types: key.types })
            }),
        };
        add(&keys_of, false, [Some(Mode::Update), Some(Mode::Update), None], machine)?;
    }
    for key in catalog.lineage(table).flat_map(|owner| &owner.foreign_keys) {
        let (parent, positions) =
            (catalog.table(key.table)?, Vec::from_iter(key.columns.iter().filter_map(|it| table.position(it))));
        let keys_of = |rows: &Batch| {
            Ok(Keys {
                names: key.referenced.clone(),
                ..Keys::of_columns(root(catalog, parent)?, table, &positions, rows)
            })
        };
        add(&keys_of, false, [None, Some(Mode::KeyShare), None], machine.filter(|_| catalog.reads_a_shard(parent)))?;
    }
    Ok(wanted)
}
