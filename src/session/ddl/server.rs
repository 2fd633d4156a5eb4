//! CREATE SERVER, and changes to the options of servers and foreign tables.

use std::rc::Rc;

use fanin_syntax::ast::{Name, OptionChange};

use super::Definer;
use super::constraint::position_of;
use crate::bail;
use crate::catalog::{Foreign, ObjectId, Options, Server, Table};
use crate::sql::At;
use crate::types::{Error, Result, SqlState};

impl Definer<'_> {
    pub(super) fn create_server(
        &mut self,
        name: &str,
        wrapper: &Name,
        options: &[OptionChange],
        if_not_exists: bool,
    ) -> Result<()> {
        if wrapper.text != "postgres_fdw" && (self.is_restoring() || self.catalog.kept("extension", "").is_some()) {
            self.catalog.keep("server", name);
            self.keep(format!("server {name}"));
        } else if wrapper.text != "postgres_fdw" {
            let error = Error::new(
                SqlState::UNDEFINED_OBJECT,
                format!("foreign-data wrapper \"{}\" does not exist", wrapper.text),
            );
            return Err(error.with_hint("The only wrapper is postgres_fdw.").at(wrapper.span));
        } else if self.catalog.server_id(name).is_none() {
            self.catalog.set_server(Server::new(name, apply(&Vec::new(), options)?, self.notices)?);
        } else if if_not_exists {
            self.notices.push(format!("server \"{name}\" already exists, skipping"));
        } else {
            bail!(DUPLICATE_OBJECT, "server \"{name}\" already exists");
        }
        Ok(())
    }

    pub(super) fn alter_server(&mut self, name: &Name, changes: &[OptionChange]) -> Result<()> {
        let old = self.catalog.server(&name.text).at(name.span)?;
        let (mut said_before, mut notices) = (Vec::new(), Vec::new());
        Server::new(&name.text, old.options.clone(), &mut said_before)?;
        let server = Server::new(&name.text, apply(&old.options, changes)?, &mut notices)?;
        self.notices.extend(notices.into_iter().filter(|notice| !said_before.contains(notice)));
        self.catalog.set_server(server);
        Ok(())
    }

    pub(super) fn alter_foreign_options(&mut self, id: ObjectId, changes: &[OptionChange]) -> Result<()> {
        let table = self.catalog.table(id)?;
        let Some(old) = &table.foreign else { bail!(WRONG_OBJECT_TYPE, "\"{}\" is not a foreign table", table.name) };
        let foreign = Foreign::new(table, &old.server, apply(&old.options, changes)?, self.notices)?;
        let source = old
            .source
            .filter(|_| (&old.remote_schema, &old.remote_name) == (&foreign.remote_schema, &foreign.remote_name));
        self.catalog.update(id, |table| table.foreign = Some(Foreign { source, ..foreign }))?;
        self.check_remote_name(id)
    }

    /// An empty table may share its remote name for now, since a local table of that name may yet be created.
    pub(super) fn check_remote_name(&self, id: ObjectId) -> Result<()> {
        let table = self.catalog.table(id)?;
        let has_rows = |table: &Table| !table.heap.groups.is_empty();
        self.catalog.check_remote_name(table, &|other| has_rows(table) || has_rows(other))
    }

    pub(super) fn alter_column_options(
        &mut self,
        table: &Rc<Table>,
        column: &Name,
        changes: &[OptionChange],
    ) -> Result<()> {
        if table.foreign.is_none() {
            bail!(WRONG_OBJECT_TYPE, "\"{}\" is not a foreign table", table.name);
        }
        let old = &table.columns[position_of(table, column)?].column_name;
        let old = old.iter().map(|name| ("column_name".to_owned(), name.clone())).collect();
        let mut remote_name = None;
        for (option, value) in apply(&old, changes)? {
            if option != "column_name" {
                let error = Error::new(SqlState::FDW_INVALID_OPTION_NAME, format!("invalid option \"{option}\""));
                return Err(error.with_hint("The only option of a column is column_name."));
            }
            if value != column.text && self.catalog.backing(table).id != table.id {
                return Err(Error::unsupported("column_name on a foreign table that serves a local one"));
            }
            remote_name = Some(value);
        }
        self.change_column(table.id, column, &|column| column.column_name.clone_from(&remote_name))
    }
}

pub fn apply(options: &Options, changes: &[OptionChange]) -> Result<Options> {
    let mut options = options.clone();
    for change in changes {
        let (OptionChange::Add(name, _) | OptionChange::Set(name, _) | OptionChange::Drop(name)) = change;
        match (change, options.iter().position(|(known, _)| *known == name.text)) {
            (OptionChange::Add(_, value), None) => options.push((name.text.clone(), value.clone())),
            (OptionChange::Set(_, value), Some(position)) => options[position].1.clone_from(value),
            (OptionChange::Drop(_), Some(position)) => drop(options.remove(position)),
            (_, Some(_)) => {
                let error =
                    Error::new(SqlState::DUPLICATE_OBJECT, format!("option \"{}\" provided more than once", name.text));
                return Err(error.with_hint("Use SET to change an option that the object has.").at(name.span));
            }
            (_, None) => {
                let error = Error::new(SqlState::UNDEFINED_OBJECT, format!("option \"{}\" not found", name.text));
                return Err(error.with_hint("Use ADD for an option that the object does not have.").at(name.span));
            }
        }
    }
    Ok(options)
}
