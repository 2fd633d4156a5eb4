//! Every way of moving rows must keep their values, in every form of column.

use arrow_buffer::Buffer;

use super::*;
use crate::types::{Kind, SqlState, Value};

const SAMPLES: [(Type, [&str; 3]); 10] = [
    (Type::Bool, ["t", "f", "f"]),
    (Type::Int2, ["1", "-2", "32767"]),
    (Type::Date, ["2024-02-29", "infinity", "0001-01-01"]),
    (Type::Int8, ["1", "-2", "9223372036854775807"]),
    (Type::Float4, ["0.1", "NaN", "-0"]),
    (Type::Float8, ["0.1", "NaN", "-0"]),
    (Type::Numeric(Some((8, 2))), ["1", "-2.5", "0"]),
    (Type::Numeric(None), ["1", "1.00", "123456789012345678901234567890.5"]),
    (Type::Text, ["", "é", "a value that is longer than two blocks of bytes"]),
    (Type::Interval, ["1 mon", "-3 days", "00:00:00.000001"]),
];

/// Each fourth row is NULL.
fn sample(rows: usize) -> Batch {
    let column = |&(ty, texts): &(Type, [&str; 3])| {
        let value = |row: usize| texts.get(row % 4).map_or(Value::Null, |text| Value::parse(text, ty).unwrap());
        Column::from_values(&(0..rows).map(value).collect::<Vec<_>>(), ty)
    };
    Batch::new(SAMPLES.iter().map(column).collect(), rows)
}

fn values(batch: &Batch) -> Vec<Vec<Value>> {
    (0..batch.rows).map(|row| batch.columns.iter().map(|column| column.value(row)).collect()).collect()
}

fn encoded(batch: &Batch) -> Vec<u8> {
    let mut bytes = Vec::new();
    ipc::encode(batch, &mut bytes);
    bytes
}

#[test]
fn slices_are_taken_filtered_and_joined() {
    let all = values(&sample(200));
    let slice = sample(200).slice(3, 150);
    let nulls = vec![Value::Null; SAMPLES.len()];
    assert_eq!(
        values(&slice.try_take(&[149, NO_ROW, 2, 2]).unwrap()),
        [&all[152], &nulls, &all[5], &all[5]].map(Vec::clone)
    );
    assert_eq!(
        values(&slice.filter(&pack_bits(150, |row| !(5..60).contains(&row)))),
        [&all[3..8], &all[63..153]].concat()
    );
    let joined = Batch::concat(&[slice.slice(0, 1), sample(0), sample(1), slice]).unwrap();
    assert_eq!(values(&joined), [&all[3..4], &all[..1], &all[3..153]].concat());
}

#[test]
fn too_much_text_is_an_error() {
    let error = Column::try_repeat(&Value::Text("x".repeat(1 << 20)), Type::Text, BATCH_ROWS).unwrap_err();
    assert_eq!(error.state, SqlState::PROGRAM_LIMIT_EXCEEDED);
}

#[test]
fn a_message_holds_only_the_visible_rows_and_reads_at_any_alignment() {
    for (start, rows) in [(0, 0), (5, 1), (3, 64), (67, 130)] {
        let slice = sample(5000).slice(start, rows);
        let bytes = encoded(&slice);
        assert!((bytes.len() as u64) < slice.bytes() + 1200 && bytes.len().is_multiple_of(16));
        for shift in [0, 1, 8] {
            let shifted = Buffer::from([&vec![0; shift], &bytes[..]].concat()).slice(shift);
            assert_eq!(values(&ipc::decode(shifted).unwrap()), values(&slice));
        }
    }
    assert_eq!(ipc::decode(encoded(&Batch::new(Vec::new(), 7)).into()).unwrap().rows, 7);
}

#[test]
fn a_damaged_message_is_refused_or_safe_to_read() {
    let bytes = encoded(&sample(9));
    for position in 0..bytes.len() {
        for damage in [0x01, 0x80, 0xFF] {
            let mut damaged = bytes.clone();
            damaged[position] ^= damage;
            match ipc::decode(damaged.into()) {
                Ok(batch) => assert_eq!(values(&batch).len(), 9),
                Err(error) => assert_eq!(error.state, SqlState::PROTOCOL_VIOLATION),
            }
        }
        assert!(ipc::decode(bytes[..position].into()).is_err());
    }
}

#[test]
fn arrow_reads_an_export() {
    use arrow_array::cast::AsArray;
    use arrow_array::types::{Date32Type, Decimal128Type};

    let fields: Vec<(String, Type)> = SAMPLES.iter().map(|(ty, _)| (ty.to_string(), *ty)).collect();
    let mut batch = sample(9).slice(4, 4);
    assert_eq!(ipc::export(&fields, &batch).unwrap_err().state, SqlState::FEATURE_NOT_SUPPORTED, "an infinite date");
    batch.columns[2] = batch.columns[2].take(&[0, 0, 2, 3]);
    let stream = ipc::export(&fields, &batch).unwrap();
    let read = arrow_ipc::reader::StreamReader::try_new(&stream[..], None).unwrap().next().unwrap().unwrap();
    assert_eq!(read["date"].as_primitive::<Date32Type>().value(0), 19_782);
    assert_eq!(read["numeric(8,2)"].as_primitive::<Decimal128Type>().value_as_string(1), "-2.50");
    assert_eq!(read["numeric"].as_string::<i32>().value(1), "1.00");
    assert_eq!(read["interval"].as_string::<i32>().value(1), "-3 days");
    assert!(read.columns().iter().all(|column| column.null_count() == 1 && column.is_null(3)));
}

#[test]
fn arrow_reads_times_bytes_and_lists() {
    use arrow_array::cast::AsArray;
    use arrow_array::types::Time64MicrosecondType;

    let export = |ty: Type, text: &str| {
        let column = Column::from_values(&[Value::Null, Value::parse(text, ty).unwrap()], ty);
        let stream = ipc::export(&[("x".into(), ty)], &Batch::new(vec![column], 2)).map_err(|error| error.state)?;
        let read = arrow_ipc::reader::StreamReader::try_new(&stream[..], None).unwrap().next().unwrap().unwrap();
        assert!(read["x"].is_null(0));
        Ok::<_, SqlState>(read["x"].clone())
    };
    let (time, bytes) = (Type::of(Kind::Time), Type::of(Kind::Bytea));
    assert_eq!(export(time, "00:00:01.5").unwrap().as_primitive::<Time64MicrosecondType>().value(1), 1_500_000);
    assert_eq!(export(bytes, "\\x00ff").unwrap().as_binary::<i32>().value(1), [0, 255]);
    let list = export(Type::Text.array(), "{a,NULL,bc}").unwrap().as_list::<i32>().value(1);
    assert_eq!(list.as_string::<i32>().iter().collect::<Vec<_>>(), [Some("a"), None, Some("bc")]);
    for (ty, text) in [(Type::Int4.array(), "{{1},{2}}"), (Type::Numeric(Some((5, 2))), "NaN"), (time, "24:00")] {
        assert_eq!(export(ty, text).unwrap_err(), SqlState::FEATURE_NOT_SUPPORTED, "{text}");
    }
}

#[test]
fn long_numerics_travel_beside_short_ones() {
    let ty = Type::Numeric(None);
    let values = ["1.50", "-1e60", "NaN", "-Infinity", "1e-300"].map(|text| Value::parse(text, ty).unwrap());
    let column =
        Column::concat(&[Column::from_values(&values[..1], ty), Column::from_values(&values[1..], ty)]).unwrap();
    let mut message = Vec::new();
    ipc::encode(&Batch::new(vec![column.take(&[4, 3, 2, 1, 0])], 5), &mut message);
    let read = ipc::decode(message.clone().into()).unwrap();
    assert!((0..5).rev().map(|row| read.columns[0].value(row)).eq(values.clone()));
    assert_eq!(postcard::from_bytes::<[Value; 5]>(&postcard::to_stdvec(&values).unwrap()).unwrap(), values);
    let at = message.windows(3).position(|bytes| bytes == b"NaN").unwrap();
    message[at] = b'x';
    assert!(ipc::decode(message.into()).is_err());
}
