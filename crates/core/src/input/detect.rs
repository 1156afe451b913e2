//! Finds the messages in a document, and refuses one that has none that can be read.

use crate::{
    Error, ErrorCode,
    json::{Document, Json, Key, Shape, Word},
    wording::{code, list},
};

/// An error and the offset that it is about.
type Refusal = (usize, Error);

fn refuse<T>(at: Json, kind: ErrorCode, message: String) -> Result<T, Refusal> {
    Err((at.span().start, Error::new(kind, message)))
}

fn describe(value: Json) -> String {
    match &value.entries().map(|(name, _)| code(&name)).collect::<Vec<_>>()[..] {
        [] => value.describe().into(),
        names => format!("an object with {}", list(names)),
    }
}

#[inline(never)]
pub(super) fn require_message_lines(lines: &[Json]) -> Result<(), Refusal> {
    match lines.iter().find(|line| line.get(Key::Role).is_none()) {
        None => Ok(()),
        Some(&line) if lines.len() > 1 => {
            let message =
                format!("Expected one message with a `role` on each line but found {}", describe(line));
            refuse(line, ErrorCode::NoMessages, message)
        }
        Some(&only) => no_history(only),
    }
}

fn no_history<T>(found: Json) -> Result<T, Refusal> {
    let message =
        format!("Expected a request with `messages`, or a list of messages, but found {}", describe(found));
    refuse(found, ErrorCode::NoMessages, message)
}

/// The list of messages, whether the root is that or a request.
pub(crate) fn message_list<'a>(document: &'a Document) -> Json<'a> {
    document.root().get(Key::Messages).unwrap_or(document.root())
}

pub(super) fn require_messages(root: Json<'_>, is_transcript: bool) -> Result<Json<'_>, Refusal> {
    let messages = message_list(root.document);
    if !messages.is(Shape::Array) {
        return no_history(messages);
    }
    if is_transcript && messages.is_empty() {
        return refuse(root, ErrorCode::NoMessages, "Found a Claude Code transcript without messages".into());
    }
    if let Some(first) = root.items().next()
        && root.items().all(|item| item.get(Key::Role).is_none())
    {
        let message =
            format!("Expected messages with a `role` but found a list that starts with {}", describe(first));
        return refuse(first, ErrorCode::NoMessages, message);
    }
    // Read as Anthropic messages, these would hide their calls and pass as clean.
    let has_rare_type = messages.nodes().iter().any(|node| node.key == Key::Type && node.word == Word::Other);
    let may_be_foreign = has_rare_type || root.document.keys.has(Key::Parts);
    for message in messages.items().take_while(|_| may_be_foreign) {
        if let Some(format) = foreign_format(message) {
            let text = format!(
                "Found messages in {format} format; toolbatch reads Anthropic Messages, OpenAI Chat Completions and Bedrock Converse"
            );
            return refuse(message, ErrorCode::UnsupportedFormat, text);
        }
    }
    Ok(messages)
}

fn foreign_format(message: Json) -> Option<&'static str> {
    if message.get(Key::Parts).is_some() && message.get(Key::Content).is_none() {
        return Some("Gemini's or the AI SDK's `parts`");
    }
    match &*message.text(Key::Type) {
        "function_call" | "function_call_output" => return Some("the OpenAI Responses"),
        "human" | "ai" | "constructor" if message.get(Key::Role).is_none() => return Some("LangChain's"),
        _ => {}
    }
    // Calls come last in a reply, so one block a message is enough to tell.
    if message.get(Key::Role)?.word() != Word::Assistant {
        return None;
    }
    let block = message
        .list(Key::Content)
        .last()
        .filter(|block| block.get(Key::Type).is_none_or(|kind| kind.word() == Word::Other))?;
    match &*block.text(Key::Type) {
        "tool-call" => Some("the AI SDK's"),
        "toolCall" => Some("the pi-ai"),

        _ => None,
    }
}
