//! The ways in which LangChain writes a message down.

use std::borrow::Cow;

use crate::json::{Json, Key, Shape};

#[derive(Clone, Copy)]
pub(super) enum Form {
    /// `{ type, content }`: a live object's fields, `model_dump()`, and what LangGraph's server sends.
    Flat,
    /// `{ type, data }`, as chat stores keep it.
    Stored,
    /// `{ lc, id, kwargs }`, from `toJSON`.
    Serialised,
    /// The same from Python's `dumpd`, whose classes have another path.
    Dumped,
}

impl Form {
    pub fn of(message: Json) -> Self {
        if message.get(Key::Kwargs).is_none() {
            return if fields(message).id == message.id { Self::Flat } else { Self::Stored };
        }
        let package = message.list(Key::Id).next().and_then(Json::string);
        if package.is_some_and(|name| name == "langchain") { Self::Dumped } else { Self::Serialised }
    }
}

/// The object that has a message's `content`.
#[inline]
pub(super) fn fields(message: Json<'_>) -> Json<'_> {
    message
        .get(Key::Kwargs)
        .or(message.get(Key::Data))
        .filter(|fields| fields.is(Shape::Object))
        .unwrap_or(message)
}

/// The name of a message's class, type or role.
pub(super) fn speaker<'a>(message: Json<'a>, fields: Json<'a>) -> Cow<'a, str> {
    let kind = message.text(Key::Type);
    match &*kind {
        "" | "chat" | "generic" => fields.text(Key::Role),
        "constructor" if fields.get(Key::Role).is_some() => fields.text(Key::Role),
        // Only these classes have these fields, which saves asking a host for the name.
        "constructor" if fields.get(Key::ToolCallId).is_some() => "tool".into(),
        "constructor" if fields.get(Key::ToolCalls).is_some() => "ai".into(),
        "constructor" => message.list(Key::Id).last().and_then(Json::string).unwrap_or_default(),
        _ => kind,
    }
}
