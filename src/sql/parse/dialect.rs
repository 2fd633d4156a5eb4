//! A dialect that makes `sqlparser` read expressions as PostgreSQL's grammar does.

use std::any::TypeId;
use std::cell::Cell;

use sqlparser::ast::{BinaryOperator, DataType, Expr, Ident, ObjectName, TypedString};
use sqlparser::dialect::{Dialect, PostgreSqlDialect, Precedence};
use sqlparser::keywords::Keyword;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::Token;

use super::tokens::{is_reserved, text};

const BASE: PostgreSqlDialect = PostgreSqlDialect {};

/// A sign binds tighter than `^` and COLLATE, and looser than a subscript and `::`.
const SIGN_PRECEDENCE: u8 = 125;

#[derive(Debug, Default)]
pub struct Postgres {
    /// The furthest token that an expression has looked at. `sqlparser` backtracks, and then blames an earlier one.
    pub furthest: Cell<usize>,
    /// How many more operands may be read. Backtracking over nested brackets could otherwise take for ever.
    pub fuel: Cell<usize>,
}

impl Postgres {
    fn reached(&self, parser: &Parser) {
        self.furthest.set(self.furthest.get().max(parser.index()));
    }
}

fn unexpected(parser: &Parser) -> Option<Result<Expr, ParserError>> {
    Some(parser.expected_ref("something else", parser.peek_token_ref()))
}

/// Every prefix operator becomes `Expr::Prefixed`, which unlike `Expr::UnaryOp` has a place.
fn prefixed(parser: &mut Parser, symbol: String, precedence: u8) -> Option<Result<Expr, ParserError>> {
    let prefix = Ident::with_span(parser.next_token().span, symbol);
    Some(parser.parse_subexpr(precedence).map(|value| Expr::Prefixed { prefix, value: Box::new(value) }))
}

/// Whether the bracket just read holds a query that does not start with SELECT or WITH, the two that `sqlparser`
/// looks for: `(VALUES (1))` or `((SELECT 1) UNION (SELECT 2))`.
fn opens_query(parser: &Parser) -> bool {
    let tokens = (parser.index()..).map(|index| &parser.token_at(index).token);
    let mut words = tokens.take_while(|token| **token != Token::EOF).map(text);
    if text(&parser.get_current_token().token) != "(" {
        return false;
    }
    let mut depth = words.clone().take_while(|word| *word == "(").count();
    let is_query = match words.nth(depth) {
        Some("values") => words.clone().next() == Some("("),
        first => depth > 0 && matches!(first, Some("select" | "with")),
    };
    if !is_query || depth == 0 {
        return is_query;
    }
    let after_first_arm = words.find(|word| {
        let closed = depth == 0;
        depth = (depth + usize::from(*word == "(")).saturating_sub(usize::from(*word == ")"));
        closed
    });
    matches!(after_first_arm, Some("union" | "intersect" | "except" | "order" | "limit" | "offset" | "fetch"))
}

fn is_alias(parser: &Parser) -> bool {
    !is_reserved(text(&parser.get_current_token().token))
}

macro_rules! enable {
    ($($feature:ident)*) => { $(fn $feature(&self) -> bool { true })* };
}

impl Dialect for Postgres {
    enable! {
        supports_array_typedef_with_brackets supports_comma_separated_trim supports_cte_materialization
        supports_empty_projections supports_filter_during_aggregation supports_group_by_expr supports_interval_options
        supports_named_fn_args_with_expr_name supports_nested_comments supports_non_decimal_integer_literals
        supports_numeric_literal_underscores supports_order_by_using_operator supports_string_escape_constant
        supports_table_inheritance_markers supports_unicode_string_literal
    }

    fn dialect(&self) -> TypeId {
        TypeId::of::<PostgreSqlDialect>()
    }

    fn is_identifier_start(&self, c: char) -> bool {
        BASE.is_identifier_start(c)
    }

    fn is_identifier_part(&self, c: char) -> bool {
        BASE.is_identifier_part(c)
    }

    fn is_delimited_identifier_start(&self, c: char) -> bool {
        c == '"'
    }

    fn is_interval_qualifier(&self, keyword: Keyword) -> bool {
        BASE.is_interval_qualifier(keyword)
    }

    fn is_reserved_for_identifier(&self, keyword: Keyword) -> bool {
        matches!(keyword, Keyword::CASE | Keyword::CAST | Keyword::EXISTS | Keyword::ARRAY)
    }

    fn supports_left_associative_joins_without_parens(&self) -> bool {
        false
    }

    fn supports_string_literal_column_alias(&self, _explicit: bool) -> bool {
        false
    }

    fn supports_string_literal_table_alias(&self, _explicit: bool) -> bool {
        false
    }

    fn is_column_alias(&self, _: &Keyword, parser: &mut Parser) -> bool {
        is_alias(parser)
    }

    fn is_table_alias(&self, _: &Keyword, parser: &mut Parser) -> bool {
        is_alias(parser)
    }

    fn is_table_factor(&self, _: &Keyword, parser: &mut Parser) -> bool {
        is_alias(parser) && matches!(parser.get_current_token().token, Token::Word(_))
    }

    fn prec_value(&self, precedence: Precedence) -> u8 {
        BASE.prec_value(precedence)
    }

    fn get_next_precedence(&self, parser: &Parser) -> Option<Result<u8, ParserError>> {
        self.reached(parser);
        // `a NOT NULL` is an operator elsewhere; here it is a column's constraint after its default.
        if text(&parser.peek_token_ref().token) == "not" && text(&parser.peek_nth_token_ref(1).token) == "null" {
            return Some(Ok(self.prec_unknown()));
        }
        BASE.get_next_precedence(parser)
    }

    fn parse_prefix(&self, parser: &mut Parser) -> Option<Result<Expr, ParserError>> {
        self.reached(parser);
        let Some(fuel) = self.fuel.get().checked_sub(1) else { return Some(Err(ParserError::RecursionLimitExceeded)) };
        self.fuel.set(fuel);
        if opens_query(parser) {
            return Some(parser.parse_query().map(Expr::Subquery));
        }
        let [first, second] = parser.peek_tokens_ref();
        let word = match &first.token {
            Token::Number(..) | Token::SingleQuotedString(_) | Token::Placeholder(_) => {
                return Some(parser.parse_value().map(Expr::Value));
            }
            Token::Minus | Token::Plus => return prefixed(parser, text(&first.token).into(), SIGN_PRECEDENCE),
            Token::CustomBinaryOperator(symbol) => {
                return prefixed(parser, symbol.clone(), self.prec_value(Precedence::PgOther));
            }
            Token::LParen | Token::HexStringLiteral(_) | Token::SingleQuotedByteStringLiteral(_) => return None,
            Token::Word(word) => word,
            _ => return unexpected(parser),
        };
        let before_string = matches!(second.token, Token::SingleQuotedString(_));
        match (text(&first.token), text(&second.token)) {
            ("not", _) => return prefixed(parser, "not".into(), self.prec_value(Precedence::UnaryNot)),
            (symmetry @ ("symmetric" | "asymmetric"), _) if text(&parser.get_current_token().token) == "between" => {
                return prefixed(parser, symmetry.into(), self.prec_value(Precedence::Between));
            }
            ("case" | "cast" | "array" | "null" | "true" | "false", _) | ("left" | "right", "(") => return None,
            ("default" | "user" | "session_user" | "localtime" | "localtimestamp", _) => {}
            (name, _) if name.starts_with("current_") => {}
            (name, _) if is_reserved(name) => return unexpected(parser),
            ("interval", _) if before_string => return None,
            ("timestamp" | "time", "with" | "without") | ("double", "precision") | ("character", "varying") => {
                return None;
            }
            _ => {}
        }
        if second.token == Token::LParen
            && word.keyword != Keyword::NoKeyword
            && !text(&first.token).starts_with("current_")
        {
            return None;
        }
        let (name, call) = (word.to_ident(first.span), second.token == Token::LParen);
        parser.advance_token();
        Some(if call {
            parser.parse_function(ObjectName::from(vec![name]))
        } else if before_string {
            let data_type = DataType::Custom(ObjectName::from(vec![name]), Vec::new());
            parser
                .parse_value()
                .map(|value| Expr::TypedString(TypedString { data_type, value, uses_odbc_syntax: false }))
        } else {
            Ok(Expr::Identifier(name))
        })
    }

    /// Comparisons do not chain: `1 < 2 < 3` is an error.
    fn parse_infix(&self, parser: &mut Parser, left: &Expr, precedence: u8) -> Option<Result<Expr, ParserError>> {
        use BinaryOperator::{Eq, Gt, GtEq, Lt, LtEq, NotEq};
        let chained = precedence == self.prec_value(Precedence::Eq)
            && matches!(left, Expr::BinaryOp { op: Eq | NotEq | Lt | LtEq | Gt | GtEq, .. });
        if chained { unexpected(parser) } else { None }
    }
}
