//! What a layout does to the data: where it lies, and which constraints no machine can check any more.

use std::collections::BTreeMap;

use fanin_model::TableSummary;
use fanin_model::workload::Workload;

use crate::advice::{Constraint, Kind, LargeKey, Placement, Skew};
use crate::layout::Place;
use crate::schema::Schema;
use crate::search::spread::Spreads;

/// A key is named if it has this much of a server's fair share.
const LARGE_KEY: f64 = 0.5;
const MOST_KEYS: usize = 3;

pub fn placements(schema: &Schema, places: &[Place]) -> BTreeMap<String, Placement> {
    let placement = |place: &Place| {
        let kind = if *place == Place::Reference { Kind::Reference } else { Kind::Local };
        let key = place.key().map(|key| schema.summary(key).name.clone());
        Placement { kind: if key.is_some() { Kind::Distributed } else { kind }, key }
    };
    let tables = schema.tables.iter().zip(places).filter(|(table, _)| table.kind != "view");
    tables.map(|(table, place)| (table.sql.clone(), placement(place))).collect()
}

/// `after` is the engine's list of the tables once they are laid out.
pub fn lost_constraints(schema: &Schema, after: &[TableSummary]) -> Vec<Constraint> {
    let mut lost = Vec::new();
    for (table, now) in
        schema.tables.iter().filter_map(|table| Some((table, after.iter().find(|now| now.sql == table.sql)?)))
    {
        for key in table.keys.iter().filter(|key| !now.keys.contains(key)).cloned() {
            lost.push(Constraint { table: table.sql.clone(), name: key.name, kind: key.kind, columns: key.columns });
        }
    }
    lost
}

pub fn skew(
    schema: &Schema,
    places: &[Place],
    spreads: &Spreads,
    after: &[TableSummary],
    workload: &Workload,
) -> Option<Skew> {
    let servers = workload.machines.get(1..).filter(|servers| !servers.is_empty())?;
    let bytes = |server: &str| -> f64 {
        after
            .iter()
            .filter(|table| table.server.as_deref() == Some(server))
            .map(|table| table.bytes as f64 * table.growth)
            .sum()
    };
    let mut sharded: Vec<_> = places.iter().filter_map(|place| place.key()).collect();
    sharded.sort_by(|a, b| schema.bytes(b.table).total_cmp(&schema.bytes(a.table)));
    let (total, mut keys) = (sharded.iter().map(|key| schema.bytes(key.table)).sum::<f64>(), Vec::<LargeKey>::new());
    for key in sharded.into_iter().filter(|key| schema.bytes(key.table) >= 0.05 * total) {
        for (value, share) in
            spreads.of(key).largest.iter().filter(|(_, share)| share * servers.len() as f64 >= LARGE_KEY)
        {
            let (table, column) = (schema.tables[key.table].sql.clone(), schema.summary(key).sql.clone());
            if keys.len() < MOST_KEYS && keys.iter().all(|known| known.value != *value) {
                keys.push(LargeKey { table, column, value: value.clone(), share: *share });
            }
        }
    }
    let data = most_over_mean(servers.iter().map(|server| bytes(&server.name)).collect());
    Some(Skew { data, work: most_over_mean(servers.iter().map(|server| server.busy).collect()), keys })
}

fn most_over_mean(amounts: Vec<f64>) -> f64 {
    let total: f64 = amounts.iter().sum();
    if total > 0.0 { amounts.iter().copied().fold(0.0, f64::max) * amounts.len() as f64 / total } else { 1.0 }
}
