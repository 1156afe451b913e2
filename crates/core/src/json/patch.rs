//! An edited outline as instructions for the host that holds the original objects.

use std::fmt::Write;

use super::{
    Document, Json, Shape, flag,
    stretch::{Stretch, stretches},
};

/// JSON in which a number is an original value, `{"value": …}` a new one, a list is a list, and
/// `{"members": [key, value, …]}` an object, with `"of": number` if it is an edit of an original one. A key is a
/// string, or a patch that gives one. In a list, `{"from": number, "count": …}` is that many neighbours of an
/// original list.
pub(crate) fn patch(original: &Document, edited: &Document) -> String {
    let mut text = String::new();
    write_patch(original, edited.root(), &mut text);
    text
}

fn write_patch(original: &Document, value: Json, text: &mut String) {
    if value.has_flag(flag::EDITED) {
        if value.is(Shape::Array) {
            text.push('[');
        } else if value.has_flag(flag::FRESH) {
            text.push_str("{\"members\":[");
        } else {
            _ = write!(text, "{{\"of\":{},\"members\":[", value.handle());
        }
        for (index, Stretch { first, count }) in stretches(value, original).into_iter().enumerate() {
            if index > 0 {
                text.push(',');
            }
            if let Some(name) = first.known_name() {
                text.extend(["\"", name, "\","]);
            }
            match count {
                1 => write_patch(original, first, text),
                _ => _ = write!(text, "{{\"from\":{},\"count\":{count}}}", first.handle()),
            }
        }
        text.push_str(if value.is(Shape::Array) { "]" } else { "]}" });
    } else if value.has_flag(flag::FRESH) {
        text.extend(["{\"value\":", &value.json(), "}"]);
    } else {
        _ = write!(text, "{}", value.handle());
    }
}
