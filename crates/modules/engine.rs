//! The engine, as a wasm module.

use fanin as _;
