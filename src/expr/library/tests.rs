//! A kernel that reads an argument as the wrong type panics, so every function is tried with every type that it takes.

use super::*;
use crate::expr::{Coercion, Evaluator, Expr, coerce, function, operator};

fn record() -> Type {
    Type::record(vec![("a".into(), Type::Int4)]).unwrap()
}

/// Some values of each type and of its arrays, with a NULL.
fn samples() -> Vec<Expr> {
    let texts = [
        "1",
        "-1",
        "year",
        "2024-02-29",
        "infinity",
        "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11",
        "{1,NULL}",
        "{}",
        "[{}]",
        "hex",
        "utf8",
        "(1)",
    ];
    let types = Kind::ALL[1..].iter().map(|kind| Type::of(*kind)).chain([record()]).flat_map(|ty| [ty, ty.array()]);
    let values = |ty| texts.iter().filter_map(move |text| Value::parse(text, ty).ok()).chain([Value::Null]);
    types.flat_map(|ty| values(ty).map(move |value| Expr::Literal(value, ty))).collect()
}

fn is_answered(expr: Result<Expr>) -> bool {
    let Ok(expr) = expr else { return false };
    Evaluator::scalar(&expr, &Default::default()).inspect(|value| assert!(value.is_of(expr.ty()), "{expr:?}")).is_ok()
}

#[test]
fn every_function_reads_its_arguments_as_their_types() {
    let (samples, mut random) = (samples(), crate::model::Random(1));
    let overloads = TABLES.iter().copied().flatten().chain(&*OF_TYPES);
    // These need a session, or an enum that a script has declared. The golden transcripts call them.
    let needs_more = |name: &str| name == "lastval" || name.starts_with("enum_");
    for overload in overloads.filter(|it| !it.name.starts_with(char::is_uppercase) && !needs_more(it.name)) {
        let fits = |sample: &&Expr, ty: Type| ty.kind() == Kind::Unknown || sample.ty() == ty;
        let build = if overload.name.starts_with(char::is_lowercase) { function } else { operator };
        let mut call = |count| {
            let choices =
                overload.parameters_for(count).into_iter().map(|ty| samples.iter().filter(|it| fits(it, ty)).collect());
            let mut call = build(overload.name, choices.map(|choices: Vec<_>| random.pick(&choices).clone()).collect());
            // In a query, a column definition list says what the rows are.
            if let (Ok(Expr::Call(_, _, ty)), true) = (&mut call, overload.takes_result_type) {
                *ty = if overload.returns_set { record().array() } else { record() };
            }
            call
        };
        // A function that takes few of the samples needs more rounds.
        let answered = (0..200).filter(|round| is_answered(call(round % 5))).count();
        assert!(
            answered > 0 || (0..20_000).any(|round| is_answered(call(round % 5))),
            "{} was never answered",
            overload.name
        );
    }
}

#[test]
fn every_cast_reads_its_argument_as_its_type() {
    let samples = samples();
    let pairs = samples.iter().flat_map(|sample| samples.iter().map(move |other| (sample, other.ty())));
    assert!(
        pairs.filter(|(sample, ty)| is_answered(coerce((*sample).clone(), *ty, Coercion::Explicit))).count() > 1000
    );
}
