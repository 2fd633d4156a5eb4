//! Finds a statement's constants and parameters, and the column that each is compared with or stored in.

use std::collections::BTreeMap;
use std::ops::Range;

use fanin_syntax::ast::{
    Action, Assignment, Body, Expr, ExprKind, FromItem, Insert, JoinCondition, Query, Source, Statement, With, Write,
};
use fanin_syntax::lexer::{Kind, tokens};

use crate::schema::{Column, Schema, Sort};
use crate::sql::{as_column, bare};

#[derive(Clone)]
pub struct Hole {
    pub range: Range<usize>,
    pub is_parameter: bool,
    pub usage: Option<Usage>,
    /// A value that is likely to be accepted there.
    pub guess: &'static str,
}

#[derive(Clone, Copy)]
pub struct Usage {
    pub role: Role,
    pub column: Column,
    /// Holes with the same number speak of one row.
    pub row: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Equal,
    /// In `column = ANY (…)`.
    Array,
    LowerBound,
    UpperBound,
    Inserted,
    Assigned,
}

#[derive(Default)]
pub struct Holes {
    /// In the order of the text.
    pub holes: Vec<Hole>,
    pub written_tables: Vec<usize>,
}

pub fn find(sql: &str, schema: &Schema) -> Result<Holes, String> {
    let statement = fanin_syntax::parse(sql).map_err(|error| error.message)?;
    let mut finder = Finder { schema, scope: Vec::new(), rows: 0, holes: BTreeMap::new(), written_tables: Vec::new() };
    finder.statement(&statement);
    for (token, _) in tokens(sql).filter(|(token, _)| token.kind == Kind::Parameter) {
        let hole = Hole { range: token.span.range(), is_parameter: true, usage: None, guess: ANYTHING };
        finder.holes.entry(hole.range.start).or_insert(hole);
    }
    Ok(Holes { holes: finder.holes.into_values().collect(), written_tables: finder.written_tables })
}

/// It can be read as a number, a text, a boolean or JSON.
const ANYTHING: &str = "'1'";

fn guess_for(type_name: &str) -> &'static str {
    match Sort::of(type_name) {
        Sort::Time => "'2000-01-01'",
        Sort::Uuid => "'00000000-0000-0000-0000-000000000000'",
        _ if type_name == "interval" => "'1 day'",
        _ if type_name.ends_with(']') => "'{}'",
        _ => ANYTHING,
    }
}

struct Finder<'a> {
    schema: &'a Schema,
    /// Each table that is in sight, with its alias and its row. The innermost is the last.
    scope: Vec<(String, usize, usize)>,
    rows: usize,
    holes: BTreeMap<usize, Hole>,
    written_tables: Vec<usize>,
}

impl Finder<'_> {
    fn statement(&mut self, statement: &Statement) {
        let outer = self.scope.len();
        match statement {
            Statement::Query(query) => self.query(query),
            Statement::Write(write) => self.write(write),
            _ => {}
        }
        self.scope.truncate(outer);
    }

    fn with(&mut self, with: &With) {
        with.queries.iter().for_each(|cte| self.statement(&cte.statement));
    }

    fn query(&mut self, query: &Query) {
        let outer = self.scope.len();
        self.with(&query.with);
        match &query.body {
            Body::Select(select) => {
                select.from.iter().for_each(|item| self.from(item));
                let targets = select.targets.iter().map(|target| &target.expr);
                select.condition.iter().chain(select.having.iter()).chain(targets).for_each(|expr| self.expr(expr));
            }
            Body::Values(rows) => rows.iter().flat_map(|row| row.iter()).for_each(|expr| self.expr(expr)),
            Body::SetOperations(first, others) => {
                self.query(first);
                others.iter().for_each(|other| self.query(&other.right));
            }
        }
        query.order.iter().for_each(|key| self.expr(&key.expr));
        query.limit.count.iter().for_each(|count| self.note(count, None, "20"));
        query.limit.offset.iter().for_each(|offset| self.note(offset, None, "0"));
        self.scope.truncate(outer);
    }

    fn from(&mut self, item: &FromItem) {
        match &item.source {
            Source::Table { name, .. } => {
                let alias = item.alias.as_ref().map_or(&name.text, |alias| &alias.name.text);
                self.enter(alias, self.schema.find(name.schema.as_deref(), &name.text));
            }
            Source::Subquery { query, .. } => self.query(query),
            Source::Functions { calls, .. } => calls.iter().for_each(|(call, _)| self.expr(call)),
            Source::Joins(first, joins) => {
                self.from(first);
                for join in joins {
                    self.from(&join.right);
                    if let JoinCondition::On(condition) = &join.condition.value {
                        self.expr(condition);
                    }
                }
            }
        }
    }

    fn enter(&mut self, alias: &str, table: Option<usize>) {
        self.rows += 1;
        self.scope.extend(table.map(|table| (alias.to_owned(), table, self.rows)));
    }

    fn write(&mut self, write: &Write) {
        self.with(&write.with);
        let Some(table) = self.schema.find(write.table.schema.as_deref(), &write.table.text) else { return };
        self.written_tables.push(table);
        if let Action::Insert(insert) = &write.action {
            self.insert(insert, table);
        }
        self.enter(write.alias.as_ref().map_or(&write.table.text, |alias| &alias.text), Some(table));
        let row = self.rows;
        write.from.iter().for_each(|item| self.from(item));
        write.condition.iter().for_each(|condition| self.expr(condition));
        let assignments = match &write.action {
            Action::Update(assignments) => &assignments[..],
            Action::Insert(Insert { on_conflict: Some(conflict), .. }) => &conflict.assignments,
            _ => &[],
        };
        for assignment in assignments {
            if let Assignment::One(target, value) = assignment {
                self.store(value, self.schema.column(table, &target.name.text), Role::Assigned, row);
            }
        }
    }

    fn insert(&mut self, insert: &Insert, table: usize) {
        let Some(source) = &insert.source else { return };
        let rows: Vec<Vec<_>> = match &source.body {
            Body::Values(rows) => rows.iter().map(|row| row.iter().collect()).collect(),
            Body::Select(select) => vec![select.targets.iter().map(|target| &target.expr).collect()],
            Body::SetOperations(..) => Vec::new(),
        };
        for values in rows {
            self.rows += 1;
            for (at, value) in values.into_iter().enumerate() {
                let column = match insert.columns.get(at) {
                    Some(column) => self.schema.column(table, &column.name.text),
                    None => self.schema.columns(table).nth(at),
                };
                self.store(value, column, Role::Inserted, self.rows);
            }
        }
        self.query(source);
    }

    fn store(&mut self, value: &Expr, column: Option<Column>, role: Role, row: usize) {
        column.iter().for_each(|&column| self.fill(value, Usage { role, column, row }));
        self.expr(value);
    }

    fn resolve(&self, expr: &Expr) -> Option<(Column, usize)> {
        let (qualifier, name) = as_column(expr)?;
        let mut tables = self.scope.iter().rev().filter(|(alias, ..)| qualifier.is_none_or(|it| it == alias));
        tables.find_map(|(_, table, row)| Some((self.schema.column(*table, name)?, *row)))
    }

    fn compare(&mut self, column: &Expr, role: Role, value: &Expr) {
        if let (ExprKind::Row(columns), ExprKind::Row(values)) = (&column.value, &value.value) {
            columns.iter().zip(values).for_each(|(column, value)| self.compare(column, role, value));
        } else if let Some((column, row)) = self.resolve(column) {
            self.fill(value, Usage { role, column, row });
        }
    }

    fn fill(&mut self, value: &Expr, usage: Usage) {
        let guess =
            if usage.role == Role::Array { "'{}'" } else { guess_for(&self.schema.summary(usage.column).type_name) };
        self.note(bare(value), Some(usage), guess);
    }

    /// What is noted first holds.
    fn note(&mut self, value: &Expr, usage: Option<Usage>, guess: &'static str) {
        let is_parameter = matches!(value.value, ExprKind::Parameter(_));
        if is_parameter || usage.is_some() && matches!(value.value, ExprKind::Number(_) | ExprKind::String(_)) {
            let range = value.span.range();
            self.holes.entry(range.start).or_insert(Hole { range, is_parameter, usage, guess });
        }
    }

    fn operator(&mut self, left: &Expr, operator: &str, right: &Expr) {
        let (above, below) = (Role::LowerBound, Role::UpperBound);
        let roles = match operator {
            "=" | "~~" | "~~*" | "IS NOT DISTINCT FROM" => [Role::Equal; 2],
            ">" | ">=" => [above, below],
            "<" | "<=" => [below, above],
            "<>" | "!=" | "@>" => [Role::Assigned; 2],
            "+" | "-" | "*" | "/" | "%" => {
                let is_time = self.resolve(left).is_some_and(|(column, _)| self.schema.sort(column) == Sort::Time)
                    || matches!(&left.value, ExprKind::Keyword(_))
                    || matches!(&left.value, ExprKind::Call(call) if call.name.text == "now");
                self.note(left, None, "1");
                return self.note(right, None, if is_time { "interval '1 day'" } else { "1" });
            }
            _ => return,
        };
        self.compare(left, roles[0], right);
        self.compare(right, roles[1], left);
    }

    fn expr(&mut self, expr: &Expr) {
        use ExprKind::*;
        let parts: Vec<&Expr> = match &expr.value {
            Infix(left, operator, right) => {
                self.operator(left, &operator.text, right);
                vec![left, right]
            }
            Quantified { left, right, .. } => {
                match &bare(right).value {
                    Array(items) => items.iter().for_each(|item| self.compare(left, Role::Equal, item)),
                    _ => self.compare(left, Role::Array, right),
                }
                vec![left, right]
            }
            In { operand, list, .. } => {
                list.iter().for_each(|item| self.compare(operand, Role::Equal, item));
                list.iter().chain([&**operand]).collect()
            }
            Between { operand, ends, .. } => {
                self.compare(operand, Role::LowerBound, &ends[0]);
                self.compare(operand, Role::UpperBound, &ends[1]);
                vec![operand, &ends[0], &ends[1]]
            }
            Cast(inner, to) => {
                self.note(inner, None, if to.is_array { "'{}'" } else { guess_for(&to.name.text) });
                vec![inner]
            }
            Case { operand, branches, otherwise } => {
                let results: Vec<_> = branches.iter().map(|(_, result)| result).chain(otherwise.as_deref()).collect();
                if results.iter().all(|result| matches!(result.value, Parameter(_))) {
                    results.iter().for_each(|result| self.note(result, None, "1"));
                }
                branches.iter().map(|(test, _)| test).chain(operand.as_deref()).chain(results).collect()
            }
            Call(call) => {
                match (&*call.name.text, &call.arguments[..]) {
                    ("date_trunc" | "date_part", [unit, ..]) => self.note(unit, None, "'day'"),
                    ("timezone", [zone, _]) => self.note(zone, None, "'UTC'"),
                    ("generate_series" | "count" | "sum", all) => all.iter().for_each(|it| self.note(it, None, "1")),
                    _ => {}
                }
                call.arguments.iter().chain(&call.filter).collect()
            }
            And(parts) | Or(parts) | Array(parts) | Row(parts) => parts.iter().collect(),
            Not(inner) | Prefix(_, inner) | Collate(inner, _) | Is { operand: inner, .. } => vec![inner],
            Subquery(query) | Exists(query) | ArrayOfRows(query) => return self.query(query),
            _ => return,
        };
        parts.into_iter().for_each(|part| self.expr(part));
    }
}
