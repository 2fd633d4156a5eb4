//! Refuses a plan that would compare, sort or group here a value that only its real server can.
//!
//! fanin holds such a value as the text that the server prints. This check follows that text from its scan through the plan.

use litemap::LiteMap;

use super::Note;
use crate::catalog::{Catalog, TextKind};
use crate::expr::{AggregateCall, AggregateFunction, Coercion, ColumnId, Comparison, Expr, WindowFunction, marked};
use crate::plan::{AggregateMode, InitResult, Operation, Plan};
use crate::types::{Error, Result};

/// The functions whose result a collation changes. Those of regular expressions come in addition.
const COLLATABLE: [&str; 11] =
    ["lower", "upper", "initcap", "greatest", "least", "~~*", "!~~*", "~", "!~", "~*", "!~*"];

/// What a piece of text is, and the remote column that makes it so.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Text {
    kind: TextKind,
    column: String,
    /// Whether the query says `COLLATE "C"` of it, which then holds for all that it meets.
    is_pinned: bool,
}

#[derive(Default)]
struct Flow {
    columns: LiteMap<ColumnId, Text>,
    /// The columns that each CTE yields.
    ctes: LiteMap<(u32, bool), Vec<ColumnId>>,
    has_changed: bool,
}

/// Also makes each Sort follow the order of the server's encoding.
pub fn check(root: &mut Plan, notes: &[Note], catalog: &Catalog) -> Result<()> {
    let (nodes, mut flow) = (root.nodes(), Flow::default());
    for node in &nodes {
        let Operation::ForeignScan(scan) = &node.operation else { continue };
        for ((table, _), ids) in scan.tables.iter().zip(&notes[node.id as usize].table_columns) {
            let table = catalog.table(table.id)?;
            for (position, (id, column)) in ids.iter().zip(&table.columns).enumerate() {
                let kind = catalog.text_kind(table, position);
                if kind != TextKind::Bytewise {
                    flow.raise(
                        *id,
                        Text { kind, column: format!("\"{}\" of \"{}\"", column.name, table.name), is_pinned: false },
                    );
                }
            }
        }
    }
    if flow.columns.is_empty() {
        return Ok(());
    }
    while std::mem::take(&mut flow.has_changed) {
        nodes.iter().rev().for_each(|node| flow.follow(node, &notes[node.id as usize]));
    }
    nodes.into_iter().try_for_each(|node| flow.check_node(node))?;
    flow.recode_sort_keys(root);
    Ok(())
}

impl Flow {
    fn raise(&mut self, id: ColumnId, text: Text) {
        if self.columns.get(&id).map_or(text != Text::default(), |known| text > *known) {
            self.columns.insert(id, text);
            self.has_changed = true;
        }
    }

    fn of_column(&self, id: ColumnId) -> Text {
        self.columns.get(&id).cloned().unwrap_or_default()
    }

    fn of_all<'a>(&self, parts: impl IntoIterator<Item = &'a Expr>) -> Text {
        let texts: Vec<Text> = parts.into_iter().map(|part| self.of(part)).collect();
        let text = texts.iter().max().cloned().unwrap_or_default();
        if texts.iter().any(|text| text.is_pinned) { text.pinned() } else { text }
    }

    fn of(&self, expr: &Expr) -> Text {
        match expr {
            _ if !expr.ty().is_text() => Text::default(),
            Expr::Column(id, _) => self.of_column(*id),
            Expr::Call(function, operands, _) if function.name() == "COLLATE" => self.of_all(operands).pinned(),
            // The cast gives real text, in the database's collation.
            Expr::Cast(inner, _, Coercion::Explicit) if self.of(inner).kind >= TextKind::Opaque => {
                Text { kind: TextKind::Collated, ..self.of(inner) }
            }
            _ => self.of_all(expr.children()),
        }
    }

    fn define(&mut self, id: ColumnId, ty_is_text: bool, sources: &[Expr]) {
        if ty_is_text {
            self.raise(id, self.of_all(sources));
        }
    }

    /// Passes what is known of a node's inputs on to its columns.
    fn follow(&mut self, node: &Plan, note: &Note) {
        let mut defined: Vec<Vec<Expr>> = Vec::new();
        let mut copies: Vec<Vec<ColumnId>> = Vec::new();
        match &node.operation {
            Operation::ForeignScan(_) => {
                note.pushed_outputs.iter().for_each(|(id, expr)| self.raise(*id, self.of(expr)));
                for grouping in note.pushed_grouping.iter() {
                    grouping.keys.iter().for_each(|(id, key)| self.raise(*id, self.of(key)));
                    grouping.calls.iter().for_each(|(id, call)| self.define(*id, call.ty.is_text(), &call.arguments));
                }
            }
            Operation::Aggregate(aggregate) => {
                defined.extend(aggregate.keys.iter().map(|key| vec![key.clone()]));
                let calls = aggregate.calls.iter().filter(|_| aggregate.mode != AggregateMode::Partial);
                defined.extend(calls.map(|call| call.arguments.clone()));
            }
            Operation::WindowAgg { calls, .. } => {
                defined.resize(node.columns.len() - calls.len(), Vec::new());
                defined.extend(calls.iter().map(|call| match &call.function {
                    WindowFunction::Aggregate(call) => call.arguments.clone(),
                    _ => call.arguments.clone(),
                }));
            }
            Operation::Values { rows } => {
                defined.extend(
                    (0..node.columns.len()).map(|at| rows.iter().filter_map(|row| row.get(at).cloned()).collect()),
                );
            }
            Operation::CteScan { cte, positions, .. } | Operation::WorkTableScan { cte, positions, .. } => {
                let yielded = self.ctes.get(&(*cte, matches!(node.operation, Operation::WorkTableScan { .. })));
                copies.extend(yielded.map(|ids| positions.iter().map(|at| ids[*at]).collect()));
            }
            Operation::RecursiveUnion { cte, .. } => {
                self.has_changed |= self.ctes.insert((*cte, true), node.column_ids()).is_none();
                copies.extend(node.children.iter().map(Plan::output_ids));
            }
            Operation::Append { .. } | Operation::MergeAppend { .. } | Operation::SetOp { .. } => {
                copies.extend(node.children.iter().map(Plan::output_ids));
            }
            _ => {}
        }
        node.columns.iter().zip(defined).for_each(|((id, ty), sources)| self.define(*id, ty.is_text(), &sources));
        for ((id, _), source) in copies.into_iter().flat_map(|ids| node.columns.iter().zip(ids)) {
            self.raise(*id, self.of_column(source));
        }
        node.output.iter().for_each(|(id, expr)| self.raise(*id, self.of(expr)));
        for init in &node.init_plans {
            match (init.result, init.plan.output.first()) {
                (InitResult::Scalar(id), Some((value, _))) => self.raise(id, self.of_column(*value)),
                (InitResult::Cte(cte), _) => {
                    self.has_changed |= self.ctes.insert((cte, false), init.plan.output_ids()).is_none()
                }
                _ => {}
            }
        }
    }

    fn recode_sort_keys(&self, node: &mut Plan) {
        if let Operation::Sort { keys, .. } = &mut node.operation {
            for key in keys.iter_mut().filter(|key| self.of(&key.expr).kind == TextKind::Windows1252) {
                key.expr = marked("WIN1252", key.expr.clone());
            }
        }
        let below = node.init_plans.iter_mut().map(|init| &mut init.plan).chain(&mut node.children);
        below.for_each(|child| self.recode_sort_keys(child));
    }

    fn check_node(&self, node: &Plan) -> Result<()> {
        let outputs = node.output.iter().map(|(_, expr)| expr);
        node.operation
            .expressions()
            .into_iter()
            .chain(&node.filter)
            .chain(outputs)
            .try_for_each(|it| self.check_expr(it))?;
        match &node.operation {
            Operation::Sort { keys, .. } => {
                keys.iter().try_for_each(|key| self.of(&key.expr).allows(TextKind::Windows1252, "ordering by"))
            }
            Operation::MergeAppend { keys, .. } | Operation::Gather { merge_keys: keys, .. } => {
                keys.iter().try_for_each(|key| self.of(&key.expr).allows_order())
            }
            Operation::MergeJoin(join) => {
                join.keys.iter().try_for_each(|key| self.of_all([&key.outer, &key.inner]).allows_order())
            }
            Operation::HashJoin(join) => {
                join.keys.iter().try_for_each(|key| self.of_all([&key.outer, &key.inner]).allows_equality())
            }
            Operation::Scan(_) => {
                node.operation.expressions().into_iter().try_for_each(|key| self.of(key).allows_order())
            }
            Operation::Unique { keys } => keys.iter().try_for_each(|key| self.of(key).allows_equality()),
            Operation::SetOp { .. } | Operation::RecursiveUnion { all: false, .. } => {
                node.columns.iter().try_for_each(|(id, _)| self.of_column(*id).allows_equality())
            }
            Operation::Aggregate(aggregate) => {
                aggregate.keys.iter().try_for_each(|key| self.of(key).allows_equality())?;
                aggregate.calls.iter().try_for_each(|call| self.check_call(call))
            }
            Operation::WindowAgg { window, calls, .. } => {
                let keys = window.partition.iter().chain(window.order.iter().map(|key| &key.expr));
                keys.into_iter().try_for_each(|key| self.of(key).allows_equality())?;
                calls.iter().try_for_each(|call| match &call.function {
                    WindowFunction::Aggregate(call) => self.check_call(call),
                    _ => Ok(()),
                })
            }
            _ => Ok(()),
        }
    }

    fn check_call(&self, call: &AggregateCall) -> Result<()> {
        call.order.iter().try_for_each(|key| self.of(&key.expr).allows_order())?;
        match call.function {
            AggregateFunction::Min | AggregateFunction::Max => self.of_all(&call.arguments).allows_order(),
            // DISTINCT sorts, which shows in the text that is joined.
            _ if call.distinct && (call.keeps_rows() || call.function == AggregateFunction::StringAgg) => {
                self.of_all(&call.arguments).allows_order()
            }
            AggregateFunction::Count if !call.distinct => Ok(()),
            _ => self.of_all(&call.arguments).allows_equality(),
        }
    }

    fn check_expr(&self, expr: &Expr) -> Result<()> {
        let operands = || self.of_all(expr.children());
        match expr {
            Expr::Compare(Comparison::Lt | Comparison::LtEq | Comparison::Gt | Comparison::GtEq, ..) => {
                operands().allows_order()
            }
            Expr::Compare(..) | Expr::InList(..) => operands().allows_equality(),
            Expr::Cast(_, to, Coercion::Explicit) if to.is_text() => operands().allows(TextKind::Opaque, "casting"),
            Expr::Cast(_, to, _) if !to.is_text() => operands().allows(TextKind::Nondeterministic, "casting"),
            Expr::Call(function, arguments, _) => match function.name() {
                "COLLATE" => operands().allows(TextKind::Nondeterministic, "collating"),
                "concat" | "concat_ws" | "format" | "num_nulls" | "num_nonnulls" => Ok(()),
                name => {
                    let has_pattern = name.starts_with("regexp_") || name == "substring" && arguments[1].ty().is_text();
                    let most =
                        if has_pattern || COLLATABLE.contains(&name) { TextKind::Bytewise } else { TextKind::Collated };
                    operands().allows(most, &format!("applying {name} to"))
                }
            },
            _ => Ok(()),
        }?;
        expr.children().into_iter().try_for_each(|child| self.check_expr(child))
    }
}

impl Text {
    fn pinned(self) -> Text {
        if self.kind >= TextKind::Opaque { self } else { Text { is_pinned: true, ..Text::default() } }
    }

    fn allows_order(&self) -> Result<()> {
        self.allows(TextKind::Bytewise, "ordering by")
    }

    fn allows_equality(&self) -> Result<()> {
        self.allows(TextKind::Collated, "comparing")
    }

    fn allows(&self, most: TextKind, action: &str) -> Result<()> {
        let (detail, hint) = match self.kind {
            kind if kind <= most => return Ok(()),
            TextKind::OpaqueWithOwnCast => ("has a type that fanin lacks", "Cast it to text in a view on the server."),
            TextKind::Opaque => ("has a type that fanin lacks", "Write ::text after it to use what the server prints."),
            _ => (
                "has a collation or an encoding that is not fanin's",
                "Write COLLATE \"C\" after it to go by its bytes.",
            ),
        };
        Err(Error::unsupported(format!("{action} column {} outside its server", self.column))
            .with_detail(format!("There it {detail}, and this step cannot be sent to the server."))
            .with_hint(hint))
    }
}
