//! The type `interval`: its fields and precision, and its output, which is in PostgreSQL's own style.

use super::{Category, Definition, INTERVAL_FIELDS, Interval, Result, Storage, Type, Unit, Value, datetime, integer};

pub const INTERVAL: Definition = Definition {
    name: "interval",
    category: Category::Interval,
    storage: Storage::Interval,
    width: Some(16),
    check_parameters: |kind, parameters| datetime::check_precision(kind, &parameters[..1]),
    input: |text, ty, _| fit(Value::Interval(Interval::read(text, fields(ty))?), ty),
    output: |value, _, _, out| value.interval().write(out),
    fit,
    ..Definition::PLAIN
};

/// The `day` and the `second` of `interval day to second`.
fn fields(ty: Type) -> Option<(Unit, Unit)> {
    let code = *ty.parameters().get().get(1)? as usize;
    let [first, last] = [code / 8, code % 8].map(|place| Unit::named(INTERVAL_FIELDS.get(place)?));
    first.zip(last)
}

/// Drops whatever is smaller than the last field, and rounds the seconds.
fn fit(value: Value, ty: Type) -> Result<Value> {
    let interval = value.interval();
    if !interval.is_finite() {
        return Ok(value);
    }
    let Interval { months, days, micros } = fields(ty)
        .filter(|fields| fields.1 != Unit::Second)
        .and_then(|fields| interval.truncate(fields.1))
        .unwrap_or(interval);
    Interval::checked(months.into(), days.into(), datetime::round_to_precision(micros.into(), ty)).map(Value::Interval)
}

impl Interval {
    pub fn write(self, out: &mut String) {
        if !self.is_finite() {
            return datetime::write_infinity(self.months < 0, out);
        }
        let start = out.len();
        let mut after_negative = false;
        let mut begin_part = |negative: bool, out: &mut String| {
            if out.len() > start {
                out.push(' ');
            }
            if negative || after_negative {
                out.push(if negative { '-' } else { '+' });
            }
            after_negative = negative;
        };
        for (count, unit) in [(self.months / 12, " year"), (self.months % 12, " mon"), (self.days, " day")] {
            if count != 0 {
                begin_part(count < 0, out);
                integer::write(count.unsigned_abs().into(), out);
                out.push_str(unit);
                out.push_str(if count == 1 { "" } else { "s" });
            }
        }
        if self.micros != 0 || out.len() == start {
            begin_part(self.micros < 0, out);
            datetime::write_time(self.micros.unsigned_abs(), out);
        }
    }
}
