//! The plan as a tree of cards. Rows flow upwards.

use leptos::prelude::*;

use super::{inspector::Inspector, plan_card::PlanCard, reasons::Reasons, width::track_width};
use crate::app::use_page;
use crate::diagram::{self, Card, Site};

/// The grid that cards stand on, in pixels. `styles/plan.css` gets them as variables.
const COLUMN_PX: (f64, f64) = (188.0, 300.0);
/// Cards with no waiting to report need less width.
const LOCAL_COLUMN_PX: f64 = 160.0;
const MARGINS_PX: f64 = 22.0;
const LEVEL_PX: f64 = 118.0;
const CARD_PX: f64 = 72.0;
const CAP_PX: f64 = 22.0;
/// A wide plan shrinks this far to fit, and then scrolls.
const LEAST_SCALE: f64 = 0.72;

#[component]
pub fn PlanDiagram() -> impl IntoView {
    let page = use_page();
    let folded = RwSignal::new(true);
    let cards = Memo::new(move |_| page.focused().map(|run| diagram::cards(&run, folded.get())).unwrap_or_default());
    let (frame, width) = (NodeRef::<leptos::html::Div>::new(), RwSignal::new(800.0));
    track_width(frame, width);

    let columns = move || cards.with(|cards| cards.iter().map(|card| card.column + 1.0).fold(1.0, f64::max));
    let room = move || width.get() - MARGINS_PX;
    let column_px = Memo::new(move |_| {
        let all_local = cards.with(|cards| cards.iter().all(|card| card.site == Site::Coordinator));
        (room() / columns()).clamp(if all_local { LOCAL_COLUMN_PX } else { COLUMN_PX.0 }, COLUMN_PX.1).floor()
    });
    let level_px = move || {
        cards.with(|cards| if cards.iter().any(|card| card.is_cap) { LEVEL_PX + CAP_PX - 6.0 } else { LEVEL_PX })
    };
    let size = move || {
        let (column, levels) = (column_px.get(), cards.with(|cards| cards.iter().map(|card| card.level).max()));
        let (wide, high) = (columns() * column, levels.unwrap_or(0) as f64 * level_px() + CARD_PX);
        let scale = (room() / wide).clamp(LEAST_SCALE, 1.0);
        format!(
            "--wide:{wide}px;--high:{high}px;--scale:{scale:.3};--column:{column}px;--level:{}px;--card:{CARD_PX}px;--cap:{CAP_PX}px",
            level_px()
        )
    };
    // A plan that is still too wide opens on its root.
    Effect::new(move || {
        let root = cards.with(|cards| cards.first().map_or(0.0, |root| root.column + 0.5));
        let centre = root * column_px.get() * LEAST_SCALE - room() / 2.0;
        request_animation_frame(move || {
            frame.try_get_untracked().flatten().iter().for_each(|frame| frame.set_scroll_left(centre as i32));
        });
    });
    let items = move || {
        let cards = cards.get();
        let longest_ms = cards.iter().filter_map(|card| Some(card.figures?.total_ms())).fold(0.0, f64::max);
        let item = |card: &Card| {
            let crosses = card.parent.is_some_and(|parent| cards[parent].site != card.site);
            view! { <PlanCard card=card.clone() crosses longest_ms /> }
        };
        cards.iter().map(item).collect_view()
    };
    let edges = move || {
        cards
            .with(|cards| cards.iter().filter_map(|card| edge(cards, card, column_px.get(), level_px())).collect_view())
    };
    let can_fold = move || !folded.get() || cards.with(|cards| cards.iter().any(|card| card.ids.len() > 1));
    let caveat = move || {
        let parallel = cards.with(|cards| cards.iter().any(|card| card.site == Site::Workers));
        let summed = if parallel { ", and summed over workers" } else { "" };
        page.focused().map(|run| match run.trace() {
            Some(_) => format!("Each node’s own time, {}{summed}.", run.record.clock.label()),
            None => "Not run: rows are estimates.".to_owned(),
        })
    };
    let is_empty = move || cards.with(Vec::is_empty);
    view! {
        <p class="empty" hidden=move || !is_empty()>"This statement has no plan."</p>
        <div class="scroller plan" node_ref=frame hidden=is_empty>
            <div class="diagram" style=size>
                <svg aria-hidden="true">{edges}</svg>
                <div role="tree" aria-label="Plan">{items}</div>
            </div>
        </div>
        <Reasons />
        <Inspector />
        <div class="footer" hidden=is_empty>
            <span>{caveat}</span>
            <button hidden=move || !can_fold() on:click=move |_| folded.update(|folded| *folded = !*folded)>
                {move || if folded.get() { "Unfold alike nodes" } else { "Fold alike nodes" }}
            </button>
        </div>
    }
}

/// A line from a card up to its parent, thicker for more rows.
fn edge(cards: &[Card], card: &Card, column_px: f64, level_px: f64) -> Option<impl IntoView + use<>> {
    let parent = cards.get(card.parent?).filter(|parent| !parent.is_cap)?;
    let centre = |card: &Card| (card.column + 0.5) * column_px;
    let (from, to) = (centre(card), centre(parent));
    let (bottom, top) = (card.level as f64 * level_px, parent.level as f64 * level_px + CARD_PX);
    let (rail, turn) = (top + 11.0, (to - from).clamp(-8.0, 8.0));
    let d = format!(
        "M{from} {bottom}V{}Q{from} {rail} {} {rail}H{}Q{to} {rail} {to} {top}",
        rail + 8.0,
        from + turn,
        to - turn
    );
    let rows = card.figures.map_or(card.estimated_rows, |figures| figures.rows as f64);
    let thickness = format!("{:.1}", 1.0 + (rows + 1.0).log10().min(8.0) * 0.6);
    Some(view! { <path d=d stroke-width=thickness /> })
}
