//! Writes results as standard Arrow streams, for other tools.

use arrow_array::PrimitiveArray;
use arrow_buffer::NullBuffer;
use arrow_ipc as ipc;
use flatbuffers::{FlatBufferBuilder, UnionWIPOffset, WIPOffset};

use super::encode::{Body, write_header};
use crate::batch::{Batch, Column, ColumnBuilder, TextBuilder};
use crate::types::{Array, Error, Formats, Kind, MICROS_PER_DAY, Result, Type, bytea, datetime};

/// The marker that ends an Arrow stream.
pub const END_OF_STREAM: [u8; 8] = [0xff, 0xff, 0xff, 0xff, 0, 0, 0, 0];

/// A complete Arrow IPC stream in the standard types that other tools read.
///
/// What has no such type is written as text: an interval, say, or a `numeric` without a declared scale.
pub fn export(fields: &[(String, Type)], batch: &Batch) -> Result<Vec<u8>> {
    let columns: Vec<Exported> = batch
        .columns
        .iter()
        .zip(fields)
        .map(|(column, field)| Exported::new(column, field.1))
        .collect::<Result<_>>()?;
    let mut out = Vec::new();
    write_schema(fields, &mut out);
    let mut body = Body::new(batch);
    columns.iter().for_each(|column| column.add_to(&mut body));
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

/// A column as Arrow lays it out. The offsets say where each row's bytes or elements start, and where the last end.
enum Exported {
    Plain(Column),
    Binary(Vec<i32>, Option<NullBuffer>, Vec<u8>),
    List(Vec<i32>, Option<NullBuffer>, Box<Exported>),
}

impl Exported {
    fn new(column: &Column, ty: Type) -> Result<Exported> {
        let (mut offsets, nulls, values) =
            (vec![0], column.nulls().cloned(), (0..column.len()).map(|row| column.value(row)));
        if let Some(element) = ty.element() {
            let (mut elements, mut count) = (ColumnBuilder::new(element), 0);
            for value in values {
                let array = if value.is_null() { Array::default() } else { Array::load(&value, ty)? };
                if array.dimensions.len() > 1 {
                    return Err(Error::unsupported("an array of several dimensions in Arrow's format")
                        .with_hint("Cast the column to text."));
                }
                array.elements.iter().for_each(|element| elements.push(element));
                count += array.elements.len() as i32;
                offsets.push(count);
            }
            return Ok(Exported::List(offsets, nulls, Exported::new(&elements.finish()?, element)?.into()));
        }
        if ty.kind() != Kind::Bytea {
            return standard(column, ty).map(Exported::Plain);
        }
        let mut bytes = Vec::new();
        for value in values {
            bytes.extend(bytea::load(if value.is_null() { "" } else { value.text() }));
            offsets.push(bytes.len() as i32);
        }
        Ok(Exported::Binary(offsets, nulls, bytes))
    }

    fn add_to<'a>(&'a self, body: &mut Body<'a>) {
        match self {
            Exported::Plain(column) => body.add_digits_only(column),
            Exported::Binary(offsets, nulls, bytes) => body.add_ranges(offsets, nulls.as_ref(), Some(bytes)),
            Exported::List(offsets, nulls, elements) => {
                body.add_ranges(offsets, nulls.as_ref(), None);
                elements.add_to(body);
            }
        }
    }
}

fn standard(column: &Column, ty: Type) -> Result<Column> {
    let (rows, nulls) = (column.len(), column.nulls().cloned());
    if let Some((_, scale)) = decimal(ty) {
        if (0..rows).any(|row| !column.is_null(row) && column.numeric(row).is_nan()) {
            return Err(Error::unsupported("NaN as a decimal in Arrow's format")
                .with_hint("Cast the column to text or to double precision."));
        }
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
    if ty.kind() == Kind::Time && (0..rows).any(|row| !column.is_null(row) && column.int(row) == MICROS_PER_DAY) {
        return Err(Error::unsupported("the time 24:00:00 in Arrow's format").with_hint("Cast the column to text."));
    }
    if ty.is_datetime() || !matches!(ty, Type::Numeric(_) | Type::Interval | Type::Other(..)) {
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
    let written: Vec<_> = fields.iter().map(|(name, ty)| write_field(builder, name, *ty)).collect();
    let arguments = ipc::SchemaArgs { fields: Some(builder.create_vector(&written)), ..Default::default() };
    let schema = ipc::Schema::create(builder, &arguments).as_union_value();
    write_header(builder, ipc::MessageHeader::Schema, schema, 0, out);
}

fn write_field<'a>(builder: &mut FlatBufferBuilder<'a>, name: &str, ty: Type) -> WIPOffset<ipc::Field<'a>> {
    let element = ty.element().map(|element| write_field(builder, "item", element));
    let (type_type, details) = write_type(builder, ty);
    let arguments = ipc::FieldArgs {
        name: Some(builder.create_string(name)),
        nullable: true,
        type_type,
        type_: Some(details),
        children: Some(builder.create_vector(element.as_slice())),
        ..Default::default()
    };
    ipc::Field::create(builder, &arguments)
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
        Type::Other(Kind::Time, _) => {
            described!(Time, ipc::TimeArgs { unit: ipc::TimeUnit::MICROSECOND, bitWidth: 64 })
        }
        Type::Other(Kind::Bytea, _) => described!(Binary, ipc::BinaryArgs {}),
        Type::Array(..) => described!(List, ipc::ListArgs {}),
        _ => described!(Utf8, ipc::Utf8Args {}),
    }
}
