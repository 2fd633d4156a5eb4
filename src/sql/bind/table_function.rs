//! The functions that return rows, `generate_series` and `unnest`, in FROM and in a select list.

use super::call::{Call, no_such_function};
use super::expr::{integer, typed, unify};
use super::window::default_window;
use super::{Binder, Clause, Relation, tree};
use crate::bail;
use crate::expr::{Coercion, Expr, WindowCall, WindowFunction, can_coerce, coerce};
use crate::plan::logical::Logical;
use crate::types::{Error, Result, Type};

/// Chooses among PostgreSQL's forms of `generate_series`, and casts the arguments to suit.
fn series_arguments(arguments: Vec<Expr>) -> Result<Vec<Expr>> {
    let (int, big, numeric) = (Type::Int4, Type::Int8, Type::Numeric(None));
    let types: Vec<_> = arguments.iter().map(Expr::ty).collect();
    let moment = if types.contains(&Type::Timestamp) && !types.contains(&Type::TimestampTz) {
        Type::Timestamp
    } else {
        Type::TimestampTz
    };
    let forms = [[int; 3], [big; 3], [numeric; 3], [moment, moment, Type::Interval]];
    let fits = |form: &[Type; 3]| {
        (types.len() == 3 || (types.len() == 2 && form[2] != Type::Interval))
            && types.iter().zip(form).all(|(from, to)| can_coerce(*from, *to, Coercion::Implicit))
    };
    let form = forms.into_iter().find(fits).ok_or_else(|| no_such_function("generate_series", &arguments))?;
    if types.iter().all(|ty| *ty == Type::Unknown) {
        bail!(
            AMBIGUOUS_FUNCTION,
            "function generate_series({}) is not unique",
            vec!["unknown"; types.len()].join(", ")
        );
    }
    arguments.into_iter().zip(form).map(|(argument, ty)| coerce(argument, ty, Coercion::Implicit)).collect()
}

impl Binder<'_> {
    fn unnested(&mut self, call: &Call) -> Result<Vec<Expr>> {
        let [array] = call.arguments[..] else { return Err(Error::unsupported("unnest of other than one array")) };
        self.array(array)
    }

    /// A call in a select list. `unnest` counts through its members.
    pub(super) fn set_returning(&mut self, call: &Call) -> Result<Expr> {
        let clause = self.level().clause;
        if !clause.series {
            bail!(FEATURE_NOT_SUPPORTED, "set-returning functions are not allowed in {}", clause.name);
        }
        let clause = Clause { name: "the arguments of another", series: false, ..clause };
        let (arguments, members) = self.within(clause, |binder| match call.name {
            "unnest" => binder.unnested(call).map(|members| (vec![integer(1), integer(members.len())], Some(members))),
            _ => Ok((series_arguments(binder.exprs(&call.arguments)?)?, None)),
        })?;
        let id = match self
            .level()
            .series
            .iter()
            .find(|(_, known)| *known == arguments && !known.iter().any(Expr::is_volatile))
        {
            Some((id, _)) => *id,
            None => {
                let id = self.column(call.name, arguments[0].ty())?;
                self.level().series.push((id, arguments));
                id
            }
        };
        let value = self.columns.reference(id);
        members.map_or(Ok(value.clone()), |members| self.choose(members, &value))
    }

    /// A call in FROM. Any other function gives one row.
    pub(super) fn table_function(
        &mut self,
        call: &Call,
        alias: &str,
        column: &str,
        ordinality: bool,
    ) -> Result<Relation> {
        call.check_plain()?;
        self.level().clause = Clause::plain("functions in FROM");
        let (plan, id) = match call.name {
            "generate_series" => {
                let arguments = series_arguments(self.exprs(&call.arguments)?)?;
                let column = self.column(column, arguments[0].ty())?;
                (Logical::Series { alias: alias.into(), column, arguments }, column)
            }
            "unnest" => {
                let (members, ty) = unify("ARRAY", self.unnested(call)?)?;
                let id = self.column(column, ty)?;
                (
                    Logical::Values {
                        columns: vec![id],
                        rows: members.into_iter().map(|member| vec![member]).collect(),
                    },
                    id,
                )
            }
            name => {
                let arguments = self.exprs(&call.arguments)?;
                let value = typed(self.scalar_function(name, arguments)?)?;
                let id = self.column(column, value.ty())?;
                (tree::compute(tree::one_row(), vec![(id, value)]), id)
            }
        };
        let plan = self.provide_parameters(plan);
        if !ordinality {
            return Ok(Relation::new(plan, [alias.into()], &[id]));
        }
        let number = self.column("ordinality", Type::Int8)?;
        let calls =
            vec![(number, WindowCall { function: WindowFunction::RowNumber, arguments: Vec::new(), ty: Type::Int8 })];
        let plan =
            Logical::Window { input: Box::new(plan), window: Box::new(default_window(Vec::new(), Vec::new())), calls };
        Ok(Relation::new(plan, [alias.into(), "ordinality".into()], &[id, number]))
    }
}
