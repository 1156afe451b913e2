//! Which entries of a folder may hold histories.

use crate::order::sorted;

const ENDINGS: [&str; 6] = ["json", "jsonl", "ndjson", "har", "log", "txt"];

/// The paths to read, in order.
pub(super) fn paths_in(folder: &str, names: &[String]) -> Vec<String> {
    let path =
        |name: &String| format!("{}/{}", folder.trim_end_matches(['/', '\\']), name.trim_end_matches('/'));
    sorted(names.iter().filter(|name| is_wanted(name)).map(path).collect())
}

fn is_wanted(name: &str) -> bool {
    if name.ends_with('/') {
        return name != ".git/" && name != "node_modules/";
    }
    // A rotated log has a number or a date after its ending.
    let stem = name.trim_end_matches(|letter: char| letter.is_ascii_digit() || matches!(letter, '.' | '-'));
    stem.rsplit_once('.').is_some_and(|(_, ending)| ENDINGS.contains(&&*ending.to_ascii_lowercase()))
}
