//! The sizes of a diagram in pixels, and its edges.

use super::{Card, Process};

const COLUMN_PX: (f64, f64) = (196.0, 290.0);
/// Cards with no waiting to report need less width.
const LOCAL_COLUMN_PX: f64 = 164.0;
const MARGINS_PX: f64 = 22.0;
const LEVEL_PX: f64 = 132.0;
const CARD_PX: f64 = 74.0;
const CAP_PX: f64 = 26.0;
/// A wide plan shrinks this far to fit, and then scrolls, unless its frame is too narrow to show much of it.
const LEAST_SCALE: f64 = 0.88;
const LEAST_SCROLLING_PX: f64 = 700.0;
/// Beyond any of these a plan reads better as an outline.
const LEAST_WIDTH_PX: f64 = 520.0;
const MOST_COLUMNS: f64 = 10.0;
const MOST_LEVELS: usize = 24;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Grid {
    column: f64,
    level: f64,
    wide: f64,
    high: f64,
    scale: f64,
}

impl Grid {
    /// `None` if the cards are to make an outline.
    pub fn new(cards: &[Card], width: f64) -> Option<Grid> {
        let columns = cards.iter().map(|card| card.column + 1.0).fold(1.0, f64::max);
        let levels = cards.iter().map(|card| card.level).max()?;
        if width < LEAST_WIDTH_PX || columns > MOST_COLUMNS || levels > MOST_LEVELS {
            return None;
        }
        let room = width - MARGINS_PX;
        let least =
            if cards.iter().all(|card| card.process == Process::Coordinator) { LOCAL_COLUMN_PX } else { COLUMN_PX.0 };
        let column = (room / columns).clamp(least, COLUMN_PX.1).floor();
        let level = if cards.iter().any(|card| card.is_cap) { LEVEL_PX + CAP_PX - 6.0 } else { LEVEL_PX };
        let wide = columns * column;
        (width >= LEAST_SCROLLING_PX || wide * LEAST_SCALE <= room).then(|| Grid {
            column,
            level,
            wide,
            high: levels as f64 * level + CARD_PX,
            scale: (room / wide).clamp(LEAST_SCALE, 1.0),
        })
    }

    /// The variables that `styles/plan.css` expects.
    pub fn style(self) -> String {
        let Grid { column, level, wide, high, scale } = self;
        format!(
            "--wide:{wide}px;--high:{high}px;--scale:{scale:.3};--column:{column}px;--level:{level}px;--card:{CARD_PX}px;--cap:{CAP_PX}px"
        )
    }

    /// The data and the style of a line from each card up to its parent, thicker for more rows.
    pub fn edges(self, cards: &[Card]) -> Vec<(String, String)> {
        let edge = |card: &Card| {
            let parent = cards.get(card.parent?).filter(|parent| !parent.is_cap)?;
            let (from, to) = ((card.column + 0.5) * self.column, (parent.column + 0.5) * self.column);
            let (bottom, top) = (card.level as f64 * self.level, parent.level as f64 * self.level + CARD_PX);
            let (rail, turn) = (top + 11.0, (to - from).clamp(-8.0, 8.0));
            let (rise, leave, join) = (rail + 8.0, from + turn, to - turn);
            let data = format!("M{from} {bottom}V{rise}Q{from} {rail} {leave} {rail}H{join}Q{to} {rail} {to} {top}");
            let rows = card.figures.map_or(card.estimated_rows, |figures| figures.rows as f64);
            let dashes = if card.is_idle() { ";stroke-dasharray:3" } else { "" };
            Some((data, format!("stroke-width:{:.1}px{dashes}", 1.0 + (rows + 1.0).log10().min(8.0) * 0.6)))
        };
        cards.iter().filter_map(edge).collect()
    }
}
