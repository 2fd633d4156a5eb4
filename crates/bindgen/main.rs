//! `wasm-bindgen --target web`, without the web server and HTTP client that make the real command slow to compile.

use std::error::Error;

use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [module, directory, name, flags @ ..] = &arguments[..] else {
        return Err("usage: fanin-bindgen MODULE DIRECTORY NAME [--split]".into());
    };
    // The second half of a split module imports the first half's functions by their linker's names.
    let is_split = flags == ["--split"];
    let mut bindgen = Bindgen::new();
    bindgen.web(true)?.input_path(module).out_name(name).typescript(true).omit_default_module_path(false);
    Ok(bindgen.keep_lld_exports(is_split).demangle(!is_split).generate(directory)?)
}
