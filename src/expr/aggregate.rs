//! Calls that read many rows: aggregates and window functions.

use serde::{Deserialize, Serialize};

use super::coerce::to_parameters;
use super::overload::{Failure, choose, no_function};
use super::{Coercion, Expr, coerce, common_type};
use crate::types::{Result, Type, Value};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SortKey {
    pub expr: Expr,
    pub descending: bool,
    pub nulls_first: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum AggregateFunction {
    Count,
    Sum,
    Avg,
    Min,
    Max,
    BoolAnd,
    BoolOr,
    StringAgg,
    StddevSamp,
    StddevPop,
    VarSamp,
    VarPop,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AggregateCall {
    pub function: AggregateFunction,
    /// Empty for `count(*)`.
    pub arguments: Vec<Expr>,
    pub distinct: bool,
    pub filter: Option<Expr>,
    pub order: Vec<SortKey>,
    pub ty: Type,
}

impl AggregateFunction {
    pub fn named(name: &str) -> Option<AggregateFunction> {
        use AggregateFunction::*;
        let name = match name {
            "every" => "bool_and",
            "stddev" => "stddev_samp",
            "variance" => "var_samp",
            name => name,
        };
        [Count, Sum, Avg, Min, Max, BoolAnd, BoolOr, StringAgg, StddevSamp, StddevPop, VarSamp, VarPop]
            .into_iter()
            .find(|function| function.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            AggregateFunction::Count => "count",
            AggregateFunction::Sum => "sum",
            AggregateFunction::Avg => "avg",
            AggregateFunction::Min => "min",
            AggregateFunction::Max => "max",
            AggregateFunction::BoolAnd => "bool_and",
            AggregateFunction::BoolOr => "bool_or",
            AggregateFunction::StringAgg => "string_agg",
            AggregateFunction::StddevSamp => "stddev_samp",
            AggregateFunction::StddevPop => "stddev_pop",
            AggregateFunction::VarSamp => "var_samp",
            AggregateFunction::VarPop => "var_pop",
        }
    }

    /// The parameters of each overload; `Unknown` takes anything.
    fn overloads(self) -> Vec<&'static [Type]> {
        use Type::*;
        static SINGLE: [Type; 13] = [
            Int2,
            Int4,
            Int8,
            Numeric(None),
            Float4,
            Float8,
            Interval,
            Text,
            Char(None),
            Date,
            Timestamp,
            TimestampTz,
            Type::of(crate::types::Kind::Time),
        ];
        let each = |count: usize| SINGLE[..count].chunks(1).collect();
        match self {
            AggregateFunction::Count => vec![&[], &[Unknown]],
            AggregateFunction::Sum | AggregateFunction::Avg => each(7),
            AggregateFunction::Min | AggregateFunction::Max => each(13),
            AggregateFunction::BoolAnd | AggregateFunction::BoolOr => vec![&[Bool]],
            AggregateFunction::StringAgg => vec![&[Text, Text]],
            _ => each(6),
        }
    }

    fn result_type(self, input: Type) -> Type {
        use AggregateFunction::*;
        match (self, input) {
            (Count, _) | (Sum, Type::Int2 | Type::Int4) => Type::Int8,
            (Min | Max | BoolAnd | BoolOr | StringAgg, _) | (Sum, Type::Float4) | (_, Type::Interval) => input,
            (_, Type::Float4 | Type::Float8) => Type::Float8,
            _ => Type::Numeric(None),
        }
    }
}

impl AggregateCall {
    /// A plain call, with its arguments coerced and its type decided. Numbers keep their own types.
    pub fn new(function: AggregateFunction, arguments: Vec<Expr>) -> Result<AggregateCall> {
        let overloads = function.overloads();
        let types: Vec<Type> = arguments.iter().map(Expr::ty).collect();
        let parameters = match (function, &types[..]) {
            (AggregateFunction::Min | AggregateFunction::Max, [Type::Array(..)]) => &types,
            _ => overloads[choose(&overloads, &types).map_err(|why| no_function(why, function.name(), &types))?],
        };
        let ty = function.result_type(parameters.first().copied().unwrap_or(Type::Unknown));
        let arguments = to_parameters(arguments, parameters)?;
        Ok(AggregateCall { function, arguments, distinct: false, filter: None, order: Vec::new(), ty })
    }
}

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
