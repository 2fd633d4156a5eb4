//! What a script from `pg_dump` asks of psql.

use super::Run;
use crate::model::Record;
use crate::types::{Error, Result};

/// Whether the script is a dump, by the comment that `pg_dump` and `pg_dumpall` begin with.
pub(super) fn is_dump(script: &str) -> bool {
    let heading =
        |line: &str| matches!(line.trim_end(), "-- PostgreSQL database dump" | "-- PostgreSQL database cluster dump");
    script.lines().take(4).any(heading)
}

impl Run<'_, '_> {
    /// `\connect` is given a name, or a connection string.
    pub(super) fn connect(&mut self, arguments: &[String]) -> Result<()> {
        let given: Vec<_> =
            arguments.iter().filter(|argument| !argument.starts_with('-')).map(|it| it.trim_matches('"')).collect();
        match given[..] {
            [] => Ok(()),
            [name] | [name, _] if !name.contains("://") && (name.starts_with("dbname=") || !name.contains('=')) => {
                self.runner.session.use_database(name.trim_start_matches("dbname=").trim_matches('\''))
            }
            _ => Err(Error::unsupported("\\connect to another server").with_hint("Use CREATE SERVER.")),
        }
    }

    /// Says what has been passed over, if this is the script's last record.
    pub(super) fn summarize(&self, record: &mut Record, has_failed: bool) {
        let is_last = || self.script.has_no_more_sql() && !self.runner.session.needs_samples();
        let mut summary = self.runner.session.summary();
        if !summary.is_empty() && (has_failed || is_last()) {
            record.notices.extend(summary.take());
        }
    }
}
