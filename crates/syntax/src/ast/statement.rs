//! Statements, and the parts of those that write rows.

use std::rc::Rc;

use super::{CreateTable, Definition, Expr, FromItem, Name, QualifiedName, Query, Subscript, Target, TypeName, With};
use crate::{Error, Spanned};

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
        query: Rc<Query>,
        with_data: bool,
        /// Whether it is a materialized view, which keeps its query.
        materialized: bool,
        /// What the query needs that fanin lacks.
        refusal: Option<Box<Error>>,
    },
    Define(Definition),
    /// ANALYZE or VACUUM, with the columns of each table.
    Analyze {
        vacuum: bool,
        options: Options,
        tables: Vec<(QualifiedName, Vec<Name>)>,
    },
    Set(Setting),
    /// `None` is all.
    Reset(Option<Name>),
    Show(Option<Name>),
    Begin(TransactionModes),
    SetTransaction(TransactionModes),
    /// SET CONSTRAINTS, for those named or else for all.
    SetConstraints {
        names: Vec<QualifiedName>,
        deferred: bool,
    },
    Savepoint(Name),
    Release(Name),
    RollbackTo(Name),
    Commit,
    Rollback,
    /// REFRESH MATERIALIZED VIEW.
    Refresh {
        name: QualifiedName,
        with_data: bool,
    },
}

/// Without values, it sets the default.
#[derive(Debug)]
pub struct Setting {
    pub name: Name,
    pub values: Vec<String>,
    pub local: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct TransactionModes {
    pub isolation: Option<&'static str>,
    pub read_only: Option<bool>,
}

impl Statement {
    /// PostgreSQL's command tag.
    pub fn command(&self) -> String {
        let tag = match self {
            Statement::Query(_) => "SELECT",
            Statement::Write(write) => write.command(),
            Statement::Explain(..) => "EXPLAIN",
            Statement::Copy(_) => "COPY",
            Statement::Prepare { .. } => "PREPARE",
            Statement::Execute { .. } => "EXECUTE",
            Statement::Deallocate(_) => "DEALLOCATE",
            Statement::CreateTableAs { materialized: true, .. } => "CREATE MATERIALIZED VIEW",
            Statement::CreateTableAs { .. } => "CREATE TABLE AS",
            Statement::Refresh { .. } => "REFRESH MATERIALIZED VIEW",
            Statement::Define(definition) => return definition.command(),
            Statement::Analyze { vacuum: true, .. } => "VACUUM",
            Statement::Analyze { .. } => "ANALYZE",
            Statement::Set(_) | Statement::SetTransaction(_) => "SET",
            Statement::SetConstraints { .. } => "SET CONSTRAINTS",
            Statement::Savepoint(_) => "SAVEPOINT",
            Statement::Release(_) => "RELEASE",
            Statement::Reset(_) => "RESET",
            Statement::Show(_) => "SHOW",
            Statement::Begin(_) => "BEGIN",
            Statement::Commit => "COMMIT",
            Statement::Rollback | Statement::RollbackTo(_) => "ROLLBACK",
        };
        tag.into()
    }
}

/// INSERT, UPDATE, DELETE or MERGE.
#[derive(Debug)]
pub struct Write {
    pub with: With,
    pub table: QualifiedName,
    pub only: bool,
    pub alias: Option<Name>,
    pub action: Action,
    /// UPDATE's FROM, or the USING of DELETE or MERGE.
    pub from: Vec<FromItem>,
    /// WHERE, or MERGE's ON.
    pub condition: Spanned<Option<Expr>>,
    pub returning: Vec<Target>,
}

impl Write {
    pub fn command(&self) -> &'static str {
        match self.action {
            Action::Insert(_) => "INSERT",
            Action::Update(_) => "UPDATE",
            Action::Delete => "DELETE",
            Action::Merge(_) => "MERGE",
        }
    }
}

#[derive(Debug)]
pub enum Action {
    Insert(Insert),
    Update(Vec<Assignment>),
    Delete,
    Merge(Vec<When>),
}

/// A clause of MERGE.
#[derive(Debug)]
pub struct When {
    /// Which of the target and the source must have a row.
    pub has_target: bool,
    pub has_source: bool,
    pub condition: Option<Expr>,
    /// `None` is DO NOTHING.
    pub action: Option<Action>,
}

#[derive(Debug)]
pub struct Insert {
    pub columns: Vec<WrittenColumn>,
    /// `None` is DEFAULT VALUES.
    pub source: Option<Box<Query>>,
    /// OVERRIDING SYSTEM VALUE.
    pub overriding: bool,
    pub on_conflict: Option<Box<OnConflict>>,
}

#[derive(Debug)]
pub struct OnConflict {
    /// The keys of a unique index, and what is known of the rows if that is partial.
    pub keys: Vec<Expr>,
    pub predicate: Option<Expr>,
    pub constraint: Option<Name>,
    /// Empty for DO NOTHING.
    pub assignments: Vec<Assignment>,
    pub condition: Option<Expr>,
}

/// A column that is given a value, or a part of it: `a`, `a[1]` or `a.b`.
#[derive(Debug)]
pub struct WrittenColumn {
    pub name: Name,
    pub path: Vec<Part>,
}

#[derive(Debug)]
pub enum Part {
    Subscripts(Vec<Subscript>),
    Field(Name),
}

#[derive(Debug)]
pub enum Assignment {
    One(WrittenColumn, Expr),
    /// From a row or a subquery.
    Several(Vec<WrittenColumn>, Expr),
}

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
