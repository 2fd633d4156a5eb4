//! The reader of data files, as a wasm module. `pkg/import-worker.js` calls it, and a refusal is thrown.
#![cfg(target_arch = "wasm32")]

use fanin_import::{MAX_FILE_BYTES, Pieces, too_large};
use serde::Serialize;
use serde_wasm_bindgen::{Serializer, from_value};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    pub type Listener;

    #[wasm_bindgen(method)]
    fn checked(this: &Listener, rows: f64, of: f64);
}

fn to_js(value: impl Serialize) -> JsValue {
    value.serialize(&Serializer::json_compatible()).expect("answers are plain data")
}

/// A file's bytes, gathered piece by piece so that JavaScript never holds them all.
#[wasm_bindgen]
pub struct Upload(Vec<u8>);

#[wasm_bindgen]
impl Upload {
    #[wasm_bindgen(constructor)]
    pub fn new(size: f64) -> Result<Upload, JsValue> {
        // One byte more, for a line feed at the end.
        (size <= MAX_FILE_BYTES as f64)
            .then(|| Upload(Vec::with_capacity(size as usize + 1)))
            .ok_or_else(|| to_js(too_large()))
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    pub fn text(self) -> Result<String, JsValue> {
        fanin_import::decode_text(self.0).map(|(text, _)| text).map_err(to_js)
    }

    /// The text in UTF-8, which crosses to the engine's worker without a copy.
    pub fn script(self, most_bytes: usize) -> Result<Vec<u8>, JsValue> {
        fanin_import::read_script(&self.0[..], most_bytes).map(|(text, _)| text.into_bytes()).map_err(to_js)
    }

    pub fn inspect(self, options: JsValue, listener: &Listener) -> Result<JsValue, JsValue> {
        fanin_import::inspect(self.0, from_value(options)?, &mut |rows, of| listener.checked(rows as f64, of as f64))
            .map(to_js)
            .map_err(to_js)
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
pub fn script(plan: JsValue) -> Result<String, JsValue> {
    Ok(fanin_import::script(&from_value(plan)?))
}
