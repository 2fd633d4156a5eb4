//! `-- @knob Label (unit) [flag, flag]: stop, stop = caption, …`, a control for the line below it.

use super::Assignment;

/// PostgreSQL 18's defaults for the settings and server options that knobs commonly turn, and fanin's for its own.
const DEFAULTS: [(&str, &str); 22] = [
    ("async_capable", "false"),
    ("enable_async_append", "on"),
    ("enable_partition_pruning", "on"),
    ("enable_partitionwise_aggregate", "off"),
    ("enable_partitionwise_join", "off"),
    ("fanin.cores", "8"),
    ("fanin.gather_batch_rows", "0"),
    ("fanin.gather_flush", "10ms"),
    ("fanin.gather_queue", "1MB"),
    ("fanin.gather_transport", "message"),
    ("fanin.protocol", "postgres"),
    ("fanin.read_ahead", "1MB"),
    ("fanin.row_time", "0"),
    ("fetch_size", "100"),
    ("max_parallel_workers", "8"),
    ("max_parallel_workers_per_gather", "2"),
    ("parallel_commit", "false"),
    ("parallel_leader_participation", "on"),
    ("parallel_setup_cost", "1000"),
    ("parallel_tuple_cost", "0.1"),
    ("statement_timeout", "0"),
    ("work_mem", "4MB"),
];

fn default_of(name: &str) -> Option<&'static str> {
    DEFAULTS.iter().find(|(known, _)| *known == name).map(|(_, default)| *default)
}

#[derive(Clone, Debug, PartialEq)]
pub struct Knob {
    pub label: String,
    pub unit: String,
    pub group: Group,
    pub is_under_more: bool,
    /// PostgreSQL's, for a knob of its group.
    pub default: Option<String>,
    pub stops: Vec<Stop>,
    pub assignment: Assignment,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Stop {
    pub value: String,
    pub caption: String,
}

/// Kept apart on screen, so that nobody looks for a simulated thing in PostgreSQL's manual.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Group {
    World,
    Postgres,
    Fanin,
}

impl Group {
    pub const ALL: [Group; 3] = [Group::World, Group::Postgres, Group::Fanin];

    pub fn heading(self) -> &'static str {
        match self {
            Group::World => "The world",
            Group::Postgres => "PostgreSQL settings",
            Group::Fanin => "Only in fanin",
        }
    }
}

impl Knob {
    pub fn read(text: &str, assignment: Assignment) -> Option<Knob> {
        let (head, stops) = text.split_once(':')?;
        let (head, flags) = split_bracketed(head, '[', ']');
        let flags: Vec<_> = flags.split(',').map(str::trim).collect();
        let (label, unit) = split_bracketed(head, '(', ')');
        let group = match () {
            _ if flags.contains(&"postgres") => Group::Postgres,
            _ if flags.contains(&"fanin") => Group::Fanin,
            _ if flags.contains(&"world") || !assignment.is_setting => Group::World,
            _ if assignment.name.starts_with("fanin.") => Group::Fanin,
            _ => Group::Postgres,
        };
        let default = flags.iter().find_map(|flag| flag.strip_prefix("default ")).or(default_of(&assignment.name));
        let stops = stops.split(',').map(|stop| {
            let (value, caption) = stop.split_once('=').unwrap_or((stop, stop));
            Stop { value: value.trim().to_owned(), caption: caption.trim().to_owned() }
        });
        Some(Knob {
            label: label.to_owned(),
            unit: unit.to_owned(),
            group,
            is_under_more: flags.contains(&"more"),
            default: default.filter(|_| group == Group::Postgres).map(str::to_owned),
            stops: stops.collect(),
            assignment: assignment.without_unit(unit),
        })
    }

    /// Plain numbers make a slider with a typed field; anything else makes a menu.
    pub fn is_slider(&self) -> bool {
        self.stops.iter().all(|stop| stop.value == stop.caption && stop.value.parse::<f64>().is_ok())
    }

    pub fn is_switch(&self) -> bool {
        self.stops.iter().map(|stop| stop.caption.as_str()).eq(["off", "on"])
    }

    /// A stop with its unit: `10 ms`.
    pub fn stop_name(&self, stop: usize) -> String {
        self.with_unit(&self.stops[stop].caption)
    }

    /// The value that the script holds, by its caption if it has one.
    pub fn reading(&self) -> String {
        let value = &self.assignment.value;
        self.with_unit(self.stops.iter().find(|stop| stop.value == *value).map_or(value, |stop| &stop.caption))
    }

    fn with_unit(&self, caption: &str) -> String {
        let space = if matches!(self.unit.as_str(), "" | "%") || !self.is_slider() { "" } else { "\u{a0}" };
        format!("{caption}{space}{}", if caption == "1" && self.unit == "rows" { "row" } else { &self.unit })
    }

    /// Where the slider stands, since the script may hold a value between its stops.
    pub fn nearest_stop(&self) -> usize {
        let number = |text: &str| text.parse::<f64>().unwrap_or(0.0);
        let distance = |index: &usize| (number(&self.stops[*index].value) - number(&self.assignment.value)).abs();
        (0..self.stops.len()).min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(0)
    }
}

/// Splits `text (tail)` into its two parts.
fn split_bracketed(text: &str, open: char, close: char) -> (&str, &str) {
    let text = text.trim();
    let parts = text.strip_suffix(close).and_then(|text| text.rsplit_once(open));
    parts.map_or((text, ""), |(head, tail)| (head.trim(), tail.trim()))
}
