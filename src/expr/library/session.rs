//! The functions that change or consult the session, and those that stand for something in the catalog.

use std::time::Duration;

use super::array::list;
use super::types::*;
use super::{Call, Kernel, Overload, Row, overload};
use crate::bail;
use crate::batch::Column;
use crate::types::{Error, Kind, Result, SqlState, Type, Value};

const UUID: Type = Type::of(Kind::Uuid);

/// A sequence is given as its name and its id.
pub(super) const OVERLOADS: &[Overload] = &[
    overload("NEXTVAL", &[TEXT, INT8], INT8, Kernel::Batch(next_values)).volatile(),
    overload(
        "CURRVAL",
        &[TEXT, INT8],
        INT8,
        Kernel::Int(|row| row.call.environment.sequences()?.current(Some(row.int(1) as u32))),
    )
    .volatile(),
    overload("SETVAL", &[TEXT, INT8, INT8, BOOL], INT8, Kernel::Int(set_value)).volatile(),
    overload("lastval", &[], INT8, Kernel::Int(|row| row.call.environment.sequences()?.current(None))).volatile(),
    overload("set_config", &[TEXT, TEXT, BOOL], TEXT, Kernel::Value(set_config)).volatile(),
    overload("CLUSTER", &[TEXT], TEXT, Kernel::Text(|row, _| ask_cluster(row))).variadic().sees_nulls().volatile(),
    overload("pg_sleep", &[FLOAT8], TEXT, Kernel::Text(|row, _| sleep(row, row.float(0)))).volatile(),
    overload("pg_sleep_for", &[INTERVAL], TEXT, Kernel::Text(|row, _| sleep(row, row.interval(0).key() as f64 / 1e6)))
        .volatile(),
    overload("gen_random_uuid", &[], UUID, UUID_V4).volatile(),
    overload("uuidv4", &[], UUID, UUID_V4).volatile(),
    overload("uuid_generate_v4", &[], UUID, UUID_V4).volatile(),
    overload("uuidv7", &[], UUID, Kernel::Value(|row| uuid(row, 7))).volatile(),
    overload("enum_first", &[ELEMENT], ELEMENT, Kernel::Value(|row| end_of(labels(row)?.next()))).sees_nulls().stable(),
    overload("enum_last", &[ELEMENT], ELEMENT, Kernel::Value(|row| end_of(labels(row)?.next_back())))
        .sees_nulls()
        .stable(),
    overload("enum_range", &[ELEMENT, ELEMENT], ANY_ARRAY, Kernel::Value(enum_range)).optional(1).sees_nulls().stable(),
    overload("DOMAIN", &[ANY, BOOL, TEXT, TEXT], ANY, Kernel::Value(check_domain)).sees_nulls().stable(),
    overload("REFUSED", &[TEXT], ANY, Kernel::Value(|row| bail!(FEATURE_NOT_SUPPORTED, "{}", row.text(0)))).volatile(),
    overload("STATEMENT SEED", &[], FLOAT8, Kernel::Float(|row| Ok(row.call.environment.seed as f64))).stable(),
    overload("SAMPLE", &[INT8, FLOAT4, FLOAT8], BOOL, Kernel::Bool(is_sampled)).sees_nulls().stable(),
    // It only carries a call of a SubPlan through the planner, which neither folds nor ships it.
    overload("SUBPLAN", &[ANY], ANY, Kernel::Value(|_| bail!(INTERNAL_ERROR, "a SubPlan was left unplanned")))
        .variadic()
        .sees_nulls()
        .stable(),
];

const UUID_V4: Kernel = Kernel::Value(|row| uuid(row, 4));

fn next_values(call: &Call) -> Result<Column> {
    Ok(Column::from_ints(call.environment.sequences()?.next(call.row(0).int(1) as u32, call.rows)?, None, INT8))
}

fn set_value(row: &Row) -> Result<i64> {
    row.call.environment.sequences()?.set(row.int(1) as u32, row.int(2), row.bool(3)).map(|()| row.int(2))
}

fn set_config(row: &Row) -> Result<Value> {
    row.call.environment.requests.borrow_mut().settings.push((row.text(0).into(), row.text(1).into(), row.bool(2)));
    Ok(row.value(1))
}

fn ask_cluster(row: &Row) -> Result<()> {
    const MOST_CALLS: usize = 1000;
    let calls = &mut row.call.environment.requests.borrow_mut().cluster_calls;
    if calls.len() >= MOST_CALLS {
        bail!(
            PROGRAM_LIMIT_EXCEEDED,
            "a statement can call functions such as {} at most {MOST_CALLS} times",
            row.text(0)
        );
    }
    calls.push((0..row.count()).map(|at| row.value(at)).collect());
    Ok(())
}

fn sleep(row: &Row, seconds: f64) -> Result<()> {
    const YEAR: Duration = Duration::from_secs(365 * 86_400);
    let sleep = &mut row.call.environment.requests.borrow_mut().sleep;
    *sleep += Duration::try_from_secs_f64(seconds.max(0.0)).unwrap_or(YEAR).min(YEAR);
    Ok(())
}

/// By RFC 9562. Version 7 starts with the time in milliseconds.
fn uuid(row: &Row, version: u64) -> Result<Value> {
    let environment = row.call.environment;
    let (random, low) = (environment.next_random(), environment.next_random() >> 2 | 1 << 63);
    let high = if version == 7 { ((environment.now / 1000) as u64) << 16 | random & 0xFFF } else { random & !0xF000 };
    Value::parse(&format!("{:016x}{low:016x}", high | version << 12), UUID)
}

fn labels(row: &Row) -> Result<impl DoubleEndedIterator<Item = Value>> {
    match row.call.types[0] {
        ty if ty.kind() == Kind::Enum => Ok(ty.enum_values()),
        ty => bail!(UNDEFINED_FUNCTION, "type {ty} is not an enum"),
    }
}

fn end_of(value: Option<Value>) -> Result<Value> {
    value.ok_or_else(|| Error::new(SqlState::OBJECT_NOT_IN_PREREQUISITE_STATE, "the enum contains no values"))
}

fn enum_range(row: &Row) -> Result<Value> {
    let passes = |value: &Value, end: usize, beyond| {
        row.count() == 1 || row.is_null(end) || value.compare(&row.value(end), row.call.types[0]) != beyond
    };
    list(
        labels(row)?
            .filter(|value| passes(value, 0, std::cmp::Ordering::Less) && passes(value, 1, std::cmp::Ordering::Greater))
            .collect(),
        row,
    )
}

/// A value, whether it passes, its domain's name, and that of the check, which is NULL for NOT NULL.
fn check_domain(row: &Row) -> Result<Value> {
    match row.value(3) {
        _ if row.is_null(1) || row.bool(1) => Ok(row.value(0)),
        Value::Text(check) => {
            bail!(CHECK_VIOLATION, "value for domain {} violates check constraint \"{check}\"", row.text(2))
        }
        _ => bail!(NOT_NULL_VIOLATION, "domain {} does not allow null values", row.text(2)),
    }
}

/// Whether TABLESAMPLE takes the row or the block with this number, for a percentage and a seed.
fn is_sampled(row: &Row) -> Result<bool> {
    if row.is_null(2) {
        bail!(INVALID_TABLESAMPLE_REPEAT, "TABLESAMPLE REPEATABLE parameter cannot be null");
    } else if row.is_null(1) || !(0.0..=100.0).contains(&row.float(1)) {
        bail!(INVALID_TABLESAMPLE_ARGUMENT, "sample percentage must be between 0 and 100");
    }
    let seed = crate::model::Random(row.float(2).to_bits()).draw();
    let drawn = crate::model::Random(seed ^ crate::model::Random(row.int(0) as u64).draw()).draw();
    Ok(((drawn >> 11) as f64) < row.float(1) / 100.0 * (1u64 << 53) as f64)
}
