//! JOIN: its condition, and the columns that USING and NATURAL merge.

use std::ops::Range;

use fanin_syntax::ast::{self, JoinCondition};

use super::expr::unify;
use super::from::Source;
use super::scope::{Item, check_names};
use super::subquery::attach;
use super::{At, Binder, Clause};
use crate::bail;
use crate::expr::{ColumnId, Expr, operator};
use crate::plan::JoinKind;
use crate::plan::logical::Node;
use crate::types::{Error, Result, SqlState};

type Offered = Vec<(String, Expr)>;

impl Binder<'_> {
    pub(super) fn join(&mut self, mut left: Source, join: &ast::Join, first_column: ColumnId) -> Result<Source> {
        let (kind, swapped) = match *join.kind {
            ast::JoinKind::Inner => (JoinKind::Inner, false),
            ast::JoinKind::Left | ast::JoinKind::Right => (JoinKind::Left, *join.kind == ast::JoinKind::Right),
            ast::JoinKind::Full => (JoinKind::Full, false),
        };
        self.has_outer_join |= kind != JoinKind::Inner;
        // The left side is in scope for a LATERAL on the right.
        let (before, left_columns) = (self.level().scope.len(), first_column..self.next_column);
        self.level().scope.append(&mut left.items);
        let right = self.entry(&join.right)?;
        left.items = self.level().scope.split_off(before);
        let right_columns = left_columns.end..self.next_column;
        if (swapped || kind == JoinKind::Full) && right.plan.reads().range(left_columns.clone()).next().is_some() {
            return Err(Error::new(SqlState::INVALID_COLUMN_REFERENCE, "invalid reference to FROM-clause entry")
                .with_detail("The combining JOIN type must be INNER or LEFT for a LATERAL reference."));
        }
        check_names(&left.items, &right.items)?;

        let offered = |side: &Source| {
            side.items.iter().filter(|item| !item.joined).flat_map(|item| item.columns.clone()).collect()
        };
        let sides: [Vec<_>; 2] = [offered(&left), offered(&right)];
        let mut items: Vec<_> = left.items.into_iter().chain(right.items).collect();
        let using = using_columns(&join.condition, &sides);
        let (mut conjuncts, columns) = merge_columns(&using, sides, &kind, swapped).at(join.kind.span)?;
        conjuncts.iter().for_each(|conjunct| self.note_condition(conjunct, [join.kind.span, join.condition.span]));
        if let JoinCondition::On(condition) = &*join.condition {
            let around = std::mem::replace(&mut self.level().scope, items);
            conjuncts = self.conjuncts(Some(condition), join.kind.span, Clause::plain("JOIN conditions"))?;
            items = std::mem::replace(&mut self.level().scope, around);
        }
        items.retain(|item| item.name.is_some());
        items.iter_mut().for_each(|item| item.joined = true);
        if let JoinCondition::Using(_, Some(alias)) = &*join.condition {
            items.push(Item {
                name: Some(alias.text.clone()),
                columns: columns[..using.len()].to_vec(),
                joined: true,
                ..Item::default()
            });
        }
        items.push(Item { columns, ..Item::default() });

        let mut sides = [(left.plan, left_columns), (right.plan, right_columns)];
        if swapped {
            sides.reverse();
        }
        Ok(Source { plan: self.join_plans(kind, sides, conjuncts)?, items })
    }

    /// A subquery in an outer join's condition goes on the side that it reads. The second side can read both.
    pub(super) fn join_plans(
        &mut self,
        kind: JoinKind,
        sides: [(Node, Range<ColumnId>); 2],
        conjuncts: Vec<Expr>,
    ) -> Result<Node> {
        let [(mut first, first_columns), (mut second, second_columns)] = sides;
        if kind == JoinKind::Inner && !self.level().pending.is_empty() {
            return Ok(self.filter(first.join(kind, second, Vec::new()), conjuncts));
        }
        let (mut on_first, mut on_second) = (Vec::new(), Vec::new());
        for pending in std::mem::take(&mut self.level().pending) {
            let read = pending.node.reads();
            if !read.iter().any(|id| second_columns.contains(id) || on_second.contains(id)) {
                on_first.push(pending.id);
                first = attach(first, vec![pending]);
            } else if kind == JoinKind::Full
                && read.iter().any(|id| first_columns.contains(id) || on_first.contains(id))
            {
                return Err(Error::unsupported("a subquery that reads both sides of a FULL JOIN"));
            } else {
                on_second.push(pending.id);
                second = attach(second, vec![pending]);
            }
        }
        Ok(first.join(kind, second, conjuncts))
    }
}

fn using_columns(condition: &JoinCondition, [left, right]: &[Offered; 2]) -> Vec<String> {
    let is_shared = |name: &String| right.iter().any(|(other, _)| other == name);
    match condition {
        JoinCondition::Using(names, _) => names.iter().map(|name| name.text.clone()).collect(),
        JoinCondition::Natural => left.iter().map(|(name, _)| name.clone()).filter(is_shared).collect(),
        JoinCondition::None | JoinCondition::On(_) => Vec::new(),
    }
}

/// The conditions of USING, and the join's columns: first the merged ones, then the rest of each side.
fn merge_columns(
    using: &[String],
    mut sides: [Offered; 2],
    kind: &JoinKind,
    swapped: bool,
) -> Result<(Vec<Expr>, Offered)> {
    let (mut conjuncts, mut columns) = (Vec::new(), Offered::new());
    for name in using {
        if columns.iter().any(|(merged, _)| merged == name) {
            bail!(DUPLICATE_COLUMN, "column name \"{name}\" appears more than once in USING clause");
        }
        let mut pair = Vec::new();
        for (side, which) in sides.iter_mut().zip(["left", "right"]) {
            match (0..side.len()).filter(|number| side[*number].0 == *name).collect::<Vec<_>>()[..] {
                [number] => pair.push(side.remove(number).1),
                [] => bail!(
                    UNDEFINED_COLUMN,
                    "column \"{name}\" specified in USING clause does not exist in {which} table"
                ),
                _ => bail!(AMBIGUOUS_COLUMN, "common column name \"{name}\" appears more than once in {which} table"),
            }
        }
        let (mut alike, ty) = unify("JOIN/USING", pair.clone())?;
        conjuncts.push(operator("=", pair)?);
        let merged =
            if *kind == JoinKind::Full { Expr::Coalesce(alike, ty) } else { alike.swap_remove(usize::from(swapped)) };
        columns.push((name.clone(), merged));
    }
    columns.extend(sides.into_iter().flatten());
    Ok((conjuncts, columns))
}
