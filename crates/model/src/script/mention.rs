//! Which words of a query gave rise to a plan node. A plan keeps no places, so this goes by names and keywords.

use crate::{Detail, Place, PlanNode};

const AGGREGATES: [&str; 10] =
    ["avg", "bool_and", "bool_or", "count", "max", "min", "stddev", "string_agg", "sum", "variance"];

#[derive(Clone, Debug, PartialEq)]
pub struct Word {
    /// In lower case, unless it was quoted.
    text: String,
    pub start: Place,
    /// In characters.
    pub length: u32,
}

impl Word {
    pub fn covers(&self, place: Place) -> bool {
        place.line == self.start.line && (self.start.column..=self.start.column + self.length).contains(&place.column)
    }

    pub fn mentions(&self, node: &PlanNode) -> bool {
        let word = self.text.as_str();
        let keywords: &[&str] = match node.node_type.as_str() {
            "Aggregate" | "Group" if AGGREGATES.contains(&word) => return true,
            "Aggregate" | "Group" => &["group", "having", "distinct"],
            "Sort" | "Incremental Sort" | "Merge Append" | "Gather Merge" => &["order"],
            "Limit" => &["limit", "offset", "fetch"],
            "Hash Join" | "Merge Join" | "Nested Loop" => &["join", "exists"],
            "WindowAgg" => &["over"],
            "Unique" => &["distinct", "union"],
            "SetOp" => &["intersect", "except"],
            "Append" | "Recursive Union" => &["union"],
            _ => &[],
        };
        let is_filter = word == "where" && node.detail("Filter").is_some();
        // These stand for the table whose parts they collect.
        let collects = matches!(node.node_type.as_str(), "Append" | "Merge Append" | "Gather" | "Gather Merge");
        keywords.contains(&word) || is_filter || reads(node, word) || collects && reads_below(node, word)
    }
}

fn reads(node: &PlanNode, table: &str) -> bool {
    ["Relation Name", "Alias", "CTE Name", "Function Name"].iter().any(|key| match node.detail(key) {
        // A partition's alias is its parent's, with a number.
        Some(Detail::Text(name)) => {
            name == table
                || name.rsplit_once('_').is_some_and(|(parent, n)| parent == table && n.parse::<u32>().is_ok())
        }
        _ => false,
    })
}

fn reads_below(node: &PlanNode, table: &str) -> bool {
    node.children.iter().any(|child| reads(child, table) || reads_below(child, table))
}

/// The names and keywords of the statement that starts on a line of the script, without strings and comments.
pub fn words_of_statement(script: &str, first_line: u32) -> Vec<Word> {
    let (mut words, mut quote) = (Vec::<Word>::new(), None);
    for (text, line) in script.lines().zip(1..).skip(first_line.saturating_sub(1) as usize) {
        let mut characters = text.chars().zip(1..).peekable();
        while let Some((character, column)) = characters.next() {
            let next = characters.peek().map(|(next, _)| *next);
            let letter = match (quote, character) {
                (Some(open), _) if open == character => {
                    quote = None;
                    continue;
                }
                (Some('"'), _) => character,
                (Some(_), _) => continue,
                (None, '\'' | '"') => {
                    quote = Some(character);
                    continue;
                }
                (None, '-') if next == Some('-') => break,
                (None, ';' | '\\') => return words,
                _ if character.is_alphanumeric() || character == '_' => character.to_ascii_lowercase(),
                _ => continue,
            };
            match words.last_mut().filter(|word| word.start.line == line && word.start.column + word.length == column) {
                Some(word) => {
                    word.text.push(letter);
                    word.length += 1;
                }
                None => words.push(Word { text: letter.into(), start: Place { line, column }, length: 1 }),
            }
        }
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Property;

    #[test]
    fn a_node_is_found_by_its_table_or_its_keyword() {
        let script = "SELECT 1 FROM t;\nSELECT SUM(a), 't;' -- t\nFROM \"T x\", t LIMIT 1; SELECT t";
        let node = |node_type: &str, alias: &str, children| {
            let alias = Property { name: "Alias".into(), value: Detail::Text(alias.into()), verbose: false };
            PlanNode { node_type: node_type.into(), identity: vec![alias], children, ..PlanNode::default() }
        };
        let places = |node: &PlanNode| -> Vec<_> {
            let words = words_of_statement(script, 2).into_iter().filter(|word| word.mentions(node));
            words.map(|word| (word.start.line, word.start.column, word.length)).collect()
        };
        let scan = node("Foreign Scan", "t_2", vec![]);
        assert_eq!(places(&scan), [(3, 13, 1)]);
        assert_eq!(places(&node("Append", "", vec![scan.clone()])), [(3, 13, 1)]);
        assert_eq!(places(&node("Aggregate", "", vec![scan])), [(2, 8, 3)]);
        assert_eq!(places(&node("Seq Scan", "T x", vec![])), [(3, 7, 3)]);
    }
}
