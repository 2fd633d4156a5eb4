//! The files that COPY reads: paths, and generated TPC-H tables.

use std::io::ErrorKind;

use fanin_tpch::TableFile;
use futures::StreamExt;
use futures::stream::{self, LocalBoxStream};

use crate::types::{Error, Result, SqlState};

pub(super) fn read(name: &str) -> LocalBoxStream<'static, Result<Vec<u8>>> {
    let whole = |contents| stream::iter([contents]).boxed_local();
    let failure = |state, cause| Error::new(state, format!("could not open file \"{name}\" for reading: {cause}"));
    if name.starts_with(fanin_tpch::PREFIX) {
        return match TableFile::open(name) {
            Ok(mut table) => stream::iter(std::iter::from_fn(move || table.next_piece().map(Ok))).boxed_local(),
            Err(cause) => whole(Err(failure(SqlState::UNDEFINED_FILE, cause))),
        };
    }
    whole(std::fs::read(name).map_err(|error| match error.kind() {
        ErrorKind::NotFound => failure(SqlState::UNDEFINED_FILE, "No such file or directory".into()),
        ErrorKind::PermissionDenied => failure(SqlState::INSUFFICIENT_PRIVILEGE, "Permission denied".into()),
        ErrorKind::IsADirectory => Error::new(SqlState::WRONG_OBJECT_TYPE, format!("\"{name}\" is a directory")),
        _ => failure(SqlState::IO_ERROR, error.to_string()),
    }))
}
