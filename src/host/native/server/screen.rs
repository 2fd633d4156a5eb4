//! Screens the SQL that a client wants run on a real server.
//!
//! PostgreSQL itself sees to it that a cursor is one query, and that a read-only transaction changes no table. But a
//! query may call functions that end sessions, read files or connect elsewhere, so only those that fanin pushes down
//! are let through. Whatever could hide a call from this check is refused: fanin's planner never writes it.

use fanin_syntax::lexer::{self, Kind};

use crate::expr;
use crate::types::{Error, Result, SqlState};

/// Keywords and types that may stand before a parenthesis.
const SYNTAX: &str = "all and any as between bpchar by case cast character coalesce distinct else exists extract \
    filter for from greatest having in join least limit not nullif numeric offset on or select then values varchar \
    varying when where";

/// Besides the immutable scalar functions: aggregates, and what ANALYZE and IMPORT FOREIGN SCHEMA call.
const FUNCTIONS: &str = "avg bit_and bit_or bit_xor bool_and bool_or count every format_type max min random stddev \
    stddev_pop stddev_samp string_agg sum var_pop var_samp variance";

/// The words that may open a table or a subquery in FROM, and those that end the list of them.
const BEFORE_TABLE: &str = "from join";
const AFTER_FROM: &str = "where group having order limit offset";

#[derive(Clone, Copy, PartialEq)]
enum Token<'a> {
    Word(&'a str),
    QuotedName(&'a str),
    /// A string, a number or a parameter.
    Constant,
    Symbol(char),
}

/// The part of a query that a level of parentheses is in.
#[derive(Clone, Copy, PartialEq)]
enum Clause {
    Expression,
    Query,
    From,
    JoinCondition,
}

pub(super) fn check(sql: &str) -> Result<()> {
    let sql = sql.to_ascii_lowercase();
    let tokens = tokenize(&sql)?;
    let (mut clause, mut outer) = (Clause::Expression, Vec::new());
    for (at, &token) in tokens.iter().enumerate() {
        let before = |count| at.checked_sub(count).map(|at| tokens[at]);
        match (before(1), token) {
            (Some(Token::Constant), Token::Constant) => return Err(refused("a constant in several parts")),
            // `(x).f` calls f(x).
            (Some(Token::Symbol(')' | ']') | Token::Constant), Token::Symbol('.')) => return Err(refused("a field")),
            (name, Token::Symbol('(')) => {
                match (name, before(2)) {
                    (Some(Token::Word(name) | Token::QuotedName(name)), Some(Token::Symbol('.'))) => {
                        return Err(refused(&format!("the qualified function \"{name}\"")));
                    }
                    // The names of a subquery's columns.
                    (_, Some(Token::Symbol(')'))) if clause == Clause::From && is_subquery_alias(name) => {}
                    // Were `t` the alias of a function's result, `t.f` would call f(t).
                    (Some(Token::Word(word)), _) if clause == Clause::From && is_in(BEFORE_TABLE, word) => {}
                    (Some(Token::Word(_) | Token::QuotedName(_)), _) if clause == Clause::From => {
                        return Err(refused("a function in FROM"));
                    }
                    (Some(Token::Word(word)), _) if is_in(SYNTAX, word) => {}
                    (Some(Token::Word(name) | Token::QuotedName(name)), _) if !is_harmless(name) => {
                        return Err(refused(&format!("the function \"{name}\"")));
                    }
                    _ => {}
                }
                outer.push(clause);
                clause = if clause == Clause::From { Clause::From } else { Clause::Expression };
            }
            (_, Token::Symbol(')')) => clause = outer.pop().ok_or_else(|| refused("an unmatched parenthesis"))?,
            (_, Token::Symbol(',')) if clause == Clause::JoinCondition => clause = Clause::From,
            // After these a keyword is only a name.
            (Some(Token::Symbol('.') | Token::Word("as")), _) => {}
            (_, Token::Word(word)) => match word {
                "select" => clause = Clause::Query,
                "from" if clause != Clause::Expression => clause = Clause::From,
                "join" => clause = Clause::From,
                "on" if clause == Clause::From => clause = Clause::JoinCondition,
                _ if clause != Clause::Expression && is_in(AFTER_FROM, word) => clause = Clause::Query,
                _ => {}
            },
            _ => {}
        }
    }
    Ok(())
}

fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

fn is_harmless(function: &str) -> bool {
    is_in(FUNCTIONS, function) || expr::is_immutable_function(function)
}

fn is_subquery_alias(token: Option<Token>) -> bool {
    matches!(token, Some(Token::Word(word)) if word.strip_prefix('s').is_some_and(|number| number.parse::<u32>().is_ok()))
}

fn refused(what: &str) -> Error {
    Error::new(SqlState::INSUFFICIENT_PRIVILEGE, format!("fanin serve does not pass {what} on to a real shard"))
}

/// Only the forms of tokens that the planner writes are let through.
fn tokenize(sql: &str) -> Result<Vec<Token<'_>>> {
    let mut tokens = Vec::new();
    for (token, text) in lexer::tokens(sql) {
        let is_plain = |first: &str| token.flaw.is_none() && text.starts_with(first);
        match token.kind {
            Kind::Space => {}
            Kind::Comment => return Err(refused("a comment")),
            Kind::Word if text.is_ascii() => tokens.push(Token::Word(text)),
            Kind::QuotedName if is_plain("\"") => tokens.push(Token::QuotedName(&text[1..text.len() - 1])),
            Kind::String if is_plain("'") || is_plain("e'") => tokens.push(Token::Constant),
            Kind::Number | Kind::Parameter if is_plain("") => tokens.push(Token::Constant),
            Kind::Operator | Kind::Punctuation if text.chars().all(|c| "()[],.:+-*/%^<>=!~|&#@".contains(c)) => {
                tokens.extend(text.chars().map(Token::Symbol));
            }
            _ => return Err(refused(&format!("the text {:?}", fanin_model::format::excerpt(text, 20)))),
        }
    }
    Ok(tokens)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_the_planner_writes_passes() {
        for sql in [
            r#"SELECT a, ("b;(c"::text COLLATE "C") FROM "x y".t WHERE ((a IN (1, 2.5))) AND ((b = E'\\''f(')) LIMIT 3"#,
            "SELECT sum(r1.a), count(*) FROM (public.t r1 INNER JOIN public.u r2 ON (((abs(r1.a) = $1::integer))))",
            "SELECT s4.c1 FROM ((SELECT abs(a) FROM public.t WHERE ((a > 1))) s4(c1) FULL JOIN public.u r2 ON (true))",
            "SELECT EXTRACT(year FROM greatest(a, b)), c::character varying(3) FROM t WHERE (a IS DISTINCT FROM abs(b))",
        ] {
            assert_eq!(check(sql), Ok(()), "{sql}");
        }
    }

    #[test]
    fn other_functions_are_refused_however_they_are_written() {
        for sql in [
            "SELECT 1; SELECT 2",
            "SELECT F (1)",
            "SELECT \"f\"(1)",
            "SELECT public.abs(1)",
            "SELECT f/**/(1)",
            "SELECT (1).f",
            "SELECT $1.f",
            "SELECT t.f FROM abs(1) t",
            "SELECT t.f, .5 FROM abs(1) t",
            "SELECT t.f FROM u, coalesce(1) t",
            "SELECT t.f FROM u JOIN v ON (true), abs(1) t",
            "SELECT t.f FROM (u CROSS JOIN abs(1) t)",
            "SELECT t.f FROM s.where, abs(1) t",
            "SELECT U&\"abs\"(1)",
            "SELECT $$'$$, f(1), $$'$$",
            "SELECT E'\\'', f(1), ''''",
            "SELECT E''\n'\\'', f(1), ''''",
            "SELECT 'a",
        ] {
            assert!(check(sql).is_err(), "{sql}");
        }
    }
}
