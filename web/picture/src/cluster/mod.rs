//! The cluster map: what each machine holds. Nothing here touches the DOM.

pub mod drawing;
pub mod traffic;

use fanin_model::{ServerSummary, TableSummary};

use crate::format::{bytes, count, counted, excerpt};

pub const COORDINATOR: &str = "coordinator";
const MOST_KEYS: usize = 3;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Machine {
    pub name: String,
    /// `None` for the coordinator, and for a real server.
    pub server: Option<ServerSummary>,
    /// The largest first.
    pub holdings: Vec<Holding>,
}

/// The part of one table that is on one machine.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Holding {
    pub table: String,
    pub is_copy: bool,
    /// `None` on a real server.
    pub rows: Option<u64>,
    pub bytes: u64,
    pub key: String,
    /// The values of the key that have the most rows, by the statistics.
    pub largest: Vec<(String, u64)>,
}

impl Machine {
    pub fn rows(&self) -> u64 {
        self.holdings.iter().filter_map(|holding| holding.rows).sum()
    }

    /// The value of its `fail` option.
    pub fn fault(&self) -> Option<&str> {
        let (_, fault) = self.server.as_ref()?.options.iter().find(|(name, _)| name == "fail")?;
        Some(fault.as_str()).filter(|fault| !matches!(*fault, "" | "off"))
    }

    pub fn size(&self) -> String {
        let rows = self.holdings.iter().map(|holding| holding.rows).sum();
        size(rows, self.holdings.iter().map(|holding| holding.bytes).sum())
    }
}

impl Holding {
    pub fn size(&self) -> String {
        size(self.rows, self.bytes)
    }

    /// `Largest by tenant: 7 (4,000 rows), 9 (120)`.
    pub fn keys(&self) -> Option<String> {
        let key = |(at, (value, rows)): (usize, &(String, u64))| {
            format!("{}\u{a0}({})", excerpt(value, 20), if at == 0 { counted(*rows, "row") } else { count(*rows) })
        };
        let keys: Vec<_> = self.largest.iter().enumerate().map(key).collect();
        (!keys.is_empty()).then(|| format!("Largest by {}: {}", self.key, keys.join(", ")))
    }
}

pub fn size(rows: Option<u64>, size: u64) -> String {
    match (rows, size) {
        (None, _) => "not counted".to_owned(),
        (Some(rows), 0) => counted(rows, "row"),
        (Some(rows), _) => format!("{} · {}", counted(rows, "row"), bytes(size)),
    }
}

/// A table, and its partitions at any depth.
pub fn family(tables: &[TableSummary], at: usize) -> &[TableSummary] {
    &tables[at..=at + tables[at + 1..].iter().take_while(|table| table.depth > tables[at].depth).count()]
}

/// The coordinator, the simulated servers, and then the real ones that have tables.
pub fn machines(tables: &[TableSummary], servers: &[ServerSummary]) -> Vec<Machine> {
    let named = |name: &str, server| Machine { name: name.to_owned(), server, holdings: Vec::new() };
    let mut machines = vec![named(COORDINATOR, None)];
    machines.extend(servers.iter().map(|server| named(&server.name, Some(server.clone()))));
    for (at, table) in tables.iter().enumerate().filter(|(_, table)| table.depth == 0 && table.kind != "view") {
        for leaf in family(tables, at).iter().filter(|leaf| leaf.kind != "partitioned table") {
            let home = leaf.server.as_ref().map_or(0, |name| {
                1 + machines[1..].iter().position(|machine| machine.name == *name).unwrap_or_else(|| {
                    machines.push(named(name, None));
                    machines.len() - 2
                })
            });
            add(&mut machines[home], table, leaf, false);
        }
        if table.distribution.as_deref() == Some("reference") {
            machines[1..=servers.len()].iter_mut().for_each(|machine| add(machine, table, table, true));
        }
    }
    for machine in &mut machines {
        machine.holdings.sort_by_key(|holding| std::cmp::Reverse(holding.bytes));
    }
    machines
}

fn add(machine: &mut Machine, table: &TableSummary, leaf: &TableSummary, is_copy: bool) {
    let mut holding = machine.holdings.pop_if(|last| last.table == table.sql).unwrap_or_else(|| {
        let key = leaf.key.clone().unwrap_or_default();
        Holding { table: table.sql.clone(), is_copy, rows: Some(0), key, ..Holding::default() }
    });
    holding.rows = holding.rows.zip(leaf.row_count).map(|(held, more)| held + more);
    holding.bytes += leaf.bytes;
    for (value, share) in leaf.common_keys.iter().filter(|_| leaf.key.as_ref() == Some(&holding.key)) {
        let rows = (share * leaf.row_count.unwrap_or(0) as f64).round() as u64;
        let known = holding.largest.iter().position(|(known, _)| known == value);
        let rows = rows + known.map_or(0, |at| holding.largest.remove(at).1);
        holding.largest.insert(holding.largest.partition_point(|(_, other)| *other >= rows), (value.clone(), rows));
    }
    holding.largest.truncate(MOST_KEYS);
    machine.holdings.push(holding);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shards_add_up_on_their_machine_and_copies_are_everywhere() {
        let table = |sql: &str, kind: &str| TableSummary { sql: sql.into(), kind: kind.into(), ..Default::default() };
        let shard = |server: &str, rows, key: &str| TableSummary {
            server: Some(server.into()),
            row_count: rows,
            depth: 1,
            key: Some("k".into()),
            common_keys: vec![(key.into(), 0.5)],
            ..table("shard", "foreign table")
        };
        let copied = TableSummary { distribution: Some("reference".into()), row_count: Some(1), ..table("r", "table") };
        let shards = [shard("s1", Some(10), "a"), shard("real", None, "b"), shard("s1", Some(30), "c")];
        let tables = [&[table("t", "partitioned table")][..], &shards, &[copied]].concat();
        let machines = machines(&tables, &[ServerSummary { name: "s1".into(), rtt_ms: 0.0, options: Vec::new() }]);
        assert_eq!(machines.iter().map(Machine::size).collect::<Vec<_>>(), ["1 row", "41 rows", "not counted"]);
        assert_eq!(machines[1].holdings[0].keys().unwrap().replace('\u{a0}', " "), "Largest by k: c (15 rows), a (5)");
    }
}
