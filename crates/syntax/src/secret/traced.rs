//! Text that remembers where in the script each part of it was typed, through quoting, variables and concatenation.

use std::ops::Range;

#[derive(Clone, Default)]
pub struct Traced {
    pub text: String,
    pieces: Vec<Piece>,
}

/// A copy of its source if the two are of one length. Otherwise it stands for all of it, as a quote does for two.
#[derive(Clone)]
struct Piece {
    place: Range<usize>,
    source: Range<usize>,
}

impl Traced {
    pub fn script(text: &str) -> Traced {
        let mut script = Traced::default();
        script.push(text, 0..text.len());
        script
    }

    /// Text that was typed nowhere.
    pub fn made_up(text: &str) -> Traced {
        let mut made_up = Traced::default();
        made_up.push(text, 0..0);
        made_up
    }

    fn push(&mut self, text: &str, source: Range<usize>) {
        let start = self.text.len();
        self.text += text;
        self.pieces.extend((!text.is_empty()).then_some(Piece { place: start..self.text.len(), source }));
    }

    /// The pieces within a range, cut to fit it.
    fn within(&self, range: Range<usize>) -> impl Iterator<Item = Piece> {
        let first = self.pieces.partition_point(|piece| piece.place.end <= range.start);
        let pieces = self.pieces[first..].iter().take_while(move |piece| piece.place.start < range.end);
        let cut = pieces.map(move |Piece { place, source }| {
            let cut = place.start.max(range.start)..place.end.min(range.end);
            let copied = source.start + (cut.start - place.start)..source.start + (cut.end - place.start);
            Piece { place: cut, source: if place.len() == source.len() { copied } else { source.clone() } }
        });
        cut.filter(|piece| !piece.place.is_empty())
    }

    pub fn sources(&self) -> impl Iterator<Item = Range<usize>> {
        self.pieces.iter().map(|piece| piece.source.clone()).filter(|source| !source.is_empty())
    }

    pub fn append_part(&mut self, other: &Traced, range: Range<usize>) {
        other.within(range).for_each(|piece| self.push(&other.text[piece.place], piece.source));
    }

    pub fn append(&mut self, other: &Traced) {
        self.append_part(other, 0..other.text.len());
    }

    pub fn slice(&self, range: Range<usize>) -> Traced {
        let mut slice = Traced::default();
        slice.append_part(self, range);
        slice
    }

    /// The value of what stands between two quotes, in which a quote is doubled.
    pub fn unescaped(&self, inside: Range<usize>, quote: char, has_backslashes: bool) -> Traced {
        let (mut value, mut at) = (Traced::default(), inside.start);
        while let Some(plain) = self.text[at..inside.end].find(|c| c == quote || has_backslashes && c == '\\') {
            let Some(escaped) = self.text[at + plain + 1..inside.end].chars().next() else { break };
            let escape = at + plain..at + plain + 1 + escaped.len_utf8();
            value.append_part(self, at..escape.start);
            at = escape.end;
            let sources = self.within(escape).map(|piece| piece.source).filter(|source| !source.is_empty());
            let source =
                sources.reduce(|first, next| if first.end == next.start { first.start..next.end } else { next });
            let meant = if matches!(escaped, 'n' | 'r' | 't') { '\n' } else { escaped };
            value.push(meant.encode_utf8(&mut [0; 4]), source.unwrap_or_default());
        }
        value.append_part(self, at..inside.end);
        value
    }

    /// As `quote_literal` gives it.
    pub fn quoted(&self) -> Traced {
        let (mut quoted, mut done) = (Traced::made_up("'"), 0);
        for (at, _) in self.text.match_indices('\'') {
            quoted.append_part(self, done..at + 1);
            done = at;
        }
        quoted.append_part(self, done..self.text.len());
        quoted.push("'", 0..0);
        quoted
    }
}
