//! How columns are printed. As in PostgreSQL, a column is shown as the expression that made it, further down the plan.

use super::Display;
use crate::catalog::TableRef;
use crate::expr::{
    AggregateCall, ColumnId, Expr, FrameBound, FrameUnit, SortKey, Window, WindowCall, WindowFunction, quote_ident,
};
use crate::plan::logical::Columns;
use crate::plan::logical::{Grouping, mark_of};
use crate::plan::{Aggregate, AggregateMode, ForeignScan, Operation, Plan};
use crate::planner::Note;
use crate::planner::column_map::ColumnMap;
use crate::planner::exprs::as_column;

/// Stands for a table in `Relations` until aliases are settled.
pub const TABLE_PLACEHOLDER: char = '?';

/// A longer label gives way to the column's name, since each level of a plan can double it.
const LONGEST_LABEL: usize = 4000;

pub type Labels = ColumnMap<Label>;

/// A partial state takes several columns and prints as one, so the others have empty labels.
#[derive(Clone, Default)]
pub struct Label {
    pub bare: String,
    pub qualified: String,
    /// Whether this node computes it. A parent puts such a label in parentheses.
    is_computed: bool,
}

impl Label {
    pub fn plain(text: String) -> Label {
        Label { bare: text.clone(), qualified: text, is_computed: false }
    }

    fn column(alias: &str, name: &str) -> Label {
        let bare = quote_ident(name);
        Label { qualified: format!("{}.{bare}", quote_ident(alias)), bare, is_computed: false }
    }

    pub fn computed(text: &dyn Fn(bool) -> String) -> Label {
        Label { bare: text(false), qualified: text(true), is_computed: true }
    }

    fn text(&self, qualified: bool) -> String {
        if qualified { self.qualified.clone() } else { self.bare.clone() }
    }
}

/// The labels of the columns that one node's expressions read.
pub struct Scope<'a> {
    columns: &'a Columns,
    /// The node's own columns, which its filter and its output read.
    own: Labels,
    /// Its children's outputs, and parameters.
    inputs: Labels,
    /// The table to which any other column belongs.
    alias: Option<String>,
    /// The name of a window, or of a join's mark.
    pub name: String,
}

impl<'a> Scope<'a> {
    fn of_table(display: &Display<'a>, alias: &str) -> Scope<'a> {
        let (columns, inputs) = (&display.planned.columns, display.parameters.clone());
        Scope { columns, own: Labels::new(), inputs, alias: Some(alias.into()), name: String::new() }
    }

    pub fn define(&mut self, id: ColumnId, label: Label) {
        self.inputs.insert(id, label);
    }

    fn label(&self, id: ColumnId, own: bool) -> Label {
        let known = self.own.get(&id).filter(|_| own).or(self.inputs.get(&id)).cloned();
        known.unwrap_or_else(|| match &self.alias {
            Some(alias) => Label::column(alias, &self.columns.get(id).name),
            None => Label::plain(quote_ident(&self.columns.get(id).name)),
        })
    }

    /// An expression over the node's own columns.
    pub fn own(&self, expr: &Expr, qualified: bool) -> String {
        expr.explain(&|id| self.label(id, true).text(qualified))
    }

    /// An expression over what the node reads.
    pub fn input(&self, expr: &Expr, qualified: bool) -> String {
        expr.explain(&|id| self.label(id, false).text(qualified))
    }

    fn of_input(&self, expr: &Expr) -> Label {
        as_column(expr)
            .map_or_else(|| Label::computed(&|qualified| self.input(expr, qualified)), |id| self.label(id, false))
    }

    fn of_call(&self, call: &AggregateCall, qualified: bool) -> String {
        let expr = |expr: &Expr| self.input(expr, qualified);
        call_text(call, &expr, &|key| expr(&key.expr) + direction(key))
    }

    pub fn outputs(&self, plan: &Plan) -> Labels {
        let label = |(id, expr): &(ColumnId, Expr)| {
            let label = match as_column(expr) {
                Some(source) => self.label(source, true),
                None => Label::computed(&|qualified| self.own(expr, qualified)),
            };
            let label = match label {
                label if label.qualified.len() > LONGEST_LABEL => {
                    Label::plain(quote_ident(&self.columns.get(*id).name))
                }
                Label { bare, qualified, is_computed: true } => {
                    Label { bare: format!("({bare})"), qualified: format!("({qualified})"), is_computed: false }
                }
                label => label,
            };
            (*id, label)
        };
        plan.output.iter().map(label).collect()
    }

    fn of_aggregate(&self, aggregate: &Aggregate) -> Vec<Label> {
        let mut labels: Vec<Label> = aggregate.keys.iter().map(|key| self.of_input(key)).collect();
        for (position, call) in aggregate.calls.iter().enumerate() {
            match &aggregate.mode {
                AggregateMode::Simple => labels.push(Label::computed(&|qualified| self.of_call(call, qualified))),
                AggregateMode::Partial => {
                    labels.push(Label::computed(&|qualified| format!("PARTIAL {}", self.of_call(call, qualified))));
                    labels.extend(call.state_types().into_iter().flatten().skip(1).map(|_| Label::default()));
                }
                AggregateMode::Finalize(states) => {
                    let state = self.label(states[position][0], false);
                    labels.push(Label::computed(&|qualified| {
                        let state = state.text(qualified);
                        let call_within = state.strip_prefix("(PARTIAL ").and_then(|rest| rest.strip_suffix(')'));
                        call_within.map_or_else(|| self.of_call(call, qualified), String::from)
                    }));
                }
            }
        }
        labels
    }

    fn of_window_call(&self, call: &WindowCall) -> Label {
        Label::computed(&|qualified| {
            let arguments: Vec<String> =
                call.arguments.iter().map(|argument| self.input(argument, qualified)).collect();
            match &call.function {
                WindowFunction::Aggregate(call) => format!("{} OVER {}", self.of_call(call, qualified), self.name),
                _ => format!("{}({}) OVER {}", call.name(), arguments.join(", "), self.name),
            }
        })
    }

    fn of_foreign_scan(&mut self, scan: &ForeignScan, note: &Note) -> Labels {
        for ((_, alias), columns) in scan.tables.iter().zip(&note.table_columns) {
            self.inputs.extend(columns.iter().map(|id| (*id, Label::column(alias, &self.columns.get(*id).name))));
        }
        let mut labels = note.pushed_grouping.as_ref().map_or_else(Labels::new, |grouping| self.of_grouping(grouping));
        self.inputs.extend(labels.clone());
        labels.extend(note.pushed_outputs.iter().map(|(id, expr)| (*id, self.of_input(expr))));
        labels
    }

    fn of_grouping(&self, grouping: &Grouping) -> Labels {
        let keys = grouping.keys.iter().map(|(id, key)| (*id, self.of_input(key)));
        let received = |call, qualified| format!("({})", self.of_call(call, qualified));
        let calls = grouping
            .calls
            .iter()
            .map(|(id, call)| (*id, Label { is_computed: false, ..Label::computed(&|it| received(call, it)) }));
        keys.chain(calls).collect()
    }
}

impl<'a> Display<'a> {
    /// `inputs` label the children's outputs.
    pub(super) fn scope(&mut self, plan: &Plan, inputs: Vec<Labels>) -> Scope<'a> {
        let note = &self.planned.notes[plan.id as usize];
        let mut scope = Scope { alias: None, ..Scope::of_table(self, "") };
        scope.inputs.extend(inputs.into_iter().rev().flatten());
        let passed_on = || plan.children[0].output.iter().map(|(id, _)| scope.label(*id, false));
        let by_position: Vec<Label> = match &plan.operation {
            Operation::Aggregate(aggregate) => scope.of_aggregate(aggregate),
            Operation::Append { .. } | Operation::MergeAppend { .. } if note.parent.is_some() => {
                let alias = note.parent.as_ref().map_or("", |(_, alias)| alias);
                let first =
                    plan.children[0].nodes().into_iter().find_map(alias_of).map(|it| format!("{}.", quote_ident(it)));
                // The first partition's labels serve, under the parent's name.
                let renamed = |label: Label| match &first {
                    Some(first) => Label {
                        qualified: label.qualified.replace(first, &format!("{}.", quote_ident(alias))),
                        ..label
                    },
                    None => label,
                };
                passed_on().map(renamed).collect()
            }
            Operation::Append { .. }
            | Operation::MergeAppend { .. }
            | Operation::SetOp { .. }
            | Operation::RecursiveUnion { .. } => passed_on().collect(),
            Operation::ProjectSet { series } => {
                let call =
                    |arguments: &Vec<Expr>| Label::computed(&|qualified| series_call(&scope, arguments, qualified));
                passed_on().chain(series.iter().map(call)).collect()
            }
            Operation::WindowAgg { calls, .. } => {
                let passed_on: Vec<Label> = passed_on().collect();
                self.windows += 1;
                scope.name = format!("w{}", self.windows);
                passed_on.into_iter().chain(calls.iter().map(|call| scope.of_window_call(call))).collect()
            }
            Operation::ForeignScan(scan) => {
                scope.own = scope.of_foreign_scan(scan, note);
                Vec::new()
            }
            Operation::HashJoin(join) | Operation::NestedLoop { join, .. } if mark_of(&join.kind).is_some() => {
                self.marks += 1;
                scope.name = format!("(Mark {})", self.marks);
                scope.own.extend(mark_of(&join.kind).map(|mark| (mark, Label::plain(scope.name.clone()))));
                Vec::new()
            }
            Operation::BitmapIndexScan(_) => {
                scope.alias.clone_from(&self.table);
                Vec::new()
            }
            Operation::Result { .. } if note.subquery.is_some() => {
                let alias = note.subquery.as_deref().unwrap_or_default();
                plan.columns.iter().map(|(id, _)| Label::column(alias, &scope.columns.get(*id).name)).collect()
            }
            _ => {
                scope.alias = alias_of(plan).map(String::from);
                Vec::new()
            }
        };
        scope.own.extend(plan.column_ids().into_iter().zip(by_position));
        scope
    }
}

pub fn alias_of(plan: &Plan) -> Option<&str> {
    match &plan.operation {
        Operation::Scan(scan) => Some(&scan.alias),
        Operation::ForeignScan(scan) => scan.tables.first().map(|(_, alias)| alias.as_str()),
        Operation::Series { alias, .. } | Operation::CteScan { alias, .. } | Operation::WorkTableScan { alias, .. } => {
            Some(alias)
        }
        Operation::Values { .. } => Some("*VALUES*"),
        _ => None,
    }
}

/// A function that returns a set is planned as the unnesting of an array, but is shown as it was written.
pub fn series_function(arguments: &[Expr]) -> (&str, &[Expr]) {
    match arguments {
        [Expr::Call(function, written, _)] if function.returns_set() => (function.name(), written),
        [_] => ("unnest", arguments),
        _ => ("generate_series", arguments),
    }
}

pub fn series_call(scope: &Scope, arguments: &[Expr], qualified: bool) -> String {
    let (name, arguments) = series_function(arguments);
    let arguments: Vec<String> = arguments.iter().map(|argument| scope.input(argument, qualified)).collect();
    format!("{name}({})", arguments.join(", "))
}

/// What follows a sort key, where it is not the default.
pub fn direction(key: &SortKey) -> &'static str {
    match (key.descending, key.nulls_first) {
        (false, false) => "",
        (false, true) => " NULLS FIRST",
        (true, true) => " DESC",
        (true, false) => " DESC NULLS LAST",
    }
}

/// An aggregate call as SQL, given how to write an expression and a sort key.
pub fn call_text(call: &AggregateCall, expr: &dyn Fn(&Expr) -> String, key: &dyn Fn(&SortKey) -> String) -> String {
    let (keys, is_within) = (call.order.iter().map(key).collect::<Vec<_>>().join(", "), call.function.is_ordered_set());
    let arguments: Vec<_> =
        call.arguments.iter().skip(if is_within { call.order.len() } else { 0 }).map(expr).collect();
    let mut inside = if call.distinct { String::from("DISTINCT ") } else { String::new() };
    inside += &if call.arguments.is_empty() { "*".into() } else { arguments.join(", ") };
    if !keys.is_empty() {
        inside += &format!("{}ORDER BY {keys}", if is_within { ") WITHIN GROUP (" } else { " " });
    }
    let filter = call.filter.as_ref().map(|filter| format!(" FILTER (WHERE {})", expr(filter))).unwrap_or_default();
    format!("{}({inside}){filter}", call.function.name())
}

/// `public.p1 t_1`, where an alias that is the table's name is left out.
pub fn table_text(schema: Option<&str>, table: &str, alias: &str) -> String {
    let name = schema.into_iter().chain([table]).map(quote_ident).collect::<Vec<_>>().join(".");
    if alias == table { name } else { format!("{name} {}", quote_ident(alias)) }
}

/// Fills in the placeholders of `Relations`.
pub fn relations(template: &str, tables: &[(TableRef, String)], verbose: bool) -> String {
    let names = tables
        .iter()
        .map(|(table, alias)| table_text(verbose.then_some(&table.schema), &table.name, alias))
        .chain([String::new()]);
    template.split(TABLE_PLACEHOLDER).zip(names).map(|(before, name)| format!("{before}{name}")).collect()
}

/// What stands between the brackets after OVER.
pub fn window_text(window: &Window, expr: &dyn Fn(&Expr) -> String, key: &dyn Fn(&SortKey) -> String) -> String {
    let clause =
        |heading: &str, items: Vec<String>| (!items.is_empty()).then(|| format!("{heading} {}", items.join(", ")));
    let bound = |bound: &FrameBound| match bound {
        FrameBound::UnboundedPreceding => "UNBOUNDED PRECEDING".into(),
        FrameBound::Preceding(offset) => expr(offset) + " PRECEDING",
        FrameBound::CurrentRow => "CURRENT ROW".into(),
        FrameBound::Following(offset) => expr(offset) + " FOLLOWING",
        FrameBound::UnboundedFollowing => "UNBOUNDED FOLLOWING".to_string(),
    };
    let unit = match window.unit {
        FrameUnit::Rows => "ROWS",
        FrameUnit::Range => "RANGE",
        FrameUnit::Groups => "GROUPS",
    };
    let exclusion = ["", " EXCLUDE CURRENT ROW", " EXCLUDE GROUP", " EXCLUDE TIES"][window.exclusion as usize];
    let frame = format!("{unit} BETWEEN {} AND {}{exclusion}", bound(&window.start), bound(&window.end));
    let parts = [
        clause("PARTITION BY", window.partition.iter().map(expr).collect()),
        clause("ORDER BY", window.order.iter().map(key).collect()),
        Some(frame).filter(|frame| frame != "RANGE BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW"),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
}
