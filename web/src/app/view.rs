//! The parts of the page, by the names that links and embeds use for them.

use fanin_course::link::Panel;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tab {
    Plan,
    Rows,
    Explain,
    Compare,
    Sweep,
    Notices,
    Tables,
    Cluster,
}

impl Tab {
    pub const ALL: [Tab; 8] =
        [Tab::Plan, Tab::Rows, Tab::Explain, Tab::Compare, Tab::Sweep, Tab::Notices, Tab::Tables, Tab::Cluster];

    pub fn id(self) -> &'static str {
        match self {
            Tab::Notices => "notices",
            Tab::Tables => "tables",
            Tab::Cluster => "cluster",
            tab => tab.panel().id(),
        }
    }

    pub fn from_id(id: &str) -> Option<Tab> {
        Tab::ALL.into_iter().find(|tab| tab.id() == id)
    }

    /// The panel that an embed must ask for to have this tab.
    pub fn panel(self) -> Panel {
        match self {
            Tab::Plan | Tab::Cluster => Panel::Plan,
            Tab::Rows | Tab::Notices | Tab::Tables => Panel::Rows,
            Tab::Explain => Panel::Explain,
            Tab::Compare => Panel::Compare,
            Tab::Sweep => Panel::Sweep,
        }
    }
}
