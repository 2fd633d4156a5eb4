//! CREATE and DROP of functions, and of the triggers and rules that are only kept.

use std::rc::Rc;

use fanin_syntax::ast::{CreateFunction, FunctionParameter, Name, QualifiedName, Trigger, TypeName};
use fanin_syntax::psql;

use super::Definer;
use crate::bail;
use crate::catalog::{ObjectId, Relation, Unmodelled, UserFunction, View};
use crate::types::{Error, Result, SqlState, Type};

impl Definer<'_> {
    /// A polymorphic type takes anything.
    fn parameter_type(&self, written: &TypeName) -> Result<Type> {
        match written.name.text.as_str() {
            name if name.starts_with("any") && self.context().user_type(&written.name).is_none() => Ok(Type::Unknown),
            name @ ("void" | "trigger" | "event_trigger" | "internal" | "cstring" | "language_handler" | "opaque") => {
                Type::opaque(name)
            }
            _ => self.context().resolve_type(written).map(Type::base),
        }
    }

    fn input_types(&self, parameters: &[FunctionParameter]) -> Result<Vec<Type>> {
        parameters.iter().filter(|it| it.is_input).map(|it| self.parameter_type(&it.ty)).collect()
    }

    pub(super) fn create_function(&mut self, noun: &'static str, definition: &Rc<CreateFunction>) -> Result<()> {
        let (schema, name) = (self.schema_for(&definition.name)?, &definition.name.text);
        let outputs = definition.parameters.iter().filter(|it| it.is_output).map(|it| (it.name.clone(), &it.ty));
        let mut outputs: Vec<_> = outputs.collect();
        if outputs.is_empty() {
            outputs.extend(definition.returns.as_ref().map(|ty| (String::new(), ty)));
        }
        let types = self.input_types(&definition.parameters).and_then(|inputs| {
            Ok((
                inputs,
                outputs
                    .into_iter()
                    .map(|(name, ty)| Ok((name, self.parameter_type(ty)?)))
                    .collect::<Result<Vec<_>>>()?,
            ))
        });
        let (inputs, outputs) = types?;
        if definition.lacking.is_none() {
            if outputs.is_empty() {
                bail!(INVALID_FUNCTION_DEFINITION, "function result type must be specified");
            }
            let fault = psql::split(&definition.body)
                .into_iter()
                .filter_map(|sql| fanin_syntax::parse(sql).err())
                .map(Error::from)
                .find(|error| !error.is_lacking());
            if let Some(mut fault) = fault.filter(|_| !self.is_restoring()) {
                fault.position = None;
                return Err(fault);
            }
        }
        let id = match self.catalog.functions(&schema, name).find(|old| old.inputs == inputs && noun != "aggregate") {
            Some(old) if definition.replace => old.id,
            Some(_) if !self.is_restoring() => {
                bail!(DUPLICATE_FUNCTION, "function \"{name}\" already exists with same argument types")
            }
            _ => self.catalog.new_id(),
        };
        let function = UserFunction { id, schema, noun, definition: definition.clone(), inputs, outputs };
        if function.refusal().is_some() {
            self.keep(format!("{noun} {name}"));
        }
        self.catalog.set_function(function);
        Ok(())
    }

    pub(super) fn drop_functions(
        &mut self,
        noun: &str,
        functions: &[(QualifiedName, Option<Vec<FunctionParameter>>)],
        if_exists: bool,
    ) -> Result<()> {
        for (name, parameters) in functions {
            let inputs = parameters.as_ref().map(|parameters| self.input_types(parameters).unwrap_or_default());
            let is_meant = |it: &&UserFunction| {
                it.noun == "aggregate" || inputs.as_ref().is_none_or(|inputs| *inputs == it.inputs)
            };
            match self.context().functions(name).into_iter().filter(is_meant).map(|it| it.id).collect::<Vec<_>>()[..] {
                [] => self.missing(noun, name, if_exists, SqlState::UNDEFINED_FUNCTION)?,
                [_, _, ..] if inputs.is_none() => bail!(AMBIGUOUS_FUNCTION, "function name \"{name}\" is not unique"),
                [first, ..] => self.catalog.remove(first),
            }
        }
        Ok(())
    }

    /// Changes the list of what a table or a view cannot run.
    pub(super) fn change_unmodelled<T>(
        &mut self,
        id: ObjectId,
        change: impl FnOnce(&mut Vec<Unmodelled>) -> T,
    ) -> Result<T> {
        let Some(Relation::View(view)) = self.catalog.relation_by_id(id) else {
            return self.catalog.update(id, |table| change(&mut table.unmodelled));
        };
        let mut view = View::clone(view);
        let outcome = change(&mut view.unmodelled);
        self.catalog.set_view(view);
        Ok(outcome)
    }

    pub(super) fn keep_unmodelled(
        &mut self,
        id: ObjectId,
        noun: &'static str,
        name: &str,
        events: &[&'static str],
        reason: Option<&Error>,
    ) -> Result<()> {
        let new = Unmodelled {
            noun,
            name: name.into(),
            events: events.into(),
            reason: reason.map(|error| format!("{}.", error.message)),
            is_enabled: true,
        };
        self.keep(new.describe(self.catalog.relation_by_id(id).map_or("", |relation| relation.name())));
        self.change_unmodelled(id, |list| {
            list.retain(|old| (old.noun, old.name.as_str()) != (noun, name));
            list.push(new);
        })
    }

    pub(super) fn create_trigger(&mut self, Trigger { noun, name, table, events }: &Trigger) -> Result<()> {
        if events.contains(&"select") {
            return Err(Error::unsupported("a rule ON SELECT"));
        }
        match self.context().relation(table).filter(Relation::has_rows) {
            Some(relation) => self.keep_unmodelled(relation.id(), noun, &name.text, events, None),
            None => self.missing("relation", table, false, SqlState::UNDEFINED_TABLE),
        }
    }

    pub(super) fn drop_trigger(&mut self, Trigger { noun, name, table, .. }: &Trigger, if_exists: bool) -> Result<()> {
        let Some(id) = self.context().relation(table).filter(Relation::has_rows).map(|it| it.id()) else {
            return self.missing("relation", table, if_exists, SqlState::UNDEFINED_TABLE);
        };
        let dropped = self.change_unmodelled(id, |list| {
            list.iter().position(|it| it.noun == *noun && it.name == name.text).map(|place| list.remove(place))
        })?;
        if dropped.is_none() && !if_exists {
            bail!(UNDEFINED_OBJECT, "{noun} \"{}\" for table \"{}\" does not exist", name.text, table.text);
        }
        Ok(())
    }

    /// ENABLE or DISABLE. ALL includes the triggers by which PostgreSQL enforces foreign keys.
    pub(super) fn set_firing(&mut self, id: ObjectId, name: Option<&Name>, is_enabled: bool) -> Result<()> {
        let named = name.map(|name| &name.text).filter(|name| !name.is_empty());
        let is_meant = |it: &&mut Unmodelled| {
            named.map_or(it.noun == "trigger", |name| it.name == *name && matches!(it.noun, "trigger" | "rule"))
        };
        let count = self.change_unmodelled(id, |list| {
            list.iter_mut().filter(is_meant).map(|it| it.is_enabled = is_enabled).count()
        })?;
        if let Some(name) = named.filter(|_| count == 0) {
            bail!(UNDEFINED_OBJECT, "trigger or rule \"{name}\" does not exist");
        }
        if name.is_none() {
            self.catalog.update(id, |table| table.ignores_foreign_keys = !is_enabled)?;
        }
        Ok(())
    }
}
