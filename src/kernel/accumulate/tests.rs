//! Every way of reaching a result must agree: by group, one group alone, through partial states, and by absorbing.

use super::*;
use crate::expr::AggregateFunction::*;
use crate::model::Random;
use crate::types::{Numeric, Value};

const NUMERIC: Type = Type::Numeric(None);
const GROUPS: usize = 3;

fn value(random: &mut Random, ty: Type, large: bool, scale: u8) -> Value {
    let small = random.below(200) as i64 - 100;
    let n = if large { small * (i64::MAX / 100) } else { small };
    match ty {
        _ if random.below(8) == 0 => Value::Null,
        Type::Int4 => Value::Int(small * if large { 20_000_000 } else { 1 }),
        Type::Int8 => Value::Int(n),
        Type::Float8 => Value::Float(small as f64 / 4.0),
        Type::Text => Value::Text(n.to_string()),
        _ => Value::Numeric(Numeric::Short { digits: n.into(), scale }),
    }
}

/// Batches whose sizes, scales and magnitudes differ, as rows of a group and a value.
fn batches(random: &mut Random, ty: Type, may_be_large: bool) -> Vec<Vec<(u32, Value)>> {
    let mut batch = |_| {
        let (large, scale) = (random.below(4) == 0 && may_be_large, random.pick(&[2, 2, 2, 3]));
        let rows = random.pick(&[0, 2, 30, 71]);
        (0..rows).map(|_| (random.below(GROUPS) as u32, value(random, ty, large, scale))).collect()
    };
    (0..3).map(&mut batch).collect()
}

fn arguments<'a>(values: impl Iterator<Item = &'a Value>, ty: Type) -> Vec<Column> {
    vec![Column::from_values(&values.cloned().collect::<Vec<_>>(), ty); 2]
}

fn model(function: AggregateFunction, values: &[&Value], ty: Type) -> Option<Value> {
    let exact = |value: &Value| match value {
        Value::Numeric(number) => Some(number.clone()),
        Value::Int(n) => Some(Numeric::Short { digits: (*n).into(), scale: 0 }),
        _ => None,
    };
    match function {
        Count => Some(Value::Int(values.len() as i64)),
        _ if values.is_empty() => Some(Value::Null),
        Min => values.iter().copied().min_by(|a, b| a.compare(b, ty)).cloned(),
        Max => values.iter().copied().max_by(|a, b| a.compare(b, ty)).cloned(),
        Sum if ty != Type::Float8 => {
            let sum = values.iter().filter_map(|value| exact(value)).reduce(|a, b| a.try_add(&b).unwrap())?;
            Some(if ty == Type::Int4 { Value::Int(sum.to_i64().unwrap()) } else { Value::Numeric(sum) })
        }
        _ => None,
    }
}

#[test]
fn every_route_gives_the_same_result() {
    let calls = [
        (Count, Type::Text, Type::Int8),
        (Sum, Type::Int4, Type::Int8),
        (Sum, Type::Int8, NUMERIC),
        (Sum, NUMERIC, NUMERIC),
        (Sum, Type::Float8, Type::Float8),
        (Avg, Type::Int4, NUMERIC),
        (Avg, NUMERIC, NUMERIC),
        (Avg, Type::Float8, Type::Float8),
        (Min, Type::Int4, Type::Int4),
        (Max, Type::Int8, Type::Int8),
        (Min, Type::Float8, Type::Float8),
        (Min, NUMERIC, NUMERIC),
        (Max, NUMERIC, NUMERIC),
        (Max, Type::Text, Type::Text),
        (StringAgg, Type::Text, Type::Text),
        (VarSamp, NUMERIC, NUMERIC),
        (StddevPop, Type::Int4, NUMERIC),
    ];
    for (seed, (function, input, output)) in (0..30).flat_map(|seed| calls.map(|call| (seed, call))) {
        // The variance of large numerics has more than 38 digits, and is refused.
        let batches = batches(&mut Random(seed), input, function != VarSamp);
        let fresh = |groups| {
            let mut accumulator = Accumulator::new(function, output);
            accumulator.resize(groups);
            accumulator
        };
        let (mut grouped, mut merged, mut absorbed) = (fresh(GROUPS), fresh(GROUPS), fresh(GROUPS));
        for rows in &batches {
            let groups = |offset: usize| Groups::each(rows.iter().map(|row| row.0 + offset as u32).collect());
            let arguments = arguments(rows.iter().map(|row| &row.1), input);
            grouped.update(&groups(0), &arguments).unwrap();

            let mut partial = fresh(GROUPS);
            partial.update(&groups(0), &arguments).unwrap();
            merged.merge(&Groups::each((0..GROUPS as u32).collect()), &partial.state(0..GROUPS).unwrap()).unwrap();

            absorbed.resize(2 * GROUPS);
            absorbed.update(&groups(GROUPS), &arguments).unwrap();
            absorbed.absorb(&Vec::from_iter((0..GROUPS as u32).map(|group| [group, GROUPS as u32 + group]))).unwrap();
            absorbed.resize(GROUPS);
        }
        for group in 0..GROUPS {
            let mut alone = fresh(1);
            for rows in &batches {
                let arguments = arguments(rows.iter().filter(|row| row.0 == group as u32).map(|row| &row.1), input);
                alone.update(&Groups::one(arguments[0].len()), &arguments).unwrap();
            }
            let present = batches.iter().flatten().filter(|row| row.0 == group as u32 && row.1 != Value::Null);
            let alone = alone.finish(0..1).unwrap().value(0);
            let others = [&grouped, &merged, &absorbed].map(|route| route.finish(0..GROUPS).unwrap().value(group));
            let expected = model(function, &present.map(|row| &row.1).collect::<Vec<_>>(), input);
            for other in others.into_iter().chain(expected) {
                // A sum has exactly the largest scale of its values, but an extreme may be any of several equal ones.
                let same =
                    if matches!(function, Min | Max) { other.compare(&alone, output).is_eq() } else { other == alone };
                assert!(same, "seed {seed}, {function:?} of {input:?}: {other:?} and {alone:?}");
            }
        }
    }
}
