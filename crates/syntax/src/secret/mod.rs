//! Keeps a password that was written in a script out of records, errors and links.
//!
//! The script is read as psql and PostgreSQL would read it, but nothing is run. A string or a comment may hold a
//! connection string or more SQL, so each is read in turn. Every value remembers where it was typed, and that is masked.

mod connection;
mod script;
mod statement;
#[cfg(test)]
mod tests;
mod traced;

const MASK: &str = "********";

/// `text` with a mask over each password. It may be a script, a url, a connection string, or a message that quotes one.
pub fn hide_passwords(text: &str) -> String {
    let (mut hidden, mut done) = (String::with_capacity(text.len()), 0);
    for password in script::passwords(text) {
        hidden.extend([&text[done..password.start], MASK]);
        done = password.end;
    }
    hidden + &text[done..]
}

pub fn has_password(text: &str) -> bool {
    !script::passwords(text).is_empty()
}

/// Whether an option or a keyword of this name holds a password, as libpq's `sslpassword` and ODBC's `PWD` do.
fn is_password_key(name: &str) -> bool {
    // A no-break space after a word is a part of it.
    let name = name.trim_end().to_ascii_lowercase();
    ["password", "passwd", "pwd", "client_secret"].iter().any(|ending| name.ends_with(ending))
}
