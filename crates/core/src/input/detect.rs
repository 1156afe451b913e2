//! Finds the messages in a document, and tells whose format they are in.

use crate::{
    Error, ErrorCode,
    json::{Json, Key, Shape, Word},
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

pub(super) fn message_list(root: Json<'_>, is_transcript: bool) -> Result<Json<'_>, Refusal> {
    let messages = root.document.messages();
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
    let may_be_foreign =
        has_rare_type || root.document.keys.has(Key::Parts) || root.document.keys.has(Key::ToolUse);
    for message in messages.items().take_while(|_| may_be_foreign) {
        if let Some(format) = foreign_format(message) {
            let text = format!(
                "Found messages in {format} format; toolbatch reads Anthropic Messages and OpenAI Chat Completions"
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
        "" if block.get(Key::ToolUse).is_some() => Some("the Bedrock Converse"),
        _ => None,
    }
}

pub(super) fn is_openai(root: Json, messages: Json, model: Option<&str>) -> bool {
    let named = root.text(Key::Model);
    let model = model.unwrap_or(&named);
    let has_anthropic_fields = root.get(Key::System).is_some()
        || root.list(Key::Tools).any(|tool| tool.get(Key::InputSchema).is_some());
    if model.contains("claude") || named.contains("claude") || has_anthropic_fields {
        return false;
    }
    let mut seems_openai =
        model.starts_with("gpt-") || root.list(Key::Tools).any(|tool| tool.get(Key::Function).is_some());
    for message in messages.items() {
        if message.list(Key::Content).any(|block| {
            matches!(
                &*block.text(Key::Type),
                "tool_use" | "tool_result" | "server_tool_use" | "redacted_thinking"
            )
        }) {
            return false;
        }
        seems_openai |= message.get(Key::ToolCalls).is_some()
            || matches!(&*message.text(Key::Role), "tool" | "developer" | "function");
    }
    seems_openai
}
