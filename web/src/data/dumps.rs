//! Dumps: scripts that are loaded with `\i` and not edited, and that the browser keeps until the user removes them.

use fanin_syntax::psql::{include_line, is_include_line};
use leptos::prelude::*;
use leptos::task::spawn_local;
use wasm_bindgen::prelude::*;
use web_sys::File;

use super::glue;
use super::loader::{Loader, is_script};
use crate::app::{Alert, Page};
use crate::components::parts::button;
use crate::format::bytes;
use crate::package::Failure;

async fn kind_of(file: &File) -> String {
    glue::call_dumps("kindOf", vec![file.into()]).await.ok().and_then(|kind| kind.as_string()).unwrap_or_default()
}

fn script_for(names: &[String]) -> String {
    let lines: String = names.iter().map(|name| include_line(name) + "\n").collect();
    format!("{lines}\n-- Write your queries here.\n")
}

/// Gives the files to the engine, and to the browser to keep. Their names come back in the order in which to run them.
pub fn keep(page: Page, mut dumps: Vec<(String, File)>) -> Vec<String> {
    // A database that comes in two files has its definitions in one, and its rows in the other.
    dumps.sort_by_cached_key(|(name, _)| (!name.to_lowercase().contains("schema"), name.clone()));
    for (name, file) in dumps.clone() {
        glue::keep_file(&name, &file);
        spawn_local(async move {
            let refusal = glue::call_dumps("store", vec![name.as_str().into(), file.into()]).await;
            if let Some(why) = refusal.ok().and_then(|why| why.as_string()) {
                let reason = format!(
                    "{why} It is loaded all the same, but after a reload you must drop it again. Load data lists the dumps that take up room."
                );
                page.alert
                    .set(Some(Alert::Refused { title: format!("{name} could not be kept in this browser."), reason }));
            }
        });
    }
    dumps.into_iter().map(|(name, _)| name).collect()
}

impl Loader {
    /// Loads the files as dumps if one of them is, and otherwise takes them as tables or as a script to edit.
    pub fn take(self, files: Vec<File>) {
        let Some(signal) = self.stop_checking() else { return };
        spawn_local(async move {
            let mut kinds = Vec::new();
            for file in &files {
                kinds.push(kind_of(file).await);
            }
            if signal.aborted() {
                return;
            } else if let Some(at) = kinds.iter().position(|kind| kind == "archive") {
                return self.refuse_archive(&files[at].name());
            }
            let wanted =
                self.state.read_value().wanted.clone().filter(|name| is_script(name) || self.script_includes(name));
            let is_dump = |(file, kind): &(&File, &String)| *kind == "dump" || self.script_includes(&file.name());
            if wanted.is_none() && !files.iter().zip(&kinds).any(|pair| is_dump(&pair)) {
                return self.take_others(files);
            }
            let (dumps, tables): (Vec<_>, Vec<_>) = files
                .iter()
                .zip(&kinds)
                .partition(|pair| is_dump(pair) || is_script(&pair.0.name()) || files.len() == 1);
            tables.iter().for_each(|(file, _)| glue::keep_file(&file.name(), file));
            // The script may name it by a path, or the file may have been renamed.
            let name_of = |file: &File| {
                wanted.clone().filter(|path| dumps.len() == 1 || path.ends_with(&file.name())).unwrap_or(file.name())
            };
            self.load_dumps(dumps.iter().map(|(file, _)| (name_of(file), (*file).clone())).collect(), wanted.is_some());
        });
    }

    fn script_includes(self, name: &str) -> bool {
        let names_it = |line: &str| {
            line.trim()
                .split_once(' ')
                .is_some_and(|(_, rest)| rest.trim() == name || *rest == include_line(name)["\\i ".len()..])
        };
        self.page.script.read_untracked().lines().any(|line| is_include_line(line) && names_it(line))
    }

    fn refuse_archive(self, name: &str) {
        self.title.set(name.into());
        self.state.write_value().file = None;
        let hint = Some(format!("Turn it into SQL with pg_restore -f - {name} > dump.sql, and drop that."));
        self.show(Some(Err(Failure { hint, ..Failure::new("This is one of pg_dump’s archives, and not SQL") })));
    }

    fn load_dumps(self, dumps: Vec<(String, File)>, is_wanted: bool) {
        let names = keep(self.page, dumps);
        self.open_dumps(&names, is_wanted);
    }

    /// Runs the open script if it is about them, and otherwise opens one that is.
    fn open_dumps(self, names: &[String], is_wanted: bool) {
        let is_open = is_wanted || names.iter().all(|name| self.script_includes(name));
        self.leave((!is_open).then(|| script_for(names)));
    }
}

/// The dumps that the browser keeps, if there are any.
pub fn stored(loader: Loader) -> AnyView {
    let (list, trouble) = (RwSignal::new(Vec::<(String, u64)>::new()), RwSignal::new(""));
    let refresh = move || {
        spawn_local(async move {
            let Ok(stored) = glue::call_dumps("stored", Vec::new()).await else { return };
            let entry = |entry: JsValue| {
                let entry = js_sys::Array::from(&entry);
                (
                    entry.get(0).as_string().unwrap_or_default(),
                    entry.get(1).unchecked_into::<web_sys::Blob>().size() as u64,
                )
            };
            list.try_set(js_sys::Array::from(&stored).iter().map(entry).collect());
        })
    };
    refresh();
    let remove = move |name: String| {
        spawn_local(async move {
            glue::forget_file(&name);
            let is_gone = glue::call_dumps("remove", vec![name.into()]).await.is_ok();
            trouble.try_set(if is_gone { "" } else { "The browser refused to remove it." });
            refresh();
        })
    };
    let item = move |(name, size): (String, u64)| {
        let (opened, removed) = ([name.clone()], name.clone());
        view! {
            <li>
                <span><b>{name}</b>{format!(" {}", bytes(size))}</span>
                {button("Open", "", move || loader.open_dumps(&opened, false))}
                {button("Remove", "", move || remove(removed.clone()))}
            </li>
        }
    };
    view! {
        <section class="stored" aria-label="Stored dumps" hidden=move || list.with(Vec::is_empty)>
            <p>"Kept in this browser. "{trouble}</p>
            <ul>{move || list.get().into_iter().map(item).collect_view()}</ul>
        </section>
    }
    .into_any()
}
