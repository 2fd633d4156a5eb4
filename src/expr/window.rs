//! Window functions, and the windows that they are computed over.

use serde::{Deserialize, Serialize};

use super::coerce::to_parameters;
use super::overload::{Failure, choose, no_function};
use super::{AggregateCall, Coercion, Expr, SortKey, coerce, common_type};
use crate::types::{Result, Type, Value};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum WindowFunction {
    RowNumber,
    Rank,
    DenseRank,
    PercentRank,
    CumeDist,
    Ntile,
    Lag,
    Lead,
    FirstValue,
    LastValue,
    NthValue,
    Aggregate(Box<AggregateCall>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WindowCall {
    pub function: WindowFunction,
    /// Empty for an aggregate, which holds its own.
    pub arguments: Vec<Expr>,
    pub ty: Type,
}

impl WindowCall {
    /// A call of a function that is only a window function; `None` if there is none of that name.
    pub fn new(name: &str, arguments: Vec<Expr>) -> Option<Result<WindowCall>> {
        use WindowFunction::*;
        [RowNumber, Rank, DenseRank, PercentRank, CumeDist, Ntile, Lag, Lead, FirstValue, LastValue, NthValue]
            .into_iter()
            .find(|function| function.name() == name)
            .map(|function| function.call(arguments))
    }

    pub fn name(&self) -> &'static str {
        self.function.name()
    }

    /// How far past a row its result may read. `None` if that may be to the end of the partition.
    pub fn lookahead(&self, window: &Window) -> Option<Lookahead> {
        use WindowFunction::*;
        let rows = |rows: i64| Some(Lookahead::Rows(rows.clamp(0, i32::MAX.into()) as usize));
        match (&self.function, &self.arguments[..]) {
            (RowNumber | Rank | DenseRank, _) | (Lag, [_]) => rows(0),
            (Lead, [_]) => rows(1),
            (Lag, [_, Expr::Literal(Value::Int(distance), _), ..]) => rows(distance.saturating_neg()),
            (Lead, [_, Expr::Literal(Value::Int(distance), _), ..]) => rows(*distance),
            (Lag | Lead | Ntile | PercentRank | CumeDist, _) => None,
            _ => match (window.unit, &window.end) {
                (FrameUnit::Rows, FrameBound::CurrentRow | FrameBound::Preceding(_)) => rows(0),
                (FrameUnit::Rows, FrameBound::Following(Expr::Literal(Value::Int(offset), _))) => rows(*offset),
                (_, FrameBound::CurrentRow | FrameBound::Preceding(_)) => Some(Lookahead::Peers),
                _ => None,
            },
        }
    }
}

#[derive(Clone, Copy)]
pub enum Lookahead {
    Rows(usize),
    Peers,
}

impl WindowFunction {
    fn name(&self) -> &'static str {
        match self {
            WindowFunction::RowNumber => "row_number",
            WindowFunction::Rank => "rank",
            WindowFunction::DenseRank => "dense_rank",
            WindowFunction::PercentRank => "percent_rank",
            WindowFunction::CumeDist => "cume_dist",
            WindowFunction::Ntile => "ntile",
            WindowFunction::Lag => "lag",
            WindowFunction::Lead => "lead",
            WindowFunction::FirstValue => "first_value",
            WindowFunction::LastValue => "last_value",
            WindowFunction::NthValue => "nth_value",
            WindowFunction::Aggregate(call) => call.function.name(),
        }
    }

    fn call(self, mut arguments: Vec<Expr>) -> Result<WindowCall> {
        use Type::{Int4, Unknown as Any};
        use WindowFunction::*;
        let overloads: &[&[Type]] = match self {
            Ntile => &[&[Int4]],
            Lag | Lead => &[&[Any], &[Any, Int4], &[Any, Int4, Any]],
            FirstValue | LastValue => &[&[Any]],
            NthValue => &[&[Any, Int4]],
            _ => &[&[]],
        };
        let types: Vec<Type> = arguments.iter().map(Expr::ty).collect();
        let refuse = |why| no_function(why, self.name(), &types);
        let parameters = overloads[choose(overloads, &types).map_err(refuse)?];
        if let [value, _, default] = types[..] {
            let ty = common_type("lag", &[value, default]).map_err(|_| refuse(Failure::NoMatch))?;
            for position in [0, 2] {
                arguments[position] = coerce(arguments[position].clone(), ty.base(), Coercion::Implicit)?;
            }
        }
        let arguments = to_parameters(arguments, parameters)?;
        let ty = match self {
            PercentRank | CumeDist => Type::Float8,
            _ => arguments.first().map_or(Type::Int8, |first| first.ty().base()),
        };
        Ok(WindowCall { function: self, arguments, ty })
    }
}

/// What follows OVER.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Window {
    pub partition: Vec<Expr>,
    pub order: Vec<SortKey>,
    pub unit: FrameUnit,
    pub start: FrameBound,
    pub end: FrameBound,
    pub exclusion: Exclusion,
}

/// The rows that EXCLUDE takes out of a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Exclusion {
    NoOthers,
    CurrentRow,
    Group,
    Ties,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FrameUnit {
    Rows,
    Range,
    Groups,
}

/// An offset is a `bigint`, or under RANGE something that can be added to the ORDER BY key.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum FrameBound {
    UnboundedPreceding,
    Preceding(Expr),
    CurrentRow,
    Following(Expr),
    UnboundedFollowing,
}
