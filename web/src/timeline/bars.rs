//! Spans as rectangles. Spans too narrow to see share a bar, stacked by the time in each state, so none is dropped.

use fanin_model::{Span, State, Totals};

use super::STATES;
use super::scale::Scale;

const NARROWEST_PX: f64 = 2.0;
/// A message at least this wide is parted from the next by a gap.
const SEAMED_PX: f64 = 4.0;
const HAIRLINE_PX: f64 = 0.75;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bar {
    pub state: State,
    pub left: f64,
    pub width: f64,
    /// Shares of the track's height.
    pub top: f64,
    pub height: f64,
}

/// Spans that will be drawn as one.
struct Bucket {
    left: f64,
    right: f64,
    totals: Totals,
    /// Whether it is one request on a connection, to be told from the next.
    is_message: bool,
}

pub fn visible<'a>(spans: &'a [Span], scale: &Scale) -> &'a [Span] {
    let spans = &spans[spans.partition_point(|span| span.end_ms < scale.start_ms)..];
    &spans[..spans.partition_point(|span| span.start_ms <= scale.end_ms)]
}

pub fn bars<'a>(spans: impl Iterator<Item = &'a Span>, scale: &Scale) -> Vec<Bar> {
    let mut buckets: Vec<Bucket> = Vec::new();
    for span in spans {
        let (left, right) = (scale.clamped_x(span.start_ms), scale.clamped_x(span.end_ms));
        let joins = |last: &Bucket| {
            right - left < NARROWEST_PX && last.right - last.left < NARROWEST_PX && left - last.right < 1.0
        };
        if !buckets.last().is_some_and(joins) {
            buckets.push(Bucket { left, right, totals: Totals::default(), is_message: span.label.is_some() });
        }
        if let Some(bucket) = buckets.last_mut() {
            bucket.add(span, right);
        }
    }
    buckets.into_iter().flat_map(Bucket::stack).collect()
}

impl Bucket {
    fn add(&mut self, span: &Span, right: f64) {
        let length = (span.end_ms - span.start_ms).max(f64::EPSILON);
        let work = span.work_ms.min(length);
        *self.totals.of(span.state) += length - work;
        // What a merged span of work did besides is not recorded; it did not compute.
        if span.state == State::Working && span.count > 1 && work > 0.0 {
            self.totals.working -= length - work;
            self.totals.waiting += length - work;
        }
        self.totals.working += work;
        self.right = right;
        self.is_message &= span.count == 1;
    }

    fn stack(mut self) -> Vec<Bar> {
        let times = STATES.map(|state| (state, *self.totals.of(state)));
        let whole: f64 = times.iter().map(|time| time.1).sum();
        let width = self.right - self.left;
        let seam = if self.is_message && width >= SEAMED_PX { 1.0 } else { 0.0 };
        let mut top = 1.0;
        let parts = times.into_iter().map(|(state, ms)| {
            let height = ms / whole;
            top -= height;
            Bar { state, left: self.left, width: (width - seam).max(HAIRLINE_PX), top, height }
        });
        parts.filter(|bar| bar.height > 0.005).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::super::span;
    use super::*;

    const SCALE: Scale = Scale { start_ms: 0.0, end_ms: 100.0, width: 100.0 };

    #[test]
    fn dense_spans_keep_their_shares_in_few_bars() {
        let spans: Vec<_> = (0..10_000)
            .map(|i| (f64::from(i) / 100.0, if i % 4 == 0 { State::Working } else { State::Blocked }))
            .map(|(start, state)| span(start, start + 0.01, state, None))
            .collect();
        let bars = bars(spans.iter(), &SCALE);
        let working: f64 =
            bars.iter().filter(|bar| bar.state == State::Working).map(|bar| bar.width * bar.height).sum();
        assert!(bars.len() < 110, "{}", bars.len());
        assert!((working - 25.0).abs() < 0.5, "{working}");
    }

    #[test]
    fn an_instant_is_still_drawn() {
        let bars = bars([span(5.0, 5.0, State::Failed, None)].iter(), &SCALE);
        assert_eq!(bars, [Bar { state: State::Failed, left: 5.0, width: HAIRLINE_PX, top: 0.0, height: 1.0 }]);
    }
}
