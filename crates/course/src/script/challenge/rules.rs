//! Which statements a challenge's editable part may hold. What `@allow` does not name is refused.
//!
//! The part is cut at every semicolon. So each statement that the engine runs begins as one that was checked here.

use fanin_model::format::excerpt;
use fanin_syntax::lexer::{Kind, tokens};

const MOST_BYTES: usize = 20_000;
/// Stands for one query, at the end. Whatever it changes then comes too late to count.
pub const QUERY: &str = "query";

type Word = (Kind, String);

fn words(text: &str) -> Vec<Word> {
    let tokens = tokens(text).filter(|(token, _)| !token.is_blank() && token.kind != Kind::End);
    tokens.map(|(token, text)| (token.kind, text.to_ascii_lowercase())).collect()
}

pub fn check(part: &str, allowed: &[String]) -> Result<(), String> {
    if part.len() > MOST_BYTES {
        return Err(format!("Your part is longer than {} kB.", MOST_BYTES / 1000));
    }
    // One of these could swallow the locked statements below.
    if tokens(part).any(|(token, _)| token.flaw.is_some()) {
        return Err("Your part has a quote or a comment that is not closed, or a malformed number or name.".into());
    }
    if tokens(part).any(|(_, text)| text == "\\") {
        return Err("Your part may not use psql’s backslash commands.".into());
    }
    let mut ends: Vec<_> =
        tokens(part).filter(|(_, text)| *text == ";").map(|(token, _)| token.span.end as usize).collect();
    ends.push(part.len());
    let starts = std::iter::once(0).chain(ends.iter().copied());
    let statements = starts.zip(&ends).map(|(start, end)| &part[start..*end]);
    let statements: Vec<_> = statements.filter(|text| words(text).iter().any(|(_, word)| word != ";")).collect();

    let rules: Vec<_> = allowed.iter().filter(|rule| *rule != QUERY).map(|rule| words(rule)).collect();
    let mut rest = &statements[..];
    if rules.len() < allowed.len() {
        let query = rest.split_last().filter(|(last, _)| is_query(&words(last)));
        rest = query.ok_or("Your part must end with a query.")?.1;
    }
    match rest.iter().find(|statement| !rules.iter().any(|rule| permits(rule, &words(statement)))) {
        Some(statement) => {
            let start = tokens(statement).find(|(token, _)| !token.is_blank()).map_or(0, |(it, _)| it.span.start);
            let (statement, allowed) = (excerpt(&statement[start as usize..], 60), allowed.join(", "));
            Err(format!("“{statement}” is not allowed here. You may use: {allowed}."))
        }
        None => Ok(()),
    }
}

fn is_query(statement: &[Word]) -> bool {
    let writes =
        |(kind, word): &Word| *kind == Kind::Word && ["insert", "update", "delete", "merge", "into"].contains(&&**word);
    ["select", "with", "values", "table", "("].contains(&&*statement[0].1) && !statement.iter().any(writes)
}

/// A rule is the start of a statement, or a call with the names that its arguments may have: `alter_servers(fetch_size)`.
fn permits(rule: &[Word], statement: &[Word]) -> bool {
    let [function, (_, bracket), names @ ..] = rule else { return !rule.is_empty() && statement.starts_with(rule) };
    if bracket != "(" {
        return statement.starts_with(rule);
    }
    let statement = statement.strip_suffix(&[(Kind::Punctuation, ";".to_owned())]).unwrap_or(statement);
    let [(_, select), called, (_, open), arguments @ .., (_, close)] = statement else { return false };
    // Only constants, since an expression could call any other function.
    let is_plain = |argument: &[Word]| {
        let value = match argument {
            [name, (_, arrow), value @ ..] if arrow == "=>" && names.contains(name) => value,
            value => value,
        };
        matches!(value, [(Kind::String | Kind::Number, _)])
            || matches!(value, [(_, word)] if word == "true" || word == "false")
    };
    (select.as_str(), called, open.as_str(), close.as_str()) == ("select", function, "(", ")")
        && (arguments.is_empty() || arguments.split(|(_, word)| word == ",").all(is_plain))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn passes(part: &str, allowed: &str) -> bool {
        check(part, &allowed.split(", ").map(String::from).collect::<Vec<_>>()).is_ok()
    }

    #[test]
    fn only_what_is_named_passes() {
        let allowed = "SET fanin.protocol, CREATE INDEX, ANALYZE, alter_servers(fetch_size batch_size), rebalance()";
        for part in [
            "",
            "-- a note; \\i x\nset FANIN.protocol TO 'a;b' ;; analyze;",
            "SELECT alter_servers(fetch_size => 5, batch_size => '7'); select rebalance()",
            "CREATE /* ; */ INDEX ON t (a)",
        ] {
            assert!(passes(part, allowed), "{part}");
        }
        for part in [
            "SET fanin.row_time = 0",
            "SET fanin.protocol = a; DROP TABLE t",
            "SELECT alter_servers(rtt => '0ms')",
            "SELECT alter_servers(fetch_size => set_config('a', 'b', false))",
            "SELECT alter_servers(fetch_size => 5), alter_servers(rtt => 0)",
            "SELECT rebalance() FROM t",
            "ANALYZE \\set rtt 0",
            "ANALYZE; /*",
            "SET fanin.protocol = $$",
            "SELECT 1",
        ] {
            assert!(!passes(part, allowed), "{part}");
        }
    }

    #[test]
    fn a_query_comes_last_and_alone() {
        assert!(passes("SET a = 1; WITH t AS (SELECT 1) TABLE t;\n-- Done.", "SET a, query"));
        for part in
            ["", "SELECT 1; SET a = 1", "SELECT 1; SELECT 2", "WITH d AS (DELETE FROM t) SELECT 1", "SELECT 1 INTO t"]
        {
            assert!(!passes(part, "SET a, query"), "{part}");
        }
    }
}
