//! An approver edits what a schema has made of an input, and the edit passes through that schema again.
//! So whatever it leaves alone must go back to how Claude wrote it.

use serde_json::value::RawValue;

use super::stream::object::{Object, object, raw};
use crate::{json::compact, names::Names, order::sorted};

type List = Vec<Box<RawValue>>;

/// Comparing items takes time that grows with the cube of this.
const MOST_MARKS: usize = 16;

/// `edit` is an edit of `shown`, which was made of `written`.
pub(super) fn as_claude_wrote(edit: &RawValue, shown: &RawValue, written: &RawValue) -> Box<RawValue> {
    if is_same(edit, shown) {
        return written.to_owned();
    }
    if let [Some(edit), Some(shown), Some(written)] = [edit, shown, written].map(object) {
        return raw(&restore_members(edit, &shown, &written));
    }
    if let [Some(edit), Some(shown), Some(written)] = [edit, shown, written].map(items) {
        return raw(&restore_items(edit, &shown, &written));
    }
    edit.to_owned()
}

/// The approver may have moved, added or removed items, and the schema may have sorted them.
fn restore_items(mut edit: List, shown: &List, written: &List) -> List {
    // A schema that drops or adds items leaves no way to tell which was made of which.
    if shown.len() != written.len() || shown.is_empty() {
        return edit;
    }
    let mut made_of = most_alike(shown, written);
    let is_one_to_one = sorted(made_of.clone()).into_iter().eq(0..written.len());
    if !is_one_to_one {
        made_of = (0..written.len()).collect();
    }
    let origins = most_alike(&edit, shown);
    for (item, origin) in edit.iter_mut().zip(origins) {
        *item = as_claude_wrote(item, &shown[origin], &written[made_of[origin]]);
    }
    edit
}

/// For each item, the place of the one among `others` that it has most in common with. In doubt that is its own place.
fn most_alike(items: &List, others: &List) -> Vec<usize> {
    let their_marks: Vec<_> = others.iter().map(|other| marks(other)).collect();
    let mut first_with = Names::default();
    for (place, marks) in their_marks.iter().enumerate() {
        marks.iter().for_each(|mark| _ = first_with.place_of(mark.into(), place));
    }
    let mut places = Vec::new();
    for (place, item) in items.iter().enumerate() {
        let own = marks(item);
        let in_common = |other: usize| own.iter().filter(|mark| their_marks[other].contains(mark)).count();
        let mut best = place.min(others.len() - 1);
        for candidate in own.iter().filter_map(|mark| first_with.get(mark)) {
            if in_common(candidate) > in_common(best) {
                best = candidate;
            }
        }
        places.push(best);
    }
    places
}

/// What an item can be recognised by: its first members, or else the whole of it.
fn marks(item: &RawValue) -> Vec<String> {
    if let Some(parts) = items(item) {
        return parts.iter().take(MOST_MARKS).map(|part| compact(part.get()).to_string()).collect();
    }
    let Some(members) = object(item) else { return vec![compact(item.get()).to_string()] };
    members.iter().take(MOST_MARKS).map(|(name, value)| format!("{name}:{}", compact(value.get()))).collect()
}

/// The values that an edit of a list has left as they were shown. [`as_claude_wrote`] can only guess where they came
/// from, so the schema must be seen to make them again.
pub(super) fn kept_in_lists(edit: &RawValue, shown: &RawValue, written: &RawValue) -> Vec<String> {
    // A host may send the input with every decision, edited or not.
    if edit.get() == shown.get() {
        return Vec::new();
    }
    let [edit, shown] = [edit, shown].map(listed_values);
    if edit == shown {
        return Vec::new();
    }
    // What the schema adds may rightly change with the rest.
    let written_paths: Names = listed_values(written).into_iter().map(|(path, _)| path.into()).collect();
    let shown: Names = shown.into_iter().map(|(path, value)| (path + &value).into()).collect();
    let from_claude = edit.into_iter().filter(|(path, _)| written_paths.has(path));
    from_claude.map(|(path, value)| path + &value).filter(|value| shown.has(value)).collect()
}

/// Whether an input has all that [`kept_in_lists`] gave.
pub(super) fn has_kept(input: &RawValue, kept: &[String]) -> bool {
    let values: Names =
        listed_values(input).into_iter().map(|(path, value)| (path + &value).into()).collect();
    kept.iter().all(|value| values.has(value))
}

/// Each scalar that is in a list, after a path that leaves out the places of items.
fn listed_values(input: &RawValue) -> Vec<(String, String)> {
    let mut found = Vec::new();
    let mut open = vec![(String::new(), input.to_owned(), false)];
    while let Some((path, value, is_listed)) = open.pop() {
        if let Some(members) = object(&value) {
            open.extend(
                members.into_iter().map(|(name, member)| (format!("{path}{name}:"), member, is_listed)),
            );
        } else if let Some(items) = items(&value) {
            open.extend(items.into_iter().map(|item| (format!("{path}*:"), item, true)));
        } else if is_listed {
            found.push((path, value.get().to_owned()));
        }
    }
    found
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

fn items(list: &RawValue) -> Option<List> {
    serde_json::from_str(list.get()).ok()
}

fn is_same(one: &RawValue, other: &RawValue) -> bool {
    compact(one.get()) == compact(other.get())
}
