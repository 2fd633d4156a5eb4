//! Statements, and the parts of those that write rows.

use std::rc::Rc;

use super::{CreateTable, Definition, Expr, FromItem, Name, QualifiedName, Query, Target, TypeName, With};
use crate::Spanned;

/// Options as EXPLAIN, COPY, VACUUM and a table's WITH take them. A name without a value means `true`.
pub type Options = Vec<(Name, Option<String>)>;

#[derive(Debug)]
pub enum Statement {
    Query(Box<Query>),
    Write(Box<Write>),
    Explain(Options, Box<Statement>),
    Copy(Copy),
    Prepare {
        name: Name,
        types: Vec<TypeName>,
        /// The number of the highest `$n`.
        parameters: usize,
        statement: Rc<Statement>,
    },
    Execute {
        name: Name,
        arguments: Vec<Expr>,
    },
    /// `None` is all.
    Deallocate(Option<Name>),
    CreateTableAs {
        table: Box<CreateTable>,
        columns: Vec<Name>,
        query: Box<Query>,
        with_data: bool,
    },
    Define(Definition),
    /// ANALYZE or VACUUM, with the columns of each table.
    Analyze {
        vacuum: bool,
        options: Options,
        tables: Vec<(QualifiedName, Vec<Name>)>,
    },
    /// Without values, sets the default.
    Set {
        name: Name,
        values: Vec<String>,
        local: bool,
    },
    /// `None` is all.
    Reset(Option<Name>),
    Show(Option<Name>),
    /// With its level of isolation.
    Begin(Option<&'static str>),
    Commit,
    Rollback,
}

impl Statement {
    /// PostgreSQL's command tag.
    pub fn command(&self) -> &'static str {
        match self {
            Statement::Query(_) => "SELECT",
            Statement::Write(write) => match write.action {
                Action::Insert(_) => "INSERT",
                Action::Update(_) => "UPDATE",
                Action::Delete => "DELETE",
            },
            Statement::Explain(..) => "EXPLAIN",
            Statement::Copy(_) => "COPY",
            Statement::Prepare { .. } => "PREPARE",
            Statement::Execute { .. } => "EXECUTE",
            Statement::Deallocate(_) => "DEALLOCATE",
            Statement::CreateTableAs { .. } => "CREATE TABLE AS",
            Statement::Define(definition) => definition.command(),
            Statement::Analyze { vacuum: true, .. } => "VACUUM",
            Statement::Analyze { .. } => "ANALYZE",
            Statement::Set { .. } => "SET",
            Statement::Reset(_) => "RESET",
            Statement::Show(_) => "SHOW",
            Statement::Begin(_) => "BEGIN",
            Statement::Commit => "COMMIT",
            Statement::Rollback => "ROLLBACK",
        }
    }
}

/// INSERT, UPDATE or DELETE.
#[derive(Debug)]
pub struct Write {
    pub with: With,
    pub table: QualifiedName,
    pub alias: Option<Name>,
    pub action: Action,
    /// UPDATE's FROM, or DELETE's USING.
    pub from: Vec<FromItem>,
    pub condition: Spanned<Option<Expr>>,
    pub returning: Vec<Target>,
}

#[derive(Debug)]
pub enum Action {
    Insert(Insert),
    Update(Vec<Assignment>),
    Delete,
}

#[derive(Debug)]
pub struct Insert {
    pub columns: Vec<Name>,
    /// `None` is DEFAULT VALUES.
    pub source: Option<Box<Query>>,
    /// OVERRIDING SYSTEM VALUE.
    pub overriding: bool,
    pub on_conflict: Option<Box<OnConflict>>,
}

#[derive(Debug)]
pub struct OnConflict {
    pub columns: Vec<Name>,
    pub constraint: Option<Name>,
    /// Empty for DO NOTHING.
    pub assignments: Vec<Assignment>,
    pub condition: Option<Expr>,
}

pub type Assignment = (Name, Expr);

#[derive(Debug)]
pub struct Copy {
    pub subject: CopySubject,
    pub from: bool,
    /// `None` is the client: STDIN or STDOUT.
    pub file: Option<String>,
    pub options: Options,
}

#[derive(Debug)]
pub enum CopySubject {
    Table(QualifiedName, Vec<Name>),
    Query(Box<Query>),
}
