//! Prints a result as psql does: aligned, unaligned or CSV, and one line a row or expanded.

use unicode_width::UnicodeWidthChar;

use super::csv::quoted;
use crate::bail;
use crate::catalog::units;
use crate::model::{Field, Record};
use crate::types::{Error, Result};

/// psql's `\pset format`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PrintFormat {
    /// Padded columns.
    Aligned,
    /// Values with a separator between them.
    Unaligned,
    /// As `psql --csv`.
    Csv,
}

/// What `\pset` and `\timing` have set.
#[derive(Clone, Debug, PartialEq)]
pub struct PrintOptions {
    /// `None` leaves the choice to the caller.
    pub format: Option<PrintFormat>,
    /// No header and no footer.
    pub tuples_only: bool,
    /// The count of rows.
    pub footer: bool,
    /// A line for each value.
    pub expanded: bool,
    /// The statement's time, after its result.
    pub timing: bool,
    /// What stands for NULL.
    pub null: String,
    /// For the unaligned format.
    pub field_separator: String,
    /// For CSV.
    pub csv_separator: char,
}

impl Default for PrintOptions {
    fn default() -> Self {
        PrintOptions {
            format: None,
            tuples_only: false,
            footer: true,
            expanded: false,
            timing: false,
            null: String::new(),
            field_separator: "|".into(),
            csv_separator: ',',
        }
    }
}

impl PrintOptions {
    /// Sets an option. Without a value, a switch is turned over.
    pub(super) fn set(&mut self, name: &str, value: Option<&str>) -> Result<()> {
        match (name, value) {
            ("tuples_only" | "t", _) => self.tuples_only = switch(name, value, self.tuples_only)?,
            ("footer", _) => self.footer = switch(name, value, self.footer)?,
            // Output has no width to outgrow.
            ("expanded" | "x", Some("auto")) => self.expanded = false,
            ("expanded" | "x", _) => self.expanded = switch(name, value, self.expanded)?,
            ("format", Some("aligned" | "a")) => self.format = Some(PrintFormat::Aligned),
            ("format", Some("unaligned" | "u")) => self.format = Some(PrintFormat::Unaligned),
            ("format", Some("csv" | "c")) => self.format = Some(PrintFormat::Csv),
            ("null", Some(text)) => self.null = text.into(),
            ("fieldsep", Some(text)) => self.field_separator = text.into(),
            ("csv_fieldsep", Some(text)) if text.len() == 1 && !text.contains(['"', '\n', '\r']) => {
                self.csv_separator = text.as_bytes()[0] as char;
            }
            // These describe what happens anyway.
            ("pager", _) | ("border", Some("1")) | ("linestyle", Some("ascii")) => {}
            ("format" | "null" | "fieldsep" | "csv_fieldsep", None) => {}
            _ => return Err(Error::unsupported(format!("\\pset {name} {}", value.unwrap_or("")).trim_end())),
        }
        Ok(())
    }
}

pub(super) fn switch(name: &str, value: Option<&str>, current: bool) -> Result<bool> {
    let Some(value) = value else { return Ok(!current) };
    let Some(flag) = units::boolean(value) else {
        bail!(INVALID_PARAMETER_VALUE, "unrecognized value \"{value}\" for \"{name}\": Boolean expected")
    };
    Ok(flag)
}

/// What `psql -q` prints on standard output for a statement: its rows, if it has a result.
pub fn print(record: &Record, default: PrintFormat, options: &PrintOptions) -> String {
    let rows = record.rows.iter().map(|row| row.iter().map(|cell| cell.as_deref().unwrap_or(&options.null)).collect());
    let mut grid = Grid { fields: &record.columns, rows: rows.collect(), options, out: String::new() };
    if record.error.is_some() {
        return String::new();
    } else if let Some(workload) = &record.workload {
        return workload.report(&record.label());
    } else if record.command == "COPY" {
        grid.out = grid.rows.iter().map(|line| line.concat() + "\n").collect();
    } else if !record.columns.is_empty() {
        match (options.format.unwrap_or(default), options.expanded) {
            (PrintFormat::Aligned, false) => grid.aligned(),
            (PrintFormat::Aligned, true) => grid.aligned_expanded(),
            (PrintFormat::Unaligned, _) => grid.unaligned(),
            (PrintFormat::Csv, _) => grid.csv(),
        }
    }
    if options.timing {
        grid.line(&format!("Time: {:.3} ms ({}){}", record.elapsed_ms, record.clock.label(), record.for_whom()));
    }
    grid.out
}

struct Grid<'a> {
    fields: &'a [Field],
    rows: Vec<Vec<&'a str>>,
    options: &'a PrintOptions,
    out: String,
}

impl<'a> Grid<'a> {
    fn line(&mut self, text: &str) {
        self.out.push_str(text);
        self.out.push('\n');
    }

    fn names(&self) -> Vec<&'a str> {
        self.fields.iter().map(|field| field.name.as_str()).collect()
    }

    fn footer(&mut self) {
        if self.options.footer && !self.options.tuples_only {
            self.line(&format!("({} row{})", self.rows.len(), if self.rows.len() == 1 { "" } else { "s" }));
        }
    }

    /// The lines of the formats that only put a separator between cells.
    fn separated(&mut self, separator: &str, gap_between_records: bool, quote: impl Fn(&str) -> String) {
        let names = self.names();
        let join = |cells: &[&str]| cells.iter().map(|cell| quote(cell)).collect::<Vec<_>>().join(separator) + "\n";
        if !self.options.tuples_only && !self.options.expanded {
            self.out += &join(&names);
        }
        for (number, row) in self.rows.iter().enumerate() {
            if !self.options.expanded {
                self.out += &join(row);
                continue;
            }
            if gap_between_records && number > 0 {
                self.out.push('\n');
            }
            self.out.extend(names.iter().zip(row).map(|(name, cell)| join(&[name, cell])));
        }
    }

    fn unaligned(&mut self) {
        self.separated(&self.options.field_separator, true, str::to_string);
        if !self.options.expanded {
            self.footer();
        }
    }

    fn csv(&mut self) {
        let separator = self.options.csv_separator;
        self.separated(&separator.to_string(), false, |cell| quoted(cell, separator).unwrap_or_else(|| cell.into()));
    }

    fn aligned(&mut self) {
        let names: Vec<_> = self.names().into_iter().map(Cell::new).collect();
        let rows: Vec<Vec<_>> = self.rows.iter().map(|row| row.iter().map(|text| Cell::new(text)).collect()).collect();
        let widest = |column: usize| rows.iter().chain([&names]).map(|row| row[column].width()).max().unwrap_or(0);
        let widths: Vec<usize> = (0..names.len()).map(widest).collect();
        if !self.options.tuples_only {
            self.aligned_row(&names, &widths, true);
            self.line(&widths.iter().map(|width| "-".repeat(width + 2)).collect::<Vec<_>>().join("+"));
        }
        for row in &rows {
            self.aligned_row(row, &widths, false);
        }
        self.footer();
        self.line("");
    }

    fn aligned_row(&mut self, cells: &[Cell], widths: &[usize], heading: bool) {
        for line in 0..cells.iter().map(|cell| cell.lines.len()).max().unwrap_or(0) {
            for (column, cell) in cells.iter().enumerate() {
                let (text, width) = cell.line(line);
                let (room, continues) = (widths[column] - width, line + 1 < cell.lines.len());
                let before = match heading {
                    true => room / 2,
                    false if is_number(&self.fields[column]) && line < cell.lines.len() => room,
                    false => 0,
                };
                self.out += &format!("{} {}{text}", if column == 0 { "" } else { "|" }, " ".repeat(before));
                if heading || continues || column + 1 < cells.len() {
                    self.out += &" ".repeat(room - before);
                    self.out.push(if continues { '+' } else { ' ' });
                }
            }
            self.line("");
        }
    }

    fn aligned_expanded(&mut self) {
        let names: Vec<_> = self.names().into_iter().map(Cell::new).collect();
        let rows: Vec<Vec<_>> = self.rows.iter().map(|row| row.iter().map(|text| Cell::new(text)).collect()).collect();
        let left = names.iter().map(Cell::width).max().unwrap_or(0);
        let right = rows.iter().flatten().map(Cell::width).max().unwrap_or(0);
        let rule = format!("{}+{}", "-".repeat(left + 1), "-".repeat(right + 1));
        for (number, row) in rows.iter().enumerate() {
            if !self.options.tuples_only {
                let title = format!("-[ RECORD {} ]", number + 1);
                self.line(&format!("{title}{}", rule.get(title.len()..).unwrap_or("")));
            } else if number > 0 {
                self.line(&rule);
            }
            for (name, cell) in names.iter().zip(row) {
                for line in 0..cell.lines.len() {
                    let ((name, name_width), (text, width)) = (name.line(line), cell.line(line));
                    let more =
                        if line + 1 < cell.lines.len() { " ".repeat(right - width) + "+" } else { String::new() };
                    self.line(&format!("{name}{} | {text}{more}", " ".repeat(left - name_width)));
                }
            }
        }
        if rows.is_empty() {
            self.footer();
        }
        self.line("");
    }
}

fn is_number(field: &Field) -> bool {
    let name = field.type_name.split('(').next();
    matches!(name, Some("smallint" | "integer" | "bigint" | "real" | "double precision" | "numeric"))
}

/// Text as it shows on a terminal: lines without control characters, and their widths.
struct Cell {
    lines: Vec<(String, usize)>,
}

impl Cell {
    fn new(text: &str) -> Cell {
        let show = |line: &str| {
            let (mut shown, mut width) = (String::new(), 0);
            for c in line.chars() {
                let escaped = match c {
                    '\t' => " ".repeat(8 - width % 8),
                    '\r' => "\\r".into(),
                    _ if c.is_ascii_control() => format!("\\x{:02X}", c as u32),
                    _ if c.is_control() => format!("\\u{:04X}", c as u32),
                    _ => {
                        shown.push(c);
                        width += c.width().unwrap_or(0);
                        continue;
                    }
                };
                width += escaped.len();
                shown += &escaped;
            }
            (shown, width)
        };
        Cell { lines: text.split('\n').map(show).collect() }
    }

    fn width(&self) -> usize {
        self.lines.iter().map(|(_, width)| *width).max().unwrap_or(0)
    }

    fn line(&self, number: usize) -> (&str, usize) {
        self.lines.get(number).map_or(("", 0), |(text, width)| (text, *width))
    }
}
