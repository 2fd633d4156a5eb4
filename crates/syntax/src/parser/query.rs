//! Queries: WITH, SELECT, VALUES, set operations, and the clauses that follow them.

use super::Parser;
use crate::ast::{
    Body, Cte, Expr, ExprKind, FromItem, GroupItem, Limit, Lock, LockStrength, Query, Select, SetOperation, Target,
    With,
};
use crate::keywords::needs_as;
use crate::lexer::Kind;
use crate::{Error, Result, Span, Spanned};

impl Parser<'_> {
    /// Whether a query comes next. One that starts with a bracket cannot be told from an expression yet.
    pub(super) fn sees_query(&self) -> bool {
        matches!(self.word(0), "select" | "with" | "table") || self.sees("values (")
    }

    pub(super) fn query(&mut self) -> Result<Box<Query>> {
        let with = self.with()?;
        self.query_after(with)
    }

    pub(super) fn query_after(&mut self, with: Spanned<With>) -> Result<Box<Query>> {
        self.descend()?;
        let mut query = self.term().and_then(|first| self.query_from(first))?;
        self.depth -= 1;
        if !with.queries.is_empty() {
            if !query.with.queries.is_empty() {
                return Err(Error::syntax("multiple WITH clauses not allowed").at(with.span));
            }
            query.with = with.value;
        }
        Ok(query)
    }

    /// The rest of a query whose first term has been read.
    pub(super) fn query_from(&mut self, first: Box<Query>) -> Result<Box<Query>> {
        let first = self.intersections(first)?;
        let operand = |parser: &mut Self| parser.term().and_then(|first| parser.intersections(first));
        let mut query = self.set_operations(first, &["UNION", "EXCEPT"], operand)?;
        let (start, order) = (self.token.span, self.order_by()?);
        if !order.is_empty() {
            if !query.order.is_empty() {
                return Err(Error::syntax("multiple ORDER BY clauses not allowed").at(order[0].expr.span));
            }
            query.order = self.since(start, order);
        }
        let locking = self.locking(&mut query.locks)?;
        self.limit(&mut query.limit)?;
        query.locking = if locking.is_some() { locking } else { self.locking(&mut query.locks)? }.or(query.locking);
        Ok(query)
    }

    /// INTERSECT binds more tightly than UNION and EXCEPT.
    fn intersections(&mut self, first: Box<Query>) -> Result<Box<Query>> {
        self.set_operations(first, &["INTERSECT"], Self::term)
    }

    fn set_operations(
        &mut self,
        first: Box<Query>,
        operators: &[&'static str],
        operand: fn(&mut Self) -> Result<Box<Query>>,
    ) -> Result<Box<Query>> {
        let mut operations = Vec::new();
        while let Some(operator) = operators.iter().find(|operator| operator.eq_ignore_ascii_case(self.word(0))) {
            let (start, all) = (self.advance(), self.eat_any(&["all", "distinct"]) == Some("all"));
            self.check_chain(operations.len() + 1)?;
            operations.push(SetOperation { operator: self.since(start, *operator), all, right: *operand(self)? });
        }
        Ok(if operations.is_empty() { first } else { self.bare(first.span, Body::SetOperations(first, operations)) })
    }

    /// `SELECT * FROM table`.
    pub(super) fn all_of(&self, table: FromItem) -> Body {
        let targets = vec![Target { expr: self.constant(ExprKind::Star(Vec::new())), alias: None }];
        Body::Select(Box::new(Select { targets, from: vec![table], ..Select::default() }))
    }

    pub(super) fn bare(&self, start: Span, body: Body) -> Box<Query> {
        let (with, order, limit) = Default::default();
        Box::new(Query { with, body, order, limit, locking: None, locks: Vec::new(), span: start.to(self.previous) })
    }

    /// An operand of a set operation.
    fn term(&mut self) -> Result<Box<Query>> {
        let start = self.token.span;
        let body = match self.eat_any(&["select", "values", "table"]) {
            Some("select") => Body::Select(self.select()?),
            Some("values") => Body::Values(self.list(|parser| {
                let (start, row) = (parser.token.span, parser.bracketed_list(Self::expr)?);
                Ok(parser.since(start, row))
            })?),
            Some(_) => self.table().map(|table| self.all_of(table))?,
            None => return self.bracketed(Self::query),
        };
        Ok(self.bare(start, body))
    }

    pub(super) fn with(&mut self) -> Result<Spanned<With>> {
        let start = self.token.span;
        let with = self.after("with", |parser| {
            let recursive = !matches!(parser.word(1), "as" | "(") && parser.eat("recursive");
            Ok(With { recursive, queries: parser.list(Self::cte)? })
        })?;
        Ok(self.since(start, with.unwrap_or_default()))
    }

    fn cte(&mut self) -> Result<Cte> {
        let (name, columns) = (self.name()?, self.optional_list(Self::name)?);
        self.expect("as")?;
        let materialized = self.eat_any(&["materialized", "not materialized"]) == Some("materialized");
        self.descend()?;
        let statement = self.bracketed(Self::query_or_write)?;
        self.depth -= 1;
        if self.eat_lacking("search") {
            self.expect_any(&["depth first by", "breadth first by"])?;
            self.columns_and_mark()?;
        }
        if self.eat_lacking("cycle") {
            self.columns_and_mark()?;
            if self.after("to", Self::operand)?.is_some() {
                self.expect("default").and_then(|()| self.operand())?;
            }
            self.expect("using").and_then(|()| self.name())?;
        }
        Ok(Cte { name, columns, materialized, statement })
    }

    /// `a, b SET mark`, in SEARCH and CYCLE.
    fn columns_and_mark(&mut self) -> Result<()> {
        self.list(Self::name)?;
        self.expect("set")?;
        self.name().map(drop)
    }

    fn select(&mut self) -> Result<Box<Select>> {
        let (mut select, start) = (Box::<Select>::default(), self.token.span);
        if self.eat_any(&["all", "distinct"]) == Some("distinct") {
            let keys = self.after("on", |parser| parser.bracketed_list(Self::expr))?;
            select.distinct = Some(self.since(start, keys.unwrap_or_default()));
        }
        if select.distinct.is_some() || !self.ends_select_list(0) {
            select.targets = self.list(Self::target)?;
        }
        if self.depth == 1 && self.into.is_none() && self.eat("into") {
            let is_temporary = self.persistence();
            self.eat("table");
            self.into = Some(self.new_name(is_temporary)?);
        }
        select.from = self.after("from", |parser| parser.list(Self::joined_tables))?.unwrap_or_default();
        select.condition = self.condition("where")?;
        let start = self.token.span;
        if self.eat("group") {
            self.expect("by")?;
            select.distinct_sets = self.eat_any(&["all", "distinct"]) == Some("distinct");
            let items = self.list(Self::group_item)?;
            select.group_by = self.since(start, items);
        }
        select.having = self.condition("having")?;
        if self.eat("window") {
            select.windows =
                self.list(|parser| Ok((parser.name()?, parser.expect("as").and_then(|()| parser.window())?)))?;
        }
        Ok(select)
    }

    pub(super) fn ends_select_list(&self, ahead: usize) -> bool {
        let clauses = "; ) from into where group having window union intersect except order limit offset fetch for on returning with";
        self.peek(ahead).kind == Kind::End || clauses.split(' ').any(|word| word == self.word(ahead))
    }

    /// WHERE or HAVING, if it comes next.
    pub(super) fn condition(&mut self, keyword: &str) -> Result<Spanned<Option<Expr>>> {
        let (start, condition) = (self.token.span, self.after(keyword, Self::expr)?);
        Ok(self.since(start, condition))
    }

    pub(super) fn target(&mut self) -> Result<Target> {
        if self.eat("*") {
            return Ok(Target { expr: self.constant(ExprKind::Star(Vec::new())), alias: None });
        }
        let around = self.target_depth.replace(self.depth + 1);
        let expr = self.expr()?;
        self.target_depth = around;
        let has_alias =
            self.eat("as") || matches!(self.token.kind, Kind::Word | Kind::QuotedName) && !needs_as(self.word(0));
        Ok(Target { expr, alias: has_alias.then(|| self.label()).transpose()? })
    }

    fn group_item(&mut self) -> Result<GroupItem> {
        self.descend()?;
        let item = match self.eat_any(&["rollup (", "cube (", "grouping sets (", "( )"]) {
            None => GroupItem::Keys(self.expr()?),
            Some("( )") => GroupItem::Keys(self.constant(ExprKind::Row(Vec::new()))),
            Some(opening) => {
                let item = match opening {
                    "rollup (" => GroupItem::Rollup(self.list(Self::expr)?),
                    "cube (" => GroupItem::Cube(self.list(Self::expr)?),
                    _ => GroupItem::Sets(self.list(Self::group_item)?),
                };
                self.expect(")").map(|()| item)?
            }
        };
        self.depth -= 1;
        Ok(item)
    }

    /// LIMIT or FETCH, and OFFSET, in either order. They join those that a query had inside its brackets.
    fn limit(&mut self, limit: &mut Spanned<Limit>) -> Result<()> {
        let (start, mut has_count, mut has_offset) = (self.token.span, false, false);
        loop {
            let (clause, slot, value) = if !has_offset && self.eat("offset") {
                has_offset = true;
                let offset = self.expr()?;
                self.eat_any(&["row", "rows"]);
                ("OFFSET", &mut limit.value.offset, Some(offset))
            } else if !has_count && self.eat("limit") {
                has_count = true;
                let count = (!self.eat("all")).then(|| self.expr()).transpose()?;
                if self.sees(",") {
                    let error = Error::syntax("LIMIT #,# syntax is not supported");
                    return Err(error.with_hint("Use separate LIMIT and OFFSET clauses.").at(start));
                }
                ("LIMIT", &mut limit.value.count, count)
            } else if !has_count && self.eat("fetch") {
                has_count = true;
                let count = self.fetch_count()?;
                limit.value.with_ties = self.expect_any(&["only", "with ties"])? == "with ties";
                ("LIMIT", &mut limit.value.count, Some(count))
            } else {
                return Ok(());
            };
            if std::mem::replace(slot, value.map(Box::new)).is_some() {
                return Err(Error::syntax(format!("multiple {clause} clauses not allowed")).at(start));
            }
            limit.span = start.to(self.previous);
        }
    }

    /// `FIRST 3 ROWS` or `NEXT ROW`.
    fn fetch_count(&mut self) -> Result<Expr> {
        self.expect_any(&["first", "next"])?;
        let count = match self.word(0) {
            "row" | "rows" if matches!(self.word(1), "only" | "with") => self.constant(ExprKind::Number("1".into())),
            "-" | "+" => self.number().map(|number| self.constant(ExprKind::Number(number)))?,
            _ => self.operand()?,
        };
        self.expect_any(&["row", "rows"]).map(|_| count)
    }

    /// The place of FOR UPDATE or one of its relatives, if that comes next.
    fn locking(&mut self, locks: &mut Vec<Lock>) -> Result<Option<Span>> {
        let start = self.token.span;
        while self.eat("for") {
            const WORDS: [&str; 5] = ["key share", "share", "no key update", "update", "read only"];
            let written = self.expect_any(&WORDS)?;
            let strength = WORDS.iter().zip(LockStrength::ALL).find(|(words, _)| **words == written);
            let tables = self.after("of", |parser| parser.list(Self::qualified_name))?.unwrap_or_default();
            let impatience = self.eat_any(&["nowait", "skip locked"]);
            locks.extend(strength.map(|(_, strength)| Lock { strength, tables, impatience }));
        }
        Ok((!locks.is_empty() && start != self.token.span).then(|| start.to(self.previous)))
    }
}
