//! Takes the user's script apart: the database as one machine has it, its own layout, and its pgbench scripts.

use std::collections::BTreeMap;

use fanin_syntax::lexer::{Kind, tokens};
use fanin_syntax::psql::{Item, Script, Variables, reads_stdin};

use crate::sql::first_word;

const LAYS_OUT: [&str; 9] = [
    "create_servers",
    "alter_servers",
    "citus_add_node",
    "create_distributed_table",
    "create_reference_table",
    "undistribute_table",
    "alter_distributed_table",
    "isolate_tenant_to_new_shard",
    "rebalance_table_shards",
];

#[derive(Default)]
pub struct Parts {
    /// With empty lines for its layout and its workloads, so that an error keeps its line.
    pub database: String,
    pub layout: Vec<String>,
    pub scripts: BTreeMap<String, String>,
    /// Whether the last thing that `database` does is to analyse all its tables.
    pub ends_analysed: bool,
}

/// What cannot be read is left for the engine to refuse.
pub fn take_apart(text: &str) -> Parts {
    let text = text.trim_start_matches('\u{feff}');
    let (mut parts, mut script, mut copied) = (Parts::default(), Script::new(text), 0);
    let mut leave_out = |parts: &mut Parts, start: usize, end: usize| {
        parts.database.extend([&text[copied..start], &"\n".repeat(text[start..end].matches('\n').count())]);
        copied = end;
    };
    while let Ok(item) = script.next(&Variables::new()) {
        let buffer = script.take_buffer();
        match item {
            Item::End => break,
            Item::Statement if reads_stdin(&buffer.sql) => (_, parts.ends_analysed) = (script.copy_data(), false),
            Item::Statement if lays_out(&buffer.sql, !parts.layout.is_empty()) => {
                leave_out(&mut parts, buffer.locate(0), script.offset());
                parts.layout.push(buffer.sql);
            }
            Item::Statement if !parts.layout.is_empty() && sets_up_cluster(&buffer.sql) => {
                leave_out(&mut parts, buffer.locate(0), script.offset());
            }
            Item::Statement => parts.ends_analysed = buffer.sql.eq_ignore_ascii_case("analyze"),
            Item::Command { name, offset } => {
                let arguments = script.rest_of_line();
                parts.ends_analysed &= matches!(&*name, "script" | "workload");
                match &*name {
                    "workload" => leave_out(&mut parts, offset, script.offset()),
                    "copy" if reads_stdin(&format!("copy {arguments}")) => drop(script.copy_data()),
                    "script" => {
                        let block = script.block_until("\\endscript").unwrap_or_default();
                        parts.scripts.insert(arguments.trim().trim_matches('\'').into(), block.into());
                    }
                    _ => {}
                }
            }
        }
    }
    parts.database += &text[copied..];
    parts
}

fn words(sql: &str) -> impl Iterator<Item = String> {
    tokens(sql).filter(|(token, _)| token.kind == Kind::Word).map(|(_, word)| word.to_ascii_lowercase())
}

fn lays_out(sql: &str, has_begun: bool) -> bool {
    match &*first_word(sql) {
        "select" => words(sql).any(|word| LAYS_OUT.contains(&&*word)),
        "alter" => has_begun && words(sql).nth(1).is_some_and(|word| word == "server"),
        _ => false,
    }
}

/// Whether it is one of the SETs with which the advisor ends every layout.
fn sets_up_cluster(sql: &str) -> bool {
    let is_setting =
        |word: String| matches!(&*word, "protocol" | "lock_timeout") || word.starts_with("enable_partitionwise_");
    first_word(sql) == "set" && words(sql).any(is_setting)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_statements_are_taken_out_and_lines_keep_their_numbers() {
        let kept = "COPY t FROM stdin;\nSELECT create_servers(9);\n\\.\n\\script a\nSELECT 1;\n\\endscript\n";
        let parts = take_apart(&format!("{kept}SELECT\n  create_reference_table(:'t');\n\\workload -f a\nTABLE t"));
        assert_eq!(parts.database, format!("{kept}\n\n\nTABLE t"));
        assert_eq!(parts.layout, ["SELECT\n  create_reference_table(:'t')"]);
        assert_eq!(parts.scripts["a"], "SELECT 1;\n");
    }
}
