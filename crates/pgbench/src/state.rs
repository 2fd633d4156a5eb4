//! One client's variables and random numbers, and its way through a script.

use std::collections::BTreeMap;
use std::time::Duration;

use fanin_model::Random;

use crate::expression::is_name_part;
use crate::script::{Capture, Command, Flaw, Script};
use crate::value::Value;

const LONGEST_SLEEP: i64 = 86_400_000_000;

/// A transaction that is tried again starts from a copy, and so draws the same values.
#[derive(Clone)]
pub struct State {
    pub(crate) variables: BTreeMap<String, Value>,
    pub(crate) random: Random,
}

/// What a client has to do next.
pub enum Action<'a> {
    Send { line: u32, sql: String, capture: Option<&'a Capture> },
    Sleep(Duration),
}

impl State {
    pub fn new(seed: u64) -> State {
        State { variables: BTreeMap::new(), random: Random(seed) }
    }

    pub fn set(&mut self, name: &str, text: &str) {
        self.variables.insert(name.into(), Value::Text(text.into()));
    }

    /// Moves `place` past the script's next action. `None` at its end.
    pub fn step<'a>(&mut self, script: &'a Script, place: &mut usize) -> Result<Option<Action<'a>>, Flaw> {
        while let Some((line, command)) = script.commands.get(*place) {
            let flaw = |message| Flaw { line: *line, message };
            *place += 1;
            match command {
                Command::Sql(text, capture) => {
                    let sql = self
                        .substitute(text)
                        .ok_or_else(|| flaw("its variables make the statement too long".into()))?;
                    return Ok(Some(Action::Send { line: *line, sql, capture: capture.as_ref() }));
                }
                Command::Set(name, expression) => {
                    let value = self.evaluate(expression).map_err(flaw)?;
                    self.variables.insert(name.clone(), value);
                }
                Command::Sleep(length, unit) => {
                    let length =
                        self.evaluate(length).and_then(|value| value.int()).map_err(flaw)?.saturating_mul(*unit);
                    if length > LONGEST_SLEEP {
                        return Err(flaw("\\sleep may last a day at most".into()));
                    }
                    return Ok(Some(Action::Sleep(Duration::from_micros(length.max(0) as u64))));
                }
                Command::Jump(condition, target) => {
                    let value = condition.as_ref().map(|it| self.evaluate(it)).transpose().map_err(flaw)?;
                    if !value.is_some_and(|value| value.is_true()) {
                        *place = *target;
                    }
                }
            }
        }
        Ok(None)
    }

    /// Unlike psql, pgbench replaces a variable even inside quotes.
    fn substitute(&self, text: &str) -> Option<String> {
        let (mut sql, mut rest) = (String::with_capacity(text.len() + 16), text);
        while let Some((before, after)) = rest.split_once(':') {
            let name = &after[..after.find(|c| !is_name_part(c)).unwrap_or(after.len())];
            sql += before;
            match self.variables.get(name) {
                Some(value) => (sql, rest) = (sql + &value.to_string(), &after[name.len()..]),
                None => {
                    rest = after.trim_start_matches(':');
                    sql.extend([":", &after[..after.len() - rest.len()]]);
                }
            }
            (sql.len() <= fanin_syntax::MAX_STATEMENT_BYTES).then_some(())?;
        }
        Some(sql + rest)
    }
}
