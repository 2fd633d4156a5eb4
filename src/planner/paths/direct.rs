//! An UPDATE or a DELETE that a shard can be sent whole, which postgres_fdw calls a direct modification.

use std::cell::RefCell;
use std::rc::Rc;

use super::remote::{Remote, Source, list};
use crate::catalog::RowMark;
use crate::expr::{ColumnId, Expr, quote_ident};
use crate::plan::JoinKind;
use crate::plan::logical::{TableScan, columns_of};

impl Remote {
    /// Its SQL, if this query finds the rows to change and the shard can do all the rest. Also tells whether it
    /// returns anything.
    pub fn direct_modification(&self, reference: &dyn Fn(ColumnId) -> Expr) -> Option<(String, bool)> {
        let (items, parameters) = (self.from.items(), RefCell::default());
        let tables = items.iter().filter(|item| !matches!(item, Source::Derived { .. })).flat_map(|item| item.tables());
        let target = { tables }.find(|scan| is_target(scan))?;
        let Some(RowMark::Direct(direct)) = &target.table.row_mark else { return None };
        let writer = self.writer(&parameters, reference);
        let values = || direct.assignments.iter().map(|(_, value)| value);
        let is_known = |id: &ColumnId| writer.knows(*id) || direct.parameters.contains(id);
        if !self.is_plain()
            || !values().all(|value| self.can_ship(value))
            || !columns_of(values()).iter().chain(&direct.returning).all(is_known)
        {
            return None;
        }
        let mut conditions = Vec::new();
        let others = without_target(&self.from, &mut conditions).map(|others| writer.source(&others, true));
        conditions.extend(self.conditions.iter().cloned());
        let assignment = |(id, value): &(ColumnId, Expr)| {
            let column = &target.table.columns[target.columns.iter().position(|own| own == id)?];
            Some(format!("{} = {}", quote_ident(column.remote_name()), writer.expr(value)))
        };
        let (table, set) =
            (writer.table(target, self.from.is_join()), direct.assignments.iter().filter_map(assignment));
        let command = match list(" SET ", set) {
            set if set.is_empty() => format!("DELETE FROM {table}{}", list(" USING ", others.into_iter())),
            set => format!("UPDATE {table}{set}{}", list(" FROM ", others.into_iter())),
        };
        let returned = direct.returning.iter().filter(|id| writer.knows(**id)).map(|id| writer.name(*id));
        let sql = command + &writer.filter(&self.from, &conditions) + &list(" RETURNING ", returned);
        Some((sql, !direct.returning.is_empty()))
    }
}

fn is_target(scan: &TableScan) -> bool {
    matches!(scan.table.row_mark, Some(RowMark::Direct(_)))
}

/// The rest of a join. What joined it to the target is added to `conditions`.
fn without_target(source: &Rc<Source>, conditions: &mut Vec<Expr>) -> Option<Rc<Source>> {
    if !source.tables().into_iter().any(is_target) {
        return Some(source.clone());
    }
    let Source::Join { kind, left, right, on } = &**source else { return None };
    let (left, mut on) = (without_target(left, conditions), on.clone());
    match kind {
        JoinKind::Semi | JoinKind::Anti => return left,
        JoinKind::Inner => conditions.append(&mut on),
        _ => {}
    }
    match (left, without_target(right, conditions)) {
        (Some(left), Some(right)) => Some(Rc::new(Source::Join { kind: kind.clone(), left, right, on })),
        (left, right) => left.or(right),
    }
}
