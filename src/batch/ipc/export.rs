//! Writes results as standard Arrow streams, for other tools.

use arrow_array::PrimitiveArray;
use arrow_ipc as ipc;
use flatbuffers::{FlatBufferBuilder, UnionWIPOffset, WIPOffset};

use super::encode::{Body, write_header};
use crate::batch::{Batch, Column, TextBuilder};
use crate::types::{Error, Formats, Result, Type, datetime};

/// The marker that ends an Arrow stream.
pub const END_OF_STREAM: [u8; 8] = [0xff, 0xff, 0xff, 0xff, 0, 0, 0, 0];

/// A complete Arrow IPC stream in the standard types that other tools read.
///
/// What has no such type is written as text: an interval, an array, or a `numeric` without a declared scale.
pub fn export(fields: &[(String, Type)], batch: &Batch) -> Result<Vec<u8>> {
    let columns: Vec<Column> =
        batch.columns.iter().zip(fields).map(|(column, field)| standard(column, field.1)).collect::<Result<_>>()?;
    let mut out = Vec::new();
    write_schema(fields, &mut out);
    let mut body = Body::new(batch);
    columns.iter().for_each(|column| body.add_digits_only(column));
    body.write(&mut out);
    out.extend_from_slice(&END_OF_STREAM);
    Ok(out)
}

/// The schema's message and the rows', of what [`export`] wrote.
pub fn split_export(stream: &[u8]) -> (&[u8], &[u8]) {
    let metadata = u32::from_le_bytes(stream.as_chunks().0[1]) as usize;
    stream[..stream.len() - END_OF_STREAM.len()].split_at(8 + metadata)
}

/// The precision and scale of a type that Arrow's 128-bit decimal can hold.
fn decimal(ty: Type) -> Option<(u8, u8)> {
    if let Type::Numeric(Some((precision @ ..=38, scale))) = ty { Some((precision, scale)) } else { None }
}

fn standard(column: &Column, ty: Type) -> Result<Column> {
    let (rows, nulls) = (column.len(), column.nulls().cloned());
    if let Some((_, scale)) = decimal(ty) {
        let digits = (0..rows).map(|row| column.numeric(row).digits_at(scale).unwrap_or(0)).collect();
        return Ok(Column::Numeric(PrimitiveArray::new(digits, nulls), vec![scale; rows].into()));
    }
    let is_infinite = |row: usize| match ty {
        _ if column.is_null(row) => false,
        Type::Date => !datetime::is_finite_date(column.int(row) as i32),
        _ => !datetime::is_finite(column.int(row)),
    };
    if ty.is_datetime() && (0..rows).any(is_infinite) {
        return Err(Error::unsupported("an infinite date or timestamp in Arrow's format")
            .with_hint("Cast the column to text, or leave those rows out with isfinite()."));
    }
    if !matches!(ty, Type::Numeric(_) | Type::Interval | Type::Other(..) | Type::Array(..)) {
        return Ok(column.clone());
    }
    let mut text = TextBuilder::with_capacity(rows);
    for row in 0..rows {
        text.push_with(|out| {
            column.write_text(row, ty, &Formats::default(), out);
            Ok(())
        })?;
    }
    Ok(Column::Text(text.finish(nulls)))
}

fn write_schema(fields: &[(String, Type)], out: &mut Vec<u8>) {
    let builder = &mut FlatBufferBuilder::new();
    let mut written = Vec::new();
    for (name, ty) in fields {
        let (type_type, details) = write_type(builder, *ty);
        let arguments = ipc::FieldArgs {
            name: Some(builder.create_string(name)),
            nullable: true,
            type_type,
            type_: Some(details),
            children: Some(builder.create_vector::<WIPOffset<ipc::Field>>(&[])),
            ..Default::default()
        };
        written.push(ipc::Field::create(builder, &arguments));
    }
    let arguments = ipc::SchemaArgs { fields: Some(builder.create_vector(&written)), ..Default::default() };
    let schema = ipc::Schema::create(builder, &arguments).as_union_value();
    write_header(builder, ipc::MessageHeader::Schema, schema, 0, out);
}

fn write_type(builder: &mut FlatBufferBuilder<'_>, ty: Type) -> (ipc::Type, WIPOffset<UnionWIPOffset>) {
    macro_rules! described {
        ($kind:ident, $arguments:expr) => {
            (ipc::Type::$kind, ipc::$kind::create(builder, &$arguments).as_union_value())
        };
    }
    if let Some((precision, scale)) = decimal(ty) {
        return described!(
            Decimal,
            ipc::DecimalArgs { precision: precision.into(), scale: scale.into(), bitWidth: 128 }
        );
    }
    match ty {
        Type::Bool => described!(Bool, ipc::BoolArgs {}),
        Type::Int2 => described!(Int, ipc::IntArgs { bitWidth: 16, is_signed: true }),
        Type::Int4 => described!(Int, ipc::IntArgs { bitWidth: 32, is_signed: true }),
        Type::Int8 => described!(Int, ipc::IntArgs { bitWidth: 64, is_signed: true }),
        Type::Float4 => described!(FloatingPoint, ipc::FloatingPointArgs { precision: ipc::Precision::SINGLE }),
        Type::Float8 => described!(FloatingPoint, ipc::FloatingPointArgs { precision: ipc::Precision::DOUBLE }),
        Type::Date => described!(Date, ipc::DateArgs { unit: ipc::DateUnit::DAY }),
        Type::Timestamp | Type::TimestampTz => {
            let timezone = (ty == Type::TimestampTz).then(|| builder.create_string("UTC"));
            described!(Timestamp, ipc::TimestampArgs { unit: ipc::TimeUnit::MICROSECOND, timezone })
        }
        _ => described!(Utf8, ipc::Utf8Args {}),
    }
}
