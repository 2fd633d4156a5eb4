//! Finds a statement of one run in another, after knobs were turned or the script was edited.
//!
//! Its number will not do, since a knob can change how many statements `\gexec` makes. Nor will its text alone, which
//! holds the values of variables.

use super::carry_knobs;

/// A query that a script executed.
pub struct Query {
    /// Its place among all the statements that were executed.
    pub index: usize,
    pub line: u32,
    pub sql: String,
}

/// Where a query stands in its script, whatever the knobs are: its line, and how many ran before it from that line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Seat {
    pub line: u32,
    earlier: usize,
}

/// A script, and the queries of one run of it.
pub struct Queries<'a> {
    pub script: &'a str,
    pub all: Vec<Query>,
}

impl Queries<'_> {
    pub fn seat_of(&self, index: usize) -> Option<Seat> {
        let line = self.all.iter().find(|query| query.index == index)?.line;
        Some(Seat { line, earlier: self.all.iter().filter(|query| query.line == line && query.index < index).count() })
    }

    pub fn index_at(&self, seat: Seat) -> Option<usize> {
        self.all.iter().filter(|query| query.line == seat.line).nth(seat.earlier).map(|query| query.index)
    }

    /// The index in `other` of the query that has this index here, if it is still there.
    pub fn counterpart(&self, index: usize, other: &Queries) -> Option<usize> {
        let (seat, aligned) = (self.seat_of(index)?, carry_knobs(other.script, self.script));
        if aligned == other.script {
            return other.index_at(seat);
        }
        let place = self.all.iter().position(|query| query.index == index)?;
        let (here, there) = (self.indexes_of(&self.all[place].sql), other.indexes_of(&self.all[place].sql));
        if here.len() == there.len() {
            return here.iter().zip(there).find(|(own, _)| **own == index).map(|(_, twin)| twin);
        }
        let by_line =
            moved_line(&aligned, other.script, seat.line).and_then(|line| other.index_at(Seat { line, ..seat }));
        // It may have been rewritten where it stood.
        by_line.or_else(|| (self.all.len() == other.all.len()).then(|| other.all[place].index))
    }

    fn indexes_of(&self, sql: &str) -> Vec<usize> {
        self.all.iter().filter(|query| query.sql == sql).map(|query| query.index).collect()
    }
}

/// Where a line of `old` is in `new`, if it lies above or below all the edits.
fn moved_line(old: &str, new: &str, line: u32) -> Option<u32> {
    let alike = |(a, b): &(&str, &str)| a == b;
    let above = old.lines().zip(new.lines()).take_while(alike).count() as u32;
    let below = old.lines().rev().zip(new.lines().rev()).take_while(alike).count() as u32;
    let from_end = (old.lines().count() as u32).checked_sub(line)?;
    if line <= above { Some(line) } else { (from_end < below).then(|| new.lines().count() as u32 - from_end) }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// As if the knob made `n` statements first, and each later line ran the queries that it holds.
    fn run(script: &str) -> Queries<'_> {
        let n = script.lines().nth(1).unwrap().strip_prefix("\\set n ").unwrap();
        let lines = script.lines().zip(1..).skip(2);
        let queries = lines.flat_map(|(text, line)| text.split_terminator(';').map(move |sql| (line, sql)));
        let query = |((line, sql), index): ((u32, &str), usize)| Query { index, line, sql: sql.replace(":n", n) };
        Queries { script, all: queries.zip(n.parse().unwrap()..).map(query).collect() }
    }

    #[test]
    fn a_query_is_followed_through_knobs_and_edits() {
        let script = |n: u32, queries: &str| format!("-- @knob N: 1, 2\n\\set n {n}\n{queries}");
        let old = script(1, "a;\nb 2;b :n;\nc;");
        let follow = |n, queries| {
            let new = script(n, queries);
            let (new, old) = (run(&new), run(&old));
            old.counterpart(3, &new).map(|index| new.all.iter().position(|query| query.index == index).unwrap())
        };
        assert_eq!(follow(2, "a;\nb 2;b :n;\nc;"), Some(2), "a knob");
        assert_eq!(follow(1, "c;\na;\nb 2;\nb :n;\nd;"), Some(3), "edits all round it");
        assert_eq!(follow(5, "z;\na;\nb 2;b :n;\nc;"), Some(3), "a knob and an edit");
        assert_eq!(follow(1, "a;\nb 2;better;\nc;"), Some(2), "rewritten");
        assert_eq!(follow(1, "a;\nb 2;\nc;"), None, "deleted");
    }
}
