//! `to_char` for numbers, and `to_number`.

use super::Kernel::{Numeric as Exact, Text};
use super::template::{Item, items, ordinal_suffix};
use super::types::*;
use super::{Overload, Row, overload, roman};
use crate::bail;
use crate::types::{Numeric, Result, Type};

pub(super) const OVERLOADS: &[Overload] = &[
    overload("to_char", &[INT4, TEXT], TEXT, Text(to_char)).stable(),
    overload("to_char", &[INT8, TEXT], TEXT, Text(to_char)).stable(),
    overload("to_char", &[FLOAT4, TEXT], TEXT, Text(to_char)).stable(),
    overload("to_char", &[FLOAT8, TEXT], TEXT, Text(to_char)).stable(),
    overload("to_char", &[NUMERIC, TEXT], TEXT, Text(to_char)).stable(),
    overload("to_number", &[TEXT, TEXT], NUMERIC, Exact(to_number)).stable(),
];

const KEYWORDS: &str = "9 0 . , B C D G FM MI PL SG PR S L TH EEEE RN V";

/// The keywords of a template, with the C locale's `D` and `G` as the signs that they stand for.
fn read_template(template: &str) -> Vec<Item<'_>> {
    let read = |item| match item {
        Item::Keyword("D", written) => Item::Keyword(".", written),
        Item::Keyword("G", written) => Item::Keyword(",", written),
        other => other,
    };
    items(template, KEYWORDS).into_iter().map(read).collect()
}

/// What a template asks of the number as a whole.
struct Layout {
    /// The keywords for the digits and the point.
    places: Vec<u8>,
    whole_places: usize,
    is_compact: bool,
    /// The keyword that shows the sign, if there is one, and whether it follows the digits.
    sign: Option<(&'static str, bool)>,
    /// The digits after a `V`, by which the point moves.
    shift: Option<usize>,
    /// `EEEE` or `RN`, which take the place of the usual digits.
    notation: Option<&'static str>,
}

impl Layout {
    fn new(items: &[Item]) -> Result<Layout> {
        let mut layout =
            Layout { places: Vec::new(), whole_places: 0, is_compact: false, sign: None, shift: None, notation: None };
        for item in items {
            match *item {
                Item::Keyword(..) if layout.notation == Some("EEEE") => {
                    bail!(SYNTAX_ERROR, "\"EEEE\" must be the last pattern used")
                }
                Item::Keyword("RN", _) if layout.notation.is_some() => bail!(SYNTAX_ERROR, "cannot use \"RN\" twice"),
                Item::Keyword("EEEE", _)
                    if layout.is_compact
                        || layout.sign.is_some()
                        || layout.shift.is_some()
                        || layout.notation.is_some() =>
                {
                    bail!(SYNTAX_ERROR, "\"EEEE\" is incompatible with other formats")
                }
                Item::Keyword(notation @ ("EEEE" | "RN"), _) => layout.notation = Some(notation),
                Item::Keyword("V", _) => layout.shift = layout.shift.or(Some(0)),
                Item::Keyword(".", _) if layout.places.contains(&b'.') => {
                    bail!(SYNTAX_ERROR, "multiple decimal points")
                }
                Item::Keyword(place @ ("9" | "0" | "."), _) => {
                    layout.places.extend(place.bytes());
                    layout.shift = layout.shift.map(|shift| shift + usize::from(place == "9"));
                    layout.sign = layout.sign.map(|(sign, _)| (sign, false));
                }
                Item::Keyword("FM", _) => layout.is_compact = true,
                Item::Keyword(sign @ ("MI" | "SG" | "PR" | "S"), _) => layout.sign = Some((sign, true)),
                _ => {}
            }
        }
        if layout.shift.is_some() && layout.places.contains(&b'.') {
            bail!(SYNTAX_ERROR, "cannot use \"V\" and decimal point together");
        }
        let is_about_digits =
            |item: &Item| matches!(item, Item::Keyword(keyword, _) if !matches!(*keyword, "RN" | "FM"));
        if layout.notation == Some("RN") && items.iter().any(is_about_digits) {
            bail!(SYNTAX_ERROR, "\"RN\" is incompatible with other formats");
        }
        layout.whole_places = layout.places.iter().take_while(|&&place| place != b'.').count();
        Ok(layout)
    }

    fn decimals(&self) -> usize {
        self.places.len().saturating_sub(self.whole_places + 1)
    }

    /// What each place shows: a digit, the point, or a space for nothing.
    fn fill(&self, whole: &str, fraction: &str) -> Vec<u8> {
        if whole.len() > self.whole_places {
            // A float has only so many decimals, however many the template asks for.
            let end = if fraction.is_empty() { self.places.len() } else { self.whole_places + 1 + fraction.len() };
            let mark = |(at, &place): (usize, &u8)| {
                if at >= end {
                    0
                } else if place == b'.' {
                    b'.'
                } else {
                    b'#'
                }
            };
            return self.places.iter().enumerate().map(mark).collect();
        }
        let point: &[u8] = if fraction.is_empty() { b"" } else { b"." };
        let fixed_decimals = self.places.iter().skip(self.whole_places + 1).rposition(|&place| place == b'0');
        let shown_decimals = fraction.trim_end_matches('0').len().max(fixed_decimals.map_or(0, |last| last + 1));
        let fraction = if self.is_compact { &fraction[..shown_decimals.min(fraction.len())] } else { fraction };
        let whole = if whole == "0" && !fraction.is_empty() { "" } else { whole };
        let padding = &self.places[..self.whole_places - whole.len()];
        let blanks = padding.iter().take_while(|&&place| place != b'0').count();
        let mut shown =
            [&vec![b' '; blanks], &vec![b'0'; padding.len() - blanks], whole.as_bytes(), point, fraction.as_bytes()]
                .concat();
        shown.resize(self.places.len(), 0);
        shown
    }
}

/// The number as it prints in full.
fn printed(row: &Row) -> String {
    row.value(0).to_text(row.call.types[0]).unwrap_or_default()
}

fn is_finite(printed: &str) -> bool {
    !printed.ends_with(char::is_alphabetic)
}

/// The number's digits, shifted and rounded, or its name if it is not finite.
fn digits(row: &Row, layout: &Layout) -> Result<String> {
    let (decimals, shift, printed) = (layout.decimals(), layout.shift.unwrap_or(0), printed(row));
    let significant: usize = match row.call.types[0] {
        _ if !is_finite(&printed) => return Ok(printed),
        Type::Float4 => 6,
        Type::Float8 => 15,
        _ => return Ok(Numeric::parse(&format!("{printed}e{shift}"))?.round(decimals as i32)?.to_string()),
    };
    let value = row.float(0) * libm::pow(10.0, shift as f64);
    let value = if significant == 6 { f64::from(value as f32) } else { value };
    Ok(format!("{value:.*}", decimals.min(significant.saturating_sub(format!("{:.0}", value.abs()).len()))))
}

/// `EEEE`, which uses nothing of its template but the number of decimals.
fn scientific(row: &Row, layout: &Layout) -> Result<String> {
    let (decimals, printed) = (layout.decimals(), printed(row));
    if !is_finite(&printed) {
        return Ok(format!(" {}.{}", "#".repeat(layout.whole_places), "#".repeat(decimals + 4)));
    }
    if decimals > 1000 {
        bail!(PROGRAM_LIMIT_EXCEEDED, "\"EEEE\" takes at most 1000 decimals");
    }
    let text = match row.call.types[0] {
        Type::Int4 => format!("{:.decimals$e}", row.int(0) as f64),
        Type::Float4 | Type::Float8 => format!("{:.decimals$e}", row.float(0)),
        // The exponent is chosen before rounding, as in PostgreSQL, so 9.99 may become 10.0.
        _ => {
            let point = printed.find('.').unwrap_or(printed.len()) as i32;
            let first = printed.find(|c| matches!(c, '1'..='9')).map_or(point - 1, |at| at as i32);
            let exponent = point - first - i32::from(first < point);
            let kept: String =
                printed[first as usize..].chars().filter(char::is_ascii_digit).take(decimals + 2).collect();
            let sign = if printed.starts_with('-') { "-" } else { "" };
            format!("{}e{exponent}", Numeric::parse(&format!("{sign}0.{kept}e1"))?.round(decimals as i32)?)
        }
    };
    let (digits, exponent) = text.split_once('e').unwrap_or_default();
    Ok(format!("{}{digits}e{:+03}", if digits.starts_with('-') { "" } else { " " }, exponent.parse().unwrap_or(0)))
}

fn to_char(row: &Row, out: &mut String) -> Result<()> {
    let items = read_template(row.text(1));
    let layout = Layout::new(&items)?;
    if layout.notation == Some("EEEE") {
        return scientific(row, &layout).map(|text| out.push_str(&text));
    }
    let number = digits(row, &layout)?;
    let (is_negative, unsigned) = (number.starts_with('-'), number.trim_start_matches('-'));
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let blank = if layout.is_compact { "" } else { " " };
    let by_sign = |negative, positive| if is_negative { negative } else { positive };
    let (before, after) = match layout.sign {
        None => (by_sign("-", blank), ""),
        Some(("S", false)) => (by_sign("-", "+"), ""),
        Some(("S", true)) => ("", by_sign("-", "+")),
        Some(("PR", _)) => (by_sign("<", blank), by_sign(">", blank)),
        Some(_) => ("", ""),
    };
    let mut shown = layout.fill(whole, fraction).into_iter();
    let mut has_begun = false;
    for item in items {
        match item {
            Item::Keyword("9" | "0" | ".", _) => {
                match shown.next() {
                    Some(b' ') => out.push_str(blank),
                    Some(0) | None => {}
                    Some(character) => {
                        out.push_str(if has_begun { "" } else { before });
                        out.push(character.into());
                        has_begun = true;
                    }
                }
                out.push_str(if shown.len() == 0 { after } else { "" });
            }
            Item::Keyword(",", _) => out.push_str(if has_begun { "," } else { blank }),
            Item::Keyword("MI", _) => out.push_str(by_sign("-", blank)),
            Item::Keyword("PL", _) => out.push_str(by_sign(blank, "+")),
            Item::Keyword("SG", _) => out.push_str(by_sign("-", "+")),
            Item::Keyword("RN", written) => {
                let numeral = number.parse().ok().and_then(roman::write).unwrap_or_else(|| "#".repeat(15));
                out.push_str(&blank.repeat(15 - numeral.len()));
                out.push_str(&if written == "rn" { numeral.to_ascii_lowercase() } else { numeral });
            }
            Item::Keyword("L", _) => out.push(' '),
            Item::Keyword("TH", written) if !is_negative && layout.decimals() == 0 => {
                out.push_str(&ordinal_suffix(whole, written));
            }
            Item::Keyword(..) => {}
            Item::Plain(character) => out.push(character),
        }
    }
    Ok(())
}

/// Each item of the template stands for one character of the text; a sign may come before or after the digits.
fn to_number(row: &Row) -> Result<Numeric> {
    let items = read_template(row.text(1));
    let layout = Layout::new(&items)?;
    let decimals = layout.decimals();
    let mut input = row.text(0).chars().peekable();
    let (mut number, mut is_negative) = (String::new(), false);
    for item in items {
        match item {
            Item::Keyword("9" | "0" | ".", _) => {
                input.next_if_eq(&' ');
                if number.is_empty() {
                    is_negative |= input.next_if(|c| "+-<".contains(*c)).is_some_and(|sign| sign != '+');
                }
                let decimals_read = number.split_once('.').map(|(_, fraction)| fraction.len());
                number.extend(input.next().filter(|&c| match decimals_read {
                    Some(read) => c.is_ascii_digit() && read < decimals,
                    None => c.is_ascii_digit() || (c == '.' && decimals > 0),
                }));
                is_negative |= !number.is_empty() && input.peek() == Some(&'-');
            }
            Item::Keyword(",", _) => drop(input.next_if_eq(&',')),
            Item::Keyword("EEEE", _) => bail!(FEATURE_NOT_SUPPORTED, "\"EEEE\" not supported for input"),
            Item::Keyword("RN", _) if input.peek().is_some() => {
                let letters = input.by_ref().skip_while(char::is_ascii_whitespace).map(|c| c.to_ascii_uppercase());
                let numeral: String = letters.take_while(|c| "IVXLCDM".contains(*c)).take(15).collect();
                let Some(value) = roman::read(&numeral) else {
                    bail!(INVALID_TEXT_REPRESENTATION, "invalid Roman numeral")
                };
                number = value.to_string();
            }
            Item::Keyword("FM" | "S" | "PR" | "V" | "B" | "C", _) => {}
            Item::Keyword("MI" | "SG", _) => is_negative |= input.next_if(|c| !c.is_ascii_digit()) == Some('-'),
            Item::Keyword(..) => drop(input.next_if(|c| !c.is_ascii_digit() && !".,+-".contains(*c))),
            Item::Plain(_) => drop(input.next()),
        }
    }
    if let Some(shift) = layout.shift.filter(|_| !number.is_empty()) {
        // PostgreSQL multiplies by a power of ten, which has sixteen more decimals.
        number = format!("{number}.{}e-{shift}", "0".repeat(16));
    }
    let value = Numeric::parse(if number.is_empty() { " " } else { &number })?;
    Ok(if is_negative { value.negate() } else { value })
}
