//! What the user says about a file, where it should not be inferred.

use crate::protocol::Kind;
use encoding_rs::Encoding;

use crate::cell::{self, Mark, Order};
use crate::refusal::{Result, bad_option, shown};

#[derive(Default)]
pub struct Options {
    pub encoding: Option<&'static Encoding>,
    pub delimiter: Option<u8>,
    pub quote: Option<u8>,
    pub escape: Option<u8>,
    /// Its rows, of which the first names the columns.
    pub header: Option<u8>,
    /// How many lines to leave out at the top, and at the bottom.
    pub skip: Option<u32>,
    pub footer: Option<u32>,
    /// What becomes of rows that may sum up others.
    pub skips_totals: Option<bool>,
    /// Whether a short row gets NULLs.
    pub fill: bool,
    pub null: Option<String>,
    pub decimal: Option<Mark>,
    pub date_order: Option<Order>,
    pub types: Vec<(String, Kind)>,
}

/// As a delimiter or a quote: a byte that decoded text never holds.
pub const NONE: u8 = 0;

impl Options {
    pub fn new(given: &[(String, String)]) -> Result<Options> {
        let mut options = Options::default();
        for (name, value) in given {
            options.set(&name.to_ascii_lowercase(), value)?;
        }
        if options.delimiter.is_some_and(|byte| byte != NONE && byte == options.quote.unwrap_or(b'"')) {
            return Err(bad_option("the delimiter must differ from the quote".into()));
        }
        Ok(options)
    }

    fn set(&mut self, name: &str, value: &str) -> Result<()> {
        let wrong = |expected: &str| {
            bad_option(format!(
                "the option {} must be {expected}, not {}",
                name.to_uppercase(),
                shown(value.as_bytes())
            ))
        };
        let character = || match value.as_bytes() {
            b"tab" | b"\\t" => Ok(b'\t'),
            b"none" => Ok(NONE),
            &[byte] if !matches!(byte, b'\n' | b'\r') => Ok(byte),
            _ => Err(wrong("one ASCII character, 'tab' or 'none'")),
        };
        let switch = || cell::declared_boolean(value.as_bytes()).ok_or_else(|| wrong("true or false"));
        let count = || value.parse().map_err(|_| wrong("a number of lines"));
        match name {
            "encoding" => self.encoding = Some(encoding(value).ok_or_else(|| wrong("a name such as 'windows-1250'"))?),
            "delimiter" => self.delimiter = Some(character()?),
            "quote" => self.quote = Some(character()?),
            "escape" => self.escape = Some(character()?),
            "header" => self.header = Some(if value == "2" { 2 } else { switch()?.into() }),
            "skip" => self.skip = Some(count()?),
            "footer" => self.footer = Some(count()?),
            "totals" if matches!(value, "skip" | "keep") => self.skips_totals = Some(value == "skip"),
            "totals" => return Err(wrong("'skip' or 'keep'")),
            "fill" => self.fill = switch()?,
            "null" => self.null = Some(value.into()),
            "decimal" => self.decimal = Some(Mark::named(value).ok_or_else(|| wrong("'.' or ','"))?),
            "date_order" => self.date_order = Some(Order::named(value).ok_or_else(|| wrong("'dmy', 'mdy' or 'ymd'"))?),
            "types" => {
                let types: Option<Vec<_>> = value.split(',').map(typed_column).collect();
                self.types.extend(types.ok_or_else(|| wrong("a list such as 'zip text, day date'"))?);
            }
            _ => {
                let mut refusal = bad_option(format!("option {} not recognized", shown(name.as_bytes())));
                refusal.hint = Some(
                    "The options are DELIMITER, QUOTE, ESCAPE, ENCODING, HEADER, SKIP, FOOTER, TOTALS, FILL, NULL, \
                     DECIMAL, DATE_ORDER and TYPES."
                        .into(),
                );
                return Err(refusal);
            }
        }
        Ok(())
    }
}

/// By its name on the web, or PostgreSQL's `WIN1252`.
fn encoding(name: &str) -> Option<&'static Encoding> {
    let renamed = name.to_ascii_lowercase().replace("win", "windows-");
    Encoding::for_label_no_replacement(name.as_bytes()).or(Encoding::for_label_no_replacement(renamed.as_bytes()))
}

fn typed_column(text: &str) -> Option<(String, Kind)> {
    let (name, kind) = text.trim().split_once(' ')?;
    let kind = match kind.trim().to_ascii_lowercase().as_str() {
        "boolean" | "bool" => Kind::Boolean,
        "integer" | "int" => Kind::Integer,
        "bigint" => Kind::Bigint,
        "numeric" | "decimal" => Kind::Numeric(0, 0),
        "real" => Kind::Real,
        "double precision" | "double" | "float" => Kind::Double,
        "date" => Kind::Date,
        "timestamp" => Kind::Timestamp,
        "timestamptz" => Kind::TimestampTz,
        "text" => Kind::Text,
        _ => return None,
    };
    Some((name.into(), kind))
}
