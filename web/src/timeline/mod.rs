//! From a trace to what the timeline draws and says. Nothing here touches the DOM.

pub mod bars;
pub mod captions;
pub mod moment;
pub mod scale;
pub mod tracks;

use fanin_model::State;

/// In the legend's order.
pub const STATES: [State; 8] = [
    State::Working,
    State::InFlight,
    State::Waiting,
    State::Receiving,
    State::Blocked,
    State::Starting,
    State::Closing,
    State::Failed,
];

pub fn state_word(state: State) -> &'static str {
    match state {
        State::Working => "working",
        State::InFlight => "in flight",
        State::Waiting => "waiting",
        State::Receiving => "receiving",
        State::Blocked => "blocked",
        State::Starting => "starting",
        State::Closing => "closing",
        State::Failed => "failed",
    }
}

/// The CSS class that gives a state its colour and pattern.
pub fn state_class(state: State) -> String {
    format!("state-{}", state_word(state).replace(' ', "-"))
}

#[cfg(test)]
pub fn span(start_ms: f64, end_ms: f64, state: State, label: Option<&str>) -> fanin_model::Span {
    use fanin_model::Span;
    Span { label: label.map(str::to_owned), ..Span::new(state, start_ms, end_ms) }
}
