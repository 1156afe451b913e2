//! JSON objects whose values stay text.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use serde::Serialize;
use serde_json::value::RawValue;

use crate::json::unquote;

pub(crate) type Object = IndexMap<String, Box<RawValue>, FxBuildHasher>;

pub(crate) fn text(object: &Object, key: &str) -> String {
    object
        .get(key)
        .filter(|value| value.get().starts_with('"'))
        .map(|value| unquote(value.get()))
        .unwrap_or_default()
}

pub(crate) fn object(value: &RawValue) -> Option<Object> {
    serde_json::from_str(value.get()).ok()
}

pub(crate) fn raw(value: &impl Serialize) -> Box<RawValue> {
    serde_json::value::to_raw_value(value).unwrap_or_default()
}

/// A null says that nothing has changed.
pub(crate) fn merge(old: &mut Object, new: Object) {
    for (key, value) in new {
        if value.get() != "null" || !old.contains_key(&key) {
            old.insert(key, value);
        }
    }
}

/// JSON text that is known to be well formed.
pub(crate) fn verbatim(json: impl Into<String>) -> Box<RawValue> {
    RawValue::from_string(json.into()).unwrap_or_default()
}
