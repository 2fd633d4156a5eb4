//! Why a text could not be read, with the code and the words that PostgreSQL would give.

use crate::Span;

pub type Result<T> = std::result::Result<T, Box<Error>>;

#[derive(Clone, Debug, PartialEq)]
pub struct Error {
    pub sqlstate: &'static [u8; 5],
    pub message: String,
    pub hint: Option<&'static str>,
    pub span: Option<Span>,
}

impl Error {
    pub(crate) fn new(sqlstate: &'static [u8; 5], message: impl Into<String>) -> Box<Error> {
        Box::new(Error { sqlstate, message: message.into(), hint: None, span: None })
    }

    pub(crate) fn syntax(message: impl Into<String>) -> Box<Error> {
        Error::new(b"42601", message)
    }

    pub(crate) fn unsupported(feature: &str) -> Box<Error> {
        Error::new(b"0A000", format!("{feature} is not supported"))
    }

    pub(crate) fn too_complex(reason: &str) -> Box<Error> {
        Error::new(b"54001", format!("statement is too complex: it {reason}"))
    }

    /// For text that is past a limit on its size.
    pub fn too_long(what: &str, most_bytes: usize) -> Box<Error> {
        Error::new(b"54000", format!("{what} is longer than {} MB", most_bytes >> 20))
            .with_hint("Load large data from a file, with COPY.")
    }

    pub(crate) fn with_hint(mut self: Box<Self>, hint: &'static str) -> Box<Error> {
        self.hint = Some(hint);
        self
    }

    pub(crate) fn at(mut self: Box<Self>, span: Span) -> Box<Error> {
        self.span = Some(span);
        self
    }
}
