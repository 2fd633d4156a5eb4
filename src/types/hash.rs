//! The hash by which PostgreSQL assigns a row to a hash partition: Bob Jenkins's lookup3, seeded.

use super::{MICROS_PER_DAY, Numeric, Type, Value, datetime};

pub(super) const PARTITION_SEED: u64 = 0x7A5B_2236_7996_DCFD;
/// PostgreSQL counts days from 2000-01-01.
const DAYS_FROM_1970_TO_2000: i64 = 10_957;

/// The hash of a partition key. Its remainder by a partition's modulus says whether the row belongs there.
pub fn partition_hash(key: &[Value], types: &[Type]) -> u64 {
    key.iter().zip(types).filter_map(|(value, ty)| value.hash(*ty)).fold(0, |row, hash| {
        row ^ hash.wrapping_add(0x49A0_F4DD_15E5_A8E3).wrapping_add(row << 54).wrapping_add(row >> 7)
    })
}

/// The hash of a number, a time or text.
pub fn as_stored(value: &Value, ty: Type) -> u64 {
    match *value {
        Value::Null => 0,
        Value::Bool(value) => hash_integer(value.into()),
        Value::Int(value) => hash_integer(match ty {
            Type::Date if datetime::is_finite_date(value as i32) => value - DAYS_FROM_1970_TO_2000,
            Type::Timestamp | Type::TimestampTz if datetime::is_finite(value) => {
                value - DAYS_FROM_1970_TO_2000 * MICROS_PER_DAY
            }
            _ => value,
        }),
        Value::Float(0.0) => PARTITION_SEED,
        Value::Float(value) => of_bytes(&if value.is_nan() { 0x7FF8 << 48 } else { value.to_bits() }.to_le_bytes()),
        Value::Numeric(ref value) => hash_numeric(value),
        Value::Text(ref value) => of_bytes(ty.storage().compared(value).as_bytes()),
        Value::Interval(value) => hash_integer(value.key() as i64),
    }
}

fn hash_integer(value: i64) -> u64 {
    of_bytes(&folded(value))
}

/// Folds the halves so that a number hashes alike in every width.
pub fn folded(value: i64) -> [u8; 4] {
    let high = (value >> 32) as u32;
    (value as u32 ^ if value < 0 { !high } else { high }).to_le_bytes()
}

/// Hashes the digits in base 10,000, without the zeros at either end, and ignores the sign.
fn hash_numeric(value: &Numeric) -> u64 {
    if !value.is_finite() || value.signum() == 0 {
        return PARTITION_SEED - u64::from(value.is_finite());
    }
    let (exponent, mut buffer, long) = (value.exponent(), itoa::Buffer::new(), &mut String::new());
    let digits = match value.short() {
        Some((digits, _)) => buffer.format(digits.unsigned_abs()).trim_end_matches('0'),
        None => {
            *long = value.significant_digits();
            long
        }
    };
    let (mut bytes, mut group) = (Vec::new(), 0);
    for (position, digit) in (0..).zip(digits.bytes()) {
        let place = (exponent - position).rem_euclid(4);
        group += u16::from(digit - b'0') * [1, 10, 100, 1000][place as usize];
        if place == 0 || position + 1 == digits.len() as i32 {
            bytes.extend(std::mem::take(&mut group).to_le_bytes());
        }
    }
    of_bytes(&bytes) ^ i64::from(exponent.div_euclid(4)) as u64
}

pub fn of_bytes(bytes: &[u8]) -> u64 {
    with_seed(bytes, PARTITION_SEED)
}

/// The lower half, with the seed 0, is what `hashtext` gives.
pub fn with_seed(bytes: &[u8], seed: u64) -> u64 {
    let mut state = [0x9E37_79B9u32.wrapping_add(bytes.len() as u32).wrapping_add(3_923_095); 3];
    if seed != 0 {
        absorb(&mut state, [(seed >> 32) as u32, seed as u32, 0]);
        mix(&mut state);
    }
    let (blocks, tail) = bytes.as_chunks::<12>();
    for block in blocks {
        absorb(&mut state, words(block));
        mix(&mut state);
    }
    let mut last = [0; 12];
    last[..tail.len()].copy_from_slice(tail);
    let [a, b, c] = words(&last);
    absorb(&mut state, [a, b, c << 8]);
    for (step, rotation) in [14, 11, 25, 16, 4, 14, 24].into_iter().enumerate() {
        let (target, source) = ((step + 2) % 3, state[(step + 1) % 3]);
        state[target] = (state[target] ^ source).wrapping_sub(source.rotate_left(rotation));
    }
    u64::from(state[1]) << 32 | u64::from(state[2])
}

fn words(block: &[u8; 12]) -> [u32; 3] {
    std::array::from_fn(|word| u32::from_le_bytes(block.as_chunks().0[word]))
}

fn absorb(state: &mut [u32; 3], words: [u32; 3]) {
    *state = std::array::from_fn(|word| state[word].wrapping_add(words[word]));
}

fn mix(state: &mut [u32; 3]) {
    for (step, rotation) in [4, 6, 8, 16, 19, 4].into_iter().enumerate() {
        let (target, next, source) = (step % 3, (step + 1) % 3, (step + 2) % 3);
        state[target] = state[target].wrapping_sub(state[source]) ^ state[source].rotate_left(rotation);
        state[source] = state[source].wrapping_add(state[next]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The remainders are PostgreSQL's, from `satisfies_hash_partition`, for a key of the value and the integer 1.
    #[test]
    fn every_type_hashes_as_in_postgresql() {
        let cases = [
            ("t", Type::Bool, 6537),
            ("-7", Type::Int2, 6374),
            ("123456", Type::Int4, 5571),
            ("-5000000000", Type::Int8, 22),
            ("0.1", Type::Float4, 6349),
            ("-0", Type::Float8, 3315),
            ("NaN", Type::Float8, 3114),
            ("0.00", Type::Numeric(None), 9312),
            ("-12345.67800", Type::Numeric(None), 1329),
            ("0.00001", Type::Numeric(None), 5326),
            ("300000000", Type::Numeric(None), 8392),
            ("", Type::Text, 8940),
            ("twelve bytes", Type::Text, 3439),
            ("twenty-three bytes é!!", Type::Text, 3409),
            ("ab  ", Type::Char(None), 3822),
            ("1999-06-15", Type::Date, 521),
            ("2024-02-29 12:00:00.5", Type::Timestamp, 2110),
            ("1 mon -3 days 2:00", Type::Interval, 8535),
        ];
        for (text, ty, remainder) in cases {
            let key = [Value::parse(text, ty).unwrap(), Value::Int(1)];
            assert_eq!(partition_hash(&key, &[ty, Type::Int4]) % 10_007, remainder, "{text:?} as {ty}");
        }
    }
}
