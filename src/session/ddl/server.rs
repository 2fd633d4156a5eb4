//! CREATE SERVER, and changes to the options of servers and foreign tables.

use std::rc::Rc;

use super::Definer;
use crate::bail;
use crate::catalog::{Foreign, Options, Server};
use crate::sql::statement::{Name, OptionChange};
use crate::types::{Error, Result, SqlState};

impl Definer<'_> {
    pub(super) fn create_server(
        &mut self,
        Name { text: name, .. }: &Name,
        options: &Options,
        if_not_exists: bool,
    ) -> Result<()> {
        if !self.catalog.servers.contains_key(name) {
            let server = Server::new(name, options.clone(), self.notices)?;
            self.catalog.servers.insert(name.clone(), Rc::new(server));
        } else if if_not_exists {
            self.notices.push(format!("server \"{name}\" already exists, skipping"));
        } else {
            bail!(DUPLICATE_OBJECT, "server \"{name}\" already exists");
        }
        Ok(())
    }

    pub(super) fn alter_server(&mut self, name: &Name, changes: &[OptionChange]) -> Result<()> {
        let old = self.catalog.server(&name.text).map_err(|error| name.blame(error))?;
        let (mut said_before, mut notices) = (Vec::new(), Vec::new());
        Server::new(&name.text, old.options.clone(), &mut said_before)?;
        let server = Server::new(&name.text, apply(&old.options, changes)?, &mut notices)?;
        self.notices.extend(notices.into_iter().filter(|notice| !said_before.contains(notice)));
        self.catalog.servers.insert(name.text.clone(), Rc::new(server));
        Ok(())
    }

    pub(super) fn alter_foreign_options(&mut self, name: &str, changes: &[OptionChange]) -> Result<()> {
        let Some(foreign) = &mut self.catalog.table_mut(name)?.foreign else {
            bail!(WRONG_OBJECT_TYPE, "\"{name}\" is not a foreign table")
        };
        *foreign = Foreign::new(name, &foreign.server, apply(&foreign.options, changes)?, self.notices)?;
        Ok(())
    }
}

fn apply(options: &Options, changes: &[OptionChange]) -> Result<Options> {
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
                return Err(name.blame(error.with_hint("Use SET to change an option that the object has.")));
            }
            (_, None) => {
                let error = Error::new(SqlState::UNDEFINED_OBJECT, format!("option \"{}\" not found", name.text));
                return Err(name.blame(error.with_hint("Use ADD for an option that the object does not have.")));
            }
        }
    }
    Ok(options)
}
