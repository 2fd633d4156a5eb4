//! The lessons and challenges that were finished in this browser.

use super::storage::Store::Browser;

/// Their ids, with spaces between them. The number is the format's version.
const KEY: &str = "progress.1";

pub fn finished() -> Vec<String> {
    Browser.read(KEY).unwrap_or_default().split_whitespace().map(String::from).collect()
}

pub fn finish(id: &str) {
    let mut all = finished();
    if !all.iter().any(|known| known == id) {
        all.push(id.to_owned());
        Browser.write(KEY, Some(&all.join(" ")));
    }
}
