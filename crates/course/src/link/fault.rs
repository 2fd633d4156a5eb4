//! Why a link or a scenario file cannot be opened.

use super::MOST_BYTES;

#[derive(Clone, Debug, PartialEq)]
pub enum Fault {
    /// With a sentence on what is wrong.
    Malformed(String),
    /// With how many characters are missing, if that much is left to tell.
    CutOff(Option<usize>),
    Damaged,
    /// With the version of its format.
    Newer(u32),
    TooLarge,
}

impl Fault {
    pub fn malformed(reason: impl Into<String>) -> Fault {
        Fault::Malformed(reason.into())
    }

    /// `noun` is `link` or `file`.
    pub fn title(&self, noun: &str) -> String {
        let state = match self {
            Fault::Malformed(_) => "is malformed",
            Fault::CutOff(_) => "was cut off",
            Fault::Damaged => "is damaged",
            Fault::Newer(_) => "is from a newer fanin",
            Fault::TooLarge => "is too large",
        };
        format!("This {noun} {state}.")
    }

    pub fn reason(&self) -> String {
        match self {
            Fault::Malformed(reason) => reason.clone(),
            Fault::CutOff(missing) => {
                let what = match missing {
                    Some(1) => "Its last character is".to_owned(),
                    Some(count) => format!("Its last {count} characters are"),
                    None => "Its end is".to_owned(),
                };
                format!("{what} missing. Copy all of it, or ask for it again.")
            }
            Fault::Damaged => "Some of its characters were changed on the way. Ask for it again.".to_owned(),
            Fault::Newer(version) => format!(
                "Its format is version {version}, which fanin {} cannot read. Reload to see whether this site has an \
                 update, or open it where it was made.",
                env!("CARGO_PKG_VERSION")
            ),
            Fault::TooLarge => format!("It holds more than {} MB, which is the most.", MOST_BYTES / 1_000_000),
        }
    }
}
