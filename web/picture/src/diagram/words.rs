//! What is written on a card, and on the edge above it.

use fanin_model::{Detail, PlanNode};

use super::{Card, Figures, Process};
use crate::format::{bytes, counted, decimals, duration};
use crate::timeline::Phase;

/// What travels up the edge.
pub fn flow(card: &Card) -> String {
    let load = card.load.unwrap_or_default();
    let flow = match card.figures {
        _ if load.rows > 0 => load.words() + if card.is_outward { " sent" } else { "" },
        None if card.estimated_rows == 0.0 => String::new(),
        None => format!("about {}", counted(card.estimated_rows.round() as u64, "row")),
        Some(Figures { messages: trips @ 1.., .. }) if card.process == Process::Shard && card.crosses => {
            counted(trips, "round trip")
        }
        Some(Figures { loops: 0, .. }) => "no rows".to_owned(),
        Some(Figures { rows, bytes: 0, .. }) => counted(rows, "row"),
        Some(Figures { rows, bytes: size, .. }) => format!("{} · {}", counted(rows, "row"), bytes(size)),
    };
    card.subplan.as_ref().map(|name| format!("{name}: ")).unwrap_or_default() + &flow
}

/// What is written on the dashed line above a card that is on another machine or thread.
pub fn border(card: &Card) -> String {
    match card.figures {
        _ if card.process == Process::Workers => "workers".to_owned(),
        _ if card.is_outward && card.subplan.is_some() => "network".to_owned(),
        Some(Figures { messages: trips @ 1.., .. })
            if card.process == Process::Shard && card.load.is_some_and(|it| it.rows > 0) =>
        {
            counted(trips, "trip")
        }
        _ => "network".to_owned(),
    }
}

/// The parts of a card's own time that are not zero, each with its word.
pub fn split(card: &Card) -> Vec<(Phase, &'static str, f64)> {
    let Some(Figures { work_ms, wait_ms, blocked_ms, .. }) = card.figures else { return Vec::new() };
    let wait = if card.process == Process::Shard {
        (Phase::InFlight, "net", wait_ms)
    } else {
        (Phase::Waiting, "wait", wait_ms)
    };
    let parts = [(Phase::Working, "work", work_ms), wait, (Phase::Blocked, "blocked", blocked_ms)];
    parts.into_iter().filter(|part| part.2 > 0.0).collect()
}

/// A card has room for two figures. The inspector has them all.
pub fn times(card: &Card) -> String {
    let Some(figures) = card.figures else { return String::new() };
    let mut parts = split(card);
    if parts.len() > 2 {
        let least = parts.iter().map(|part| part.2).fold(f64::MAX, f64::min);
        parts.remove(parts.iter().position(|part| part.2 == least).unwrap_or(0));
    }
    let mut words: Vec<_> = parts.iter().map(|(_, word, ms)| format!("{word} {}", duration(*ms))).collect();
    match figures.loops {
        // Its connection may have been opened all the same.
        0 => {
            words = [Some("never executed".to_owned()), words.pop().filter(|_| figures.wait_ms > 0.0)]
                .into_iter()
                .flatten()
                .collect()
        }
        loops if loops > card.ids.len() as u64 && words.len() < 2 => words.push(counted(loops, "loop")),
        _ => {}
    }
    words.join(" · ")
}

/// The one line that best tells a node from others of its type.
pub fn subtitle(nodes: &[&PlanNode]) -> String {
    const TELLING: [&str; 9] = [
        "Hash Cond",
        "Merge Cond",
        "Join Filter",
        "Group Key",
        "Sort Key",
        "Partition Key",
        "Range Key",
        "Relations",
        "Filter",
    ];
    let (first, last) = (nodes[0], nodes[nodes.len() - 1]);
    match (&first.target, &last.target, &first.actual) {
        (Some(from), Some(to), _) if nodes.len() > 1 => format!("{from} … {}", to.trim_start_matches("on ")),
        (Some(target), ..) => target.clone(),
        _ if first.detail("To").is_some() => {
            let [from, to] = ["From", "To"].map(|name| property(first, name).unwrap_or_default());
            format!("{from} → {to}")
        }
        (.., Some(actual)) if actual.workers_launched > 0 => {
            let messages = (actual.messages > 0).then(|| format!(", {}", counted(actual.messages, "message")));
            counted(actual.workers_launched.into(), "worker") + &messages.unwrap_or_default()
        }
        _ => TELLING.iter().find_map(|name| property(first, name)).map(|text| unqualified(&text)).unwrap_or_default(),
    }
}

/// `(a.x = b.y)` as `x = y`, to fit on a card. The inspector has the whole text.
fn unqualified(text: &str) -> String {
    if text.contains(['\'', '"']) {
        return text.to_owned();
    }
    let inner = text.strip_prefix('(').and_then(|text| text.strip_suffix(')')).filter(|inner| !inner.contains('('));
    let words = inner.unwrap_or(text).split_inclusive([' ', '(']);
    words
        .map(|word| {
            word.split_once('.').filter(|_| word.starts_with(char::is_alphabetic)).map_or(word, |parts| parts.1)
        })
        .collect()
}

pub fn property(node: &PlanNode, name: &str) -> Option<String> {
    node.detail(name).map(detail_text)
}

pub fn detail_text(detail: &Detail) -> String {
    match detail {
        Detail::Flag(flag) => flag.to_string(),
        Detail::Number(number) => decimals(*number, 2),
        Detail::Text(text) => text.clone(),
        Detail::List(items) => items.join(", "),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn conditions_lose_only_their_qualifiers() {
        assert_eq!(unqualified("(orders.o_custkey = c.c_custkey)"), "o_custkey = c_custkey");
        assert_eq!(unqualified("((t.a > 1.5) AND (t.b < 2))"), "((a > 1.5) AND (b < 2))");
        assert_eq!(unqualified("(t.host = 'a.b c.d')"), "(t.host = 'a.b c.d')");
    }
}
