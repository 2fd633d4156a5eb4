//! Calls of functions: the plain form, the forms that SQL spells with keywords, and windows.

use super::Parser;
use crate::ast::{Call, Expr, ExprKind, Frame, FrameBound, Over, QualifiedName, SortKey, TypeName, Window};
use crate::keywords::{Class, class};
use crate::lexer::Kind;
use crate::{Error, Result, Span};

const KEYWORD_CALLS: [&str; 13] = [
    "cast",
    "coalesce",
    "extract",
    "greatest",
    "grouping",
    "least",
    "merge_action",
    "normalize",
    "nullif",
    "overlay",
    "position",
    "substring",
    "trim",
];

/// A plain call of a built-in function.
pub fn call(name: &str, span: Span, arguments: Vec<Expr>) -> ExprKind {
    let name = QualifiedName { schema: None, text: name.into(), span };
    ExprKind::Call(Box::new(Call { name, arguments, ..Call::default() }))
}

impl Parser<'_> {
    /// The brackets after a function's name, and the clauses after those.
    pub(super) fn call_of(&mut self, name: QualifiedName) -> Result<ExprKind> {
        let mut call = Box::new(Call { name, ..Call::default() });
        self.expect("(")?;
        call.star = self.eat("*");
        if !call.star && !self.sees(")") {
            call.distinct = self.eat_any(&["all", "distinct"]) == Some("distinct");
            call.arguments = self.list(Self::argument)?;
            call.order = self.order_by()?;
        }
        self.expect(")")?;
        if self.token.kind == Kind::String && !call.arguments.is_empty() {
            // `bpchar(3) 'abc'` has turned out to be a type and a string.
            let modifiers = call.arguments.iter().map(Self::modifier).collect::<Result<_>>()?;
            let ty = Box::new(TypeName { name: call.name, modifiers, ..TypeName::default() });
            return Ok(ExprKind::Cast(Box::new(self.operand()?), ty));
        }
        self.clauses_of(&mut call)?;
        Ok(ExprKind::Call(call))
    }

    fn argument(&mut self) -> Result<Expr> {
        let (start, is_variadic) = (self.token.span, self.eat("variadic"));
        let is_named = self.sees_name_or(Class::FunctionName) && matches!(self.word(1), "=>" | ":=");
        let name = is_named.then(|| self.label().inspect(|_| _ = self.advance())).transpose()?;
        let mut argument = self.expr()?;
        if is_variadic {
            argument = self.since(start, ExprKind::Variadic(Box::new(argument)));
        }
        Ok(match name {
            Some(name) => self.since(start, ExprKind::Named(name, Box::new(argument))),
            None => argument,
        })
    }

    fn clauses_of(&mut self, call: &mut Call) -> Result<()> {
        if self.eat("within group") {
            if call.distinct || !call.order.is_empty() {
                return Err(Error::syntax("cannot use DISTINCT or ORDER BY with WITHIN GROUP").at(self.previous));
            }
            (call.order, call.within_group) = (self.bracketed(Self::order_by)?, true);
        }
        if self.eat("filter") {
            call.filter = Some(self.bracketed(|parser| parser.expect("where").and_then(|()| parser.expr()))?);
        }
        if self.eat("over") {
            call.over =
                Some(if self.sees("(") { Over::Window(Box::new(self.window()?)) } else { Over::Named(self.name()?) });
        }
        Ok(())
    }

    /// Whether a call comes next whose name is a keyword, and whose arguments have a grammar of their own.
    pub(super) fn sees_keyword_call(&self) -> bool {
        let word = self.word(0);
        let is_json_or_xml = (word.starts_with("json") || word.starts_with("xml")) && class(word) != Class::Plain;
        let is_call = (is_json_or_xml || word == "treat" || KEYWORD_CALLS.contains(&word)) && self.word(1) == "(";
        is_call || word == "cast" || self.sees("collation for")
    }

    pub(super) fn keyword_call(&mut self) -> Result<ExprKind> {
        let (mut name, span) = (self.word(0), self.advance());
        self.eat("for");
        self.expect("(")?;
        let arguments = match name {
            "cast" => {
                let operand = Box::new(self.expr()?);
                self.expect("as")?;
                let ty = Box::new(self.type_name()?);
                return self.expect(")").map(|()| ExprKind::Cast(operand, ty));
            }
            "coalesce" | "greatest" | "grouping" | "least" => self.list(Self::expr)?,
            "merge_action" => Vec::new(),
            "nullif" => self.pair(",", Self::expr)?,
            "position" => self.pair("in", Self::restricted_expr)?.into_iter().rev().collect(),
            "extract" => {
                let field = if self.token.kind == Kind::String { self.string()? } else { self.name()?.text };
                let field = self.constant(ExprKind::String(field));
                self.expect("from")?;
                vec![field, self.expr()?]
            }
            "overlay" | "substring" => self.string_arguments(name)?,
            "trim" => {
                name = match self.eat_any(&["leading", "trailing", "both"]) {
                    Some("leading") => "ltrim",
                    Some("trailing") => "rtrim",
                    _ => "btrim",
                };
                let before = if self.sees("from") { Vec::new() } else { self.list(Self::expr)? };
                let after = self.after("from", |parser| parser.list(Self::expr))?;
                after.into_iter().flatten().chain(before).collect()
            }
            _ => {
                // With plain arguments, `json_object` is the older function and not the standard's syntax.
                if name == "json_object" && !self.sees(")") && !self.sees("returning") {
                    let arguments = self.list(Self::expr)?;
                    if self.eat(")") {
                        return Ok(call(name, span, arguments));
                    }
                }
                self.lacks(&format!("function {name}"), span);
                self.skip_until(&[])?;
                self.expect(")")?;
                return self.clauses_of(&mut Call::default()).map(|()| ExprKind::Null);
            }
        };
        self.expect(")").map(|()| call(name, span, arguments))
    }

    fn pair(&mut self, between: &str, operand: fn(&mut Self) -> Result<Expr>) -> Result<Vec<Expr>> {
        let first = operand(self)?;
        self.expect(between)?;
        Ok(vec![first, operand(self)?])
    }

    /// The arguments of OVERLAY or SUBSTRING, which keywords or commas may separate.
    fn string_arguments(&mut self, function: &str) -> Result<Vec<Expr>> {
        let mut arguments = if self.sees(")") { Vec::new() } else { self.list(Self::argument)? };
        let keywords: &[_] = if function == "overlay" { &["placing"] } else { &["from", "for", "similar"] };
        match if arguments.len() == 1 { self.eat_any(keywords) } else { None } {
            None => return Ok(arguments),
            Some("similar") => {
                return self.pair("escape", Self::expr).map(|rest| arguments.into_iter().chain(rest).collect());
            }
            Some("placing") => arguments.extend(self.pair("from", Self::expr)?),
            Some("from") => arguments.push(self.expr()?),
            Some(_) => {
                let (length, start) = (self.expr()?, self.after("from", Self::expr)?);
                arguments.extend([start.unwrap_or_else(|| self.constant(ExprKind::Number("1".into()))), length]);
                return Ok(arguments);
            }
        }
        arguments.extend(self.after("for", Self::expr)?);
        Ok(arguments)
    }

    /// ORDER BY, if it comes next.
    pub(super) fn order_by(&mut self) -> Result<Vec<SortKey>> {
        if !self.eat("order") {
            return Ok(Vec::new());
        }
        self.expect("by")?;
        self.list(|parser| {
            let expr = parser.expr()?;
            let descending = match parser.eat_any(&["asc", "desc", "using"]) {
                Some("using") => {
                    let operator = parser.operator()?;
                    if !matches!(operator.text.as_str(), "<" | ">") {
                        parser.lacks(&format!("ORDER BY … USING {}", operator.text), operator.span);
                    }
                    operator.text == ">"
                }
                direction => direction == Some("desc"),
            };
            Ok(SortKey { expr, descending, nulls_first: parser.nulls_first() })
        })
    }

    pub(super) fn nulls_first(&mut self) -> Option<bool> {
        self.eat_any(&["nulls first", "nulls last"]).map(|words| words == "nulls first")
    }

    pub(super) fn window(&mut self) -> Result<Window> {
        self.bracketed(|parser| {
            let has_base = parser.sees_name() && !matches!(parser.word(0), "partition" | "rows" | "range" | "groups");
            let base = has_base.then(|| parser.name()).transpose()?;
            let partition =
                parser.after("partition", |parser| parser.expect("by").and_then(|()| parser.list(Self::expr)))?;
            let order = parser.order_by()?;
            let frame = parser.eat_any(&["rows", "range", "groups"]).map(|unit| parser.frame(unit)).transpose()?;
            Ok(Window { base, partition: partition.unwrap_or_default(), order, frame })
        })
    }

    fn frame(&mut self, unit: &'static str) -> Result<Frame> {
        let (has_end, start) = (self.eat("between"), self.frame_bound()?);
        let end = if has_end { self.expect("and").and_then(|()| self.frame_bound())? } else { FrameBound::CurrentRow };
        let exclude =
            self.after("exclude", |parser| parser.expect_any(&["current row", "group", "ties", "no others"]))?;
        Ok(Frame { unit, start, end, exclude: exclude.unwrap_or("no others") })
    }

    fn frame_bound(&mut self) -> Result<FrameBound> {
        if self.eat("current row") {
            return Ok(FrameBound::CurrentRow);
        }
        let is_unbounded = matches!(self.word(1), "preceding" | "following") && self.eat("unbounded");
        let offset = (!is_unbounded).then(|| self.expr()).transpose()?;
        Ok(match self.expect_any(&["preceding", "following"])? {
            "preceding" => FrameBound::Preceding(offset),
            _ => FrameBound::Following(offset),
        })
    }
}
