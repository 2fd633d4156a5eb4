//! Replaces an advice's names and values, and keeps its figures.
//!
//! As in a pasted plan, only words that are known to be SQL's survive, and a name has one stand-in wherever it occurs.
//! What cannot be taken apart, such as the message of an error, is left out.

use std::collections::{BTreeMap, BTreeSet};

use fanin_paste::mask::is_sql_word;
use fanin_syntax::lexer::{Kind, tokens};
use fanin_syntax::quote_ident;

use super::phrases::stretches;
use crate::advice::{Advice, Layout};

/// Keywords that a plan never has, and that could be names.
const KEYWORDS: &str = "begin commit conflict locked matched merge no nothing nowait recursive rollback savepoint skip key day year month hour epoch public";
/// The words and strings of fanin's own DDL that are not in capitals.
const OWN_WORDS: &str = "async_capable batch_size citus create_distributed_table create_reference_table dbname enable_partitionwise_aggregate \
    enable_partitionwise_join fanin_rows fanin_views format host isolate_tenant_to_new_shard lock_timeout loopback_dbname loopback_host \
    loopback_port loopback_user nextval pg_get_viewdef port postgres_fdw regclass schema_name shard table_name v 1000 1s true CASCADE \
    CREATE OR REPLACE VIEW %s AS %s|DECLARE v text; BEGIN FOR v IN TABLE fanin_views LOOP EXECUTE v; END LOOP; END";
const HIDDEN: &str = "masked";

pub fn masked(advice: &Advice) -> Advice {
    let (mut advice, mut masker) = (advice.clone(), Masker::default());
    for (table, placement) in advice.layouts.iter().flat_map(|layout| &layout.tables) {
        masker.known.extend(tokens(table).filter_map(|(token, _)| token.value(table)).chain(placement.key.clone()));
    }
    masker.known.append(&mut advice.column_names);
    advice.recommendation = masker.sentence(&advice.recommendation);
    for statement in &mut advice.statements {
        (statement.transaction, statement.sql) = (masker.file(&statement.transaction), masker.sql(&statement.sql));
    }
    for it in &mut advice.not_run {
        (it.transaction, it.sql, it.reason) = (masker.file(&it.transaction), masker.sql(&it.sql), HIDDEN.into());
    }
    advice.layouts.iter_mut().for_each(|layout| masker.layout(layout));
    advice
}

#[derive(Default)]
struct Masker {
    /// Those of tables and columns, which are masked even if they are words of SQL too.
    known: BTreeSet<String>,
    names: BTreeMap<String, usize>,
    constants: BTreeMap<String, usize>,
    files: BTreeMap<String, usize>,
}

fn number_of(text: &str, numbers: &mut BTreeMap<String, usize>) -> usize {
    let next = numbers.len() + 1;
    *numbers.entry(text.into()).or_insert(next)
}

impl Masker {
    fn name(&mut self, name: &str) -> String {
        // A shard is named after its table.
        match name
            .rsplit_once('_')
            .filter(|(table, end)| self.known.contains(*table) && (*end == "rest" || end.parse::<u32>().is_ok()))
        {
            Some((table, end)) => format!("{}_{end}", self.name(table)),
            None => format!("name{}", number_of(name, &mut self.names)),
        }
    }

    fn file(&mut self, name: &str) -> String {
        format!("script{}", number_of(name, &mut self.files))
    }

    fn sql(&mut self, sql: &str) -> String {
        tokens(sql).map(|(token, text)| self.token(token.kind, text, token.value(sql))).collect()
    }

    fn token(&mut self, kind: Kind, text: &str, value: Option<String>) -> String {
        let value = value.unwrap_or_else(|| text.into());
        let is_reserved =
            || value.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_') && quote_ident(&value) != value;
        let is_word = || is_sql_word(&value) || KEYWORDS.split(' ').any(|word| word == value);
        match kind {
            Kind::Word if is_reserved() || is_word() && !self.known.contains(&value) => text.into(),
            Kind::Word | Kind::QuotedName => self.name(&value),
            Kind::String | Kind::BitString => format!("'text{}'", number_of(&value, &mut self.constants)),
            Kind::Number => number_of(&value, &mut self.constants).to_string(),
            Kind::Comment => " ".into(),
            _ => text.into(),
        }
    }

    /// fanin writes its own keywords in capitals, and the user's names in lower case or in quotes.
    fn ddl(&mut self, ddl: &str) -> String {
        let start = ddl.find("\nCREATE SERVER").unwrap_or(0);
        let heading = ddl[..start].lines().filter(|line| !line.starts_with("--   ") && !line.starts_with("-- Not"));
        let (mut masked, rest) = (heading.collect::<Vec<_>>().join("\n"), &ddl[start..]);
        let mut before = ["", ""];
        for (token, text) in tokens(rest) {
            let value = token.value(rest).unwrap_or_default();
            let is_server = value.strip_prefix('s').is_some_and(|number| number.parse::<u32>().is_ok())
                && before[0].eq_ignore_ascii_case("server")
                || before == ["EXISTS", "NOT"];
            let is_own = OWN_WORDS.split(' ').any(|word| word == value)
                || value.contains(' ') && OWN_WORDS.contains(value.trim());
            masked += &match token.kind {
                Kind::Comment => text.into(),
                Kind::Number if matches!(before[0], "MODULUS" | "REMAINDER") => text.into(),
                Kind::Word
                    if is_server
                        || value.starts_with("fanin_emptied_")
                        || text.starts_with(|c: char| c.is_ascii_uppercase()) =>
                {
                    text.into()
                }
                Kind::Word | Kind::String if is_own && !self.known.contains(&value) => text.into(),
                Kind::String if self.known.contains(&value) => format!("'{}'", self.name(&value)),
                Kind::String if before[0] == "table_name" || before[0] == "(" && before[1].ends_with("_table") => {
                    format!("'{}'", self.sql(&value))
                }
                kind => self.token(kind, text, token.value(rest)),
            };
            if !token.is_blank() {
                before = [text, before[0]];
            }
        }
        masked
    }

    fn sentence(&mut self, sentence: &str) -> String {
        // A name with a backtick in it would put a part of itself outside.
        if self.known.iter().any(|name| name.contains('`')) || !sentence.matches('`').count().is_multiple_of(2) {
            return HIDDEN.into();
        }
        stretches(sentence)
            .map(|(text, is_name)| if is_name { format!("`{}`", self.sql(text)) } else { text.into() })
            .collect()
    }

    fn layout(&mut self, layout: &mut Layout) {
        layout.name = self.sentence(&layout.name);
        let tables = std::mem::take(&mut layout.tables);
        for (table, mut placement) in tables {
            placement.key = placement.key.map(|key| self.name(&key));
            layout.tables.insert(self.sql(&table), placement);
        }
        // Only the sentences about machines and clients are sure to have no name in them.
        if layout.is_own
            || !layout.bottleneck.starts_with("The bottleneck is")
            || layout.bottleneck.contains("contention")
        {
            layout.bottleneck.clear();
        }
        for key in layout.skew.iter_mut().flat_map(|skew| &mut skew.keys) {
            [&mut key.table, &mut key.column, &mut key.value].into_iter().for_each(|text| *text = self.sql(text));
        }
        for constraint in &mut layout.lost_constraints {
            constraint.table = self.sql(&constraint.table);
            constraint.columns.iter_mut().chain([&mut constraint.name]).for_each(|name| *name = self.name(name));
        }
        layout.multi_shard_writes.iter_mut().for_each(|write| write.transaction = self.file(&write.transaction));
        for cell in &mut layout.cells {
            cell.cause.iter_mut().chain(&mut cell.change).for_each(|text| *text = self.sentence(text));
            cell.error.iter_mut().for_each(|error| *error = HIDDEN.into());
        }
        (layout.citus, layout.postgres_fdw) = (self.ddl(&layout.citus), self.ddl(&layout.postgres_fdw));
        (layout.sql, layout.script) = Default::default();
    }
}
