//! Where each table lives, and the statements that put it there.

use fanin_model::TableSummary;
use fanin_syntax::lexer::{Kind, tokens};
use fanin_syntax::quote_literal;

use crate::schema::{Column, Schema};
use crate::{Cluster, Protocol};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    Local,
    Reference,
    Hashed(Column),
    Ranged(Column),
}

impl Place {
    pub fn key(self) -> Option<Column> {
        if let Place::Hashed(key) | Place::Ranged(key) = self { Some(key) } else { None }
    }

    /// As the engine lists a table that is laid out. It does not tell ranges from hashes.
    pub fn of(summary: &TableSummary, table: usize, schema: &Schema) -> Place {
        match (summary.distribution.as_deref(), summary.key.as_ref().and_then(|key| schema.column(table, key))) {
            (Some("sharded"), Some(key)) => Place::Hashed(key),
            (Some(_), _) => Place::Reference,
            (None, _) => Place::Local,
        }
    }
}

#[derive(Clone, Default)]
pub struct Candidate {
    pub name: String,
    /// One for each table of the schema.
    pub places: Vec<Place>,
    /// The tables that it is named after, which share a kind of key.
    pub core: Vec<usize>,
    /// A value of that key that has the last server to itself, as SQL writes it.
    pub isolated: Option<String>,
    /// The user's own statements, which then decide the places.
    pub written: Vec<String>,
}

impl Candidate {
    pub fn one_machine(schema: &Schema) -> Candidate {
        Candidate {
            name: "One machine".into(),
            places: vec![Place::Local; schema.tables.len()],
            ..Candidate::default()
        }
    }

    pub fn is_sharded(&self) -> bool {
        !self.written.is_empty() || self.places.iter().any(|place| *place != Place::Local)
    }

    /// Each on a line, for a cluster of `shards` servers.
    pub fn sql(&self, schema: &Schema, cluster: &Cluster, shards: u32) -> String {
        if !self.is_sharded() {
            return String::new();
        }
        let mut statements = self.calls(schema, cluster, shards);
        statements.push(format!("SET fanin.protocol = {}", cluster.protocol.name()));
        if cluster.protocol == Protocol::Postgres {
            statements.extend(["join", "aggregate"].map(|what| format!("SET enable_partitionwise_{what} = on")));
        }
        // No shard sees a deadlock that spans two of them.
        statements.push("SET lock_timeout = '1s'".into());
        statements.iter().map(|statement| format!("{statement};\n")).collect()
    }

    pub fn calls(&self, schema: &Schema, cluster: &Cluster, shards: u32) -> Vec<String> {
        let servers = |count| format!("SELECT create_servers({count}, rtt => {})", quote_literal(&cluster.rtt));
        if !self.written.is_empty() {
            let more = i64::from(shards) - i64::from(cluster.shards);
            return with_more_servers(&self.written, more)
                .unwrap_or_else(|| [&[servers(shards)], &self.written[..]].concat());
        }
        let name = |table: usize| quote_literal(&schema.tables[table].sql);
        let mut calls = vec![servers(shards - u32::from(self.isolated.is_some()))];
        let (core, others): (Vec<_>, _) =
            parents_first(schema).into_iter().partition(|table| self.core.contains(table));
        for (number, &table) in core.iter().chain(&others).enumerate() {
            let is_partner = |other: &&usize| match (self.places[**other], self.places[table]) {
                (Place::Hashed(a), Place::Hashed(b)) | (Place::Ranged(a), Place::Ranged(b)) => {
                    schema.have_one_type(a, b)
                }
                _ => false,
            };
            // Tables that are hashed over as many servers are co-located without being told.
            let is_special = self.isolated.is_some() || matches!(self.places[table], Place::Ranged(_));
            let partner = core
                .get(..number)
                .filter(|_| is_special && number < core.len())
                .and_then(|it| it.iter().find(is_partner));
            let more = match (partner, self.places[table]) {
                (Some(partner), _) => format!(", colocate_with => {}", name(*partner)),
                (None, Place::Ranged(_)) => ", 'range'".into(),
                _ => String::new(),
            };
            match self.places[table] {
                Place::Local => {}
                Place::Reference => calls.push(format!("SELECT create_reference_table({})", name(table))),
                Place::Hashed(key) | Place::Ranged(key) => {
                    let key = quote_literal(&schema.summary(key).name);
                    calls.push(format!("SELECT create_distributed_table({}, {key}{more})", name(table)));
                }
            }
            if let Some(value) = self.isolated.as_ref().filter(|_| number == 0) {
                calls.extend([servers(1), format!("SELECT isolate_tenant_to_new_shard({}, {value})", name(table))]);
            }
        }
        calls
    }
}

/// The statements, with a change to the count of their first `create_servers`. `None` if they have no such call.
fn with_more_servers(statements: &[String], more: i64) -> Option<Vec<String>> {
    let at =
        statements.iter().position(|it| tokens(it).any(|(_, word)| word.eq_ignore_ascii_case("create_servers")))?;
    let mut statements = statements.to_vec();
    let first = tokens(&statements[at]).find(|(token, _)| token.kind == Kind::Number);
    if let Some((range, count)) = first.and_then(|(token, text)| Some((token.span.range(), text.parse::<i64>().ok()?)))
    {
        statements[at].replace_range(range, &(count + more).max(1).to_string());
    }
    Some(statements)
}

/// Every table after those that it refers to, unless they refer to it in turn. Citus demands that order.
pub fn parents_first(schema: &Schema) -> Vec<usize> {
    let parents = |table| schema.foreign_keys(table).flatten().map(|(_, its)| its.table).collect::<Vec<_>>();
    let mut waiting: Vec<_> = (0..schema.tables.len()).map(|table| (table, parents(table))).collect();
    let mut order = Vec::new();
    while !waiting.is_empty() {
        let is_ready =
            |(table, parents): &(usize, Vec<usize>)| parents.iter().all(|it| it == table || order.contains(it));
        order.push(waiting.remove(waiting.iter().position(is_ready).unwrap_or(0)).0);
    }
    order
}
