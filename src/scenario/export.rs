//! Rewrites a run as a psql script for real PostgreSQL, in which every shard is the same database over postgres_fdw.

use fanin_syntax::ast::TableChange;
use fanin_syntax::ast::{Copy, CreateTable, Definition, Name, OptionChange, Options, QualifiedName, Statement};
use fanin_syntax::psql::{Script, Variables, is_include_line};
use fanin_syntax::{lexer, parse, quote_ident, quote_literal};

use crate::model::{PlainSql, Record};
use crate::session::is_import;

/// The server options that postgres_fdw has too.
const SHARED_OPTIONS: [&str; 6] =
    ["async_capable", "fdw_startup_cost", "fdw_tuple_cost", "fetch_size", "parallel_commit", "use_remote_estimate"];

const LOOPBACK: &str = "\
CREATE EXTENSION IF NOT EXISTS postgres_fdw;
-- Every foreign server points back at this database, and keeps its rows in the schema \"shard\".
CREATE SCHEMA IF NOT EXISTS shard;
SELECT coalesce(nullif(split_part(current_setting('unix_socket_directories'), ',', 1), ''), 'localhost') AS host,
       current_setting('port') AS port, current_database() AS dbname, current_user AS user \\gset loopback_
";

/// A script for psql, and what it had to leave out. The script lists that too, in a comment.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Export {
    /// For a superuser, in an empty database.
    pub script: String,
    /// A sentence for each.
    pub omissions: Vec<String>,
}

/// Exports the records of a run of `script`. They hold its statements after variables and `\gexec` had their effect.
pub fn export(script: &str, records: &[Record]) -> Export {
    // A backslash command that failed, and the queries of `\gexec` and `\gset`, have done all their work already.
    let spent = |record: &Record| {
        record.sql.is_empty()
            || (record.sql.starts_with('\\') && (record.command != "\\i" || record.error.is_some()))
            || (record.command == "SELECT"
                && record.columns.is_empty()
                && record.error.is_none()
                && record.plain_sql.is_none())
    };
    let statements: Vec<_> =
        records.iter().filter(|record| !spent(record)).map(|record| (record, parse(&record.sql).ok())).collect();
    let local_tables = statements.iter().filter_map(|(_, statement)| match statement {
        Some(Statement::CreateTableAs { table, .. } | Statement::Define(Definition::CreateTable(table))) => {
            table.server.is_none().then_some(table.name.text.as_str())
        }
        _ => None,
    });
    let mut exporter = Exporter { script, local_tables: local_tables.collect(), ..Exporter::default() };
    if records.iter().any(|record| record.command == "WORKLOAD") {
        exporter.omit("\\workload: save each \\script as a file, and give pgbench the same flags".into());
    }
    let lines: Vec<_> = script.lines().collect();
    let mut included = 0;
    for (record, statement) in &statements {
        let line = lines.get((record.line as usize).wrapping_sub(1)).copied().unwrap_or_default();
        match statement {
            // psql runs the same file, whether it left one record here or one for each of its statements.
            _ if record.command == "\\i" => exporter.body += &format!("{}\n", record.sql),
            _ if is_include_line(line) && std::mem::replace(&mut included, record.line) == record.line => {}
            _ if is_include_line(line) => exporter.body += &format!("{line}\n"),
            Some(statement) => exporter.statement(record, statement),
            None => exporter.emit(&record.sql),
        }
    }
    let mut script =
        "-- From fanin, for PostgreSQL 14 or later. Run it as a superuser in an empty database: psql -X -f FILE\n"
            .to_string();
    if !exporter.omissions.is_empty() {
        script += "-- Not carried over:\n";
        script.extend(
            exporter.omissions.iter().map(|omission| format!("--   {}\n", omission.replace(['\n', '\r'], " "))),
        );
    }
    script += "\\set ON_ERROR_STOP on\nSET timezone = 'UTC';\n";
    script += if exporter.has_servers { LOOPBACK } else { "" };
    Export { script: script + &exporter.body, omissions: exporter.omissions }
}

#[derive(Default)]
struct Exporter<'a> {
    script: &'a str,
    local_tables: Vec<&'a str>,
    has_servers: bool,
    body: String,
    omissions: Vec<String>,
}

impl Exporter<'_> {
    fn emit(&mut self, sql: &str) {
        let ends_in_comment = sql.lines().last().is_some_and(|line| line.contains("--"));
        self.body += &format!("{sql}{};\n", if ends_in_comment { "\n" } else { "" });
    }

    fn omit(&mut self, omission: String) {
        if !self.omissions.contains(&omission) {
            self.omissions.push(omission);
        }
    }

    fn plain_sql(&mut self, PlainSql { statements, omissions }: &PlainSql) {
        omissions.iter().for_each(|omission| self.omit(omission.clone()));
        for sql in statements {
            match parse(sql) {
                Ok(server @ Statement::Define(Definition::CreateServer { .. } | Definition::AlterServer { .. })) => {
                    self.statement(&Record::default(), &server)
                }
                _ => self.emit(sql),
            }
        }
    }

    fn statement(&mut self, record: &Record, statement: &Statement) {
        if let Some(plain) = &record.plain_sql {
            return self.plain_sql(plain);
        }
        match statement {
            Statement::Set(fanin_syntax::ast::Setting { name, .. })
            | Statement::Reset(Some(name))
            | Statement::Show(Some(name))
                if name.text.starts_with("fanin.") =>
            {
                let name = if name.text.starts_with("fanin.price_") { "fanin.price_*" } else { &name.text };
                self.omit(format!("the setting {name}, which only fanin has"));
            }
            Statement::Explain(options, _) if options.iter().any(|(name, _)| is_own(&name.text)) => {
                self.omit("the EXPLAIN options WHY and WAITS".into());
                self.emit(&without_own_options(&record.sql, options));
            }
            Statement::Copy(copy @ Copy { from: true, .. }) => self.copy_from(record, copy),
            Statement::Define(Definition::Keep { class: "extension", name, .. })
                if name == "postgres_fdw" || name == "citus" => {}
            Statement::Define(Definition::UserMapping { .. }) => {}
            Statement::Define(Definition::CreateServer { name, options, .. }) => {
                self.create_server(&name.text, options)
            }
            Statement::Define(Definition::AlterServer { name, changes }) => self.alter_server(&name.text, changes),
            Statement::Define(Definition::AlterTable { changes, .. }) if changes.iter().all(only_pretends) => {
                self.omit("pretend sizes: the tables have only their samples' rows".into());
            }
            Statement::Define(Definition::CreateTable(table)) => {
                self.emit(&record.sql);
                self.add_shard_table(table);
            }
            _ => self.emit(&record.sql),
        }
    }

    fn keeps_option(&mut self, name: &str) -> bool {
        match name {
            "host" | "hostaddr" | "port" | "dbname" => {}
            "rtt" | "jitter" | "cores" | "bandwidth" | "row_time" => {
                self.omit(format!("the simulated {name} of servers"))
            }
            "fail" => self.omit("the simulated faults of servers".into()),
            "url" | "shard" => self.omit("the addresses of servers: every shard is this database".into()),
            _ if !SHARED_OPTIONS.contains(&name) => self.omit(format!("the server option {name}")),
            _ => return true,
        }
        false
    }

    fn create_server(&mut self, name: &str, options: &[OptionChange]) {
        self.has_servers = true;
        let kept = added(options).filter(|(option, value)| !value.is_empty() && self.keeps_option(option));
        let kept: String = kept.map(|(option, value)| format!(", {option} {}", quote_literal(value))).collect();
        let (name, address) =
            (quote_ident(name), "host :'loopback_host', port :'loopback_port', dbname :'loopback_dbname'");
        // Without batch_size, loading a shard would take a round trip for each row.
        self.emit(&format!(
            "CREATE SERVER IF NOT EXISTS {name} FOREIGN DATA WRAPPER postgres_fdw\n  OPTIONS ({address}, batch_size '1000'{kept})"
        ));
        self.emit(&format!(
            "CREATE USER MAPPING IF NOT EXISTS FOR CURRENT_USER SERVER {name} OPTIONS (user :'loopback_user')"
        ));
    }

    fn alter_server(&mut self, server: &str, changes: &[OptionChange]) {
        for change in changes {
            let (verb, name, value) = match change {
                OptionChange::Add(name, value) => ("ADD", &name.text, format!(" {}", quote_literal(value))),
                OptionChange::Set(name, value) => ("SET", &name.text, format!(" {}", quote_literal(value))),
                OptionChange::Drop(name) => ("DROP", &name.text, String::new()),
            };
            if self.keeps_option(name) {
                self.emit(&format!("ALTER SERVER {} OPTIONS ({verb} {name}{value})", quote_ident(server)));
            }
        }
    }

    /// fanin creates a foreign table's rows on its shard by itself; PostgreSQL needs a table to point at.
    fn add_shard_table(&mut self, table: &CreateTable) {
        let Some((_, options)) = &table.server else { return };
        let option = |wanted: &str| added(options).find(|(name, _)| *name == wanted).map(|(_, value)| value);
        if option("table_name").is_some_and(|served| self.local_tables.contains(&served)) {
            return;
        }
        let verb = |name: &str| if option(name).is_some() { "SET" } else { "ADD" };
        let QualifiedName { schema, text, .. } = &table.name;
        let name = schema.iter().chain([text]).map(|part| quote_ident(part)).collect::<Vec<_>>().join(".");
        let there =
            schema.iter().filter(|schema| *schema != "public").chain([text]).cloned().collect::<Vec<_>>().join(".");
        let (shard_table, literal) = (format!("shard.{}", quote_ident(&there)), quote_literal(&there));
        if !table.if_not_exists && self.body.contains(&format!("CREATE TABLE IF NOT EXISTS {shard_table} ")) {
            self.emit(&format!("DROP TABLE {shard_table}"));
        }
        self.emit(&format!("CREATE TABLE IF NOT EXISTS {shard_table} (LIKE {name})"));
        let (schema, table) = (verb("schema_name"), verb("table_name"));
        self.emit(&format!(
            "ALTER FOREIGN TABLE {name} OPTIONS ({schema} schema_name 'shard', {table} table_name {literal})"
        ));
    }

    fn copy_from(&mut self, record: &Record, copy: &Copy) {
        match &copy.file {
            Some(name) if name.starts_with("tpch:") => {
                self.omit("the generated TPC-H rows: write them with tpchgen-cli, and load them with \\copy".into());
            }
            Some(name) if is_import(copy) => {
                self.omit(format!("the rows of {name}: only fanin infers a file's format, so write a \\copy for it"));
            }
            // psql's own COPY reads the file where psql runs, and must be on one line.
            Some(_) => self.body += &format!("\\copy{}\n", on_one_line(&record.sql["copy".len()..])),
            None => {
                let skipped = self.script.split_inclusive('\n').take(record.line.saturating_sub(1) as usize);
                let mut script = Script::new(&self.script[skipped.map(str::len).sum()..]);
                let _statement = script.next(&Variables::new());
                self.emit(&record.sql);
                self.body.extend(script.copy_data().lines().chain(["\\."]).map(|line| format!("{line}\n")));
            }
        }
    }
}

fn added(options: &[OptionChange]) -> impl Iterator<Item = (&str, &str)> {
    options.iter().filter_map(|option| {
        if let OptionChange::Add(name, value) = option { Some((&*name.text, &**value)) } else { None }
    })
}

/// Replaces spaces, newlines and comments by single spaces.
fn on_one_line(sql: &str) -> String {
    lexer::tokens(sql).map(|(token, text)| if token.is_blank() { " " } else { text }).collect()
}

fn is_own(option: &str) -> bool {
    matches!(option, "why" | "waits")
}

fn only_pretends(change: &TableChange) -> bool {
    matches!(change, TableChange::Parameters(parameters, _) if parameters.iter().all(|(name, _)| name.text == "fanin.rows"))
}

fn without_own_options(explain: &str, options: &Options) -> String {
    let statement = lexer::tokens(explain)
        .find(|(_, text)| *text == ")")
        .map_or("", |(last, _)| &explain[last.span.end as usize..]);
    let written = |(name, value): &(Name, Option<String>)| {
        [name.text.to_ascii_uppercase()].into_iter().chain(value.clone()).collect::<Vec<_>>().join(" ")
    };
    match options.iter().filter(|(name, _)| !is_own(&name.text)).map(written).collect::<Vec<_>>().join(", ").as_str() {
        "" => format!("EXPLAIN{statement}"),
        kept => format!("EXPLAIN ({kept}){statement}"),
    }
}
