//! The names that FROM brings in, and how a column's name is looked up among them.

use fanin_syntax::Span;
use fanin_syntax::ast::Name;

use super::{At, Binder, Clause, NO_TABLEOID, fail, refuse};
use crate::expr::{ColumnId, Expr};
use crate::types::{Error, Result, SqlState};

/// A table, subquery or join in FROM.
#[derive(Clone, Default)]
pub struct Item {
    /// What may stand before a period. A join without an alias has none.
    pub name: Option<String>,
    /// What may stand before the name, for a table without an alias.
    pub schema: Option<String>,
    /// A column that USING merges can be an expression.
    pub columns: Vec<(String, Expr)>,
    /// Whether its columns need its name, because a join above it offers them instead.
    pub joined: bool,
    /// Grouping by these determines all the others.
    pub primary_key: Vec<ColumnId>,
    /// `tableoid::regclass`.
    pub table_name: Option<Expr>,
    /// For a table: its name, and the ids of its columns.
    pub table: Option<String>,
    pub stored: Vec<ColumnId>,
    /// The whole row as one value, if that is computed.
    pub row: Option<Expr>,
}

impl Item {
    fn qualify(&self, column: &str) -> String {
        self.name.as_ref().map_or(column.into(), |table| format!("{table}.{column}"))
    }
}

fn missing_table<T>(name: &str) -> Result<T> {
    Err(Error::new(SqlState::UNDEFINED_TABLE, format!("missing FROM-clause entry for table \"{name}\"")))
}

/// Rewords the error of a subquery that named a table beside it.
pub fn suggest_lateral(mut error: Error, beside: &[Item]) -> Error {
    let is_missed = |name: &&String| missing_table::<()>(name).is_err_and(|missing| missing.message == error.message);
    let Some(name) = beside.iter().filter_map(|item| item.name.as_ref()).find(is_missed) else { return error };
    error.message = format!("invalid reference to FROM-clause entry for table \"{name}\"");
    error.with_hint("To reference that table, you must mark this subquery with LATERAL.")
}

/// Whether a column that is written after these names, as in `public.t.a`, may be one of the item's.
fn answers_to(item: &Item, qualifier: &[Name]) -> bool {
    let is = |own: &Option<String>, written: &Name| own.as_ref() == Some(&written.text);
    match qualifier {
        [] => !item.joined,
        [table] => is(&item.name, table),
        [schema, table] => is(&item.schema, schema) && is(&item.name, table),
        _ => false,
    }
}

/// Refuses two items with one name, unless they are tables in different schemas.
pub fn check_names(before: &[Item], added: &[Item]) -> Result<()> {
    for (name, item) in added.iter().filter_map(|item| Some((item.name.as_ref()?, item))) {
        let is_apart = |other: &Item| item.schema.is_some() && other.schema.is_some() && item.schema != other.schema;
        if before.iter().any(|other| other.name == item.name && !is_apart(other)) {
            crate::bail!(DUPLICATE_ALIAS, "table name \"{name}\" specified more than once");
        }
    }
    Ok(())
}

impl Binder<'_> {
    /// Looks a column up, from the innermost query outwards.
    pub(super) fn resolve(&mut self, parts: &[Name]) -> Result<Expr> {
        let Some((column, qualifier)) = parts.split_last() else { return Err(Error::internal("an empty name")) };
        let (column, table, at) =
            (column.text.as_str(), qualifier.last().map(|name| name.text.as_str()), parts[0].span);
        for depth in (0..self.levels.len()).rev() {
            let items: Vec<_> = self.levels[depth].scope.iter().filter(|item| answers_to(item, qualifier)).collect();
            let mut matches = items.iter().flat_map(|item| {
                item.columns.iter().filter(|(name, _)| name == column).map(move |(_, expr)| (item, expr))
            });
            match (matches.next(), matches.next()) {
                (Some(_), Some(_)) => {
                    let name = table.map_or(column.into(), |table| format!("{table}.{column}"));
                    return fail(SqlState::AMBIGUOUS_COLUMN, at, format!("column reference \"{name}\" is ambiguous"));
                }
                (Some((item, expr)), None) => {
                    let (label, expr) = (item.qualify(column), expr.clone());
                    self.note(depth, &expr, label, at);
                    return Ok(expr);
                }
                _ if table.is_some() && !items.is_empty() => return self.unknown_column(table, column, at),
                _ => {}
            }
        }
        if let Some(argument) = self.argument(parts) {
            return argument;
        }
        match table {
            Some(table) => missing_table(table).at(at),
            None if self.find_item(parts, at).is_ok() => self.whole_row(parts, at),
            None => self.unknown_column(None, column, at),
        }
    }

    /// An argument of the function whose body is being bound, or a field of one.
    fn argument(&mut self, parts: &[Name]) -> Option<Result<Expr>> {
        let frame = self.frame.as_ref()?;
        let parts = if parts.len() > 1 && parts[0].text == frame.name { &parts[1..] } else { parts };
        let argument = frame.arguments.iter().find(|(name, _)| *name == parts[0].text)?.1.clone();
        Some(self.copy(&argument).and_then(|argument| {
            parts[1..].iter().try_fold(argument, |whole, name| super::record::field(&whole, name))
        }))
    }

    /// The innermost item of this name, and the depth of its level.
    pub(super) fn find_item(&self, qualifier: &[Name], at: Span) -> Result<(usize, &Item)> {
        let mut levels = self.levels.iter().enumerate().rev();
        let found = levels
            .find_map(|(depth, level)| Some((depth, level.scope.iter().find(|item| answers_to(item, qualifier))?)));
        found.map_or_else(|| missing_table(qualifier.last().map_or("", |name| &name.text)).at(at), Ok)
    }

    fn unknown_column(&self, table: Option<&str>, column: &str, at: Span) -> Result<Expr> {
        let items = || self.levels.iter().rev().flat_map(|level| &level.scope);
        if matches!(column, "ctid" | "xmin" | "xmax" | "cmin" | "cmax") {
            return refuse(at, format!("the system column \"{column}\""));
        } else if column == "tableoid" {
            return refuse(at, "tableoid, other than as tableoid::regclass,");
        }
        let name = table.map_or(format!("\"{column}\""), |table| format!("{table}.{column}"));
        let mut error = Error::new(SqlState::UNDEFINED_COLUMN, format!("column {name} does not exist"));
        let similar = |item: &Item| Some(item.qualify(&item.columns.iter().find(|(name, _)| is_near(name, column))?.0));
        if let Some(similar) = items().filter(|item| item.name.is_some()).find_map(similar) {
            error = error.with_hint(format!("Perhaps you meant to reference the column \"{similar}\"."));
        }
        Err(error).at(at)
    }

    /// `tableoid::regclass`, which is the name of the table or partition that holds the row.
    pub(super) fn resolve_table_name(&mut self, qualifier: &[Name], at: Span) -> Result<Expr> {
        let depth = self.levels.len() - 1;
        let items = self.levels[depth].scope.iter().filter(|item| qualifier.is_empty() || answers_to(item, qualifier));
        let found: Vec<_> =
            items.filter_map(|item| Some((item.qualify("tableoid"), item.table_name.clone()?))).collect();
        match &found[..] {
            [(label, expr)] => {
                self.note(depth, expr, label.clone(), at);
                Ok(expr.clone())
            }
            [] => fail(SqlState::UNDEFINED_COLUMN, at, NO_TABLEOID),
            _ => fail(SqlState::AMBIGUOUS_COLUMN, at, "column reference \"tableoid\" is ambiguous"),
        }
    }

    /// The columns that `*` or `table.*` stands for.
    pub(super) fn expand(&mut self, qualifier: &[Name], at: Span) -> Result<Vec<(String, Expr)>> {
        let table = qualifier.last().map(|name| name.text.as_str());
        let innermost = self.levels.len() - 1;
        let offers = |depth: &usize| self.levels[*depth].scope.iter().any(|item| answers_to(item, qualifier));
        let depth = match ((0..=innermost).rfind(offers), table) {
            (Some(depth), _) if table.is_some() || depth == innermost => depth,
            (_, Some(table)) => {
                return self
                    .argument(qualifier)
                    .map_or_else(|| missing_table(table).at(at), |row| super::record::fields_of(&row?));
            }
            _ => return fail(SqlState::SYNTAX_ERROR, at, "SELECT * with no tables specified is not valid"),
        };
        let (mut columns, mut labels) = (Vec::new(), Vec::new());
        for item in self.levels[depth].scope.iter().filter(|item| answers_to(item, qualifier)) {
            labels.extend(item.columns.iter().map(|(name, _)| item.qualify(name)));
            columns.extend(item.columns.iter().cloned());
        }
        for ((_, expr), label) in columns.iter().zip(labels) {
            self.note(depth, expr, label, at);
        }
        self.grow(columns.len())?;
        Ok(columns)
    }

    /// Whether the innermost FROM has a column of this name.
    pub(super) fn has_input_column(&mut self, column: &str) -> bool {
        let mut items = self.level().scope.iter().filter(|item| !item.joined);
        items.any(|item| item.columns.iter().any(|(name, _)| name == column))
    }

    pub(super) fn note(&mut self, depth: usize, expr: &Expr, label: String, at: Span) {
        self.found_at.push(depth);
        let level = &mut self.levels[depth];
        if level.clause.name != Clause::AGGREGATE.name {
            for id in expr.columns() {
                level.named.entry(id).or_insert_with(|| (label.clone(), at));
            }
        }
    }
}

/// Whether two names differ only in case, or by a slip of one letter.
fn is_near(a: &str, b: &str) -> bool {
    let same_start = a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count();
    let same_end = a.bytes().rev().zip(b.bytes().rev()).take_while(|(a, b)| a == b).count();
    a.eq_ignore_ascii_case(b)
        || (b.len() > 2 && a.len().abs_diff(b.len()) < 2 && same_start + same_end + 1 >= a.len().max(b.len()))
}
