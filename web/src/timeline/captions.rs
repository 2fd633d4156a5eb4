//! The words on a track: one caption for each stretch of alike spans that has room for it.

use fanin_model::{Span, State};

use super::scale::Scale;
use super::state_word;
use crate::format::counted;

const CHARACTER_PX: f64 = 7.0;
const PADDING_PX: f64 = 16.0;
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
}

struct Stretch<'a> {
    first: &'a Span,
    left: f64,
    right: f64,
    count: u64,
    /// The width of its own spans.
    filled: f64,
}

pub fn captions(spans: &[Span], scale: &Scale) -> Vec<Caption> {
    let mut stretches: Vec<Stretch> = Vec::new();
    for span in spans {
        let (left, right) = (scale.clamped_x(span.start_ms), scale.clamped_x(span.end_ms));
        match stretches.last_mut() {
            _ if span.label.is_none() && right - left < SLIVER_PX => {}
            Some(last) if left - last.right < BREAK_PX && last.takes(span, right - left) => {
                last.right = right;
                last.filled += right - left;
                last.count += u64::from(span.count);
            }
            Some(last) if right - last.right < BREAK_PX && span.label.is_none() => {}
            _ => stretches.push(Stretch { first: span, left, right, count: span.count.into(), filled: right - left }),
        }
    }
    stretches.iter().filter_map(Stretch::caption).collect()
}

impl Stretch<'_> {
    /// A message with room for its own name keeps it, which is how a stretch opens on zoom.
    fn takes(&self, span: &Span, width: f64) -> bool {
        span.state == self.first.state
            && span.label == self.first.label
            && span.label.as_ref().is_none_or(|label| span.node == self.first.node && !fits(label, width))
    }

    fn caption(&self) -> Option<Caption> {
        let text = match &self.first.label {
            _ if self.first.state == State::Failed => state_word(State::Failed).to_owned(),
            Some(label) if self.count > 1 => counted(self.count, label),
            Some(label) => label.clone(),
            None if self.filled < PURITY * (self.right - self.left) => return None,
            None => state_word(self.first.state).to_owned(),
        };
        fits(&text, self.right - self.left).then(|| Caption { centre: (self.left + self.right) / 2.0, text })
    }
}

fn fits(text: &str, width: f64) -> bool {
    text.len() as f64 * CHARACTER_PX + PADDING_PX <= width
}

#[cfg(test)]
mod tests {
    use super::super::span;
    use super::*;

    #[test]
    fn a_stretch_is_named_for_what_fills_it() {
        let turn = |at| [span(at, at + 0.01, State::Working, None), span(at + 0.01, at + 2.0, State::Waiting, None)];
        let spans: Vec<_> = (0..100).flat_map(|i| turn(f64::from(i) * 2.0)).collect();
        let captions = captions(&spans, &Scale { start_ms: 0.0, end_ms: 200.0, width: 200.0 });
        assert_eq!(captions.into_iter().map(|caption| caption.text).collect::<Vec<_>>(), ["waiting"]);
    }

    #[test]
    fn fetches_merge_and_open_on_zoom() {
        let fetch = |i| span(f64::from(i) * 10.0, f64::from(i) * 10.0 + 9.9, State::InFlight, Some("FETCH"));
        let spans: Vec<_> = (0..21).map(fetch).collect();
        let texts = |width| {
            let scale = Scale { start_ms: 0.0, end_ms: 210.0, width };
            captions(&spans, &scale).into_iter().map(|caption| caption.text).collect::<Vec<_>>()
        };
        assert_eq!(texts(210.0), ["21 FETCHes"]);
        assert_eq!(texts(2100.0), ["FETCH"; 21]);
        assert!(texts(40.0).is_empty());
    }
}
