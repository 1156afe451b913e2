//! Gets into a log that is one JSON value, such as a HAR file, when that value cannot be read whole.

use crate::{
    input::detect::{is_message, is_row},
    json::{Detail, Document, Key, Shape, Text, value_end},
};

/// A list of records lies no deeper than this.
const MOST_LEVELS: usize = 4;

pub(super) struct LongList {
    /// Where the whole values start that stand before the list.
    pub before: Vec<usize>,
    pub first_item: usize,
}

/// The list of records in which the value at `start` breaks off. `None` if that may be a part of one history.
pub(super) fn long_list(text: &Text, start: usize) -> Option<LongList> {
    let next =
        |at: usize| text.len() - text[at..].trim_start_matches([' ', '\t', '\r', '\n', ',', ':']).len();
    let (mut at, mut before) = (start, Vec::new());
    for _ in 0..MOST_LEVELS {
        let open = *text.as_bytes().get(at)?;
        at = next(text.ceil_char_boundary(at + 1));
        if open == b'[' {
            let first = Document::parse_at(text, at, Detail::Known).ok()?;
            let first = first.root();
            let is_record =
                first.is(Shape::Object) && first.get(Key::Type).and(first.get(Key::Content)).is_none();
            return (is_record && !is_message(first) && !is_row(first))
                .then_some(LongList { before, first_item: at });
        }
        if open != b'{' {
            continue;
        }
        loop {
            let name_end = value_end(text, at)?;
            let key = Key::named(text.as_bytes().get(at + 1..name_end - 1)?);
            at = next(name_end);
            match value_end(text, at) {
                _ if matches!(key, Some(Key::Messages | Key::ParentUuid | Key::Uuid)) => return None,
                Some(end) => {
                    before.push(at);
                    at = next(end);
                }
                None if key.is_some_and(|key| key != Key::Data) => return None,
                None => break,
            }
        }
    }
    None
}
