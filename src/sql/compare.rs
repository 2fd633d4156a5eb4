//! Infix operators and predicates: comparisons of values and of rows, IS, IN, BETWEEN, ANY and ALL.

use fanin_syntax::Span;
use fanin_syntax::ast::{self, ExprKind as Syntax, Name};

use super::expr::{at_operator, negate_if, typed};
use super::record::{anonymous, fields_of};
use super::{At, Binder};
use crate::bail;
use crate::expr::{Expr, in_list, operator};
use crate::types::{Error, Result, SqlState};

/// The members of a row, or a value as a row of one.
pub fn row_members(syntax: &ast::Expr) -> &[ast::Expr] {
    if let Syntax::Row(members) = &syntax.value { members } else { std::slice::from_ref(syntax) }
}

pub fn any_of(conditions: Vec<Expr>) -> Expr {
    Expr::any(conditions).unwrap_or(Expr::boolean(false))
}

pub fn all_of(conditions: Vec<Expr>) -> Expr {
    Expr::all(conditions).unwrap_or(Expr::boolean(true))
}

impl Binder<'_> {
    fn row(&mut self, syntax: &ast::Expr) -> Result<Vec<Expr>> {
        if let Syntax::Row(members) = &syntax.value { self.members(members) } else { Ok(vec![self.expr(syntax)?]) }
    }

    pub(super) fn infix(&mut self, left: &ast::Expr, symbol: &Name, right: &ast::Expr) -> Result<Expr> {
        let (ours, theirs) = match (&left.value, &right.value) {
            (Syntax::Row(_), Syntax::Row(_)) => (self.row(left)?, self.row(right)?),
            (Syntax::Row(_), Syntax::Subquery(query)) => {
                (self.row(left)?, fields_of(&self.row_subquery(query)?)?.into_iter().map(|(_, field)| field).collect())
            }
            _ => (vec![self.expr(left)?], vec![self.expr(right)?]),
        };
        at_operator(self.compare_rows(&symbol.text, ours, theirs), symbol.span, [left, right])
    }

    pub(super) fn compare_rows(&mut self, symbol: &str, mut left: Vec<Expr>, mut right: Vec<Expr>) -> Result<Expr> {
        if left.len() != right.len() {
            bail!(SYNTAX_ERROR, "unequal number of entries in row expressions");
        }
        if left.is_empty() && !symbol.starts_with("IS ") {
            bail!(FEATURE_NOT_SUPPORTED, "cannot compare rows of zero length");
        } else if left.len() == 1 {
            left.append(&mut right);
            let bound =
                operator(symbol, left).map_err(|error| match self.context.catalog.kept("operator", symbol) {
                    Some(_) if error.state == SqlState::UNDEFINED_FUNCTION => {
                        Error::unsupported(format!("the operator {symbol} that a script defines"))
                    }
                    _ => error,
                })?;
            if matches!(symbol, "<" | "<=" | ">" | ">=") {
                self.note_order(&bound);
            }
            return self.with_case(bound);
        }
        let pairs = left.into_iter().zip(right).map(|(left, right)| vec![left, right]);
        match symbol {
            "=" | "IS NOT DISTINCT FROM" => {
                Ok(all_of(pairs.map(|pair| operator(symbol, pair)).collect::<Result<_>>()?))
            }
            "<>" | "IS DISTINCT FROM" => Ok(any_of(pairs.map(|pair| operator(symbol, pair)).collect::<Result<_>>()?)),
            // The first pair that differs decides.
            "<" | "<=" | ">" | ">=" => {
                let (last, mut equal, mut ways) = (pairs.len().saturating_sub(1), Vec::new(), Vec::new());
                for (number, pair) in pairs.enumerate() {
                    let mut way = self.copies(&equal)?;
                    way.push(operator(if number == last { symbol } else { &symbol[..1] }, self.copies(&pair)?)?);
                    ways.push(all_of(way));
                    equal.push(operator("=", pair)?);
                }
                self.mark_for_shards("ROW", any_of(ways))
            }
            _ => bail!(UNDEFINED_FUNCTION, "operator does not exist: record {symbol} record"),
        }
    }

    fn copies(&mut self, exprs: &[Expr]) -> Result<Vec<Expr>> {
        exprs.iter().map(|expr| self.copy(expr)).collect()
    }

    /// IS NULL, IS TRUE and the like. A row is null, or not null, only if all its members are.
    pub(super) fn test(&mut self, operand: &ast::Expr, negated: bool, test: &str) -> Result<Expr> {
        let is_null = |member| Ok(negate_if(negated, Expr::IsNull(Box::new(typed(member)?))));
        let words = format!("IS {}{test}", if negated { "NOT " } else { "" });
        match test {
            "NULL" => {
                let mut members = self.row(operand)?;
                if let ([value], false) = (&members[..], matches!(operand.value, Syntax::Row(_)))
                    && value.ty().fields().is_some()
                {
                    members = fields_of(&self.once(value.clone())?)?.into_iter().map(|(_, field)| field).collect();
                    members = self.copies(&members)?;
                }
                Ok(all_of(members.into_iter().map(is_null).collect::<Result<_>>()?))
            }
            "UNKNOWN" => is_null(self.boolean(operand, &words)?),
            _ => operator(&words, vec![self.boolean(operand, &words)?]),
        }
    }

    pub(super) fn membership(&mut self, subject: &ast::Expr, keyword: Span, list: &[ast::Expr]) -> Result<Expr> {
        let mut row = self.row(subject)?;
        if [subject].into_iter().chain(list).all(|member| matches!(member.value, Syntax::Row(_))) {
            let mut tests = Vec::new();
            for member in list {
                let (ours, theirs) = (self.copies(&row)?, self.row(member)?);
                tests.push(self.compare_rows("=", ours, theirs).at(member.span)?);
            }
            return Ok(any_of(tests));
        }
        if matches!(subject.value, Syntax::Row(_)) {
            row = vec![anonymous(row)?];
        }
        let members: Vec<_> = self.exprs(list)?.into_iter().map(|member| self.context.read_moment(member, row[0].ty())).collect();
        if members.iter().any(|member| member.as_literal().is_none()) {
            for _ in &members {
                self.copy(&row[0])?;
            }
        }
        at_operator(in_list(row.remove(0), members), keyword, [subject, &list[0]])
    }

    pub(super) fn between(
        &mut self,
        subject: &ast::Expr,
        keyword: Span,
        negated: bool,
        symmetric: bool,
        written: &[ast::Expr; 2],
    ) -> Result<Expr> {
        let (row, ends) = (self.row(subject)?, [self.row(&written[0])?, self.row(&written[1])?]);
        let mut ranges = Vec::new();
        for first in 0..=usize::from(symmetric) {
            let mut tests = Vec::new();
            for (symbol, end) in if negated { ["<", ">"] } else { [">=", "<="] }.into_iter().zip([first, 1 - first]) {
                let (ours, theirs) = (self.copies(&row)?, self.copies(&ends[end])?);
                tests.push(at_operator(self.compare_rows(symbol, ours, theirs), keyword, [subject, &written[end]])?);
            }
            ranges.push(if negated { any_of(tests) } else { all_of(tests) });
        }
        Ok(if negated { all_of(ranges) } else { any_of(ranges) })
    }

    /// `left op ANY (right)` or `ALL`, over a subquery or an array.
    pub(super) fn quantified(&mut self, left: &ast::Expr, symbol: &Name, all: bool, right: &ast::Expr) -> Result<Expr> {
        if let Syntax::Subquery(query) = &right.value {
            let row = self.row(left)?;
            return self.any_subquery(&symbol.text, all, row, query).at(symbol.span);
        }
        let subject = self.expr(left).and_then(|subject| self.once(subject))?;
        let array = self.expr(right)?;
        at_operator(self.any_element(subject, &symbol.text, all, array), symbol.span, [left, right])
    }
}
