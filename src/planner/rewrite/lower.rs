//! Turns the bound query into the planner's tree. It folds constants, and sets aside what needs running only once.

use std::collections::{BTreeMap, BTreeSet};

use crate::bail;
use crate::expr::{ColumnId, Expr};
use crate::plan::logical::{self, Branch, Columns, Logical, SubqueryKind};
use crate::plan::{InitResult, JoinKind};
use crate::planner::exprs::{boolean, columns_of};
use crate::planner::tree::*;
use crate::types::Result;

/// Every later pass recurses over the tree, and wasm's stack is small.
const MAX_DEPTH: usize = 400;

/// Also gives the names of the CTEs, and the places of the scans by their numbers.
pub fn lower(
    root: Logical,
    output: &[ColumnId],
    parameters: &[ColumnId],
    columns: &mut Columns,
) -> Result<(Block, BTreeMap<u32, String>, BTreeMap<u32, Places>)> {
    let mut lowering = Lowering {
        columns,
        statement_values: parameters.iter().copied().collect(),
        statement_ctes: BTreeSet::new(),
        cte_names: BTreeMap::new(),
        init_blocks: Vec::new(),
        sources: 0,
        source_places: BTreeMap::new(),
    };
    let root = lowering.node(root, 0)?;
    let output = lowering.identity(output);
    Ok((Block { root, output, init_blocks: lowering.init_blocks }, lowering.cte_names, lowering.source_places))
}

struct Lowering<'a> {
    columns: &'a mut Columns,
    /// Parameters and CTEs that stay the same for the whole statement.
    statement_values: ColumnSet,
    statement_ctes: BTreeSet<u32>,
    cte_names: BTreeMap<u32, String>,
    init_blocks: Vec<(InitResult, Block)>,
    sources: u32,
    source_places: BTreeMap<u32, Places>,
}

impl Lowering<'_> {
    fn node(&mut self, mut logical: Logical, depth: usize) -> Result<Node> {
        if depth > MAX_DEPTH {
            bail!(STATEMENT_TOO_COMPLEX, "the query nests more than {MAX_DEPTH} joins, subqueries and clauses");
        }
        let mut places = None;
        while let Logical::Written { node, places: own } = logical {
            (logical, places) = (*node, Some(own));
        }
        let (op, inputs) = self.operator(logical)?;
        if let Op::Scan(scan) = &op {
            self.source_places.extend(places.clone().map(|places| (scan.source, places)));
        }
        let mut node = Node { places, ..Node::leaf(op) };
        // Where the init blocks start that belong to the input which may itself become one.
        let mut first_nested = self.init_blocks.len();
        for input in inputs {
            if matches!(node.op, Op::Subquery(_)) {
                first_nested = self.init_blocks.len();
            }
            node.inputs.push(self.node(input, depth + 1)?);
            self.set_aside_cte(&mut node, first_nested);
        }
        Ok(self.simplest_form(node, first_nested))
    }

    /// Takes a bound node apart.
    fn operator(&mut self, logical: Logical) -> Result<(Op, Vec<Logical>)> {
        let (mut op, inputs) = match logical {
            Logical::Written { node, .. } => return self.operator(*node),
            Logical::Scan { table, alias, columns, row_id } => {
                for (id, column) in columns.iter().zip(&table.columns) {
                    self.columns.rename(*id, &column.name);
                }
                self.sources += 1;
                let source = self.sources;
                (Op::Scan(TableScan { table, alias, source, copy: 0, columns, row_id, conditions: Vec::new() }), vec![])
            }
            Logical::Values { columns, rows } => (Op::Values { columns, rows }, vec![]),
            Logical::Series { alias, column, arguments } => (Op::Series { alias, column, arguments }, vec![]),
            Logical::CteScan { cte, name, alias, columns } => {
                (Op::CteScan(CteScan { cte, name, alias, columns, work_table: false }), vec![])
            }
            Logical::WorkTableScan { cte, name, alias, columns } => {
                (Op::CteScan(CteScan { cte, name, alias, columns, work_table: true }), vec![])
            }
            Logical::ProjectSet { input, series } => (Op::ProjectSet(series), vec![*input]),
            Logical::Filter { input, condition } => (Op::Filter(vec![condition]), vec![*input]),
            Logical::Compute { input, columns } => (Op::Compute(columns), vec![*input]),
            Logical::Join { kind, left, right, condition } => {
                let kind = match kind {
                    logical::JoinKind::Inner => JoinKind::Inner,
                    logical::JoinKind::Left => JoinKind::Left,
                    logical::JoinKind::Full => JoinKind::Full,
                };
                (Op::Join(Join { kind, conditions: condition.into_iter().collect(), guard: None }), vec![*left, *right])
            }
            Logical::Subquery { input, subquery, kind, result, guard } => {
                let question = match kind {
                    SubqueryKind::Scalar(column) => Question::Scalar(self.columns.reference(column)),
                    SubqueryKind::Exists => Question::Exists,
                    SubqueryKind::Any(test) => Question::Any(test),
                };
                // A guard holds parts of an expression whose own folding may skip them, so its errors do not count.
                let guard = guard.map(|guard| guard.clone().simplify().unwrap_or(guard));
                let mut op = Op::Subquery(Subquery { question, result, guard: None });
                fold_constants(&mut op)?;
                if let Op::Subquery(subquery) = &mut op {
                    subquery.guard = guard.filter(|guard| *guard != boolean(true));
                }
                return Ok((op, vec![*input, *subquery]));
            }
            Logical::Aggregate { input, keys, aggregates, is_distinct } => {
                (Op::Aggregate(Grouping { keys, calls: aggregates, is_distinct, ..Grouping::default() }), vec![*input])
            }
            Logical::Window { input, window, calls } => (Op::Window { window, calls }, vec![*input]),
            Logical::DistinctOn { input, on, order } => (Op::DistinctOn { on, order }, vec![*input]),
            Logical::Sort { input, keys } => (Op::Sort(keys), vec![*input]),
            Logical::Limit { input, limit, offset } => (Op::Limit { limit, offset }, vec![*input]),
            Logical::Union { columns, branches } => self.combine(Combination::UnionAll, columns, branches),
            Logical::SetOp { operation, all, columns, left, right } => {
                self.combine(Combination::SetOp { operation, all }, columns, vec![*left, *right])
            }
            Logical::RecursiveUnion { cte, all, columns, seed, step } => {
                self.combine(Combination::Recursive { cte, all }, columns, vec![*seed, *step])
            }
            Logical::With { cte, name, definition, body } => {
                self.cte_names.insert(cte, name);
                (Op::With { cte, output: self.identity(&definition.columns) }, vec![definition.plan, *body])
            }
        };
        fold_constants(&mut op)?;
        Ok((op, inputs))
    }

    fn combine(&self, how: Combination, columns: Vec<ColumnId>, inputs: Vec<Branch>) -> (Op, Vec<Logical>) {
        let references = |branch: &Branch| branch.columns.iter().map(|id| self.columns.reference(*id)).collect();
        let branches = inputs.iter().map(references).collect();
        (Op::Combine { how, columns, branches }, inputs.into_iter().map(|branch| branch.plan).collect())
    }

    fn identity(&self, ids: &[ColumnId]) -> Vec<(ColumnId, Expr)> {
        ids.iter().map(|id| (*id, self.columns.reference(*id))).collect()
    }

    /// Once its definition is lowered, and before its body is, an uncorrelated CTE leaves the tree.
    fn set_aside_cte(&mut self, node: &mut Node, first_nested: usize) {
        if let (Op::With { cte, output }, [definition]) = (&mut node.op, &mut node.inputs[..])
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
    for expr in op.expressions_mut() {
        *expr = std::mem::replace(expr, boolean(true)).simplify()?;
    }
    if let Op::Filter(conditions) | Op::Join(Join { conditions, .. }) = op {
        *conditions = super::implied::conjuncts(std::mem::take(conditions));
    }
    Ok(())
}
