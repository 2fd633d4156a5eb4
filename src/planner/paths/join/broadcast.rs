//! The inner side of a join below a Gather, which every participant needs whole.

use std::rc::Rc;

use crate::expr::Expr;
use crate::plan::Among;
use crate::plan::Operation;
use crate::planner::paths::path::best;
use crate::planner::paths::{Path, Planner, Relation};

/// What it costs to copy a row to one worker, as a share of `parallel_tuple_cost`: it travels in one large message.
const COPY_SHARE: f64 = 0.2;

impl Planner<'_> {
    /// The cheapest way to give each participant all of a relation: each makes it, or each makes a share for all.
    pub(super) fn for_every_participant(&self, relation: &Relation, may_exchange: bool) -> Option<Rc<Path>> {
        let mut ways: Vec<Rc<Path>> = relation.paths.iter().filter(|path| path.parallel_safe).cloned().collect();
        if may_exchange {
            ways.extend(relation.cheapest_partial().map(|partial| Rc::new(self.broadcast(partial, relation.rows))));
            ways.extend(relation.paths.iter().filter(|path| !path.parallel_safe).filter_map(|it| self.ungathered(it)));
        }
        best(ways.iter(), 1.0).cloned()
    }

    fn broadcast(&self, partial: &Rc<Path>, rows: f64) -> Path {
        let copying = COPY_SHARE * self.settings.parallel_tuple_cost * f64::from(partial.workers) * rows;
        let path = self.above(Operation::Exchange(Among::Workers), partial, partial.cost.consumed().plus(copying, 0.0));
        Path { rows, order: Vec::new(), workers: 0, ..path }
    }

    /// The path with a broadcast for each of its Gathers, if all above those is certain to read them to the end, once.
    fn ungathered(&self, path: &Rc<Path>) -> Option<Rc<Path>> {
        if path.parallel_safe {
            return Some(path.clone());
        }
        let own = path.filter.iter().chain(path.output.iter().map(|(_, expr)| expr));
        if !path.init_plans.is_empty() || path.operation.expressions().into_iter().chain(own).any(Expr::is_volatile) {
            return None;
        }
        let replaced = match &*path.operation {
            Operation::Gather { merge_keys, .. } => {
                let mut partial = path.children[0].clone();
                if let Operation::Sort { limit: None, .. } = *partial.operation {
                    partial = Rc::new(self.projected(&partial.children[0], &partial.output));
                }
                let mut all = self.broadcast(&partial, path.rows);
                if !merge_keys.is_empty() {
                    all = self.sort(&Rc::new(all), merge_keys, None);
                }
                self.projected(&Rc::new(all), &path.output)
            }
            Operation::Aggregate(_) | Operation::Sort { .. } | Operation::Hash | Operation::HashJoin(_) => {
                let children = path.children.iter().map(|it| self.ungathered(it)).collect::<Option<Vec<_>>>()?;
                let total = |children: &[Rc<Path>]| children.iter().map(|child| child.cost.total).sum::<f64>();
                let mut cost = path.cost;
                cost.total += total(&children) - total(&path.children);
                cost.startup = cost.startup.min(cost.total);
                Path { children, cost, parallel_safe: true, ..Path::clone(path) }
            }
            _ => return None,
        };
        Some(Rc::new(replaced))
    }
}
