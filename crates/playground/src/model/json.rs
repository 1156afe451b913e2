//! JSON that stays text.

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
