//! Splits the templates of `to_char` and its kin into keywords and plain text.

#[derive(Clone, Copy)]
pub(super) enum Item<'a> {
    /// The keyword in upper case, and as it was written.
    Keyword(&'static str, &'a str),
    Plain(char),
}

/// `keywords` are separated by spaces, each before any other that begins it. Text in double quotes is plain.
pub(super) fn items<'a>(template: &'a str, keywords: &'static str) -> Vec<Item<'a>> {
    let (mut items, mut rest, mut is_quoted) = (Vec::new(), template, false);
    while let Some(first) = rest.chars().next() {
        let begins = |keyword: &&str| {
            rest.get(..keyword.len()).is_some_and(|written| {
                let is_capitalised_name = keyword.starts_with("MON") || matches!(*keyword, "DAY" | "DY");
                written.eq_ignore_ascii_case(keyword)
                    && (is_capitalised_name
                        || written == *keyword
                        || !written.contains(|c: char| c.is_ascii_uppercase()))
            })
        };
        let keyword = keywords.split(' ').find(begins).filter(|_| !is_quoted);
        let mut length = keyword.map_or(first.len_utf8(), str::len);
        match (keyword, first, rest[length..].chars().next()) {
            (Some(keyword), ..) => items.push(Item::Keyword(keyword, &rest[..length])),
            (_, '"', _) => is_quoted = !is_quoted,
            (_, '\\', Some(escaped)) if is_quoted || escaped == '"' => {
                items.push(Item::Plain(escaped));
                length += escaped.len_utf8();
            }
            _ => items.push(Item::Plain(first)),
        }
        rest = &rest[length..];
    }
    items
}

/// The two letters that make a number an ordinal, in the case in which `TH` was written.
pub(super) fn ordinal_suffix(digits: &str, written: &str) -> String {
    let suffix = match digits.as_bytes() {
        [.., b'1', _] => "th",
        [.., b'1'] => "st",
        [.., b'2'] => "nd",
        [.., b'3'] => "rd",
        _ => "th",
    };
    if written == "TH" { suffix.to_ascii_uppercase() } else { suffix.to_owned() }
}
