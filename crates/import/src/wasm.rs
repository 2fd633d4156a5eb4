//! What `pkg/importer.js` calls. Answers leave as JSON, and a refusal is thrown as JSON.

use serde::Serialize;
use wasm_bindgen::prelude::*;

use crate::refusal::{bad_option, too_large};
use crate::{MAX_FILE_BYTES, Pieces};

#[wasm_bindgen]
extern "C" {
    pub type Listener;

    #[wasm_bindgen(method)]
    fn checked(this: &Listener, rows: f64, of: f64);
}

fn json(value: impl Serialize) -> String {
    serde_json::to_string(&value).expect("answers are plain data")
}

fn parse<T: serde::de::DeserializeOwned>(text: &str) -> Result<T, String> {
    serde_json::from_str(text).map_err(|cause| json(bad_option(cause.to_string())))
}

/// A file's bytes, gathered piece by piece so that JavaScript never holds them all.
#[wasm_bindgen]
pub struct Upload(Vec<u8>);

#[wasm_bindgen]
impl Upload {
    #[wasm_bindgen(constructor)]
    pub fn new(size: f64) -> Result<Upload, String> {
        // One byte more, for a line feed at the end.
        if size > MAX_FILE_BYTES as f64 {
            Err(json(too_large()))
        } else {
            Ok(Upload(Vec::with_capacity(size as usize + 1)))
        }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    pub fn text(self) -> Result<String, String> {
        crate::decode_text(self.0).map(|(text, _)| text).map_err(json)
    }

    pub fn inspect(self, options: &str, listener: &Listener) -> Result<String, String> {
        crate::inspect(self.0, parse(options)?, &mut |rows, of| listener.checked(rows as f64, of as f64))
            .map(json)
            .map_err(json)
    }

    pub fn import(self, request: &[u8], listener: &Listener) -> Import {
        Import(Pieces::new(self.0, request, &mut |rows, of| listener.checked(rows as f64, of as f64)))
    }
}

#[wasm_bindgen]
pub struct Import(Pieces);

#[wasm_bindgen]
impl Import {
    #[wasm_bindgen(js_name = nextPiece)]
    pub fn next_piece(&mut self) -> Option<Vec<u8>> {
        self.0.next()
    }
}

#[wasm_bindgen]
pub fn script(plan: &str) -> Result<String, String> {
    Ok(crate::script(&parse(plan)?))
}
