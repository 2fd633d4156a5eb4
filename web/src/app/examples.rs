//! The scripts that come with the page: the course, and the other examples.

use std::sync::LazyLock;

use serde::Deserialize;

use super::glue;

/// The id under which a script from a link is open, so that it overwrites no draft of an example.
pub const LINKED: &str = "linked";
/// The front page shows [`HOME`] under this id, so that what is typed there leaves the lesson alone.
pub const FRONT: &str = "front";
/// The example that the page opens on. The build embeds a run of it.
pub const HOME: &str = "lesson-4";

#[derive(Deserialize)]
pub struct Example {
    pub id: String,
    pub group: String,
    pub title: String,
    /// Whether the menu always offers it.
    pub is_listed: bool,
}

impl Example {
    /// Only [`HOME`]'s comes with the first picture. The others are loaded before any of them is opened.
    pub fn script(&self) -> String {
        glue::example_script(&self.id)
    }

    pub fn is_challenge(&self) -> bool {
        self.id.starts_with("challenge-")
    }

    pub fn is_in_course(&self) -> bool {
        self.is_challenge() || self.id.starts_with("lesson-")
    }

    pub fn is_tpch(&self) -> bool {
        self.id.starts_with("tpch-")
    }
}

pub static EXAMPLES: LazyLock<Vec<Example>> =
    LazyLock::new(|| serde_json::from_str(&glue::embedded_json("examples")).expect("the build embeds the examples"));

/// Those that a script may be a draft of, since they have its first line.
pub fn opening_like(script: &str) -> impl Iterator<Item = &'static Example> {
    EXAMPLES.iter().filter(move |example| example.script().lines().next() == script.lines().next())
}

pub fn find(id: &str) -> Option<&'static Example> {
    EXAMPLES.iter().find(|example| example.id == if id == FRONT { HOME } else { id })
}

/// The lesson or challenge that is so many places after this one.
pub fn in_course_after(id: &str, places: isize) -> Option<&'static Example> {
    let at = EXAMPLES.iter().position(|example| example.id == id && example.is_in_course())?;
    EXAMPLES.get(at.checked_add_signed(places)?).filter(|example| example.is_in_course())
}

pub fn lesson_number(id: &str) -> Option<i32> {
    find(id)?.id.strip_prefix("lesson-")?.parse().ok()
}
