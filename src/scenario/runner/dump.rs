//! What a script from `pg_dump` asks of psql.

use fanin_syntax::psql::Buffer;

use super::Run;
use crate::model::{ErrorReport, Record};
use crate::types::{Error, Result};

/// Whether the script is a dump, by the comment that `pg_dump` and `pg_dumpall` begin with.
pub(super) fn is_dump(script: &str) -> bool {
    let heading =
        |line: &str| matches!(line.trim_end(), "-- PostgreSQL database dump" | "-- PostgreSQL database cluster dump");
    script.lines().take(4).any(heading)
}

/// Whether a statement is a query that someone has added to a dump. A dump's own only call functions of `pg_catalog`.
pub(super) fn is_own_query(sql: &str) -> bool {
    let starts = |word: &&str| sql.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
    ["select", "explain", "with", "table"].iter().any(starts)
        && !["SELECT pg_catalog.", "SELECT * FROM pg_catalog."].iter().any(starts)
}

impl Run<'_, '_> {
    pub(super) async fn make_up_samples(&mut self) -> Result<(), ErrorReport> {
        if self.runner.session.needs_samples() {
            self.show(&Buffer::generated("ANALYZE".into(), self.script.offset())).await?;
        }
        Ok(())
    }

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
