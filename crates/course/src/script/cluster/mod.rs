//! What the cluster map's controls do to a script. Each rewrites the line that says the thing, or adds one.

mod statements;
#[cfg(test)]
mod tests;

use std::ops::Range;

use fanin_model::{ServerSummary, TableSummary};
use fanin_syntax::{quote_ident, quote_literal};

use super::{Assignment, Outline};
use statements::{Statement, line_end, statements};

const CREATES: &str = "create_distributed_table|create_reference_table";
const LAYS_OUT: &str = "create_servers|alter_servers|citus_add_node|create_distributed_table|create_reference_table|\
    undistribute_table|alter_distributed_table|isolate_tenant_to_new_shard|rebalance_table_shards";
const FIRST_SERVERS: &str = "SELECT create_servers(4, rtt => '1ms');";

/// Where a table's rows live.
#[derive(Clone, Debug, PartialEq)]
pub enum Placement {
    Local,
    Reference,
    /// By this column.
    Sharded(String),
}

impl Placement {
    pub fn of(table: &TableSummary) -> Placement {
        match (table.distribution.as_deref(), &table.key) {
            (Some("sharded"), Some(key)) => Placement::Sharded(key.clone()),
            (Some(_), _) => Placement::Reference,
            (None, _) => Placement::Local,
        }
    }
}

/// A script, with the servers that its last run left. Each change gives the new script.
pub struct Editor<'a> {
    script: &'a str,
    statements: Vec<Statement<'a>>,
    outline: Outline,
    servers: &'a [ServerSummary],
}

impl<'a> Editor<'a> {
    pub fn new(script: &'a str, servers: &'a [ServerSummary]) -> Editor<'a> {
        Editor { script, statements: statements(script), outline: Outline::of(script), servers }
    }

    pub fn place(&self, table: &TableSummary, placement: &Placement) -> String {
        let names_it = |statement: &Statement, at| {
            statement
                .value(at)
                .is_some_and(|name| name == table.sql || name == format!("{}.{}", table.schema, table.sql))
        };
        // Only a statement that is about this table alone may be rewritten.
        let is_own = |it: &&Statement| {
            let is_second_its =
                it.find(") ,").is_none_or(|at| it.reads(1, "undistribute_table") && names_it(it, at + 4));
            it.reads(0, &format!("select {LAYS_OUT} (")) && names_it(it, 3) && is_second_its && !it.has("from|\\")
        };
        let own: Vec<_> = self.statements.iter().filter(is_own).collect();
        let name = quote_literal(&table.sql);
        let shard_count = own.last().and_then(|it| it.argument(it.find("shard_count =>")? + 2));
        let shard_count = shard_count.map(|at| format!(", shard_count => {}", &self.script[at])).unwrap_or_default();
        let call = match placement {
            Placement::Local => None,
            Placement::Reference => Some(format!("create_reference_table({name})")),
            Placement::Sharded(key) => {
                Some(format!("create_distributed_table({name}, {}{shard_count})", quote_literal(key)))
            }
        };
        let line = |undoes: bool| {
            let calls = undoes.then(|| format!("undistribute_table({name})")).into_iter().chain(call.clone());
            Some(calls.collect::<Vec<_>>().join(",\n  ")).filter(|it| !it.is_empty()).map(|it| format!("SELECT {it};"))
        };
        let has_partner =
            self.statements.iter().any(|it| it.find("colocate_with =>").is_some_and(|at| names_it(it, at + 2)));
        let key_variable = |it: &Statement| self.variable(it, 5).filter(|_| it.reads(1, "create_distributed_table"));
        let is_creation = |it: &Statement| it.reads(1, CREATES);
        let key = if let Placement::Sharded(key) = placement { Some(key).filter(|key| is_plain(key)) } else { None };
        match own[..] {
            // The key goes back to its knob, and the line that overrode that goes away.
            [first, last]
                if last.reads(1, "undistribute_table")
                    && self.is_set_up(last)
                    && key.is_some()
                    && key_variable(first).is_some() =>
            {
                Editor::new(&self.replaced(last.range.clone(), None), self.servers).place(table, placement)
            }
            [.., last] if last.reads(1, "undistribute_table") => self.replaced(last.range.clone(), line(true)),
            [.., last] if is_creation(last) => match (key_variable(last), key) {
                (Some(variable), Some(key)) => variable.write(self.script, key),
                (None, _) if !has_partner => self.replaced(last.range.clone(), line(false)),
                _ => self.with_line(line(true)),
            },
            [_, ..] => self.with_line(line(true)),
            [] => {
                // The summary may be of an earlier script, whose line for this table has just been taken out.
                let hides_calls = |it: &Statement| {
                    it.has("\\ i|ir|include|gexec")
                        || it.has(CREATES) && (it.has("from") || it.has(") ,") || it.text(3) == ":")
                };
                let line = line(table.distribution.is_some() && self.statements.iter().any(hides_calls));
                let lacks_servers =
                    self.servers.is_empty() && !self.statements.iter().any(|it| it.has("create_servers"));
                self.with_line(line.map(|line| if lacks_servers { format!("{FIRST_SERVERS}\n{line}") } else { line }))
            }
        }
    }

    /// Gives one server's option a value. A script whose server fails is told to draw its failure.
    pub fn set_option(&self, server: &ServerSummary, option: &str, value: &str) -> String {
        let is_own = |it: &Statement| it.reads(0, "alter server") && it.value(2).as_ref() == Some(&server.name);
        let place = |it: &Statement| Some(it.find(&format!("(|,|add|set {option}"))? + 2);
        let sets_it = |it: &&Statement| {
            is_own(it) && place(it).is_some() || it.has("alter_servers") && it.has(&format!("{option} =>"))
        };
        let last = self.before_afterwards().filter(sets_it).last().filter(|it| is_own(it));
        let script = match last.and_then(|it| Some((it, place(it)?, it.argument(place(it)?)?))) {
            Some((statement, at, range)) => match self.variable(statement, at) {
                Some(variable) if self.script[..variable.range.start].ends_with('\'') || is_plain(value) => {
                    variable.write(self.script, value)
                }
                _ => self.replaced(range, Some(quote_literal(value))),
            },
            None => {
                let verb = if server.options.iter().any(|(name, _)| name == option) { "SET" } else { "ADD" };
                let (name, value) = (quote_ident(&server.name), quote_literal(value));
                self.with_line(Some(format!("ALTER SERVER {name} OPTIONS ({verb} {option} {value});")))
            }
        };
        if option != "fail" || self.outline.draws_failure {
            return script;
        }
        // After the first line, by which a draft is matched with its example.
        let at = if script.starts_with("-- @title") { (line_end(&script, 0) + 1).min(script.len()) } else { 0 };
        [&script[..at], "-- @failure\n", &script[at..]].concat()
    }

    pub fn add_server(&self) -> String {
        if let Some((range, count)) = self.server_count() {
            return self.replaced(range, Some((count + 1).to_string()));
        }
        // A script that names no server was given its servers by the first table that it distributed.
        let has_own =
            |it: &Statement| it.has("create server") || it.has("citus_add_node|create_servers") || it.has("\\ gexec");
        let count = if self.statements.iter().any(has_own) { 1 } else { self.servers.len() + 1 };
        let rtt_ms = self.servers.last().map_or(1.0, |server| server.rtt_ms);
        let line = format!("SELECT create_servers({count}, rtt => '{rtt_ms}ms');");
        match self.statements.iter().find(|it| it.has(CREATES)) {
            Some(first) => self.replaced(first.range.start..first.range.start, Some(line + "\n")),
            None => self.with_line(Some(line)),
        }
    }

    /// Takes away the last server, and the lines that alter it. `None` unless one statement made them all.
    pub fn remove_server(&self) -> Option<String> {
        let (range, count) = self.server_count().filter(|(_, count)| *count > 1 && *count == self.servers.len())?;
        let mut script = self.replaced(range, Some((count - 1).to_string()));
        let alters_it = |it: &Statement| it.reads(0, "alter server") && it.value(2) == Some(format!("s{count}"));
        while let Some(range) = statements(&script).into_iter().find(alters_it).map(|it| it.range) {
            script = Editor::new(&script, self.servers).replaced(range, None);
        }
        Some(script)
    }

    /// Where the number of servers stands, in `create_servers` or in a `\gexec` that makes them, and what it is.
    fn server_count(&self) -> Option<(Range<usize>, usize)> {
        let (call, at) = self.statements.iter().find_map(|it| match it.find("generate_series ( 1 ,") {
            Some(at) if it.has("\\ gexec") && self.script[it.range.clone()].contains("CREATE SERVER") => {
                Some((it, at + 4))
            }
            _ => it.reads(0, "select create_servers (").then_some((it, 3)),
        })?;
        let range = self.variable(call, at).map(|variable| variable.range.clone()).or(call.argument(at))?;
        Some((range.clone(), self.script[range].parse().ok()?))
    }

    /// The `\set` that gives an argument its value.
    fn variable(&self, statement: &Statement, at: usize) -> Option<&Assignment> {
        let name = statement.argument(at).and(statement.variable(at))?;
        self.outline.variables.iter().rfind(|it| it.name == name && it.range.start < statement.range.start)
    }

    fn before_afterwards(&self) -> impl Iterator<Item = &Statement<'a>> {
        let end = self.outline.afterwards.as_ref().map_or(usize::MAX, |marker| marker.offset);
        self.statements.iter().take_while(move |it| it.range.start < end)
    }

    fn is_set_up(&self, statement: &Statement) -> bool {
        self.outline.before.as_ref().is_none_or(|marker| statement.range.start < marker.offset)
    }

    /// The end of the last definition, and of the loading that follows it. The last statement is never loading.
    fn end_of_set_up(&self) -> usize {
        let all: Vec<_> = self.before_afterwards().collect();
        let defines = |it: &&Statement| {
            it.reads(0, "create|alter|drop|import|analyze|vacuum")
                || it.has(LAYS_OUT)
                || it.has("\\ i|ir|include|gexec")
        };
        let Some(last) = all.iter().rposition(defines) else { return 0 };
        let later = all.get(last + 1..all.len() - 1).unwrap_or_default();
        let loads = |it: &&&Statement| (it.reads(0, "insert|copy") || it.reads(0, "\\ copy")) && self.is_set_up(it);
        later.iter().take_while(loads).last().unwrap_or(&all[last]).range.end
    }

    fn with_line(&self, line: Option<String>) -> String {
        let (Some(line), end) = (line, self.end_of_set_up()) else { return self.script.to_owned() };
        let rest = &self.script[end..line_end(self.script, end)];
        let at = if rest.trim().is_empty() || rest.trim_start().starts_with("--") { end + rest.len() } else { end };
        // The script's last statement needs no semicolon until another follows it.
        let is_open = self.statements.last().is_some_and(|it| it.range.end == end && !it.has("\\|stdin"));
        let gap = if is_open && !self.script[..end].ends_with(';') { "\n;\n" } else { "\n" };
        self.replaced(at..at, Some(if end == 0 { line + "\n" } else { format!("{gap}{line}") }))
    }

    /// `None` takes the range out, with its line end.
    fn replaced(&self, range: Range<usize>, text: Option<String>) -> String {
        let (head, tail) = (&self.script[..range.start], &self.script[range.end..]);
        match text {
            Some(text) => [head, &text, tail].concat(),
            None => [head, tail.strip_prefix('\n').filter(|_| head.ends_with('\n')).unwrap_or(tail)].concat(),
        }
    }
}

/// Whether a `\set` line can hold it, with or without quotes.
fn is_plain(value: &str) -> bool {
    value.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '.'))
}
