//! Which entries of a folder may hold histories.

use crate::order::sorted;

const ENDINGS: [&str; 6] = [".json", ".jsonl", ".ndjson", ".har", ".log", ".txt"];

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
    // A rotated log has a number, a date or a time after its ending.
    let is_stamp = |rest: &str| rest.bytes().all(|byte| byte.is_ascii_digit() || b".-_:tz".contains(&byte));
    let name = name.to_ascii_lowercase();
    ENDINGS.into_iter().filter_map(|ending| name.rsplit_once(ending)).any(|(_, rest)| is_stamp(rest))
}
