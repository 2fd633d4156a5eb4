//! What a shard's session does with the SQL that it is sent, besides running it.

use fanin_syntax::ast::{Definition, Statement};

use super::Session;
use crate::bail;
use crate::catalog::{Engine, Index, Settings, Table};
use crate::expr::{Environment, Expr};
use crate::model::Estimate;
use crate::plan::logical::{Op, Query};
use crate::planner;
use crate::runtime::Work;
use crate::sql::{Connection, Context, Parameter, ddl};
use crate::types::{Result, Type, Value};

impl Session {
    pub(super) fn bind_remote(&self, sql: &str, parameters: &[(Value, Type)]) -> Result<Query> {
        let Statement::Query(query) = fanin_syntax::parse(sql)? else {
            bail!(SYNTAX_ERROR, "a cursor can only hold a query")
        };
        let known = |(value, ty): &(Value, Type)| Parameter::Known(Expr::Literal(value.clone(), *ty));
        let parameters: Vec<_> = parameters.iter().map(known).collect();
        let has_row_ids = fanin_syntax::lexer::tokens(sql).any(|(_, word)| word == "ctid");
        let connection = &Connection { has_row_ids, ..self.configuration.connection.clone() };
        Ok(Context { connection, ..self.context(&parameters) }.bind(&query)?.query)
    }

    /// The first line of PostgreSQL's EXPLAIN. That counts on workers, though the cursor will get none.
    pub(crate) fn estimate(&self, sql: &str) -> Result<Estimate> {
        self.executor.pacer().charge(Work::Statement, 1);
        let settings = Settings { engine: Engine::Postgres, ..self.settings().clone() };
        let planned = planner::plan(self.bind_remote(sql, &[])?, self.catalog(), &settings, self.host.wall_time())?;
        self.executor.charge_planning(&planned);
        Ok(planned.root.estimate)
    }

    /// The index that a CREATE INDEX describes. Its name is that whole text, so that it takes no table's name.
    pub(crate) fn bind_index(&self, table: &Table, sql: &str) -> Result<Index> {
        let statement = fanin_syntax::parse(sql)?;
        let Statement::Define(definition) = &statement else { return Err(crate::wire::corrupt()) };
        let Definition::CreateIndex(index) = definition else { return Err(crate::wire::corrupt()) };
        let keys = index.keys.iter().map(|key| ddl::index_key(self.context(&[]), table, key));
        let keys = keys.collect::<Result<Vec<_>>>()?;
        keys.iter().try_for_each(|key| key.ty().check_comparable("ordering"))?;
        let predicate = index.predicate.as_ref().map(|it| ddl::index_predicate(self.context(&[]), table, it));
        let predicate = predicate.transpose()?;
        Ok(Index { name: sql.into(), keys, predicate, is_btree: true, unique: index.unique, ..Index::default() })
    }
}

/// PostgreSQL plans a cursor for reading a tenth of its rows (`cursor_tuple_fraction`). It takes a LIMIT whose count
/// it does not know to mean the same, so this adds one whose count turns out to be NULL.
pub fn as_cursor(mut query: Query, environment: &Environment) -> Query {
    let count = query.columns.add(planner::CURSOR_COUNT, Type::Int8);
    environment.set(count, Ok(Value::Null));
    query.parameters.push(count);
    let limit = Some(query.columns.reference(count));
    query.root.update(|root| root.under(Op::Limit { limit, offset: None }));
    query
}
