//! Makes a pgbench script from examples of a transaction, with values that are drawn from the data.
//!
//! The values of one table come from one of its rows, so a large tenant is drawn as often as its rows are. The script
//! picks one of many such draws at random, since pgbench's own variables hold only numbers.

use std::collections::{BTreeMap, BTreeSet};

use fanin_model::Random;

use super::holes::{self, Hole, Role, Usage};
use crate::database::{query, value};
use crate::schema::{Column, Families, Schema, Sort};
use crate::{Database, Result, sql};

/// The variable that counts a client's new keys. Each run starts it above the last one's.
pub const COUNTER: &str = "fanin_keys";

/// Over all scripts. With fewer, clients would meet at the same rows more often than they really do.
const DRAWS: f64 = 4000.0;
const FEWEST_DRAWS: usize = 16;
const SAMPLED_ROWS: f64 = 2000.0;
/// With fewer different examples, their keys stand for any key. With more, they are the workload's real ones.
const FEW_EXAMPLES: usize = 8;
/// A column that is in no key names a thing, and not a state, if it has so many values.
const MANY_VALUES: usize = 20;
/// The share of a column's values that a range takes in.
const RANGE: f64 = 0.02;

pub struct Drawer<'a> {
    schema: &'a Schema,
    families: Families,
    /// A sample of each table's rows, by column, as SQL writes the values.
    samples: BTreeMap<Column, Vec<String>>,
    /// A sample of a column's values in order, whose last is the greatest of all.
    ordered: BTreeMap<Column, Vec<String>>,
    /// The columns whose constants stand for any of their values.
    identifiers: BTreeSet<Column>,
    random: Random,
    pub has_drawn: bool,
}

/// One transaction, while its holes are filled.
#[derive(Default)]
struct Draw {
    redraws_keys: bool,
    /// By a family of columns and the constant that was there. Parameters of one family get one value. Each has the
    /// column that got it first.
    chosen: BTreeMap<(Column, String), (Column, String)>,
    /// The lines that compute its new keys.
    commands: Vec<String>,
}

type Placed<'a> = (&'a Hole, Usage, (Column, String));

impl<'a> Drawer<'a> {
    pub fn new(schema: &'a Schema) -> Drawer<'a> {
        let (samples, ordered, identifiers) = Default::default();
        Drawer {
            schema,
            families: schema.families(),
            samples,
            ordered,
            identifiers,
            random: Random(0),
            has_drawn: false,
        }
    }

    /// The inner error says why the transaction cannot be run.
    pub async fn script(
        &mut self,
        database: &mut impl Database,
        examples: &[Vec<String>],
        share: f64,
    ) -> Result<Result<String, String>> {
        if examples[0][0].starts_with("<insufficient privilege") {
            return Ok(Err("its text is hidden; export the statistics as a member of pg_read_all_stats".into()));
        } else if !examples[0].iter().any(|statement| sql::is_query(statement)) {
            return Ok(Err("only queries and writes are compared".into()));
        }
        let redraws_keys = examples.iter().collect::<BTreeSet<_>>().len() < FEW_EXAMPLES;
        let mut draws = Vec::new();
        for number in 0..((share * DRAWS) as usize).max(FEWEST_DRAWS) {
            let (mut draw, mut text) = (Draw { redraws_keys, ..Draw::default() }, String::new());
            let example = if redraws_keys { number % examples.len() } else { self.random.below(examples.len()) };
            for statement in &examples[example] {
                let holes = match holes::find(statement, self.schema) {
                    Ok(found) => found.holes,
                    Err(reason) => return Ok(Err(reason)),
                };
                for usage in holes.iter().filter_map(|hole| hole.usage) {
                    self.fetch(database, usage).await?;
                }
                text.extend([&self.fill(statement, &holes, &mut draw), ";\n"]);
            }
            draws.push(draw.commands.concat() + &text);
        }
        Ok(Ok(format!("\\set fanin_draw random(0, {})\n{}", draws.len() - 1, choice(&draws, 0))))
    }

    async fn fetch(&mut self, database: &mut impl Database, Usage { column, role, .. }: Usage) -> Result<()> {
        let (schema, table) = (self.schema, &self.schema.tables[column.table]);
        let share = table.row_count.map_or(1.0, |rows| SAMPLED_ROWS / rows.max(1) as f64);
        let sample = format!("FROM {} WHERE random() < {share:.12}", table.sql);
        let written = |column, value: &Option<String>| sql::literal(value.as_deref(), schema.sort(column));
        if !self.samples.contains_key(&column) {
            let rows = query(database, &format!("SELECT * {sample} LIMIT {}", 2.0 * SAMPLED_ROWS)).await?;
            for column in schema.columns(column.table) {
                let values: Vec<_> = rows.iter().map(|row| written(column, &row[column.at])).collect();
                let is_varied = values.iter().collect::<BTreeSet<_>>().len() >= MANY_VALUES;
                if (is_varied || schema.is_in_key(column)) && !matches!(schema.sort(column), Sort::Time | Sort::Other) {
                    self.identifiers.insert(column);
                }
                self.samples.insert(column, values);
            }
        }
        let is_ordered = matches!(role, Role::LowerBound | Role::UpperBound)
            || role == Role::Inserted && (schema.is_in_key(column) || schema.sort(column) == Sort::Time);
        if is_ordered && !self.ordered.contains_key(&column) {
            let name = &schema.summary(column).sql;
            let rows = query(database, &format!("SELECT {name} {sample} AND {name} IS NOT NULL ORDER BY 1")).await?;
            let greatest = value(database, &format!("SELECT max({name}) FROM {}", table.sql)).await?;
            let values = rows.into_iter().flatten().chain(greatest.map(Some));
            self.ordered.insert(column, values.map(|value| written(column, &value)).collect());
        }
        Ok(())
    }

    fn fill(&mut self, statement: &str, holes: &[Hole], draw: &mut Draw) -> String {
        let (mut rows, mut values) = (BTreeMap::<_, Vec<Placed>>::new(), BTreeMap::new());
        for (hole, usage) in holes.iter().filter_map(|hole| Some((hole, hole.usage?))) {
            let constant = if hole.is_parameter { "" } else { statement[hole.range.clone()].trim_matches('\'') };
            rows.entry(usage.row).or_default().push((hole, usage, (self.families.of(usage.column), constant.into())));
        }
        rows.values().for_each(|row| self.fill_row(row, draw, &mut values));
        // A parameter has one value, wherever it stands.
        let mut parameters = BTreeMap::new();
        for hole in holes.iter().rev().filter(|hole| hole.is_parameter) {
            parameters.extend(values.get(&hole.range.start).map(|value| (&statement[hole.range.clone()], value)));
        }
        let (mut text, mut copied) = (String::new(), 0);
        for hole in holes {
            let written = &statement[hole.range.clone()];
            let value = parameters.get(written).copied().or(values.get(&hole.range.start));
            let otherwise = if hole.is_parameter { hole.guess } else { written };
            text.extend([&statement[copied..hole.range.start], value.map_or(otherwise, String::as_str)]);
            copied = hole.range.end;
        }
        text + &statement[copied..]
    }

    /// `values` are by the start of their hole.
    fn fill_row(&mut self, holes: &[Placed], draw: &mut Draw, values: &mut BTreeMap<usize, String>) {
        let is_tied = |usage: &Usage| {
            matches!(usage.role, Role::Equal | Role::Inserted) && self.identifiers.contains(&usage.column)
        };
        let tied: Vec<_> = holes.iter().filter(|(_, usage, _)| is_tied(usage)).collect();
        // Two rows that are inserted into one table share all but what tells them apart.
        let must_differ = |it: &Usage| it.role == Role::Inserted && self.new_keys(holes, &[]).contains(&it.column);
        let earlier = |(_, usage, tie): &&Placed| {
            let (_, value) = draw.chosen.get(tie).filter(|(first, _)| *first != usage.column || !must_differ(usage))?;
            Some((usage.column, value.clone()))
        };
        let known: Vec<_> = tied.iter().filter_map(earlier).collect();
        let (row, start) = (self.pick_row(holes, &known), self.random.below(1000) as f64 / 1000.0 * (1.0 - RANGE));
        let (new_keys, mut seen) = (self.new_keys(holes, &known), BTreeSet::new());
        for (hole, Usage { role, column, .. }, tie) in holes {
            let (is_key, is_first) = (tied.iter().any(|it| it.0.range == hole.range), seen.insert(*column));
            let has = |role| holes.iter().any(|(_, other, _)| (other.column, other.role) == (*column, role));
            let value = match role {
                Role::Inserted if new_keys.contains(column) => self.new_key(*column, holes, row, draw),
                _ if is_key && is_first && known.iter().any(|(it, _)| it == column) => {
                    draw.chosen.get(tie).map(|(_, value)| value.clone())
                }
                _ if !(hole.is_parameter || is_key && draw.redraws_keys) => None,
                Role::LowerBound => self.quantile(*column, if has(Role::UpperBound) { start } else { 1.0 - RANGE }),
                Role::UpperBound => self.quantile(*column, if has(Role::LowerBound) { start + RANGE } else { RANGE }),
                Role::Inserted if self.schema.sort(*column) == Sort::Time => self.quantile(*column, 1.0),
                Role::Array => self.array(*column, holes, &known),
                Role::Equal if !is_first => self.pick_row(holes, &known).map(|row| self.samples[column][row].clone()),
                _ => row.map(|row| self.samples[column][row].clone()),
            };
            if let Some(value) = value {
                self.has_drawn = true;
                if is_key && is_first {
                    draw.chosen.insert(tie.clone(), (*column, value.clone()));
                }
                values.insert(hole.range.start, value);
            }
        }
    }

    /// One that has the known values and no NULL to compare with, if the sample has such a row.
    fn pick_row(&mut self, holes: &[Placed], known: &[(Column, String)]) -> Option<usize> {
        let count = self.samples[&holes[0].1.column].len();
        let compared = || holes.iter().filter(|(_, usage, _)| matches!(usage.role, Role::Equal | Role::Array));
        let wanted: Vec<_> = known.iter().map(|(column, value)| (&self.samples[column], value)).collect();
        let fits = |row: &usize| {
            wanted.iter().all(|(values, value)| values[*row] == **value)
                && compared().all(|(_, usage, _)| self.samples[&usage.column][*row] != "NULL")
        };
        let first = (count > 0).then(|| self.random.below(count))?;
        Some((first..count).chain(0..first).find(fits).unwrap_or(first))
    }

    fn quantile(&self, column: Column, share: f64) -> Option<String> {
        let values = self.ordered.get(&column)?;
        values.get((share * values.len().checked_sub(1)? as f64).round() as usize).cloned()
    }

    fn array(&mut self, column: Column, holes: &[Placed], known: &[(Column, String)]) -> Option<String> {
        let rows: Vec<_> = (0..3).map(|_| self.pick_row(holes, known)).collect::<Option<_>>()?;
        let items: Vec<_> = rows.iter().map(|row| self.samples[&column][*row].as_str()).collect();
        Some(format!("ARRAY[{}]::{}[]", items.join(", "), self.schema.summary(column).type_name))
    }

    /// For each unique key that an INSERT gives whole, the column that is to make it differ from those that exist.
    fn new_keys(&self, holes: &[Placed], known: &[(Column, String)]) -> Vec<Column> {
        let is_given =
            |column: &Column| holes.iter().any(|(_, it, _)| (it.column, it.role) == (*column, Role::Inserted));
        let mut chosen: Vec<_> =
            known.iter().filter(|(_, value)| value.contains(":fanin_new")).map(|it| it.0).collect();
        let inherited = chosen.len();
        for key in self.schema.unique_keys(holes[0].1.column.table).filter(|key| key.iter().all(is_given)) {
            if !key.iter().any(|column| chosen.contains(column)) {
                chosen.extend(key.iter().rfind(|column| !self.schema.refers(**column)).or(key.last()));
            }
        }
        chosen.split_off(inherited)
    }

    fn new_key(&mut self, column: Column, holes: &[Placed], row: Option<usize>, draw: &mut Draw) -> Option<String> {
        if self.schema.refers(column) {
            // A link between rows that exist. It takes this end from another row, with the same tenant or the like.
            let partners =
                self.schema.foreign_keys(column.table).filter(|key| key.iter().any(|(own, _)| *own == column));
            let same = |(own, _): (Column, _)| Some((own, self.samples[&own][row.filter(|_| own != column)?].clone()));
            let known: Vec<_> = partners.flatten().filter_map(same).collect();
            return self.pick_row(holes, &known).map(|row| self.samples[&column][row].clone());
        }
        let (name, greatest) = (format!("fanin_new{}", draw.commands.len()), self.quantile(column, 1.0));
        let base = greatest.as_ref().and_then(|greatest| greatest.parse::<i64>().ok()).unwrap_or(0);
        let key = match (self.schema.sort(column), &*self.schema.summary(column).type_name) {
            (Sort::Number, _) => format!(":{name}"),
            (Sort::Text, _) => format!("'n:{name}'"),
            (Sort::Uuid, _) => format!("md5(':{name}')::uuid"),
            (Sort::Time, "date") => format!("date {} + :{name}", greatest?),
            (Sort::Time, time) => format!("{}::{time} + :{name} * interval '1 microsecond'", greatest?),
            (Sort::Other, _) => return None,
        };
        draw.commands
            .push(format!("\\set {COUNTER} :{COUNTER} + 1\n\\set {name} {base} + :{COUNTER} * 256 + :client_id\n"));
        Some(key)
    }
}

/// Runs the draw that `fanin_draw` names, after as few tests as a binary search takes.
fn choice(draws: &[String], first: usize) -> String {
    if let [only] = draws {
        return only.clone();
    }
    let (lower, upper) = draws.split_at(draws.len() / 2);
    let middle = first + lower.len();
    format!("\\if :fanin_draw < {middle}\n{}\\else\n{}\\endif\n", choice(lower, first), choice(upper, middle))
}
