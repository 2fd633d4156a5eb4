//! Looks up the names of tables and types, along the search path.

use std::rc::Rc;

use fanin_syntax::ast::{QualifiedName, TypeName};

use super::{At, Context};
use crate::bail;
use crate::catalog::{Relation, Table};
use crate::types::{Error, INTERVAL_FIELDS, Result, SqlState, Type};

impl<'a> Context<'a> {
    /// The schemas of the search path that exist.
    pub fn schemas(self) -> impl Iterator<Item = &'a String> {
        self.search_path.iter().filter(move |schema| self.catalog.schema_id(schema).is_some())
    }

    pub fn relation(self, name: &QualifiedName) -> Option<Relation<'a>> {
        let schemas = if name.schema.is_some() { name.schema.as_slice() } else { self.search_path };
        schemas.iter().find_map(|schema| self.catalog.relation(schema, &name.text))
    }

    pub fn table(self, name: &QualifiedName) -> Result<&'a Rc<Table>> {
        let error = match self.relation(name) {
            Some(Relation::Table(table)) => return Ok(table),
            Some(_) => Error::new(SqlState::WRONG_OBJECT_TYPE, format!("\"{}\" is not a table", name.text)),
            None => {
                name.schema.iter().find_map(|schema| self.catalog.check_schema(schema).err()).unwrap_or(missing(name))
            }
        };
        Err(error.at(name.span))
    }

    /// The schema in which something of this name is created.
    pub fn creation_schema(self, name: &QualifiedName) -> Result<String> {
        let none = || Error::new(SqlState::INVALID_SCHEMA_NAME, "no schema has been selected to create in");
        match &name.schema {
            Some(schema) => self.catalog.check_schema(schema).map(|()| schema.clone()).at(name.span),
            None => self.schemas().next().cloned().ok_or_else(none).at(name.span),
        }
    }
}

pub(super) fn missing(name: &QualifiedName) -> Error {
    Error::new(SqlState::UNDEFINED_TABLE, format!("relation \"{name}\" does not exist"))
}

/// The name of a built-in function, type or collation, which may be written after `pg_catalog`.
pub(super) fn built_in<'n>(name: &'n QualifiedName, kind: &str) -> Result<&'n str> {
    match name.schema.as_deref() {
        None | Some("pg_catalog") => Ok(&name.text),
        Some(_) if kind == "function" => bail!(UNDEFINED_FUNCTION, "function {name} does not exist"),
        Some(_) => bail!(UNDEFINED_OBJECT, "{kind} \"{name}\" does not exist"),
    }
}

/// Text is ordered by its bytes, so only the collations that do the same are accepted.
pub fn check_collation(name: &QualifiedName) -> Result<()> {
    match built_in(name, "collation")? {
        "C" | "POSIX" | "default" | "ucs_basic" => Ok(()),
        other => Err(Error::unsupported(format!("the collation \"{other}\"")).at(name.span)),
    }
}

pub fn resolve_type(written: &TypeName) -> Result<Type> {
    let mut parameters = written.modifiers.clone();
    if let Some((first, last)) = written.fields.first().zip(written.fields.last()) {
        let [first, last] =
            [first, last].map(|field| INTERVAL_FIELDS.iter().position(|known| known == field).unwrap_or(0));
        parameters = vec![parameters.first().copied().unwrap_or(6), (8 * first + last) as i64];
    }
    let ty = built_in(&written.name, "type").and_then(|name| Type::named(name, &parameters)).at(written.name.span)?;
    Ok(if written.is_array { ty.array() } else { ty })
}
