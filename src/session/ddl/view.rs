//! Views and materialized views, and CREATE TABLE AS.

use std::rc::Rc;

use fanin_syntax::ast::{self, CreateTable, CreateView, Name, QualifiedName};

use super::Definer;
use super::create::check_columns;
use crate::bail;
use crate::catalog::{Catalog, ObjectId, Relation, Table, View};
use crate::plan::logical::Query;
use crate::session::query::Source;
use crate::session::task::Task;
use crate::sql::BoundQuery;
use crate::storage::Heap;
use crate::types::{Error, Result, SqlState, Type, Value};

/// Gives a query's first columns the names that the statement lists.
fn rename_fields(mut fields: Vec<(String, Type)>, names: &[Name]) -> Result<Vec<(String, Type)>> {
    if let Some(extra) = names.get(fields.len()) {
        return Err(Error::new(SqlState::SYNTAX_ERROR, "too many column names were specified").at(extra.span));
    }
    fields.iter_mut().zip(names).for_each(|(field, name)| field.0.clone_from(&name.text));
    check_columns(fields.iter().map(|(name, _)| name).collect()).map(|()| fields)
}

fn unpopulated(name: &str) -> Error {
    Error::new(
        SqlState::OBJECT_NOT_IN_PREREQUISITE_STATE,
        format!("materialized view \"{name}\" has not been populated"),
    )
    .with_hint("Use the REFRESH MATERIALIZED VIEW command.")
}

impl Definer<'_> {
    /// A view whose query needs something that fanin lacks is kept, with the reason. It has no schema yet.
    fn new_view(
        &mut self,
        name: &str,
        names: &[Name],
        query: &Rc<ast::Query>,
        refusal: Option<&fanin_syntax::Error>,
    ) -> Result<View> {
        let context = self.context();
        let mut view = View {
            id: self.catalog.new_id(),
            schema: String::new(),
            name: name.into(),
            query: query.clone(),
            columns: Vec::new(),
            reads: Default::default(),
            search_path: context.search_path.to_vec(),
            formats: context.formats.clone(),
            check_option: None,
            is_barrier: false,
            unmodelled: Vec::new(),
            refusal: None,
        };
        match self
            .leniently(refusal.map_or_else(|| context.bind(query), |error| Err(Box::new(error.clone()).into())))?
        {
            Ok(bound) => (view.columns, view.reads) = (rename_fields(bound.fields, names)?, bound.reads),
            Err(reason) => {
                self.keep(format!("view {name}"));
                view.refusal = Some(Error::unsupported(format!("view \"{name}\", in which {},", reason.message)));
            }
        }
        Ok(view)
    }

    pub(super) fn create_view(&mut self, written: &CreateView) -> Result<()> {
        let name = &written.name.text;
        let view = self.new_view(name, &written.columns, &written.query, written.refusal.as_deref())?;
        let temporary = self.context().connection.temporary_schema.clone();
        let is_temporary = |(id, _): &(ObjectId, usize)| {
            self.catalog.relation_by_id(*id).is_some_and(|read| read.schema() == temporary)
        };
        let schema = match written.name.schema.is_none() && view.reads.values().any(is_temporary) {
            true => temporary,
            false => self.schema_for(&written.name)?,
        };
        let (id, unmodelled) = match self.catalog.relation(&schema, name) {
            Some(Relation::View(old)) if written.replace => {
                let is_read = |id: &ObjectId| view.reads.values().any(|(read, _)| read == id);
                let is_kept =
                    |(old, new): (&(String, Type), &(String, Type))| old.0 == new.0 && old.1.base() == new.1.base();
                if view.refusal.is_none()
                    && old.columns.iter().zip(&view.columns).filter(|pair| is_kept(*pair)).count() < old.columns.len()
                    && !self.is_restoring()
                {
                    bail!(
                        INVALID_TABLE_DEFINITION,
                        "cannot drop, rename or change the type of a column of view \"{name}\""
                    );
                } else if is_read(&old.id) || self.dependent_views(&[old.id]).iter().any(is_read) {
                    bail!(INVALID_OBJECT_DEFINITION, "view \"{name}\" would read itself");
                }
                (old.id, old.unmodelled.clone())
            }
            _ => self.is_taken(&schema, name, false).map(|_| (view.id, Vec::new()))?,
        };
        let barrier = written.security_barrier.as_deref().unwrap_or("false");
        let Ok(Value::Bool(is_barrier)) = Value::parse(barrier, Type::Bool) else {
            bail!(INVALID_PARAMETER_VALUE, "invalid value for boolean option \"security_barrier\": {barrier}");
        };
        self.catalog.set_view(View { id, schema, unmodelled, is_barrier, check_option: written.check_option, ..view });
        Ok(())
    }
}

impl Task<'_> {
    pub(in crate::session) async fn create_table_as(
        &mut self,
        table: &CreateTable,
        names: &[Name],
        query: &ast::Query,
        with_data: bool,
    ) -> Result<()> {
        let BoundQuery { query, fields, .. } = self.bind(Source::default(), query)?;
        let written = match self.writer.take() {
            Some(writer) => Some(writer.finish().await?),
            None => None,
        };
        let mut definer = self.definer();
        definer.catalog = written.unwrap_or(definer.catalog);
        let Some(schema) = definer.place_for(&table.name, table.if_not_exists)? else { return Ok(()) };
        let id = definer.catalog.new_id();
        definer.add_table(Table {
            on_commit: table.on_commit,
            ..Table::new(id, &schema, &table.name.text, &rename_fields(fields, names)?)
        })?;
        definer.set_parameters(id, &table.parameters, true)?;
        let catalog = definer.catalog;
        self.fill(catalog, id, with_data.then_some(query)).await
    }

    pub(in crate::session) async fn create_materialized_view(
        &mut self,
        table: &CreateTable,
        names: &[Name],
        query: &Rc<ast::Query>,
        with_data: bool,
        refusal: Option<&fanin_syntax::Error>,
    ) -> Result<()> {
        let mut definer = self.definer();
        let Some(schema) = definer.place_for(&table.name, table.if_not_exists)? else { return Ok(()) };
        let view = definer.new_view(&table.name.text, names, query, refusal)?;
        let (id, empty) = (view.id, Table::new(view.id, &schema, &view.name, &view.columns));
        definer.add_table(Table { view: Some(Rc::new(view)), ..empty })?;
        let catalog = definer.catalog;
        self.populate(catalog, id, with_data).await
    }

    pub(in crate::session) async fn refresh(&mut self, name: &QualifiedName, with_data: bool) -> Result<()> {
        self.populate(self.session.catalog().clone(), self.session.context(&[]).table(name)?.id, with_data).await
    }

    async fn populate(&mut self, mut catalog: Catalog, id: ObjectId, with_data: bool) -> Result<()> {
        let table = catalog.table(id)?.clone();
        let Some(view) = &table.view else { bail!(WRONG_OBJECT_TYPE, "\"{}\" is not a materialized view", table.name) };
        let (query, refusal) = match with_data.then(|| self.session.context(&[]).bind_view(view)) {
            None => (None, Some(view.refusal.clone().unwrap_or(unpopulated(&table.name)))),
            Some(Err(error)) if error.is_lacking() && self.session.configuration.connection.is_restoring => {
                (None, Some(error))
            }
            Some(bound) => (Some(bound?.query), None),
        };
        catalog.update(id, |table| (table.heap, table.refusal) = (Heap::default(), refusal))?;
        self.fill(catalog, id, query).await
    }

    async fn fill(&mut self, catalog: Catalog, id: ObjectId, query: Option<Query>) -> Result<()> {
        let mut writer = self.new_writer(catalog);
        writer.aim(id, &[])?;
        if let Some(query) = query {
            self.open(Source::default(), query, None).await?;
        }
        while let Some(batch) = self.next().await? {
            writer.insert(&batch)?;
            self.record.row_count += batch.rows as u64;
        }
        self.load_shards_and_keep(writer.finish().await?).await
    }
}
