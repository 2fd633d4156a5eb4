//! Scripts that shard a table `t(a, b)`, in a form that both fanin and PostgreSQL run.

use std::fmt::Write;

#[derive(Clone)]
pub struct Layout {
    pub shards: u32,
    pub connections: u32,
    pub rows_per_shard: u32,
    /// Options for every server, and further ones for the last.
    pub options: String,
    pub last_options: Option<String>,
    /// Shards that are local partitions instead.
    pub local: Vec<u32>,
}

impl Layout {
    pub fn new(shards: u32, connections: u32, rows_per_shard: u32, options: &str) -> Layout {
        Layout { shards, connections, rows_per_shard, options: options.into(), last_options: None, local: Vec::new() }
    }

    pub fn with_last(self, options: &str) -> Layout {
        Layout { last_options: Some(options.into()), ..self }
    }

    /// Shard `i` is the foreign table `p{i}` on server `s{i % connections}`, serving the local table `r{i}`.
    /// A single shard is one remote table, not a partition.
    pub fn script(&self) -> String {
        let mut script = String::from("CREATE EXTENSION postgres_fdw;\n");
        for server in 0..self.connections {
            let last = self.last_options.as_ref().filter(|_| server + 1 == self.connections);
            let options = last.unwrap_or(&self.options).replace("{server}", &format!("s{server}"));
            writeln!(
                script,
                "CREATE SERVER s{server} FOREIGN DATA WRAPPER postgres_fdw OPTIONS (async_capable 'true', {options});\n\
                 CREATE USER MAPPING FOR CURRENT_USER SERVER s{server} OPTIONS (user 'postgres');"
            )
            .unwrap();
        }
        if self.shards > 1 {
            script += "CREATE TABLE t (a int, b int) PARTITION BY RANGE (a);\n";
        }
        for shard in 0..self.shards {
            let span = self.rows_per_shard.max(1);
            let (from, to, last) =
                (shard * span, (shard + 1) * span, i64::from(shard * span + self.rows_per_shard) - 1);
            let rows = format!("SELECT g AS a, g % 100 AS b FROM generate_series({from}, {last}) g");
            let partition = format!("p{shard} PARTITION OF t FOR VALUES FROM ({from}) TO ({to})");
            let table = if self.shards > 1 { &partition } else { "t (a int, b int)" };
            script += &if self.local.contains(&shard) {
                format!("CREATE TABLE {partition};\nINSERT INTO p{shard} {rows};\n")
            } else {
                format!(
                    "CREATE TABLE r{shard} AS {rows};\n\
                     CREATE FOREIGN TABLE {table} SERVER s{} OPTIONS (table_name 'r{shard}');\n",
                    shard % self.connections
                )
            };
        }
        script + "ANALYZE;\nANALYZE t;\n"
    }

    pub fn sum(&self) -> String {
        let rows = u64::from(self.shards * self.rows_per_shard);
        (rows * (rows - 1) / 2).to_string()
    }
}
