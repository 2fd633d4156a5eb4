//! The statements that define things: CREATE, ALTER, DROP and their relatives.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::{
    CreateFunction, Expr, FunctionParameter, Name, Options, QualifiedName, Query, SequenceOptions, Setting, Trigger,
    TypeBody, TypeChange, TypeName,
};
use crate::Error;

#[derive(Debug)]
pub enum Definition {
    CreateSchema {
        name: Name,
        if_not_exists: bool,
        /// What the same statement creates in it.
        elements: Vec<Definition>,
    },
    CreateTable(Box<CreateTable>),
    CreateIndex(CreateIndex),
    CreateView(CreateView),
    CreateSequence {
        name: QualifiedName,
        options: Box<SequenceOptions>,
        if_not_exists: bool,
    },
    AlterSequence {
        name: QualifiedName,
        options: Box<SequenceOptions>,
        if_exists: bool,
    },
    CreateType {
        name: QualifiedName,
        body: TypeBody,
    },
    AlterType {
        noun: &'static str,
        name: QualifiedName,
        change: TypeChange,
    },
    CreateFunction(&'static str, Rc<CreateFunction>),
    DropFunctions {
        noun: &'static str,
        functions: Vec<(QualifiedName, Option<Vec<FunctionParameter>>)>,
        if_exists: bool,
        cascade: bool,
    },
    CreateTrigger(Trigger),
    DropTrigger {
        trigger: Trigger,
        if_exists: bool,
    },
    /// ALTER INDEX … ATTACH PARTITION.
    AttachIndex {
        parent: QualifiedName,
        part: QualifiedName,
    },
    /// With the locales for order and for letters, which are empty if none is given.
    CreateDatabase {
        name: String,
        collate: String,
        ctype: String,
    },
    /// ALTER DATABASE … SET.
    SetDefault {
        database: String,
        setting: Setting,
    },
    CreateServer {
        name: Name,
        wrapper: Name,
        options: Vec<OptionChange>,
        if_not_exists: bool,
    },
    /// CREATE or DROP of an extension, an operator or a collation.
    Keep {
        command: String,
        class: &'static str,
        name: String,
    },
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
        /// Each with whether it says ONLY.
        tables: Vec<(QualifiedName, bool)>,
        restart_identity: bool,
        cascade: bool,
    },
    Import(Import),
    /// CREATE, ALTER or DROP USER MAPPING.
    UserMapping {
        command: &'static str,
        server: Name,
        if_exists: bool,
    },
    /// A statement that changes no answer, with what a summary calls its kind.
    PassedOver {
        command: String,
        what: &'static str,
    },
}

impl Definition {
    pub(super) fn command(&self) -> String {
        let (verb, noun) = match self {
            Definition::CreateSchema { .. } => ("create", "schema"),
            Definition::CreateTable(table) => {
                ("create", if table.server.is_some() { "foreign table" } else { "table" })
            }
            Definition::CreateIndex(_) => ("create", "index"),
            Definition::CreateView(_) => ("create", "view"),
            Definition::CreateSequence { .. } => ("create", "sequence"),
            Definition::CreateType { body: TypeBody::Domain(..), .. } => ("create", "domain"),
            Definition::CreateType { .. } => ("create", "type"),
            Definition::CreateFunction(noun, _) | Definition::CreateTrigger(Trigger { noun, .. }) => ("create", *noun),
            Definition::CreateDatabase { .. } => ("create", "database"),
            Definition::CreateServer { .. } => ("create", "server"),
            Definition::AlterServer { .. } => ("alter", "server"),
            Definition::AlterTable { .. } => ("alter", "table"),
            Definition::AlterSequence { .. } => ("alter", "sequence"),
            Definition::AlterType { noun, .. } => ("alter", *noun),
            Definition::AttachIndex { .. } => ("alter", "index"),
            Definition::SetDefault { .. } => ("alter", "database"),
            Definition::Drop { kind, .. } => ("drop", kind.noun()),
            Definition::DropFunctions { noun, .. } | Definition::DropTrigger { trigger: Trigger { noun, .. }, .. } => {
                ("drop", *noun)
            }
            Definition::Truncate { .. } => ("truncate", "table"),
            Definition::Import(_) => ("import", "foreign schema"),
            Definition::UserMapping { command, .. } => return command.to_string(),
            Definition::Keep { command, .. } | Definition::PassedOver { command, .. } => return command.clone(),
        };
        format!("{verb} {noun}").to_ascii_uppercase()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ObjectKind {
    Schema,
    Table,
    ForeignTable,
    View,
    MaterializedView,
    Index,
    Sequence,
    Type,
    Domain,
    Server,
}

impl ObjectKind {
    pub const ALL: [ObjectKind; 10] = [
        Self::Schema,
        Self::Table,
        Self::ForeignTable,
        Self::View,
        Self::MaterializedView,
        Self::Index,
        Self::Sequence,
        Self::Type,
        Self::Domain,
        Self::Server,
    ];

    pub fn noun(self) -> &'static str {
        [
            "schema",
            "table",
            "foreign table",
            "view",
            "materialized view",
            "index",
            "sequence",
            "type",
            "domain",
            "server",
        ][self as usize]
    }
}

#[derive(Debug)]
pub struct CreateView {
    pub name: QualifiedName,
    pub columns: Vec<Name>,
    pub query: Rc<Query>,
    pub replace: bool,
    /// WITH CHECK OPTION: `local` or `cascaded`.
    pub check_option: Option<&'static str>,
    /// The value of `security_barrier`, as it is written.
    pub security_barrier: Option<String>,
    /// What the query needs that fanin lacks.
    pub refusal: Option<Box<Error>>,
}

#[derive(Debug, Default)]
pub struct CreateTable {
    pub name: QualifiedName,
    pub if_not_exists: bool,
    pub elements: Vec<Element>,
    /// The composite type whose fields are its columns.
    pub of_type: Option<TypeName>,
    pub partition_of: Option<(QualifiedName, PartitionBound)>,
    pub partition_by: Option<(Strategy, Vec<Expr>)>,
    pub inherits: Vec<QualifiedName>,
    pub parameters: Options,
    /// For a temporary table: `drop` or `delete rows`.
    pub on_commit: Option<&'static str>,
    /// For a foreign table.
    pub server: Option<(Name, Vec<OptionChange>)>,
}

/// What stands between the brackets of CREATE TABLE. A column's constraints follow it as elements of their own.
#[derive(Debug)]
pub enum Element {
    Column(Name, TypeName),
    /// With the parts that it includes, such as `defaults`.
    Like(QualifiedName, Vec<&'static str>),
    Collation(Name, QualifiedName),
    Options(Name, Vec<OptionChange>),
    NotNull(Name, bool),
    Default(Name, Option<Expr>),
    Serial(Name),
    Identity {
        column: Name,
        always: bool,
        options: Box<SequenceOptions>,
    },
    Generated {
        column: Name,
        value: Expr,
        is_stored: bool,
    },
    Check {
        name: Option<Name>,
        condition: Expr,
        not_valid: bool,
        is_inherited: bool,
    },
    Key {
        name: Option<Name>,
        kind: KeyConstraint,
        columns: Vec<Name>,
        nulls_equal: bool,
    },
    /// USING INDEX.
    KeyFromIndex {
        name: Option<Name>,
        kind: KeyConstraint,
        index: Name,
    },
    ForeignKey(Box<ForeignKey>),
    Exclusion(Option<Name>),
}

#[derive(Debug, Default)]
pub struct ForeignKey {
    pub name: Option<Name>,
    pub columns: Vec<Name>,
    pub table: QualifiedName,
    /// Empty for the table's primary key.
    pub referenced: Vec<Name>,
    pub match_full: bool,
    pub on_update: ReferentialAction,
    pub on_delete: ReferentialAction,
    /// The columns that ON DELETE sets, if that is not all of them.
    pub set_on_delete: Vec<Name>,
    pub attributes: ConstraintAttributes,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ReferentialAction {
    #[default]
    NoAction,
    Restrict,
    Cascade,
    SetNull,
    SetDefault,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct ConstraintAttributes {
    pub deferrable: bool,
    pub deferred: bool,
    pub not_valid: bool,
    pub not_enforced: bool,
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
    pub options: Vec<OptionChange>,
}

#[derive(Debug)]
pub struct CreateIndex {
    pub name: Option<Name>,
    pub table: QualifiedName,
    pub only: bool,
    pub keys: Vec<Expr>,
    pub predicate: Option<Expr>,
    pub is_btree: bool,
    pub unique: bool,
    /// NULLS NOT DISTINCT.
    pub nulls_equal: bool,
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
    ColumnType {
        column: Name,
        ty: TypeName,
        using: Option<Expr>,
    },
    /// Changes an identity column's sequence, and whether the column refuses other values.
    Identity {
        column: Name,
        always: Option<bool>,
        options: Box<SequenceOptions>,
    },
    RenameConstraint(Name, Name),
    Validate(Name),
    /// ENABLE or DISABLE of one trigger or rule, or of all triggers. USER is an empty name.
    Fires(Option<Name>, bool),
    /// With what a summary calls its kind.
    PassedOver(&'static str),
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
