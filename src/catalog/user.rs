//! The types and functions that scripts define.

use std::rc::Rc;

use fanin_syntax::ast::CreateFunction;

use super::objects::{Key, Object};
use super::{Catalog, Check, ObjectId};
use crate::expr::Expr;
use crate::types::Type;

#[derive(Clone, Debug)]
pub struct UserType {
    pub id: ObjectId,
    pub schema: String,
    pub name: String,
    /// For a domain, the type under it. Expressions have that type, and only columns and casts know the domain.
    pub ty: Type,
    pub domain: Option<Domain>,
}

#[derive(Clone, Debug, Default)]
pub struct Domain {
    /// The domain that it narrows.
    pub parent: Option<ObjectId>,
    pub default: Option<Expr>,
    pub not_null: bool,
    /// `ColumnId(0)` is the value.
    pub checks: Vec<Check>,
}

/// A function, a procedure or an aggregate. Its body is bound afresh wherever it is called.
#[derive(Clone, Debug)]
pub struct UserFunction {
    pub id: ObjectId,
    pub schema: String,
    pub noun: &'static str,
    pub definition: Rc<CreateFunction>,
    /// The types of its parameters, where `Unknown` takes anything.
    pub inputs: Vec<Type>,
    /// The names and types of its outputs. A function without OUT parameters has one, without a name.
    pub outputs: Vec<(String, Type)>,
}

impl Catalog {
    pub fn user_type(&self, schema: &str, name: &str) -> Option<&UserType> {
        self.user_type_by_id(self.objects.find(Key::Type(schema.into(), name.into())).next()?)
    }

    pub fn user_type_by_id(&self, id: ObjectId) -> Option<&UserType> {
        if let Some(Object::Type(found)) = self.objects.get(id) { Some(found) } else { None }
    }

    /// A domain and those that it narrows, each with its name. The widest is first.
    pub fn domains(&self, domain: Option<ObjectId>) -> Vec<(&str, &Domain)> {
        let Some((UserType { name, .. }, own)) =
            domain.and_then(|id| self.user_type_by_id(id)).and_then(|it| Some((it, it.domain.as_ref()?)))
        else {
            return Vec::new();
        };
        [self.domains(own.parent), vec![(name, own)]].concat()
    }

    pub fn functions(&self, schema: &str, name: &str) -> impl Iterator<Item = &UserFunction> {
        let ids = self.objects.find(Key::Function(schema.into(), name.into()));
        ids.filter_map(
            |id| if let Some(Object::Function(found)) = self.objects.get(id) { Some(&**found) } else { None },
        )
    }

    /// The types and the functions of a schema.
    pub fn others_in(&self, schema: &str) -> impl Iterator<Item = ObjectId> {
        self.objects.find(Key::InSchema(schema.into()))
    }

    /// An extension, an operator or the like, of which fanin knows only the name. An empty name finds any of the class.
    pub fn kept(&self, class: &'static str, name: &str) -> Option<ObjectId> {
        self.objects.find(Key::Kept(class, name.into())).next()
    }

    pub fn set_user_type(&mut self, ty: UserType) {
        self.objects.set(ty.id, Some(Object::Type(Rc::new(ty))));
    }

    pub fn function_by_id(&self, id: ObjectId) -> Option<&UserFunction> {
        if let Object::Function(function) = self.objects.get(id)? { Some(function) } else { None }
    }

    pub fn set_function(&mut self, function: UserFunction) {
        self.objects.set(function.id, Some(Object::Function(Rc::new(function))));
    }

    pub fn keep(&mut self, class: &'static str, name: &str) {
        self.objects.set(self.new_id(), Some(Object::Kept(Rc::new((class, name.into())))));
    }
}
