//! The reader of pasted plans, as a wasm module.

use fanin_paste as _;
