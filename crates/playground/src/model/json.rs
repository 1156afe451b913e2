//! JSON that stays text.

use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

pub fn object(json: &str) -> Option<Box<RawValue>> {
    serde_json::from_str::<Box<RawValue>>(json).ok().filter(|value| value.get().starts_with('{'))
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
    Ok(serde_json::from_str(raw.get()).unwrap_or_else(|_| raw.get().into()))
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
