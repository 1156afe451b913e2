//! An edited outline as instructions for the host that holds the original objects.

use std::fmt::Write;

use super::{Json, Shape, flag};

/// JSON in which a number is an original value, `{"value": …}` a new one, a list is a list, and
/// `{"members": [key, value, …]}` an object. A key is a string, or a patch that gives one.
pub(crate) fn patch(value: Json) -> String {
    let mut text = String::new();
    write_patch(value, &mut text);
    text
}

fn write_patch(value: Json, text: &mut String) {
    if value.has_flag(flag::EDITED) {
        let (open, close) = if value.is(Shape::Array) { ("[", "]") } else { ("{\"members\":[", "]}") };
        text.push_str(open);
        for (index, child) in value.children().enumerate() {
            if index > 0 {
                text.push(',');
            }
            if let Some(name) = child.known_name() {
                text.extend(["\"", name, "\","]);
            }
            write_patch(child, text);
        }
        text.push_str(close);
    } else if value.has_flag(flag::FRESH) {
        text.extend(["{\"value\":", &value.json(), "}"]);
    } else {
        _ = write!(text, "{}", value.handle());
    }
}
