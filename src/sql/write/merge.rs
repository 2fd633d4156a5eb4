//! MERGE: a join of the target and the source, in which each row finds its WHEN clause and takes its values from that.

use fanin_syntax::ast::{Action, Body, When, Write};

use super::target::Target;
use super::{Rows, event};
use crate::bail;
use crate::expr::{ColumnId, Expr, operator};
use crate::plan::JoinKind;
use crate::plan::logical::Node;
use crate::sql::expr::{integer, negate_if, not, text};
use crate::sql::scope::check_names;
use crate::sql::{Binder, Clause};
use crate::types::{Result, Type};

fn case(branches: Vec<(Expr, Expr)>, otherwise: Expr) -> Expr {
    if branches.is_empty() {
        otherwise
    } else {
        Expr::Case { branches, ty: otherwise.ty(), otherwise: Box::new(otherwise) }
    }
}

impl<'a> Binder<'a> {
    pub(super) fn merge(&mut self, target: &mut Target<'a>, write: &Write, clauses: &[When]) -> Result<Rows> {
        let (plan, presence) = self.join_source(target, write, clauses)?;
        let (number, action) = (self.column("clause", Type::Int4)?, self.column("merge_action", Type::Text)?);
        let (mut choices, mut actions, mut rows) = (Vec::new(), Vec::new(), Vec::new());
        for (place, clause) in clauses.iter().enumerate() {
            let sides = [clause.has_target, clause.has_source];
            if clauses[..place]
                .iter()
                .any(|earlier| [earlier.has_target, earlier.has_source] == sides && earlier.condition.is_none())
            {
                bail!(SYNTAX_ERROR, "unreachable WHEN clause specified after unconditional WHEN clause");
            }
            // A clause sees only the sides that have a row. The target is the first item.
            let scope = self.level().scope.clone();
            self.level().scope = scope
                .iter()
                .enumerate()
                .filter(|(item, _)| sides[(*item).min(1)])
                .map(|(_, item)| item.clone())
                .collect();
            let mut tests: Vec<_> = presence
                .iter()
                .zip(sides)
                .map(|(id, is_there)| negate_if(is_there, Expr::IsNull(Box::new(self.columns.reference(*id)))))
                .collect();
            self.level().guards = tests.clone();
            tests.extend(self.conjuncts(
                clause.condition.as_ref(),
                write.table.span,
                Clause::plain("MERGE WHEN conditions"),
            )?);
            choices.push((Expr::And(tests), integer(place)));
            let is_chosen = operator("=", vec![self.columns.reference(number), integer(place)])?;
            self.level().guards = vec![is_chosen.clone()];
            if let Some(action) = &clause.action {
                actions.push((is_chosen.clone(), text(&event(action).to_ascii_uppercase())));
                rows.push((is_chosen, self.merged_row(target, action)?));
            }
            (self.level().scope, self.level().guards) = (scope, Vec::new());
        }
        let choice = case(choices, Expr::null(Type::Int4));
        let plan = self
            .provide(plan, &[&choice])
            .compute(vec![(number, choice)])
            .compute(vec![(action, case(actions, Expr::null(Type::Text)))]);
        let plan = plan.filter(vec![not(Expr::IsNull(Box::new(self.columns.reference(action))))]);
        let column = |(position, old): (usize, Expr)| {
            case(
                rows.iter()
                    .filter(|(_, row)| row[position] != old)
                    .map(|(test, row)| (test.clone(), row[position].clone()))
                    .collect(),
                old,
            )
        };
        let mut values: Vec<_> = self.old_row(target).into_iter().enumerate().map(column).collect();
        values.extend([presence[0], action].map(|id| self.columns.reference(id)));
        // `RETURNING *` gives the source's columns first.
        self.level().scope.rotate_left(1);
        self.level().merge_action = Some(self.columns.reference(action));
        Ok(Rows { plan, values, layout: [&target.layout[..], &[presence[0], action]].concat() })
    }

    /// The join, and for each side a column that is NULL if that side has no row.
    fn join_source(
        &mut self,
        target: &mut Target<'a>,
        write: &Write,
        clauses: &[When],
    ) -> Result<(Node, [ColumnId; 2])> {
        let first = self.next_column;
        let (stored, row_id) = self.scan_target(target, write)?;
        let (middle, own) = (self.next_column, std::mem::take(&mut self.level().scope));
        let source = self.entry(&write.from[0])?;
        check_names(&own, &source.items)?;
        self.level().scope = [own, source.items].concat();
        let marker = self.column("source", Type::Bool)?;
        let mut sides = [
            (stored, first..middle),
            (source.plan.compute(vec![(marker, Expr::boolean(true))]), middle..self.next_column),
        ];
        let conjuncts =
            self.conjuncts(write.condition.as_ref(), write.condition.span, Clause::plain("JOIN conditions"))?;
        let kind =
            match (clauses.iter().any(|clause| !clause.has_source), clauses.iter().any(|clause| !clause.has_target)) {
                (false, false) => JoinKind::Inner,
                (true, true) => JoinKind::Full,
                (_, keeps_source) => {
                    sides.rotate_left(keeps_source.into());
                    JoinKind::Left
                }
            };
        Ok((self.join_plans(kind, sides, conjuncts)?, [row_id, marker]))
    }

    fn merged_row(&mut self, target: &Target, action: &Action) -> Result<Vec<Expr>> {
        self.level().clause = Clause::plain("VALUES");
        match action {
            Action::Update(assignments) => self.updated_row(target, assignments, Clause::plain("UPDATE")),
            Action::Insert(insert) => match insert
                .source
                .as_ref()
                .map(|source| (&source.body, source.is_bare() && insert.on_conflict.is_none()))
            {
                None => self.listed_row(target, insert, &[]),
                Some((Body::Values(rows), true)) if rows.len() == 1 => self.listed_row(target, insert, &rows[0]),
                _ => bail!(SYNTAX_ERROR, "INSERT in MERGE takes one list of VALUES"),
            },
            _ => Ok(self.old_row(target)),
        }
    }
}
