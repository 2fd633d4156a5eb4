//! One SELECT, built in SQL's order: FROM, WHERE, GROUP BY, HAVING, windows, the list, DISTINCT, ORDER BY, LIMIT.

use fanin_syntax::ast::{self, ExprKind as Syntax};
use fanin_syntax::{Span, Spanned};

use super::expr::{argument_of, bare_name, integer, links, typed};
use super::window::default_window;
use super::{At, Binder, Clause, Level, Output, Relation, fail};
use crate::bail;
use crate::expr::{ColumnId, Expr, SortKey, WindowCall, function, operator};
use crate::plan::logical::{Condition, Grouping, Node, Op};
use crate::types::{Error, Result, SqlState, Type};

const MAX_TARGETS: usize = 1664;

/// An entry of the select list, or an expression that only ORDER BY or DISTINCT ON needs.
pub struct Target {
    /// `None` if it is not in the result.
    pub name: Option<String>,
    pub expr: Expr,
    pub untyped: Option<Expr>,
}

/// Sort keys, each with the number of its target.
type Order = Vec<(usize, SortKey)>;

#[derive(Default)]
struct Postponed {
    series: Vec<(ColumnId, Vec<Expr>)>,
    /// Each with the number of its target.
    values: Vec<(usize, ColumnId, Expr)>,
}

fn result(plan: Node, targets: Vec<Target>, ids: &[ColumnId]) -> Relation {
    let output = |(target, &id): (Target, _)| Some(Output { name: target.name?, id, untyped: target.untyped });
    Relation { plan, output: targets.into_iter().zip(ids).filter_map(output).collect() }
}

/// The place of the word with which a clause starts.
fn keyword<T>(clause: &Spanned<T>, word: &str) -> Span {
    Span { end: clause.span.start + word.len() as u32, ..clause.span }
}

impl Binder<'_> {
    pub(super) fn select(&mut self, select: &ast::Select, query: &ast::Query) -> Result<Relation> {
        self.levels.push(Level::default());
        let first_column = self.next_column;
        let input = self.join_list(None, &select.from)?;
        let input = self.where_clause(input, &select.condition)?;
        let relation = self.select_from(input, select, query, first_column);
        self.levels.pop();
        relation
    }

    /// Whether the plan is to be PostgreSQL's own.
    pub(super) fn is_postgres(&self) -> Result<bool> {
        Ok(self.context.settings.show("fanin.engine")? == "postgres")
    }

    fn select_from(
        &mut self,
        mut plan: Node,
        select: &ast::Select,
        query: &ast::Query,
        first: ColumnId,
    ) -> Result<Relation> {
        self.level().named.clear();
        self.level().clause = Clause::SELECT;
        self.name_windows(&select.windows)?;
        let mut targets = self.select_list(&select.targets)?;
        let mut having =
            self.conjuncts(select.having.as_ref(), keyword(&select.having, "HAVING"), Clause::grouped("HAVING"))?;
        let order = self.order_by(&query.order, &mut targets)?;
        let keys = select.distinct.iter().flat_map(|keys| &keys.value);
        let distinct_on: Vec<_> =
            keys.map(|key| self.target(key, &mut targets, "DISTINCT ON")).collect::<Result<_>>()?;
        let grouping = self.group_by(select, &targets)?;
        let level = self.level();
        let is_grouped = !(select.group_by.is_empty()
            && select.having.is_none()
            && level.aggregates.is_empty()
            && level.groupings.is_empty());
        if let Some(at) = query.locking.filter(|_| is_grouped || select.distinct.is_some() || !level.windows.is_empty())
        {
            return fail(
                SqlState::FEATURE_NOT_SUPPORTED,
                at,
                "FOR UPDATE is not allowed with DISTINCT, grouping or window functions",
            );
        }
        if is_grouped {
            let above = targets.iter_mut().map(|target| &mut target.expr).chain(&mut having).collect();
            plan = self.aggregate_rows(plan, grouping, above)?;
            plan = self.filter(plan, having);
        }
        let keys: Vec<_> = order.iter().map(|(target, _)| *target).chain(distinct_on.iter().copied()).collect();
        if self.level().windows.len() > 1 && self.is_postgres()? {
            self.order_windows(keys.iter().map(|key| targets[*key].expr.clone()).collect());
        }
        let may_postpone = select.distinct.as_ref().is_none_or(|keys| !keys.is_empty()) && !query.limit.with_ties;
        let postponed = if may_postpone { self.postpone(&mut targets, &keys, query)? } else { Postponed::default() };
        let (mut plan, mut ids) = self.compute_targets(plan, &targets, first)?;
        if let Some(keyword) = select.distinct.as_ref().filter(|keys| keys.is_empty()) {
            if let Some(hidden) = order.iter().position(|(target, _)| targets[*target].name.is_none()) {
                let message = "for SELECT DISTINCT, ORDER BY expressions must appear in select list";
                return fail(SqlState::INVALID_COLUMN_REFERENCE, query.order[hidden].expr.span, message);
            }
            plan = self.distinct(plan, &mut ids)?;
            plan = self.written(plan, [keyword.span]);
        }
        let (plan, keys) = self.sort(plan, &ids, order, &distinct_on, query)?;
        self.level().series = postponed.series;
        let plan = match self.level().series.is_empty() && query.limit.offset.is_none() {
            true => self
                .limit(plan, keys, &query.limit)?
                .compute(postponed.values.iter().map(|(_, id, value)| (*id, value.clone())).collect()),
            false => {
                let plan = self
                    .provide_series(plan, None)
                    .compute(postponed.values.iter().map(|(_, id, value)| (*id, value.clone())).collect());
                self.limit(plan, keys, &query.limit)?
            }
        };
        postponed.values.iter().for_each(|(target, id, _)| ids[*target] = *id);
        Ok(result(plan, targets, &ids))
    }

    /// As in PostgreSQL, volatile and set-returning targets that are no sort keys are computed after the sort.
    fn postpone(&mut self, targets: &mut [Target], keys: &[usize], query: &ast::Query) -> Result<Postponed> {
        let (level, mut postponed) = (self.level(), Postponed::default());
        if !level.pending.is_empty() || keys.is_empty() && query.limit.count.is_none() {
            return Ok(postponed);
        }
        let series: Vec<_> = level.series.iter().map(|(id, _)| *id).collect();
        let returns_set = |target: &Target| target.expr.columns().iter().any(|id| series.contains(id));
        if keys.iter().any(|key| returns_set(&targets[*key]))
            || !series.is_empty() && (keys.is_empty() || !level.windows.is_empty())
        {
            return Ok(postponed);
        }
        postponed.series = std::mem::take(&mut level.series);
        for (number, target) in targets.iter_mut().enumerate() {
            if !keys.contains(&number) && (returns_set(target) || target.expr.is_volatile()) {
                let (id, ty) =
                    (self.column(target.name.as_deref().unwrap_or("?column?"), target.expr.ty())?, target.expr.ty());
                postponed.values.push((number, id, std::mem::replace(&mut target.expr, Expr::null(ty))));
            }
        }
        Ok(postponed)
    }

    /// The operands of a condition's ANDs. `keyword` is the place of the word that introduces it.
    pub(super) fn conjuncts(
        &mut self,
        condition: Option<&ast::Expr>,
        keyword: Span,
        clause: Clause,
    ) -> Result<Vec<Expr>> {
        let links = condition.map_or(Vec::new(), |condition| links(condition, true));
        let construct = match clause.name {
            _ if links.len() > 1 => "AND",
            "JOIN conditions" => "JOIN/ON",
            name => name,
        };
        self.within(clause, |binder| {
            let bind = |link| {
                binder.boolean(link, construct).inspect(|bound| binder.note_condition(bound, [keyword, link.span]))
            };
            links.into_iter().map(bind).collect()
        })
    }

    pub(super) fn note_condition(&mut self, condition: &Expr, places: [Span; 2]) {
        self.conditions.push(Condition { columns: condition.columns(), places: places.map(|span| self.place(span)) });
    }

    pub(super) fn where_clause(&mut self, input: Node, condition: &Spanned<Option<ast::Expr>>) -> Result<Node> {
        let conjuncts = self.conjuncts(condition.as_ref(), keyword(condition, "WHERE"), Clause::plain("WHERE"))?;
        Ok(self.filter(input, conjuncts))
    }

    pub(super) fn select_list(&mut self, targets: &[ast::Target]) -> Result<Vec<Target>> {
        let mut columns = Vec::new();
        for ast::Target { expr: syntax, alias } in targets {
            if let Some(expanded) = self.expand_star(syntax)? {
                columns.extend(expanded);
            } else {
                let expr = self.expr(syntax)?;
                columns.push((alias.as_ref().map_or_else(|| self.heading(syntax), |alias| alias.text.clone()), expr));
            }
            if columns.len() > MAX_TARGETS {
                bail!(PROGRAM_LIMIT_EXCEEDED, "target lists can have at most {MAX_TARGETS} entries");
            }
        }
        let target = |(name, expr): (String, Expr)| {
            let untyped = (expr.ty() == Type::Unknown).then(|| expr.clone());
            Ok(Target { name: Some(name), expr: typed(expr)?, untyped })
        };
        columns.into_iter().map(target).collect()
    }

    /// The output column that a bare name or number refers to.
    pub(super) fn named_target(syntax: &ast::Expr, targets: &[Target], clause: &str) -> Result<Option<usize>> {
        let at = syntax.span;
        if let Some(name) = bare_name(syntax) {
            let mut named = (0..targets.len()).filter(|number| targets[*number].name.as_deref() == Some(name));
            let first = named.next();
            if first.is_some_and(|first| named.any(|other| targets[other].expr != targets[first].expr)) {
                return fail(SqlState::AMBIGUOUS_COLUMN, at, format!("{clause} \"{name}\" is ambiguous"));
            }
            return Ok(first);
        }
        let number = match &syntax.value {
            Syntax::Number(digits) => digits.parse::<i32>().ok(),
            Syntax::String(_) | Syntax::Bool(_) | Syntax::Null => None,
            _ => return Ok(None),
        };
        match number {
            Some(number @ 1..) if targets.get(number as usize - 1).is_some_and(|target| target.name.is_some()) => {
                Ok(Some(number as usize - 1))
            }
            Some(number) => fail(
                SqlState::INVALID_COLUMN_REFERENCE,
                at,
                format!("{clause} position {number} is not in select list"),
            ),
            None => fail(SqlState::SYNTAX_ERROR, at, format!("non-integer constant in {clause}")),
        }
    }

    /// Finds an expression among the targets, or adds it as a hidden one.
    fn target(&mut self, syntax: &ast::Expr, targets: &mut Vec<Target>, clause: &str) -> Result<usize> {
        if let Some(number) = Self::named_target(syntax, targets, clause)? {
            return Ok(number);
        }
        let expr = typed(self.expr(syntax)?)?;
        Ok(targets.iter().position(|target| target.expr == expr).unwrap_or_else(|| {
            targets.push(Target { name: None, expr, untyped: None });
            targets.len() - 1
        }))
    }

    pub(super) fn order_by(&mut self, written: &[ast::SortKey], targets: &mut Vec<Target>) -> Result<Order> {
        let mut order = Order::new();
        for key in written {
            let target = self.target(&key.expr, targets, "ORDER BY")?;
            order.push((target, self.sort_key(targets[target].expr.clone(), key)?));
        }
        Ok(order)
    }

    /// Adds the windows and set-returning functions, and gives each target a column of this level.
    pub(super) fn compute_targets(
        &mut self,
        mut plan: Node,
        targets: &[Target],
        first_column: ColumnId,
    ) -> Result<(Node, Vec<ColumnId>)> {
        for window in std::mem::take(&mut self.level().windows) {
            let input = self.provide_series(plan, Some(window.reads()));
            let input = self.provide(input, &window.expressions());
            let places = self.calls_of(window.defines());
            plan = self.written(input.under(window), places);
        }
        plan = self.provide_series(plan, None);
        plan = self.provide(plan, &targets.iter().map(|target| &target.expr).collect::<Vec<_>>());
        self.level().pending.clear();
        let (mut ids, mut computed, mut kept) = (Vec::new(), Vec::new(), std::collections::BTreeSet::new());
        for Target { name, expr, .. } in targets {
            ids.push(match *expr {
                Expr::Column(id, ty)
                    // A column under two names is two columns, which grouping sets can tell apart.
                    if id >= first_column && !self.outer_aggregates.contains(&id) && ty == self.columns.get(id).ty && kept.insert(id) =>
                {
                    id
                }
                _ => {
                    let id = self.column(name.as_deref().unwrap_or("?column?"), expr.ty())?;
                    self.inherit_collation(id, expr);
                    computed.push((id, expr.clone()));
                    id
                }
            });
        }
        Ok((plan.compute(computed), ids))
    }

    /// Removes duplicates, and replaces the ids by those of the result.
    pub(super) fn distinct(&mut self, input: Node, ids: &mut [ColumnId]) -> Result<Node> {
        if ids.is_empty() {
            return Ok(
                input.under(Op::Limit { limit: Some(argument_of("LIMIT", integer(1), Type::Int8)?), offset: None })
            );
        }
        let mut keys: Vec<(ColumnId, Expr)> = Vec::new();
        for id in ids {
            let (key, name) = (self.columns.reference(*id), self.columns.get(*id).name.clone());
            if let Some((known, _)) = keys.iter().find(|(_, known)| *known == key) {
                *id = *known;
            } else {
                key.ty().check_comparable("equality")?;
                *id = self.column(&name, key.ty())?;
                self.inherit_collation(*id, &key);
                keys.push((*id, key));
            }
        }
        Ok(input.under(Op::Aggregate(Grouping { keys, is_distinct: true, ..Grouping::default() })))
    }

    pub(super) fn sort_and_limit(
        &mut self,
        plan: Node,
        targets: Vec<Target>,
        ids: &[ColumnId],
        order: Order,
        query: &ast::Query,
    ) -> Result<Relation> {
        let (plan, keys) = self.sort(plan, ids, order, &[], query)?;
        Ok(result(self.limit(plan, keys, &query.limit)?, targets, ids))
    }

    fn sort(
        &mut self,
        mut plan: Node,
        ids: &[ColumnId],
        order: Order,
        distinct_on: &[usize],
        query: &ast::Query,
    ) -> Result<(Node, Vec<SortKey>)> {
        let mut keys: Vec<SortKey> = Vec::new();
        for (target, key) in order {
            let expr = self.columns.reference(ids[target]);
            if keys.iter().all(|known| known.expr != expr) {
                keys.push(SortKey { expr, ..key });
            }
        }
        if !distinct_on.is_empty() {
            let mut on: Vec<Expr> = keys.iter().map(|key| key.expr.clone()).collect();
            let wanted: Vec<_> = distinct_on.iter().map(|target| self.columns.reference(ids[*target])).collect();
            on.truncate(on.iter().take_while(|key| wanted.contains(key)).count());
            let mut order = keys.clone();
            for expr in wanted {
                expr.ty().check_comparable("equality")?;
                if on.contains(&expr) {
                    continue;
                } else if on.len() < order.len() {
                    bail!(
                        INVALID_COLUMN_REFERENCE,
                        "SELECT DISTINCT ON expressions must match initial ORDER BY expressions"
                    );
                }
                order.push(SortKey { expr: expr.clone(), descending: false, nulls_first: false });
                on.push(expr);
            }
            let written = if let ast::Body::Select(select) = &query.body { select.distinct.as_ref() } else { None };
            let places = written.map(|keys| keys.span).into_iter().chain([query.order.span]);
            plan = self.written(plan.under(Op::DistinctOn { on, order }), places);
        } else if !keys.is_empty() && !query.limit.with_ties {
            plan = self.written(plan.under(Op::Sort(keys.clone())), [query.order.span]);
        }
        Ok((plan, keys))
    }

    fn limit(&mut self, mut plan: Node, keys: Vec<SortKey>, written: &Spanned<ast::Limit>) -> Result<Node> {
        let mut count = |written: &Option<Box<ast::Expr>>, clause: &'static str| {
            let bind = |syntax| {
                argument_of(clause, self.constant(syntax, Clause::plain(clause), clause)?, Type::Int8).at(syntax.span)
            };
            written.as_deref().map(bind).transpose()
        };
        let (mut limit, offset) = (count(&written.count, "LIMIT")?, count(&written.offset, "OFFSET")?);
        if let Some(count) = limit.take_if(|_| written.with_ties) {
            if keys.is_empty() {
                bail!(SYNTAX_ERROR, "WITH TIES cannot be specified without ORDER BY clause");
            }
            let skipped = function("coalesce", offset.iter().cloned().chain([integer(0)]).collect())?;
            let rank = self.column("rank", Type::Int8)?;
            let call =
                WindowCall::new("rank", Vec::new()).unwrap_or_else(|| Err(Error::internal("rank is missing")))?;
            let window = Box::new(default_window(Vec::new(), keys.clone()));
            let ranked = plan.under(Op::Window { window, calls: vec![(rank, call)] });
            let last = operator("+", vec![count.clone(), skipped])?;
            let kept = vec![
                operator("<=", vec![self.columns.reference(rank), last])?,
                operator(">", vec![count, integer(0)])?,
            ];
            plan = ranked.filter(kept).under(Op::Sort(keys));
        }
        if limit.is_some() || offset.is_some() {
            plan = self.written(plan.under(Op::Limit { limit, offset }), [written.span]);
        }
        Ok(self.provide_parameters(plan))
    }
}
