//! The course's terms, and where a sentence uses them. `*shard*` marks the place that explains one.

use std::sync::LazyLock;

#[derive(Clone, Debug, PartialEq)]
pub struct Term {
    pub name: String,
    pub meaning: String,
}

/// Some of a sentence: a term as it is written there, or the words between two terms.
#[derive(Debug, PartialEq)]
pub struct Stretch<'a> {
    pub text: &'a str,
    pub term: Option<&'a Term>,
    pub is_explained_here: bool,
}

pub static GLOSSARY: LazyLock<Vec<Term>> =
    LazyLock::new(|| include_str!("glossary.txt").lines().filter_map(Term::read).collect());

impl Term {
    /// `name: meaning`
    pub(super) fn read(text: &str) -> Option<Term> {
        let (name, meaning) = text.split_once(':').filter(|(name, _)| !name.trim().is_empty())?;
        Some(Term { name: name.trim().to_owned(), meaning: meaning.trim().to_owned() })
    }

    /// How much of the start of a text is this term or its plural. A name with capitals must keep them.
    fn length_in(&self, text: &str) -> Option<usize> {
        let (start, rest) = text.split_at_checked(self.name.len())?;
        let is_alike = start == self.name || start.to_ascii_lowercase() == self.name;
        let ends_word = |ending: &&str| rest.strip_prefix(ending).is_some_and(|rest| !rest.starts_with(is_in_word));
        is_alike.then(|| ["", "s", "es"].into_iter().find(ends_word)).flatten().map(|ending| start.len() + ending.len())
    }
}

fn is_in_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// `own` are a lesson's own terms, which come before the course's.
pub fn stretches<'a>(text: &'a str, own: &'a [Term]) -> Vec<Stretch<'a>> {
    let (mut stretches, mut done) = (Vec::new(), 0);
    let plain = |text| Stretch { text, term: None, is_explained_here: false };
    for (at, _) in text.char_indices().filter(|(at, _)| !text[..*at].ends_with(is_in_word)) {
        let found = GLOSSARY.iter().chain(own).filter_map(|term| Some((term.length_in(&text[at..])?, term)));
        let Some((length, term)) = found.max_by_key(|(length, _)| *length).filter(|_| at >= done) else { continue };
        let is_explained_here = text[done..at].ends_with('*') && text[at + length..].starts_with('*');
        let star = usize::from(is_explained_here);
        stretches.push(plain(&text[done..at - star]));
        stretches.push(Stretch { text: &text[at..at + length], term: Some(term), is_explained_here });
        done = at + length + star;
    }
    stretches.push(plain(&text[done..]));
    stretches
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_whole_term_is_found() {
        let own = Vec::from_iter(Term::read("café: Where we meet."));
        let found = stretches("*Shard keys*, a shard’s FETCHes, sharded, fetch, count(*) * café", &own);
        let terms = found.iter().filter_map(|it| Some((it.text, it.term?.name.as_str(), it.is_explained_here)));
        assert_eq!(
            terms.collect::<Vec<_>>(),
            [
                ("Shard keys", "shard key", true),
                ("shard", "shard", false),
                ("FETCHes", "FETCH", false),
                ("café", "café", false)
            ]
        );
        let text: String = found.iter().map(|stretch| stretch.text).collect();
        assert_eq!(text, "Shard keys, a shard’s FETCHes, sharded, fetch, count(*) * café");
    }
}
