//! FROM: tables, views and subqueries.

use std::rc::Rc;

use sqlparser::ast::{self, TableFactor};

use super::call::Call;
use super::expr::text;
use super::heading::query_start;
use super::scope::{Item, check_names, suggest_lateral};
use super::{At, Binder, Clause, Context, Relation, fail, name_parts, place, refuse, tree};
use crate::bail;
use crate::catalog::{Table, View};
use crate::expr::{ColumnId, Expr, quote_ident};
use crate::plan::logical::{Branch, JoinKind, Logical};
use crate::sql::statement::Statement;
use crate::sql::{parse, too_complex};
use crate::types::{Error, Result, SqlState, Type};

const MAX_TABLES: usize = 100;

/// What reading a view adds to the size of a statement, beside its text, since each reading parses it again.
const VIEW_SIZE: usize = 400;

/// Part of a FROM clause, and the names that it offers.
pub struct Source {
    pub plan: Logical,
    pub items: Vec<Item>,
}

impl Binder<'_> {
    /// Joins the entries of FROM to `first`, and brings their names into scope.
    pub(super) fn join_list(&mut self, first: Option<Logical>, list: &[ast::TableWithJoins]) -> Result<Logical> {
        if list.len() > MAX_TABLES {
            return Err(too_complex(&format!("joins more than {MAX_TABLES} tables")));
        }
        let mut plan = first;
        for entry in list {
            let source = self.joins(entry)?;
            check_names(&self.level().scope, &source.items)?;
            self.level().scope.extend(source.items);
            plan = Some(match plan {
                Some(left) => tree::join(JoinKind::Inner, left, source.plan, None),
                None => source.plan,
            });
        }
        Ok(plan.unwrap_or_else(tree::one_row))
    }

    fn joins(&mut self, entry: &ast::TableWithJoins) -> Result<Source> {
        if entry.joins.len() > MAX_TABLES {
            return Err(too_complex(&format!("joins more than {MAX_TABLES} tables")));
        }
        self.descend(1)?;
        let first_column = self.next_column;
        let mut source = self.factor(&entry.relation)?;
        for join in &entry.joins {
            source = self.join(source, join, first_column)?;
        }
        self.depth -= 1;
        Ok(source)
    }

    pub(super) fn factor(&mut self, factor: &TableFactor) -> Result<Source> {
        match factor {
            TableFactor::Table { name, sample: Some(_), .. } => refuse(place(name_parts(name)[0]), "TABLESAMPLE"),
            TableFactor::Table { name, alias, args: None, inheritance, with_hints, .. } if with_hints.is_empty() => {
                let only = matches!(inheritance, Some(ast::TableInheritance::Only { .. }));
                self.named(&name_parts(name), alias.as_ref(), only).at(place(name_parts(name)[0]))
            }
            TableFactor::Table {
                name,
                alias,
                args: Some(ast::TableFunctionArgs { args, .. }),
                with_ordinality,
                ..
            }
            | TableFactor::Function { name, alias, args, with_ordinality, .. } => {
                let at = place(name_parts(name)[0]);
                let call = Call::new(name, args).at(at)?;
                let table = alias.as_ref().map_or(call.name, |alias| &alias.name.value);
                let column =
                    alias.as_ref().and_then(|alias| alias.columns.first()).map_or(table, |column| &column.name.value);
                let relation = self.table_function(&call, table, column, *with_ordinality).at(at)?;
                self.source(relation, Some(table), alias.as_ref())
            }
            TableFactor::Derived { lateral, subquery, alias, sample: None } => {
                self.level().clause = Clause::plain("FROM clause of their own query level");
                let hidden = if *lateral { Vec::new() } else { std::mem::take(&mut self.level().scope) };
                let relation = self.query(subquery).map_err(|error| suggest_lateral(error, &hidden))?;
                self.level().scope.extend(hidden);
                self.source(relation, None, alias.as_ref()).at(query_start(&subquery.body))
            }
            TableFactor::NestedJoin { table_with_joins, alias } => {
                let Source { plan, mut items } = self.joins(table_with_joins)?;
                if let Some(alias) = alias {
                    items.retain(|item| !item.joined);
                    rename(&mut items[0], alias)?;
                }
                Ok(Source { plan, items })
            }
            _ => Err(Error::unsupported("this kind of entry in FROM")),
        }
    }

    fn source(&self, relation: Relation, name: Option<&str>, alias: Option<&ast::TableAlias>) -> Result<Source> {
        let columns = relation.output.into_iter().map(|column| (column.name, self.columns.reference(column.id)));
        let mut item = Item { name: name.map(Into::into), columns: columns.collect(), ..Item::default() };
        alias.map_or(Ok(()), |alias| rename(&mut item, alias))?;
        Ok(Source { plan: relation.plan, items: vec![item] })
    }

    /// A WITH query, a view or a table.
    fn named(&mut self, parts: &[&ast::Ident], alias: Option<&ast::TableAlias>, only: bool) -> Result<Source> {
        let (catalog, name) = (self.context.catalog, parts[parts.len() - 1].value.as_str());
        let shown = alias.map_or(name, |alias| &alias.name.value);
        let schema = parts.len().checked_sub(2).map(|number| parts[number].value.as_str());
        if schema.is_none()
            && let Some(relation) = self.scan_cte(name, shown)?
        {
            return self.source(relation, Some(name), alias);
        }
        if matches!(schema, Some("pg_catalog" | "information_schema"))
            || (name.starts_with("pg_") && !catalog.has_relation(name))
        {
            return Err(Error::unsupported(format!("the system catalog \"{name}\"")));
        } else if let Some(schema) = schema.filter(|schema| *schema != "public" || parts.len() > 2) {
            bail!(UNDEFINED_TABLE, "relation \"{schema}.{name}\" does not exist");
        }
        self.reads.insert(name.into());
        if let Some(view) = catalog.views.get(name) {
            let relation = self.view(view)?;
            return self.source(relation, Some(name), alias);
        }
        let table = catalog.table(name)?;
        let Source { mut plan, mut items } = self.table(table, shown, None)?;
        if self.context.sql.as_bytes().windows(8).any(|word| word.eq_ignore_ascii_case(b"tableoid")) {
            plan = self.with_table_name(table, shown, plan, &mut items[0])?;
        }
        alias.map_or(Ok(()), |alias| rename(&mut items[0], alias))?;
        // A partitioned table has no rows of its own.
        let nothing = (only && table.partitioning.is_some()).then(|| Expr::boolean(false));
        Ok(Source { plan: tree::filter(plan, Vec::from_iter(nothing)), items })
    }

    pub(super) fn table_item(&mut self, table: &Table, alias: &str) -> Result<(Item, Vec<ColumnId>)> {
        let ids: Vec<_> =
            table.columns.iter().map(|column| self.column(&column.name, column.ty)).collect::<Result<_>>()?;
        let item = Item {
            name: Some(alias.into()),
            columns: table
                .columns
                .iter()
                .zip(&ids)
                .map(|(column, id)| (column.name.clone(), Expr::Column(*id, column.ty)))
                .collect(),
            primary_key: table
                .primary_key()
                .map_or(Vec::new(), |key| key.columns.iter().map(|column| ids[*column]).collect()),
            ..Item::default()
        };
        Ok((item, ids))
    }

    pub(super) fn table(&mut self, table: &Rc<Table>, alias: &str, row_id: Option<ColumnId>) -> Result<Source> {
        let catalog = self.context.catalog;
        for foreign in catalog.family(table).into_iter().filter(|member| member.foreign.is_some()) {
            check_served(foreign, catalog.backing(foreign), row_id.is_some())?;
        }
        let (item, columns) = self.table_item(table, alias)?;
        Ok(Source {
            plan: Logical::Scan { table: table.clone(), alias: alias.into(), columns, row_id },
            items: vec![item],
        })
    }

    /// Reads a table as the union of its partitions, each with its name in one more column.
    fn with_table_name(&mut self, table: &Rc<Table>, alias: &str, scan: Logical, item: &mut Item) -> Result<Logical> {
        let (Logical::Scan { mut columns, .. }, catalog) = (scan, self.context.catalog) else {
            return Err(Error::internal("a table is not read by a scan"));
        };
        let mut branches = Vec::new();
        for leaf in catalog.family(table).into_iter().filter(|member| member.partitioning.is_none()) {
            let ((_, ids), name) = (self.table_item(leaf, alias)?, self.column("tableoid", Type::Text)?);
            let columns = table.positions_in(leaf).into_iter().map(|position| ids[position]).chain([name]).collect();
            let scan = Logical::Scan { table: leaf.clone(), alias: alias.into(), columns: ids, row_id: None };
            branches.push(Branch { plan: tree::compute(scan, vec![(name, text(&quote_ident(&leaf.name)))]), columns });
        }
        let name = self.column("tableoid", Type::Text)?;
        item.table_name = Some(self.columns.reference(name));
        columns.push(name);
        Ok(if branches.is_empty() {
            Logical::Values { columns, rows: Vec::new() }
        } else {
            Logical::Union { columns, branches }
        })
    }

    /// A view sees nothing of the query that reads it, and its errors have no place in that query's text.
    fn view(&mut self, view: &View) -> Result<Relation> {
        let Statement::Query(query) = parse(&view.sql)? else { return Err(Error::internal("a view is not a query")) };
        let mut inner = Binder::new(Context { sql: &view.sql, parameters: &[], ..self.context })?;
        inner.columns = std::mem::take(&mut self.columns);
        (inner.next_column, inner.next_cte, inner.depth, inner.size) =
            (self.next_column, self.next_cte, self.depth, self.size);
        inner.grow(VIEW_SIZE + view.sql.len())?;
        let relation = inner.query(&query);
        (self.columns, self.next_column, self.next_cte, self.size) =
            (inner.columns, inner.next_column, inner.next_cte, inner.size);
        let Relation { plan, output } = relation.map_err(|mut error| {
            error.position = None;
            error
        })?;
        let ids: Vec<_> = output.iter().map(|column| column.id).collect();
        Ok(Relation::new(plan, view.columns.iter().map(|(name, _)| name.clone()), &ids))
    }
}

/// A shard sends columns as they are stored, and UPDATE and DELETE read the served table's rows in place.
fn check_served(foreign: &Table, served: &Table, in_place: bool) -> Result<()> {
    let (name, served_name) = (&foreign.name, &served.name);
    let same_order = served.partitioning.is_none()
        && foreign.columns.iter().map(|column| &column.name).eq(served.columns.iter().map(|column| &column.name));
    if in_place && !same_order {
        let feature = format!(
            "changing rows through \"{name}\", whose columns or partitions differ from those of \"{served_name}\","
        );
        return Err(Error::unsupported(feature));
    }
    let stored_as = |ty: Type| if let Type::Varchar(_) = ty { Type::Text } else { ty.base() };
    for column in foreign.columns.iter().filter(|_| name != served_name) {
        let theirs = served.position(column.remote_name()).map(|position| served.columns[position].ty);
        if let Some(theirs) = theirs.filter(|theirs| stored_as(*theirs) != stored_as(column.ty)) {
            let (column, ours) = (&column.name, column.ty);
            bail!(
                DATATYPE_MISMATCH,
                "column \"{column}\" is of type {ours} in \"{name}\" but of type {theirs} in \"{served_name}\""
            );
        }
    }
    Ok(())
}

fn rename(item: &mut Item, alias: &ast::TableAlias) -> Result<()> {
    let (name, available, specified) = (&alias.name.value, item.columns.len(), alias.columns.len());
    if specified > available {
        let message = format!("table \"{name}\" has {available} columns available but {specified} columns specified");
        return fail(SqlState::INVALID_COLUMN_REFERENCE, place(&alias.name), message);
    } else if alias.columns.iter().any(|column| column.data_type.is_some()) {
        return refuse(place(&alias.name), "an alias with column types");
    }
    item.name = Some(name.clone());
    item.columns.iter_mut().zip(&alias.columns).for_each(|(column, alias)| column.0.clone_from(&alias.name.value));
    Ok(())
}
