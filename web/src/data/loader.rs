//! From a file to a table: checking the file, and the script that loads it. `dialog` draws these states.

use std::collections::BTreeMap;

use fanin_course::link::{MOST_BYTES, Snapshot};
use fanin_course::script::load::Load;
use fanin_model::Field;
use fanin_syntax::quote_literal;
use js_sys::Reflect;
use leptos::prelude::*;
use leptos::task::spawn_local;
use serde::{Deserialize, Serialize};
use wasm_bindgen::prelude::*;
use web_sys::{AbortController, File};

use super::{Request, glue};
use crate::app::Page;
use crate::package::{Failure, call, read_text, to_js};

/// What `inspectFile` found.
#[derive(Clone, Serialize, Deserialize)]
pub struct Report {
    pub format: String,
    pub columns: Vec<Field>,
    pub row_count: u64,
    pub rows: Vec<Vec<Option<String>>>,
    pub last_rows: Vec<Vec<Option<String>>>,
    pub notices: Vec<String>,
    pub key: String,
}

/// What `importScript` is asked for.
#[derive(Clone, Default, Serialize)]
pub struct Layout {
    pub file: String,
    pub table: String,
    pub shards: u32,
    pub key: String,
    pub options: BTreeMap<String, String>,
}

#[derive(Default)]
pub struct State {
    pub wanted: Option<String>,
    /// The file that is previewed.
    pub file: Option<File>,
    pub layout: Layout,
    /// The columns' types that the user has chosen, the latest last.
    pub types: Vec<(String, String)>,
    pub shows_options: bool,
    pub outcome: Option<Result<Report, Failure>>,
    /// The chosen files, by the names that scripts will use. Closing the dialog forgets them.
    offered: Vec<(String, File)>,
    checking: Option<AbortController>,
}

#[derive(Clone, Copy)]
pub struct Loader {
    pub page: Page,
    pub request: Request,
    pub state: StoredValue<State, LocalStorage>,
    pub title: RwSignal<String>,
    /// While a file is checked, the share of its rows that is done.
    pub progress: RwSignal<Option<f64>>,
    /// Changes when `state` has something new to show.
    pub version: RwSignal<u32>,
}

pub fn is_script(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    // A second download of a scenario is called `scenario.fanin (1).json`.
    name.ends_with(".sql") || name.ends_with(".psql") || name.ends_with(".json") && name.contains(".fanin")
}

fn table_name(file: &str) -> String {
    let name = file.to_lowercase();
    let name = name.strip_suffix(".gz").unwrap_or(&name);
    let words =
        name.rsplit_once('.').map_or(name, |(stem, _)| stem).split(|c: char| c.is_ascii() && !c.is_alphanumeric());
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_")
}

impl Loader {
    pub fn script_reads(self, name: &str) -> bool {
        self.page.script.read_untracked().contains(&quote_literal(name))
    }

    fn load_in_script(self) -> Option<Load> {
        let name = self.state.with_value(|state| state.wanted.clone().unwrap_or(state.layout.file.clone()));
        Load::find(&self.page.script.read_untracked(), &name)
    }

    /// Ends any check, and gives the means to end the next.
    pub fn stop_checking(self) -> Option<web_sys::AbortSignal> {
        let next = AbortController::new().ok();
        std::mem::replace(&mut self.state.write_value().checking, next.clone()).inspect(AbortController::abort);
        next.map(|controller| controller.signal())
    }

    pub fn show(self, outcome: Option<Result<Report, Failure>>) {
        self.state.write_value().outcome = outcome;
        self.progress.set(None);
        self.version.update(|version| *version += 1);
    }

    /// Takes files that are not dumps.
    pub fn take_others(self, files: Vec<File>) {
        let (scripts, tables): (Vec<_>, Vec<_>) = files.into_iter().partition(|file| is_script(&file.name()));
        let wanted = self.state.read_value().wanted.clone();
        let is_in_use = |name: &String| glue::kept_files().contains(name) || self.script_reads(name);
        for file in tables.iter().filter(|file| wanted.is_none() && !is_in_use(&file.name())) {
            glue::keep_file(&file.name(), file);
        }
        // The script may name it by a path, or the file may have been renamed.
        let name = wanted.as_ref().and_then(|path| path.rsplit(['/', '\\']).next()).filter(|_| tables.len() > 1);
        let file =
            tables.iter().find(|file| scripts.is_empty() && name.is_none_or(|name| file.name() == name)).cloned();
        let offered = tables.iter().map(|file| (file.name(), file.clone())).chain(wanted.clone().zip(file.clone()));
        let (name, mut state) = (file.as_ref().map(File::name).unwrap_or_default(), self.state.write_value());
        let layout = Layout { table: table_name(&name), file: name, shards: state.layout.shards, ..Layout::default() };
        (state.offered, state.file, state.layout, state.types) = (offered.collect(), file.clone(), layout, Vec::new());
        drop(state);
        match (scripts.into_iter().next(), self.load_in_script()) {
            (Some(script), _) => self.open_script(script),
            (None, load) if file.is_none() || wanted.is_some() && load.is_none() => self.leave(None),
            (None, load) => {
                let options = load.map(|load| load.options).unwrap_or_default();
                self.state
                    .update_value(|state| (state.shows_options, state.layout.options) = (!options.is_empty(), options));
                self.show(None);
                self.check(wanted.is_some());
            }
        }
    }

    /// Keeps the files and closes the dialog. Then it opens a script, or else runs the open one.
    pub fn leave(self, script: Option<String>) {
        self.state.read_value().offered.iter().for_each(|(name, file)| glue::keep_file(name, file));
        self.request.set(None);
        match script.as_deref().map(Snapshot::from_file) {
            None => self.page.run(),
            Some(Ok(snapshot)) => self.page.open_snapshot(snapshot),
            Some(Err(fault)) => self.page.refuse("file", &fault),
        }
    }

    /// Leaves with a script once it is here, unless the user has moved on.
    fn leave_with(self, script: impl Future<Output = Result<String, Failure>> + 'static) {
        let Some(signal) = self.stop_checking() else { return };
        spawn_local(async move {
            match script.await {
                _ if signal.aborted() => {}
                Ok(script) => self.leave(Some(script)),
                Err(failure) => self.show(Some(Err(failure))),
            }
        });
    }

    fn open_script(self, file: File) {
        self.title.set(file.name());
        self.leave_with(async move { read_text(&file, MOST_BYTES).await });
    }

    /// With `runs_if_fitting`, a file that is as the open script expects is not previewed.
    pub fn check(self, runs_if_fitting: bool) {
        let (Some(signal), Some(file)) = (self.stop_checking(), self.state.read_value().file.clone()) else { return };
        let state = self.state.read_value();
        let types: Vec<_> = state.types.iter().map(|(column, ty)| format!("{column} {ty}")).collect();
        let mut options = state.layout.options.clone();
        options.extend((!types.is_empty()).then(|| ("types".into(), types.join(", "))));
        let on_progress = Closure::<dyn Fn(JsValue)>::new(move |rows: JsValue| {
            let count =
                |key: &str| Reflect::get(&rows, &key.into()).ok().and_then(|count| count.as_f64()).unwrap_or(1.0);
            self.progress.try_set(Some(count("rows_done") / count("rows_expected")));
        });
        let settings = js_sys::Object::new();
        let parts = [
            ("options", to_js(&options)),
            ("signal", signal.clone().into()),
            ("onProgress", on_progress.into_js_value()),
        ];
        parts.iter().for_each(|(key, value)| _ = Reflect::set(&settings, &(*key).into(), value));
        self.title.set(file.name());
        self.progress.set(Some(0.0));
        spawn_local(async move {
            let mut report = call::<Report>("files.js", "inspectFile", vec![file.into(), settings.into()]).await;
            if signal.aborted() {
                return;
            }
            if let Ok(Report { columns, notices, key, .. }) = &mut report {
                let misfits = self.load_in_script().map(|load| load.misfits(columns)).unwrap_or_default();
                if runs_if_fitting && misfits.is_empty() {
                    return self.leave(None);
                }
                let State { offered, layout, wanted, .. } = &mut *self.state.write_value();
                let others = offered.iter().filter(|(name, _)| *name != layout.file && Some(name) != wanted.as_ref());
                notices.extend(others.map(|(name, _)| format!("{name} is here too, for a script to COPY")));
                notices.splice(..0, misfits);
                if columns.iter().all(|column| column.name != layout.key) {
                    layout.key.clone_from(key);
                }
            }
            self.show(Some(report));
        });
    }

    /// An empty value means that the option is detected.
    pub fn set_option(self, option: &str, value: &str) {
        self.state.update_value(|state| {
            state.layout.options.insert(option.into(), value.into());
            state.layout.options.retain(|_, value| !value.is_empty());
            // These may change the columns' names.
            state.types.retain(|_| !["delimiter", "encoding", "skip", "header"].contains(&option));
        });
        self.check(false);
    }

    pub fn set_type(self, column: &str, ty: String) {
        self.state.write_value().types.retain(|(name, _)| name != column);
        self.state.write_value().types.push((column.into(), ty));
        self.check(false);
    }

    /// Opens a new script that loads the file, as one table or over the chosen number of shards.
    pub fn load(self, report: &Report, is_spread: bool) {
        let mut layout = self.state.read_value().layout.clone();
        layout.shards *= u32::from(is_spread);
        self.leave_with(call("files.js", "importScript", vec![to_js(report), to_js(&layout)]));
    }

    pub fn run_open_script(self, columns: &[Field]) {
        let fit = |load: Load| self.state.with_value(|state| load.fitted(columns, &state.types, &state.layout.options));
        let fitted = self.load_in_script().map(fit).filter(|fitted| *fitted != *self.page.script.read_untracked());
        self.leave(fitted);
    }
}
