//! What operators work on: constants, columns, brackets, CASE and arrays.

use super::Parser;
use super::call::call;
use crate::ast::{Expr, ExprKind, Name, Part, QualifiedName, Subscript, TypeName};
use crate::keywords::Class;
use crate::lexer::Kind;
use crate::{Error, Result, Span};

/// The functions that are written without brackets. The first four may have a precision.
const KEYWORD_FUNCTIONS: [&str; 12] = [
    "current_time",
    "current_timestamp",
    "localtime",
    "localtimestamp",
    "current_catalog",
    "current_date",
    "current_role",
    "current_schema",
    "current_user",
    "session_user",
    "system_user",
    "user",
];

/// A string whose first letter gives its type.
fn typed_string(ty: &str, text: String, span: Span) -> ExprKind {
    let name = QualifiedName { text: ty.into(), schema: None, span };
    ExprKind::Cast(
        Box::new(Expr { value: ExprKind::String(text), span }),
        Box::new(TypeName { name, ..TypeName::default() }),
    )
}

impl Parser<'_> {
    pub(super) fn operand(&mut self) -> Result<Expr> {
        let start = self.token.span;
        let kind = match self.token.kind {
            Kind::Number => ExprKind::Number(self.number()?),
            Kind::String if self.sql[start.start as usize..].starts_with(['n', 'N']) => {
                typed_string("bpchar", self.string()?, start)
            }
            Kind::String => ExprKind::String(self.string()?),
            _ if self.token.flaw.is_some() => return Err(self.unexpected()),
            Kind::BitString => self.bit_string()?,
            Kind::Parameter => self.parameter()?,
            _ if self.sees("(") => self.brackets()?,
            _ => self.starting_with_word()?,
        };
        Ok(self.since(start, kind))
    }

    /// `B'101'` is the text of a value of type `bit`.
    fn bit_string(&mut self) -> Result<ExprKind> {
        let span = self.token.span;
        let written = &self.sql[span.start as usize..span.end as usize];
        let digits = written[1..].trim_matches('\'').to_owned();
        if written.starts_with(['x', 'X']) || digits.contains(|c| !matches!(c, '0' | '1')) {
            self.lacks("a bit string", span);
        }
        self.advance();
        Ok(typed_string("bit", digits, span))
    }

    fn parameter(&mut self) -> Result<ExprKind> {
        let span = self.advance();
        let number: i32 =
            self.sql[span.range()][1..].parse().map_err(|_| Error::syntax("parameter number too large").at(span))?;
        self.highest_parameter = self.highest_parameter.max(number as usize);
        self.subscripts(span, ExprKind::Parameter(number as usize))
    }

    /// An expression in brackets, a row or a subquery.
    fn brackets(&mut self) -> Result<ExprKind> {
        let (start, mut members) = (self.token.span, self.bracketed(Self::exprs_or_query)?);
        if members.len() == 1 { self.subscripts(start, members.remove(0).value) } else { self.row(members) }
    }

    fn row(&mut self, mut members: Vec<Expr>) -> Result<ExprKind> {
        let span = self.token.span;
        if !self.eat("overlaps") {
            return Ok(ExprKind::Row(members));
        }
        self.eat("row");
        let others = self.bracketed_list(Self::expr)?;
        if (members.len(), others.len()) != (2, 2) {
            return Err(Error::syntax("wrong number of parameters in an OVERLAPS expression").at(span));
        }
        members.extend(others);
        Ok(call("overlaps", span, members))
    }

    /// What follows an opening bracket. `(SELECT 1)` may turn out to be only the start of `(SELECT 1) UNION …`.
    pub(super) fn expr_or_query(&mut self) -> Result<Expr> {
        let start = self.token.span;
        let query = match self.sees_query() {
            true => self.query()?,
            false => match self.expr()? {
                Expr { value: ExprKind::Subquery(first), .. } => self.query_from(first)?,
                other => return Ok(other),
            },
        };
        Ok(self.since(start, ExprKind::Subquery(query)))
    }

    pub(super) fn exprs_or_query(&mut self) -> Result<Vec<Expr>> {
        let (is_query, mut members) = (self.sees_query(), vec![self.expr_or_query()?]);
        while !is_query && self.eat(",") {
            members.push(self.expr()?);
        }
        Ok(members)
    }

    /// Any subscripts and field names that follow a value.
    fn subscripts(&mut self, start: Span, mut value: ExprKind) -> Result<ExprKind> {
        for part in self.path()? {
            let whole = Box::new(self.since(start, value));
            value = match part {
                Part::Subscripts(subscripts) => ExprKind::Subscripts(whole, subscripts),
                Part::Field(name) => ExprKind::Field(whole, Some(name)),
            };
        }
        Ok(if self.eat(". *") { ExprKind::Field(Box::new(self.since(start, value)), None) } else { value })
    }

    pub(super) fn path(&mut self) -> Result<Vec<Part>> {
        let mut parts = Vec::new();
        loop {
            self.reach(self.depth + parts.len())?;
            let mut subscripts = Vec::new();
            while self.eat("[") {
                let first = (!self.sees(":")).then(|| self.expr()).transpose()?;
                subscripts.push(match (first, self.eat(":")) {
                    (Some(index), false) => Subscript::Index(index),
                    (first, _) => Subscript::Slice(first, (!self.sees("]")).then(|| self.expr()).transpose()?),
                });
                self.expect("]")?;
            }
            parts.extend((!subscripts.is_empty()).then_some(Part::Subscripts(subscripts)));
            if self.sees(". *") || !self.eat(".") {
                return Ok(parts);
            }
            parts.push(Part::Field(self.label()?));
        }
    }

    fn starting_with_word(&mut self) -> Result<ExprKind> {
        match self.eat_any(&["null", "true", "false", "default", "case", "array", "row (", "exists ("]) {
            Some("null") => Ok(ExprKind::Null),
            Some("default") => Ok(ExprKind::Default),
            Some("case") => self.case(),
            Some("array") if self.sees("(") => self.bracketed(Self::query).map(ExprKind::ArrayOfRows),
            Some("array") => self.array().map(|array| array.value),
            Some("row (") => self.list_until(")", Self::expr).and_then(|members| self.row(members)),
            Some("exists (") => self.query().and_then(|query| self.expect(")").map(|()| ExprKind::Exists(query))),
            Some(truth) => Ok(ExprKind::Bool(truth == "true")),
            None if self.sees_keyword_call() => self.keyword_call(),
            None => self.starting_with_name(),
        }
    }

    pub(super) fn sees_keyword_function(&self) -> bool {
        KEYWORD_FUNCTIONS.contains(&self.word(0)) && !self.sees("current_schema (")
    }

    pub(super) fn keyword_function(&mut self) -> Result<ExprKind> {
        let keyword = self.expect_any(&KEYWORD_FUNCTIONS)?;
        let (span, value) = (self.previous, ExprKind::Keyword(keyword));
        let Some(name) = ["timetz", "timestamptz", "time", "timestamp"]
            .into_iter()
            .zip(KEYWORD_FUNCTIONS)
            .find(|(_, own)| *own == keyword && self.sees("("))
        else {
            return Ok(value);
        };
        let (name, modifiers) =
            (QualifiedName { schema: None, text: name.0.into(), span }, vec![self.bracketed(Self::integer)?]);
        Ok(ExprKind::Cast(
            Box::new(self.since(span, value)),
            Box::new(TypeName { name, modifiers, ..TypeName::default() }),
        ))
    }

    /// A column, a call, or a type with a string after it.
    fn starting_with_name(&mut self) -> Result<ExprKind> {
        let start = self.token.span;
        if self.sees_keyword_function() {
            return self.keyword_function();
        } else if self.sees_keyword_typed_string() {
            return self.keyword_typed_string();
        }
        let (can_be_column, can_be_function) = (self.sees_name(), self.sees_name_or(Class::FunctionName));
        let first = if can_be_column || can_be_function { self.label()? } else { return Err(self.unexpected()) };
        let parts: Vec<Name> = if can_be_column { self.dotted(first)? } else { vec![first] };
        if (can_be_function || parts.len() > 1) && (self.sees("(") || self.token.kind == Kind::String) {
            let name = self.qualify(parts)?;
            if self.sees("(") {
                return self.call_of(name);
            }
            let text = Box::new(self.operand()?);
            Ok(ExprKind::Cast(text, Box::new(TypeName { name, ..TypeName::default() })))
        } else if !can_be_column {
            Err(self.unexpected())
        } else if self.eat(". *") {
            Ok(ExprKind::Star(parts))
        } else {
            self.subscripts(start, ExprKind::Column(parts))
        }
    }

    fn case(&mut self) -> Result<ExprKind> {
        let operand = (!self.sees("when")).then(|| self.expr()).transpose()?.map(Box::new);
        let mut branches = Vec::new();
        while branches.is_empty() || self.sees("when") {
            self.expect("when")?;
            let condition = self.expr()?;
            self.expect("then")?;
            branches.push((condition, self.expr()?));
        }
        let otherwise = self.after("else", Self::expr)?.map(Box::new);
        self.expect("end").map(|()| ExprKind::Case { operand, branches, otherwise })
    }

    /// `[1, 2]` or `[[1], [2]]`.
    fn array(&mut self) -> Result<Expr> {
        let start = self.token.span;
        self.descend()?;
        self.expect("[")?;
        let members = self.list_until("]", if self.sees("[") { Self::array } else { Self::expr })?;
        self.depth -= 1;
        Ok(self.since(start, ExprKind::Array(members)))
    }

    /// A string or a number that the grammar supplies as an argument.
    pub(super) fn constant(&self, kind: ExprKind) -> Expr {
        self.since(self.previous, kind)
    }
}
