//! The parts of a row.

use std::borrow::Cow;

use crate::json::{Json, Key, Word};

/// The row's message, unless it is one of the client's own, such as an API error that it showed.
pub(super) fn message(row: Json<'_>) -> Option<Json<'_>> {
    let is_spoken = matches!(row.get(Key::Type)?.word(), Word::User | Word::Assistant);
    let message = row.get(Key::Message).filter(|_| is_spoken && !row.is_true(Key::IsApiErrorMessage))?;
    Some(message).filter(|message| !message.has_text(Key::Model, "<synthetic>"))
}

pub(super) fn is_reply(message: Json) -> bool {
    message.get(Key::Role).is_some_and(|role| role.word() == Word::Assistant)
}

pub(super) fn blocks(row: Json<'_>) -> impl Iterator<Item = Json<'_>> {
    message(row).into_iter().flat_map(|message| message.list(Key::Content))
}

pub(super) fn is_result(block: Json) -> bool {
    block.get(Key::Type).is_some_and(|kind| kind.word() == Word::ToolResult)
}

pub(super) fn call_id(block: Json<'_>) -> Option<Cow<'_, str>> {
    (block.get(Key::Type)?.word() == Word::ToolUse).then(|| block.text(Key::Id))
}
