//! COPY with FORMAT auto: the importer reads the file, and its columns are cast to the table's.

use arrow_array::{ArrowPrimitiveType, BooleanArray, PrimitiveArray, StringArray};
use arrow_buffer::{Buffer, NullBuffer, OffsetBuffer, ScalarBuffer};
use fanin_syntax::ast::{Copy, CopySubject};
use futures::StreamExt;

use crate::bail;
use crate::batch::{Batch, Column, ColumnBuilder, pack_slice};
use crate::catalog::Table;
use crate::expr::{Coercion, ColumnId, Evaluator, Expr, coerce};
use crate::model::import::{Kind, Piece, Refusal, Request, Values};
use crate::session::task::Task;
use crate::session::write::Writer;
use crate::sql::Context;
use crate::types::{Error, Formats, Result, SqlState, Type, Value};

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
            let columns = Context::column_list(table, listed)?.into_iter().map(|position| &table.columns[position]);
            request.target = Some(columns.map(|column| (column.name.clone(), kind_for(column.ty))).collect());
        }

        let request = postcard::to_stdvec(&request).map_err(|_| garbled())?;
        let mut pieces = self.session.host.import_file(file, request);
        let first = pieces.next().await.ok_or_else(garbled)??;
        let Piece::Heading(heading) = decode(&first, file)? else { return Err(garbled()) };
        let id = if is_new { catalog.new_id() } else { context.table(name)?.id };
        if is_new {
            let columns: Vec<_> = heading.columns.iter().map(|(name, kind)| (name.clone(), type_of(*kind))).collect();
            catalog.set_table(Table::new(id, &context.creation_schema(name)?, &name.text, &columns));
        }
        let table = catalog.table(id)?.clone();
        let positions: Option<Vec<_>> = heading.columns.iter().map(|(name, _)| table.position(name)).collect();
        let positions = positions.ok_or_else(garbled)?;
        let mut writer = Writer::new(catalog, &table, &self.session.executor, &self.environment)?;
        while let Some(piece) = pieces.next().await {
            let piece = piece?;
            let Piece::Rows { count, lines, columns } = decode(&piece, file)? else { return Err(garbled()) };
            let mut read = Vec::new();
            for ((values, (name, kind)), position) in columns.iter().zip(&heading.columns).zip(&positions) {
                let column = column(values, *kind).filter(|column| column.len() == count).ok_or_else(garbled)?;
                read.push(self.cast(column, type_of(*kind), table.columns[*position].ty, &|row, error| {
                    let place = match lines.as_chunks().0.get(row) {
                        Some(line) => format!("line {}", u32::from_le_bytes(*line)),
                        None => format!("row {}", self.record.row_count + row as u64 + 1),
                    };
                    Error::new(error.state, format!("{file}: {place}, column {name}: {}", error.message))
                })?);
            }
            self.store(&table, &positions, Batch::new(read, count), heading.rows, &mut writer).await?;
        }
        self.record.notices.extend(heading.notices.iter().map(|notice| format!("{file}: {notice}")));
        self.load_shards_and_keep(writer.finish().await?).await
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

fn decode<'a>(piece: &'a [u8], file: &str) -> Result<Piece<'a>> {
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
        _ => Kind::Text,
    }
}

fn type_of(kind: Kind) -> Type {
    match kind {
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
    }
}

fn column(values: &Values, kind: Kind) -> Option<Column> {
    fn array<T: ArrowPrimitiveType>(values: &Values, nulls: Option<NullBuffer>) -> Option<PrimitiveArray<T>> {
        PrimitiveArray::try_new(ScalarBuffer::from(Buffer::from_slice_ref(values.slots)), nulls).ok()
    }
    let rows = Some(values.present.len()).filter(|rows| rows * kind.width() == values.slots.len())?;
    let nulls = memchr::memchr(0, values.present).map(|_| pack_slice(values.present, |flag| flag != 0).into());
    Some(match kind {
        Kind::Boolean => Column::Bool(BooleanArray::new(pack_slice(values.slots, |flag| flag != 0), nulls)),
        Kind::Integer | Kind::Date => Column::Int32(array(values, nulls)?),
        Kind::Bigint | Kind::Timestamp | Kind::TimestampTz => Column::Int64(array(values, nulls)?),
        Kind::Numeric(..=Kind::NARROW_DIGITS, scale) => Column::Decimal(array(values, nulls)?, scale),
        Kind::Numeric(_, scale) => Column::Numeric(array(values, nulls)?, vec![scale; rows].into()),
        Kind::Real => Column::Float32(array(values, nulls)?),
        Kind::Double => Column::Float64(array(values, nulls)?),
        Kind::Text => {
            let ends = values.slots.as_chunks().0.iter().map(|end| i32::from_le_bytes(*end));
            let offsets =
                Some([0].into_iter().chain(ends).collect::<Vec<_>>()).filter(|offsets| offsets.is_sorted())?;
            let text = Buffer::from_slice_ref(values.text);
            Column::Text(StringArray::try_new(OffsetBuffer::new(offsets.into()), text, nulls).ok()?)
        }
    })
}
