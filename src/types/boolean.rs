//! `boolean`.

use super::{Category, Definition, Error, Formats, Result, Storage, Type, Value, text};

pub const BOOL: Definition = Definition {
    name: "bool",
    long_name: Some("boolean"),
    category: Category::Bool,
    storage: Storage::Bool,
    width: Some(1),
    input,
    output: |value, _, _, out| out.push(if value.bool() { 't' } else { 'f' }),
    ..Definition::PLAIN
};

/// Takes any start of a word that no other word shares.
fn input(input: &str, ty: Type, _: &Formats) -> Result<Value> {
    let word = text::trim_space(input).to_ascii_lowercase();
    let begins = |whole: &str| !word.is_empty() && whole.starts_with(&word);
    Ok(Value::Bool(match word.as_str() {
        "1" | "on" => true,
        "0" | "of" | "off" => false,
        _ if begins("true") || begins("yes") => true,
        _ if begins("false") || begins("no") => false,
        _ => return Err(Error::invalid_input(ty, input)),
    }))
}
