//! Narrows a CTE that is read several times to the rows that some reader wants. PostgreSQL computes all of it.

use super::pushdown::push_down;
use crate::expr::Expr;
use crate::plan::InitResult;
use crate::plan::logical::{Block, Columns, CteScan, Node, Op};
use crate::planner::exprs::{as_column, substituted};

/// A CTE's readers come after it, and so are narrowed first.
pub fn narrow_ctes(block: &mut Block, columns: &Columns) {
    for at in (0..block.init_blocks.len()).rev() {
        let (InitResult::Cte(cte), definition) = &block.init_blocks[at] else { continue };
        let mut readers = Vec::new();
        find_readers(block, *cte, &mut readers);
        let is_volatile = |node: &&Node| node.op.expressions().into_iter().any(Expr::is_volatile);
        // A CTE with one reader was declared MATERIALIZED in order to keep conditions out.
        if readers.len() < 2
            || definition.root.descendants().iter().any(is_volatile)
            || definition.output.iter().any(|(_, expr)| expr.is_volatile())
        {
            continue;
        }
        let wanted = |(position, (_, value)): (usize, &(_, Expr))| {
            let mut alternatives = Vec::new();
            for (scan, conditions) in &readers {
                let id = scan.columns[position];
                let own =
                    conditions.iter().filter(|condition| tested_column(condition).and_then(as_column) == Some(id));
                let alternative = Expr::all(own.map(|it| substituted(it, &[(id, value.clone())])).collect())?;
                alternatives.extend((!alternatives.contains(&alternative)).then_some(alternative));
            }
            if alternatives.len() == 1 { alternatives.pop() } else { Some(Expr::Or(alternatives)) }
        };
        let conditions: Vec<Expr> = definition.output.iter().enumerate().filter_map(wanted).collect();
        if !conditions.is_empty() {
            push_down(&mut block.init_blocks[at].1.root, conditions, columns);
        }
    }
}

/// What a comparison with constants tests. Such a test cannot fail.
fn tested_column(condition: &Expr) -> Option<&Expr> {
    match condition {
        Expr::Compare(_, subject, constant) if constant.as_literal().is_some() => Some(subject.without_relabel()),
        Expr::InList(subject, _) => Some(subject.without_relabel()),
        _ => None,
    }
}

/// Each scan of the CTE, with the conditions that are applied to it.
fn find_readers<'a>(block: &'a Block, cte: u32, readers: &mut Vec<(&'a CteScan, &'a [Expr])>) {
    block.init_blocks.iter().for_each(|(_, inner)| find_readers(inner, cte, readers));
    let mut pending = vec![(&block.root, &[][..])];
    while let Some((node, above)) = pending.pop() {
        match &node.op {
            Op::CteScan(scan) if scan.cte == cte && !scan.work_table => readers.push((scan, above)),
            Op::Filter(conditions) => pending.push((&node.inputs[0], conditions)),
            _ => pending.extend(node.inputs.iter().map(|input| (input, &[][..]))),
        }
    }
}
