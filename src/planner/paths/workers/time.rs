//! How long fanin's own executor takes, in nanoseconds.
//!
//! PostgreSQL's costs cannot say whether workers pay here. By them a scan is most of a query's work, and a row sent to
//! the leader costs as much as three that are scanned. These are round figures from profiles of this executor.

use super::matching_share;
use crate::expr::Expr;
use crate::plan::{Access, Operation};
use crate::planner::cost::CACHED_ENTRIES;
use crate::planner::exprs::as_integer;
use crate::planner::paths::Path;
use crate::types::Type;

/// For copying one of the path's rows.
pub fn copying(path: &Path) -> f64 {
    let each = |(_, expr): &(_, Expr)| if expr.ty().is_text() { 5.0 } else { 0.7 };
    path.output.iter().map(each).sum::<f64>() + f64::from(path.width) / 8.0
}

/// For evaluating the expressions on one row.
fn evaluating<'a>(exprs: impl IntoIterator<Item = &'a Expr>) -> f64 {
    let of = |expr: &Expr| {
        let reads_text = expr.children().first().is_some_and(|operand| operand.ty().is_text());
        let own = match expr {
            Expr::Column(..) | Expr::Literal(..) | Expr::And(_) | Expr::Or(_) | Expr::Not(_) => 0.0,
            Expr::Call(function, _, Type::Numeric(_)) if function.name() == "/" => 15.0,
            Expr::Call(function, ..) if matches!(function.name(), "+" | "-" | "*" | "/" | "%") => 1.0,
            Expr::Call(_, _, ty) if ty.is_text() => 40.0,
            Expr::Call(..) => 15.0,
            Expr::Cast(_, to, _) if to.is_text() != reads_text => 25.0,
            Expr::Compare(..) | Expr::InList(..) if reads_text => 2.5,
            Expr::Case { .. } | Expr::Coalesce(..) => 3.0,
            _ => 0.4,
        };
        own + evaluating(expr.children())
    };
    exprs.into_iter().map(of).sum()
}

/// For finding one row's keys in a table of so many entries.
fn hashing<'a>(keys: impl Iterator<Item = &'a Expr>, entries: f64) -> f64 {
    let each = |key: &Expr| if key.ty().is_text() { 6.0 } else { 2.0 };
    keys.map(each).sum::<f64>() * if entries > CACHED_ENTRIES { 2.5 } else { 1.0 }
}

/// For the work of one node, without that of its children. Runtime filters leave the share `kept` of its rows.
pub fn own(path: &Path, kept: f64) -> f64 {
    let rows = |child: usize| path.children.get(child).map_or(path.rows, |it| it.rows);
    let (filtering, expressions) = (evaluating(&path.filter), evaluating(path.operation.expressions()));
    let making = path.rows * evaluating(path.output.iter().map(|(_, expr)| expr));
    let work = match &*path.operation {
        Operation::Scan(scan) if matches!(scan.access, Access::Sequential) => {
            let read = path.note.reading.map_or(path.rows, |size| size.rows);
            // The fewer rows pass, the more of them are each a read from memory of their own.
            let fetching = 4.0 * path.output.len() as f64 * (1.0 - kept * path.rows / read.max(1.0)).max(0.0);
            let copied = if filtering > 0.0 || kept < 1.0 { path.rows * (fetching + copying(path)) } else { 0.0 };
            // One row in ten that a runtime filter leaves is enough to bring most of each column from memory.
            let narrowing =
                if kept < 1.0 { 1.0 + 0.5 * (10.0 * kept).min(1.0) * path.columns.len() as f64 } else { 0.0 };
            return read * (0.6 + narrowing) + kept * (read * filtering + copied + making);
        }
        Operation::Scan(_) => 200.0 * path.cost.total,
        Operation::HashJoin(join) => {
            let probing = hashing(join.keys.iter().map(|key| &key.outer), rows(1));
            let building = rows(1) * (2.0 * probing + copying(&path.children[1]) + 4.0);
            return building
                + kept
                    * (rows(0) * matching_share(path, join) * probing
                        + path.rows * (expressions + filtering + copying(path))
                        + making);
        }
        Operation::NestedLoop { parameters, .. } if parameters.is_empty() => rows(0) * rows(1) * (3.0 + expressions),
        Operation::NestedLoop { .. } => rows(0) * 2000.0,
        Operation::Aggregate(aggregate) => {
            let groups = path.note.groups.unwrap_or(path.rows);
            let calls = aggregate.calls.iter().map(|call| if call.state_types().is_some() { 1.0 } else { 15.0 });
            let each = hashing(aggregate.keys.iter(), groups) + calls.sum::<f64>() + expressions;
            rows(0) * each + groups * (10.0 + filtering + 2.0 * copying(path))
        }
        Operation::Sort { limit: Some(limit), .. }
            if as_integer(limit).is_none_or(|limit| (limit as f64) < rows(0) / 10.0) =>
        {
            rows(0) * (2.0 + expressions)
        }
        Operation::Sort { .. } => rows(0) * (20.0 + expressions + 3.0 * copying(path)),
        Operation::WindowAgg { calls, .. } => rows(0) * 20.0 * calls.len() as f64,
        Operation::SetOp { .. } | Operation::MergeJoin(_) => (rows(0) + rows(1)) * (20.0 + copying(path)),
        _ => rows(0) * (filtering + expressions),
    };
    kept * (work + making)
}
