//! Turns the evidence into a type for each column, or into a question.

use crate::protocol::Kind;

use super::evidence::{Evidence, Extent, Moments, Numbers, Seen};
use super::load::Reader;
use crate::cell::{Cell, Mark, Moment, Order};
use crate::column::decimal;
use crate::names::Pick;
use crate::options::Options;
use crate::refusal::{Result, ask, bad_value, shown};

const MAX_DIGITS: i16 = 38;
/// Numbers with more decimals than this were printed from floats, which have at most 17 digits.
const MOST_EXACT_DECIMALS: i16 = 12;
const FLOAT_DIGITS: i16 = 17;
/// NumPy prints a float with so many, though the last two mean nothing.
const PRINTED_FLOAT_DIGITS: i16 = 19;
/// A float holds any number of so many digits.
const EXACT_FLOAT_DIGITS: i16 = 15;

/// The file's habits, which settle a column that does not show its own.
pub struct Habits<'a> {
    options: &'a Options,
    delimiter: u8,
    mark: Option<Mark>,
    order: Option<Order>,
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Number,
    Moment,
    Boolean,
}

impl<'a> Habits<'a> {
    pub fn of(evidence: &[Evidence], options: &'a Options, delimiter: u8) -> Habits<'a> {
        let of_class = |class| evidence.iter().filter(move |column| classify(column) == Ok(class));
        let marks = of_class(Class::Number).filter_map(|Evidence { numbers, .. }| {
            own_mark(numbers)
                .filter(|_| {
                    delimiter != b',' || !numbers.spellings.doubt(Mark::Comma).is_some_and(|doubt| doubt.is_uneven)
                })
                .or((delimiter == b',' && numbers.ambiguous[Mark::Point as usize].any()).then_some(Mark::Point))
        });
        let orders = of_class(Class::Moment).filter_map(|column| match column.moments.possible_orders()[..] {
            [only] => Some(only),
            _ => None,
        });
        Habits { options, delimiter, mark: unanimous(marks), order: unanimous(orders) }
    }

    /// The decimal mark to assume before any question is asked, unless the column is one of words.
    pub fn likely_mark(&self, column: &Evidence) -> Option<Mark> {
        let mark = own_mark(&column.numbers).or(self.options.decimal).or(self.mark).unwrap_or(Mark::Point);
        (!column.is_plainly_text()).then_some(mark)
    }

    pub fn decide(&self, pick: Pick, evidence: &Evidence, notices: &mut Vec<String>) -> Result<Reader> {
        let Pick { field, name, declared } = pick;
        let mut reader = Reader { field, name, kind: Kind::Text, mark: Mark::Point, order: Order::DayFirst };
        let (name, Evidence { numbers, moments, missing, .. }) = (reader.name.clone(), evidence);
        let mut tell = |notice: String| notices.push(format!("column {name} {notice}"));
        let class = match (declared, classify(evidence)) {
            (Some(Kind::Text), _) => return Ok(reader),
            (Some(Kind::Boolean), _) => Class::Boolean,
            (Some(Kind::Date | Kind::Timestamp | Kind::TimestampTz), _) => Class::Moment,
            (Some(_), _) => Class::Number,
            (None, Ok(Class::Number)) if self.are_labels(&name, numbers, &mut tell) => return Ok(reader),
            (None, Ok(class)) => class,
            (None, Err(reason)) => {
                reason.into_iter().for_each(|reason| tell(format!("is text: {reason}")));
                return Ok(reader);
            }
        };
        if class != Class::Boolean {
            reader.mark = self.mark(&name, numbers, &mut tell)?;
        }
        reader.kind = match class {
            Class::Boolean => Kind::Boolean,
            Class::Number => number_kind(&reader, numbers, declared, &mut tell)?,
            Class::Moment => {
                reader.order = self.order(&name, moments, &mut tell)?;
                if numbers.all.any() {
                    tell(format!("holds dates as numbers, such as {}", numbers.all.example()));
                }
                moment_kind(moments, declared, &mut tell)
            }
        };
        if missing.any() {
            let others = if missing.count > 1 { format!(" and {} more", missing.count - 1) } else { String::new() };
            tell(format!("has NULL for {}{others}", missing.example()));
        }
        Ok(reader)
    }

    /// Whether the cells are more likely versions or lists, which would not stay the same as numbers.
    fn are_labels(&self, name: &str, numbers: &Numbers, tell: &mut dyn FnMut(String)) -> bool {
        let mut refuse = |example: &Seen, what: &str| {
            tell(format!("is text: {} may be {what}; if it is a number, give it the type numeric", example.example()));
            true
        };
        let last_word = name.rsplit('_').next().unwrap_or(name);
        if let ("ids", Some(first)) = (last_word, numbers.spellings.first()) {
            return refuse(first, "a list");
        }
        let Some(mark) = own_mark(numbers) else { return false };
        let may_be_list = mark == Mark::Comma && self.options.decimal.is_none();
        // A file with commas between its fields seldom has them before decimals.
        let is_unusual = may_be_list && self.delimiter == b',';
        let guess = match numbers.spellings.doubt(mark) {
            Some(doubt) => {
                let names_a_label = ["version", "release", "section", "chapter", "tags", "codes"].contains(&last_word);
                if doubt.has_sibling || names_a_label && doubt.is_uneven {
                    let what = if may_be_list { "a list" } else { "a version" };
                    return refuse(doubt.padded.unwrap_or(doubt.first), what);
                }
                if is_unusual && (doubt.is_uneven || self.mark != Some(mark)) {
                    return refuse(doubt.first, "a list");
                }
                doubt.padded.or((may_be_list && doubt.is_uneven).then_some(doubt.first))
            }
            None => numbers.spellings.twin(),
        };
        if let Some(example) = guess.or(numbers.spellings.first().filter(|_| is_unusual)) {
            tell(format!("is read as decimals, such as {}; the type text keeps them as written", example.example()));
        }
        false
    }

    fn mark(&self, name: &str, numbers: &Numbers, tell: &mut dyn FnMut(String)) -> Result<Mark> {
        let Some(example) = numbers.ambiguous.iter().find(|seen| seen.any()) else {
            return Ok(own_mark(numbers).unwrap_or(Mark::Point));
        };
        let has_only_points = !numbers.ambiguous[Mark::Comma as usize].any();
        match own_mark(numbers).or(self.options.decimal).or(self.mark) {
            Some(mark) => Ok(mark),
            // Where the comma is the decimal mark, spreadsheets separate with semicolons.
            None if has_only_points && self.delimiter != b';' => {
                if self.delimiter != b',' {
                    tell(format!(
                        "is read with a decimal point in {}; DECIMAL ',' makes it thousands",
                        example.example()
                    ));
                }
                Ok(Mark::Point)
            }
            None => {
                let choice = |mark: Mark| {
                    let Cell::Number(reading) = Cell::of(&example.text) else { return None };
                    let number = reading.with(mark)?;
                    let meaning = if number.scale == 0 { "a whole number" } else { "with three decimals" };
                    Some((
                        "decimal",
                        mark.sign(),
                        format!("{}, {meaning}", decimal(number.digits, number.scale as usize)),
                    ))
                };
                Err(ask(ambiguous(name, example), [Mark::Point, Mark::Comma].into_iter().filter_map(choice)))
            }
        }
    }

    fn order(&self, name: &str, moments: &Moments, tell: &mut dyn FnMut(String)) -> Result<Order> {
        let possible = moments.possible_orders();
        // Dates that may have the year first are written unlike the file's others.
        let habit = self.order.filter(|_| !possible.contains(&Order::YearFirst));
        let order = match [self.options.date_order, habit].into_iter().flatten().find(|order| possible.contains(order))
        {
            Some(order) => order,
            None if possible.len() > 1 && moments.ambiguous.any() => {
                let moment = str::from_utf8(&moments.ambiguous.text).ok().and_then(|text| Moment::of(text.trim()));
                let choice = |order: Order| Some(("date_order", order.name(), moment?.in_words(order)?));
                return Err(ask(ambiguous(name, &moments.ambiguous), possible.into_iter().filter_map(choice)));
            }
            // If none reads them all, loading stops at the first date that this one cannot read.
            None => *possible.first().unwrap_or(&longest_lasting(moments)),
        };
        if moments.ambiguous.any() && self.options.date_order != Some(order) {
            tell(format!("is read {}, like the file's other dates: {}", order.in_words(), moments.ambiguous.example()));
        }
        Ok(order)
    }
}

fn ambiguous(name: &str, example: &Seen) -> Box<crate::Refusal> {
    bad_value(format!(
        "line {}, column {name}: {} can be read in more than one way",
        example.line,
        shown(&example.text)
    ))
}

fn unanimous<T: PartialEq>(mut votes: impl Iterator<Item = T>) -> Option<T> {
    votes.next().filter(|first| votes.all(|vote| vote == *first))
}

/// If cells need both marks, the one that more need.
fn own_mark(numbers: &Numbers) -> Option<Mark> {
    let [points, commas] = &numbers.needing;
    (points.any() || commas.any()).then_some(if points.count >= commas.count { Mark::Point } else { Mark::Comma })
}

fn longest_lasting(moments: &Moments) -> Order {
    Order::ALL.into_iter().max_by_key(|order| moments.against[*order as usize].line).unwrap_or(Order::DayFirst)
}

/// What all the cells are. If they are text, the reason, where that may surprise.
fn classify(evidence: &Evidence) -> std::result::Result<Class, Option<String>> {
    let Evidence { numbers, moments, booleans, words, .. } = evidence;
    let classes = [
        (Class::Boolean, "booleans", booleans),
        (Class::Moment, "dates", &moments.all),
        (Class::Number, "numbers", &numbers.all),
    ];
    let (class, plural, most) = classes.into_iter().max_by_key(|(.., seen)| seen.count).ok_or(None)?;
    // A column of "F" may be a sex or a grade, and digits with a leading zero are a code.
    let are_letters = most.text.len() == 1 && (words.any() || [0, booleans.count].contains(&evidence.trues));
    let are_codes = numbers.codes.any() || numbers.addresses == numbers.all.count;
    if !most.any() || most.count < words.count || class == Class::Boolean && are_letters {
        return Err(None);
    }
    if class == Class::Number && are_codes {
        let is_rare = numbers.codes.any() && numbers.codes.count * 100 < numbers.all.count;
        return Err(is_rare.then(|| format!("{} would not stay the same as a number", numbers.codes.example())));
    }
    let others = classes.into_iter().filter(|other| other.0 != class).map(|(.., seen)| seen);
    let strays = others.chain([words]).chain((class != Class::Number).then_some(&numbers.not_finite));
    if let Some(stray) = strays.filter(|seen| seen.any()).min_by_key(|seen| seen.line) {
        return Err(Some(format!("it holds {plural}, but also {}", stray.example())));
    }
    let mix =
        |what: &str, one: &Seen, other: &Seen| Err(Some(format!("{} and {} {what}", one.example(), other.example())));
    match (class, &numbers.needing) {
        (Class::Number, [points, commas]) if points.any() && commas.any() => {
            mix("differ in their decimal mark", points, commas)
        }
        (Class::Number, _) if numbers.other_units.any() => {
            mix("differ in their unit", &numbers.all, &numbers.other_units)
        }
        (Class::Moment, _) if moments.possible_orders().is_empty() => {
            mix("differ in the order of day and month", &moments.against[0], &moments.against[1])
        }
        _ => Ok(class),
    }
}

fn number_kind(
    reader: &Reader,
    numbers: &Numbers,
    declared: Option<Kind>,
    tell: &mut dyn FnMut(String),
) -> Result<Kind> {
    let Numbers { all, first, other_units, not_finite, .. } = numbers;
    if other_units.any() {
        let (line, name, text) = (other_units.line, &reader.name, shown(&other_units.text));
        return Err(bad_value(format!(
            "line {line}, column {name}: {text} differs in its unit from {}",
            all.example()
        )));
    }
    let extent = numbers.extent(reader.mark);
    let kind = if not_finite.any() { Kind::Double } else { smallest(extent) };
    if declared.is_none() && kind == Kind::Double && extent.significant > PRINTED_FLOAT_DIGITS {
        tell(format!("is text: no one type holds all its numbers, which have up to {} digits", extent.significant));
        return Ok(Kind::Text);
    }
    if !first.unit().is_empty() {
        tell(format!("is in {}, which is left out of its numbers", first.unit()));
    }
    let thousands = [&numbers.grouped, &numbers.ambiguous[reader.mark.other() as usize]];
    if let Some(example) = thousands.into_iter().find(|seen| seen.any()) {
        tell(format!("separates thousands, as in {}", example.example()));
    }
    if let Some(declared) = declared {
        return Ok(if let Kind::Numeric(..) = declared { numeric(extent) } else { declared });
    }
    if not_finite.any() {
        tell(format!("is double precision, to hold {}", not_finite.example()));
    }
    let has_long_integers = not_finite.any() && extent.whole.min(extent.significant) > EXACT_FLOAT_DIGITS;
    if kind == Kind::Double && (extent.significant > FLOAT_DIGITS || has_long_integers) {
        tell(format!("is rounded to double precision: it has numbers of {} digits", extent.significant));
    } else if suggests_a_date(&reader.name) && first.to_f64().and_then(Moment::of_number).is_some() {
        tell(format!("holds numbers such as {}; if they are dates, give it the type date", all.example()));
    } else if extent.scale > 0 && matches!(kind, Kind::Integer | Kind::Bigint) {
        tell(format!("is {kind}: its decimals are all 0"));
    } else if extent.scale == 0 && all.text.starts_with(b"+") {
        tell(format!("loses the plus of {}; the type text keeps it", all.example()));
    }
    Ok(kind)
}

/// Such as `due_date`, `shipped_at` or `ordered`.
fn suggests_a_date(name: &str) -> bool {
    const WORDS: [&str; 10] = ["day", "at", "on", "time", "timestamp", "datum", "due", "born", "start", "end"];
    name.split('_').any(|word| word.contains("date") || word.ends_with("ed") || WORDS.contains(&word))
}

/// The first type that holds every number exactly.
fn smallest(extent: Extent) -> Kind {
    let digits = extent.whole + extent.scale;
    // Data frames write a column of integers as `12.0` if it has gaps, but `12.00` is a price.
    if !extent.has_fraction && extent.scale <= 1 && !extent.exceeds_bigint {
        return if extent.needs_bigint { Kind::Bigint } else { Kind::Integer };
    }
    let are_floats = extent.scale > MOST_EXACT_DECIMALS && extent.significant <= FLOAT_DIGITS;
    if are_floats && extent.whole <= EXACT_FLOAT_DIGITS || digits > MAX_DIGITS { Kind::Double } else { numeric(extent) }
}

fn numeric(extent: Extent) -> Kind {
    let is_narrow = extent.whole + extent.scale <= Kind::NARROW_DIGITS.into();
    let scale = extent.scale.min(MAX_DIGITS - extent.whole).max(0);
    Kind::Numeric(if is_narrow { Kind::NARROW_DIGITS } else { MAX_DIGITS as u8 }, scale as u8)
}

fn moment_kind(moments: &Moments, declared: Option<Kind>, tell: &mut dyn FnMut(String)) -> Kind {
    if moments.short_years.any() {
        tell(format!("has two-digit years, taken as 1970 to 2069: {}", moments.short_years.example()));
    }
    if moments.rounded.any() {
        tell(format!("is rounded to microseconds: {}", moments.rounded.example()));
    }
    if (1..moments.all.count).contains(&moments.zoned) {
        tell("has times with a zone and without; those without are taken as UTC".into());
    }
    declared.unwrap_or(match (moments.zoned, moments.timed) {
        (0, 0) => Kind::Date,
        (0, _) => Kind::Timestamp,
        _ => Kind::TimestampTz,
    })
}
