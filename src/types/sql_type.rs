//! A type as a column or an expression has it: with its parameters, and perhaps as an array.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Category, Declared, Definition, Error, Kind, Result, Storage, array};
use crate::bail;

/// PostgreSQL's types that fanin lacks, among those that people are likely to try.
const OTHER_TYPES: &str = "aclitem bit box char cid cidr circle datemultirange daterange inet int2vector int4multirange int4range \
    int8multirange int8range jsonpath line lseg macaddr macaddr8 money nummultirange numrange oid oidvector path pg_lsn \
    pg_snapshot point polygon refcursor regclass regcollation regconfig regdictionary regnamespace regoper regoperator \
    regproc regprocedure regrole regtype tid timetz tsmultirange tsquery tsrange tstzmultirange tstzrange tsvector \
    txid_snapshot varbit xid xid8 xml";

/// What `interval day to second` and the like may name. The second parameter of an interval is eight times the place
/// of its first field, plus that of its last, or 0 if it names none.
pub const INTERVAL_FIELDS: [&str; 7] = ["", "year", "month", "day", "hour", "minute", "second"];

/// The common types have variants of their own, so that kernels can match on them. Any other needs none.
///
/// Displays as PostgreSQL's `format_type` does: `integer`, `character varying(3)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Type {
    /// A string literal or NULL whose type its context has yet to decide.
    Unknown,
    Bool,
    Int2,
    Int4,
    Int8,
    Float4,
    Float8,
    /// With a declared precision and scale, or without.
    Numeric(Option<(u8, u8)>),
    Text,
    Varchar(Option<u32>),
    Char(Option<u32>),
    Date,
    Timestamp,
    TimestampTz,
    Interval,
    /// Any other kind. Also a common one whose parameters its variant cannot hold, such as `timestamp(3)`: only a
    /// column or a cast is declared so, and values have the [plain](Type::plain) type.
    Other(Kind, Parameters),
    /// An array of elements of this kind. Its dimensions are no part of its type.
    Array(Kind, Parameters),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Parameters {
    /// The numbers in brackets after a type's name.
    Numbers {
        count: u8,
        values: [i32; 2],
    },
    Declared(Declared),
}

impl Parameters {
    pub const NONE: Parameters = Parameters::Numbers { count: 0, values: [0; 2] };

    fn of(values: &[i64]) -> Parameters {
        Parameters::Numbers {
            count: values.len() as u8,
            values: [0, 1].map(|at| values.get(at).map_or(0, |value| *value as i32)),
        }
    }

    pub fn get(&self) -> &[i32] {
        if let Parameters::Numbers { count, values } = self { &values[..usize::from(*count).min(2)] } else { &[] }
    }
}

impl Type {
    /// The type of this kind that has no parameters.
    pub const fn of(kind: Kind) -> Type {
        Type::new(kind, Parameters::NONE)
    }

    const fn new(kind: Kind, parameters: Parameters) -> Type {
        let Parameters::Numbers { count, values: [first, second] } = parameters else {
            return Type::Other(kind, parameters);
        };
        let length = if count > 0 { Some(first as u32) } else { None };
        match kind {
            Kind::Timestamp | Kind::TimestampTz | Kind::Interval if count > 0 => Type::Other(kind, parameters),
            Kind::Numeric if first > 38 || second < 0 || second > first => Type::Other(kind, parameters),
            Kind::Unknown => Type::Unknown,
            Kind::Bool => Type::Bool,
            Kind::Int2 => Type::Int2,
            Kind::Int4 => Type::Int4,
            Kind::Int8 => Type::Int8,
            Kind::Float4 => Type::Float4,
            Kind::Float8 => Type::Float8,
            Kind::Numeric => Type::Numeric(if count > 0 { Some((first as u8, second as u8)) } else { None }),
            Kind::Text => Type::Text,
            Kind::Varchar => Type::Varchar(length),
            Kind::Char => Type::Char(length),
            Kind::Date => Type::Date,
            Kind::Timestamp => Type::Timestamp,
            Kind::TimestampTz => Type::TimestampTz,
            Kind::Interval => Type::Interval,
            _ => Type::Other(kind, parameters),
        }
    }

    /// The type with this name in `pg_type`, and these parameters.
    pub fn named(name: &str, parameters: &[i64]) -> Result<Type> {
        let name = if name == "name" { "text" } else { name };
        let is_named =
            |kind: &&Kind| kind.definition().name == name && !matches!(kind, Kind::Unknown | Kind::Enum | Kind::Opaque);
        let Some(&kind) = Kind::ALL.iter().find(is_named) else {
            if OTHER_TYPES.split(' ').any(|other| other == name) {
                return Type::opaque(if name == "char" { "\"char\"" } else { name });
            }
            bail!(UNDEFINED_OBJECT, "type \"{name}\" does not exist")
        };
        if !parameters.is_empty() {
            (kind.definition().check_parameters)(kind, parameters)?;
        }
        Ok(Type::new(kind, Parameters::of(parameters)))
    }

    /// For an array, that of its elements.
    pub fn kind(self) -> Kind {
        match self {
            Type::Unknown => Kind::Unknown,
            Type::Bool => Kind::Bool,
            Type::Int2 => Kind::Int2,
            Type::Int4 => Kind::Int4,
            Type::Int8 => Kind::Int8,
            Type::Float4 => Kind::Float4,
            Type::Float8 => Kind::Float8,
            Type::Numeric(_) => Kind::Numeric,
            Type::Text => Kind::Text,
            Type::Varchar(_) => Kind::Varchar,
            Type::Char(_) => Kind::Char,
            Type::Date => Kind::Date,
            Type::Timestamp => Kind::Timestamp,
            Type::TimestampTz => Kind::TimestampTz,
            Type::Interval => Kind::Interval,
            Type::Other(kind, _) | Type::Array(kind, _) => kind,
        }
    }

    pub fn parameters(self) -> Parameters {
        match self {
            Type::Numeric(Some((precision, scale))) => Parameters::of(&[precision.into(), scale.into()]),
            Type::Varchar(Some(length)) | Type::Char(Some(length)) => Parameters::of(&[length.into()]),
            Type::Other(_, parameters) | Type::Array(_, parameters) => parameters,
            _ => Parameters::NONE,
        }
    }

    pub fn definition(self) -> &'static Definition {
        if let Type::Array(..) = self { &array::ARRAY } else { self.kind().definition() }
    }

    /// An array of this type, unless it is one.
    pub fn array(self) -> Type {
        Type::Array(self.kind(), self.parameters())
    }

    /// `None` unless it is an array.
    pub fn element(self) -> Option<Type> {
        if let Type::Array(kind, parameters) = self { Some(Type::new(kind, parameters)) } else { None }
    }

    /// The type without the numbers in its brackets.
    pub fn base(self) -> Type {
        match self {
            Type::Other(_, Parameters::Declared(_)) | Type::Array(_, Parameters::Declared(_)) => self,
            Type::Array(kind, _) => Type::Array(kind, Parameters::NONE),
            _ => Type::of(self.kind()),
        }
    }

    /// The type that a value has, once it has been fitted to a column or a cast of this type.
    pub fn plain(self) -> Type {
        if let Type::Other(..) = self.element().unwrap_or(self) { self.base() } else { self }
    }

    /// Refuses a type whose values cannot be compared. `need` is `equality` or `ordering`.
    pub fn check_comparable(self, need: &str) -> Result<()> {
        self.check_known()?;
        match self.find(&|part| !part.definition().is_ordered) {
            Some(part) => bail!(UNDEFINED_FUNCTION, "could not identify an {need} operator for type {part}"),
            None => Ok(()),
        }
    }

    /// Refuses to compute with a type that fanin lacks.
    pub fn check_known(self) -> Result<()> {
        self.find(&|part| part.kind() == Kind::Opaque).map_or(Ok(()), |part| {
            Err(Error::unsupported(format!("type {part}"))
                .with_hint("A column of this type can be stored, shown and cast to text."))
        })
    }

    pub fn category(self) -> Category {
        self.definition().category
    }

    pub fn storage(self) -> Storage {
        self.definition().storage
    }

    /// Whether this is the type of its category that wins a tie between overloads.
    pub fn is_preferred(self) -> bool {
        matches!(self, Type::Bool | Type::Float8 | Type::Text | Type::TimestampTz | Type::Interval)
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Type::Int2 | Type::Int4 | Type::Int8)
    }

    pub fn is_float(self) -> bool {
        matches!(self, Type::Float4 | Type::Float8)
    }

    pub fn is_number(self) -> bool {
        self.category() == Category::Number
    }

    pub fn is_text(self) -> bool {
        self.category() == Category::Text
    }

    pub fn is_datetime(self) -> bool {
        self.category() == Category::DateTime
    }

    /// The bytes that every value takes in PostgreSQL; `None` if they vary.
    pub fn fixed_width(self) -> Option<u32> {
        self.definition().width
    }

    /// PostgreSQL's guess at a value's bytes when there are no statistics, in a UTF-8 database.
    pub fn average_width(self) -> u32 {
        let most = match self {
            Type::Char(Some(length)) => return length.saturating_mul(4).saturating_add(4),
            Type::Varchar(Some(length)) => length.saturating_mul(4).saturating_add(4),
            Type::Numeric(Some((precision, _))) => 8 + (u32::from(precision) + 6) / 4 * 2,
            _ => return self.fixed_width().unwrap_or(32),
        };
        if most <= 32 { most } else { 32 + (most.min(1000) - 32) / 2 }
    }

    /// The boundary on which PostgreSQL stores a value. Values of varying width under 127 bytes ignore it.
    pub fn alignment(self) -> u32 {
        self.fixed_width().map_or(4, |width| width.min(8))
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Definition { name, long_name, .. } = self.kind().definition();
        let name = self.declaration().map_or(long_name.unwrap_or(name), |declaration| &declaration.name);
        let (name, zone) = name.split_at(name.find(" with").unwrap_or(name.len()));
        f.write_str(name)?;
        let parameters = self.parameters();
        let mut numbers = parameters.get();
        if let (Kind::Interval, &[precision, fields]) = (self.kind(), numbers) {
            let [first, last] = [fields / 8, fields % 8].map(|at| INTERVAL_FIELDS.get(at as usize).unwrap_or(&""));
            if first == last {
                write!(f, " {first}")?
            } else {
                write!(f, " {first} to {last}")?
            }
            numbers = &numbers[..usize::from(precision < 6)];
        }
        if let [first, rest @ ..] = numbers {
            write!(f, "({first}{})", rest.iter().map(|next| format!(",{next}")).collect::<String>())?;
        }
        f.write_str(zone)?;
        f.write_str(if self.element().is_some() { "[]" } else { "" })
    }
}
