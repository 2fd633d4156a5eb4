//! Imports point one way. The order of the layers is read from where it is written down for readers.

use std::path::{Path, PathBuf};

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn read(path: &str) -> String {
    std::fs::read_to_string(root().join(path)).unwrap()
}

/// The files of a module, which is a folder or a single file.
fn files(module: &Path) -> Vec<PathBuf> {
    match module.read_dir() {
        Ok(entries) => entries.flat_map(|entry| files(&entry.unwrap().path())).collect(),
        Err(_) => vec![module.with_extension("rs")].into_iter().filter(|path| path.is_file()).collect(),
    }
}

/// The modules that a crate's root declares, in order.
fn layers(crate_root: &str) -> Vec<String> {
    let declared = |line: &str| Some(line.trim_start_matches("pub ").strip_prefix("mod ")?.strip_suffix(';')?.into());
    read(crate_root).lines().filter_map(declared).collect()
}

/// The first name of each path that starts at the crate's root, from a file this many modules below it.
fn imports(source: &str, depth: usize) -> Vec<&str> {
    let name = |text: &'_ str| text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len());
    let code = source.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let mut names = Vec::new();
    for start in ["crate::".to_owned(), "super::".repeat(depth)] {
        for path in code.split(&start).skip(1) {
            let group = path.strip_prefix('{').map(|group| group.split(';').next().unwrap());
            let mut open = 0;
            for item in group.map_or(vec![path], |group| group.split(',').map(str::trim).collect()) {
                names.extend((open == 0).then(|| &item[..name(item)]));
                open += item.matches('{').count() as isize - item.matches('}').count() as isize;
            }
        }
    }
    names
}

fn imports_from_above(directory: &str, layers: &[String]) -> Vec<String> {
    let mut faults = Vec::new();
    for (level, layer) in layers.iter().enumerate() {
        let paths = files(&root().join(directory).join(layer));
        assert!(!paths.is_empty(), "{layer} has no files");
        for path in paths {
            let within = path.strip_prefix(root().join(directory)).unwrap();
            let source = std::fs::read_to_string(&path).unwrap();
            let names = imports(&source, within.iter().count() - usize::from(within.ends_with("mod.rs")));
            let above = names.into_iter().filter(|name| layers[level + 1..].iter().any(|layer| layer == name));
            faults.extend(above.map(|name| format!("{} imports {name}", within.display())));
        }
    }
    faults
}

#[test]
fn every_form_of_import_is_seen() {
    let source = "use crate::a::B; use crate::{c, d::{E, f}, g::H}; use super::super::i; use super::j; crate::k::l();";
    assert_eq!(imports(source, 2), ["a", "c", "d", "g", "k", "i"]);
    let upside_down: Vec<_> = layers("src/lib.rs").into_iter().rev().collect();
    assert!(imports_from_above("src", &upside_down).contains(&"exec/append.rs imports batch".to_owned()));
}

#[test]
fn the_engine_imports_only_from_lower_layers() {
    assert_eq!(imports_from_above("src", &layers("src/lib.rs")), [""; 0]);
}

#[test]
fn the_manual_lists_the_layers_in_that_order() {
    let manual = read("docs/internals/architecture.md");
    let place = |layer: &String| manual.rfind(&format!("[`{layer}`](../../src/{layer}")).expect(layer);
    assert!(layers("src/lib.rs").iter().map(place).is_sorted());
}

#[test]
fn only_the_host_knows_a_platform() {
    let words = ["wasm_bindgen", "js_sys", "web_sys", "tokio", "std::thread", "std::fs", "Instant"];
    for layer in layers("src/lib.rs").iter().filter(|layer| *layer != "host") {
        for path in files(&root().join("src").join(layer)) {
            let source = std::fs::read_to_string(&path).unwrap();
            assert_eq!(words.iter().find(|word| source.contains(*word)), None, "{}", path.display());
        }
    }
}

#[test]
fn no_other_crate_depends_on_the_engine() {
    let small = ["advisor", "course", "import", "model", "paste", "pgbench", "syntax", "tpch"];
    for name in small.map(|name| format!("crates/{name}")).iter().map(String::as_str).chain(["web", "web/picture"]) {
        let manifest = read(&format!("{name}/Cargo.toml"));
        let is_shared = |line: &&str| small.iter().any(|it| line.starts_with(&format!("fanin-{it} ")));
        let others = manifest.lines().filter(|line| line.contains("path = \"..") && !is_shared(line));
        assert_eq!(others.collect::<Vec<_>>(), [""; 0], "{name}");
    }
}
