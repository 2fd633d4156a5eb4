//! What stands at the start of every line: a mail's quotes, a comment's marks, a log's prefix.

use super::{any_node, rewrite};
use crate::paste::Line;
use crate::signs::{after_arrow, has_node};

pub fn mail_quotes(lines: &mut Vec<Line>) -> bool {
    // A wrapped line may begin with an operator by chance, but not two lines in a row.
    let is_quoted = |line: &Line| line.text.trim_ascii_start().starts_with('>');
    let has_run = lines.len() == 1 || lines.windows(2).any(|pair| pair.iter().all(is_quoted));
    (has_run || any_node(lines, |text| text.contains("Scan on ") && !text.contains("-> ")))
        && any_node(lines, |text| text.starts_with('>'))
        && rewrite(lines, |text| {
            let rest = text.trim_ascii_start().strip_prefix('>')?;
            Some(rest.strip_prefix(' ').unwrap_or(rest).to_owned())
        })
}

/// A first word that a node's line shares with its neighbour, digits aside: `--`, `#`, a time, `db-1 |`, a line number.
pub fn prefixes(lines: &mut Vec<Line>) -> bool {
    let shared = lines.windows(2).find_map(|pair| {
        let (word, _) = first_word(&pair[0].text).filter(|(word, _)| !is_content(word))?;
        let is_shared = first_word(&pair[1].text).is_some_and(|(other, _)| shape(other).eq(shape(word)));
        (is_shared && pair.iter().any(|line| is_prefixed(&line.text))).then(|| shape(word).collect::<String>())
    });
    shared.is_some_and(|prefix| {
        rewrite(lines, |text| {
            let (_, rest) = first_word(text).filter(|(word, _)| shape(word).eq(prefix.chars()))?;
            Some(rest.to_owned())
        })
    })
}

fn first_word(text: &str) -> Option<(&str, &str)> {
    let text = text.trim_ascii_start();
    (!text.is_empty()).then(|| text.split_once([' ', '\t']).unwrap_or((text, "")))
}

/// The word with each run of digits as one zero.
fn shape(word: &str) -> impl Iterator<Item = char> {
    let mut was_digit = false;
    word.chars().filter_map(move |letter| {
        let follows_digit = std::mem::replace(&mut was_digit, letter.is_ascii_digit());
        if was_digit { (!follows_digit).then_some('0') } else { Some(letter) }
    })
}

/// Whether a word can begin lines of a plan, or belongs to another layer.
fn is_content(word: &str) -> bool {
    after_arrow(word).is_some()
        || word == "-"
        || word.starts_with(['"', '<', '{', '(', '.', '…', '|', '│', '║'])
        || word.starts_with("[{")
}

/// Whether a line holds a node, and its first word is not that node's own.
fn is_prefixed(text: &str) -> bool {
    let Some((word, rest)) = first_word(text) else { return false };
    let could_be_title = word.starts_with(char::is_uppercase) && word.chars().all(char::is_alphabetic);
    let is_date = rest.trim_ascii_start().starts_with(|letter: char| letter.is_ascii_digit());
    let is_wrapped_figure = word.contains('=') && word.ends_with(')');
    has_node(rest) && !is_wrapped_figure && (!could_be_title || is_date || rest.contains("->  "))
}

/// A chat's fences, which need no line of their own.
pub fn fences(lines: &mut Vec<Line>) -> bool {
    rewrite(lines, |text| {
        let (before, after) = text.split_once("```")?;
        let is_fence =
            before.trim_ascii().is_empty() && after.trim_ascii().chars().all(|c| c.is_alphanumeric() || c == '`');
        let is_constant = before.matches('\'').count() % 2 == 1 && !has_node(after);
        (!is_fence && !is_constant).then(|| text.replace("```", "\n```\n"))
    })
}
