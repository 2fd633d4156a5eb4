//! The words on a track: one caption for each stretch of alike spans that has room for it.

use fanin_model::Span;

use super::Phase;
use super::scale::Scale;
use super::strand::Piece;
use crate::cluster::traffic::trips;
use crate::format::{count, counted};

const CHARACTER_EM: f64 = 0.56;
const PADDING_EM: f64 = 1.1;
/// A gap, or a span of another kind, must be this wide to end a stretch.
const BREAK_PX: f64 = 4.0;
/// A span thinner than this, such as the work between two waits, names nothing.
const SLIVER_PX: f64 = 0.25;

/// A state's word goes only on a stretch that is at least this much in that state.
const PURITY: f64 = 0.7;

#[derive(Debug, PartialEq)]
pub struct Caption {
    pub centre: f64,
    pub text: String,
    /// Whether it lies on the bare ground, and not on a bar.
    pub is_bare: bool,
}

struct Stretch<'a> {
    first: &'a Piece,
    left: f64,
    right: f64,
    count: u64,
    /// The width of its own spans.
    filled: f64,
}

/// `em` is the size of their text in pixels.
pub fn captions(pieces: &[Piece], scale: &Scale, em: f64) -> Vec<Caption> {
    let mut stretches: Vec<Stretch> = Vec::new();
    for piece @ Piece { span, .. } in pieces {
        let (left, right) = (scale.clamped_x(span.start_ms), scale.clamped_x(span.end_ms));
        match stretches.last_mut() {
            _ if span.label.is_none() && right - left < SLIVER_PX => {}
            Some(last) if left - last.right < BREAK_PX && last.takes(piece, (right - left) / em) => {
                last.right = right;
                last.filled += right - left;
                last.count += trips(span);
            }
            Some(last) if right - last.right < BREAK_PX && span.label.is_none() => {}
            _ => stretches.push(Stretch { first: piece, left, right, count: trips(span), filled: right - left }),
        }
    }
    let (mut captions, mut taken) = (Vec::new(), 0.0);
    for (index, stretch) in stretches.iter().enumerate() {
        let free = (taken, stretches.get(index + 1).map_or(scale.width, |next| next.left));
        let caption = stretch.caption(em).or_else(|| stretch.beside(free, em));
        taken = caption.iter().map(|it| it.centre + width_em(&it.text) * em / 2.0).fold(stretch.right, f64::max);
        captions.extend(caption);
    }
    captions
}

impl Stretch<'_> {
    /// A message with room for its own name keeps it, which is how a stretch opens on zoom.
    fn takes(&self, Piece { phase, span }: &Piece, width_em: f64) -> bool {
        *phase == self.first.phase
            && command(span) == command(&self.first.span)
            && span
                .label
                .as_ref()
                .is_none_or(|label| span.node == self.first.span.node && (trips(span) > 1 || !fits(label, width_em)))
    }

    /// A lone message that is too short for its name has it alongside, if the lane is idle there.
    fn beside(&self, (from, until): (f64, f64), em: f64) -> Option<Caption> {
        let text = self.first.span.label.as_ref().filter(|_| self.count == 1 && self.right - self.left >= BREAK_PX)?;
        // The name must be plainly nearer to its own message than to the next.
        let (half, needed) = (width_em(text) * em / 2.0, (width_em(text) + 0.6) * em);
        let after = (until - self.right >= needed).then_some(self.right + half);
        let centre = (self.left - from >= needed).then_some(self.left - half).or(after)?;
        Some(Caption { centre, text: text.clone(), is_bare: true })
    }

    /// The longest wording that fits.
    fn caption(&self, em: f64) -> Option<Caption> {
        let (phase, width) = (self.first.phase, self.right - self.left);
        let wordings = match command(&self.first.span) {
            Some(object) if phase == Phase::Blocked => [format!("waiting for {object}"), phase.word().to_owned()],
            Some(label) if phase == Phase::Failed => [format!("{label} failed"), phase.word().to_owned()],
            Some(label) if self.count > 1 => [counted(self.count, label), format!("×{}", count(self.count))],
            Some(label) => [label.to_owned(), label.to_owned()],
            None if self.filled < PURITY * width => return None,
            None => [phase.phrase().to_owned(), phase.word().to_owned()],
        };
        let text = wordings.into_iter().find(|text| fits(text, width / em))?;
        Some(Caption { centre: (self.left + self.right) / 2.0, text, is_bare: phase == Phase::Done })
    }
}

fn command(span: &Span) -> Option<&str> {
    span.command().map(|(command, _)| command)
}

pub fn width_em(text: &str) -> f64 {
    let capitals = text.chars().filter(char::is_ascii_uppercase).count();
    text.chars().count() as f64 * CHARACTER_EM + capitals as f64 * 0.08 + PADDING_EM
}

fn fits(text: &str, room_em: f64) -> bool {
    width_em(text) <= room_em
}

#[cfg(test)]
mod tests {
    use fanin_model::State;

    use super::super::strand::piece;
    use super::*;

    #[test]
    fn a_stretch_is_named_for_what_fills_it() {
        let turn = |at| [piece(at, at + 0.01, State::Working, None), piece(at + 0.01, at + 2.0, State::Waiting, None)];
        let spans: Vec<_> = (0..100).flat_map(|i| turn(f64::from(i) * 2.0)).collect();
        let captions = captions(&spans, &Scale { start_ms: 0.0, end_ms: 200.0, width: 200.0 }, 12.5);
        assert_eq!(captions.into_iter().map(|caption| caption.text).collect::<Vec<_>>(), ["waiting"]);
    }

    #[test]
    fn a_short_message_is_named_alongside_where_there_is_room() {
        let spans = [(0.0, "START"), (80.0, "DECLARE"), (100.0, "CLOSE")];
        let spans = spans.map(|(at, label)| piece(at, at + 10.0, State::Starting, Some(label)));
        let captions = captions(&spans, &Scale { start_ms: 0.0, end_ms: 200.0, width: 200.0 }, 10.0);
        let places: Vec<_> = captions.iter().map(|it| (it.text.as_str(), it.centre as u32)).collect();
        assert_eq!(places, [("START", 31), ("CLOSE", 131)]);
    }

    #[test]
    fn fetches_merge_and_open_on_zoom() {
        let fetch = |i| piece(f64::from(i) * 10.0, f64::from(i) * 10.0 + 9.9, State::InFlight, Some("FETCH"));
        let spans: Vec<_> = (0..21).map(fetch).collect();
        let texts = |width| {
            let scale = Scale { start_ms: 0.0, end_ms: 210.0, width };
            captions(&spans, &scale, 12.5).into_iter().map(|caption| caption.text).collect::<Vec<_>>()
        };
        assert_eq!(texts(210.0), ["21 FETCHes"]);
        assert_eq!(texts(2100.0), ["FETCH"; 21]);
        assert!(texts(20.0).is_empty());
    }
}
