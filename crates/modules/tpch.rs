//! The generator of TPC-H, as a wasm module.

use fanin_tpch as _;
