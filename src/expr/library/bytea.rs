//! Functions of `bytea`, and the encodings and digests that lead to and from it.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use sha2::{Digest, Sha224, Sha256, Sha384, Sha512};

use super::Kernel::{self, Batch, Int, Text};
use super::text::append;
use super::types::*;
use super::{Call, Overload, Row, named, overload};
use crate::bail;
use crate::batch::Column;
use crate::types::bytea::{from_escapes, from_hex, load, push_hex, store};
use crate::types::{Error, Result, Type, Value};

pub(super) const OVERLOADS: &[Overload] = &[
    overload("||", &[BYTEA, BYTEA], BYTEA, Text(|row, out| append(out, &[row.text(0), &row.text(1)[2..]]))),
    overload("length", &[BYTEA], INT4, LENGTH),
    overload("octet_length", &[BYTEA], INT4, LENGTH),
    overload("bit_length", &[BYTEA], INT4, Int(|row| Ok(row.text(0).len() as i64 * 4 - 8))),
    overload(
        "bit_count",
        &[BYTEA],
        INT8,
        Int(|row| Ok(bytes(row).iter().map(|byte| i64::from(byte.count_ones())).sum())),
    ),
    overload("substr", &[BYTEA, INT4, INT4], BYTEA, Batch(|call| as_text(call, "substr"))).optional(1),
    overload("substring", &[BYTEA, INT4, INT4], BYTEA, Batch(|call| as_text(call, "substr"))).optional(1),
    overload("overlay", &[BYTEA, BYTEA, INT4, INT4], BYTEA, Batch(|call| as_text(call, "overlay"))).optional(1),
    overload("position", &[BYTEA, BYTEA], INT4, Batch(|call| as_text(call, "position"))),
    overload("btrim", &[BYTEA, BYTEA], BYTEA, Batch(|call| as_text(call, "btrim"))),
    overload("ltrim", &[BYTEA, BYTEA], BYTEA, Batch(|call| as_text(call, "ltrim"))),
    overload("rtrim", &[BYTEA, BYTEA], BYTEA, Batch(|call| as_text(call, "rtrim"))),
    overload("reverse", &[BYTEA], BYTEA, Batch(|call| as_text(call, "reverse"))),
    overload("~~", &[BYTEA, BYTEA], BOOL, Batch(|call| as_text(call, "~~"))),
    overload("!~~", &[BYTEA, BYTEA], BOOL, Batch(|call| as_text(call, "!~~"))),
    overload("like_escape", &[BYTEA, BYTEA], BYTEA, Batch(|call| as_text(call, "like_escape"))),
    overload("get_byte", &[BYTEA, INT4], INT4, Int(|row| get(row, 8))),
    overload("get_bit", &[BYTEA, INT8], INT4, Int(|row| get(row, 1))),
    overload("set_byte", &[BYTEA, INT4, INT4], BYTEA, Kernel::Value(|row| set(row, 8))),
    overload("set_bit", &[BYTEA, INT8, INT4], BYTEA, Kernel::Value(|row| set(row, 1))),
    overload("encode", &[BYTEA, TEXT], TEXT, Text(encode)),
    overload("decode", &[TEXT, TEXT], BYTEA, Kernel::Value(decode)),
    overload("convert_to", &[TEXT, TEXT], BYTEA, Kernel::Value(convert_to)).stable(),
    overload("convert_from", &[BYTEA, TEXT], TEXT, Kernel::Value(convert_from)).stable(),
    overload("md5", &[BYTEA], TEXT, Text(|row, out| md5(&bytes(row), out))),
    overload("sha224", &[BYTEA], BYTEA, Kernel::Value(|row| Ok(store(&Sha224::digest(bytes(row)))))),
    overload("sha256", &[BYTEA], BYTEA, Kernel::Value(|row| Ok(store(&Sha256::digest(bytes(row)))))),
    overload("sha384", &[BYTEA], BYTEA, Kernel::Value(|row| Ok(store(&Sha384::digest(bytes(row)))))),
    overload("sha512", &[BYTEA], BYTEA, Kernel::Value(|row| Ok(store(&Sha512::digest(bytes(row)))))),
    overload("crc32", &[BYTEA], INT8, Int(|row| Ok(crc(&bytes(row), 0xEDB8_8320)))),
    overload("crc32c", &[BYTEA], INT8, Int(|row| Ok(crc(&bytes(row), 0x82F6_3B78)))),
    overload("float4send", &[FLOAT4], BYTEA, Kernel::Value(|row| Ok(store(&(row.float(0) as f32).to_be_bytes())))),
    overload("float8send", &[FLOAT8], BYTEA, Kernel::Value(|row| Ok(store(&row.float(0).to_be_bytes())))),
];

const LENGTH: Kernel = Int(|row| Ok(row.text(0).len() as i64 / 2 - 1));
const BASE64: GeneralPurpose =
    GeneralPurpose::new(&base64::alphabet::STANDARD, GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true));

fn bytes(row: &Row) -> Vec<u8> {
    load(row.text(0))
}

/// Runs the function of text that has this name, with a character standing for each byte.
fn as_text(call: &Call, name: &str) -> Result<Column> {
    let each = |column: &Column, ty, convert: fn(&str) -> Value| {
        let convert = |row| if column.is_null(row) { Value::Null } else { convert(column.value(row).text()) };
        Column::from_values(&(0..column.len()).map(convert).collect::<Vec<_>>(), ty)
    };
    let replaced = |ty: &Type| if *ty == BYTEA { TEXT } else { *ty };
    let mut arguments = call.arguments.to_vec();
    for (column, _) in arguments.iter_mut().zip(call.types).filter(|(_, ty)| **ty == BYTEA) {
        *column =
            Cow::Owned(each(column, TEXT, |stored| Value::Text(load(stored).into_iter().map(char::from).collect())));
    }
    let types: Vec<_> = call.types.iter().map(replaced).collect();
    let function = named(name).find(|function| function.overload().parameters[0] == TEXT).expect("text has it too");
    let result = Call::new(&arguments, &types, replaced(&call.result), call.environment).run(function.overload())?;
    let to_bytes = |text: &str| store(&text.chars().map(|c| c as u8).collect::<Vec<_>>());
    Ok(if call.result == BYTEA { each(&result, BYTEA, to_bytes) } else { result })
}

/// The byte that holds a field of so many bits, the field's shift within it, and its mask.
fn locate(bytes: &[u8], index: i64, bits: i64) -> Result<(usize, i64, u8)> {
    let count = bytes.len() as i64 * 8 / bits;
    if !(0..count).contains(&index) {
        bail!(ARRAY_SUBSCRIPT_ERROR, "index {index} out of valid range, 0..{}", count - 1);
    }
    Ok(((index * bits / 8) as usize, index * bits % 8, u8::MAX >> (8 - bits)))
}

fn get(row: &Row, bits: i64) -> Result<i64> {
    let bytes = bytes(row);
    locate(&bytes, row.int(1), bits).map(|(at, shift, mask)| (bytes[at] >> shift & mask).into())
}

fn set(row: &Row, bits: i64) -> Result<Value> {
    let mut bytes = bytes(row);
    let (at, shift, mask) = locate(&bytes, row.int(1), bits)?;
    if bits == 1 && !matches!(row.int(2), 0 | 1) {
        bail!(INVALID_PARAMETER_VALUE, "new bit must be 0 or 1");
    }
    bytes[at] = bytes[at] & !(mask << shift) | (row.int(2) as u8) << shift;
    Ok(store(&bytes))
}

fn encode(row: &Row, out: &mut String) -> Result<()> {
    match &*row.text(1).to_ascii_lowercase() {
        "hex" => append(out, &[&row.text(0)[2..]]),
        // Each full line has 76 characters.
        "base64" => bytes(row)
            .chunks(57)
            .try_for_each(|line| append(out, &[&BASE64.encode(line), if line.len() == 57 { "\n" } else { "" }])),
        "escape" => bytes(row).into_iter().try_for_each(|byte| match byte {
            0 | 128.. => append(out, &[&format!("\\{byte:03o}")]),
            b'\\' => append(out, &["\\\\"]),
            _ => append(out, &[char::from(byte).encode_utf8(&mut [0])]),
        }),
        _ => bail!(INVALID_PARAMETER_VALUE, "unrecognized encoding: \"{}\"", row.text(1)),
    }
}

fn decode(row: &Row) -> Result<Value> {
    Ok(store(&match &*row.text(1).to_ascii_lowercase() {
        "hex" => from_hex(row.text(0))?,
        "escape" => from_escapes(row.text(0))?,
        "base64" => match BASE64.decode(row.text(0).replace([' ', '\t', '\n', '\r'], "")) {
            Ok(bytes) => bytes,
            Err(_) => bail!(INVALID_PARAMETER_VALUE, "invalid base64 sequence"),
        },
        _ => bail!(INVALID_PARAMETER_VALUE, "unrecognized encoding: \"{}\"", row.text(1)),
    }))
}

fn expect_utf8(encoding: &str) -> Result<()> {
    match &*encoding.to_ascii_lowercase().replace(['-', '_'], "") {
        "utf8" | "unicode" => Ok(()),
        _ => Err(Error::unsupported(format_args!("the encoding \"{encoding}\""))),
    }
}

fn convert_to(row: &Row) -> Result<Value> {
    expect_utf8(row.text(1)).map(|()| store(row.text(0).as_bytes()))
}

fn convert_from(row: &Row) -> Result<Value> {
    expect_utf8(row.text(1))?;
    match String::from_utf8(bytes(row)) {
        Ok(text) if !text.contains('\0') => Ok(Value::Text(text)),
        _ => bail!(CHARACTER_NOT_IN_REPERTOIRE, "invalid byte sequence for encoding \"UTF8\""),
    }
}

pub(super) fn md5(bytes: &[u8], out: &mut String) -> Result<()> {
    push_hex(&md5::compute(bytes).0, out);
    Ok(())
}

/// A cyclic redundancy check, a bit at a time: tables would add more to the download than they are worth.
fn crc(bytes: &[u8], polynomial: u32) -> i64 {
    let shift = |crc: u32, _| (crc >> 1) ^ ((crc & 1) * polynomial);
    (!bytes.iter().fold(!0, |crc, byte| (0..8).fold(crc ^ u32::from(*byte), shift))).into()
}
