//! Calls of aggregates, and their types.

use serde::{Deserialize, Serialize};

use super::coerce::to_parameters;
use super::overload::{Failure, choose, no_function};
use super::{Coercion, Expr, coerce, common_type, function};
use crate::bail;
use crate::types::{Kind, Result, Type};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SortKey {
    pub expr: Expr,
    pub descending: bool,
    pub nulls_first: bool,
}

macro_rules! aggregates {
    ($($variant:ident $name:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        pub enum AggregateFunction { $($variant,)* }

        const NAMES: &[(AggregateFunction, &str)] = &[$((AggregateFunction::$variant, $name),)*];
    };
}

// Relatives stand together, so that a range can name them.
aggregates! {
    Count "count" Sum "sum" Avg "avg" Min "min" Max "max" BoolAnd "bool_and" BoolOr "bool_or" StringAgg "string_agg"
    StddevSamp "stddev_samp" StddevPop "stddev_pop" VarSamp "var_samp" VarPop "var_pop"
    BitAnd "bit_and" BitOr "bit_or" BitXor "bit_xor"
    Corr "corr" CovarPop "covar_pop" CovarSamp "covar_samp" RegrAvgx "regr_avgx" RegrAvgy "regr_avgy" RegrR2 "regr_r2"
    RegrIntercept "regr_intercept" RegrSlope "regr_slope" RegrSxx "regr_sxx" RegrSxy "regr_sxy" RegrSyy "regr_syy"
    RegrCount "regr_count"
    AnyValue "any_value" ArrayAgg "array_agg" JsonAgg "json_agg" JsonbAgg "jsonb_agg" JsonObjectAgg "json_object_agg"
    JsonbObjectAgg "jsonb_object_agg"
    Mode "mode" PercentileCont "percentile_cont" PercentileDisc "percentile_disc"
    Rank "rank" DenseRank "dense_rank" PercentRank "percent_rank" CumeDist "cume_dist"
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AggregateCall {
    pub function: AggregateFunction,
    /// Empty for `count(*)`. With WITHIN GROUP, they are its keys and then the direct arguments.
    pub arguments: Vec<Expr>,
    pub distinct: bool,
    pub filter: Option<Expr>,
    pub order: Vec<SortKey>,
    pub ty: Type,
}

use AggregateFunction::*;

impl AggregateFunction {
    pub fn named(name: &str) -> Option<AggregateFunction> {
        let name = match name {
            "every" => "bool_and",
            "stddev" => "stddev_samp",
            "variance" => "var_samp",
            name => name,
        };
        NAMES.iter().find(|(_, known)| *known == name).map(|(function, _)| *function)
    }

    pub fn name(self) -> &'static str {
        NAMES[self as usize].1
    }

    pub fn is_regression(self) -> bool {
        (Corr..=RegrCount).contains(&self)
    }

    /// Whether it is written with WITHIN GROUP.
    pub fn is_ordered_set(self) -> bool {
        self >= Mode
    }

    /// Whether it says where one more row would stand. A window function has the same name.
    pub fn is_hypothetical(self) -> bool {
        self >= Rank
    }

    /// Whether it counts a row whose first argument is NULL.
    pub fn sees_nulls(self) -> bool {
        (ArrayAgg..=JsonbObjectAgg).contains(&self) || self.is_hypothetical()
    }

    pub fn is_null_without_rows(self) -> bool {
        !matches!(self, Count | RegrCount) && !self.is_hypothetical()
    }

    /// The parameters of each overload; `Unknown` takes anything.
    fn overloads(self) -> Vec<&'static [Type]> {
        use Type::*;
        const BYTEA: Type = Type::of(Kind::Bytea);
        const FRACTIONS: Type = Array(Kind::Float8, crate::types::Parameters::NONE);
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
            Type::of(Kind::Time),
        ];
        let each = |count: usize| SINGLE[..count].chunks(1).collect();
        match self {
            Count => vec![&[], &[Unknown]],
            Sum | Avg => each(7),
            Min | Max => each(13),
            BoolAnd | BoolOr => vec![&[Bool]],
            StringAgg => vec![&[Text, Text], &[BYTEA, BYTEA]],
            BitAnd | BitOr | BitXor => each(3),
            AnyValue | ArrayAgg | JsonAgg | JsonbAgg | Mode => vec![&[Unknown]],
            JsonObjectAgg | JsonbObjectAgg => vec![&[Unknown, Unknown]],
            PercentileCont => {
                vec![&[Float8, Float8], &[Float8, FRACTIONS], &[Interval, Float8], &[Interval, FRACTIONS]]
            }
            PercentileDisc => vec![&[Unknown, Float8], &[Unknown, FRACTIONS]],
            _ if self.is_regression() => vec![&[Float8, Float8]],
            _ => each(6),
        }
    }

    /// The types that the arguments are brought to.
    fn parameters(self, types: &[Type]) -> Result<Vec<Type>> {
        let (keys, direct) = types.split_at(types.len() / 2);
        match (self, types) {
            _ if self.is_hypothetical() => Ok(keys
                .iter()
                .zip(direct)
                .map(|(a, b)| common_type("WITHIN GROUP", &[*a, *b]))
                .collect::<Result<Vec<_>>>()?
                .repeat(2)),
            (Min | Max, [ty @ (Type::Array(..) | Type::Other(..))])
                if ty.element().is_some() || !matches!(ty.kind(), Kind::Uuid | Kind::Jsonb) =>
            {
                ty.check_comparable("ordering").map(|()| types.to_vec())
            }
            _ => {
                let overloads = self.overloads();
                Ok(overloads[choose(&overloads, types).map_err(|why: Failure| no_function(why, self.name(), types))?]
                    .to_vec())
            }
        }
    }

    fn result_type(self, arguments: &[Expr]) -> Type {
        let input = arguments.first().map_or(Type::Unknown, |first| first.ty().base());
        match (self, input) {
            (Count | RegrCount | Rank | DenseRank, _) | (Sum, Type::Int2 | Type::Int4) => Type::Int8,
            (PercentRank | CumeDist, _) => Type::Float8,
            (ArrayAgg, _) => input.array(),
            (PercentileCont | PercentileDisc, _) if arguments[1].ty().element().is_some() => input.array(),
            (JsonAgg | JsonObjectAgg, _) => Type::of(Kind::Json),
            (JsonbAgg | JsonbObjectAgg, _) => Type::of(Kind::Jsonb),
            (Avg | StddevSamp | StddevPop | VarSamp | VarPop, Type::Float4) => Type::Float8,
            (Sum | Avg | StddevSamp | StddevPop | VarSamp | VarPop, _) if input.is_integer() => Type::Numeric(None),
            _ => input,
        }
    }
}

impl AggregateCall {
    /// A plain call, with its arguments coerced and its type decided. Numbers keep their own types.
    pub fn new(aggregate: AggregateFunction, arguments: Vec<Expr>) -> Result<AggregateCall> {
        let parameters = aggregate.parameters(&arguments.iter().map(Expr::ty).collect::<Vec<_>>())?;
        let mut arguments = to_parameters(arguments, &parameters)?;
        let ty = aggregate.result_type(&arguments);
        // Each value becomes JSON as it is read, and an object's key becomes text.
        if let (JsonAgg | JsonbAgg | JsonObjectAgg | JsonbObjectAgg, [keys @ .., value]) =
            (aggregate, &mut arguments[..])
        {
            for key in keys {
                if key.ty().element().is_some() || matches!(key.ty().kind(), Kind::Record | Kind::Json | Kind::Jsonb) {
                    bail!(INVALID_PARAMETER_VALUE, "key value must be scalar, not array, composite, or json");
                }
                *key = coerce(key.take(), Type::Text, Coercion::Assignment)?;
            }
            if aggregate == JsonAgg && value.ty() != ty {
                *value = super::syntax_call("JSON ELEMENT", vec![value.take()], ty);
            } else if value.ty() != ty {
                *value = function(&format!("to_{ty}"), vec![value.take()])?;
            }
        }
        Ok(AggregateCall { function: aggregate, arguments, distinct: false, filter: None, order: Vec::new(), ty })
    }

    /// Whether it puts each group's values in order itself, which is quicker than to sort all the rows first.
    pub fn sorts_itself(&self) -> bool {
        self.function == PercentileCont && self.arguments[0].ty() == Type::Float8
    }

    /// Whether it keeps its rows until the end, and so cannot be split.
    pub fn keeps_rows(&self) -> bool {
        self.function >= AnyValue || self.function == StringAgg && self.ty != Type::Text
    }
}
