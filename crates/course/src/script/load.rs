//! What a script expects of a file. It was written for an earlier version of the file, which may have had other types.

use std::collections::BTreeMap;
use std::ops::Range;

use fanin_model::Field;
use fanin_syntax::lexer::{Token, tokens};
use fanin_syntax::quote_literal;

/// Each type holds the values of those before it.
const LADDERS: [&[&str]; 4] = [
    &["integer", "bigint", "numeric", "text"],
    &["integer", "bigint", "real", "double precision", "text"],
    &["date", "timestamp", "timestamptz", "text"],
    &["boolean", "text"],
];

/// A COPY of a file with `FORMAT auto`, and the CREATE TABLE before it.
pub struct Load {
    script: String,
    pub options: BTreeMap<String, String>,
    options_at: Range<usize>,
    /// Each with the place of its type.
    columns: Vec<(String, Range<usize>)>,
}

impl Load {
    /// Only statements in the form that `fanin import` writes are found. Any other is its author's, and is left alone.
    pub fn find(script: &str, file: &str) -> Option<Load> {
        let (tokens, words): (Vec<Token>, Vec<&str>) = tokens(script).filter(|(token, _)| !token.is_blank()).unzip();
        let (file, range) = (quote_literal(file), |at: usize| tokens[at].span.range());
        let copy =
            words.windows(7).position(|words| words == ["COPY", words[1], "FROM", &file, "(", "FORMAT", "auto"])?;
        let create = words[..copy].windows(4).rposition(|start| start == ["CREATE", "TABLE", words[copy + 1], "("])?;

        let (mut options, mut end) = (BTreeMap::new(), copy + 7);
        while let Some(&[",", option, _]) = words.get(end..end + 3) {
            options.insert(option.to_ascii_lowercase(), tokens[end + 2].value(script)?);
            end += 3;
        }
        let options_at = range(copy + 6).end..range(words.get(end).filter(|word| **word == ")").map(|_| end)?).start;

        let (mut columns, mut name, mut depth) = (Vec::new(), create + 4, 0);
        for (at, word) in words[..copy].iter().enumerate().skip(create + 4) {
            depth += i32::from(*word == "(") - i32::from(*word == ")");
            if depth < 0 || depth == 0 && *word == "," {
                columns.push((
                    tokens[name].value(script)?,
                    range(name + 1).start..range((at > name + 1).then_some(at - 1)?).end,
                ));
                name = at + 1;
            }
            if depth < 0 {
                break;
            }
        }
        Some(Load { script: script.into(), options, options_at, columns })
    }

    /// The type that a column needs for a file's values, if its declared one would refuse or change them.
    fn wider<'a>(&self, (name, at): &(String, Range<usize>), found: &'a [Field]) -> Option<&'a str> {
        let found = &found.iter().find(|field| field.name == *name)?.type_name;
        let ((declared, has), (found, needs)) = (split_type(&self.script[at.clone()]), split_type(found));
        let climbs =
            |ladder: &&[&str]| ladder.iter().skip_while(|rung| **rung != declared).skip(1).any(|rung| *rung == found);
        let is_narrow = match (has, needs) {
            (Some(has), Some(needs)) => needs.0 > has.0 || needs.1 > has.1,
            _ => has.is_some() && found == "double precision" || LADDERS.iter().any(climbs),
        };
        is_narrow.then_some(found)
    }

    /// In sentences, how a file's columns differ from the table's.
    pub fn misfits(&self, found: &[Field]) -> Vec<String> {
        let names = self.columns.iter().map(|(name, _)| name.as_str());
        let lacking = names.filter(|name| found.iter().all(|field| field.name != *name)).collect::<Vec<_>>().join(", ");
        let lacking =
            (!lacking.is_empty()).then(|| format!("the open script expects {lacking}, which this file lacks"));
        let outgrown = self.columns.iter().filter_map(|column| {
            let (name, declared, wider) = (&column.0, &self.script[column.1.clone()], self.wider(column, found)?);
            Some(format!("column {name} no longer fits {declared}, so running the open script makes it {wider}"))
        });
        lacking.into_iter().chain(outgrown).collect()
    }

    /// The script with these options, and with types that hold the file's values unless the user has chosen others.
    pub fn fitted(&self, found: &[Field], chosen: &[(String, String)], options: &BTreeMap<String, String>) -> String {
        let mut script = self.script.clone();
        if *options != self.options {
            let written =
                options.iter().map(|(name, value)| format!(", {} {}", name.to_ascii_uppercase(), quote_literal(value)));
            script.replace_range(self.options_at.clone(), &written.collect::<String>());
        }
        for column in self.columns.iter().rev() {
            let chosen = chosen.iter().find(|(name, _)| *name == column.0).map(|(_, ty)| ty.as_str());
            chosen.or(self.wider(column, found)).inspect(|ty| script.replace_range(column.1.clone(), ty));
        }
        script
    }
}

/// `numeric(18,2)` is `numeric`, with a precision and a scale.
pub fn split_type(ty: &str) -> (&str, Option<(u32, u32)>) {
    let (name, rest) = ty.split_once('(').unwrap_or((ty, ""));
    let numbers = rest.strip_suffix(')').and_then(|numbers| numbers.split_once(','));
    (name, numbers.and_then(|(precision, scale)| precision.trim().parse().ok().zip(scale.trim().parse().ok())))
}

#[cfg(test)]
mod tests {
    use super::*;

    const SCRIPT: &str = "CREATE TABLE t (\n  \"order\" numeric(18,1),\n  day date\n) PARTITION BY HASH (day);
COPY t FROM 'it''s.csv'\n  (FORMAT auto, DELIMITER ';');";

    #[test]
    fn only_the_types_that_a_file_has_outgrown_are_widened() {
        let field = |name: &str, ty: &str| Field { name: name.into(), type_name: ty.into() };
        let (load, found) =
            (Load::find(SCRIPT, "it's.csv").unwrap(), [field("order", "numeric(18,2)"), field("day", "date")]);
        assert_eq!(
            load.misfits(&found),
            ["column order no longer fits numeric(18,1), so running the open script makes it numeric"]
        );
        assert_eq!(load.misfits(&found[1..]), ["the open script expects order, which this file lacks"]);
        assert_eq!(load.fitted(&found, &[], &load.options), SCRIPT.replace("(18,1)", ""));
        let changed = load.fitted(&found[1..], &[("day".into(), "text".into())], &[("skip".into(), "2".into())].into());
        assert_eq!(changed, SCRIPT.replace("day date", "day text").replace("DELIMITER ';'", "SKIP '2'"));
    }

    #[test]
    fn a_script_that_is_cut_off_or_commented_out_has_no_load() {
        assert!((0..SCRIPT.len() - 1).all(|end| Load::find(&SCRIPT[..end], "it's.csv").is_none()));
        assert!(
            Load::find(&format!("/* {SCRIPT} */"), "it's.csv").is_none() && Load::find(SCRIPT, "other.csv").is_none()
        );
    }
}
