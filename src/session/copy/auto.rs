//! COPY with FORMAT auto: the importer reads the file, and its columns are cast to the table's.

use arrow_buffer::Buffer;
use fanin_import::{Kind, Piece, Refusal, Request};
use fanin_syntax::ast::{Copy, CopySubject};
use futures::StreamExt;

use crate::bail;
use crate::batch::{Batch, Column, ColumnBuilder, ipc};
use crate::catalog::Table;
use crate::expr::{Coercion, ColumnId, Evaluator, Expr, coerce};
use crate::session::task::Task;
use crate::types::{self, Error, Formats, Result, SqlState, Type, Value};

impl Task<'_> {
    pub(super) async fn import(&mut self, copy: &Copy) -> Result<()> {
        let (CopySubject::Table(name, listed), Some(file)) = (&copy.subject, &copy.file) else {
            bail!(FEATURE_NOT_SUPPORTED, "this COPY format can only be read, and only from a file");
        };
        let mut catalog = self.session.catalog().clone();
        let context = self.session.context(&[]);
        let is_new = context.relation(name).is_none() && listed.is_empty();
        let mut request = Request::default();
        for (option, value) in copy.options.iter().filter(|(option, _)| option.text != "format") {
            request.options.push((option.text.clone(), value.as_deref().unwrap_or("true").into()));
        }
        if !is_new {
            let table = context.table(name)?;
            let columns = super::copied_columns(table, listed)?.into_iter().map(|position| &table.columns[position]);
            request.target = Some(columns.map(|column| (column.name.clone(), kind_for(column.ty))).collect());
        }

        let request = postcard::to_stdvec(&request).map_err(|_| garbled())?;
        let mut pieces = self.session.host.import_file(file, request);
        let first = pieces.next().await.ok_or_else(garbled)??;
        let Piece::Heading(heading) = decode(&first, file)? else { return Err(garbled()) };
        let id = if is_new { catalog.new_id() } else { context.table(name)?.id };
        if is_new {
            let columns = heading.columns.iter().map(|(name, kind)| Ok((name.clone(), type_of(*kind)?)));
            let columns: Vec<_> = columns.collect::<Result<_>>()?;
            catalog.set_table(Table::new(id, &context.creation_schema(name)?, &name.text, &columns));
        }
        let table = catalog.table(id)?.clone();
        let positions: Option<Vec<_>> = heading.columns.iter().map(|(name, _)| table.position(name)).collect();
        let positions = positions.ok_or_else(garbled)?;
        let mut writer = self.begin_copy(catalog, &table)?;
        let mut types: Vec<_> =
            heading.columns.iter().map(|(_, kind)| type_of(kind.carrier())).collect::<Result<_>>()?;
        types.push(Type::Int4);
        while let Some(piece) = pieces.next().await {
            let piece = piece?;
            let Piece::Rows = decode(&piece, file)? else { return Err(garbled()) };
            let rows = ipc::decode_standard(&Buffer::from_vec(piece).slice(1), &types).ok_or_else(garbled)?;
            let (lines, mut read) = (&rows.columns[positions.len()], Vec::new());
            for (at, (name, _)) in heading.columns.iter().enumerate() {
                read.push(self.cast(
                    rows.columns[at].clone(),
                    types[at],
                    table.columns[positions[at]].ty,
                    &|row, error| {
                        let place = match lines.is_null(row) {
                            false => format!("line {}", lines.int(row)),
                            true => format!("row {}", self.record.row_count + row as u64 + 1),
                        };
                        Error::new(error.state, format!("{file}: {place}, column {name}: {}", error.message))
                    },
                )?);
            }
            self.store(&table, &positions, Batch::new(read, rows.rows), heading.rows, &mut writer).await?;
        }
        self.record.notices.extend(heading.notices.iter().map(|notice| format!("{file}: {notice}")));
        self.end_copy(writer).await
    }

    fn cast(&self, column: Column, from: Type, to: Type, locate: &dyn Fn(usize, Error) -> Error) -> Result<Column> {
        let at_once = || {
            let cast = coerce(Expr::Column(ColumnId(0), from), to, Coercion::Assignment)?;
            let batch = Batch::new(vec![column.clone()], column.len());
            Evaluator::new(&cast, &[ColumnId(0)])?.evaluate(&batch, &self.environment)
        };
        // An assignment would round a fraction, where COPY refuses it.
        if (from.is_integer() || !to.is_integer())
            && let Ok(cast) = at_once()
        {
            return Ok(cast);
        }
        let mut builder = ColumnBuilder::with_capacity(to, column.len());
        for row in 0..column.len() {
            match column.to_text(row, from, &Formats::default()) {
                Some(text) => {
                    builder.push_text(&text, &self.environment.formats).map_err(|error| locate(row, error))?
                }
                None => builder.push(&Value::Null),
            }
        }
        builder.finish()
    }
}

fn garbled() -> Error {
    Error::internal("the importer does not match the engine")
}

fn decode(piece: &[u8], file: &str) -> Result<Piece> {
    match postcard::from_bytes(piece).map_err(|_| garbled())? {
        Piece::Refusal(Refusal { sqlstate, message, hint, .. }) => {
            let state = SqlState(sqlstate.as_bytes().try_into().map_err(|_| garbled())?);
            let mut error = Error::new(state, format!("{file}: {message}"));
            error.hint = hint;
            Err(error)
        }
        piece => Ok(piece),
    }
}

fn kind_for(ty: Type) -> Kind {
    match ty {
        Type::Bool => Kind::Boolean,
        Type::Int2 | Type::Int4 => Kind::Integer,
        Type::Int8 => Kind::Bigint,
        Type::Float4 => Kind::Real,
        Type::Float8 => Kind::Double,
        // The importer chooses the scale that loses nothing.
        Type::Numeric(_) => Kind::Numeric(0, 0),
        Type::Date => Kind::Date,
        Type::Timestamp => Kind::Timestamp,
        Type::TimestampTz => Kind::TimestampTz,
        Type::Other(types::Kind::Bytea, _) => Kind::Bytea,
        Type::Other(types::Kind::Json | types::Kind::Jsonb, _) => Kind::Jsonb,
        _ => Kind::Text,
    }
}

fn type_of(kind: Kind) -> Result<Type> {
    Ok(match kind {
        Kind::Boolean => Type::Bool,
        Kind::Integer => Type::Int4,
        Kind::Bigint => Type::Int8,
        Kind::Numeric(precision, scale) => Type::Numeric(Some((precision, scale))),
        Kind::Real => Type::Float4,
        Kind::Double => Type::Float8,
        Kind::Date => Type::Date,
        Kind::Timestamp => Type::Timestamp,
        Kind::TimestampTz => Type::TimestampTz,
        Kind::Text => Type::Text,
        Kind::Time | Kind::Uuid | Kind::Bytea | Kind::Jsonb => Type::named(&kind.to_string(), &[])?,
        Kind::Array(_) => type_of(kind.element().ok_or_else(garbled)?)?.base().array(),
    })
}
