//! The fuzzers' seeds, and every input with which one ever found a fault.

#[path = "../fuzz/readers.rs"]
mod readers;

use std::path::Path;

fn replay(target: &str, read: fn(&[u8])) {
    let inputs = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fuzz/inputs").join(target);
    let paths: Vec<_> = inputs.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!paths.is_empty());
    for path in paths {
        println!("{}", path.display());
        read(&std::fs::read(path).unwrap());
    }
}

#[test]
fn no_kept_input_breaks_its_reader() {
    replay("script", readers::script);
    replay("plan", readers::plan);
    replay("link", readers::link);
    replay("wire", readers::wire);
    replay("csv", readers::csv);
}
