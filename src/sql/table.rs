//! Reads a table: by itself, with the tables that inherit from it, a partition at a time, or only a sample of it.

use std::rc::Rc;

use fanin_syntax::Span;
use fanin_syntax::ast::Sample;

use super::expr::{argument_of, integer, text};
use super::from::Source;
use super::scope::Item;
use super::{Binder, Clause};
use crate::bail;
use crate::catalog::{Relation, Table, move_columns};
use crate::expr::{ColumnId, Expr, operator, quote_ident, syntax_call};
use crate::plan::logical::{Combination, Node, Op, TableScan};
use crate::types::{Error, Result, Type};

/// How many neighbouring rows TABLESAMPLE SYSTEM takes or leaves together, as PostgreSQL does a page.
const BLOCK_ROWS: usize = 64;

impl<'a> Binder<'a> {
    pub(super) fn table_item(&mut self, table: &Table, alias: &str) -> Result<(Item, Vec<ColumnId>)> {
        let (mut ids, mut columns) = (Vec::new(), Vec::new());
        for column in &table.columns {
            let id = self.column(&column.name, column.ty)?;
            if let Some(name) = &column.collation {
                self.collations.insert(id, name.clone());
            }
            if let Some(domain) = column.domain {
                self.domains.insert(id, domain);
            }
            columns.push((column.name.clone(), column.refusal().cloned().unwrap_or(Expr::Column(id, column.ty))));
            ids.push(id);
        }
        let positions: Vec<_> = ids.iter().map(|id| id.0 as usize).collect();
        for (column, (_, value)) in table.columns.iter().zip(&mut columns).filter(|_| table.foreign.is_some()) {
            if let Some(formula) = column.default.as_ref().filter(|_| column.is_virtual && column.generation.is_some())
            {
                *value = move_columns(formula, &positions);
            }
        }
        let item = Item {
            name: Some(alias.into()),
            schema: (alias == table.name).then(|| table.schema.clone()),
            columns,
            primary_key: table
                .primary_key()
                .and_then(|key| key.columns())
                .unwrap_or_default()
                .iter()
                .map(|column| ids[*column])
                .collect(),
            table: Some(table.name.clone()),
            stored: ids.clone(),
            ..Item::default()
        };
        Ok((item, ids))
    }

    /// A plain scan of a table and its partitions.
    pub(super) fn table(&mut self, table: &Rc<Table>, alias: &str, row_id: Option<ColumnId>) -> Result<Source> {
        let catalog = self.context.catalog;
        for member in catalog.family(table) {
            member.refusal.clone().map_or(Ok(()), Err)?;
            let Some(foreign) = &member.foreign else { continue };
            check_served(member, catalog.backing(member), row_id.is_some())?;
            if matches!(catalog.relation(&foreign.remote_schema, &foreign.remote_name), Some(Relation::View(_)))
                && catalog.server(&foreign.server)?.points_back()
            {
                return Err(Error::unsupported(format!("the foreign table \"{}\", which serves a view,", member.name)));
            }
        }
        let (item, columns) = self.table_item(table, alias)?;
        Ok(Source { plan: Node::leaf(Op::Scan(TableScan::new(table, alias, columns, row_id))), items: vec![item] })
    }

    pub(super) fn read_table(
        &mut self,
        table: &'a Rc<Table>,
        alias: &str,
        only: bool,
        sample: Option<&Sample>,
        span: Span,
    ) -> Result<Source> {
        let (catalog, mut members) = (self.context.catalog, vec![table]);
        for next in 0.. {
            let Some(member) = members.get(next).filter(|_| !only) else { break };
            let heirs: Vec<_> =
                catalog.heirs(member.id).filter(|heir| members.iter().all(|known| known.id != heir.id)).collect();
            members.extend(heirs);
        }
        let sample = sample.map(|sample| self.sampling(sample)).transpose()?;
        let Source { plan, items } = match members.len() > 1 || self.offered.tableoid {
            true => self.union_of(table, members, alias, sample.as_ref(), span)?,
            false => self.scan(table, alias, sample.as_ref(), span)?,
        };
        // A partitioned table has no rows of its own.
        let nothing = (only && table.partitioning.is_some()).then(|| Expr::boolean(false));
        Ok(Source { plan: plan.filter(Vec::from_iter(nothing)), items })
    }

    fn scan(&mut self, table: &Rc<Table>, alias: &str, sample: Option<&Sampling>, span: Span) -> Result<Source> {
        if sample.is_some() && self.context.catalog.reads_a_shard(table) {
            return Err(Error::unsupported("TABLESAMPLE on a foreign table"));
        }
        let shows_row_id = self.context.connection.has_row_ids && table.position("ctid").is_none();
        let row_id = (sample.is_some() || shows_row_id).then(|| self.column("ctid", Type::Int8)).transpose()?;
        let Source { plan, mut items } = self.table(table, alias, row_id)?;
        items[0]
            .columns
            .extend(row_id.filter(|_| shows_row_id).map(|id| ("ctid".into(), Expr::Column(id, Type::Int8))));
        let test = sample.zip(row_id).map(|(sample, id)| {
            let unit = operator("/", vec![self.columns.reference(id), integer(sample.rows_together)])?;
            Ok::<_, Error>(syntax_call("SAMPLE", vec![unit, sample.percent.clone(), sample.seed.clone()], Type::Bool))
        });
        Ok(Source { plan: self.written(plan, [span]).filter(Vec::from_iter(test.transpose()?)), items })
    }

    fn sampling(&mut self, Sample { method, percent, seed }: &Sample) -> Result<Sampling> {
        let rows_together = match method.text.as_str() {
            "bernoulli" => 1,
            "system" => BLOCK_ROWS,
            other => bail!(UNDEFINED_OBJECT, "tablesample method {other} does not exist"),
        };
        self.level().clause = Clause::standalone("TABLESAMPLE");
        let seed = match seed {
            Some(seed) => argument_of("REPEATABLE", self.expr(seed)?, Type::Float8)?,
            None => syntax_call("STATEMENT SEED", Vec::new(), Type::Float8),
        };
        Ok(Sampling { rows_together, percent: argument_of("TABLESAMPLE", self.expr(percent)?, Type::Float4)?, seed })
    }

    /// Reads each table that has rows by itself, with its name in one more column.
    fn union_of(
        &mut self,
        table: &Table,
        members: Vec<&'a Rc<Table>>,
        alias: &str,
        sample: Option<&Sampling>,
        span: Span,
    ) -> Result<Source> {
        let (catalog, mut branches) = (self.context.catalog, Vec::new());
        for leaf in
            members.iter().flat_map(|member| catalog.family(member)).filter(|member| member.partitioning.is_none())
        {
            let (Source { plan, items }, name) =
                (self.scan(leaf, alias, sample, span)?, self.column("tableoid", Type::Text)?);
            let values = table.positions_in(leaf).into_iter().map(|position| items[0].stored[position]).chain([name]);
            branches.push((
                plan.compute(vec![(name, self.table_label(leaf))]),
                values.map(|id| self.columns.reference(id)).collect(),
            ));
        }
        let ((mut item, mut columns), name) = (self.table_item(table, alias)?, self.column("tableoid", Type::Text)?);
        item.table_name = Some(self.columns.reference(name));
        // A key says nothing of the rows of the tables that inherit.
        item.primary_key.retain(|_| members.len() == 1);
        columns.push(name);
        let plan = if branches.is_empty() {
            Node::leaf(Op::Values { columns, rows: Vec::new() })
        } else {
            Node::combine(Combination::UnionAll, columns, branches)
        };
        Ok(Source { plan, items: vec![item] })
    }

    /// A table's name, with its schema if the search path would not find it.
    pub(super) fn table_label(&self, table: &Table) -> Expr {
        let is_on_path = self.context.search_path.contains(&table.schema)
            || table.schema == self.context.connection.temporary_schema;
        text(&if is_on_path { quote_ident(&table.name) } else { table.reference().to_string() })
    }
}

struct Sampling {
    rows_together: usize,
    percent: Expr,
    seed: Expr,
}

/// A shard sends columns as they are stored, and UPDATE and DELETE read the served table's rows in place.
pub fn check_served(foreign: &Table, served: &Table, in_place: bool) -> Result<()> {
    let (name, served_name) = (&foreign.name, &served.name);
    let same_order = served.partitioning.is_none()
        && foreign
            .columns
            .iter()
            .map(|column| column.remote_name())
            .eq(served.columns.iter().map(|column| column.remote_name()));
    if in_place && !same_order {
        let feature = format!(
            "changing rows through \"{name}\", whose columns or partitions differ from those of \"{served_name}\","
        );
        return Err(Error::unsupported(feature));
    }
    let stored_as = |ty: Type| if let Type::Varchar(_) = ty { Type::Text } else { ty.base() };
    for column in foreign.columns.iter().filter(|_| foreign.id != served.id) {
        let theirs = served.remote_position(column.remote_name()).map(|position| served.columns[position].ty);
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
