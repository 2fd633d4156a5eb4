//! Random tables. PostgreSQL holds each as a plain table; fanin may partition it, or spread it over shards.

use fanin::model::Random;

/// A family of SQL types that mix in expressions.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Bool,
    Int,
    Numeric,
    Float,
    Text,
    Date,
    Timestamp,
    Interval,
}

use Kind::*;

pub const KINDS: [Kind; 8] = [Bool, Int, Numeric, Float, Text, Date, Timestamp, Interval];

impl Kind {
    pub fn random(random: &mut Random) -> Kind {
        random.pick(&[Int, Int, Int, Int, Text, Text, Numeric, Numeric, Float, Bool, Date, Timestamp, Interval])
    }

    pub fn types(self) -> &'static str {
        match self {
            Bool => "boolean",
            Int => "integer;bigint;smallint",
            Numeric => "numeric(8,2);numeric;numeric(20,4)",
            Float => "double precision;real",
            Text => "text;varchar(12);char(12)",
            Date => "date",
            Timestamp => "timestamp;timestamptz",
            Interval => "interval",
        }
    }

    /// The text of a small value. They repeat often, and floats are quarters, whose sums are exact in any order.
    pub fn value(self, random: &mut Random) -> String {
        match self {
            Int => random.between(-2, 9).to_string(),
            Float => (random.between(-8, 20) as f64 / 4.0).to_string(),
            Bool => random.one_of("true;false").into(),
            Numeric => random.one_of("0;1;1.0;1.50;1.5;2;-2.25;3.00;0.07;12.34;-0.5;7;99.99").into(),
            Text => random.one_of(";a;b;ab;abc;Ab;a ; b;b%;é;日本;it's;abcabcabcab;abcabcabcac;1;a_c").into(),
            Date => {
                random.one_of("2024-01-31;2024-02-29;2024-03-01;2023-12-31;1999-06-15;1969-12-31;2021-01-03").into()
            }
            Timestamp => format!("{} {}", Date.value(random), random.one_of("00:00;12:30:45.5;23:59:59.999999")),
            Interval => {
                random.one_of("0;1 day;24:00;1 mon;30 days;-2 days 3:00;1 year 2 mons;00:00:01.5;-90 min").into()
            }
        }
    }

    /// The text of a value at or near a limit of the type.
    pub fn extreme(self, ty: &str, random: &mut Random) -> String {
        let choices = match (self, ty) {
            (Int, "smallint") => "32767;-32768;181;-1;255",
            (Int, "integer") => "2147483647;-2147483648;46341;-1;1073741824;65536;-123456789",
            (Int, _) => "9223372036854775807;-9223372036854775808;3037000500;-1;4294967296;9007199254740993",
            (Numeric, "numeric(8,2)") => "999999.99;-999999.99;0.01;2.50;10000",
            (Numeric, _) => "922337203685477.5807;-99999999999.9999;0.0001;2147483647.5;32767.5;9999.9999;0.5",
            (Float, "real") => "NaN;Infinity;-Infinity;-0;3.4e38;1e-37;0.1;16777216;1234567.9;33554448;2097152.25",
            (Float, _) => "NaN;Infinity;-Infinity;-0;1.7e308;1e-307;0.1;1e15;1e23;2147483647.5;0.00001;123456.789",
            (Date | Timestamp, _) => "0001-01-01;0044-03-15 BC;9999-12-31;12345-06-07;2000-02-29;1900-03-01;2020-12-31",
            (Interval, _) => "100 years;-11 mons -29 days;1000000:00;1 mon -1 day 00:00:00.000001;-00:00:00.25",
            _ => return self.value(random),
        };
        random.one_of(choices).into()
    }
}

pub fn quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

#[derive(Clone)]
pub struct Column {
    /// A name, or any expression that is in scope.
    pub sql: String,
    pub kind: Kind,
    /// Whether values that are equal also print alike, unlike `1.0` and `1.00`.
    pub is_canonical: bool,
}

#[derive(Clone)]
pub struct Table {
    pub name: String,
    pub columns: Vec<Column>,
    pub is_large: bool,
}

pub struct Schema {
    /// Tables of small values, for queries in which nothing may fail.
    pub tables: Vec<Table>,
    /// A table with a column of every type, and extreme values.
    pub extremes: Table,
    pub postgres_script: String,
    pub fanin_script: String,
}

pub const EXTREME_ROWS: usize = 80;

impl Schema {
    pub fn new(random: &mut Random, is_distributed: bool) -> Schema {
        let mut scripts = Scripts { is_distributed, ..Scripts::default() };
        let has_large = random.percent(8);
        let fetch_sizes = if has_large { "1000;10000" } else { "7;100" };
        for server in 0..3 {
            let options = format!(
                "{}async_capable '{}', fetch_size '{}'",
                if is_distributed { "fdw_startup_cost '0', " } else { "" },
                random.percent(70),
                random.one_of(fetch_sizes)
            );
            scripts.fanin +=
                &format!("CREATE SERVER s{server} FOREIGN DATA WRAPPER postgres_fdw OPTIONS ({options});\n");
        }
        let tables =
            (0..4).map(|number| scripts.small_table(format!("t{number}"), has_large && number == 0, random)).collect();
        let types: Vec<_> = KINDS.iter().flat_map(|&kind| kind.types().split(';').map(move |ty| (kind, ty))).collect();
        let extremes = scripts.table("x".into(), &types, EXTREME_ROWS, 30, random);
        if random.percent(70) {
            scripts.both("ANALYZE");
        }
        Schema { tables, extremes, postgres_script: scripts.postgres, fanin_script: scripts.fanin }
    }
}

#[derive(Default)]
struct Scripts {
    postgres: String,
    fanin: String,
    /// Whether tables are laid out by `create_distributed_table` and its kin, and not by hand.
    is_distributed: bool,
}

impl Scripts {
    fn both(&mut self, statement: &str) {
        self.postgres += &format!("{statement};\n");
        self.fanin += &format!("{statement};\n");
    }

    fn small_table(&mut self, name: String, is_large: bool, random: &mut Random) -> Table {
        let mut kinds = vec![Int, Text];
        kinds.extend((0..random.between(2, 5)).map(|_| Kind::random(random)));
        let types: Vec<_> = kinds.into_iter().map(|kind| (kind, random.one_of(kind.types()))).collect();
        let rows = if is_large { 30 } else { random.pick(&[0, 1, 5, 12, 12, 20, 20, 30, 30, 40]) };
        let table = self.table(name, &types, rows, 0, random);
        if is_large {
            // More rows than one batch holds.
            let (name, others) = (&table.name, table.columns[1..].iter().map(|column| column.sql.as_str()));
            let others = others.collect::<Vec<_>>().join(", ");
            self.both(&format!(
                "INSERT INTO {name} SELECT id + 30 * n, {others} FROM {name}, generate_series(1, 300) n"
            ));
        }
        Table { is_large, ..table }
    }

    fn table(
        &mut self,
        name: String,
        types: &[(Kind, &str)],
        rows: usize,
        extreme_chance: usize,
        random: &mut Random,
    ) -> Table {
        let mut columns = vec![Column { sql: "id".into(), kind: Int, is_canonical: true }];
        let mut definition = "id integer NOT NULL".to_owned();
        for (&(kind, ty), letter) in types.iter().zip('a'..) {
            let is_canonical = !matches!(ty, "numeric" | "numeric(20,4)" | "interval" | "char(12)");
            columns.push(Column { sql: letter.into(), kind, is_canonical });
            definition += &format!(", {letter} {ty}");
        }
        self.postgres += &format!("CREATE TABLE {name} ({definition});\n");
        let is_local = self.lay_out(&name, &definition, &columns, random);
        for _ in 0..if is_local { random.below(3) } else { 0 } {
            self.fanin += &format!("CREATE INDEX ON {name} ({});\n", random.pick(&columns).sql);
        }
        let null_chance = random.pick(&[0, 10, 10, 30]);
        let mut row = |id| {
            let cells =
                types.iter().map(|&(kind, ty)| match (random.percent(null_chance), random.percent(extreme_chance)) {
                    (true, _) => ", NULL".to_owned(),
                    (_, true) => format!(", {}", quote(&kind.extreme(ty, random))),
                    _ => format!(", {}", quote(&kind.value(random))),
                });
            format!("({id}{})", cells.collect::<String>())
        };
        let rows: Vec<String> = (0..rows).map(&mut row).collect();
        for chunk in rows.chunks(random.pick(&[7, 100])) {
            self.both(&format!("INSERT INTO {name} VALUES {}", chunk.join(", ")));
        }
        if self.is_distributed {
            self.distribute(&name, &columns, random);
        }
        Table { name, columns, is_large: false }
    }

    /// Most keys are integers, so that many joins are co-located.
    fn distribute(&mut self, name: &str, columns: &[Column], random: &mut Random) {
        let keys = if random.percent(85) { &columns[..2] } else { columns };
        let key = random.pick(keys).sql;
        self.fanin += &match random.below(10) {
            0 => String::new(),
            1..3 => format!("SELECT create_reference_table('{name}');\n"),
            3 => format!(
                "SELECT create_distributed_table('{name}', '{key}', shard_count => {});\n",
                random.one_of("1;5")
            ),
            4 => {
                format!("SELECT create_distributed_table('{name}', 'id'), isolate_tenant_to_new_shard('{name}', 2);\n")
            }
            _ => format!("SELECT create_distributed_table('{name}', '{key}');\n"),
        };
    }

    /// Creates fanin's table, and says whether all of it is local.
    fn lay_out(&mut self, name: &str, definition: &str, columns: &[Column], random: &mut Random) -> bool {
        let (key, bounds): (String, Vec<String>) = match if self.is_distributed { 0 } else { random.below(8) } {
            0..4 => {
                self.fanin += &format!("CREATE TABLE {name} ({definition});\n");
                return true;
            }
            4 => {
                self.fanin += &format!("CREATE FOREIGN TABLE {name} ({definition}) SERVER s{};\n", random.below(3));
                return false;
            }
            5 => {
                let integers: Vec<&Column> = columns.iter().filter(|column| column.kind == Int).collect();
                let bounds = ["FOR VALUES FROM (MINVALUE) TO (2)", "FOR VALUES FROM (2) TO (6)", "DEFAULT"];
                (format!("RANGE ({})", random.pick(&integers).sql), bounds.map(String::from).into())
            }
            6 => {
                let key = random.pick(columns);
                let bounds = [format!("FOR VALUES IN ({}, NULL)", quote(&key.kind.value(random))), "DEFAULT".into()];
                (format!("LIST ({})", key.sql), bounds.into())
            }
            _ => {
                let bounds = (0..3).map(|remainder| format!("FOR VALUES WITH (MODULUS 3, REMAINDER {remainder})"));
                (format!("HASH ({})", random.pick(columns).sql), bounds.collect())
            }
        };
        self.fanin += &format!("CREATE TABLE {name} ({definition}) PARTITION BY {key};\n");
        let foreign_chance = random.pick(&[0, 0, 50, 100]);
        for (number, bound) in bounds.iter().enumerate() {
            let partition = format!("TABLE {name}_{number} PARTITION OF {name} {bound}");
            self.fanin += &match random.percent(foreign_chance) {
                true => format!("CREATE FOREIGN {partition} SERVER s{};\n", random.below(3)),
                false => format!("CREATE {partition};\n"),
            };
        }
        foreign_chance == 0
    }
}

/// Settings that must not change any answer.
pub fn settings(random: &mut Random, is_distributed: bool) -> String {
    const SWITCHES: &str = "hashjoin;mergejoin;nestloop;hashagg;sort;seqscan;indexscan;bitmapscan;material;\
        async_append;partition_pruning;gathermerge;parallel_append";
    let mut script = "RESET ALL;".to_owned();
    for _ in 0..random.below(4) {
        script += &format!(" SET enable_{} = off;", random.one_of(SWITCHES));
    }
    if random.percent(30) {
        script += " SET enable_partitionwise_join = on; SET enable_partitionwise_aggregate = on;";
    }
    if is_distributed {
        for strategy in ["colocated_join", "broadcast_join", "repartition", "semijoin_reduction", "one_shard"] {
            script += &format!(" SET fanin.enable_{strategy} = {};", random.percent(70));
        }
        let engine = random.one_of("postgres;fanin");
        script += &format!(
            " SET fanin.protocol = pipelined; SET fanin.enable_pull_join = {}; SET fanin.engine = {engine};",
            random.percent(25)
        );
    } else if random.percent(40) {
        script += &format!(" SET fanin.protocol = {};", random.one_of("presend;pipelined"));
    }
    if random.percent(30) {
        script += &format!(
            " SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SET min_parallel_table_scan_size = 0; \
             SET min_parallel_index_scan_size = 0; SET max_parallel_workers_per_gather = {}; \
             SET parallel_leader_participation = {}; SET fanin.gather_batch_rows = {};",
            random.one_of("1;2;4"),
            random.percent(60),
            random.one_of("0;0;7;100"),
        );
    }
    script
}
