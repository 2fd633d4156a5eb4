//! Errors as PostgreSQL reports them: a SQLSTATE, a message, and perhaps a place.

use std::fmt;

use fanin_syntax::Span;
use serde::{Deserialize, Serialize};

use super::{Category, Type};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A five-character code from PostgreSQL's table of errors.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct SqlState(pub [u8; 5]);

macro_rules! states {
    ($($name:ident = $code:literal,)*) => {
        impl SqlState { $(pub const $name: SqlState = SqlState(*$code);)* }
    };
}

states! {
    UNABLE_TO_CONNECT = b"08001",
    CONNECTION_FAILURE = b"08006",
    PROTOCOL_VIOLATION = b"08P01",
    FEATURE_NOT_SUPPORTED = b"0A000",
    CARDINALITY_VIOLATION = b"21000",
    DATA_EXCEPTION = b"22000",
    SEQUENCE_LIMIT_EXCEEDED = b"2200H",
    STRING_DATA_RIGHT_TRUNCATION = b"22001",
    NUMERIC_VALUE_OUT_OF_RANGE = b"22003",
    NULL_VALUE_NOT_ALLOWED = b"22004",
    INVALID_DATETIME_FORMAT = b"22007",
    DATETIME_FIELD_OVERFLOW = b"22008",
    INVALID_TIME_ZONE_DISPLACEMENT = b"22009",
    INVALID_USE_OF_ESCAPE_CHARACTER = b"2200C",
    SUBSTRING_ERROR = b"22011",
    DIVISION_BY_ZERO = b"22012",
    INVALID_PRECEDING_OR_FOLLOWING_SIZE = b"22013",
    INVALID_ARGUMENT_FOR_NTILE = b"22014",
    INTERVAL_FIELD_OVERFLOW = b"22015",
    INVALID_ARGUMENT_FOR_NTH_VALUE = b"22016",
    INVALID_REGULAR_EXPRESSION = b"2201B",
    INVALID_ARGUMENT_FOR_LOGARITHM = b"2201E",
    INVALID_ARGUMENT_FOR_POWER = b"2201F",
    INVALID_ARGUMENT_FOR_WIDTH_BUCKET = b"2201G",
    INVALID_ROW_COUNT_IN_LIMIT = b"2201W",
    INVALID_ROW_COUNT_IN_OFFSET = b"2201X",
    CHARACTER_NOT_IN_REPERTOIRE = b"22021",
    INVALID_PARAMETER_VALUE = b"22023",
    INVALID_ESCAPE_SEQUENCE = b"22025",
    ARRAY_SUBSCRIPT_ERROR = b"2202E",
    INVALID_TABLESAMPLE_REPEAT = b"2202G",
    INVALID_TABLESAMPLE_ARGUMENT = b"2202H",
    INVALID_TEXT_REPRESENTATION = b"22P02",
    BAD_COPY_FILE_FORMAT = b"22P04",
    UNTRANSLATABLE_CHARACTER = b"22P05",
    RESTRICT_VIOLATION = b"23001",
    NOT_NULL_VIOLATION = b"23502",
    FOREIGN_KEY_VIOLATION = b"23503",
    UNIQUE_VIOLATION = b"23505",
    CHECK_VIOLATION = b"23514",
    READ_ONLY_SQL_TRANSACTION = b"25006",
    NO_ACTIVE_SQL_TRANSACTION = b"25P01",
    IN_FAILED_SQL_TRANSACTION = b"25P02",
    INVALID_SQL_STATEMENT_NAME = b"26000",
    INVALID_AUTHORIZATION = b"28000",
    DEPENDENT_OBJECTS_STILL_EXIST = b"2BP01",
    INVALID_CURSOR_NAME = b"34000",
    INVALID_SAVEPOINT = b"3B001",
    INVALID_SCHEMA_NAME = b"3F000",
    SERIALIZATION_FAILURE = b"40001",
    DEADLOCK_DETECTED = b"40P01",
    INSUFFICIENT_PRIVILEGE = b"42501",
    INVALID_NAME = b"42602",
    SYNTAX_ERROR = b"42601",
    DUPLICATE_COLUMN = b"42701",
    AMBIGUOUS_COLUMN = b"42702",
    UNDEFINED_COLUMN = b"42703",
    UNDEFINED_OBJECT = b"42704",
    DUPLICATE_OBJECT = b"42710",
    DUPLICATE_ALIAS = b"42712",
    AMBIGUOUS_FUNCTION = b"42725",
    GROUPING_ERROR = b"42803",
    DATATYPE_MISMATCH = b"42804",
    WRONG_OBJECT_TYPE = b"42809",
    CANNOT_COERCE = b"42846",
    UNDEFINED_FUNCTION = b"42883",
    RESERVED_NAME = b"42939",
    UNDEFINED_TABLE = b"42P01",
    UNDEFINED_PARAMETER = b"42P02",
    DUPLICATE_PREPARED_STATEMENT = b"42P05",
    DUPLICATE_SCHEMA = b"42P06",
    DUPLICATE_TABLE = b"42P07",
    INVALID_COLUMN_REFERENCE = b"42P10",
    INVALID_TABLE_DEFINITION = b"42P16",
    INVALID_OBJECT_DEFINITION = b"42P17",
    INDETERMINATE_DATATYPE = b"42P18",
    WINDOWING_ERROR = b"42P20",
    INVALID_FOREIGN_KEY = b"42830",
    DUPLICATE_FUNCTION = b"42723",
    INVALID_FUNCTION_DEFINITION = b"42P13",
    GENERATED_ALWAYS = b"428C9",
    WITH_CHECK_OPTION_VIOLATION = b"44000",
    INSUFFICIENT_RESOURCES = b"53000",
    OUT_OF_MEMORY = b"53200",
    TOO_MANY_CONNECTIONS = b"53300",
    PROGRAM_LIMIT_EXCEEDED = b"54000",
    STATEMENT_TOO_COMPLEX = b"54001",
    OBJECT_NOT_IN_PREREQUISITE_STATE = b"55000",
    LOCK_NOT_AVAILABLE = b"55P03",
    QUERY_CANCELED = b"57014",
    IO_ERROR = b"58030",
    UNDEFINED_FILE = b"58P01",
    FDW_INVALID_OPTION_NAME = b"HV00D",
    FDW_SCHEMA_NOT_FOUND = b"HV00Q",
    INTERNAL_ERROR = b"XX000",
}

impl SqlState {
    /// Whether it is a failure of a link, a process or fanin itself, after which a statement cannot go on.
    pub fn is_fault(self) -> bool {
        matches!(&self.0[..2], b"08" | b"57" | b"58" | b"XX")
    }
}

impl fmt::Display for SqlState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&String::from_utf8_lossy(&self.0))
    }
}

impl fmt::Debug for SqlState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Boxed, so that a `Result` in a hot loop stays small.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Error(Box<ErrorFields>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ErrorFields {
    pub state: SqlState,
    pub message: String,
    pub detail: Option<String>,
    pub hint: Option<String>,
    /// Where in the statement the fault is.
    pub position: Option<Span>,
}

impl Error {
    #[cold]
    pub fn new(state: SqlState, message: impl Into<String>) -> Self {
        Error(Box::new(ErrorFields { state, message: message.into(), detail: None, hint: None, position: None }))
    }

    /// Refuses a feature by name.
    pub fn unsupported(feature: impl fmt::Display) -> Self {
        Error::new(SqlState::FEATURE_NOT_SUPPORTED, format!("{feature} is not supported"))
    }

    /// For a part of the engine that is downloaded on demand.
    pub fn not_downloaded(what_it_runs: &str) -> Self {
        Error::new(SqlState::IO_ERROR, format!("could not load the part of the engine that runs {what_it_runs}"))
            .with_hint("It is downloaded when it is first needed. Check the connection, and try again.")
    }

    /// Whether [`Error::unsupported`] made it. PostgreSQL's own errors may have the same SQLSTATE.
    pub fn is_lacking(&self) -> bool {
        self.state == SqlState::FEATURE_NOT_SUPPORTED && self.message.ends_with(" is not supported")
    }

    /// A fault in fanin itself.
    pub fn concurrent_update() -> Error {
        Error::new(SqlState::SERIALIZATION_FAILURE, "could not serialize access due to concurrent update")
    }

    pub fn internal(message: impl Into<String>) -> Self {
        Error::new(SqlState::INTERNAL_ERROR, message)
    }

    #[cold]
    pub fn division_by_zero() -> Self {
        Error::new(SqlState::DIVISION_BY_ZERO, "division by zero")
    }

    /// A result that its type cannot hold.
    #[cold]
    pub fn out_of_range(ty: Type) -> Self {
        match ty {
            Type::Date | Type::Interval => Error::new(SqlState::DATETIME_FIELD_OVERFLOW, format!("{ty} out of range")),
            Type::Timestamp | Type::TimestampTz => {
                Error::new(SqlState::DATETIME_FIELD_OVERFLOW, "timestamp out of range")
            }
            Type::Float4 | Type::Float8 => {
                Error::new(SqlState::NUMERIC_VALUE_OUT_OF_RANGE, "value out of range: overflow")
            }
            Type::Numeric(_) => Error::new(SqlState::NUMERIC_VALUE_OUT_OF_RANGE, "value overflows numeric format"),
            _ => Error::new(SqlState::NUMERIC_VALUE_OUT_OF_RANGE, format!("{ty} out of range")),
        }
    }

    /// Text that is no value of the type.
    #[cold]
    pub fn invalid_input(ty: Type, text: &str) -> Self {
        let state = match ty.category() {
            Category::DateTime | Category::Interval => SqlState::INVALID_DATETIME_FORMAT,
            _ => SqlState::INVALID_TEXT_REPRESENTATION,
        };
        let name = ty.base().to_string().replace(" without time zone", "");
        Error::new(state, format!("invalid input syntax for type {name}: \"{text}\""))
    }

    pub fn with_detail(mut self, detail: impl Into<String>) -> Self {
        self.0.detail = Some(detail.into());
        self
    }

    pub fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.0.hint = Some(hint.into());
        self
    }

    /// Gives the error a place, unless it already has a more exact one.
    pub fn at(mut self, place: Span) -> Self {
        self.0.position.get_or_insert(place);
        self
    }
}

impl From<Box<fanin_syntax::Error>> for Error {
    fn from(error: Box<fanin_syntax::Error>) -> Error {
        let fanin_syntax::Error { sqlstate, message, hint, span } = *error;
        Error(Box::new(ErrorFields {
            state: SqlState(*sqlstate),
            message,
            detail: None,
            hint: hint.map(String::from),
            position: span,
        }))
    }
}

impl std::ops::Deref for Error {
    type Target = ErrorFields;

    fn deref(&self) -> &ErrorFields {
        &self.0
    }
}

impl std::ops::DerefMut for Error {
    fn deref_mut(&mut self) -> &mut ErrorFields {
        &mut self.0
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (SQLSTATE {})", self.message, self.state)
    }
}

impl std::error::Error for Error {}

/// Returns an error from the enclosing function: `bail!(UNDEFINED_TABLE, "relation \"{name}\" does not exist")`.
#[macro_export]
#[doc(hidden)]
macro_rules! bail {
    ($state:ident, $($message:tt)*) => {
        return Err($crate::types::Error::new($crate::types::SqlState::$state, format!($($message)*)))
    };
}
