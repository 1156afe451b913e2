//! Reads a history. A call is an entry of `tool_calls`, and a result a `tool` message.

use super::write::Chat;
use crate::{
    history::{Block, Builder, Conventions, History, Kind, Message, Results, Role, Setting},
    json::{Document, Json, Key, Shape, Word},
    models::Support,
};

static CONVENTIONS: Conventions = Conventions {
    merges_turns: false,
    results: Results::InOwnMessages,
    errors_are_text: false,
    tidies: Support::No,
    is_legal_id: |call| call.id_value().is_some_and(|id| id.is(Shape::String)),
    writer: &Chat,
};

pub(super) fn read<'a>(document: &'a Document<'a>, setting: &Setting) -> History<'a> {
    let mut builder = Builder::new(document, &CONVENTIONS, &document.root().text(Key::Model), setting);
    for json in builder.list().items() {
        let content = json.get(Key::Content);
        let name = json.text(Key::Role);
        let (role, is_known) = match &*name {
            "user" | "tool" | "function" => (Role::User, true),
            "assistant" => (Role::Assistant, true),
            "system" | "developer" => (Role::System, true),
            other => (Role::nearest(other), false),
        };
        builder.add_message(Message { has_foreign_role: !is_known, ..Message::new(json, role, content) });
        match result(json) {
            Some(result) => builder.add_block(result),
            None => builder.add_content(content, part),
        }
        json.list(Key::ToolCalls).for_each(|json| builder.add_block(call(json)));
    }
    builder.finish()
}

fn part(json: Json<'_>) -> Block<'_> {
    match json.get(Key::Type).map(Json::word) {
        Some(Word::Text) => Block::new(json, Kind::Text, json.get(Key::Text)),
        _ => Block::new(json, Kind::Other, None),
    }
}

pub(in crate::dialect) fn call(json: Json<'_>) -> Block<'_> {
    let function = json.get(Key::Function).or(json.get(Key::Custom)).unwrap_or(json);
    let input = function.get(Key::Arguments).or(function.get(Key::Input));
    let mut call = Block::new(json, Kind::Call, input).with_fields(function);
    call.is_outside_content = true;
    call.with_id(json.get(Key::Id)).with_name(function.get(Key::Name))
}

/// The result that a `tool` message is.
pub(in crate::dialect) fn result(message: Json<'_>) -> Option<Block<'_>> {
    let id = message.member(Key::ToolCallId).filter(|_| message.text(Key::Role) == "tool")?;
    let mut result = Block::new(message, Kind::Result, message.get(Key::Content)).with_id(Some(id));
    result.is_outside_content = true;
    Some(result)
}
