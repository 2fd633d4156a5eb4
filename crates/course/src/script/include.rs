//! The part of a script that loads files with `\i`, which the page runs only once.

use fanin_syntax::psql::is_include_line;

/// The offset after the last `\i` at which the script can be cut in two. It errs towards `None`.
pub fn end_of_includes(script: &str) -> Option<usize> {
    let (mut end, mut is_between_statements) = (None, true);
    for (offset, line) in super::lines(script).filter(|(_, line)| !line.is_empty() && !line.starts_with("--")) {
        // After these, a line that looks like a command may be skipped, or be mere text.
        if ["\\if", "\\q", "$$", "/*", "stdin", "STDIN"].iter().any(|mark| line.contains(mark))
            && !is_include_line(line)
        {
            break;
        } else if is_between_statements && is_include_line(line) {
            end = Some(offset + line.len());
        }
        is_between_statements = line.ends_with(';') || is_between_statements && line.trim_start().starts_with('\\');
    }
    end
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_is_cut_only_between_statements() {
        let rest = |script: &'static str| end_of_includes(script).map(|end| &script[end..]);
        assert_eq!(rest("\\set n 1\n\\i a.sql\nANALYZE;\n-- More\n\\ir b.sql\nSELECT 1"), Some("\nSELECT 1"));
        for script in
            ["SELECT 1", "SELECT '\n\\i a.sql\n'", "\\if :x\n\\i a.sql\n\\endif", "COPY t FROM stdin;\n\\i a\n\\."]
        {
            assert_eq!(rest(script), None, "{script}");
        }
    }
}
