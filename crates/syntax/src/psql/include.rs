//! The line of a script that runs another file.

/// Whether a backslash command, without its backslash, is `\i` or one of its relatives.
pub fn is_include(command: &str) -> bool {
    matches!(command, "i" | "include" | "ir" | "include_relative")
}

/// Whether a line of a script starts with such a command.
pub fn is_include_line(line: &str) -> bool {
    line.trim_start()
        .strip_prefix('\\')
        .and_then(|rest| rest.split_once(' '))
        .is_some_and(|(command, _)| is_include(command))
}

/// `\i` for a file of any name.
pub fn include_line(path: &str) -> String {
    if !path.is_empty() && path.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-/".contains(&byte)) {
        return format!("\\i {path}");
    }
    format!("\\i '{}'", path.replace('\\', "\\\\").replace('\'', "''").replace('\n', "\\n").replace('\r', "\\r"))
}
