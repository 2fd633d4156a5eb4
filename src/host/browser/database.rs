//! What the coordinator's worker calls.
//!
//! Records and rows leave as JSON text, which reaches the page sooner than objects do.

use std::rc::Rc;

use async_trait::async_trait;
use futures::FutureExt;
use js_sys::{Promise, Uint8Array};
use serde::Serialize;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

use super::{BrowserHost, Platform, throw_on_panic};
use crate::Engine;
use crate::batch::{Batch, ipc};
use crate::model::{Clock, Field, Place, Record};
use crate::runtime::on_demand;
use crate::scenario::{self, Observer, PrintOptions, ProgressHandle};
use crate::types::{Formats, Result, Type};

/// A record leaves as one string, and JavaScript's end at 512 MB.
const MAX_RECORD_BYTES: u64 = 400 << 20;

#[wasm_bindgen]
extern "C" {
    /// Whoever asked for a run.
    pub type Client;

    #[wasm_bindgen(method, getter, js_name = maxRows)]
    fn max_rows(this: &Client) -> Option<u32>;

    /// Whether rows go to `rows`, and not into records.
    #[wasm_bindgen(method, getter)]
    fn streaming(this: &Client) -> bool;

    #[wasm_bindgen(method, getter)]
    fn trace(this: &Client) -> bool;

    #[wasm_bindgen(method, getter, js_name = foldIncludes)]
    fn fold_includes(this: &Client) -> bool;

    /// Whether they go there as JSON, and not as Arrow.
    #[wasm_bindgen(method, getter, js_name = wantsText)]
    fn wants_text(this: &Client) -> bool;

    #[wasm_bindgen(method, getter)]
    fn cancelled(this: &Client) -> Promise;

    #[wasm_bindgen(method, js_name = record)]
    fn send_record(this: &Client, json: &str);

    /// Resolves when there is room for more.
    #[wasm_bindgen(method, js_name = rows)]
    fn send_rows(this: &Client, ipc: Uint8Array) -> Promise;
}

/// What an export needs to know of a record. Reading whole records would add much to the download.
type Outline = (String, String, u32, usize, bool, Option<(Vec<String>, Vec<String>)>);

/// Rewrites a run of a script for a real PostgreSQL.
#[wasm_bindgen(js_name = exportScript)]
pub async fn export_script(script: String, outlines: JsValue) -> Result<JsValue, JsValue> {
    let export = exporter().await.map_err(|error| to_js(&scenario::error_report(&error, Place::default())))?;
    export(&script, outlines)
}

type Exporter = fn(&str, JsValue) -> Result<JsValue, JsValue>;

on_demand!(fn exporter() -> Exporter = export, "exports");

fn export(script: &str, outlines: JsValue) -> Result<JsValue, JsValue> {
    let record = |(sql, command, line, columns, failed, plain): Outline| {
        let plain_sql = plain.map(|(statements, omissions)| fanin_model::PlainSql { statements, omissions });
        let columns = vec![Field { name: String::new(), type_name: String::new() }; columns];
        Record { sql, command, line, columns, plain_sql, error: failed.then(Default::default), ..Record::default() }
    };
    let records: Vec<_> = serde_wasm_bindgen::from_value::<Vec<_>>(outlines)?.into_iter().map(record).collect();
    Ok(to_js(&scenario::export(script, &records)))
}

/// Passes what a script produces on to its client.
struct Listener {
    client: Client,
    formats: Formats,
}

#[async_trait(?Send)]
impl Observer for Listener {
    fn set_formats(&mut self, formats: &Formats) {
        self.formats.clone_from(formats);
    }

    fn row_limit(&self) -> Option<usize> {
        if self.client.streaming() { Some(0) } else { self.client.max_rows().map(|rows| rows as usize) }
    }

    fn byte_limit(&self) -> Option<u64> {
        Some(MAX_RECORD_BYTES)
    }

    fn wants_plans(&self) -> bool {
        self.client.trace() && !self.client.streaming()
    }

    fn folds_includes(&self) -> bool {
        self.client.fold_includes()
    }

    async fn rows(&mut self, fields: &[(String, Type)], batch: &Batch) -> Result<()> {
        if self.client.streaming() && self.client.wants_text() {
            let text = |row| {
                batch
                    .columns
                    .iter()
                    .zip(fields)
                    .map(|(column, field)| column.to_text(row, field.1, &self.formats))
                    .collect()
            };
            let rows: Vec<Vec<_>> = (0..batch.rows).map(text).collect();
            let _ = JsFuture::from(self.client.send_rows(json(&rows).as_bytes().into())).await;
        } else if self.client.streaming() {
            // The marker is optional. Without it a reader can take the chunks one by one, or all as one stream.
            let stream = ipc::export(fields, batch)?;
            let chunk = Uint8Array::from(stream.strip_suffix(&ipc::END_OF_STREAM).unwrap_or(&stream));
            let _ = JsFuture::from(self.client.send_rows(chunk)).await;
        }
        Ok(())
    }

    fn record(&mut self, record: Record, _: &PrintOptions) {
        self.client.send_record(&json(&record));
    }
}

fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("records are plain data")
}

fn to_js(value: &impl Serialize) -> JsValue {
    value.serialize(&serde_wasm_bindgen::Serializer::json_compatible()).expect("answers are plain data")
}

/// The workers and connections that one database after another uses.
#[wasm_bindgen]
pub struct Coordinator(Rc<BrowserHost>);

#[wasm_bindgen]
impl Coordinator {
    #[wasm_bindgen(constructor)]
    pub fn new(platform: Platform) -> Coordinator {
        throw_on_panic();
        Coordinator(Rc::new(BrowserHost::new(platform)))
    }

    /// An empty database. The one before it should have been freed.
    pub fn open(&self, is_virtual: bool, seed: u64) -> Database {
        self.0.release_spare_workers();
        Database(Engine::new(self.0.clone(), if is_virtual { Clock::Virtual } else { Clock::Real }, seed))
    }

    /// Waits until servers have been told to free what the last database held there.
    pub async fn close(&self) {
        self.0.network.closed().await;
    }
}

#[wasm_bindgen]
pub struct Database(Engine);

#[wasm_bindgen]
impl Database {
    #[wasm_bindgen(js_name = setVariable)]
    pub fn set_variable(&mut self, name: &str, value: &str) {
        self.0.set_variable(name, value);
    }

    /// As JSON.
    pub fn tables(&self) -> String {
        json(&self.0.tables())
    }

    /// As JSON.
    pub fn servers(&self) -> String {
        json(&self.0.servers())
    }

    pub fn checkpoint(&mut self) -> bool {
        self.0.checkpoint()
    }

    pub fn restore(&mut self) -> bool {
        self.0.restore()
    }

    pub fn progress(&self) -> ProgressReader {
        ProgressReader(self.0.progress())
    }

    #[wasm_bindgen(js_name = dismissWorkers)]
    pub async fn dismiss_workers(&mut self) {
        self.0.dismiss_workers().await;
    }

    /// Runs a script, and gives the error that stopped it, if any.
    pub async fn run(&mut self, script: String, client: Client) -> JsValue {
        let cancelled = JsFuture::from(client.cancelled()).map(drop).boxed_local();
        to_js(&self.0.run(&script, &mut Listener { client, formats: Formats::default() }, cancelled).await.err())
    }
}

/// Can be read while the database is busy.
#[wasm_bindgen]
pub struct ProgressReader(ProgressHandle);

#[wasm_bindgen]
impl ProgressReader {
    pub fn get(&self) -> JsValue {
        to_js(&self.0.get())
    }
}
