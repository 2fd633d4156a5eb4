//! Foreign servers and foreign tables, and the options that describe them.

use std::time::Duration;

use super::{ObjectId, Table, units};
use crate::bail;
use crate::types::{Error, Result, SqlState};

/// Names and values from an OPTIONS clause.
pub type Options = Vec<(String, String)>;

/// Options that tell PostgreSQL where to connect. They are accepted, but only `url` and `shard` connect.
const ADDRESS_OPTIONS: [&str; 4] = ["host", "hostaddr", "port", "dbname"];

/// postgres_fdw's and libpq's other options, which have no effect here.
const UNMODELLED_OPTIONS: &str = "analyze_sampling application_name channel_binding connect_timeout \
    extensions gssencmode keep_connections keepalives keepalives_count keepalives_idle keepalives_interval \
    load_balance_hosts options parallel_abort passfile require_auth service sslcert sslcrl sslkey sslmode \
    sslnegotiation sslrootcert sslsni target_session_attrs tcp_user_timeout truncatable updatable use_scram_passthrough";

const SERVER_OPTIONS: &str = "async_capable, bandwidth, batch_size, cores, dbname, fail, fail_rate, fdw_startup_cost, fdw_tuple_cost, \
    fetch_size, hedge_after, host, jitter, max_connections, parallel_commit, pause, pool_size, port, replicas, row_time, rtt, \
    rtt_p99, shard, url, use_remote_estimate";

const MOST_REPLICAS: u32 = 8;

#[derive(Clone, Debug, Default)]
pub struct Foreign {
    pub server: String,
    /// The table's name and schema on the shard.
    pub remote_name: String,
    pub remote_schema: String,
    /// The table whose rows it shows, if it was imported from a simulated shard.
    pub source: Option<ObjectId>,
    /// These beat the server's.
    pub fetch_size: Option<u32>,
    pub batch_size: Option<u32>,
    pub async_capable: Option<bool>,
    pub use_remote_estimate: Option<bool>,
    /// The options as they were written.
    pub options: Options,
}

impl Foreign {
    pub fn new(table: &Table, server: &str, options: Options, notices: &mut Vec<String>) -> Result<Foreign> {
        let mut foreign = Foreign {
            server: server.into(),
            remote_name: table.name.clone(),
            remote_schema: table.schema.clone(),
            ..Foreign::default()
        };
        for (name, value) in &options {
            match name.as_str() {
                "table_name" => foreign.remote_name = value.clone(),
                "schema_name" => foreign.remote_schema = value.clone(),
                "fetch_size" => foreign.fetch_size = Some(positive(name, value)?),
                "async_capable" => foreign.async_capable = Some(boolean(name, value)?),
                "use_remote_estimate" => foreign.use_remote_estimate = Some(boolean(name, value)?),
                "batch_size" => foreign.batch_size = Some(positive(name, value)?),
                "analyze_sampling" | "truncatable" | "updatable" => notices.push(unmodelled(name, value)?),
                _ => {
                    return Err(unknown(
                        name,
                        "async_capable, batch_size, fetch_size, schema_name, table_name, use_remote_estimate",
                    ));
                }
            }
        }
        Ok(Foreign { options, ..foreign })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Server {
    pub name: String,
    pub url: Option<String>,
    /// The name under which a `fanin serve` offers a real PostgreSQL server.
    pub shard: Option<String>,
    pub fetch_size: u32,
    pub batch_size: u32,
    pub async_capable: bool,
    pub parallel_commit: bool,
    pub use_remote_estimate: bool,
    pub fdw_startup_cost: f64,
    pub fdw_tuple_cost: f64,
    pub rtt: Duration,
    pub jitter: Duration,
    /// One round trip in a hundred takes this long or longer.
    pub rtt_p99: Duration,
    /// How long it stalls, and about how often.
    pub pause: Option<(Duration, Duration)>,
    pub replicas: u32,
    /// How long a read waits for a reply before it asks a replica too.
    pub hedge_after: Option<Duration>,
    pub pool_size: Option<u32>,
    pub max_connections: Option<u32>,
    pub bits_per_second: Option<u64>,
    pub row_time: Duration,
    pub fail: Option<Fault>,
    /// The share of a workload's statements that may meet that fault.
    pub fail_rate: f64,
    /// Those of its `host`, which it shares with the other servers there.
    pub cores: Option<u32>,
    /// The options as they were written, from which the fields above follow.
    pub options: Options,
}

/// The `fail` option: `error after 500 rows`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fault {
    pub kind: FaultKind,
    pub after: FaultMoment,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FaultKind {
    Error,
    Disconnect,
    Hang,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FaultMoment {
    Rows(u64),
    Time(Duration),
    /// When it is asked to commit a write, or to prepare that commit.
    Commit,
    /// Between the two phases of a commit.
    Prepared,
}

impl Server {
    /// A server with postgres_fdw's defaults for the options that are not given.
    pub fn new(name: &str, options: Options, notices: &mut Vec<String>) -> Result<Server> {
        let mut server = Server {
            name: name.into(),
            url: None,
            shard: None,
            fetch_size: 100,
            batch_size: 1,
            async_capable: false,
            parallel_commit: false,
            use_remote_estimate: false,
            fdw_startup_cost: 100.0,
            fdw_tuple_cost: 0.2,
            rtt: Duration::ZERO,
            jitter: Duration::ZERO,
            rtt_p99: Duration::ZERO,
            pause: None,
            replicas: 0,
            hedge_after: None,
            pool_size: None,
            max_connections: None,
            fail_rate: 1.0,
            bits_per_second: None,
            row_time: Duration::ZERO,
            fail: None,
            cores: None,
            options: Vec::new(),
        };
        for (name, value) in &options {
            match name.as_str() {
                "url" | "shard" if value.is_empty() => {}
                "shard" => server.shard = Some(value.clone()),
                "url" => server.url = Some(url(value)?),
                "fetch_size" => server.fetch_size = positive(name, value)?,
                "batch_size" => server.batch_size = positive(name, value)?,
                "async_capable" => server.async_capable = boolean(name, value)?,
                "parallel_commit" => server.parallel_commit = boolean(name, value)?,
                "use_remote_estimate" => server.use_remote_estimate = boolean(name, value)?,
                "fdw_startup_cost" => server.fdw_startup_cost = cost(name, value)?,
                "fdw_tuple_cost" => server.fdw_tuple_cost = cost(name, value)?,
                "rtt" => server.rtt = duration(name, value)?,
                "jitter" => server.jitter = duration(name, value)?,
                "rtt_p99" => server.rtt_p99 = duration(name, value)?,
                "pause" => server.pause = pause(value)?,
                "hedge_after" => server.hedge_after = Some(duration(name, value)?).filter(|time| !time.is_zero()),
                "replicas" | "pool_size" if value.trim() == "0" => {}
                "replicas" => server.replicas = positive(name, value)?,
                "pool_size" => server.pool_size = Some(positive(name, value)?),
                "max_connections" => server.max_connections = Some(positive(name, value)?),
                "fail_rate" => server.fail_rate = share(name, value)?,
                "row_time" => server.row_time = duration(name, value)?,
                "bandwidth" => server.bits_per_second = bandwidth(value)?,
                "cores" => server.cores = Some(positive(name, value)?),
                "fail" => server.fail = fault(value)?,
                name if ADDRESS_OPTIONS.contains(&name) => {}
                name if UNMODELLED_OPTIONS.split(' ').any(|known| known == name) => {
                    notices.push(unmodelled(name, value)?)
                }
                _ => return Err(unknown(name, SERVER_OPTIONS)),
            }
        }
        if server.replicas > MOST_REPLICAS {
            bail!(INVALID_PARAMETER_VALUE, "a server can have at most {MOST_REPLICAS} replicas");
        } else if !server.rtt_p99.is_zero() && server.rtt.is_zero() {
            bail!(INVALID_PARAMETER_VALUE, "the option \"rtt_p99\" needs an \"rtt\", which is the median");
        }
        if server.shard.is_some() && server.url.as_deref().is_some_and(is_postgres_url) {
            bail!(INVALID_PARAMETER_VALUE, "with the option \"shard\", the url must be that of a \"fanin serve\"");
        }
        // Passing over one of these could leave a connection less safe than its author believes.
        let guards =
            |name: &str| name.starts_with("ssl") || ["channel_binding", "gssencmode", "require_auth"].contains(&name);
        if let Some((name, _)) = options.iter().find(|(name, _)| server.is_real() && guards(name)) {
            let error = Error::unsupported(format!("the option \"{name}\" on a real server"));
            return Err(error.with_hint("Such parameters go in the url: postgres://host/database?sslmode=verify-full."));
        }
        if options.iter().any(|(name, _)| ADDRESS_OPTIONS.contains(&name.as_str())) {
            notices.push(match server.url.as_ref().or(server.shard.as_ref()) {
                None => format!("server \"{name}\" is simulated: only the option \"url\" opens a connection"),
                Some(_) => format!("server \"{name}\" is reached at its url; host, port and dbname have no effect"),
            });
        }
        Ok(Server { options, ..server })
    }

    /// What a plan says of the server. `tables` are the foreign tables that it reads there.
    pub fn summary<'a>(&self, tables: impl Iterator<Item = &'a Foreign>) -> fanin_model::Server {
        let is_overridden =
            |it: &Foreign| it.fetch_size.is_some() || it.async_capable.is_some() || it.use_remote_estimate.is_some();
        let others = [
            ("bandwidth", self.bits_per_second.is_some()),
            ("cores", self.cores.is_some()),
            ("fail", self.fail.is_some()),
            ("jitter", !self.jitter.is_zero()),
            ("parallel_commit", self.parallel_commit),
            ("pause", self.pause.is_some()),
            ("rtt_p99", self.rtt_p99 > self.rtt),
            ("row_time", !self.row_time.is_zero()),
            ("use_remote_estimate", self.use_remote_estimate),
            ("a table's own", { tables }.any(is_overridden)),
        ];
        fanin_model::Server {
            name: self.name.clone(),
            rtt_ms: self.rtt.as_nanos() as f64 / 1e6,
            fetch_size: self.fetch_size,
            async_capable: self.async_capable,
            other_options: others.into_iter().filter(|(_, is_set)| *is_set).map(|(name, _)| name.into()).collect(),
        }
    }

    /// The values of `host`, `hostaddr`, `port` and `dbname`.
    pub fn address(&self) -> [Option<&str>; 4] {
        ADDRESS_OPTIONS
            .map(|wanted| self.options.iter().find(|(name, _)| name == wanted).map(|(_, value)| value.as_str()))
    }

    /// The machine that it names, if any.
    pub fn host(&self) -> Option<&str> {
        let [host, address, ..] = self.address();
        host.or(address)
    }

    /// Whether it stands for this very database: it has no address, or that of PostgreSQL's loopback examples.
    pub fn points_back(&self) -> bool {
        let [host, host_address, port, database] = self.address();
        !self.is_real()
            && [host, host_address].into_iter().flatten().all(is_local_host)
            && matches!(port, None | Some("5432"))
            && matches!(database, None | Some("fanin" | "postgres"))
    }

    pub fn fails_at_commit(&self) -> bool {
        self.fail.is_some_and(|fault| matches!(fault.after, FaultMoment::Commit | FaultMoment::Prepared))
    }

    /// Whether this is a real PostgreSQL server, which has rows of its own and is only read.
    pub fn is_real(&self) -> bool {
        self.shard.is_some() || self.url.as_deref().is_some_and(is_postgres_url)
    }
}

pub fn is_local_host(host: &str) -> bool {
    matches!(host, "" | "localhost" | "127.0.0.1" | "::1") || host.starts_with('/')
}

fn unmodelled(name: &str, value: &str) -> Result<String> {
    match name {
        "truncatable" | "updatable" => drop(boolean(name, value)?),
        "analyze_sampling" if !matches!(value, "off" | "auto" | "random" | "system" | "bernoulli") => {
            bail!(INVALID_PARAMETER_VALUE, "invalid value for string option \"{name}\": {value}")
        }
        _ => {}
    }
    Ok(format!("fanin does not model the option \"{name}\"; it has no effect"))
}

fn unknown(name: &str, valid: &str) -> Error {
    Error::new(SqlState::FDW_INVALID_OPTION_NAME, format!("invalid option \"{name}\""))
        .with_hint(format!("Valid options in this context are: {valid}."))
}

fn invalid(name: &str, value: &str, hint: &str) -> Error {
    Error::new(SqlState::INVALID_PARAMETER_VALUE, format!("invalid value for option \"{name}\": \"{value}\""))
        .with_hint(hint)
}

fn boolean(name: &str, value: &str) -> Result<bool> {
    let Some(flag) = units::boolean(value) else { bail!(SYNTAX_ERROR, "{name} requires a Boolean value") };
    Ok(flag)
}

fn positive(name: &str, value: &str) -> Result<u32> {
    match value.trim().parse::<i32>() {
        Ok(size) if size > 0 => Ok(size as u32),
        Ok(_) => bail!(INVALID_PARAMETER_VALUE, "\"{name}\" must be an integer value greater than zero"),
        Err(_) => bail!(INVALID_PARAMETER_VALUE, "invalid value for integer option \"{name}\": {value}"),
    }
}

fn cost(name: &str, value: &str) -> Result<f64> {
    let cost = units::quantity(value, &[], 1.0).filter(|cost| *cost >= 0.0);
    cost.ok_or_else(|| invalid(name, value, "A cost is a number that is zero or more."))
}

fn duration(name: &str, value: &str) -> Result<Duration> {
    let time = units::duration(value).filter(|time| time.as_secs() <= 86_400);
    time.ok_or_else(|| invalid(name, value, "Give a time between zero and a day, such as '10ms', '0.5s' or '20us'."))
}

fn share(name: &str, value: &str) -> Result<f64> {
    let (number, unit) = value.trim().strip_suffix('%').map_or((value, 1.0), |percent| (percent, 0.01));
    let share = units::quantity(number, &[], unit).filter(|share| (0.0..=1.0).contains(share));
    share.ok_or_else(|| invalid(name, value, "Give a share from 0 to 1, or from 0% to 100%."))
}

fn pause(value: &str) -> Result<Option<(Duration, Duration)>> {
    let times =
        value.split_once("every").and_then(|(length, period)| units::duration(length).zip(units::duration(period)));
    match times {
        _ if matches!(value.trim(), "" | "off") => Ok(None),
        Some((length, period)) if length < period && period.as_secs() <= 86_400 => Ok(times),
        _ => Err(invalid("pause", value, "Write how long and how often, such as '200ms every 10s', or off.")),
    }
}

fn bandwidth(value: &str) -> Result<Option<u64>> {
    match units::quantity(value.trim().trim_end_matches("/s"), units::BITS, 1.0) {
        Some(0.0) => Ok(None),
        Some(bits) if (1.0..1e16).contains(&bits) => Ok(Some(bits as u64)),
        _ => Err(invalid(
            "bandwidth",
            value,
            "Give a rate such as '100Mbit', in bit, kbit, Mbit or Gbit; 0 is no limit.",
        )),
    }
}

fn is_postgres_url(url: &str) -> bool {
    url.starts_with("postgres://") || url.starts_with("postgresql://")
}

/// Its errors never repeat the url.
pub fn check_postgres_url(url: &str) -> Result<()> {
    if fanin_syntax::has_password(url) {
        return Err(Error::new(SqlState::INVALID_PARAMETER_VALUE, "a url must not hold a password")
            .with_hint("Put it in PGPASSWORD, or in ~/.pgpass or the file that PGPASSFILE names."));
    }
    if !is_postgres_url(url) {
        bail!(INVALID_PARAMETER_VALUE, "the url of a PostgreSQL server begins with postgres://");
    }
    Ok(())
}

fn url(value: &str) -> Result<String> {
    if is_postgres_url(value) || fanin_syntax::has_password(value) {
        return check_postgres_url(value).map(|()| value.into());
    }
    match value.split_once("://") {
        Some(("http" | "https" | "ws" | "wss", rest))
            if !rest.is_empty() && !rest.starts_with('/') && !rest.contains(|c: char| c <= ' ' || c == '\\') =>
        {
            Ok(value.into())
        }
        _ => Err(invalid(
            "url",
            value,
            "Give the address of a \"fanin serve\" (http://, https://, ws:// or wss://), or postgres://.",
        )),
    }
}

fn fault(value: &str) -> Result<Option<Fault>> {
    let invalid = || {
        invalid(
            "fail",
            value,
            "Write error, disconnect or hang, and then perhaps 'after 500 rows', 'after 50ms' or 'at commit'. \
            There is also 'disconnect after prepare'.",
        )
    };
    let text = value.to_ascii_lowercase();
    let words: Vec<&str> = text.split_whitespace().collect();
    let kind = match words[..] {
        [] | ["off"] => return Ok(None),
        ["error", ..] => FaultKind::Error,
        ["disconnect", ..] => FaultKind::Disconnect,
        ["hang", ..] => FaultKind::Hang,
        _ => return Err(invalid()),
    };
    let after = match &words[1..] {
        [] => FaultMoment::Rows(0),
        ["at", "commit"] => FaultMoment::Commit,
        ["after", "prepare"] if kind == FaultKind::Disconnect => FaultMoment::Prepared,
        ["after", rows, "row" | "rows"] => FaultMoment::Rows(rows.parse().map_err(|_| invalid())?),
        // A bare number could mean rows as well as time.
        ["after", time @ ..] if text.trim_end().ends_with(char::is_alphabetic) => {
            FaultMoment::Time(units::duration(&time.join(" ")).ok_or_else(invalid)?)
        }
        _ => return Err(invalid()),
    };
    Ok(Some(Fault { kind, after }))
}
