//! GROUP BY: its keys, the rule that everything above it reads only keys and aggregates, and grouping sets.

use std::collections::BTreeSet;

use fanin_syntax::Span;
use fanin_syntax::ast::{self, GroupItem};

use super::compare::row_members;
use super::expr::{bare_name, integer, typed};
use super::select::Target;
use super::subquery::attach;
use super::{At, Binder, Clause, fail};
use crate::bail;
use crate::expr::{ColumnId, Expr, operator};
use crate::plan::call_expressions;
use crate::plan::logical::{self, Node, Op, columns_of};
use crate::types::{Result, SqlState, Type};

const MAX_SETS: usize = 4096;

/// Numbers of keys.
type Set = BTreeSet<usize>;

pub struct Grouping {
    keys: Vec<Expr>,
    /// One, unless there is ROLLUP, CUBE or GROUPING SETS.
    sets: Vec<Set>,
    span: Span,
}

impl Binder<'_> {
    pub(super) fn group_by(&mut self, select: &ast::Select, targets: &[Target]) -> Result<Grouping> {
        let items = &select.group_by;
        let (mut keys, mut sets) = (Vec::new(), vec![Set::new()]);
        for item in &items.value {
            let choices = self.grouping_sets(item, targets, &mut keys).at(items.span)?;
            if sets.len() * choices.len() > MAX_SETS {
                bail!(STATEMENT_TOO_COMPLEX, "too many grouping sets present (maximum {MAX_SETS})");
            }
            sets = sets.iter().flat_map(|set| choices.iter().map(move |choice| set | choice)).collect();
        }
        let mut seen = BTreeSet::new();
        sets.retain(|set| !select.distinct_sets || seen.insert(set.clone()));
        Ok(Grouping { keys, sets, span: items.span })
    }

    fn grouping_sets(&mut self, item: &GroupItem, targets: &[Target], keys: &mut Vec<Expr>) -> Result<Vec<Set>> {
        let rows = match item {
            GroupItem::Keys(row) => std::slice::from_ref(row),
            GroupItem::Rollup(rows) | GroupItem::Cube(rows) => rows,
            GroupItem::Sets(items) => {
                let mut sets = Vec::new();
                for item in items {
                    sets.extend(self.grouping_sets(item, targets, keys)?);
                    sets.truncate(MAX_SETS + 1);
                }
                return Ok(sets);
            }
        };
        let set = |row| row_members(row).iter().map(|key| self.group_key(key, targets, keys).at(key.span)).collect();
        let units: Vec<Set> = rows.iter().map(set).collect::<Result<_>>()?;
        let union = |chosen: &dyn Fn(usize) -> bool| {
            units.iter().enumerate().filter(|(unit, _)| chosen(*unit)).flat_map(|(_, set)| set).copied().collect()
        };
        Ok(match item {
            GroupItem::Rollup(_) => (0..=units.len()).rev().map(|length| union(&|unit| unit < length)).collect(),
            GroupItem::Cube(_) if units.len() > 12 => bail!(STATEMENT_TOO_COMPLEX, "CUBE is limited to 12 elements"),
            GroupItem::Cube(_) => {
                (0..1usize << units.len()).map(|omitted| union(&|unit| omitted >> unit & 1 == 0)).collect()
            }
            _ => units,
        })
    }

    /// A name is first an input column's, and only then an output column's.
    fn group_key(&mut self, syntax: &ast::Expr, targets: &[Target], keys: &mut Vec<Expr>) -> Result<usize> {
        let is_input = bare_name(syntax).is_some_and(|name| self.has_input_column(name));
        let key = match if is_input { None } else { Self::named_target(syntax, targets, "GROUP BY")? } {
            Some(target) => targets[target].expr.clone(),
            None => {
                typed(self.within(Clause { series: true, ..Clause::plain("GROUP BY") }, |binder| binder.expr(syntax))?)?
            }
        };
        let (level, read) = (self.level(), key.columns());
        if level.aggregates.iter().any(|(id, _)| read.contains(id))
            || level.groupings.iter().any(|(id, _)| read.contains(id))
        {
            bail!(GROUPING_ERROR, "aggregate functions are not allowed in GROUP BY");
        } else if level.windows.iter().flat_map(Op::defines).any(|id| read.contains(&id)) {
            bail!(WINDOWING_ERROR, "window functions are not allowed in GROUP BY");
        }
        key.ty().check_comparable("equality")?;
        Ok(keys.iter().position(|known| *known == key).unwrap_or_else(|| {
            keys.push(key);
            keys.len() - 1
        }))
    }

    /// A call of GROUPING, which tells which of its arguments a row's grouping set leaves out.
    pub(super) fn grouping(&mut self, arguments: &[ast::Expr]) -> Result<Expr> {
        if !self.level().clause.aggregates {
            bail!(GROUPING_ERROR, "grouping operations are not allowed in {}", self.level().clause.name);
        } else if !(1..32).contains(&arguments.len()) {
            bail!(SYNTAX_ERROR, "GROUPING must have between 1 and 31 arguments");
        }
        let (arguments, id) = (self.exprs(arguments)?, self.column("grouping", Type::Int4)?);
        self.level().groupings.push((id, arguments));
        Ok(self.columns.reference(id))
    }

    /// Aggregates the input, and makes `above` and everything that the level still holds read the result.
    pub(super) fn aggregate_rows(&mut self, input: Node, grouping: Grouping, above: Vec<&mut Expr>) -> Result<Node> {
        let Grouping { keys, mut sets, span } = grouping;
        let aggregates = std::mem::take(&mut self.level().aggregates);
        let places = [self.calls_of(aggregates.iter().map(|(id, _)| *id)), vec![span]].concat();
        let calls = aggregates.iter().flat_map(|(_, call)| call_expressions(call));
        let needed = columns_of(calls.chain(&keys));
        let input = self.provide_series(input, Some(needed.clone()));
        let input = attach(input, self.take_pending(needed));

        let written = keys.len();
        let keys = self.read_groups(keys, &sets, above)?;
        sets.iter_mut().for_each(|set| set.extend(written..keys.len()));
        let mut masks = Vec::new();
        for (id, arguments) in std::mem::take(&mut self.level().groupings) {
            let key_number = |argument: &Expr| keys[..written].iter().position(|(_, key)| key == argument);
            let Some(numbers) = arguments.iter().map(key_number).collect::<Option<Vec<_>>>() else {
                bail!(
                    GROUPING_ERROR,
                    "arguments to GROUPING must be grouping expressions of the associated query level"
                );
            };
            let mask =
                |set: &Set| integer(numbers.iter().fold(0, |mask, key| mask << 1 | usize::from(!set.contains(key))));
            masks.push((id, sets.iter().map(mask).collect::<Vec<_>>()));
        }
        if sets.len() > 1 {
            let number = self.column("set", Type::Int4)?;
            let sets = sets.iter().map(|set| set.iter().copied().collect()).collect();
            let grouping = logical::Grouping { keys, calls: aggregates, ..Default::default() };
            let grouped = self.written(input.under(Op::GroupingSets { grouping, sets, number }), places);
            return self.with_masks(grouped, number, masks);
        }
        let grouping =
            logical::Grouping { keys, calls: aggregates, has_masks: !masks.is_empty(), ..Default::default() };
        let masks = masks.into_iter().map(|(id, mut mask)| (id, mask.remove(0))).collect();
        let grouped = input.under(Op::Aggregate(grouping));
        Ok(self.written(grouped, places).compute(masks))
    }

    /// Replaces keys by their new columns. A column that a grouped primary key determines becomes one more key.
    fn read_groups(
        &mut self,
        written: Vec<Expr>,
        sets: &[Set],
        above: Vec<&mut Expr>,
    ) -> Result<Vec<(ColumnId, Expr)>> {
        let always_grouped = |id: &ColumnId| {
            let number = written.iter().position(|key| matches!(key, Expr::Column(key, _) if key == id));
            number.is_some_and(|number| sets.iter().all(|set| set.contains(&number)))
        };
        let mut level = std::mem::take(self.level());
        let items = level
            .scope
            .iter()
            .filter(|item| !item.primary_key.is_empty() && item.primary_key.iter().all(always_grouped));
        let determined: BTreeSet<_> = items
            .flat_map(|item| item.columns.iter().map(|(_, column)| column).chain(&item.row))
            .flat_map(Expr::columns)
            .collect();
        for id in columns_of(&level.direct)
            .into_iter()
            .filter(|id| level.scope.iter().flat_map(|item| &item.columns).any(|(_, own)| own.columns().contains(id)))
        {
            level.named.entry(id).or_insert((self.columns.get(id).name.clone(), Span::default()));
        }
        let mut keys = Vec::new();
        for key in written {
            let name =
                if let Expr::Column(id, _) = key { self.columns.get(id).name.clone() } else { "?column?".into() };
            let id = self.column(&name, key.ty())?;
            self.inherit_collation(id, &key);
            keys.push((id, key));
        }

        let (mut outcome, named) = (Ok(()), &level.named);
        let mut rewrite = |expr: &mut Expr, in_subquery: bool| {
            let mut with_key = |part: &Expr| {
                // As in PostgreSQL, a subquery may read grouped columns but not grouped expressions.
                let may_match = matches!(part, Expr::Column(..))
                    || !(in_subquery || sets.len() == 1 && part.as_literal().is_some());
                if let Some((id, _)) = keys.iter().find(|(_, key)| may_match && key == part) {
                    return Some(Expr::Column(*id, part.ty()));
                }
                let Expr::Column(id, ty) = *part else { return None };
                let (name, at) = named.get(&id)?;
                let problem = if determined.contains(&id) {
                    let key = self.column(&self.columns.get(id).name.clone(), ty).ok()?;
                    keys.push((key, part.clone()));
                    return Some(Expr::Column(key, ty));
                } else if in_subquery {
                    format!("subquery uses ungrouped column \"{name}\" from outer query")
                } else {
                    format!("column \"{name}\" must appear in the GROUP BY clause or be used in an aggregate function")
                };
                outcome = std::mem::replace(&mut outcome, Ok(())).and(fail(SqlState::GROUPING_ERROR, *at, problem));
                None
            };
            *expr = std::mem::replace(expr, Expr::boolean(true)).replace(&mut with_key);
        };
        let windows = level.windows.iter_mut().flat_map(Op::expressions_mut);
        let series = level.series.iter_mut().flat_map(|(_, arguments)| arguments);
        above.into_iter().for_each(|expr| rewrite(expr, false));
        windows.chain(series).chain(&mut level.direct).for_each(|expr| rewrite(expr, false));
        for pending in &mut level.pending {
            pending.node.op.expressions_mut().into_iter().for_each(|expr| rewrite(expr, false));
            if let [_, subquery] = &mut pending.node.inputs[..] {
                subquery
                    .walk_mut(&mut |node| node.op.expressions_mut().into_iter().for_each(|expr| rewrite(expr, true)));
            }
        }
        *self.level() = level;
        self.grow(0)?;
        outcome.map(|()| keys)
    }

    /// Computes each call of GROUPING from the column that numbers the sets.
    fn with_masks(&self, grouped: Node, set: ColumnId, masks: Vec<(ColumnId, Vec<Expr>)>) -> Result<Node> {
        let mask_of = |by_set: Vec<Expr>| {
            let is_set = |number| operator("=", vec![self.columns.reference(set), integer(number)]);
            let branches = by_set.into_iter().zip(1..).map(|(mask, number)| Ok((is_set(number)?, mask)));
            let otherwise = Box::new(Expr::null(Type::Int4));
            branches.collect::<Result<_>>().map(|branches| Expr::Case { branches, otherwise, ty: Type::Int4 })
        };
        let masks = masks.into_iter().map(|(id, by_set)| Ok((id, mask_of(by_set)?)));
        Ok(grouped.compute(masks.collect::<Result<_>>()?))
    }
}
