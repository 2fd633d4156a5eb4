//! What outlasts a reload. A browser that refuses storage just forgets.

use leptos::prelude::window;
use web_sys::Storage;

fn storage() -> Option<Storage> {
    window().local_storage().ok().flatten()
}

pub fn read(key: &str) -> Option<String> {
    storage()?.get_item(&format!("fanin.{key}")).ok().flatten()
}

pub fn write(key: &str, value: Option<&str>) {
    let (Some(storage), key) = (storage(), format!("fanin.{key}")) else { return };
    let _ = match value {
        Some(value) => storage.set_item(&key, value),
        None => storage.remove_item(&key),
    };
}
