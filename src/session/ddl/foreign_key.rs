//! Adds foreign keys, and tests them on the rows that there are.

use std::rc::Rc;

use fanin_syntax::ast::{self, Name};

use super::{Definer, choose_name};
use crate::bail;
use crate::catalog::{ForeignKey, Index, Table};
use crate::expr::{Coercion, can_coerce};
use crate::session::write::references::Suspects;
use crate::sql::Context;
use crate::types::Result;

impl Definer<'_> {
    pub(super) async fn add_foreign_key(&mut self, table: &Rc<Table>, written: &ast::ForeignKey) -> Result<()> {
        let (parent, columns) = (self.table(&written.table)?, Context::column_list(table, &written.columns)?);
        if let Some(other) = [table, &parent]
            .into_iter()
            .flat_map(|it| self.catalog.family(it))
            .find(|it| it.foreign.is_some() && !it.is_shard || it.view.is_some())
        {
            bail!(WRONG_OBJECT_TYPE, "a foreign key cannot involve \"{}\", which is not a plain table", other.name);
        }
        let referenced = match (&written.referenced[..], parent.primary_key().and_then(Index::columns)) {
            ([], Some(primary)) => primary,
            ([], None) => bail!(UNDEFINED_OBJECT, "there is no primary key for referenced table \"{}\"", parent.name),
            (names, _) => Context::column_list(&parent, names)?,
        };
        let names = |table: &Table, positions: &[usize]| {
            positions.iter().map(|at| table.columns[*at].name.clone()).collect::<Vec<_>>()
        };
        let (own, taken) = (names(table, &columns), |name: &str| table.foreign_keys.iter().any(|key| key.name == name));
        let name = match &written.name {
            Some(Name { text, .. }) if taken(text) => {
                bail!(DUPLICATE_OBJECT, "constraint \"{text}\" for relation \"{}\" already exists", table.name)
            }
            Some(name) => name.text.clone(),
            None => choose_name(&table.name, &own.iter().map(String::as_str).collect::<Vec<_>>(), "fkey", &taken),
        };
        if let Err(reason) = columns.iter().try_for_each(|at| table.columns[*at].ty.check_known()) {
            self.keep_unmodelled(parent.id, "constraint", &name, &["update", "delete", "truncate"], Some(&reason))?;
            return self.keep_unmodelled(
                table.id,
                "constraint",
                &name,
                &["insert", "update", if parent.id == table.id { "delete" } else { "" }],
                Some(&reason),
            );
        }
        let is_key = |index: &Index| {
            index.unique
                && index
                    .columns()
                    .is_some_and(|own| own.len() == referenced.len() && own.iter().all(|at| referenced.contains(at)))
        };
        let is_alike = |(own, theirs): (&usize, &usize)| {
            let (own, theirs) = (table.columns[*own].ty, parent.columns[*theirs].ty);
            can_coerce(own, theirs, Coercion::Implicit)
                || own.is_integer() && theirs.is_integer()
                || own.is_datetime() && theirs.is_datetime()
        };
        if columns.len() != referenced.len() {
            bail!(INVALID_FOREIGN_KEY, "number of referencing and referenced columns for foreign key disagree");
        } else if !parent.indexes.iter().any(is_key) {
            bail!(
                INVALID_FOREIGN_KEY,
                "there is no unique constraint matching given keys for referenced table \"{}\"",
                parent.name
            );
        } else if !columns.iter().zip(&referenced).all(is_alike) {
            bail!(
                DATATYPE_MISMATCH,
                "foreign key constraint \"{name}\" cannot be implemented: its columns are of incompatible types"
            );
        }
        let set_on_delete = if written.set_on_delete.is_empty() {
            own.clone()
        } else {
            names(table, &Context::column_list(table, &written.set_on_delete)?)
        };
        let key = ForeignKey {
            name,
            columns: own,
            table: parent.id,
            referenced: names(&parent, &referenced),
            match_full: written.match_full,
            on_update: written.on_update,
            on_delete: written.on_delete,
            set_on_delete,
            attributes: written.attributes,
        };
        if let Some(why) = self.catalog.obstacle_to(table, &key) {
            bail!(FEATURE_NOT_SUPPORTED, "foreign key \"{}\" could not be enforced, because {why}", key.name);
        } else if table.has_shards {
            self.plain().omissions.push("the foreign keys of distributed tables".into());
        }
        self.catalog.update(table.id, |table| table.foreign_keys.push(key.clone()))?;
        if key.attributes.not_valid { Ok(()) } else { self.verify_foreign_key(table, &key, table).await }
    }

    /// Tests the rows of `member`, which is the key's table or a partition of it.
    pub(super) async fn verify_foreign_key(&self, table: &Table, key: &ForeignKey, member: &Rc<Table>) -> Result<()> {
        let mut suspects = Suspects::new(table, key, false);
        for holder in self.catalog.family(member) {
            for group in &holder.heap.groups {
                suspects.add_referencing(&self.catalog, key, holder, &group.fetch().await?.live())?;
            }
        }
        suspects.check(&self.catalog, self.executor).await
    }
}
