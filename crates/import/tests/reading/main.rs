//! The importer, through `inspect`. The Parquet files were written by Apache Arrow's C++ library, but for DuckDB's.

mod golden;
mod parquet;
mod resaved;
mod summaries;

use fanin_import::{Refusal, Report};

fn inspect(file: impl Into<Vec<u8>>, options: &[(&str, &str)]) -> Result<Report, Box<Refusal>> {
    let options = options.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
    fanin_import::inspect(file.into(), options, &mut |_, _| ())
}

/// The columns and the first rows, a line each.
fn table(report: &Report) -> String {
    let columns: Vec<_> = report.columns.iter().map(|column| format!("{} {}", column.name, column.type_name)).collect();
    let cell = |cell: &Option<String>| cell.as_ref().map_or("NULL".into(), |text| text.replace('\n', "\\n"));
    let rows = report.rows.iter().map(|row| row.iter().map(cell).collect::<Vec<_>>());
    [columns].into_iter().chain(rows).map(|line| line.join(" | ") + "\n").collect()
}
