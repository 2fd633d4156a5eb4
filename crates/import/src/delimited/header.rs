//! Finds where the table starts, under any titles, and which row names its columns.

use std::collections::BTreeSet;

use super::sample::{Row, usual};
use crate::cell::{Cell, is_unit};
use crate::options::Options;
use crate::refusal::{Result, ask, malformed, shown};

/// How far down a header is looked for.
const DEEPEST: usize = 50;

/// Places among the rows.
pub struct Top {
    pub first: usize,
    pub has_header: bool,
    /// Whether the header could as well be a row of data.
    pub is_guess: bool,
    /// Whether a second row, such as one of units, belongs to the header.
    pub has_units: bool,
}

/// The columns that hold numbers, dates or booleans. A word above them marks a header.
struct Typed(Vec<usize>);

fn is_value(text: &str) -> bool {
    Cell::of(text.as_bytes()).is_value()
}

fn is_word(text: &str) -> bool {
    // Columns are called "t" and "f" too.
    matches!(Cell::of(text.as_bytes()), Cell::Word) || text.len() == 1 && text.starts_with(char::is_alphabetic)
}

fn is_year(text: &str) -> bool {
    text.len() == 4 && text.parse().is_ok_and(|year: u32| (1800..2200).contains(&year))
}

impl Typed {
    fn of(rows: &[Row], width: usize) -> Typed {
        let is_data = |row: &Row| row.filled().any(|cell| is_value(cell) && !is_word(cell));
        let data = &rows[rows.iter().position(is_data).unwrap_or(rows.len())..];
        let count = |column, test: fn(&str) -> bool| data.iter().filter(|row| test(row.cell(column))).count();
        Typed((0..width).filter(|column| count(*column, is_value) >= count(*column, is_word).max(1)).collect())
    }

    fn cells<'a>(&'a self, row: &'a Row) -> impl Iterator<Item = &'a str> {
        self.0.iter().map(|column| row.cell(*column))
    }

    fn is_data(&self, row: &Row) -> bool {
        self.cells(row).any(is_value) && !self.cells(row).any(is_word)
    }

    /// The first column may be nameless, as data frames write their index. Years and dates name columns too.
    fn is_header(&self, row: &Row, below: &[Row]) -> bool {
        let names = |&column: &usize| match row.cell(column) {
            "" => column == 0 && row.filled().all(|cell| is_word(cell)),
            year if is_year(year) => below.iter().any(|row| is_value(row.cell(column)) && !is_year(row.cell(column))),
            date if matches!(Cell::of(date.as_bytes()), Cell::Moment(_)) => {
                below.first().is_some_and(|row| matches!(Cell::of(row.cell(column).as_bytes()), Cell::Number(_)))
            }
            name => is_word(name),
        };
        !self.0.is_empty() && self.0.iter().all(names)
    }

    fn is_units(&self, row: &Row) -> bool {
        let is_unit = |cell: &String| is_unit(cell) || cell.starts_with(['(', '[']) && cell.ends_with([')', ']']);
        self.cells(row).any(is_word) && row.filled().all(|cell| is_unit(cell) || cell == "-")
    }
}

/// There must be a row.
pub fn find(rows: &[Row], options: &Options) -> Result<Top> {
    let width = usual(rows.iter().filter(|row| !row.is_comment()).map(Row::extent));
    let typed = Typed::of(rows, width);
    let first = match options.skip {
        Some(_) => 0,
        None => above_values(rows, &typed, width).map_or_else(|| below_titles(rows, width), Ok)?,
    };
    let (row, below) = (&rows[first], &rows[first + 1..]);
    // Details such as "Account, Savings" above a table of two columns look just like another.
    let is_rival = |other: &&Row| other.follows_blank && other.cells != row.cells && other.extent() == width;
    if options.skip.is_none()
        && let Some(rival) = below.iter().take(DEEPEST).filter(is_rival).find(|other| typed.is_header(other, &[]))
    {
        return Err(ask_about_start(row, rival));
    }
    let has_header = match options.header {
        Some(rows) => rows > 0,
        None if typed.0.is_empty() => heads_words(row, below)?,
        None if typed.is_header(row, below) => true,
        None if !typed.cells(row).any(is_word) => false,
        None if !typed.cells(row).any(is_value) => true,
        None => return Err(ask_about_header(row)),
    };
    let has_units = match below {
        [] => false,
        [second, _, ..] if has_header && typed.is_units(second) => true,
        [second, rest @ ..]
            if has_header && options.header.is_none() && typed.0.len() > 1 && typed.is_header(second, rest) =>
        {
            let choices = [
                ("skip", second.start.line - 1, "it names the columns"),
                ("header", 2, "leave it out"),
                ("header", 1, "it is data"),
            ];
            return Err(ask(malformed(format!("{} looks like a second header", opening(second))), choices));
        }
        _ => options.header == Some(2),
    };
    let is_guess = has_header && options.header.is_none() && !below.is_empty() && !typed.cells(row).any(is_word);
    Ok(Top { first, has_header, is_guess, has_units })
}

/// The fullest of the rows that put a word above every typed column.
fn above_values(rows: &[Row], typed: &Typed, width: usize) -> Option<usize> {
    let is_header = |at: &usize| {
        let row = &rows[*at];
        typed.is_header(row, &rows[at + 1..]) && row.cells.len() >= width && (width == 1 || row.extent() > 1)
    };
    let first = (0..rows.len().min(DEEPEST)).find(is_header)?;
    let is_data = |row: &Row| typed.is_data(row) && row.extent() >= width && !row.is_comment();
    if rows[..first].iter().any(is_data) && !rows[first].follows_blank {
        return None;
    }
    let end = (first + 1..rows.len()).find(|at| typed.cells(&rows[*at]).any(is_value) && !is_header(at));
    let fullness = |at: &usize| {
        let (row, names) = (&rows[*at], rows[*at].filled().collect::<BTreeSet<_>>());
        (!row.is_comment(), names.len(), row.follows_blank)
    };
    (first..end.unwrap_or(first + 1)).rev().filter(is_header).max_by_key(fullness)
}

/// Without types to go by: the first row that is not a comment, or part of a narrow block above a blank row.
fn below_titles(rows: &[Row], width: usize) -> Result<usize> {
    let mut first = 0;
    while first + 1 < rows.len().min(DEEPEST) {
        let block = 1 + rows[first + 1..].iter().take_while(|row| !row.follows_blank).count();
        let is_narrow = |row: &Row| row.extent() < width || row.filled().count() == 1 && (width > 1 || block == 1);
        let (row, next) = (&rows[first], &rows[first + 1]);
        if first + block < rows.len() && rows[first..first + block].iter().all(is_narrow) {
            first += block;
        } else if row.is_comment() && (row.extent() != width || width == 1) {
            first += 1;
        } else if row.filled().count() < next.filled().count()
            && (2 * row.filled().count() <= width || row.cells.len() == next.cells.len())
            && next.filled().all(|cell| is_word(cell))
            && row.cells[1..].iter().filter(|cell| !cell.is_empty()).count() + 1 < width
        {
            return Err(ask_about_start(row, next));
        } else {
            break;
        }
    }
    Ok(first)
}

/// Above columns of words, the first row is a header unless it looks like the others.
fn heads_words(row: &Row, below: &[Row]) -> Result<bool> {
    let recurs = |column: usize| {
        !row.cell(column).is_empty()
            && below.iter().any(|other| other.cells != row.cells && other.cell(column) == row.cell(column))
    };
    let is_like_the_rest = |column: usize| {
        let own = pattern(row.cell(column));
        own.contains(&'0') && !below.is_empty() && below.iter().all(|other| pattern(other.cell(column)) == own)
    };
    let is_address =
        |cell: &String| cell.contains("://") || cell.split_once('@').is_some_and(|(_, host)| host.contains('.'));
    let is_data =
        (0..row.cells.len()).any(|column| recurs(column) || is_like_the_rest(column)) || row.filled().any(is_address);
    if is_data { Err(ask_about_header(row)) } else { Ok(true) }
}

/// `AB-123` is `a-0`.
fn pattern(text: &str) -> Vec<char> {
    let class = |c: char| match c {
        _ if c.is_alphabetic() => 'a',
        _ if c.is_numeric() => '0',
        _ => c,
    };
    let mut classes: Vec<_> = text.chars().map(class).collect();
    classes.dedup();
    classes
}

fn ask_about_start(upper: &Row, lower: &Row) -> Box<crate::Refusal> {
    let choice = |row: &Row| ("skip", row.start.line - 1, format!("at {}", opening(row)));
    ask(malformed("it is unclear where the table starts"), [choice(lower), choice(upper)])
}

fn ask_about_header(row: &Row) -> Box<crate::Refusal> {
    let message = format!("it is unclear whether {} names the columns", opening(row));
    ask(malformed(message), [("header", "true", "it names them"), ("header", "false", "it is data")])
}

pub fn opening(row: &Row) -> String {
    format!("line {}, {}", row.start.line, shown(row.filled().cloned().collect::<Vec<_>>().join(", ").as_bytes()))
}
