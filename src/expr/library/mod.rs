//! Every operator and scalar function, as tables of overloads.
//!
//! To add a function, add a line to the table of its kind: its name, its parameters, its result and its kernel.

mod arithmetic;
mod array;
mod array_edit;
mod bytea;
mod datetime;
mod extract;
mod format_datetime;
mod format_number;
mod general;
mod hash;
mod json;
mod json_build;
mod json_record;
mod jsonb;
mod like;
mod make_datetime;
mod math;
mod parts;
mod read_datetime;
mod regex;
mod roman;
mod session;
mod template;
#[cfg(test)]
mod tests;
mod text;
mod trigonometry;
mod unicode;

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::eval::call::{Call, Row};
use crate::batch::Column;
use crate::types::{Interval, Kind, Numeric, Result, Routine, Type, Value};

static TABLES: &[&[Overload]] = &[
    like::OVERLOADS,
    arithmetic::OVERLOADS,
    math::OVERLOADS,
    text::OVERLOADS,
    datetime::OVERLOADS,
    make_datetime::OVERLOADS,
    read_datetime::OVERLOADS,
    extract::OVERLOADS,
    general::OVERLOADS,
    regex::OVERLOADS,
    format_datetime::OVERLOADS,
    format_number::OVERLOADS,
    array::OVERLOADS,
    json::OF_JSON,
    json::OF_JSONB,
    json_build::OVERLOADS,
    jsonb::OVERLOADS,
    bytea::OVERLOADS,
    hash::OVERLOADS,
    unicode::OVERLOADS,
    trigonometry::OVERLOADS,
    array_edit::OVERLOADS,
    parts::OVERLOADS,
    session::OVERLOADS,
];

/// The functions that types bring with them.
static OF_TYPES: LazyLock<Vec<Overload>> = LazyLock::new(|| {
    let routines = Kind::ALL.iter().flat_map(|kind| kind.definition().functions);
    routines
        .map(|&Routine { name, parameters, result, call }| overload(name, parameters, result, Kernel::Values(call)))
        .collect()
});

/// One overload of an operator or function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Function {
    /// `text LIKE text`, which comes first in the library.
    Like,
    /// A table, and a place in it.
    Library(u8, u8),
    /// A place among the functions that types bring.
    OfType(u16),
}

impl Function {
    /// An operator's symbol as PostgreSQL has it (`+`, `~~`), or a function's name.
    pub fn name(self) -> &'static str {
        self.overload().name
    }

    /// Whether it stands for rows, and gives an array of them.
    pub fn returns_set(self) -> bool {
        self.overload().returns_set
    }

    /// Whether each of those rows is a record only so that its one column has a name, or can be an array.
    pub fn has_one_column(self) -> bool {
        self.overload().columns.len() == 1
    }

    pub fn volatility(self) -> Volatility {
        self.overload().volatility
    }

    pub(super) fn overload(self) -> &'static Overload {
        match self {
            Function::Like => &TABLES[0][0],
            Function::Library(table, place) => &TABLES[usize::from(table)][usize::from(place)],
            Function::OfType(place) => &OF_TYPES[usize::from(place)],
        }
    }

    /// Whether PostgreSQL has this operator for numbers of different widths, where fanin widens one of them.
    pub(super) fn mixes_widths(self) -> bool {
        matches!(self.name(), "+" | "-" | "*" | "/") && self.overload().parameters.iter().all(|ty| ty.is_number())
    }
}

/// The overloads of a name.
pub(super) fn named(name: &str) -> impl Iterator<Item = Function> {
    let of_types = (0..).zip(&*OF_TYPES).filter(move |(_, overload)| overload.name == name);
    let in_tables = (0..).zip(TABLES).flat_map(move |(table, overloads)| {
        let places = (0..).zip(*overloads).filter(move |(_, overload)| overload.name == name);
        places.map(
            move |(place, _)| if (table, place) == (0, 0) { Function::Like } else { Function::Library(table, place) },
        )
    });
    in_tables.chain(of_types.map(|(place, _)| Function::OfType(place)))
}

#[cfg(not(target_arch = "wasm32"))]
pub fn is_immutable_function(name: &str) -> bool {
    named(name).any(|function| function.overload().volatility == Volatility::Immutable)
}

/// The operator that gives the opposite answer, such as `!~~` for `~~`.
pub(super) fn negator(function: Function) -> Option<Function> {
    let Overload { name, parameters, result: Type::Bool, .. } = function.overload() else { return None };
    let opposite = match (name.strip_prefix('!'), name.strip_prefix("IS NOT "), name.strip_prefix("IS ")) {
        (Some(plain), ..) => plain.to_owned(),
        (_, Some(value), _) => format!("IS {value}"),
        (.., Some(value)) => format!("IS NOT {value}"),
        _ => format!("!{name}"),
    };
    named(&opposite).find(|other| other.overload().parameters == *parameters)
}

/// Whether PostgreSQL has a function of this name, among those that people are likely to try.
pub(super) fn is_known_to_postgres(name: &str) -> bool {
    const FAMILIES: &str = "array_ bit_ current_ has_ hash inet_ json lo_ pg_ range_ to_reg ts_ txid_ uuid xml xpath";
    const OTHERS: &str = "abbrev area broadcast center clock_timestamp col_description convert datemultirange daterange \
        family format_type host hostmask int4range int8range is_normalized isempty lower_inc lower_inf masklen netmask \
        network normalize numrange obj_description parse_ident phraseto_tsquery plainto_tsquery point \
        satisfies_hash_partition set_masklen setweight strip timeofday to_ascii to_tsquery to_tsvector tsrange tstzrange \
        upper_inc upper_inf websearch_to_tsquery";
    FAMILIES.split(' ').any(|family| name.starts_with(family)) || OTHERS.split(' ').any(|other| other == name)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Volatility {
    Immutable,
    /// The same throughout a statement, but perhaps not on another server.
    Stable,
    Volatile,
}

/// The code of an overload: a function of one row, by what it gives, or a function of the whole batch.
#[derive(Clone, Copy)]
pub(super) enum Kernel {
    Bool(fn(&Row) -> Result<bool>),
    Int(fn(&Row) -> Result<i64>),
    Float(fn(&Row) -> Result<f64>),
    Numeric(fn(&Row) -> Result<Numeric>),
    Interval(fn(&Row) -> Result<Interval>),
    Text(fn(&Row, &mut String) -> Result<()>),
    Value(fn(&Row) -> Result<Value>),
    Values(fn(&[Value]) -> Result<Value>),
    Batch(fn(&Call) -> Result<Column>),
}

pub(super) struct Overload {
    pub name: &'static str,
    pub parameters: &'static [Type],
    pub result: Type,
    pub kernel: Kernel,
    pub volatility: Volatility,
    /// Whether any NULL argument makes the result NULL.
    pub is_strict: bool,
    /// How many of the last parameters may be left out.
    optional: u8,
    /// Whether the last parameter may repeat.
    is_variadic: bool,
    pub returns_set: bool,
    pub columns: &'static [(&'static str, Type)],
    /// The parameters' names, with spaces between them. `=` and a default may follow each.
    pub names: &'static str,
    pub takes_result_type: bool,
}

const fn overload(name: &'static str, parameters: &'static [Type], result: Type, kernel: Kernel) -> Overload {
    let volatility = Volatility::Immutable;
    Overload {
        name,
        parameters,
        result,
        kernel,
        volatility,
        is_strict: true,
        optional: 0,
        is_variadic: false,
        returns_set: false,
        columns: &[],
        names: "",
        takes_result_type: false,
    }
}

impl Overload {
    const fn stable(self) -> Overload {
        Overload { volatility: Volatility::Stable, ..self }
    }

    const fn volatile(self) -> Overload {
        Overload { volatility: Volatility::Volatile, ..self }
    }

    const fn sees_nulls(self) -> Overload {
        Overload { is_strict: false, ..self }
    }

    const fn optional(self, optional: u8) -> Overload {
        Overload { optional, ..self }
    }

    const fn variadic(self) -> Overload {
        Overload { is_variadic: true, ..self }
    }

    /// It gives any number of rows of its result's type. The kernel gives an array of them, which the plan unnests.
    const fn returns_set(self) -> Overload {
        Overload { returns_set: true, ..self }
    }

    /// Its rows have these columns, so the kernel gives an array of records. A single column may be an array itself.
    const fn columns(self, columns: &'static [(&'static str, Type)]) -> Overload {
        Overload { columns, ..self.returns_set() }
    }

    /// Lets a call name its arguments.
    const fn named(self, names: &'static str) -> Overload {
        Overload { names, ..self }
    }

    /// It gives records, of its first argument's type or else of the type that a column definition list describes.
    const fn takes_result_type(self) -> Overload {
        Overload { takes_result_type: true, ..self }
    }

    /// The parameters, made as near to `count` as the overload allows.
    pub fn parameters_for(&self, count: usize) -> Vec<Type> {
        let mut parameters = self.parameters.to_vec();
        let most = if self.is_variadic { usize::MAX } else { parameters.len() };
        let count = count.clamp(parameters.len() - usize::from(self.optional), most);
        parameters.resize(count, self.parameters.last().copied().unwrap_or(Type::Unknown));
        parameters
    }
}

/// Short names for the tables.
pub(super) mod types {
    use crate::types::{Kind, Parameters, Type};

    pub const ANY: Type = Type::Unknown;
    pub const ANY_ARRAY: Type = Type::Array(Kind::Unknown, Parameters::NONE);
    /// An element of the arrays among the arguments. All such arguments are brought to one type.
    pub const ELEMENT: Type = Type::Other(Kind::Unknown, Parameters::NONE);
    pub const TEXT_ARRAY: Type = Type::Array(Kind::Text, Parameters::NONE);
    pub const INT4_ARRAY: Type = Type::Array(Kind::Int4, Parameters::NONE);
    pub const BOOL: Type = Type::Bool;
    pub const INT2: Type = Type::Int2;
    pub const INT4: Type = Type::Int4;
    pub const INT8: Type = Type::Int8;
    pub const FLOAT4: Type = Type::Float4;
    pub const FLOAT8: Type = Type::Float8;
    pub const NUMERIC: Type = Type::Numeric(None);
    pub const TEXT: Type = Type::Text;
    pub const BYTEA: Type = Type::of(Kind::Bytea);
    pub const JSON: Type = Type::of(Kind::Json);
    pub const JSONB: Type = Type::of(Kind::Jsonb);
    pub const CHAR: Type = Type::Char(None);
    pub const DATE: Type = Type::Date;
    pub const TIME: Type = Type::of(Kind::Time);
    pub const TIMESTAMP: Type = Type::Timestamp;
    pub const TIMESTAMPTZ: Type = Type::TimestampTz;
    pub const INTERVAL: Type = Type::Interval;
}
