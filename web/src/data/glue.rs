//! The functions of `js/data.js`.

use wasm_bindgen::prelude::*;

#[wasm_bindgen(raw_module = "fanin-glue")]
extern "C" {
    #[wasm_bindgen(js_name = acceptDrops)]
    pub fn accept_drops(take: JsValue);

    /// Offers a file to COPY and `\i`, under this name.
    #[wasm_bindgen(js_name = keepFile)]
    pub fn keep_file(name: &str, file: &web_sys::File);

    #[wasm_bindgen(js_name = forgetFile)]
    pub fn forget_file(name: &str);

    /// Calls a function of `js/dumps.js`.
    #[wasm_bindgen(catch, js_name = callDumps)]
    pub async fn call_dumps(function: &str, arguments: Vec<JsValue>) -> Result<JsValue, JsValue>;

    #[wasm_bindgen(js_name = keptFiles)]
    pub fn kept_files() -> Vec<String>;
}
