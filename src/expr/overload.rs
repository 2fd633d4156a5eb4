//! Chooses among the overloads of a function or operator, by the steps in PostgreSQL's chapter on type conversion.

use super::{Coercion, can_coerce};
use crate::types::{Category, Error, SqlState, Type};

#[derive(Clone, Copy)]
pub(super) enum Failure {
    NoMatch,
    Ambiguous,
}

/// The position of the overload that suits the arguments best. A parameter of type `Unknown` takes anything.
pub(super) fn choose(overloads: &[&[Type]], arguments: &[Type]) -> Result<usize, Failure> {
    let accepts =
        |argument, parameter| parameter == Type::Unknown || can_coerce(argument, parameter, Coercion::Implicit);
    let matches = |candidate: usize, test: &dyn Fn(Type, Type) -> bool| {
        arguments
            .iter()
            .zip(overloads[candidate])
            .filter(|&(argument, &parameter)| test(argument.base(), parameter))
            .count()
    };
    let mut candidates: Vec<usize> = (0..overloads.len())
        .filter(|&candidate| {
            overloads[candidate].len() == arguments.len() && matches(candidate, &accepts) == arguments.len()
        })
        .collect();
    if candidates.is_empty() {
        return Err(Failure::NoMatch);
    }

    let is_exact = |argument, parameter| argument != Type::Unknown && argument == parameter;
    keep_best(&mut candidates, &|candidate| matches(candidate, &is_exact));
    keep_best(&mut candidates, &|candidate| {
        matches(candidate, &|argument, parameter| {
            is_exact(argument, parameter) || (parameter.is_preferred() && parameter.category() == argument.category())
        })
    });

    // A literal of unknown type leans towards text, or else towards the one category on offer.
    for position in (0..arguments.len()).filter(|&position| arguments[position] == Type::Unknown) {
        let parameter = |candidate: usize| overloads[candidate][position];
        keep_best(&mut candidates, &|candidate| (parameter(candidate).category() == Category::Text).into());
        if candidates.iter().all(|&candidate| parameter(candidate).category() == parameter(candidates[0]).category()) {
            keep_best(&mut candidates, &|candidate| parameter(candidate).is_preferred().into());
        }
    }

    // Last of all it is taken to be like the other arguments, if they are alike.
    let mut known = arguments.iter().filter(|&&ty| ty != Type::Unknown).map(|ty| ty.base());
    if let Some(first) = known.next().filter(|&first| known.all(|ty| ty == first)) {
        keep_best(&mut candidates, &|candidate| {
            (matches(candidate, &|_, parameter| accepts(first, parameter)) == arguments.len()).into()
        });
    }
    if let [only] = candidates[..] { Ok(only) } else { Err(Failure::Ambiguous) }
}

/// The same among the functions that a script has defined.
pub fn choose_overload(name: &str, overloads: &[&[Type]], arguments: &[Type]) -> crate::types::Result<usize> {
    choose(overloads, arguments).map_err(|why| no_function(why, name, arguments))
}

fn keep_best(candidates: &mut Vec<usize>, score: &dyn Fn(usize) -> usize) {
    let best = candidates.iter().map(|&candidate| score(candidate)).max();
    candidates.retain(|&candidate| Some(score(candidate)) == best);
}

pub(super) fn no_function(why: Failure, name: &str, arguments: &[Type]) -> Error {
    if let Some(lacking) = arguments.iter().find_map(|ty| ty.check_known().err()) {
        return lacking;
    }
    let types: Vec<String> = arguments.iter().map(|ty| ty.base().to_string()).collect();
    let call = format!("function {name}({})", types.join(", "));
    match why {
        Failure::NoMatch => no_match("function", format!("{call} does not exist")),
        Failure::Ambiguous => ambiguous("function", format!("{call} is not unique")),
    }
}

pub(super) fn no_operator(why: Failure, symbol: &str, operands: &[Type]) -> Error {
    if let Some(lacking) = operands.iter().find_map(|ty| ty.check_known().err()) {
        return lacking;
    }
    let mut words: Vec<String> = operands.iter().map(|ty| ty.base().to_string()).collect();
    words.insert(words.len().saturating_sub(1), symbol.to_owned());
    match why {
        Failure::NoMatch => no_match("operator", format!("operator does not exist: {}", words.join(" "))),
        Failure::Ambiguous => ambiguous("operator", format!("operator is not unique: {}", words.join(" "))),
    }
}

const ADVICE: &str = "You might need to add explicit type casts.";

fn no_match(kind: &str, message: String) -> Error {
    Error::new(SqlState::UNDEFINED_FUNCTION, message)
        .with_hint(format!("No {kind} matches the given name and argument types. {ADVICE}"))
}

fn ambiguous(kind: &str, message: String) -> Error {
    Error::new(SqlState::AMBIGUOUS_FUNCTION, message)
        .with_hint(format!("Could not choose a best candidate {kind}. {ADVICE}"))
}
