//! Finds the rows that sum up others, such as totals, subtotals and averages, by their arithmetic.
//!
//! A row of data may add up too. So the more digits agree, and the less the row looks like data, the more is done about
//! it: it is mentioned, asked about, or left out.

mod scan;
mod tally;

use self::scan::{Reach, Scan, Shape, Summary};
use self::tally::{Entry, WEAK};
use super::body::Body;
use super::layout::Layout;
use super::survey::Run;
use crate::cell::Mark;
use crate::options::Options;
use crate::refusal::{Result, ask, malformed};

/// How many runs at each end of a long file are searched first.
const END_RUNS: usize = 2;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Verdict {
    Chance,
    Mention,
    Ask,
    Skip,
}

pub struct Search<'a> {
    pub text: &'a [u8],
    pub layout: &'a Layout,
    pub runs: &'a [Run],
    /// For each column, unless it is one of words.
    pub marks: Vec<Option<Mark>>,
    pub null: &'a [u8],
}

impl Search<'_> {
    /// The lines to leave out, in order.
    pub fn summaries(&self, options: &Options, notices: &mut Vec<String>) -> Result<Vec<u32>> {
        let mut lines = Vec::new();
        if options.skips_totals == Some(false) || options.skips_totals.is_none() && options.footer == Some(0) {
            return Ok(lines);
        }
        // Read upwards, totals above their rows are like any others. Without those, one at the end may then add up.
        let mut has_totals_above = false;
        for (round, upwards) in [false, true, false].into_iter().enumerate() {
            if round == 2 && !has_totals_above || !self.is_promising(upwards)? {
                continue;
            }
            let (verdict, mut found) = judge(self.scan(self.runs, upwards, &lines)?);
            found.sort_by_key(|summary| summary.line);
            let (rows, them) = match &found[..] {
                [] => continue,
                [only] => (format!("line {}, {},", only.line, only.text), "it"),
                [first, ..] => (format!("{} rows, from line {}, {},", found.len(), first.line, first.text), "them"),
            };
            let is_told = options.skips_totals.is_some();
            match verdict {
                Verdict::Chance => {}
                Verdict::Ask if !is_told && options.footer.is_none() => {
                    let choices =
                        [("totals", "skip", format!("leave {them} out")), ("totals", "keep", format!("load {them}"))];
                    return Err(ask(malformed(format!("{rows} may sum up other rows")), choices));
                }
                Verdict::Mention | Verdict::Ask if !is_told => {
                    notices.push(format!("{rows} may sum up other rows by chance; TOTALS 'skip' leaves {them} out"));
                    break;
                }
                _ => {
                    notices.push(format!("skipped {rows} summing up other rows; TOTALS 'keep' loads {them}"));
                    lines.extend(found.iter().map(|summary| summary.line));
                    lines.sort_unstable();
                    has_totals_above = upwards;
                }
            }
        }
        Ok(lines)
    }

    /// A long file is read once more only if one of its ends gives cause.
    fn is_promising(&self, upwards: bool) -> Result<bool> {
        if self.runs.len() <= 2 * END_RUNS {
            return Ok(true);
        }
        let (top, bottom) = (&self.runs[..END_RUNS], &self.runs[self.runs.len() - END_RUNS..]);
        let (start, end) = if upwards { (bottom, top) } else { (top, bottom) };
        let has_groups = |scan: &Scan| scan.found.len() > 2 && digits(&scan.found) > scan.found.len() as f64;
        Ok(self.scan(end, upwards, &[])?[0].ends_oddly || self.scan(start, upwards, &[])?.iter().any(has_groups))
    }

    fn scan(&self, runs: &[Run], upwards: bool, left_out: &[u32]) -> Result<[Scan; 4]> {
        let reaches = [Reach::Closing, Reach::Odd, Reach::Any, Reach::AnyOrRepeated];
        let mut scans = reaches.map(|reach| Scan::new(reach, self.marks.len()));
        let mut rows_left = runs.iter().map(|run| run.rows).sum::<usize>() - left_out.len();
        let in_order = |count: usize| (0..count).map(move |at| if upwards { count - 1 - at } else { at });
        let (mut body, mut entries) = (Body::new(self.layout), Vec::new());
        for run in in_order(runs.len()).map(|at| runs[at]) {
            body.go_to(run.start);
            body.advance(self.text, run.rows)?;
            for row in in_order(run.rows).filter(|row| left_out.binary_search(&body.lines[*row]).is_err()) {
                let cells: Vec<_> =
                    body.row(self.text, row).map(|cell| if cell == self.null { b"" } else { cell }).collect();
                entries.clear();
                entries.extend(cells.iter().zip(&self.marks).map(|(cell, mark)| Entry::of(cell, *mark)));
                rows_left -= 1;
                scans.iter_mut().for_each(|scan| scan.add(&cells, &entries, body.lines[row], rows_left));
            }
        }
        Ok(scans)
    }
}

fn digits(found: &[Summary]) -> f64 {
    found.iter().filter_map(|summary| summary.digits).sum()
}

/// Summaries go on to the table's end, so the best reading is the one that does so with the most evidence.
fn judge(scans: [Scan; 4]) -> (Verdict, Vec<Summary>) {
    let (whole, broken): (Vec<_>, Vec<_>) = scans.into_iter().partition(Scan::ends_in_summary);
    let best = whole.into_iter().rev().map(|scan| scan.found).max_by(|a, b| digits(a).total_cmp(&digits(b)));
    let best = best.map_or((Verdict::Chance, Vec::new()), |found| (verdict(&found), found));
    let mut odd = broken.into_iter().filter(|scan| scan.reach == Reach::Odd).map(|scan| scan.found);
    match odd.find(|found| found.iter().any(|summary| summary.shape == Shape::Odd && summary.digits >= Some(3.0))) {
        Some(found) if best.0 < Verdict::Ask => (Verdict::Ask, found),
        _ => best,
    }
}

fn verdict(found: &[Summary]) -> Verdict {
    if found.iter().any(|summary| summary.digits.is_none()) {
        return Verdict::Ask;
    }
    let groups = found.iter().filter(|summary| !summary.follows_another).count();
    let has_grand_total = found.iter().any(|summary| summary.follows_another && summary.digits >= Some(1.0));
    let shape = match found.iter().map(|summary| summary.shape).max() {
        Some(Shape::Odd) => Shape::Odd,
        Some(Shape::Labelled) if found.iter().any(|summary| summary.shape == Shape::Odd) => Shape::Labelled,
        // Fibonacci's numbers look like groups and their subtotals, but for the grand total.
        Some(_) if groups > 1 && has_grand_total => Shape::Labelled,
        Some(shape) if groups == 1 => shape,
        _ => Shape::Full,
    };
    // More groups prove more, but they also offer more to chance.
    let strong: f64 = found.iter().filter_map(|summary| summary.digits).filter(|digits| *digits > WEAK).sum();
    let evidence = (strong / (groups as f64).sqrt()).max(digits(found).min(WEAK));
    let passed = shape.thresholds().into_iter().filter(|threshold| evidence >= *threshold).count();
    [Verdict::Chance, Verdict::Mention, Verdict::Ask, Verdict::Skip][passed]
}
