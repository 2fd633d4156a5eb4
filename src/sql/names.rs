//! Looks up the names of tables and types, along the search path.

use std::rc::Rc;

use fanin_syntax::ast::{QualifiedName, TypeName};

use super::record::row_type;
use super::{At, Context};
use crate::bail;
use crate::catalog::{ObjectId, Relation, Table, UserType};
use crate::types::{Error, INTERVAL_FIELDS, Result, SqlState, Type};

impl<'a> Context<'a> {
    /// The schemas of the search path that exist.
    pub fn schemas(self) -> impl Iterator<Item = &'a String> {
        self.search_path.iter().filter(move |schema| self.catalog.schema_id(schema).is_some())
    }

    /// The schemas in which to look for a name. Temporary objects come first.
    pub fn path_for<'n>(self, name: &'n QualifiedName) -> Vec<&'n str>
    where
        'a: 'n,
    {
        match name.schema.as_deref() {
            Some("pg_temp") => vec![&self.connection.temporary_schema],
            Some(schema) => vec![schema],
            None => {
                [&self.connection.temporary_schema].into_iter().chain(self.search_path).map(String::as_str).collect()
            }
        }
    }

    pub fn relation(self, name: &QualifiedName) -> Option<Relation<'a>> {
        self.path_for(name).into_iter().find_map(|schema| self.catalog.relation(schema, &name.text))
    }

    pub fn user_type(self, name: &QualifiedName) -> Option<&'a UserType> {
        self.path_for(name).into_iter().find_map(|schema| self.catalog.user_type(schema, &name.text))
    }

    /// For a domain, the type under it.
    pub fn resolve_type(self, written: &TypeName) -> Result<Type> {
        Ok(self.resolve_domain(written)?.0)
    }

    /// The same, and the domain if it is one.
    pub fn resolve_domain(self, written: &TypeName) -> Result<(Type, Option<ObjectId>)> {
        let name = &written.name;
        let (ty, domain) = match built_in(name, "type").and_then(|name| Type::named(name, &parameters(written))) {
            Err(error) if error.state == SqlState::UNDEFINED_OBJECT => {
                match (self.user_type(name), self.relation(name).filter(Relation::has_rows)) {
                    (Some(own), _) => (own.ty, own.domain.as_ref().map(|_| own.id)),
                    (_, Some(relation)) => (row_type(relation.name(), relation.fields())?, None),
                    // It may be any extension's.
                    _ if self.catalog.kept("extension", "").is_some() || self.connection.is_restoring => {
                        (Type::opaque(&name.text)?, None)
                    }
                    _ => return Err(error.at(name.span)),
                }
            }
            found => (found.at(name.span)?, None),
        };
        let is_narrowed =
            self.catalog.domains(domain).iter().any(|(_, domain)| domain.not_null || !domain.checks.is_empty());
        Ok(match written.is_array {
            // Nothing would check each element.
            true if is_narrowed || domain.is_some() && ty.element().is_some() => {
                (Type::opaque(&format!("{}[]", name.text))?, None)
            }
            true => (ty.array(), None),
            false => (ty, domain),
        })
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
            Some(schema) if schema == "pg_temp" => Ok(self.connection.temporary_schema.clone()),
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

pub fn parameters(written: &TypeName) -> Vec<i64> {
    let Some((first, last)) = written.fields.first().zip(written.fields.last()) else {
        return written.modifiers.clone();
    };
    let [first, last] = [first, last].map(|field| INTERVAL_FIELDS.iter().position(|known| known == field).unwrap_or(0));
    vec![written.modifiers.first().copied().unwrap_or(6), (8 * first + last) as i64]
}
