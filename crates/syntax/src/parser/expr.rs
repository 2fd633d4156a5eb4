//! Operators and their precedence, by precedence climbing: read an operand, and then each operator that binds more
//! tightly than the one on the left.

use super::Parser;
use super::call::call;
use crate::ast::{Expr, ExprKind, Name};
use crate::lexer::Kind;
use crate::{Result, Span};

/// From the loosest to the tightest, as in the table "Operator Precedence" of PostgreSQL's manual.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Precedence {
    Lowest,
    Or,
    And,
    Not,
    Is,
    Comparison,
    /// BETWEEN, IN, LIKE, ILIKE and SIMILAR TO.
    Membership,
    OtherOperator,
    Sum,
    Product,
    Power,
    AtTimeZone,
    Collate,
    Sign,
    Cast,
}

/// Whether keywords may be operators. Where AND, IN or NOT NULL may follow an expression, they may not.
#[derive(Clone, Copy, PartialEq)]
enum Keywords {
    Allowed,
    Forbidden,
}

impl Parser<'_> {
    pub(super) fn expr(&mut self) -> Result<Expr> {
        self.above(Precedence::Lowest, Keywords::Allowed)
    }

    /// For a column's DEFAULT, the lower end of BETWEEN, and the operands of POSITION.
    pub(super) fn restricted_expr(&mut self) -> Result<Expr> {
        self.above(Precedence::Lowest, Keywords::Forbidden)
    }

    /// An expression whose operators all bind more tightly than `floor`.
    fn above(&mut self, floor: Precedence, keywords: Keywords) -> Result<Expr> {
        let deepest_beside = std::mem::take(&mut self.deepest);
        self.descend()?;
        let mut left = self.prefixed(keywords)?;
        while let Some(precedence) = self.infix_precedence(keywords).filter(|precedence| *precedence > floor) {
            // What has been read so far moves one level down, under the operator.
            self.reach(self.deepest + 1)?;
            let (start, kind) = (left.span, self.infix(Box::new(left), precedence, keywords)?);
            left = self.since(start, kind);
        }
        self.depth -= 1;
        self.deepest = self.deepest.max(deepest_beside);
        Ok(left)
    }

    fn prefixed(&mut self, keywords: Keywords) -> Result<Expr> {
        let start = self.token.span;
        let kind = match self.symbol_precedence() {
            _ if keywords == Keywords::Allowed && self.eat("not") => {
                ExprKind::Not(Box::new(self.above(Precedence::Not, keywords)?))
            }
            Some(precedence @ (Precedence::Sum | Precedence::OtherOperator)) => {
                let floor = if precedence == Precedence::Sum { Precedence::Sign } else { precedence };
                let (operator, operand) = (self.operator()?, self.above(floor, keywords)?);
                match &operand.value {
                    // The sign belongs to the number, or -2147483648 would be a bigint.
                    ExprKind::Number(digits) if operator.text == "-" => {
                        ExprKind::Number(digits.strip_prefix('-').map_or_else(|| format!("-{digits}"), String::from))
                    }
                    _ => ExprKind::Prefix(operator, Box::new(operand)),
                }
            }
            _ => return self.operand(),
        };
        Ok(self.since(start, kind))
    }

    /// The precedence of the operator that comes next, if it is written in symbols.
    fn symbol_precedence(&self) -> Option<Precedence> {
        Some(match self.word(0) {
            "operator" if self.word(1) == "(" => Precedence::OtherOperator,
            _ if self.token.kind != Kind::Operator => return None,
            "=>" => return None,
            "=" | "<>" | "!=" | "<" | "<=" | ">" | ">=" => Precedence::Comparison,
            "+" | "-" => Precedence::Sum,
            "*" | "/" | "%" => Precedence::Product,
            "^" => Precedence::Power,
            _ => Precedence::OtherOperator,
        })
    }

    fn infix_precedence(&self, keywords: Keywords) -> Option<Precedence> {
        let precedence = match self.word(0) {
            "::" => return Some(Precedence::Cast),
            "is" if self.sees("is distinct") || self.sees("is not distinct") => return Some(Precedence::Is),
            _ if keywords == Keywords::Forbidden => return self.symbol_precedence(),
            "isnull" | "notnull" => return Some(Precedence::Is),
            "or" => Precedence::Or,
            "and" => Precedence::And,
            "is" => Precedence::Is,
            "between" | "in" | "like" | "ilike" => Precedence::Membership,
            "similar" if self.word(1) == "to" => Precedence::Membership,
            "not" if matches!(self.word(1), "between" | "in" | "like" | "ilike" | "similar") => Precedence::Membership,
            "at" if matches!(self.word(1), "time" | "local") => Precedence::AtTimeZone,
            "collate" => Precedence::Collate,
            _ => return self.symbol_precedence(),
        };
        // In `SELECT 1 in FROM t`, the keyword is the column's name.
        let is_last = || self.word(1) == "," || self.ends_select_list(1);
        (self.target_depth != Some(self.depth) || !is_last()).then_some(precedence)
    }

    /// A symbol, or `OPERATOR(schema.symbol)`.
    pub(super) fn operator(&mut self) -> Result<Name> {
        let (start, is_spelled_out) = (self.token.span, self.eat("operator ("));
        while is_spelled_out && self.sees_name() {
            let schema = self.name()?;
            if schema.text != "pg_catalog" {
                self.lacks("an operator outside pg_catalog", schema.span);
            }
            self.expect(".")?;
        }
        if self.token.kind != Kind::Operator {
            return Err(self.unexpected());
        }
        let text = if self.sees("!=") { "<>" } else { self.word(0) }.to_owned();
        self.advance();
        if is_spelled_out {
            self.expect(")")?;
        }
        Ok(Name { text, span: start.to(self.previous) })
    }

    /// The operator that comes next, with all that it takes on its right.
    fn infix(&mut self, left: Box<Expr>, precedence: Precedence, keywords: Keywords) -> Result<ExprKind> {
        match precedence {
            Precedence::Or => self.chain(*left, "or", precedence).map(ExprKind::Or),
            Precedence::And => self.chain(*left, "and", precedence).map(ExprKind::And),
            Precedence::Is => self.test(left, keywords),
            Precedence::Membership => self.membership(left),
            Precedence::AtTimeZone => self.time_zone(*left),
            Precedence::Collate | Precedence::Cast => self.suffix(left),
            _ => self.operator().and_then(|operator| self.right_side(left, operator, precedence, keywords)),
        }
    }

    fn chain(&mut self, first: Expr, keyword: &str, precedence: Precedence) -> Result<Vec<Expr>> {
        let mut operands = vec![first];
        while self.eat(keyword) {
            self.check_chain(operands.len())?;
            operands.push(self.above(precedence, Keywords::Allowed)?);
        }
        Ok(operands)
    }

    fn right_side(
        &mut self,
        left: Box<Expr>,
        operator: Name,
        precedence: Precedence,
        keywords: Keywords,
    ) -> Result<ExprKind> {
        if let Some(quantifier) = self.eat_any(&["any", "some", "all"]) {
            let right = Box::new(self.bracketed(Self::expr_or_query)?);
            return Ok(ExprKind::Quantified { left, operator, all: quantifier == "all", right });
        }
        Ok(ExprKind::Infix(left, operator, Box::new(self.last_operand(precedence, keywords)?)))
    }

    /// Comparisons and tests do not chain: `1 < 2 < 3` is an error.
    fn last_operand(&mut self, precedence: Precedence, keywords: Keywords) -> Result<Expr> {
        let operand = self.above(precedence, keywords)?;
        let is_chained = precedence <= Precedence::Membership && self.infix_precedence(keywords) == Some(precedence);
        if is_chained { Err(self.unexpected()) } else { Ok(operand) }
    }

    fn suffix(&mut self, left: Box<Expr>) -> Result<ExprKind> {
        Ok(match self.expect_any(&["::", "collate"])? {
            "::" => ExprKind::Cast(left, Box::new(self.type_name()?)),
            _ => ExprKind::Collate(left, Box::new(self.qualified_name()?)),
        })
    }

    fn time_zone(&mut self, moment: Expr) -> Result<ExprKind> {
        let span = self.token.span;
        if self.eat("at local") {
            return Ok(call("timezone", span, vec![moment]));
        }
        self.expect("at time zone")?;
        Ok(call("timezone", span, vec![self.above(Precedence::AtTimeZone, Keywords::Allowed)?, moment]))
    }

    /// What starts with IS.
    fn test(&mut self, operand: Box<Expr>, keywords: Keywords) -> Result<ExprKind> {
        let start = self.token.span;
        let negated = match self.expect_any(&["isnull", "notnull", "is not", "is"])? {
            word @ ("isnull" | "notnull") => {
                return Ok(ExprKind::Is { operand, negated: word == "notnull", test: "NULL" });
            }
            words => words == "is not",
        };
        if self.eat("distinct") {
            self.expect("from")?;
            let text = if negated { "IS NOT DISTINCT FROM" } else { "IS DISTINCT FROM" }.into();
            let operator = Name { text, span: start.to(self.previous) };
            return Ok(ExprKind::Infix(operand, operator, Box::new(self.last_operand(Precedence::Is, keywords)?)));
        }
        if let Some(test) = ["NULL", "TRUE", "FALSE", "UNKNOWN"].into_iter().find(|test| self.eat(&test.to_lowercase()))
        {
            return Ok(ExprKind::Is { operand, negated, test });
        }
        self.eat_any(&["nfc", "nfd", "nfkc", "nfkd"]);
        let test = self.expect_any(&["normalized", "document", "json"])?;
        if test == "json" {
            self.eat_any(&["value", "array", "object", "scalar"]);
            self.eat_any(&["with unique keys", "with unique", "without unique keys", "without unique"]);
        }
        self.lacks(&format!("IS {}", test.to_ascii_uppercase()), start);
        Ok(ExprKind::Null)
    }

    /// BETWEEN, IN, LIKE, ILIKE or SIMILAR TO, perhaps after NOT.
    fn membership(&mut self, operand: Box<Expr>) -> Result<ExprKind> {
        let (start, negated) = (self.token.span, self.eat("not"));
        let word = self.expect_any(&["between", "in", "like", "ilike", "similar to"])?;
        let keyword = start.to(self.previous);
        match word {
            "between" => {
                let symmetric = self.eat_any(&["symmetric", "asymmetric"]) == Some("symmetric");
                let low = self.restricted_expr()?;
                self.expect("and")?;
                let ends = Box::new([low, self.last_operand(Precedence::Membership, Keywords::Allowed)?]);
                Ok(ExprKind::Between { operand, keyword, negated, symmetric, ends })
            }
            "in" => {
                let (start, test) = (operand.span, self.in_list(operand, keyword)?);
                Ok(if negated { ExprKind::Not(Box::new(self.since(start, test))) } else { test })
            }
            _ => self.pattern(operand, word, negated, keyword),
        }
    }

    fn in_list(&mut self, operand: Box<Expr>, keyword: Span) -> Result<ExprKind> {
        let mut list = self.bracketed(Self::exprs_or_query)?;
        Ok(match list[..] {
            [Expr { value: ExprKind::Subquery(_), .. }] => {
                let operator = Name { text: "=".into(), span: keyword };
                ExprKind::Quantified { left: operand, operator, all: false, right: Box::new(list.remove(0)) }
            }
            _ => ExprKind::In { operand, keyword, list },
        })
    }

    /// A function first rewrites a pattern that has an ESCAPE, or that is SIMILAR TO's.
    fn pattern(&mut self, text: Box<Expr>, word: &str, negated: bool, span: Span) -> Result<ExprKind> {
        let (symbol, rewrite) = match word {
            "like" => ("~~", "like_escape"),
            "ilike" => ("~~*", "like_escape"),
            _ => ("~", "similar_to_escape"),
        };
        let operator = Name { text: format!("{}{symbol}", if negated { "!" } else { "" }), span };
        let mut matching = self.right_side(text, operator, Precedence::Membership, Keywords::Allowed)?;
        if let ExprKind::Infix(_, _, pattern) = &mut matching {
            let escape =
                self.after("escape", |parser| parser.last_operand(Precedence::Membership, Keywords::Allowed))?;
            if escape.is_some() || symbol == "~" {
                let arguments = [std::mem::take(&mut **pattern)].into_iter().chain(escape).collect();
                **pattern = self.since(span, call(rewrite, span, arguments));
            }
        }
        Ok(matching)
    }
}
