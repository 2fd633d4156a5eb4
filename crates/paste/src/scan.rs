//! Walks a line of SQL or EXPLAIN with an eye on its quotes and brackets.

/// The characters outside quotes, with their offsets.
pub fn unquoted(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut nesting = Nesting::default();
    text.char_indices().filter(move |&(_, letter)| {
        let was_quoted = nesting.quote.is_some();
        nesting.step(letter);
        !was_quoted && nesting.quote.is_none()
    })
}

pub fn find_unquoted(text: &str, needle: &str) -> Option<usize> {
    unquoted(text).map(|found| found.0).find(|&at| text[at..].starts_with(needle))
}

/// The items between the commas that no quote or bracket encloses.
pub fn split_list(text: &str) -> Vec<&str> {
    let (mut nesting, mut start, mut items) = (Nesting::default(), 0, Vec::new());
    for (at, letter) in text.char_indices() {
        nesting.step(letter);
        if letter == ',' && !nesting.is_open() {
            items.push(text[start..at].trim());
            start = at + 1;
        }
    }
    items.push(text[start..].trim());
    items
}

/// The quote and the brackets that are open after some text.
#[derive(Clone, Copy, Default)]
pub struct Nesting {
    quote: Option<char>,
    depth: usize,
}

impl Nesting {
    pub fn after(mut self, text: &str) -> Nesting {
        text.chars().for_each(|letter| self.step(letter));
        self
    }

    pub fn is_open(self) -> bool {
        self.quote.is_some() || self.depth > 0
    }

    fn step(&mut self, letter: char) {
        match (self.quote, letter) {
            (Some(quote), _) if quote == letter => self.quote = None,
            (None, '\'' | '"') => self.quote = Some(letter),
            (None, '(' | '[') => self.depth += 1,
            (None, ')' | ']') => self.depth = self.depth.saturating_sub(1),
            _ => {}
        }
    }
}

/// Where a line's text begins, with a tab stop every eight columns.
pub fn column(text: &str) -> usize {
    let margin = text.bytes().take_while(|byte| matches!(byte, b' ' | b'\t'));
    margin.fold(0, |column, byte| if byte == b'\t' { (column / 8 + 1) * 8 } else { column + 1 })
}
