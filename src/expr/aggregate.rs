//! Calls that read many rows: aggregates and window functions.
#![allow(unused_variables)]

use serde::{Deserialize, Serialize};

use super::Expr;
use crate::types::{Result, Type};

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
        todo!()
    }
    pub fn name(self) -> &'static str {
        todo!()
    }
}

impl AggregateCall {
    /// A plain call, with its arguments coerced and its type decided.
    pub fn new(function: AggregateFunction, arguments: Vec<Expr>) -> Result<AggregateCall> {
        todo!()
    }
    /// The columns in which a partial aggregate hands on its state; `None` if the call cannot be split.
    pub fn state_types(&self) -> Option<Vec<Type>> {
        todo!()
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
        todo!()
    }
    pub fn name(&self) -> &'static str {
        todo!()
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
