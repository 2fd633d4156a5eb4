//! `files.txt` holds small files, each with what is made of it. `UPDATE_GOLDEN=1` writes the answers anew.

use crate::{inspect, table};

const PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/reading/files.txt");

/// `<XX>` stands for a byte, in hexadecimal.
fn bytes(written: &str) -> Vec<u8> {
    let mut parts = written.split('<');
    let mut file = parts.next().unwrap().as_bytes().to_vec();
    for part in parts {
        match part.split_once('>').and_then(|(hex, rest)| Some((u8::from_str_radix(hex, 16).ok()?, rest))) {
            Some((byte, rest)) => file.extend([byte].into_iter().chain(rest.bytes())),
            None => file.extend("<".bytes().chain(part.bytes())),
        }
    }
    file
}

fn answer(file: &str, options: &str) -> String {
    let options: Vec<_> = options.split(" & ").filter_map(|option| option.trim().split_once('=')).collect();
    match inspect(bytes(file), &options) {
        Ok(report) => {
            report.notices.iter().map(|notice| format!("NOTICE: {notice}\n")).collect::<String>() + &table(&report)
        }
        Err(refusal) => {
            let hint = refusal.hint.map_or(String::new(), |hint| format!("HINT: {hint}\n"));
            format!("ERROR {}: {}\n{hint}", refusal.sqlstate, refusal.message)
        }
    }
}

/// A case is `=== title`, the file, and for each set of options `---> options` and the answer.
#[test]
fn files_are_read_as_recorded() {
    let recorded = std::fs::read_to_string(PATH).unwrap();
    let mut actual = String::new();
    for case in recorded.split("=== ").skip(1) {
        let mut parts = case.split("--->");
        let input = parts.next().unwrap();
        actual += &format!("=== {input}");
        for options in parts.map(|part| part.lines().next().unwrap()) {
            actual += &format!("--->{options}\n{}", answer(input.split_once('\n').unwrap().1, options));
        }
        actual += "\n";
    }
    if std::env::var_os("UPDATE_GOLDEN").is_some() {
        return std::fs::write(PATH, actual).unwrap();
    }
    for (actual, recorded) in actual.split("=== ").zip(recorded.split("=== ")) {
        assert!(actual == recorded, "got:\n{actual}\nrecorded:\n{recorded}");
    }
}
