//! Time zones, which the engine's module leaves out. `pkg/zones.js` fetches them when one is first named.

use std::cell::OnceCell;

use wasm_bindgen::prelude::*;

use super::describe;
use crate::types::{Error, Result, SqlState, zone};

#[wasm_bindgen]
extern "C" {
    pub type Zones;

    /// A zone's name as the database spells it.
    #[wasm_bindgen(method, catch)]
    fn spelling(this: &Zones, name: &str) -> Result<Option<String>, JsValue>;

    /// For a zone that `spelling` has found.
    #[wasm_bindgen(method)]
    fn rules(this: &Zones, name: &str) -> Vec<u8>;
}

thread_local! {
    static ZONES: OnceCell<Zones> = const { OnceCell::new() };
}

/// Every worker calls it before it takes its role.
#[wasm_bindgen(js_name = provideZones)]
pub fn provide_zones(zones: Zones) {
    ZONES.with(|cell| _ = cell.set(zones));
    zone::provide(|name| ZONES.with(|cell| cell.get().map_or(Ok(None), |zones| find(zones, name))));
}

fn find(zones: &Zones, name: &str) -> Result<Option<(String, Vec<u8>)>> {
    let spelling = zones.spelling(name).map_err(|cause| {
        Error::new(
            SqlState::IO_ERROR,
            format!("could not load the time zones to look up \"{name}\": {}", describe(&cause)),
        )
        .with_hint("They are downloaded when one is first named. Check the connection, and try again.")
    })?;
    Ok(spelling.map(|spelling| (spelling, zones.rules(name))))
}
