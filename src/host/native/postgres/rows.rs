//! Values to and from PostgreSQL. They travel as text, so a remote column need not have its local twin's type.

use std::pin::pin;

use bytes::BytesMut;
use futures::TryStreamExt;
use tokio_postgres::types::{self as remote, Format, IsNull, ToSql, to_sql_checked};
use tokio_postgres::{Client, SimpleQueryMessage};

use super::backend::translate;
use crate::bail;
use crate::batch::{Batch, ColumnBuilder};
use crate::types::{Error, Formats, Result, SqlState, Type, Value};

/// What one reply may weigh, counting each value as its text and a slot.
const MOST_REPLY_BYTES: usize = 128 << 20;
const SLOT_BYTES: usize = 16;

/// The extended protocol takes a single statement, so nothing can follow the query.
pub(super) async fn declare(client: &Client, cursor: u32, sql: &str, parameters: &[(Value, Type)]) -> Result<()> {
    let texts: Vec<_> = parameters.iter().map(|(value, ty)| Parameter(value.to_text(*ty))).collect();
    // The SQL casts each parameter to its type.
    let untyped: Vec<_> = texts.iter().map(|text| (text as &(dyn ToSql + Sync), remote::Type::UNKNOWN)).collect();
    client.execute_typed(&format!("DECLARE c{cursor} CURSOR FOR\n{sql}"), &untyped).await.map(drop).map_err(translate)
}

pub(super) async fn fetch(client: &Client, cursor: u32, count: u32, types: &[Type]) -> Result<Option<Batch>> {
    let mut messages =
        pin!(client.simple_query_raw(&format!("FETCH {count} FROM c{cursor}")).await.map_err(translate)?);
    let mut columns: Vec<_> = types.iter().map(|&ty| ColumnBuilder::new(ty)).collect();
    let (mut rows, mut bytes) = (0, 0);
    while let Some(message) = messages.try_next().await.map_err(translate)? {
        let SimpleQueryMessage::Row(row) = message else { continue };
        if row.len() < columns.len() {
            bail!(DATATYPE_MISMATCH, "the remote query has {} columns, not {}", row.len(), columns.len());
        }
        for (position, column) in columns.iter_mut().enumerate() {
            let text = row.try_get(position).map_err(translate)?;
            bytes += SLOT_BYTES + text.map_or(0, str::len);
            let Some(text) = text else {
                column.push(&Value::Null);
                continue;
            };
            column.push_text(text, &Formats::default()).map_err(|error| {
                let name = row.columns()[position].name();
                error.with_detail(format!("The remote column \"{name}\" is read as {}.", types[position]))
            })?;
        }
        rows += 1;
        if bytes > MOST_REPLY_BYTES {
            let message = format!("a FETCH of {count} rows brings more than {} MB", MOST_REPLY_BYTES >> 20);
            return Err(Error::new(SqlState::PROGRAM_LIMIT_EXCEEDED, message).with_hint("Lower the option fetch_size."));
        }
    }
    let columns = columns.into_iter().map(ColumnBuilder::finish).collect::<Result<_>>()?;
    Ok((rows > 0).then(|| Batch::new(columns, rows)))
}

#[derive(Debug)]
struct Parameter(Option<String>);

impl ToSql for Parameter {
    fn to_sql(&self, ty: &remote::Type, out: &mut BytesMut) -> Result<IsNull, axum::BoxError> {
        self.0.to_sql(ty, out)
    }

    fn accepts(_: &remote::Type) -> bool {
        true
    }

    fn encode_format(&self, _: &remote::Type) -> Format {
        Format::Text
    }

    to_sql_checked!();
}
