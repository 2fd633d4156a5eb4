//! The functions of `js/share.js`.

use wasm_bindgen::prelude::*;
use web_sys::Element;

#[wasm_bindgen(raw_module = "fanin-glue")]
extern "C" {
    /// Calls back with `kept`, `outdated` or `failed`.
    #[wasm_bindgen(js_name = keepOffline)]
    pub fn keep_offline(on_state: JsValue);

    #[wasm_bindgen(js_name = becomeEmbed)]
    pub fn become_embed();

    /// Calls back with the tallest one's height in pixels, in an article and on a phone.
    #[wasm_bindgen(js_name = previewEmbed)]
    pub fn preview_embed(parent: &Element, addresses: Vec<String>, on_height: JsValue);
}
