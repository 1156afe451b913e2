//! What is wrong with a session's JSON, in its author's words instead of Rust's.

use serde::de::IgnoredAny;

pub fn describe(error: &serde_json::Error, json: &str) -> String {
    let syntax = serde_json::from_str::<IgnoredAny>(json).err();
    let error = syntax.as_ref().unwrap_or(error);
    let said = error.to_string();
    let (said, _) = said.rsplit_once(" at line ").unwrap_or((&said, ""));
    let line_start: usize =
        json.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
    let read = &json[..json.floor_char_boundary(line_start + error.column())];
    let fault = if syntax.is_some() { syntax_fault(said).into() } else { field_fault(said, last_key(read)) };
    format!("on line {}, {fault}", error.line())
}

fn syntax_fault(said: &str) -> &'static str {
    match said.split(' ').take(2).collect::<Vec<_>>()[..] {
        ["EOF", _] => "it ends before all its quotes and brackets are closed",
        ["key", _] => "a field's name needs double quotes",
        ["expected", "`:`"] => "a colon is missing",
        ["expected", "`,`"] => "a comma or a closing bracket is missing",
        ["control", _] => "a text lacks its closing quote",
        ["invalid", "escape"] => "a backslash must be doubled",
        ["trailing", "characters"] => "something follows the last bracket",
        _ => "a value is missing or misspelt; a text needs double quotes",
    }
}

fn field_fault(said: &str, key: &str) -> String {
    let (found, expected) = said.rsplit_once(", expected ").unwrap_or((said, ""));
    let choices = expected.trim_start_matches("one of ");
    if let Some(name) = found.strip_prefix("unknown field ") {
        return format!("there is no field {name}; use one of {choices}");
    }
    if let Some(value) = found.strip_prefix("unknown variant ") {
        return format!("`{key}` cannot be {value}; use one of {choices}");
    }
    if let Some(name) = found.strip_prefix("duplicate field ") {
        return format!("{name} is given twice");
    }
    let kind = match expected {
        "u32" | "usize" => "a whole number from 0 up, without quotes",
        "a boolean" => "true or false, without quotes",
        "a sequence" => "a list, in square brackets",
        _ if expected.starts_with("struct") => {
            return "each tool, turn and call must be an object, in braces".into();
        }
        _ => "a text, in double quotes",
    };
    format!("`{key}` must have {kind}")
}

/// The name of the last field that starts in `read`.
fn last_key(read: &str) -> &str {
    let mut before_colons = read.rsplit(':').skip(1);
    let key = before_colons.find_map(|before| before.trim_end().strip_suffix('"')?.rsplit('"').next());
    key.unwrap_or_default()
}
