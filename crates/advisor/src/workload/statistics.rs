//! A CSV of `pg_stat_statements`, of which `query` and `calls` are needed, and `total_exec_time` helps.

use csv::{ReaderBuilder, StringRecord};

use super::grouping::Groups;

/// A spreadsheet or psql may have put a title, or the like, above the heading.
const MOST_LINES_ABOVE: usize = 5;

/// `None` if the text has no such heading.
pub fn read(text: &str) -> Option<Result<Groups, String>> {
    let starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).take(MOST_LINES_ABOVE + 1);
    let mut ways = starts.enumerate().flat_map(|start| b",;\t".map(|delimiter| (start, delimiter)));
    let (above, heading, rows) = ways.find_map(|((above, start), delimiter)| {
        let mut reader =
            ReaderBuilder::new().delimiter(delimiter).flexible(true).from_reader(&text.as_bytes()[start..]);
        let heading: Vec<_> = reader.headers().ok()?.iter().map(|name| name.trim().to_lowercase()).collect();
        heading.iter().any(|name| name == "query").then_some((above, heading, reader.into_records()))
    })?;
    let place = |names: &[&str]| heading.iter().position(|name| names.contains(&name.as_str()));
    let (Some(query), Some(calls)) = (place(&["query"]), place(&["calls"])) else {
        return Some(Err("it has a column \"query\", but none named \"calls\"".into()));
    };
    let (ms, mut groups) = (place(&["total_exec_time", "total_time"]), Groups::default());
    let add = |row: csv::Result<StringRecord>| {
        let row = row.map_err(|error| error.to_string())?;
        let line = above as u64 + row.position().map_or(0, csv::Position::line);
        let field = |at: usize| row.get(at).unwrap_or_default().trim();
        // Such a row is psql's footer, a spreadsheet's totals, or the heading again.
        let is_total = ["", "total", "totals", "grand total", "sum"].contains(&&*field(query).to_lowercase());
        if is_total || row.len() == 1 || field(calls).eq_ignore_ascii_case("calls") {
            return Ok(());
        } else if row.iter().skip(heading.len()).any(|extra| !extra.trim().is_empty()) {
            return Err(format!("line {line} has more fields than the heading, so its query may lack its quotes"));
        }
        let count =
            count(field(calls)).ok_or_else(|| format!("line {line}: \"{}\" is no number of calls", field(calls)))?;
        let ms = ms.and_then(|at| field(at).replace(',', ".").parse().ok()).filter(|ms: &f64| ms.is_finite());
        groups.add_counted(field(query), count, ms.unwrap_or(0.0));
        Ok(())
    };
    Some(rows.into_iter().try_for_each(add).map(|()| groups))
}

/// A count has no fraction, so a mark before three digits parts thousands, whatever the language.
fn count(written: &str) -> Option<f64> {
    let parts: Vec<_> = written.split([',', '.', ' ', '\'', '\u{a0}', '\u{202f}']).collect();
    let is_grouped = parts[1..].iter().all(|part| part.len() == 3 && part.bytes().all(|byte| byte.is_ascii_digit()));
    let number = if is_grouped { parts.concat() } else { written.replace(',', ".") };
    number.parse().ok().filter(|count| (0.0..1e19).contains(count))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_of_totals_is_no_statement() {
        let groups = read("query,calls\nSELECT 1,3\nTotal,3\n").unwrap().unwrap();
        assert_eq!(groups.entries("w").len(), 1);
    }

    #[test]
    fn counts_are_read_as_spreadsheets_write_them() {
        for written in ["1230000", "1,230,000", "1.230.000", "1\u{a0}230\u{a0}000", "1.23E+06", "1,23E+06", "1230000.0"]
        {
            assert_eq!(count(written), Some(1_230_000.0), "{written}");
        }
        assert_eq!(["", "many", "-1", "inf"].map(count), [None; 4]);
    }
}
