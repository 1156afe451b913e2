//! JSON that stays text.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

pub fn object(json: &str) -> Option<Box<RawValue>> {
    serde_json::from_str::<Box<RawValue>>(json).ok().filter(|value| value.get().starts_with('{'))
}

/// Empty for anything but an object.
pub fn fields_of(object: &str) -> BTreeMap<String, &RawValue> {
    serde_json::from_str(object).unwrap_or_default()
}

/// Empty for anything but a list.
pub fn items_of(list: &str) -> Vec<&RawValue> {
    serde_json::from_str(list).unwrap_or_default()
}

pub fn list(items: &[String]) -> String {
    format!("[{}]", items.join(","))
}

/// `None` for anything but a string.
pub fn unquoted(json: &str) -> Option<String> {
    serde_json::from_str(json).ok()
}

pub fn quoted(text: &str) -> String {
    serde_json::to_string(text).unwrap_or_default()
}

pub fn raw(json: String) -> Box<RawValue> {
    RawValue::from_string(json).unwrap_or_default()
}

/// JSON that is being typed may be broken, so it is kept as text. Authors of embeds may write the value itself.
pub fn json_text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let raw = Box::<RawValue>::deserialize(deserializer)?;
    Ok(unquoted(raw.get()).unwrap_or_else(|| raw.get().into()))
}

/// The length of the string that `code` starts with, quotes included.
pub fn string_length(code: &str) -> usize {
    let mut is_escaped = false;
    for (at, byte) in code.bytes().enumerate().skip(1) {
        if byte == b'"' && !is_escaped {
            return at + 1;
        }
        is_escaped = byte == b'\\' && !is_escaped;
    }
    code.len()
}
