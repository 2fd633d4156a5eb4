//! FROM: tables, subqueries, functions and joins.

use super::Parser;
use crate::Result;
use crate::ast::{
    Alias, ExprKind, FromItem, Join, JoinCondition, JoinKind, Name, QualifiedName, Sample, Source, TypeName,
};
use crate::keywords::Class;

impl Parser<'_> {
    /// One entry of FROM, with all that is joined to it.
    pub(super) fn joined_tables(&mut self) -> Result<FromItem> {
        self.descend()?;
        let (first, mut joins) = (self.aliased_source()?, Vec::new());
        while let Some(join) = self.join()? {
            joins.push(join);
            self.check_chain(joins.len())?;
        }
        self.depth -= 1;
        if joins.is_empty() {
            return Ok(first);
        }
        Ok(FromItem { span: first.span.to(self.previous), source: Source::Joins(Box::new(first), joins), alias: None })
    }

    fn join(&mut self) -> Result<Option<Join>> {
        let (start, manner) = (self.token.span, self.eat_any(&["cross", "natural"]));
        let side = if manner == Some("cross") { None } else { self.eat_any(&["inner", "left", "right", "full"]) };
        let kind = match side {
            None if manner.is_none() && !self.sees("join") => return Ok(None),
            Some("left") => JoinKind::Left,
            Some("right") => JoinKind::Right,
            Some("full") => JoinKind::Full,
            _ => JoinKind::Inner,
        };
        if kind != JoinKind::Inner {
            self.eat("outer");
        }
        self.expect("join")?;
        let kind = self.since(start, kind);
        // In `a JOIN b JOIN c ON … ON …`, the first join's right side is the whole of the second.
        let right = if manner.is_some() { self.aliased_source()? } else { self.joined_tables()? };
        let start = self.token.span;
        let condition = match manner {
            Some("cross") => JoinCondition::None,
            Some(_) => JoinCondition::Natural,
            None if self.eat("using") => {
                JoinCondition::Using(self.bracketed_list(Self::name)?, self.after("as", Self::name)?)
            }
            None => JoinCondition::On(self.expect("on").and_then(|()| self.expr())?),
        };
        Ok(Some(Join { kind, right, condition: self.since(start, condition) }))
    }

    fn aliased_source(&mut self) -> Result<FromItem> {
        let (start, lateral) = (self.token.span, self.eat("lateral"));
        let mut source = match self.sees("(") {
            true if lateral => Source::Subquery { query: self.bracketed(Self::query)?, lateral },
            true => self.bracketed(Self::subquery_or_joins)?,
            false => self.table_or_function(lateral)?,
        };
        let alias =
            self.alias(if let Source::Functions { calls, .. } = &mut source { Some(&mut calls[0].1) } else { None })?;
        let span = start.to(self.previous);
        if let Source::Table { sample, .. } = &mut source
            && self.eat("tablesample")
        {
            let (method, percent) = (self.qualified_name()?, self.bracketed(Self::expr)?);
            *sample = Some(Box::new(Sample {
                method,
                percent,
                seed: self.after("repeatable", |parser| parser.bracketed(Self::expr))?,
            }));
        }
        Ok(FromItem { source, alias, span })
    }

    /// What follows an opening bracket. `(SELECT 1)` may turn out to be only the start of `(SELECT 1) UNION …`.
    fn subquery_or_joins(&mut self) -> Result<Source> {
        if self.sees_query() {
            return Ok(Source::Subquery { query: self.query()?, lateral: false });
        }
        match self.joined_tables()? {
            FromItem { source: Source::Subquery { query, lateral: false }, alias: None, .. } => {
                Ok(Source::Subquery { query: self.query_from(query)?, lateral: false })
            }
            FromItem { source: joins @ Source::Joins(..), alias: None, .. } => Ok(joins),
            _ => Err(self.unexpected()),
        }
    }

    fn table_or_function(&mut self, lateral: bool) -> Result<Source> {
        let is_qualified_call = self.word(1) == "." && self.word(3) == "(";
        let is_call =
            self.sees_name_or(Class::FunctionName) && (self.word(1) == "(" || !self.sees_name() || is_qualified_call);
        let calls = if self.eat("rows from") {
            self.bracketed_list(|parser| {
                Ok((
                    parser.operand()?,
                    if parser.eat("as") { parser.bracketed_list(Self::typed_column)? } else { Vec::new() },
                ))
            })?
        } else if is_call || lateral || self.sees_keyword_call() || self.sees_keyword_function() {
            vec![(self.operand()?, Vec::new())]
        } else {
            return self.table().map(|table| table.source);
        };
        if !calls.iter().all(|(call, _)| {
            matches!(call.value, ExprKind::Call(_) | ExprKind::Cast(..) | ExprKind::Keyword(_) | ExprKind::Null)
        }) {
            return Err(self.unexpected());
        }
        Ok(Source::Functions { calls, ordinality: self.eat("with ordinality") })
    }

    pub(super) fn table(&mut self) -> Result<FromItem> {
        let (start, (name, only)) = (self.token.span, self.relation()?);
        Ok(FromItem { source: Source::Table { name, only, sample: None }, alias: None, span: start.to(self.previous) })
    }

    /// A table's name, and whether ONLY leaves out its partitions.
    pub(super) fn relation(&mut self) -> Result<(QualifiedName, bool)> {
        let only = self.eat("only");
        let name = if only && self.sees("(") { self.bracketed(Self::qualified_name)? } else { self.qualified_name()? };
        if !only {
            self.eat("*");
        }
        Ok((name, only))
    }

    /// A function's alias may define its columns, and then needs no name.
    fn alias(&mut self, definitions: Option<&mut Vec<(Name, TypeName)>>) -> Result<Option<Alias>> {
        if !self.eat("as") && !self.sees_name() {
            return Ok(None);
        }
        let name = (definitions.is_none() || !self.sees("(")).then(|| self.name()).transpose()?;
        if let Some(definitions) = definitions.filter(|_| self.sees("(") && !matches!(self.word(2), "," | ")")) {
            *definitions = self.bracketed_list(Self::typed_column)?;
        }
        let columns = self.optional_list(Self::name)?;
        Ok(name.map(|name| Alias { name, columns }))
    }
}
