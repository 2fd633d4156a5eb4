//! What loading a dump asks of a session: `\connect`, and settings that last only as long as the dump.
//!
//! There is one database. Of any other that a script creates, only its locale and its settings are noted.

use super::Session;
use super::settings::Configuration;
use crate::types::{Error, Result, SqlState};

#[derive(Clone, Default)]
pub struct NotedDatabase {
    pub collate: String,
    pub ctype: String,
    /// From ALTER DATABASE … SET.
    pub settings: Vec<(String, Option<String>)>,
}

/// The settings from before a dump.
pub struct Restoring(Configuration);

impl Session {
    pub(crate) fn use_database(&mut self, name: &str) -> Result<()> {
        let noted = self.databases.get(name).cloned().unwrap_or_default();
        (self.configuration.connection.collate, self.configuration.connection.ctype) = (noted.collate, noted.ctype);
        self.database_name = name.into();
        noted
            .settings
            .iter()
            .try_for_each(|(name, value)| self.configuration.set(Some(name), value.as_deref()).map(drop))
    }

    pub(crate) fn begin_restore(&mut self) -> Restoring {
        let before = Restoring(self.configuration.clone());
        self.configuration.connection.is_restoring = true;
        before
    }

    /// Whether the dump has brought statistics and no rows. ANALYZE then makes some up.
    pub(crate) fn needs_samples(&self) -> bool {
        self.dumped_statistics.lack_rows(self.catalog())
    }

    /// A dump empties the search path and silences notices, which only it has a use for.
    pub(crate) fn end_restore(&mut self, Restoring(before): Restoring) {
        self.configuration = before;
        self.dumped_statistics = Default::default();
        // Its settings were tried when they were noted.
        let _ = self.use_database(&self.database_name.clone());
    }

    /// A dump restores large objects and the planner's statistics by calling functions. fanin has none of the first, and
    /// takes the second from the rows, if there are any.
    pub(super) fn passes_over(&mut self, sql: &str) -> bool {
        let call = sql.strip_prefix("SELECT ").filter(|_| self.configuration.connection.is_restoring).unwrap_or("");
        let kind = match call.trim_start_matches("* FROM ").trim_start_matches("pg_catalog.") {
            call if call.starts_with("lo_") || call.starts_with("lowrite(") => "large objects",
            call if call.starts_with("pg_restore_") => {
                self.dumped_statistics.note(call, &self.snapshot.catalog);
                "statistics"
            }
            _ => return false,
        };
        self.summary().pass_over_once(kind);
        true
    }

    /// Whether an error only means that what `pg_dump --clean` clears away was never there.
    pub(super) fn has_nothing_to_clear(&self, sql: &str, error: &Error) -> bool {
        const MISSING: [SqlState; 4] = [
            SqlState::UNDEFINED_TABLE,
            SqlState::UNDEFINED_OBJECT,
            SqlState::UNDEFINED_FUNCTION,
            SqlState::INVALID_SCHEMA_NAME,
        ];
        // A view in a circle of dependencies is cleared by replacing it with one that reads nothing.
        let clears = sql.starts_with("DROP ")
            || sql.starts_with("ALTER ") && sql.contains(" DROP ")
            || sql.starts_with("CREATE OR REPLACE VIEW");
        self.configuration.connection.is_restoring && clears && MISSING.contains(&error.state)
    }

    pub(crate) fn summary(&self) -> std::cell::RefMut<'_, super::summary::Summary> {
        self.summary.borrow_mut()
    }
}
