//! Turns each kind of workload file into pgbench scripts with weights.

mod drawing;
mod grouping;
pub mod holes;
mod log;
mod statistics;

use fanin_model::format::counted;
use fanin_pgbench::Script;
use fanin_syntax::lexer::{Kind, tokens};
use fanin_syntax::psql;

pub use self::drawing::COUNTER;
use self::drawing::Drawer;
use self::grouping::Groups;
use crate::advice::NotRun;
use crate::schema::Schema;
use crate::{Database, Result, Stop, sql};

pub const MAX_FILE_BYTES: usize = 64 << 20;
const MOST_TRANSACTIONS: usize = 100;

/// One kind of transaction, as its file has it.
pub struct Entry {
    name: String,
    /// How often it runs, and how much that matters if some must be left out.
    weight: f64,
    importance: f64,
    form: Form,
}

enum Form {
    Script(String),
    /// Times that it was seen, each as its statements.
    Examples(Vec<Vec<String>>),
}

pub struct Transaction {
    pub name: String,
    pub share: f64,
    pub text: String,
    pub script: Script,
}

#[derive(Default)]
pub struct Workload {
    pub transactions: Vec<Transaction>,
    pub not_run: Vec<NotRun>,
    pub has_drawn_values: bool,
    /// Whether a BEGIN or COMMIT stood alone.
    pub has_loose_ends: bool,
}

/// Each statement of a plain file has the file's weight, as if pgbench ran it. Those of a log or a CSV share it.
pub fn read(path: &str, text: &str, weight: f64) -> Result<Vec<Entry>> {
    let refuse = |cause: String| Stop::Refused(format!("{path}: {cause}"));
    if text.len() > MAX_FILE_BYTES {
        return Err(refuse(format!("a workload's file may have at most {} MB", MAX_FILE_BYTES >> 20)));
    }
    let (name, text) = (path.rsplit(['/', '\\']).next().unwrap_or(path), text.trim_start_matches('\u{feff}'));
    let is_sql = sql::is_query(text) || matches!(&*sql::first_word(text), "\\" | "begin" | "start" | "set" | "prepare");
    let counted = if is_sql { None } else { statistics::read(text).or_else(|| log::read(text)) };
    let (mut entries, total) = match counted {
        Some(groups) => {
            let entries = groups.map_err(refuse)?.entries(name);
            let total = entries.iter().map(|entry| entry.weight).sum();
            (entries, total)
        }
        None if is_for_pgbench(text) => {
            Script::read(text).map_err(|flaw| refuse(format!("line {}: {}", flaw.line, flaw.message)))?;
            (vec![Entry { name: name.into(), weight: 1.0, importance: 1.0, form: Form::Script(text.into()) }], 1.0)
        }
        None => {
            let mut groups = Groups::default();
            psql::split(text).into_iter().for_each(|statement| groups.add_from("", statement));
            (groups.entries(name), 1.0)
        }
    };
    for entry in &mut entries {
        (entry.weight, entry.importance) = (entry.weight * weight / total, entry.importance * weight);
    }
    if entries.is_empty() { Err(refuse("it has no statements".into())) } else { Ok(entries) }
}

/// Whether it has a backslash command or a variable.
fn is_for_pgbench(text: &str) -> bool {
    let mut last = "";
    tokens(text).any(|(token, written)| {
        written == "\\" || std::mem::replace(&mut last, written) == ":" && token.kind == Kind::Word
    })
}

impl Workload {
    pub async fn prepare(database: &mut impl Database, schema: &Schema, mut entries: Vec<Entry>) -> Result<Workload> {
        let has_loose_ends = entries.iter().any(|entry| entry.form.is_loose_end());
        entries.retain(|entry| entry.weight > 0.0 && !entry.form.is_loose_end());
        let total: f64 = entries.iter().map(|entry| entry.weight).sum();
        let mut workload = Workload { has_loose_ends, ..Workload::default() };
        entries.sort_by(|a, b| b.importance.total_cmp(&a.importance));
        let rare = entries.split_off(entries.len().min(MOST_TRANSACTIONS));
        let mut drawer = Drawer::new(schema);
        for Entry { name, weight, form, .. } in entries {
            let (share, shown) = (weight / total, form.shown());
            let text = match form {
                Form::Script(text) => Ok(text),
                Form::Examples(examples) => drawer.script(database, &examples, share).await?,
            };
            let read = |text: String| match Script::read(&text) {
                _ if text.lines().any(|line| line.trim() == "\\endscript") => Err("a line of it is \\endscript".into()),
                Ok(script) => Ok((script, text)),
                Err(flaw) => Err(flaw.message),
            };
            match text.and_then(read) {
                Ok((script, text)) => workload.transactions.push(Transaction { name, share, text, script }),
                Err(reason) => {
                    workload.not_run.push(NotRun { transaction: name, sql: shown, share, sqlstate: None, reason })
                }
            }
        }
        workload.not_run.extend(rare.first().map(|first| NotRun {
            transaction: counted(rare.len() as u64, "other transaction"),
            sql: first.form.shown(),
            share: rare.iter().map(|entry| entry.weight).sum::<f64>() / total,
            sqlstate: None,
            reason: format!("only the {MOST_TRANSACTIONS} that matter most are run"),
        }));
        workload.has_drawn_values = drawer.has_drawn;
        Ok(workload)
    }

    /// What gives the engine the scripts, each named after its place.
    pub fn definitions(&self) -> String {
        let define =
            |(at, it): (usize, &Transaction)| format!("\\script {}\n{}\n\\endscript\n", script_name(at), it.text);
        self.transactions.iter().enumerate().map(define).collect()
    }
}

pub fn script_name(transaction: usize) -> String {
    format!("transaction_{transaction}")
}

impl Form {
    fn is_loose_end(&self) -> bool {
        let Form::Examples(examples) = self else { return false };
        let words = ["begin", "start", "commit", "end", "rollback", "savepoint", "release"];
        examples[0].iter().all(|statement| words.contains(&&*sql::first_word(statement)))
    }

    fn shown(&self) -> String {
        match self {
            Form::Script(text) => sql::on_one_line(text),
            Form::Examples(examples) => examples[0].join("; "),
        }
    }
}
