//! ON CONFLICT: which unique indexes it means, and the row that DO UPDATE makes.

use fanin_syntax::ast::{Name, OnConflict};

use super::target::Target;
use super::{Conflict, Projection};
use crate::catalog::Index;
use crate::expr::{ColumnId, Expr};
use crate::sql::ddl::as_stored;
use crate::sql::{Binder, Clause, fail};
use crate::types::{Result, SqlState, Type};

impl<'a> Binder<'a> {
    pub(super) fn on_conflict(&mut self, target: &mut Target<'a>, clause: &OnConflict) -> Result<Conflict> {
        let arbiters = self.arbiters(target, clause)?;
        if clause.assignments.is_empty() {
            return Ok(Conflict { arbiters, update: None });
        }
        let ((excluded, ids), own) =
            (self.table_item(target.table, "excluded")?, (target.layout.clone(), target.check_options.clone()));
        let excluded = self.through_views(target, excluded)?;
        (target.layout, target.check_options) = own;
        self.level().scope.push(excluded);
        self.level().pending.clear();
        let mut row = self.updated_row(target, &clause.assignments, Clause::plain("ON CONFLICT"))?;
        let condition =
            clause.condition.as_ref().map_or(Ok(Expr::boolean(true)), |condition| self.boolean(condition, "WHERE"))?;
        let number = self.column("pair", Type::Int8)?;
        row.push(self.columns.reference(number));
        let layout = [&target.layout[..], &ids, &[number]].concat();
        let list = Projection { layout, columns: row.into_iter().map(|value| (String::new(), value)).collect() };
        Ok(Conflict { arbiters, update: Some((self.computed(list, Some(&condition))?, condition)) })
    }

    fn arbiters(&mut self, target: &Target, clause: &OnConflict) -> Result<Vec<usize>> {
        self.level().clause = Clause::standalone("index expressions");
        let by_position = |expr: Expr| {
            as_stored(expr.replace(&mut |part| match part {
                Expr::Column(id, ty) => {
                    Some(Expr::Column(ColumnId(target.layout.iter().position(|own| own == id)? as u32), *ty))
                }
                _ => None,
            }))
        };
        let keys: Vec<_> = self.exprs(&clause.keys)?.into_iter().map(by_position).collect::<Result<_>>()?;
        let known = clause
            .predicate
            .as_ref()
            .map(|predicate| self.boolean(predicate, "WHERE").and_then(by_position))
            .transpose()?
            .map_or(Vec::new(), Expr::conjuncts);
        let is_meant = |index: &Index| match &clause.constraint {
            Some(name) => index.name == name.text && index.constraint.is_some(),
            None => {
                keys.is_empty()
                    || keys.iter().all(|key| index.keys.contains(key))
                        && index.keys.iter().all(|key| keys.contains(key))
                        && index
                            .predicate
                            .clone()
                            .map_or(Vec::new(), Expr::conjuncts)
                            .iter()
                            .all(|wanted| known.iter().any(|known| known.implies(wanted)))
            }
        };
        let indexes = target.table.indexes.iter().enumerate();
        let arbiters: Vec<_> =
            indexes.filter(|(_, index)| index.unique && is_meant(index)).map(|(place, _)| place).collect();
        match (&clause.constraint, clause.keys.first()) {
            (Some(Name { text, span }), _) if arbiters.is_empty() => fail(
                SqlState::UNDEFINED_OBJECT,
                *span,
                format!("constraint \"{text}\" for table \"{}\" does not exist", target.table.name),
            ),
            (_, Some(first)) if arbiters.is_empty() => fail(
                SqlState::INVALID_COLUMN_REFERENCE,
                first.span,
                "there is no unique or exclusion constraint matching the ON CONFLICT specification",
            ),
            _ => Ok(arbiters),
        }
    }
}
