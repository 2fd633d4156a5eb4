//! The reader of data files, as a wasm module.

use fanin_import as _;
