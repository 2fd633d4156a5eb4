//! The statements that define things: CREATE, ALTER, DROP and their relatives.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::{Expr, Name, Options, QualifiedName, Query, TypeName};

#[derive(Debug)]
pub enum Definition {
    CreateSchema {
        name: Name,
        if_not_exists: bool,
    },
    CreateTable(Box<CreateTable>),
    CreateIndex(CreateIndex),
    CreateView {
        name: QualifiedName,
        columns: Vec<Name>,
        query: Rc<Query>,
        replace: bool,
    },
    CreateServer {
        name: Name,
        wrapper: Name,
        options: Vec<OptionChange>,
        if_not_exists: bool,
    },
    CreateExtension(Name),
    AlterServer {
        name: Name,
        changes: Vec<OptionChange>,
    },
    AlterTable {
        name: QualifiedName,
        if_exists: bool,
        only: bool,
        changes: Vec<TableChange>,
    },
    Drop {
        kind: ObjectKind,
        names: Vec<QualifiedName>,
        if_exists: bool,
        cascade: bool,
    },
    Truncate {
        tables: Vec<QualifiedName>,
        restart_identity: bool,
    },
    Import(Import),
    /// CREATE, ALTER or DROP USER MAPPING.
    UserMapping {
        command: &'static str,
        server: Name,
        if_exists: bool,
    },
    Comment,
}

impl Definition {
    pub(super) fn command(&self) -> &'static str {
        match self {
            Definition::CreateSchema { .. } => "CREATE SCHEMA",
            Definition::CreateTable(table) if table.server.is_some() => "CREATE FOREIGN TABLE",
            Definition::CreateTable(_) => "CREATE TABLE",
            Definition::CreateIndex(_) => "CREATE INDEX",
            Definition::CreateView { .. } => "CREATE VIEW",
            Definition::CreateServer { .. } => "CREATE SERVER",
            Definition::CreateExtension(_) => "CREATE EXTENSION",
            Definition::AlterServer { .. } => "ALTER SERVER",
            Definition::AlterTable { .. } => "ALTER TABLE",
            Definition::Drop { kind, .. } => kind.drop_command(),
            Definition::Truncate { .. } => "TRUNCATE TABLE",
            Definition::Import(_) => "IMPORT FOREIGN SCHEMA",
            Definition::UserMapping { command, .. } => command,
            Definition::Comment => "COMMENT",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ObjectKind {
    Schema,
    Table,
    ForeignTable,
    View,
    Index,
    Server,
}

impl ObjectKind {
    pub const ALL: [ObjectKind; 6] =
        [Self::Schema, Self::Table, Self::ForeignTable, Self::View, Self::Index, Self::Server];

    pub fn drop_command(self) -> &'static str {
        ["DROP SCHEMA", "DROP TABLE", "DROP FOREIGN TABLE", "DROP VIEW", "DROP INDEX", "DROP SERVER"][self as usize]
    }

    pub fn noun(self) -> String {
        self.drop_command()["DROP ".len()..].to_ascii_lowercase()
    }
}

#[derive(Debug, Default)]
pub struct CreateTable {
    pub name: QualifiedName,
    pub if_not_exists: bool,
    pub elements: Vec<Element>,
    pub partition_of: Option<(QualifiedName, PartitionBound)>,
    pub partition_by: Option<(Strategy, Vec<Expr>)>,
    pub parameters: Options,
    /// For a foreign table.
    pub server: Option<(Name, Vec<OptionChange>)>,
}

/// What stands between the brackets of CREATE TABLE. A column's constraints follow it as elements of their own.
#[derive(Debug)]
pub enum Element {
    Column(Name, TypeName),
    Like {
        table: QualifiedName,
        defaults: bool,
        constraints: bool,
        indexes: bool,
    },
    Collation(QualifiedName),
    Options(Name, Vec<OptionChange>),
    NotNull(Name, bool),
    Default(Name, Option<Expr>),
    /// A `serial` column has one too.
    Identity {
        column: Name,
        always: bool,
        start: Option<i64>,
        increment: i64,
    },
    Check {
        name: Option<Name>,
        condition: Expr,
    },
    Key {
        name: Option<Name>,
        kind: KeyConstraint,
        columns: Vec<Name>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyConstraint {
    Primary,
    Unique,
}

/// How a table is cut into partitions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Strategy {
    Range,
    List,
    Hash,
}

#[derive(Debug)]
pub enum PartitionBound {
    Range(Vec<Expr>, Vec<Expr>),
    List(Vec<Expr>),
    Hash { modulus: i64, remainder: i64 },
    Default,
}

/// IMPORT FOREIGN SCHEMA.
#[derive(Debug)]
pub struct Import {
    pub server: Name,
    pub remote_schema: String,
    pub schema: Name,
    /// The tables after LIMIT TO if `only_listed`, and otherwise those after EXCEPT.
    pub listed: Vec<QualifiedName>,
    pub only_listed: bool,
}

#[derive(Debug)]
pub struct CreateIndex {
    pub name: Option<Name>,
    pub table: QualifiedName,
    pub columns: Vec<Name>,
    pub unique: bool,
    pub if_not_exists: bool,
    /// Something that was written but changes no answer, such as INCLUDE.
    pub unmodelled: Option<&'static str>,
}

#[derive(Debug)]
pub enum TableChange {
    /// Adds a column or a constraint, or changes a column's default or NOT NULL.
    Add {
        elements: Vec<Element>,
        if_not_exists: bool,
    },
    DropColumn {
        column: Name,
        if_exists: bool,
    },
    DropConstraint {
        name: Name,
        if_exists: bool,
    },
    Rename(Name),
    RenameColumn(Name, Name),
    SetSchema(Name),
    /// A target of -1 is the default.
    Statistics(Name, i64),
    Attach(QualifiedName, PartitionBound),
    Detach(QualifiedName),
    /// SET, or else RESET, of storage parameters.
    Parameters(Options, bool),
    Options(Vec<OptionChange>),
}

/// An entry of the OPTIONS of a server, a foreign table or its column.
#[derive(Debug)]
pub enum OptionChange {
    Add(Name, String),
    Set(Name, String),
    Drop(Name),
}
