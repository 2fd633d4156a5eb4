//! Sequences, types, functions and triggers: what a schema holds beside its tables.

use std::rc::Rc;

use super::{Element, Expr, Name, QualifiedName, TypeName};

/// What is not said stays as it is. An inner `None` is the default.
#[derive(Debug, Default)]
pub struct SequenceOptions {
    /// SEQUENCE NAME, in an identity column.
    pub name: Option<QualifiedName>,
    pub ty: Option<TypeName>,
    pub increment: Option<i64>,
    pub min: Option<Option<i64>>,
    pub max: Option<Option<i64>>,
    pub start: Option<i64>,
    pub restart: Option<Option<i64>>,
    pub cycle: Option<bool>,
    /// A table and its column.
    pub owner: Option<Option<(QualifiedName, Name)>>,
}

#[derive(Debug)]
pub enum TypeBody {
    Enum(Vec<String>),
    Composite(Vec<(Name, TypeName)>),
    /// Its constraints are written as those of a column that is called `value`.
    Domain(TypeName, Vec<Element>),
    /// A range, or a type that is written in C.
    Other,
}

#[derive(Debug)]
pub enum TypeChange {
    /// With the label that it goes beside, and whether it goes before that.
    AddLabel {
        label: String,
        neighbour: Option<(String, bool)>,
        if_not_exists: bool,
    },
    Rename(Name),
    /// For a domain.
    Add(Vec<Element>),
    DropConstraint {
        name: Name,
        if_exists: bool,
    },
}

/// CREATE FUNCTION, PROCEDURE or AGGREGATE.
#[derive(Debug, Default)]
pub struct CreateFunction {
    pub name: QualifiedName,
    pub replace: bool,
    /// Those of RETURNS TABLE come last, as outputs.
    pub parameters: Vec<FunctionParameter>,
    pub returns: Option<TypeName>,
    pub returns_set: bool,
    pub is_strict: bool,
    /// The SQL of its statements, however they were written.
    pub body: String,
    pub search_path: Option<Vec<String>>,
    /// What kind of function it is, if fanin cannot run that kind: "a PL/pgSQL function".
    pub lacking: Option<String>,
}

#[derive(Debug, Default)]
pub struct FunctionParameter {
    pub name: String,
    pub ty: TypeName,
    pub is_input: bool,
    pub is_output: bool,
    pub is_variadic: bool,
    pub default: Option<Rc<Expr>>,
}

/// A trigger or a rule.
#[derive(Debug)]
pub struct Trigger {
    pub noun: &'static str,
    pub name: Name,
    pub table: QualifiedName,
    /// The commands that fire it, in lower case.
    pub events: Vec<&'static str>,
}
