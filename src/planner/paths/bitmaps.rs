//! BitmapOr, for an OR whose every branch some index can answer, and BitmapAnd, where several indexes beat one.

use std::rc::Rc;

use super::index::key_condition;
use super::scan::Reading;
use super::{Path, Planner, Relation};
use crate::expr::Expr;
use crate::plan::Operation;
use crate::planner::cost::{Cost, ScanCost};
use crate::planner::estimate::clamp_rows;
use crate::planner::exprs::{as_equality, reads_any};
use crate::types::sort_by;

/// A way to mark rows.
#[derive(Clone)]
struct Bitmap {
    path: Rc<Path>,
    cost: f64,
    share: f64,
    /// The conditions that it draws on, each with whether the marked rows are sure to pass it.
    conditions: Vec<(Expr, bool)>,
}

impl Planner<'_> {
    pub(super) fn add_combined_bitmap_scans(&self, relation: &mut Relation, reading: &Reading) {
        let best = self.best_bitmap(reading, &reading.conditions, relation.rows);
        if let Some(bitmap) = best.filter(|bitmap| !bitmap.path.children.is_empty()) {
            let filter: Vec<Expr> = reading.conditions.iter().filter(|it| !bitmap.settles(it)).cloned().collect();
            let cost = self.heap_scan(reading, &bitmap);
            self.add_bitmap_scans(relation, reading, bitmap.path, &filter, cost);
        }
    }

    fn heap_scan(&self, reading: &Reading, bitmap: &Bitmap) -> ScanCost {
        self.costs.bitmap_scan(reading.size, bitmap.cost, bitmap.share, reading.loops, &reading.conditions)
    }

    /// Starts from each bitmap in turn, and adds each dearer one that makes the whole scan cheaper.
    fn best_bitmap(&self, reading: &Reading, conditions: &[Expr], rows: f64) -> Option<Bitmap> {
        let mut all = Vec::new();
        for index in &reading.scan.table.indexes {
            let Some(matched) = self.match_index(reading, index, conditions).filter(|it| it.is_selective()) else {
                continue;
            };
            let lookup = self.estimate_lookup(reading, index, &matched);
            all.push(Bitmap {
                path: self.bitmap_index_scan(reading, &matched, &lookup),
                cost: self.costs.bitmap(reading.size, &lookup, rows),
                share: lookup.selectivity,
                conditions: matched.used.into_iter().chain(matched.predicate).map(|it| (it, true)).collect(),
            });
        }
        all.extend(
            conditions
                .iter()
                .filter(|_| !reading.scan.table.indexes.is_empty())
                .filter_map(|it| self.any_branch(reading, it, rows)),
        );
        sort_by(&mut all, |a, b| a.cost.total_cmp(&b.cost));
        let price = |parts: &[Bitmap]| {
            let cost = self.heap_scan(reading, &self.combined(reading, parts, true));
            cost.fixed.total + cost.cpu
        };
        let grown = (0..all.len()).map(|first| {
            let mut parts = vec![all[first].clone()];
            for next in &all[first + 1..] {
                let used = || parts.iter().flat_map(|part| &part.conditions);
                let is_new = next.conditions.iter().all(|(condition, _)| used().all(|(known, _)| known != condition));
                let more = [&parts[..], std::slice::from_ref(next)].concat();
                if is_new && price(&more) < price(&parts) {
                    parts = more;
                }
            }
            parts
        });
        grown.min_by(|a, b| price(a).total_cmp(&price(b))).map(|parts| self.combined(reading, &parts, true))
    }

    fn any_branch(&self, reading: &Reading, condition: &Expr, rows: f64) -> Option<Bitmap> {
        let Expr::Or(written) = condition else { return None };
        // Equalities of one column are searched for together.
        let mut branches: Vec<Expr> = Vec::new();
        for branch in written {
            let column = as_equality(branch).map(|(a, b)| if reads_any(a, &reading.local) { a } else { b });
            let mut together =
                branches.iter_mut().map(|known| (Expr::Or(vec![known.clone(), branch.clone()]).simplify(), known));
            match together.find(|(both, _)| {
                both.as_ref()
                    .ok()
                    .zip(column)
                    .is_some_and(|(both, column)| key_condition(both, column, &reading.local).is_some())
            }) {
                Some((both, known)) => *known = both.ok()?,
                None => branches.push(branch.clone()),
            }
        }
        let (mut parts, mut is_exact) = (Vec::new(), true);
        for branch in Some(branches).filter(|all| all.len() > 1)? {
            let conditions = branch.conjuncts();
            let part = self.best_bitmap(reading, &conditions, rows)?;
            is_exact &= conditions.iter().all(|it| part.settles(it));
            parts.push(part);
        }
        Some(Bitmap { conditions: vec![(condition.clone(), is_exact)], ..self.combined(reading, &parts, false) })
    }

    fn combined(&self, reading: &Reading, parts: &[Bitmap], is_and: bool) -> Bitmap {
        if let [only] = parts {
            return only.clone();
        }
        // An index can mark its rows in the bitmap of an OR directly. Any other part has to be merged into it.
        let merges = parts[1..].iter().filter(|part| is_and || !part.path.children.is_empty()).count();
        let cost =
            parts.iter().map(|part| part.cost).sum::<f64>() + 100.0 * self.settings.cpu_operator_cost * merges as f64;
        let shares = parts.iter().map(|part| part.share);
        let tests = parts.iter().filter_map(|part| Expr::all(part.path.note.index_conditions.clone())).collect();
        let (operation, share, tests) = match is_and {
            true => (Operation::BitmapAnd, shares.product(), tests),
            false => (Operation::BitmapOr, shares.sum::<f64>().min(1.0), Vec::from_iter(Expr::any(tests))),
        };
        let children = parts.iter().map(|part| part.path.clone()).collect();
        let mut path =
            self.path(operation, children, Vec::new(), Cost::new(cost, 0.0), clamp_rows(share * reading.size.rows));
        path.note.index_conditions = tests;
        Bitmap {
            path: Rc::new(path),
            cost,
            share,
            conditions: parts.iter().flat_map(|part| part.conditions.clone()).collect(),
        }
    }
}

impl Bitmap {
    fn settles(&self, condition: &Expr) -> bool {
        self.conditions.iter().any(|(known, is_exact)| *is_exact && known == condition)
    }
}
