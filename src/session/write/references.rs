//! Enforces foreign keys, and carries out their actions.
//!
//! A write leaves suspects: the keys that its new rows refer to, and those that it took from a referenced table. A
//! suspect is a violation if, in the end, no referenced row has it and some referencing row still does. So the same
//! test serves both directions, and can wait until COMMIT.

use std::rc::Rc;

use fanin_syntax::ast::ReferentialAction;
use litemap::LiteMap;

use super::check::{describe, layout};
use super::unique::{Found, Key};
use super::{Writer, evaluate};
use crate::batch::{Batch, Column, pack_bits};
use crate::catalog::{Catalog, ForeignKey, ObjectId, Table};
use crate::exec::Executor;
use crate::expr::{Coercion, ColumnId, Environment, Evaluator, Expr, coerce};
use crate::kernel::KeyTable;
use crate::runtime::Work;
use crate::sql::{assign, default_of};
use crate::types::{Error, Result, SqlState, Type};

/// Rows that a write took from a table, and those that it put in their places.
pub struct Removed {
    pub table: Rc<Table>,
    pub old: Batch,
    pub new: Option<Batch>,
}

#[derive(Clone)]
pub struct Suspects {
    /// The table that has the foreign key, and its name.
    table: ObjectId,
    name: String,
    /// Whether the keys were taken from the referenced table, which decides only how the error reads.
    are_removed: bool,
    seen: Option<Rc<std::cell::RefCell<KeyTable>>>,
    keys: Vec<Batch>,
}

/// What a transaction has put off, and what SET CONSTRAINTS has said: for a name, or under `None` for all.
#[derive(Clone, Default)]
pub struct Deferral {
    pub suspects: Vec<Suspects>,
    pub modes: LiteMap<Option<String>, bool>,
}

impl Deferral {
    pub fn defers(&self, key: &ForeignKey) -> bool {
        key.attributes.deferrable
            && *self.modes.get(&Some(key.name.clone())).or(self.modes.get(&None)).unwrap_or(&key.attributes.deferred)
    }

    /// Tests what is no longer deferred, or at the transaction's end everything.
    pub async fn settle(
        deferral: &std::cell::RefCell<Deferral>,
        is_end: bool,
        catalog: &Catalog,
        executor: &Executor,
    ) -> Result<()> {
        let all = deferral.borrow().suspects.clone();
        let (waiting, due): (Vec<_>, Vec<_>) =
            all.into_iter().partition(|it| !is_end && it.is_deferred(catalog, &deferral.borrow()));
        for suspects in due {
            suspects.check(catalog, executor).await?;
        }
        deferral.borrow_mut().suspects = waiting;
        Ok(())
    }
}

/// One side's columns, in the type in which the two sides are compared.
fn key_of(catalog: &Catalog, key: &ForeignKey, table: &Table, names: &[String]) -> Result<Key> {
    let parent = catalog.table(key.table)?;
    let missing = || Error::internal("a foreign key has lost a column");
    let part = |(own, theirs): (&String, &String)| {
        let wanted = parent.columns[parent.position(theirs).ok_or_else(missing)?].ty.base();
        let column = table.column(table.position(own).ok_or_else(missing)?);
        let is_alike = column.ty().is_text() && column.ty().storage() == wanted.storage();
        if is_alike { Ok(column) } else { coerce(column, wanted, Coercion::Assignment) }
    };
    Ok(Key::new(names.iter().zip(&key.referenced).map(part).collect::<Result<_>>()?, None))
}

impl Suspects {
    pub fn new(table: &Table, key: &ForeignKey, are_removed: bool) -> Suspects {
        Suspects { table: table.id, name: key.name.clone(), are_removed, seen: None, keys: Vec::new() }
    }

    /// `None` if the key has been dropped meanwhile.
    fn key<'a>(&self, catalog: &'a Catalog) -> Option<(&'a Rc<Table>, &'a ForeignKey)> {
        let table = catalog.table(self.table).ok()?;
        Some((table, table.foreign_keys.iter().find(|key| key.name == self.name)?))
    }

    pub fn is_deferred(&self, catalog: &Catalog, deferral: &Deferral) -> bool {
        self.key(catalog).is_some_and(|(_, key)| deferral.defers(key))
    }

    /// Lets the keys so far pass, now and if they come again.
    pub fn excuse(&mut self) {
        self.keys.clear();
    }

    /// A key with a NULL refers to nothing.
    fn add(&mut self, keys: &Batch, types: &[Type]) {
        let complete = keys.filter(&pack_bits(keys.rows, |row| !keys.columns.iter().any(|column| column.is_null(row))));
        let seen = self.seen.get_or_insert_with(|| Rc::new(KeyTable::new(types).into()));
        let fresh = seen.borrow_mut().insert(&complete.columns, complete.rows).new_rows;
        self.keys.extend((!fresh.is_empty()).then(|| complete.take(&fresh)));
    }

    /// Adds what these rows of a referencing table refer to.
    pub fn add_referencing(&mut self, catalog: &Catalog, key: &ForeignKey, table: &Table, rows: &Batch) -> Result<()> {
        let own = key_of(catalog, key, table, &key.columns)?;
        // A value that the referenced column's type cannot even hold is not there.
        let keys = own
            .evaluate(rows)
            .map_err(|error| violation(table, key, None).with_detail(format!("{}.", error.message)))?
            .0;
        let nulls = |row: usize| keys.columns.iter().filter(|column| column.is_null(row)).count();
        if key.match_full && (0..keys.rows).any(|row| (1..keys.columns.len()).contains(&nulls(row))) {
            return Err(violation(table, key, None)
                .with_detail("MATCH FULL does not allow mixing of null and nonnull key values."));
        }
        self.add(&keys, &own.types);
        Ok(())
    }

    pub async fn check(self, catalog: &Catalog, executor: &Executor) -> Result<()> {
        let Some((table, key)) = self.key(catalog).filter(|_| !self.keys.is_empty()) else { return Ok(()) };
        let (parent, keys) = (catalog.table(key.table)?, Batch::concat(&self.keys)?);
        let mut is_missing = vec![true; keys.rows];
        for found in find(catalog, key, parent, &key.referenced, &keys, executor).await? {
            found.wanted.iter().for_each(|row| is_missing[*row as usize] = false);
        }
        let missing = keys.filter(&pack_bits(keys.rows, |row| is_missing[row]));
        let Some(row) = find(catalog, key, table, &key.columns, &missing, executor)
            .await?
            .iter()
            .flat_map(|found| &found.wanted)
            .min()
            .copied()
        else {
            return Ok(());
        };
        let values = describe(&missing.columns, key_of(catalog, key, parent, &key.referenced)?.types, row as usize);
        Err(match self.are_removed {
            true => violation(table, key, Some(parent)).with_detail(format!(
                "Key ({})={values} is still referenced from table \"{}\".",
                key.referenced.join(", "),
                table.name
            )),
            false => violation(table, key, None).with_detail(format!(
                "Key ({})={values} is not present in table \"{}\".",
                key.columns.join(", "),
                parent.name
            )),
        })
    }
}

fn violation(table: &Table, key: &ForeignKey, changed_parent: Option<&Table>) -> Error {
    let (name, own) = (&key.name, &table.name);
    Error::new(
        SqlState::FOREIGN_KEY_VIOLATION,
        match changed_parent {
            Some(parent) => format!(
                "update or delete on table \"{}\" violates foreign key constraint \"{name}\" on table \"{own}\"",
                parent.name
            ),
            None => format!("insert or update on table \"{own}\" violates foreign key constraint \"{name}\""),
        },
    )
}

/// The rows of one side that have any of these keys, which are distinct.
async fn find(
    catalog: &Catalog,
    key: &ForeignKey,
    table: &Rc<Table>,
    names: &[String],
    keys: &Batch,
    executor: &Executor,
) -> Result<Vec<Found>> {
    let mut found = Vec::new();
    for holder in catalog.family(table).into_iter().filter(|holder| keys.rows > 0 && !holder.heap.groups.is_empty()) {
        executor.pacer().charge(Work::HashProbe, keys.rows as u64);
        found.extend(key_of(catalog, key, holder, names)?.find(holder, keys, true, executor).await?);
    }
    Ok(found)
}

/// The keys that rows have lost, with the rows that took their places.
fn lost_keys(
    catalog: &Catalog,
    key: &ForeignKey,
    Removed { table, old, new }: &Removed,
) -> Result<(Batch, Option<Batch>, Vec<Type>)> {
    let own = key_of(catalog, key, table, &key.referenced)?;
    let (old, new) =
        (own.evaluate(old)?.0, new.as_ref().map(|new| own.evaluate(new)).transpose()?.map(|(keys, _)| keys));
    let is_lost = pack_bits(old.rows, |row| {
        !old.columns.iter().any(|column| column.is_null(row))
            && new.as_ref().is_none_or(|new| !own.equal((&old, row), (new, row)))
    });
    Ok((old.filter(&is_lost), new.map(|new| new.filter(&is_lost)), own.types))
}

impl Writer {
    /// Does what each key that refers to these rows asks for. The referencing rows are left changed in this writer.
    pub(super) async fn act_on(
        &mut self,
        table: &Rc<Table>,
        key: &ForeignKey,
        removed: &Removed,
    ) -> Result<Option<Suspects>> {
        let catalog = self.catalog().clone();
        let (lost, new, types) = lost_keys(&catalog, key, removed)?;
        let (action, mut suspects) =
            (if new.is_some() { key.on_update } else { key.on_delete }, Suspects::new(table, key, true));
        suspects.add(&lost, &types);
        if action == ReferentialAction::NoAction {
            return Ok(Some(suspects));
        }
        for Found { table: holder, group, rows, wanted } in
            find(&catalog, key, table, &key.columns, &lost, &self.executor.clone()).await?
        {
            let (ids, deletes) = (
                Column::from_ints(
                    rows.iter().map(|row| (group.id << 32 | u64::from(*row)) as i64).collect(),
                    None,
                    Type::Int8,
                ),
                action == ReferentialAction::Cascade && new.is_none(),
            );
            if action == ReferentialAction::Restrict {
                let message = format!(
                    "update or delete on table \"{}\" violates RESTRICT setting of foreign key constraint \"{}\" on table \"{}\"",
                    removed.table.name, key.name, table.name
                );
                let detail = format!(
                    "Key ({})={} is referenced from table \"{}\".",
                    key.referenced.join(", "),
                    describe(&lost.columns, types, wanted[0] as usize),
                    table.name
                );
                return Err(Error::new(SqlState::RESTRICT_VIOLATION, message).with_detail(detail));
            }
            self.aim(table.id, &[if deletes { "delete" } else { "update" }])?;
            if deletes {
                self.replace(&ids, None)?;
                continue;
            }
            let mut rows = group.take(&rows).await?.project(&table.positions_in(catalog.table(holder)?));
            rows.columns.extend(new.iter().flat_map(|new| new.take(&wanted).columns));
            let rows = followed(&catalog, table, key, action, &rows, &types, &self.environment)?;
            self.replace(&ids, Some(&self.complete(rows)?))?;
        }
        // The default may be the very key that has gone.
        Ok((action == ReferentialAction::SetDefault).then_some(suspects))
    }
}

/// The referencing rows after an action. On an update, the new key follows their columns.
fn followed(
    catalog: &Catalog,
    table: &Table,
    key: &ForeignKey,
    action: ReferentialAction,
    rows: &Batch,
    types: &[Type],
    environment: &Environment,
) -> Result<Batch> {
    let (width, mut ids) = (table.columns.len(), layout(table));
    ids.extend((width..rows.columns.len()).map(|position| ColumnId(position as u32)));
    let changed = if rows.columns.len() > width { &key.columns } else { &key.set_on_delete };
    let value = |(position, column): (usize, &crate::catalog::TableColumn)| {
        let value = match (changed.iter().position(|name| *name == column.name), action) {
            (None, _) => table.column(position),
            (Some(part), ReferentialAction::Cascade) => assign(Expr::Column(ids[width + part], types[part]), column)?,
            (_, ReferentialAction::SetDefault) => default_of(catalog, column),
            _ => Expr::null(column.ty),
        };
        Evaluator::new(&value, &ids)
    };
    evaluate(&table.columns.iter().enumerate().map(value).collect::<Result<Vec<_>>>()?, rows, environment)
}
