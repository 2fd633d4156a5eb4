//! CREATE and ALTER of enums, composite types and domains.

use fanin_syntax::ast::{Element, QualifiedName, TypeBody, TypeChange};
use fanin_syntax::quote_ident;

use super::{Definer, choose_name};
use crate::bail;
use crate::catalog::{Check, Domain, Table, UserType};
use crate::sql::ddl;
use crate::types::{Declaration, Kind, Result, SqlState, Type};

impl Definer<'_> {
    fn check_type_name(&self, schema: &str, name: &str) -> Result<()> {
        // A type that is written in C is declared twice.
        if self.catalog.user_type(schema, name).is_some_and(|it| it.ty.kind() != Kind::Opaque)
            || self.catalog.relation(schema, name).is_some_and(|it| it.has_rows())
        {
            bail!(DUPLICATE_OBJECT, "type \"{name}\" already exists");
        }
        Ok(())
    }

    pub(super) fn create_type(&mut self, written: &QualifiedName, body: &TypeBody) -> Result<()> {
        let (schema, name) = (self.schema_for(written)?, written.text.clone());
        self.check_type_name(&schema, &name)?;
        let id = self.catalog.user_type(&schema, &name).map_or_else(|| self.catalog.new_id(), |shell| shell.id);
        let mut declaration = Declaration { id: id.0, name: quote_ident(&name), ..Declaration::default() };
        let kind = match body {
            TypeBody::Domain(base, elements) => {
                let (ty, parent) = self.context().resolve_domain(base)?;
                return self.constrain(
                    UserType { id, schema, name, ty, domain: Some(Domain { parent, ..Domain::default() }) },
                    elements,
                );
            }
            TypeBody::Enum(labels) => labels
                .iter()
                .enumerate()
                .try_for_each(|(place, label)| declaration.add_label(place, label))
                .map(|()| Kind::Enum)?,
            TypeBody::Composite(fields) => {
                declaration.fields = fields
                    .iter()
                    .map(|(name, ty)| Ok((name.text.clone(), self.context().resolve_type(ty)?)))
                    .collect::<Result<_>>()?;
                super::create::check_columns(declaration.fields.iter().map(|(name, _)| name).collect())
                    .map(|()| Kind::Record)?
            }
            TypeBody::Other => {
                self.keep(format!("type {name}"));
                Kind::Opaque
            }
        };
        self.catalog.set_user_type(UserType { id, schema, name, ty: declaration.into_type(kind)?, domain: None });
        Ok(())
    }

    /// A domain's constraints are bound as those of a table whose one column is `value`.
    fn constrain(&mut self, mut own: UserType, elements: &[Element]) -> Result<()> {
        let (table, name) = (Table::new(own.id, "", "", &[("value".into(), own.ty)]), &own.name);
        let Some(domain) = &mut own.domain else { bail!(WRONG_OBJECT_TYPE, "{name} is not a domain") };
        for element in elements {
            match element {
                Element::NotNull(_, required) => domain.not_null = *required,
                Element::Collation(..) => self.pass_over("the collations of domains"),
                Element::Default(_, value) => {
                    let bound = value.as_ref().map(|value| ddl::default(self.context(), &table.columns[0], value));
                    domain.default = bound
                        .map(|bound| self.or_refused(bound, format!("the default of domain {name}"), own.ty.plain()))
                        .transpose()?;
                }
                Element::Check { name: given, condition, .. } => {
                    let taken = |name: &str| domain.checks.iter().any(|check| check.name == name);
                    let check = given
                        .as_ref()
                        .map_or_else(|| choose_name(name, &[], "check", &taken), |given| given.text.clone());
                    let condition = self.or_refused(
                        ddl::check(self.context(), &table, condition),
                        format!("constraint \"{check}\" of domain {name}"),
                        Type::Bool,
                    )?;
                    domain.checks.push(Check { name: check, condition, is_inherited: true, not_valid: false });
                }
                _ => bail!(SYNTAX_ERROR, "this kind of constraint is not possible for domains"),
            }
        }
        self.catalog.set_user_type(own);
        Ok(())
    }

    pub(super) async fn alter_type(&mut self, written: &QualifiedName, change: &TypeChange) -> Result<()> {
        let Some(mut own) = self.context().user_type(written).cloned() else {
            return self.missing("type", written, false, SqlState::UNDEFINED_OBJECT);
        };
        let mut declaration = own.ty.declaration().filter(|_| own.domain.is_none()).cloned();
        match (change, &mut declaration) {
            (TypeChange::Rename(name), declaration) => {
                self.check_type_name(&own.schema, &name.text)?;
                own.name.clone_from(&name.text);
                declaration.iter_mut().for_each(|declaration| declaration.name = quote_ident(&name.text));
            }
            (TypeChange::AddLabel { label, neighbour, if_not_exists }, Some(declaration))
                if own.ty.kind() == Kind::Enum =>
            {
                let place_of = |wanted: &str| declaration.labels.iter().position(|(_, label)| label == wanted);
                if *if_not_exists && place_of(label).is_some() {
                    self.notices.push(format!("enum label \"{label}\" already exists, skipping"));
                    return Ok(());
                }
                let place = match neighbour
                    .as_ref()
                    .map(|(neighbour, is_before)| (neighbour, place_of(neighbour), is_before))
                {
                    None => declaration.labels.len(),
                    Some((_, Some(place), is_before)) => place + usize::from(!is_before),
                    Some((neighbour, ..)) => {
                        bail!(INVALID_PARAMETER_VALUE, "\"{neighbour}\" is not an existing enum label")
                    }
                };
                declaration.add_label(place, label)?;
            }
            (TypeChange::AddLabel { .. }, _) => bail!(WRONG_OBJECT_TYPE, "{} is not an enum", own.name),
            (TypeChange::Add(elements), _) => {
                let mut users = vec![own.id];
                self.constrain(own, elements)?;
                let is_checked =
                    !elements.iter().any(|element| matches!(element, Element::Check { not_valid: true, .. }));
                while let Some(user) = users.pop().filter(|_| is_checked) {
                    if self.catalog.table(user).is_ok() {
                        self.verify_rows(user).await?
                    } else {
                        users.extend(self.catalog.dependents(user))
                    }
                }
                return Ok(());
            }
            (TypeChange::DropConstraint { name, if_exists }, _) => {
                let checks = own.domain.as_mut().map(|domain| &mut domain.checks);
                let dropped = checks.and_then(|checks| {
                    checks.iter().position(|check| check.name == name.text).map(|place| checks.remove(place))
                });
                if dropped.is_none() && !if_exists {
                    bail!(UNDEFINED_OBJECT, "constraint \"{}\" of domain \"{}\" does not exist", name.text, own.name);
                }
            }
        }
        if let Some(declaration) = declaration {
            own.ty = declaration.into_type(own.ty.kind())?;
            self.spread_version(&own)?;
        }
        self.catalog.set_user_type(own);
        Ok(())
    }

    /// Gives whatever uses a type its new version. The stored values stay as they are.
    fn spread_version(&mut self, altered: &UserType) -> Result<()> {
        let renew = |ty: &mut Type| ty.with_version(altered.ty).map(|new| *ty = new);
        for id in self.catalog.dependents(altered.id).collect::<Vec<_>>() {
            if let Some(mut user) = self.catalog.user_type_by_id(id).cloned() {
                renew(&mut user.ty)?;
                self.catalog.set_user_type(user);
            } else if let Some(mut user) = self.catalog.function_by_id(id).cloned() {
                user.inputs.iter_mut().chain(user.outputs.iter_mut().map(|(_, ty)| ty)).try_for_each(renew)?;
                self.catalog.set_function(user);
            } else {
                self.catalog.update(id, |table| {
                    table
                        .columns
                        .iter_mut()
                        .try_for_each(|column| renew(&mut column.ty).and(renew(&mut column.declared)))
                })??;
            }
        }
        Ok(())
    }
}
