//! All that a seed decides: schema, topology, settings, statement, faults, and the moment to give up.

use std::fmt::{self, Display, Write};
use std::time::Duration;

use fanin::model::Random;

use crate::query::{self, Statement};
use crate::wiretap::{Damage, Faults};

const PARALLEL: &str = "SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SET min_parallel_table_scan_size = 0";

/// Each is changed in this share of cases, to one of these values.
const SETTINGS: [(usize, &str, &str); 12] = [
    (50, "fanin.engine", "fanin"),
    (70, "fanin.protocol", "presend;pipelined"),
    (20, "fanin.read_ahead", "0;'1kB'"),
    (10, "fanin.row_time", "'0.01ms';'1ms'"),
    (10, "fanin.push_partial_aggregate", "off"),
    (10, "enable_async_append", "off"),
    (20, "enable_hashjoin", "off"),
    (20, "enable_mergejoin", "off"),
    (25, "enable_material", "off"),
    (10, "enable_hashagg", "off"),
    (15, "enable_partitionwise_aggregate", "on"),
    (10, "enable_partition_pruning", "off"),
];

const DISTRIBUTED_SETTINGS: [(usize, &str, &str); 7] = [
    (90, "fanin.protocol", "pipelined"),
    (100, "fanin.two_phase_commit", "on"),
    (90, "fanin.enable_pull_join", "off"),
    (50, "fanin.enable_broadcast_join", "off"),
    (25, "fanin.enable_repartition", "off"),
    (40, "fanin.enable_colocated_join", "off"),
    (20, "fanin.bandwidth", "'10Mbit'"),
];

const PARALLEL_SETTINGS: [(usize, &str, &str); 8] = [
    (60, "max_parallel_workers_per_gather", "1;3;4"),
    (10, "max_parallel_workers", "1;2"),
    (50, "parallel_leader_participation", "off"),
    (60, "fanin.gather_batch_rows", "1;2;7;100"),
    (40, "fanin.gather_flush", "0;'0.05ms'"),
    (75, "fanin.gather_queue", "'1kB';'2kB'"),
    (40, "fanin.cores", "1;2"),
    (15, "enable_parallel_append", "off"),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ending {
    Cancel,
    /// The running future is dropped, as when a database is closed.
    Abandon,
}

pub struct Case {
    pub seed: u64,
    /// The same rows in plain tables, where every plan is serial.
    pub plain: String,
    pub setup: String,
    /// Whether the workers and shards have been used before.
    pub is_warm: bool,
    pub statement: Statement,
    /// SQL that makes the statement liable to fail, and SQL that undoes that.
    pub sabotage: String,
    pub repair: String,
    pub faults: Faults,
    pub give_up: Option<(Ending, Duration)>,
    /// The errors that all this may cause.
    pub excuses: Vec<&'static str>,
}

impl Case {
    pub fn draw(seed: u64) -> Case {
        let random = &mut Random(seed);
        let (rows, servers) = (random.pick(&[0, 5, 20, 40, 40, 90]), random.pick(&[0, 0, 1, 2, 3]));
        let is_distributed = seed % 4 == 3 && servers > 1;
        let (b, c) = (format!("nullif(g * {} % 11, 10)", random.between(1, 10)), random.pick(&[1, 200, 900]));
        let t_rows = |from: i64, to: i64| {
            format!("SELECT g a, {b} b, rpad(g::text, {c}, '.') c FROM generate_series({from}, {}) g", to - 1)
        };
        let u_rows = format!("SELECT g * {} k, g * 3 % 7 v FROM generate_series(1, {}) g", rows / 4, random.below(5));

        let mut setup = schema(random, rows, servers, is_distributed);
        // Ever smaller writes are not merged, and so leave several row groups for workers to share out.
        let mut from = 0;
        for to in if random.percent(50) { vec![rows] } else { vec![rows * 7 / 10, rows * 37 / 40, rows] } {
            writeln!(setup, "INSERT INTO t {};", t_rows(std::mem::replace(&mut from, to), to)).unwrap();
        }
        writeln!(setup, "INSERT INTO u {u_rows};{}", if random.percent(25) { " ANALYZE t, u;" } else { "" }).unwrap();
        setup += &settings(random, &SETTINGS);
        if is_distributed {
            setup += &settings(random, &DISTRIBUTED_SETTINGS);
        }
        if servers == 0 || random.percent(30) {
            writeln!(setup, "{PARALLEL};\n{}", settings(random, &PARALLEL_SETTINGS)).unwrap();
        }

        let mut case = Case {
            seed,
            plain: format!("CREATE TABLE t AS {}; CREATE TABLE u AS {u_rows}", t_rows(0, rows)),
            setup,
            is_warm: random.percent(25),
            statement: query::draw(random, rows),
            sabotage: String::new(),
            repair: String::new(),
            faults: Faults::default(),
            give_up: None,
            excuses: Vec::new(),
        };
        // Mostly one mishap, but also none, and two that meet.
        for _ in 0..random.pick(&[0, 0, 1, 1, 1, 2]) {
            case.add_mishap(random, rows, servers);
        }
        case
    }

    fn add_mishap(&mut self, random: &mut Random, rows: i64, servers: usize) {
        let moment = moment(random);
        match random.below(12) {
            0..=2 => self.give_up = Some((Ending::Cancel, moment)),
            3 => self.give_up = Some((Ending::Abandon, moment)),
            4 => self.set("statement_timeout", &format!("{}ms", moment.as_millis() + 1), "57014"),
            5 => self.set("fanin.memory_limit", "64kB", "53200"),
            6 => self.faults.workers_allowed = Some(random.below(3)),
            7..=9 if servers > 0 && !self.sabotage.contains("fail") => {
                let (server, kind) = (random.below(servers), random.one_of("error;disconnect;hang"));
                let when = match random.percent(50) {
                    _ if self.statement.is_write && self.setup.contains("two_phase") => "at commit".into(),
                    true => format!("after {} rows", random.between(0, rows / 2)),
                    false => format!("after {}ms", moment.as_millis()),
                };
                writeln!(self.sabotage, "ALTER SERVER s{server} OPTIONS (ADD fail '{kind} {when}');").unwrap();
                writeln!(self.repair, "ALTER SERVER s{server} OPTIONS (DROP fail);").unwrap();
                self.excuses.extend(["58030", "08006"]);
                if kind == "hang" {
                    self.give_up.get_or_insert((Ending::Cancel, Duration::from_secs(600)));
                }
            }
            _ => {
                let damage = random.pick(&[Damage::Cut, Damage::Cut, Damage::Garble, Damage::Truncate]);
                let most = random.pick(&[4, 16, 64]);
                self.faults.damage = Some((damage, random.below(most)));
                self.excuses.extend(["08006", "08P01"]);
            }
        }
    }

    fn set(&mut self, setting: &str, value: &str, excuse: &'static str) {
        writeln!(self.sabotage, "SET {setting} = '{value}';").unwrap();
        writeln!(self.repair, "RESET {setting};").unwrap();
        self.excuses.push(excuse);
    }
}

/// From 50 µs to 200 ms, with as many in each doubling.
fn moment(random: &mut Random) -> Duration {
    let least = 50 << random.below(12);
    Duration::from_micros(random.between(least, 2 * least) as u64)
}

fn settings(random: &mut Random, choices: &[(usize, &str, &str)]) -> String {
    let mut script = String::new();
    for (chance, name, values) in choices {
        if random.percent(*chance) {
            writeln!(script, "SET {name} = {};", random.one_of(values)).unwrap();
        }
    }
    script
}

fn schema(random: &mut Random, rows: i64, servers: usize, is_distributed: bool) -> String {
    let mut script = String::new();
    for server in 0..servers {
        let options = [
            ("async_capable", "true;true;true;false"),
            ("fetch_size", "2;5;10;100"),
            ("rtt", "0;1ms;5ms;20ms"),
            ("jitter", "0;0;4ms"),
            ("row_time", "0;0;0.1ms"),
            ("parallel_commit", "false;true"),
        ];
        let options = options.map(|(name, values)| format!("{name} '{}'", random.one_of(values))).join(", ");
        writeln!(script, "CREATE SERVER s{server} FOREIGN DATA WRAPPER postgres_fdw OPTIONS ({options});").unwrap();
    }
    if is_distributed {
        let u = random.one_of(
            "create_distributed_table('u', 'k');create_distributed_table('u', 'v');create_reference_table('u')",
        );
        let tables = "CREATE TABLE t (a int, b int, c text); CREATE TABLE u (k int, v int);";
        return script + &format!("{tables} SELECT create_distributed_table('t', 'a'), {u};\n");
    }
    let table = |random: &mut Random, definition: &str, foreign_chance| match servers {
        1.. if random.percent(foreign_chance) => {
            format!("CREATE FOREIGN TABLE {definition} SERVER s{};\n", random.below(servers))
        }
        _ => format!("CREATE TABLE {definition} WITH (parallel_workers = 4);\n"),
    };
    script += &table(random, "u (k int, v int)", 40);
    let (parts, is_hashed) = (random.pick(&[0, 1, 2, 2, 3, 4]), random.percent(30));
    if parts == 0 {
        return script + &table(random, "t (a int, b int, c text)", 100);
    }
    let strategy = if is_hashed { "HASH" } else { "RANGE" };
    writeln!(script, "CREATE TABLE t (a int, b int, c text) PARTITION BY {strategy} (a);").unwrap();
    let span = rows / parts + 1;
    for part in 0..parts {
        let bound = match is_hashed {
            true => format!("WITH (MODULUS {parts}, REMAINDER {part})"),
            false => format!("FROM ({}) TO ({})", part * span, (part + 1) * span),
        };
        script += &table(random, &format!("p{part} PARTITION OF t FOR VALUES {bound}"), 80);
    }
    script
}

impl Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Case { setup, is_warm, statement, sabotage, faults, give_up, .. } = self;
        write!(f, "{setup}{sabotage}-- warm: {is_warm}; give up: {give_up:?}; {faults:?}\n{};", statement.sql)
    }
}
