//! How evenly a column would spread its table's rows.

use std::collections::BTreeMap;

use crate::database::query;
use crate::schema::{Column, Schema};
use crate::{Database, Result, sql};

#[derive(Clone, Default)]
pub struct Spread {
    /// Zero if each row has its own.
    values: f64,
    /// The commonest, as SQL writes them, with their shares of the rows.
    pub largest: Vec<(String, f64)>,
}

impl Spread {
    /// The share of the rows that the fullest shard is likely to get.
    pub fn fullest(&self, shards: f64) -> f64 {
        let largest = self.largest.first().map_or(0.0, |(_, share)| *share);
        let by_count = if self.values > 0.0 { (self.values / shards).ceil() / self.values } else { 0.0 };
        by_count.max(largest + (1.0 - largest) / shards)
    }

    /// Whether every shard could get some rows.
    pub fn reaches(&self, shards: f64) -> bool {
        self.values == 0.0 || self.values >= shards
    }
}

#[derive(Default)]
pub struct Spreads(BTreeMap<Column, Spread>);

impl Spreads {
    pub fn of(&self, column: Column) -> &Spread {
        static EVEN: Spread = Spread { values: 0.0, largest: Vec::new() };
        self.0.get(&column).unwrap_or(&EVEN)
    }

    pub async fn count(&mut self, database: &mut impl Database, schema: &Schema, column: Column) -> Result<()> {
        if self.0.contains_key(&column) || schema.unique_keys(column.table).any(|key| key == [column]) {
            return Ok(());
        }
        let (name, table) = (&schema.summary(column).sql, &schema.tables[column.table].sql);
        let counts = "count(*) / sum(count(*)) OVER (), count(*) OVER ()";
        let rows =
            query(database, &format!("SELECT {name}, {counts} FROM {table} GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 3"))
                .await?;
        let number = |value: &Option<String>| value.as_ref().and_then(|value| value.parse().ok()).unwrap_or(0.0);
        let largest = rows.iter().map(|row| (sql::literal(row[0].as_deref(), schema.sort(column)), number(&row[1])));
        self.0.insert(
            column,
            Spread { values: rows.first().map_or(0.0, |row| number(&row[2])), largest: largest.collect() },
        );
        Ok(())
    }
}
