//! The files that COPY and `\i` read: paths, and generated TPC-H tables.

use std::fs::File;
use std::io::{self, ErrorKind};

use fanin_import::Pieces;
use fanin_tpch::TableFile;
use futures::StreamExt;
use futures::stream::{self, LocalBoxStream};

use crate::scenario::MAX_SCRIPT_BYTES;
use crate::types::{Error, Result, SqlState};

pub(super) fn read(name: &str) -> LocalBoxStream<'static, Result<Vec<u8>>> {
    let whole = |contents| stream::iter([contents]).boxed_local();
    if name.starts_with(fanin_tpch::PREFIX) {
        return match TableFile::open(name) {
            Ok(mut table) => stream::iter(std::iter::from_fn(move || table.next_piece().map(Ok))).boxed_local(),
            Err(cause) => whole(Err(failure(name, SqlState::UNDEFINED_FILE, cause))),
        };
    }
    whole(contents(name))
}

pub(super) fn import(name: &str, request: &[u8]) -> LocalBoxStream<'static, Result<Vec<u8>>> {
    match contents(name) {
        Ok(file) => stream::iter(Pieces::new(file, request, &mut |_, _| ()).map(Ok)).boxed_local(),
        Err(error) => stream::iter([Err(error)]).boxed_local(),
    }
}

pub(super) fn script(name: &str) -> Result<String> {
    let file = File::open(name).map_err(|error| unreadable(name, &error))?;
    let (text, _) = fanin_import::read_script(file, MAX_SCRIPT_BYTES)
        .map_err(|refusal| failure(name, SqlState::IO_ERROR, refusal.message))?;
    Ok(text)
}

fn failure(name: &str, state: SqlState, cause: String) -> Error {
    Error::new(state, format!("could not open file \"{name}\" for reading: {cause}"))
}

fn contents(name: &str) -> Result<Vec<u8>> {
    std::fs::read(name).map_err(|error| unreadable(name, &error))
}

fn unreadable(name: &str, error: &io::Error) -> Error {
    match error.kind() {
        ErrorKind::NotFound => failure(name, SqlState::UNDEFINED_FILE, "No such file or directory".into()),
        ErrorKind::PermissionDenied => failure(name, SqlState::INSUFFICIENT_PRIVILEGE, "Permission denied".into()),
        ErrorKind::IsADirectory => Error::new(SqlState::WRONG_OBJECT_TYPE, format!("\"{name}\" is a directory")),
        _ => failure(name, SqlState::IO_ERROR, error.to_string()),
    }
}
