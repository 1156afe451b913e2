//! An approver edits what a schema has made of an input, and the edit passes through that schema again.
//! So whatever it leaves alone must go back to how Claude wrote it.

use serde_json::value::RawValue;

use super::stream::object::{Object, object, raw};
use crate::json::compact;

/// `edit` is an edit of `shown`, which was made of `written`.
pub(super) fn as_claude_wrote(edit: &RawValue, shown: &RawValue, written: &RawValue) -> Box<RawValue> {
    if is_same(edit, shown) {
        return written.to_owned();
    }
    if let [Some(edit), Some(shown), Some(written)] = [edit, shown, written].map(object) {
        return raw(&restore_members(edit, &shown, &written));
    }
    if let [Some(mut edit), Some(shown), Some(written)] = [edit, shown, written].map(items) {
        for ((item, shown), written) in edit.iter_mut().zip(shown).zip(written) {
            *item = as_claude_wrote(item, &shown, &written);
        }
        return raw(&edit);
    }
    edit.to_owned()
}

fn restore_members(mut edit: Object, shown: &Object, written: &Object) -> Object {
    // Unless the schema renames members, one that Claude did not write has its default.
    let renames = written.keys().any(|name| !shown.contains_key(name));
    edit.retain(|name, value| match (shown.get(name), written.get(name)) {
        (Some(shown), Some(written)) => {
            *value = as_claude_wrote(value, shown, written);
            true
        }
        (Some(shown), None) => renames || !is_same(value, shown),
        (None, _) => true,
    });
    edit
}

fn items(list: &RawValue) -> Option<Vec<Box<RawValue>>> {
    serde_json::from_str(list.get()).ok()
}

fn is_same(one: &RawValue, other: &RawValue) -> bool {
    compact(one.get()) == compact(other.get())
}
