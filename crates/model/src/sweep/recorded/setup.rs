//! The servers and settings that a script's statements left in force.

use crate::Record;

/// Options that name a place, and cost no time.
const ADDRESSES: [&str; 6] = ["host", "port", "dbname", "url", "table_name", "schema_name"];
/// fanin's settings that change nothing about a query on shards under PostgreSQL's protocol. A record names its protocol.
const IDLE_SETTINGS: [&str; 5] =
    ["fanin.protocol", "fanin.cores", "fanin.memory_limit", "fanin.gather_", "fanin.read_ahead"];

#[derive(Clone, Copy, PartialEq)]
pub struct Server {
    pub rtt_ms: f64,
    pub fetch_size: u32,
    pub async_capable: bool,
}

pub struct Setup {
    pub async_append: bool,
    pub rows_loaded: u64,
    /// Server, option and value, oldest first. A dropped option has no value.
    options: Vec<(String, String, String)>,
}

impl Setup {
    /// `None` if the statements did something that the recorded runs did not.
    pub fn after(records: &[Record]) -> Option<Setup> {
        let mut setup = Setup { async_append: true, rows_loaded: 0, options: Vec::new() };
        let mut settings: Vec<(String, String)> = Vec::new();
        for record in records {
            let words = || words(&record.sql);
            match record.command.as_str() {
                "CREATE SERVER" | "ALTER SERVER" => {
                    let words = words();
                    let server = words.iter().skip(2).find(|word| !["if", "not", "exists"].contains(&word.as_str()))?;
                    setup.options.extend(options(&words).map(|(name, value)| (server.clone(), name, value)));
                }
                "CREATE FOREIGN TABLE" | "ALTER FOREIGN TABLE" => {
                    options(&words()).all(|(name, _)| ADDRESSES.contains(&name.as_str())).then_some(())?;
                }
                "SET" | "RESET" => {
                    let mut words = words().into_iter().skip(1).filter(|word| word != "session" && word != "to");
                    let name = words.next()?;
                    settings.retain(|(set, _)| *set != name && name != "all");
                    settings.extend(words.next().filter(|value| value != "default").map(|value| (name, value)));
                }
                // The recorded times include COMMIT.
                "BEGIN" | "START TRANSACTION" | "DROP SERVER" => return None,
                _ if record.sql.contains("set_config") => return None,
                _ if record.columns.is_empty() => setup.rows_loaded += record.row_count,
                _ => {}
            }
        }
        for (name, value) in &settings {
            if name == "enable_async_append" {
                setup.async_append = !is_off(value);
            } else if name.starts_with("fanin.") && !IDLE_SETTINGS.iter().any(|idle| name.starts_with(idle)) {
                is_off(value).then_some(())?;
            }
        }
        Some(setup)
    }

    /// `None` if it has jitter, a fault or the like.
    pub fn server(&self, name: &str) -> Option<Server> {
        let mut server = Server { rtt_ms: 0.0, fetch_size: 100, async_capable: false };
        let mut seen = Vec::new();
        for (_, option, value) in self.options.iter().rev().filter(|(server, ..)| server.eq_ignore_ascii_case(name)) {
            match option.as_str() {
                _ if seen.contains(&option) || value.is_empty() || ADDRESSES.contains(&option.as_str()) => {}
                "rtt" => server.rtt_ms = milliseconds(value)?,
                "fetch_size" => server.fetch_size = value.parse().ok()?,
                "async_capable" => server.async_capable = !is_off(value),
                _ => is_off(value).then_some(())?,
            }
            seen.push(option);
        }
        Some(server)
    }
}

/// A statement's names, numbers and strings, in lower case and without their quotes.
fn words(sql: &str) -> Vec<String> {
    let mut words = Vec::new();
    let mut rest = sql;
    let in_word = |c: char| c.is_alphanumeric() || "_.".contains(c);
    while let Some(first) = rest.chars().next() {
        let (word, after) = match first {
            '\'' | '"' => rest[1..].split_once(first).unwrap_or((&rest[1..], "")),
            _ if in_word(first) => rest.split_at(rest.find(|c| !in_word(c)).unwrap_or(rest.len())),
            _ if rest.starts_with("--") => {
                rest = rest.split_once('\n').map_or("", |(_, after)| after);
                continue;
            }
            _ => {
                rest = &rest[first.len_utf8()..];
                continue;
            }
        };
        words.push(word.to_ascii_lowercase());
        rest = after;
    }
    words
}

/// `OPTIONS ([ADD | SET | DROP] name 'value', …)`
fn options(words: &[String]) -> impl Iterator<Item = (String, String)> {
    let mut words = words.iter().skip_while(|word| *word != "options").skip(1).cloned();
    std::iter::from_fn(move || match words.next()? {
        action if action == "drop" => Some((words.next()?, String::new())),
        action if action == "add" || action == "set" => words.next().zip(words.next()),
        name => Some((name, words.next()?)),
    })
}

fn milliseconds(value: &str) -> Option<f64> {
    let (number, unit) = value.split_at(value.find(char::is_alphabetic).unwrap_or(value.len()));
    let scale = [("", 1.0), ("ms", 1.0), ("s", 1000.0), ("us", 0.001)].into_iter().find(|(name, _)| *name == unit)?.1;
    Some(number.trim().parse::<f64>().ok()? * scale)
}

fn is_off(value: &str) -> bool {
    ["off", "false", "f", "no", "n"].contains(&value) || milliseconds(value) == Some(0.0)
}
