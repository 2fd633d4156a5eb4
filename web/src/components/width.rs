//! An element's width, as a signal.

use leptos::html::Div;
use leptos::prelude::*;
use wasm_bindgen::prelude::*;
use web_sys::ResizeObserver;

pub fn track_width(element: NodeRef<Div>, width: RwSignal<f64>) {
    element.on_load(move |element| {
        let measured = element.clone();
        let measure = Closure::<dyn Fn()>::new(move || _ = width.try_set(measured.client_width().into()));
        // The observer lasts as long as its element does.
        if let Ok(observer) = ResizeObserver::new(measure.into_js_value().unchecked_ref()) {
            observer.observe(&element);
        }
    });
}
