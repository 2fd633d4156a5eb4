//! What a table asks of its rows, and its indexes. In their expressions, `ColumnId(n)` is the column at position `n`.

use fanin_syntax::ast::{ConstraintAttributes, ReferentialAction};

use super::{KeyConstraint, ObjectId, Table};
use crate::expr::{ColumnId, Expr};
use crate::storage::ComputedKey;

#[derive(Clone, Debug)]
pub struct Check {
    pub name: String,
    pub condition: Expr,
    /// False after NO INHERIT.
    pub is_inherited: bool,
    /// Whether rows from before it was added may break it.
    pub not_valid: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Index {
    pub name: String,
    pub keys: Vec<Expr>,
    /// For a partial index.
    pub predicate: Option<Expr>,
    /// Only a B-tree is ever searched. Of any other index, only the name matters.
    pub is_btree: bool,
    pub unique: bool,
    /// NULLS NOT DISTINCT.
    pub nulls_equal: bool,
    pub constraint: Option<KeyConstraint>,
    /// The index of the partitioned table that this one is part of.
    pub parent: Option<String>,
}

/// Its columns go by name, since a partition may have them in another order.
#[derive(Clone, Debug)]
pub struct ForeignKey {
    pub name: String,
    pub columns: Vec<String>,
    pub table: ObjectId,
    pub referenced: Vec<String>,
    pub match_full: bool,
    pub on_update: ReferentialAction,
    pub on_delete: ReferentialAction,
    /// The columns that ON DELETE SET NULL or SET DEFAULT sets.
    pub set_on_delete: Vec<String>,
    pub attributes: ConstraintAttributes,
}

/// A trigger, a rule or a constraint that fanin cannot run. The commands that would run it are refused.
#[derive(Clone, Debug)]
pub struct Unmodelled {
    pub noun: &'static str,
    pub name: String,
    /// The commands, in lower case.
    pub events: Vec<&'static str>,
    /// Why it cannot be run, if its kind does not say.
    pub reason: Option<String>,
    pub is_enabled: bool,
}

impl Check {
    /// The same constraint for columns that are now at these positions.
    pub fn moved(&self, positions: &[usize]) -> Check {
        Check { condition: move_columns(&self.condition, positions), ..self.clone() }
    }
}

impl Index {
    /// The positions of its keys, if they are all plain columns and it holds every row.
    pub fn columns(&self) -> Option<Vec<usize>> {
        let position = |key: &Expr| if let Expr::Column(id, _) = key { Some(id.0 as usize) } else { None };
        self.keys.iter().map(position).collect::<Option<_>>().filter(|_| self.predicate.is_none())
    }

    /// `None` if it has [`Index::columns`].
    pub fn computed(&self) -> Option<ComputedKey> {
        self.columns().is_none().then(|| ComputedKey { keys: self.keys.clone(), predicate: self.predicate.clone() })
    }

    pub fn expressions_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        self.keys.iter_mut().chain(&mut self.predicate)
    }

    /// Its CREATE INDEX, for a table that has the columns of `table` and is written as `on`.
    pub fn definition(&self, table: &Table, on: &str) -> String {
        let sql = |expr: &Expr| format!("({})", table.expression_sql(expr));
        let keys = self.keys.iter().map(sql).collect::<Vec<_>>().join(", ");
        let predicate = self.predicate.as_ref().map_or(String::new(), |it| format!(" WHERE {}", sql(it)));
        format!("CREATE {}INDEX ON {on} ({keys}){predicate}", if self.unique { "UNIQUE " } else { "" })
    }

    pub fn reads(&self, position: usize) -> bool {
        self.keys.iter().chain(&self.predicate).any(|expr| expr.columns().contains(&ColumnId(position as u32)))
    }
}

impl Unmodelled {
    pub fn describe(&self, relation: &str) -> String {
        format!("{} \"{}\" on \"{relation}\"", self.noun, self.name)
    }

    /// Refuses these commands if any would run it.
    pub fn check(&self, relation: &str, events: &[&str]) -> crate::types::Result<()> {
        let Some(event) = events.iter().find(|event| self.is_enabled && self.events.contains(event)) else {
            return Ok(());
        };
        let mut error = crate::types::Error::unsupported(format!(
            "{}, which {} needs,",
            self.describe(relation),
            event.to_ascii_uppercase()
        ));
        error.detail.clone_from(&self.reason);
        Err(error.with_hint(format!("To go on without it, drop the {}.", self.noun)))
    }
}

/// An expression over a table's columns, when those are now at these positions.
pub fn move_columns(expr: &Expr, positions: &[usize]) -> Expr {
    expr.clone().replace(&mut |part| match part {
        Expr::Column(id, ty) => Some(Expr::Column(ColumnId(positions[id.0 as usize] as u32), *ty)),
        _ => None,
    })
}
