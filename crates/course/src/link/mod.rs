//! What an address's fragment, or a scenario file, asks the page to open. docs/using/sharing.md describes the forms.

mod embed;
mod fault;
mod lesson;
mod packed;
mod percent;
mod snapshot;
mod sweep_view;

pub use embed::{Embed, Panel, USUAL_PANELS, embed_query, read_embed};
pub use fault::Fault;
pub use lesson::LessonLink;
pub use packed::pack;
pub use percent::{decode as percent_decode, encode as percent_encode};
pub use snapshot::{MOST_BYTES, Numbers, PinnedRun, Snapshot, View};
pub use sweep_view::SweepView;

use fanin_model::Clock;

#[derive(Debug, PartialEq)]
pub enum Link {
    Home,
    /// `#course`
    Contents,
    /// `#example=ID`: an item of the menu, or the user's draft of it.
    Example(String),
    /// `#4&rtt=40`
    Lesson(LessonLink),
    /// `#sql=SELECT%201`
    Script(String, Clock),
    /// `#link=1.…`
    Snapshot(Box<Snapshot>),
}

/// Reads a fragment, with or without its `#`.
pub fn read(fragment: &str) -> Result<Link, Fault> {
    let fragment = fragment.strip_prefix('#').unwrap_or(fragment);
    match fragment.split_once('=').unwrap_or((fragment, "")) {
        _ if fragment.is_empty() => Ok(Link::Home),
        ("course", "") => Ok(Link::Contents),
        ("example", id) => Ok(Link::Example(id.to_owned())),
        ("sql", rest) => script(rest),
        ("link", rest) => Ok(Link::Snapshot(Box::new(packed::unpack(rest)?))),
        ("lesson", rest) => LessonLink::read(rest).map(Link::Lesson),
        _ if fragment.starts_with(|c: char| c.is_ascii_digit()) => LessonLink::read(fragment).map(Link::Lesson),
        _ => Err(Fault::malformed(
            "After its # comes a lesson’s number, or sql= and a percent-encoded script, or what Share made.",
        )),
    }
}

pub fn to_example(id: &str) -> String {
    format!("#example={id}")
}

/// Text from anywhere, with the line ends that the editor uses.
pub fn with_plain_line_ends(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

fn script(text: &str) -> Result<Link, Fault> {
    let (encoded, clock) =
        text.strip_suffix("&clock=measured").map_or((text, Clock::Virtual), |sql| (sql, Clock::Real));
    match percent::decode(encoded)? {
        script if script.trim().is_empty() => Err(Fault::malformed("It holds no script after #sql=.")),
        script => Ok(Link::Script(with_plain_line_ends(&script), clock)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn links_made_by_hand_are_read() {
        let script = |text: &str, clock| Ok(Link::Script(text.to_owned(), clock));
        assert_eq!(read("#sql=SELECT%201+1=2"), script("SELECT 1+1=2", Clock::Virtual));
        assert_eq!(read("#sql=%C3%A9%0D%0A%26clock=measured"), script("é\n&clock=measured", Clock::Virtual));
        assert_eq!(read("#sql=1&2&clock=measured"), script("1&2", Clock::Real));
        assert_eq!(read("#example=layout-d"), Ok(Link::Example("layout-d".into())));
        assert_eq!(read("#4"), read("lesson=4"));
        assert_eq!(read("#"), Ok(Link::Home));
    }

    #[test]
    fn malformed_links_are_refused() {
        for fragment in
            ["#sql=SELECT%2", "#sql=7%zz", "#sql=%C3", "#sql=", "#what", "#lesson=", "#4th", "#4.0", "#4&rtt"]
        {
            assert!(matches!(read(fragment), Err(Fault::Malformed(_))), "{fragment}");
        }
    }
}
