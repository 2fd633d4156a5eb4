//! An address's query, which makes the page an embed.

use super::{Fault, percent_decode, percent_encode};

/// What `?embed` shows when it names no panel.
pub const USUAL_PANELS: [Panel; 4] = [Panel::Headline, Panel::Lesson, Panel::Timeline, Panel::Knobs];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Panel {
    Headline,
    Lesson,
    Timeline,
    Knobs,
    Sql,
    Plan,
    Rows,
    Explain,
    Compare,
    Sweep,
}

impl Panel {
    pub const ALL: [Panel; 10] = [
        Panel::Headline,
        Panel::Lesson,
        Panel::Timeline,
        Panel::Knobs,
        Panel::Sql,
        Panel::Plan,
        Panel::Rows,
        Panel::Explain,
        Panel::Compare,
        Panel::Sweep,
    ];

    pub fn id(self) -> &'static str {
        match self {
            Panel::Headline => "headline",
            Panel::Lesson => "lesson",
            Panel::Timeline => "timeline",
            Panel::Knobs => "knobs",
            Panel::Sql => "sql",
            Panel::Plan => "plan",
            Panel::Rows => "rows",
            Panel::Explain => "explain",
            Panel::Compare => "compare",
            Panel::Sweep => "sweep",
        }
    }

    pub fn from_id(id: &str) -> Option<Panel> {
        Panel::ALL.into_iter().find(|panel| panel.id() == id)
    }
}

/// What the page shows of itself inside another page's frame.
#[derive(Clone, Debug, PartialEq)]
pub struct Embed {
    pub panels: Vec<Panel>,
    /// The variables and settings whose knobs show, or `None` for all.
    pub knobs: Option<Vec<String>>,
}

/// `?embed=timeline,knobs&knobs=rtt`
pub fn embed_query(embed: &Embed) -> String {
    let panels: Vec<_> = embed.panels.iter().map(|panel| panel.id()).collect();
    let names = |names: &Vec<String>| names.iter().map(|name| percent_encode(name)).collect::<Vec<_>>().join(",");
    let knobs = embed.knobs.as_ref().map(|knobs| format!("&knobs={}", names(knobs)));
    format!("?embed={}{}", panels.join(","), knobs.unwrap_or_default())
}

/// Other parameters are left alone, since sites add their own to the links that they pass on.
pub fn read_embed(query: &str) -> Result<Option<Embed>, Fault> {
    let list = |name: &str| {
        let mut parameters =
            query.trim_start_matches('?').split('&').map(|pair| pair.split_once('=').unwrap_or((pair, "")));
        let value = parameters.find(|(key, _)| *key == name).map(|(_, value)| percent_decode(value)).transpose()?;
        Ok(value.map(|value| value.split(',').filter(|item| !item.is_empty()).map(str::to_owned).collect::<Vec<_>>()))
    };
    let Some(ids) = list("embed")? else { return Ok(None) };
    let unknown = |id: &str| {
        Fault::malformed(format!("An embed has no panel “{id}”. It has {}.", Panel::ALL.map(Panel::id).join(", ")))
    };
    let panels: Vec<_> =
        ids.iter().map(|id| Panel::from_id(id).ok_or_else(|| unknown(id))).collect::<Result<_, _>>()?;
    Ok(Some(Embed { panels: if panels.is_empty() { USUAL_PANELS.into() } else { panels }, knobs: list("knobs")? }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_embed_survives_the_trip() {
        let embed =
            Embed { panels: vec![Panel::Timeline, Panel::Knobs], knobs: Some(vec!["rtt".into(), "é\"".into()]) };
        assert_eq!(embed_query(&embed), "?embed=timeline,knobs&knobs=rtt,%C3%A9%22");
        assert_eq!(read_embed(&embed_query(&embed)), Ok(Some(embed)));
    }

    #[test]
    fn only_embed_makes_an_embed() {
        assert_eq!(read_embed("?from=100%&embedded=1"), Ok(None));
        assert_eq!(read_embed("?theme=dark&embed"), Ok(Some(Embed { panels: USUAL_PANELS.into(), knobs: None })));
        assert!(read_embed("?embed=timelime").unwrap_err().reason().contains("no panel “timelime”"));
    }
}
