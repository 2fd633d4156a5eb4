//! SET, RESET and SHOW.

use std::time::Duration;

use fanin_syntax::ast::TransactionModes;
use fanin_syntax::lexer::{Kind, tokens};
use litemap::LiteMap;

use crate::bail;
use crate::catalog::{Catalog, ConstraintExclusion, DebugParallel, Engine, GatherTransport, Protocol, Settings, units};
use crate::model::Setting;
use crate::runtime::{Prices, Work};
use crate::sql::{Connection, Context, Parameter, ShowSetting};
use crate::types::{Error, Formats, Result, SqlState, Zone, sort_by};

const CANT_CHANGE_RUNTIME_PARAM: SqlState = SqlState(*b"55P02");
const PAGE: u64 = 8192;

/// PostgreSQL's other settings, one a line, each with its default if it has a plain one.
const UNMODELLED: &str = include_str!("unmodelled.txt");

/// Those of them that are on or off by default, but have other values too.
const MORE_THAN_FLAGS: &str = "archive_mode wal_compression";

/// Settings that would change answers, with the one behaviour that fanin has and other ways to spell it.
const FIXED: &[(&str, &str, &[&str])] = &[
    ("array_nulls", "on", &[]),
    ("backslash_quote", "safe_encoding", &["on"]),
    ("datestyle", "ISO, MDY", &["iso", "iso,mdy", "mdy"]),
    ("intervalstyle", "postgres", &[]),
    ("lc_monetary", "C", &["posix"]),
    ("lc_numeric", "C", &["posix"]),
    ("lc_time", "C", &["posix"]),
    ("quote_all_identifiers", "off", &[]),
    ("restrict_nonsystem_relation_kind", "", &[]),
    ("timezone_abbreviations", "Default", &[]),
    ("transaction_timeout", "0", &[]),
    ("transform_null_equals", "off", &[]),
];

/// Flags that the session itself reads.
const SESSION_FLAGS: [(&str, &str); 3] =
    [("default_transaction_read_only", "off"), ("standard_conforming_strings", "on"), ("transaction_read_only", "off")];

const READ_ONLY: [(&str, &str); 5] = [
    ("block_size", "8192"),
    ("port", "5432"),
    ("server_encoding", "UTF8"),
    ("server_version", "18"),
    ("server_version_num", "180000"),
];

/// The other settings that fanin models, with their defaults.
const OTHERS: [(&str, &str); 3] = [("timezone", "UTC"), ("extra_float_digits", "1"), ("search_path", SEARCH_PATH)];
/// Settings that take one of some words; the first is the default.
const CHOICES: [(&str, &[&str]); 9] = [
    (
        "client_min_messages",
        &["notice", "debug", "debug1", "debug2", "debug3", "debug4", "debug5", "log", "warning", "error"],
    ),
    ("constraint_exclusion", &["partition", "on", "off", "true", "false", "yes", "no", "1", "0"]),
    ("debug_parallel_query", &["off", "on", "regress", "false", "true", "no", "yes", "0", "1"]),
    ("default_transaction_isolation", &["read committed", "read uncommitted", "repeatable read", "serializable"]),
    ("fanin.gather_transport", &["message", "ring"]),
    ("fanin.protocol", &["postgres", "presend", "pipelined"]),
    ("plan_cache_mode", &["auto", "force_generic_plan", "force_custom_plan"]),
    ("session_replication_role", &["origin", "replica", "local"]),
    (
        "synchronous_commit",
        &["on", "off", "local", "remote_write", "remote_apply", "true", "false", "yes", "no", "1", "0"],
    ),
];

const SEARCH_PATH: &str = "\"$user\", public";

#[derive(Clone)]
pub struct Configuration {
    pub settings: Settings,
    pub formats: Formats,
    pub connection: Connection,
    pub search_path: Vec<String>,
    /// `fanin.price_*`, which only the `postgres` engine pays.
    pub prices: Prices,
    /// It depends on the clock.
    default_engine: Engine,
    /// The values that were set, other than flags and numbers.
    words: LiteMap<String, String>,
}

/// The schemas that a value of `search_path` names. The only user is called `fanin`.
fn schemas(path: &str) -> Vec<String> {
    let names = tokens(path).filter_map(|(token, text)| match token.kind {
        Kind::Word => Some(text.to_ascii_lowercase()),
        Kind::QuotedName if token.flaw.is_none() => Some(text[1..text.len() - 1].replace("\"\"", "\"")),
        _ => None,
    });
    names.map(|name| if name == "$user" { "fanin".into() } else { name }).collect()
}

/// A flag or a number in [`Settings`].
#[derive(PartialEq)]
enum Slot<'a> {
    Flag(&'a mut bool),
    Cost(&'a mut f64),
    Count(&'a mut u32, u32, u32),
    /// With the size of the stored unit, that of a bare number, and the least size, all in bytes.
    Size(&'a mut u64, u64, u64, u64),
    Time(&'a mut Duration),
    /// In bits a second.
    Rate(&'a mut u64),
    Engine(&'a mut Engine),
}

fn slots(settings: &mut Settings) -> Vec<(&'static str, Slot<'_>)> {
    let mut slots = vec![
        ("citus.recover_2pc_interval", Slot::Time(&mut settings.recovery_interval)),
        ("deadlock_timeout", Slot::Time(&mut settings.deadlock_timeout)),
        ("lock_timeout", Slot::Time(&mut settings.lock_timeout)),
        ("max_connections", Slot::Count(&mut settings.max_connections, 1, 262_143)),
        ("default_statistics_target", Slot::Count(&mut settings.default_statistics_target, 1, 10_000)),
        ("effective_cache_size", Slot::Size(&mut settings.effective_cache_size, PAGE, PAGE, PAGE)),
        ("max_parallel_workers", Slot::Count(&mut settings.max_parallel_workers, 0, 1024)),
        ("max_parallel_workers_per_gather", Slot::Count(&mut settings.max_parallel_workers_per_gather, 0, 1024)),
        ("min_parallel_index_scan_size", Slot::Size(&mut settings.min_parallel_index_scan_size, PAGE, PAGE, 0)),
        ("min_parallel_table_scan_size", Slot::Size(&mut settings.min_parallel_table_scan_size, PAGE, PAGE, 0)),
        ("statement_timeout", Slot::Time(&mut settings.statement_timeout)),
        ("work_mem", Slot::Size(&mut settings.work_mem, 1, 1024, 64 << 10)),
        ("fanin.bandwidth", Slot::Rate(&mut settings.bandwidth)),
        ("fanin.batch_rows", Slot::Count(&mut settings.batch_rows, 0, i32::MAX as u32)),
        ("fanin.cores", Slot::Count(&mut settings.cores, 1, 1024)),
        ("fanin.enable_broadcast_join", Slot::Flag(&mut settings.enable_broadcast_join)),
        ("fanin.enable_colocated_join", Slot::Flag(&mut settings.enable_colocated_join)),
        ("fanin.enable_one_shard", Slot::Flag(&mut settings.enable_one_shard)),
        ("fanin.enable_pull_join", Slot::Flag(&mut settings.enable_pull_join)),
        ("fanin.enable_repartition", Slot::Flag(&mut settings.enable_repartition)),
        ("fanin.enable_semijoin_reduction", Slot::Flag(&mut settings.enable_semijoin_reduction)),
        ("fanin.engine", Slot::Engine(&mut settings.engine)),
        ("fanin.gather_batch_rows", Slot::Count(&mut settings.gather_batch_rows, 0, i32::MAX as u32)),
        ("fanin.gather_flush", Slot::Time(&mut settings.gather_flush)),
        ("fanin.gather_queue", Slot::Size(&mut settings.gather_queue, 1, 1024, 1024)),
        ("fanin.memory_limit", Slot::Size(&mut settings.memory_limit, 1, 1024, 64 << 10)),
        ("fanin.push_limit", Slot::Flag(&mut settings.push_limit)),
        ("fanin.push_partial_aggregate", Slot::Flag(&mut settings.push_partial_aggregate)),
        ("fanin.push_top_n", Slot::Flag(&mut settings.push_top_n)),
        ("fanin.read_ahead", Slot::Size(&mut settings.read_ahead, 1, 1024, 0)),
        ("fanin.shared_buffers", Slot::Size(&mut settings.shared_buffers, 1, PAGE, 128 << 10)),
        ("fanin.row_time", Slot::Time(&mut settings.row_time)),
        ("fanin.trace_rows", Slot::Flag(&mut settings.trace_rows)),
        ("fanin.two_phase_commit", Slot::Flag(&mut settings.two_phase_commit)),
        ("fanin.wait_for_writes", Slot::Flag(&mut settings.wait_for_writes)),
    ];
    macro_rules! named_as_their_fields {
        ($kind:ident: $($field:ident)*) => { slots.extend([$((stringify!($field), Slot::$kind(&mut settings.$field))),*]) };
    }
    named_as_their_fields!(Flag:
        enable_async_append enable_bitmapscan enable_gathermerge enable_hashagg enable_hashjoin enable_indexscan
        enable_material enable_mergejoin enable_nestloop enable_parallel_append enable_parallel_hash
        enable_partition_pruning enable_partitionwise_aggregate enable_partitionwise_join enable_seqscan enable_sort
        parallel_leader_participation enable_distinct_reordering enable_group_by_reordering enable_incremental_sort
        enable_indexonlyscan enable_memoize enable_presorted_aggregate enable_self_join_elimination
    );
    named_as_their_fields!(Cost:
        cpu_index_tuple_cost cpu_operator_cost cpu_tuple_cost parallel_setup_cost parallel_tuple_cost random_page_cost
        seq_page_cost hash_mem_multiplier
    );
    slots
}

fn slot<'a>(settings: &'a mut Settings, name: &str) -> Option<Slot<'a>> {
    slots(settings).into_iter().find(|(known, _)| *known == name).map(|(_, slot)| slot)
}

fn invalid(name: &str, value: &str, hint: &str) -> Error {
    Error::new(SqlState::INVALID_PARAMETER_VALUE, format!("invalid value for parameter \"{name}\": \"{value}\""))
        .with_hint(hint)
}

fn flag(name: &str, value: &str) -> Result<bool> {
    let Some(flag) = units::boolean(value) else {
        bail!(INVALID_PARAMETER_VALUE, "parameter \"{name}\" requires a Boolean value")
    };
    Ok(flag)
}

impl Slot<'_> {
    fn show(&self) -> String {
        match self {
            Slot::Flag(flag) => if **flag { "on" } else { "off" }.into(),
            Slot::Cost(cost) => cost.to_string(),
            Slot::Count(count, ..) => count.to_string(),
            Slot::Size(size, unit, ..) => units::show((**size * unit) as f64, units::BYTES),
            Slot::Rate(rate) => units::show(**rate as f64, units::BITS),
            Slot::Engine(engine) => engine.name().into(),
            Slot::Time(time) => units::show(time.as_nanos() as f64, units::NANOSECONDS),
        }
    }

    fn set(self, name: &str, value: &str) -> Result<()> {
        let number = |units, bare: f64, least: f64, most: f64, hint: &str| {
            let number = units::quantity(value, units, bare).ok_or_else(|| invalid(name, value, hint))?;
            if !(least..=most).contains(&number) {
                let (least, most) = (units::show(least, units), units::show(most, units));
                bail!(
                    INVALID_PARAMETER_VALUE,
                    "{value} is outside the valid range for parameter \"{name}\" ({least} .. {most})"
                );
            }
            Ok(number)
        };
        match self {
            Slot::Flag(slot) => *slot = flag(name, value)?,
            Slot::Cost(cost) => *cost = number(&[], 1.0, 0.0, 1e20, "Give a number.")?,
            Slot::Count(count, least, most) => {
                *count = number(&[], 1.0, least.into(), most.into(), "Give a whole number.")?.round() as u32
            }
            Slot::Size(size, unit, bare, least) => {
                let bytes = number(
                    units::BYTES,
                    bare as f64,
                    least as f64,
                    (1u64 << 44) as f64,
                    "The units are B, kB, MB, GB and TB.",
                )?;
                *size = (bytes / unit as f64).round() as u64;
            }
            Slot::Rate(rate) => {
                *rate = number(units::BITS, 1.0, 0.0, 1e15, "The units are bit, kbit, Mbit and Gbit.")? as u64
            }
            Slot::Engine(engine) => {
                let named =
                    [Engine::Postgres, Engine::Fanin].into_iter().find(|it| it.name().eq_ignore_ascii_case(value));
                *engine = named.ok_or_else(|| invalid(name, value, "Available values: postgres, fanin."))?;
            }
            Slot::Time(time) => {
                let nanoseconds =
                    number(units::NANOSECONDS, 1e6, 0.0, 24.0 * 864e11, "The units are us, ms, s, min, h and d.")?;
                *time = Duration::from_nanos(nanoseconds.round() as u64);
            }
        }
        Ok(())
    }
}

fn unmodelled_default(name: &str) -> Option<&'static str> {
    let mut settings = UNMODELLED.lines().map(|line| line.split_once('=').unwrap_or((line, "")));
    settings.find(|(known, _)| *known == name).map(|(_, default)| default)
}

fn unrecognized(name: &str) -> Error {
    Error::new(SqlState::UNDEFINED_OBJECT, format!("unrecognized configuration parameter \"{name}\""))
}

/// The heading under which SHOW gives a setting.
pub fn heading(name: &str) -> &str {
    ["DateStyle", "IntervalStyle", "TimeZone"]
        .into_iter()
        .find(|known| known.eq_ignore_ascii_case(name))
        .unwrap_or(name)
}

impl Configuration {
    pub fn new(engine: Engine) -> Configuration {
        let (settings, (formats, words)) = (Settings { engine, ..Settings::default() }, Default::default());
        let connection = Connection { temporary_schema: "pg_temp".into(), ..Connection::default() };
        Configuration {
            settings,
            formats,
            connection,
            words,
            search_path: schemas(SEARCH_PATH),
            prices: Prices::postgres(),
            default_engine: engine,
        }
    }

    fn defaults(&self) -> Configuration {
        Configuration::new(self.default_engine)
    }

    /// Sets one setting or, without a name, all. Without a value, sets the default. May give a notice.
    pub fn set(&mut self, name: Option<&str>, value: Option<&str>) -> Result<Option<String>> {
        let Some(name) = name else {
            *self = Configuration { connection: self.connection.clone(), ..self.defaults() };
            return Ok(None);
        };
        // As in PostgreSQL, anyone may make up a name with a period in it.
        let custom = name.contains('.') && !name.starts_with("fanin.") && slot(&mut self.settings, name).is_none();
        let default = if custom { String::new() } else { self.defaults().show(name)? };
        let value = value.unwrap_or(&default);
        let (lower, mut notice) = (value.to_ascii_lowercase(), None);
        if let Some(slot) = slot(&mut self.settings, name) {
            return slot.set(name, value).map(|()| None);
        } else if let Some(work) = Work::priced_by(name) {
            let price = units::quantity(value, units::NANOSECONDS, 1.0).filter(|price| (0.0..=1e12).contains(price));
            self.prices.set(work, price.ok_or_else(|| invalid(name, value, "Give a number of nanoseconds."))?);
        } else if let Some((_, choices)) = CHOICES.iter().find(|(known, _)| *known == name) {
            if !choices.contains(&lower.as_str()) {
                return Err(invalid(name, value, &format!("Available values: {}.", choices.join(", "))));
            }
            self.choose(name, lower);
        } else if let Some((_, only, spellings)) = FIXED.iter().find(|(known, ..)| *known == name) {
            let is_same_flag = matches!(*only, "on" | "off") && units::boolean(only) == Some(flag(name, value)?);
            if !is_same_flag && !only.eq_ignore_ascii_case(value) && !spellings.contains(&lower.as_str()) {
                return Err(Error::unsupported(format!("a value of {} other than {only}", heading(name))));
            }
        } else if SESSION_FLAGS.iter().any(|(known, _)| *known == name) {
            self.set_flag(name, flag(name, value)?);
        } else if name == "client_encoding" {
            // A script is text by the time it is run, whatever its file's encoding was.
        } else if name == "search_path" {
            self.search_path = schemas(value);
            self.words.insert(name.into(), value.into());
        } else if name == "timezone" {
            self.formats.zone = Zone::of_setting(value)?;
            self.words.insert(name.into(), self.formats.zone.name().into());
        } else if name == "extra_float_digits" {
            let digits = value.trim().parse().ok().filter(|digits| (-15..=3).contains(digits));
            self.formats.extra_float_digits =
                digits.ok_or_else(|| invalid(name, value, "Give a whole number from -15 to 3."))?;
            self.words.insert(name.into(), value.into());
        } else if READ_ONLY.iter().any(|(known, _)| *known == name) {
            return Err(Error::new(CANT_CHANGE_RUNTIME_PARAM, format!("parameter \"{name}\" cannot be changed")));
        } else {
            if matches!(default.as_str(), "on" | "off") && !MORE_THAN_FLAGS.split(' ').any(|other| other == name) {
                flag(name, value)?;
            }
            notice = (!custom).then(|| format!("fanin does not model the setting \"{name}\"; it has no effect"));
            self.words.insert(name.into(), value.into());
        }
        Ok(notice)
    }

    fn choose(&mut self, name: &str, word: String) {
        let settings = &mut self.settings;
        match (name, word.as_str()) {
            ("plan_cache_mode", mode) => settings.force_generic_plan = mode == "force_generic_plan",
            ("debug_parallel_query", mode) => {
                settings.debug_parallel_query = match units::boolean(mode) {
                    Some(false) => DebugParallel::Off,
                    Some(true) => DebugParallel::On,
                    None => DebugParallel::Regress,
                }
            }
            ("constraint_exclusion", mode) => {
                settings.constraint_exclusion = match units::boolean(mode) {
                    Some(false) => ConstraintExclusion::Off,
                    Some(true) => ConstraintExclusion::On,
                    None => ConstraintExclusion::Partition,
                }
            }
            ("fanin.protocol", "presend") => settings.protocol = Protocol::Presend,
            ("fanin.protocol", "pipelined") => settings.protocol = Protocol::Pipelined,
            ("fanin.protocol", _) => settings.protocol = Protocol::Postgres,
            ("fanin.gather_transport", "ring") => settings.gather_transport = GatherTransport::Ring,
            ("fanin.gather_transport", _) => settings.gather_transport = GatherTransport::Message,
            _ => {}
        }
        self.words.insert(name.into(), word);
    }

    fn set_flag(&mut self, name: &str, is_on: bool) {
        self.words.insert(name.into(), if is_on { "on" } else { "off" }.into());
    }

    fn word(&self, name: &str) -> Option<&str> {
        self.words.get(name).map(String::as_str)
    }

    /// As BEGIN and SET TRANSACTION do.
    pub fn set_modes(&mut self, modes: TransactionModes) {
        if let Some(level) = modes.isolation.or(self.isolation()) {
            self.words.insert("transaction_isolation".into(), level.into());
        }
        self.set_flag("transaction_read_only", modes.read_only.unwrap_or(self.is_read_only()));
    }

    pub fn is_read_only(&self) -> bool {
        self.word("transaction_read_only").or(self.word("default_transaction_read_only")) == Some("on")
    }

    pub fn fires_triggers(&self) -> bool {
        self.word("session_replication_role") != Some("replica")
    }

    pub fn has_standard_strings(&self) -> bool {
        self.word("standard_conforming_strings") != Some("off")
    }

    /// Whether a transaction keeps one snapshot to its end.
    pub fn repeats_reads(&self) -> bool {
        matches!(self.isolation(), Some("repeatable read" | "serializable"))
    }

    pub fn isolation(&self) -> Option<&str> {
        self.word("transaction_isolation").or(self.word("default_transaction_isolation"))
    }

    pub fn waits_for_flush(&self) -> bool {
        self.word("synchronous_commit").and_then(units::boolean) != Some(false)
    }

    pub fn context<'a>(&'a self, catalog: &'a Catalog, parameters: &'a [Parameter]) -> Context<'a> {
        Context {
            catalog,
            search_path: &self.search_path,
            parameters,
            settings: self,
            formats: &self.formats,
            connection: &self.connection,
        }
    }

    /// The settings that fanin models, and that do not have their defaults.
    pub fn changed(&self) -> Vec<Setting> {
        let (mut own, mut defaults) =
            (self.settings.clone(), Settings { engine: self.default_engine, ..Settings::default() });
        let pairs =
            slots(&mut own).into_iter().zip(slots(&mut defaults)).filter(|((_, own), (_, default))| own != default);
        let words = CHOICES.iter().map(|(name, choices)| (*name, choices[0])).chain(OTHERS);
        let words = words.filter_map(|(name, default)| {
            Some((name, self.words.get(name).filter(|own| *own != default)?.clone(), default.into()))
        });
        let all = pairs.map(|((name, own), (_, default))| (name, own.show(), default.show())).chain(words);
        all.map(|(name, value, default)| Setting { name: name.into(), value, default }).collect()
    }

    pub fn wants_notices(&self) -> bool {
        !matches!(self.word("client_min_messages"), Some("warning" | "error"))
    }

    /// The names and values of the settings that fanin models.
    pub fn all(&self) -> Result<Vec<Vec<String>>> {
        let mut names: Vec<_> = slots(&mut Settings::default()).into_iter().map(|(name, _)| name).collect();
        names.extend(CHOICES.map(|(name, _)| name));
        names.extend(OTHERS.map(|(name, _)| name));
        let mut names: Vec<_> = names.into_iter().map(String::from).collect();
        names.extend(Work::ALL.iter().filter_map(|work| work.setting()));
        sort_by(&mut names, Ord::cmp);
        names.into_iter().map(|name| Ok(vec![name.clone(), self.show(&name)?])).collect()
    }
}

impl ShowSetting for Configuration {
    fn show(&self, name: &str) -> Result<String> {
        let name = &*name.to_ascii_lowercase();
        if let Some(slot) = slot(&mut self.settings.clone(), name) {
            return Ok(slot.show());
        }
        if let Some(work) = Work::priced_by(name) {
            return Ok(self.prices.of(work).to_string());
        }
        let defaults = CHOICES.iter().map(|(known, choices)| (*known, choices[0]));
        let mut defaults = defaults
            .chain(FIXED.iter().map(|(known, only, _)| (*known, *only)))
            .chain(READ_ONLY)
            .chain(OTHERS)
            .chain(SESSION_FLAGS);
        let default =
            defaults.find(|(known, _)| *known == name).map(|(_, value)| value).or_else(|| unmodelled_default(name));
        self.word(name).or(default).map(Into::into).ok_or_else(|| unrecognized(name))
    }
}
