//! Small things that are done to the text and the trees of statements.

use fanin_syntax::ast::{Expr, ExprKind, Name};
use fanin_syntax::lexer::{Kind, tokens};

use crate::schema::Sort;

/// A string that stays one in a pgbench script, where a line could end the script and a colon could name a variable.
pub fn string(text: &str) -> String {
    let names_variable =
        text.split(':').skip(1).any(|after| after.starts_with(|c: char| c.is_alphabetic() || c == '_'));
    if !names_variable && !text.contains(['\\', '\n', '\r']) {
        return fanin_syntax::quote_literal(text);
    }
    let escaped = text.replace('\\', "\\\\").replace('\'', "''").replace('\n', "\\n").replace('\r', "\\r");
    format!("E'{}'", escaped.replace(':', "\\072"))
}

pub fn literal(value: Option<&str>, sort: Sort) -> String {
    match value {
        None => "NULL".into(),
        Some(text) if sort == Sort::Number && text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.') => {
            text.into()
        }
        Some(text) => string(text),
    }
}

/// Without comments, and with one space for any stretch of blanks.
pub fn on_one_line(sql: &str) -> String {
    let mut line = String::new();
    for (token, text) in tokens(sql) {
        match token.kind {
            _ if token.is_blank() => line += if line.ends_with(' ') { "" } else { " " },
            Kind::String if text.contains(['\n', '\r', ':']) => {
                line += &token.value(sql).map_or(text.into(), |it| string(&it))
            }
            _ => line += text,
        }
    }
    line.trim().into()
}

/// What statements have in common if they differ only in their constants, and in the lengths of their lists.
pub fn shape(sql: &str) -> String {
    let mut shape = String::new();
    for (token, text) in tokens(sql).filter(|(token, text)| !token.is_blank() && *text != "-") {
        let is_word = ["null", "true", "false"].iter().any(|word| text.eq_ignore_ascii_case(word));
        match token.kind {
            Kind::Word if !is_word => shape.extend([&text.to_ascii_lowercase(), " "]),
            Kind::Word | Kind::String | Kind::BitString | Kind::Number | Kind::Parameter => shape.push('?'),
            _ => shape += text,
        }
        for repeated in ["?,?", "(?),(?)"] {
            if shape.ends_with(repeated) {
                shape.truncate(shape.len() - repeated.len().div_ceil(2));
            }
        }
    }
    shape
}

/// In lower case. It is empty if the text has only blanks.
pub fn first_word(sql: &str) -> String {
    tokens(sql).find(|(token, _)| !token.is_blank()).map_or(String::new(), |(_, text)| text.to_ascii_lowercase())
}

/// Whether a statement reads or writes rows, unlike BEGIN or SET.
pub fn is_query(sql: &str) -> bool {
    matches!(
        &*first_word(sql),
        "select" | "insert" | "update" | "delete" | "merge" | "with" | "values" | "table" | "execute" | "("
    )
}

/// Under any casts, and under the functions with which text is compared whatever its case.
pub fn bare(expr: &Expr) -> &Expr {
    match &expr.value {
        ExprKind::Cast(inner, _) => bare(inner),
        ExprKind::Call(call) if matches!(&*call.name.text, "lower" | "upper") && call.arguments.len() == 1 => {
            bare(&call.arguments[0])
        }
        _ => expr,
    }
}

/// A column's name, after that of its table if it has one.
pub fn as_column(expr: &Expr) -> Option<(Option<&str>, &str)> {
    let ExprKind::Column(parts) = &bare(expr).value else { return None };
    let (name, before): (&Name, _) = parts.split_last()?;
    Some((before.last().map(|table| table.text.as_str()), &name.text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn constants_and_the_lengths_of_lists_make_no_other_shape() {
        let same = ["INSERT INTO t VALUES (1, 'a')", "insert into T values(-2,NULL), ($1, $2) -- more"];
        assert_eq!(shape(same[0]), shape(same[1]));
        assert_ne!(shape("SELECT a FROM t"), shape("SELECT a FROM \"T\""));
    }

    #[test]
    fn a_value_cannot_end_a_script_or_name_a_variable() {
        let written = string("a\n\\endscript\n:scale's");
        assert!(!written.contains(['\n', ':']));
        let (token, _) = tokens(&written).next().unwrap();
        assert_eq!(token.value(&written).unwrap(), "a\n\\endscript\n:scale's");
    }
}
