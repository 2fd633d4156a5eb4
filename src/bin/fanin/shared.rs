//! What the page's Share makes: links and scenario files.

use std::io;
use std::path::Path;

use fanin_course::link::{self, Fault, Link, Snapshot};
use include_dir::{Dir, include_dir};

use crate::script::Script;

/// A lesson's short link holds only its number.
static LESSONS: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/bin/fanin/lessons");

pub enum Given {
    Script(Script),
    File(Snapshot),
    Link(Snapshot),
}

/// Reads a link, or a file that holds a link, a scenario or a script.
pub fn read(argument: &Path) -> io::Result<Given> {
    let typed = argument.to_string_lossy();
    if is_link(&typed) && !argument.exists() {
        return open_link(&typed).map(Given::Link);
    }
    let script = Script::read(argument)?;
    let text = script.text.trim();
    match text {
        _ if text.starts_with('{') => with_script(Snapshot::from_file(text), "file").map(Given::File),
        _ if is_link(text) => open_link(text).map(Given::Link),
        _ => Ok(Given::Script(script)),
    }
}

fn is_link(text: &str) -> bool {
    ["#", "http://", "https://", "<http"].iter().any(|start| text.starts_with(start))
}

/// Mail puts a link in angle brackets, and breaks it into lines.
fn open_link(text: &str) -> io::Result<Snapshot> {
    let address: String = text.trim_matches(['<', '>']).lines().map(str::trim).collect();
    let opened = link::read(address.split_once('#').map_or("", |(_, fragment)| fragment)).and_then(|link| match link {
        Link::Snapshot(snapshot) => Ok(*snapshot),
        Link::Script(script, clock) => Ok(Snapshot { script, clock, ..Snapshot::default() }),
        Link::Lesson(lesson) => {
            let prefix = format!("{:02}-", lesson.number);
            let file = LESSONS.files().find(|file| file.path().to_string_lossy().starts_with(&prefix));
            let missing = || Fault::malformed(format!("There is no lesson {}.", lesson.number));
            let script = lesson.apply(file.and_then(|file| file.contents_utf8()).ok_or_else(missing)?)?;
            Ok(Snapshot { script, ..Snapshot::default() })
        }
        Link::Home | Link::Contents | Link::Example(_) => {
            Err(Fault::malformed("It names a page, and holds no script. Use the link that Share gives."))
        }
    });
    with_script(opened, "link")
}

fn with_script(opened: Result<Snapshot, Fault>, noun: &str) -> io::Result<Snapshot> {
    let cause = match opened {
        Ok(snapshot) if snapshot.plan.is_none() => return Ok(snapshot),
        Ok(_) => format!("This {noun} holds a pasted plan, and no script."),
        Err(fault) => format!("{} {}", fault.title(noun), fault.reason()),
    };
    Err(io::Error::other(cause.replace(char::is_control, " ")))
}
