//! A `SET` or `\set` line, and where in the script its value stands.

use std::ops::Range;

#[derive(Clone, Debug, PartialEq)]
pub struct Assignment {
    pub name: String,
    /// Whether this is a setting, rather than a psql variable.
    pub is_setting: bool,
    /// Without its quotes.
    pub value: String,
    /// The value's bytes in the script.
    pub range: Range<usize>,
}

impl Assignment {
    /// Reads a line that starts at byte `offset` of the script.
    pub fn read(line: &str, offset: usize) -> Option<Assignment> {
        let (command, rest) = line.trim_start().split_once(' ')?;
        let is_setting = command.eq_ignore_ascii_case("set");
        if !is_setting && command != "\\set" {
            return None;
        }
        let rest = rest.trim_start();
        let (name, rest) = rest.split_at(rest.find([' ', '='])?);
        let mut rest = rest.trim_start();
        if is_setting {
            rest = ["=", "TO ", "to "].iter().find_map(|word| rest.strip_prefix(word))?.trim_start();
        }
        let (rest, length) = match rest.strip_prefix('\'') {
            Some(quoted) => (quoted, quoted.find('\'')?),
            None => (rest, rest.find([';', ' ']).unwrap_or(rest.len())),
        };
        let start = offset + line.len() - rest.len();
        Some(Assignment {
            name: name.to_owned(),
            is_setting,
            value: rest[..length].to_owned(),
            range: start..start + length,
        })
    }

    /// Leaves a trailing unit out of the value, so that a write keeps it.
    pub fn without_unit(mut self, unit: &str) -> Assignment {
        if self.value.ends_with(unit) {
            self.value.truncate(self.value.len() - unit.len());
            self.range.end -= unit.len();
        }
        self
    }

    /// The script from which this was read, with another value.
    pub fn write(&self, script: &str, value: &str) -> String {
        [&script[..self.range.start], value, &script[self.range.end..]].concat()
    }
}
