//! CSV and its kin, in two passes: one gathers evidence of each column's type from every row, and one loads.

mod body;
mod decide;
mod evidence;
mod footer;
mod header;
mod layout;
mod load;
mod marks;
mod records;
mod sample;
mod spelling;
mod summary;
mod survey;

use crate::protocol::{Heading, Kind};
use encoding_rs::WINDOWS_1252;
use memchr::{memchr, memchr_iter, memchr3, memmem};

use self::body::Body;
use self::decide::Habits;
use self::layout::Layout;
use self::load::Loader;
use self::summary::Search;
use self::survey::Survey;
use crate::options::{NONE, Options};
use crate::refusal::{Result, malformed, too_large};
use crate::text::{decode, line_of};
use crate::{MAX_FILE_BYTES, OnProgress, Table, names};

pub fn open(
    file: Vec<u8>,
    options: &Options,
    target: Option<&[(String, Kind)]>,
    on_progress: OnProgress,
) -> Result<Table> {
    let mut notices = Vec::new();
    let (mut text, encoding) = decode(file, options.encoding)?;
    if encoding == WINDOWS_1252 && options.encoding.is_none() {
        notices.push("the file is not UTF-8, so it is read as Windows-1252; the option ENCODING names another".into());
    }
    prepare(&mut text, &mut notices)?;
    let mut layout = Layout::find(&text, options, &mut notices)?;
    let null = options.null.as_deref().unwrap_or("\\N").as_bytes().to_vec();
    let Survey { evidence, rows, runs, .. } = survey(&text, &mut layout, options, &null, &mut notices, on_progress)?;

    // A delimiter at the end of each line makes a column with neither a name nor values.
    let last_used = evidence.iter().rposition(|column| !column.is_empty());
    let is_column = |(field, heading): &(usize, Option<&str>)| {
        heading.is_some() || !evidence[*field].is_empty() || layout.header.is_none() && Some(*field) < last_used
    };
    let fields: Vec<_> = layout.headings.iter().map(Option::as_deref).enumerate().filter(is_column).collect();
    if fields.is_empty() {
        return Err(malformed("the file has no columns"));
    }
    let habits = Habits::of(&evidence, options, layout.dialect.delimiter);
    let mut readers = Vec::new();
    for pick in names::pick(fields, &options.types, target, &mut notices)? {
        let evidence = &evidence[pick.field];
        readers.push(habits.decide(pick, evidence, &mut notices)?);
    }
    if rows == 0 {
        notices.push("the file has a header and no rows".into());
    }

    let delimiter = match layout.dialect.delimiter {
        b',' => "commas".into(),
        b';' => "semicolons".into(),
        b'\t' => "tabs".into(),
        NONE => "one column".into(),
        other => format!("the delimiter {}", other as char),
    };
    let columns = readers.iter().map(|reader| (reader.name.clone(), reader.kind)).collect();
    let has_loose_accents = has_loose_accents(&text);
    let near_end = runs.iter().nth_back(1).map_or(layout.start, |run| run.start);
    Ok(Table {
        heading: Heading { columns, rows, notices },
        format: format!("{} text with {delimiter}", encoding.name()),
        rows: Box::new(Loader { body: Body::new(&layout), near_end, text, readers, null, has_loose_accents }),
    })
}

/// Refuses what is no table, takes out NULs, and ends the last line.
fn prepare(text: &mut Vec<u8>, notices: &mut Vec<String>) -> Result<()> {
    let start = text[..text.len().min(4096)].trim_ascii_start();
    let controls = start.iter().filter(|byte| matches!(byte, 1..=8 | 14..=26)).count();
    if controls > 4 && controls * 50 > start.len() {
        return Err(malformed("the file is neither text nor Parquet"));
    }
    let compact: Vec<u8> = start.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).take(9).collect();
    let others = [("{\"", "JSON"), ("[{", "JSON"), ("<?xml", "XML"), ("<!doctype", "HTML"), ("<html", "HTML")];
    if let Some((_, format)) = others.iter().find(|(mark, _)| compact.to_ascii_lowercase().starts_with(mark.as_bytes()))
    {
        return Err(malformed(format!("the file is {format}; save the table as CSV or Parquet")));
    }
    if text.len() > MAX_FILE_BYTES {
        return Err(too_large());
    }
    if let Some(at) = memchr(0, text) {
        notices.push(format!(
            "left out NUL characters, which text cannot hold; the first is on line {}",
            line_of(text, at)
        ));
        text.retain(|byte| *byte != 0);
    }
    // DOS ends a file with Ctrl-Z.
    text.pop_if(|last| *last == 0x1A);
    if text.last() != Some(&b'\n') {
        text.reserve_exact(1);
        text.push(b'\n');
    }
    Ok(())
}

/// Combining accents, Korean letters outside a syllable, and the voicing marks of kana.
fn has_loose_accents(text: &[u8]) -> bool {
    memchr3(0xCC, 0xCD, 0xE1, text).is_some()
        || memchr_iter(0xE3, text).any(|at| matches!(text[at..], [_, 0x82, 0x99 | 0x9A, ..]))
}

/// Surveys the rows that are data, and tells the layout of those that are not.
fn survey(
    text: &[u8],
    layout: &mut Layout,
    options: &Options,
    null: &[u8],
    notices: &mut Vec<String>,
    on_progress: OnProgress,
) -> Result<Survey> {
    // A short row may yet turn out to be a total.
    let lenient = Layout { fill: true, ..layout.clone() };
    let mut survey = Survey::of(text, &lenient, null, on_progress)?;
    let habits = Habits::of(&survey.evidence, options, layout.dialect.delimiter);
    let marks = survey.evidence.iter().map(|column| habits.likely_mark(column)).collect();
    layout.summaries =
        Search { text, layout: &lenient, runs: &survey.runs, marks, null }.summaries(options, notices)?;
    if !layout.summaries.is_empty() || survey.has_short_rows && !layout.fill {
        survey = Survey::of(text, layout, null, &mut |_, _| ())?;
    }
    notices.append(&mut survey.notices);
    let is_between_letters =
        |at: &usize| text[..*at].last().is_some_and(u8::is_ascii_alphabetic) && text[at + 2].is_ascii_alphabetic();
    if let Some(at) = memmem::find_iter(text, "\u{a0}").find(is_between_letters) {
        notices.push(format!("line {} has a no-break space, which does not equal a plain one", line_of(text, at)));
    }
    Ok(survey)
}
