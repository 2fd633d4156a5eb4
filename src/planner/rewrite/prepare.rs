//! The first pass over the bound query. It folds constants, and sets aside what needs running only once.

use std::collections::BTreeSet;

use litemap::LiteMap;

use crate::bail;
use crate::expr::{ColumnId, Expr};
use crate::plan::InitResult;
use crate::plan::logical::*;
use crate::planner::exprs::columns_of;
use crate::types::Result;

/// Every later pass recurses over the tree, and wasm's stack is small.
const MAX_DEPTH: usize = 400;

/// By their numbers, the names of a statement's CTEs and the places of its scans.
#[derive(Default)]
pub struct Origins {
    pub cte_names: LiteMap<u32, String>,
    pub scans: LiteMap<u32, Places>,
    /// The parameters that stay the same for the whole statement.
    pub statement_values: ColumnSet,
}

pub fn prepare(
    root: Node,
    output: &[ColumnId],
    parameters: &[ColumnId],
    columns: &mut Columns,
) -> Result<(Block, Origins)> {
    let mut preparation = Preparation {
        columns,
        statement_values: parameters.iter().copied().collect(),
        statement_ctes: BTreeSet::new(),
        init_blocks: Vec::new(),
        sources: 0,
        origins: Origins::default(),
    };
    let root = preparation.node(root, 0)?;
    let output = output.iter().map(|id| (*id, preparation.columns.reference(*id))).collect();
    let origins = Origins { statement_values: preparation.statement_values, ..preparation.origins };
    Ok((Block { root, output, init_blocks: preparation.init_blocks }, origins))
}

struct Preparation<'a> {
    columns: &'a mut Columns,
    /// Parameters and CTEs that stay the same for the whole statement.
    statement_values: ColumnSet,
    statement_ctes: BTreeSet<u32>,
    init_blocks: Vec<(InitResult, Block)>,
    sources: u32,
    origins: Origins,
}

impl Preparation<'_> {
    fn node(&mut self, mut node: Node, depth: usize) -> Result<Node> {
        if depth > MAX_DEPTH {
            bail!(STATEMENT_TOO_COMPLEX, "the query nests more than {MAX_DEPTH} joins, subqueries and clauses");
        }
        if let Op::Scan(scan) = &mut node.op {
            for (id, column) in scan.columns.iter().zip(&scan.table.columns) {
                self.columns.rename(*id, &column.name);
            }
            self.sources += 1;
            scan.source = self.sources;
            if let Some(places) = &node.places {
                self.origins.scans.insert(scan.source, places.clone());
            }
        } else if let Op::With { cte, name, .. } = &node.op {
            self.origins.cte_names.insert(*cte, name.clone());
        }
        fold_constants(&mut node.op)?;
        // Where the init blocks start that belong to the input which may itself become one.
        let mut first_nested = self.init_blocks.len();
        for input in std::mem::take(&mut node.inputs) {
            if matches!(node.op, Op::Subquery(_)) {
                first_nested = self.init_blocks.len();
            }
            node.inputs.push(self.node(input, depth + 1)?);
            self.set_aside_cte(&mut node, first_nested);
        }
        Ok(self.simplest_form(node, first_nested))
    }

    /// Once its definition is prepared, and before its body is, an uncorrelated CTE leaves the tree.
    fn set_aside_cte(&mut self, node: &mut Node, first_nested: usize) {
        if let (Op::With { cte, output, .. }, [definition]) = (&mut node.op, &mut node.inputs[..])
            && !self.statement_ctes.contains(cte)
            && self.is_self_contained(definition, output)
        {
            self.statement_ctes.insert(*cte);
            self.set_aside(InitResult::Cte(*cte), definition.take(), std::mem::take(output), first_nested);
        }
    }

    fn simplest_form(&mut self, mut node: Node, first_nested: usize) -> Node {
        match &mut node.op {
            Op::With { cte, .. } if self.statement_ctes.contains(cte) => node.inputs.remove(1),
            Op::Values { columns, rows } if rows.len() == 1 => {
                Node::one_row().compute(columns.iter().copied().zip(rows.remove(0)).collect())
            }
            Op::Subquery(Subquery { question, result, .. }) => {
                let output = match question {
                    Question::Scalar(value) => vec![(*result, value.clone())],
                    Question::Exists => Vec::new(),
                    Question::Any(_) => return node,
                };
                if !self.is_self_contained(&node.inputs[1], &output) {
                    return node;
                }
                // The result stays a column of its own, which an outer join can make NULL.
                let parameter = self.columns.add("", self.columns.get(*result).ty);
                let sets =
                    if output.is_empty() { InitResult::Exists(parameter) } else { InitResult::Scalar(parameter) };
                self.statement_values.insert(parameter);
                self.set_aside(sets, node.inputs.remove(1), output, first_nested);
                node.inputs.remove(0).compute(vec![(*result, self.columns.reference(parameter))])
            }
            _ => node,
        }
    }

    fn set_aside(&mut self, result: InitResult, root: Node, output: Vec<(ColumnId, Expr)>, first_nested: usize) {
        let init_blocks = self.init_blocks.split_off(first_nested);
        self.init_blocks.push((result, Block { root, output, init_blocks }));
    }

    /// Whether it gives the same rows wherever in the statement it is run.
    fn is_self_contained(&self, root: &Node, output: &[(ColumnId, Expr)]) -> bool {
        let mut free = root.free_columns();
        free.extend(columns_of(output.iter().map(|(_, expr)| expr)).difference(&root.yields()));
        let mut own_ctes = Vec::new();
        let reads_only_own_ctes = root.descendants().iter().all(|node| match &node.op {
            Op::With { cte, .. } => {
                own_ctes.push((*cte, false));
                true
            }
            Op::Combine { how: Combination::Recursive { cte, .. }, .. } => {
                own_ctes.push((*cte, true));
                true
            }
            Op::CteScan(scan) => {
                own_ctes.contains(&(scan.cte, scan.work_table)) || self.statement_ctes.contains(&scan.cte)
            }
            _ => true,
        });
        reads_only_own_ctes && free.is_subset(&self.statement_values)
    }
}

fn fold_constants(op: &mut Op) -> Result<()> {
    match op {
        // They are folded together, so that a false one spares those after it.
        Op::Filter(conditions) | Op::Join(Join { conditions, .. }) => {
            let whole = Expr::all(std::mem::take(conditions)).map(Expr::simplify).transpose()?;
            *conditions = super::implied::conjuncts(Vec::from_iter(whole));
        }
        // A guard holds parts of an expression whose own folding may skip them, so its errors do not count.
        Op::Subquery(Subquery { question, guard, .. }) => {
            let folded = guard.take().map(|guard| guard.clone().simplify().unwrap_or(guard));
            *guard = folded.filter(|guard| *guard != Expr::boolean(true));
            if let Question::Any(test) = question {
                *test = test.clone().simplify()?;
            }
        }
        _ => {
            for expr in op.expressions_mut() {
                *expr = std::mem::replace(expr, Expr::boolean(true)).simplify()?;
            }
        }
    }
    Ok(())
}
