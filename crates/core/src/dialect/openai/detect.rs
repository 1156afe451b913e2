//! Tells Chat Completions from Messages. Gateways serve Claude in both, so the shape counts before the model's name.

use super::write::OUTPUT_SPEAKER;
use crate::{
    input::message_list,
    json::{Document, Json, Key, Word},
};

pub(super) fn detect(document: &Document, given_model: &str) -> bool {
    let root = document.root();
    if has_anthropic_fields(root) {
        return false;
    }
    let mut has_own_shape = root.list(Key::Tools).any(|tool| tool.get(Key::Function).is_some())
        || root.get(Key::MaxCompletionTokens).or(root.get(Key::ResponseFormat)).is_some();
    let mut has_system_message = false;
    for message in message_list(document).items() {
        if message.list(Key::Content).any(is_anthropic_block) {
            return false;
        }
        has_own_shape = has_own_shape || is_own_message(message);
        has_system_message = has_system_message || !has_own_shape && message.has_text(Key::Role, "system");
    }
    let named = root.text(Key::Model);
    let model = if named.is_empty() { given_model } else { &named };
    // A gateway puts the provider before a model's name.
    let is_anthropic_name = model.contains("claude") && !model.contains('/');
    let opens_with_system =
        message_list(document).items().next().is_some_and(|first| first.has_text(Key::Role, "system"));
    has_own_shape
        || is_openai_name(model)
        || !is_anthropic_name && (opens_with_system || has_system_message && !model.is_empty())
}

fn has_anthropic_fields(request: Json) -> bool {
    [Key::System, Key::AnthropicVersion, Key::Thread].into_iter().any(|key| request.get(key).is_some())
        || request.list(Key::Tools).any(|tool| tool.get(Key::InputSchema).is_some())
}

fn is_anthropic_block(block: Json) -> bool {
    let Some(tag) = block.get(Key::Type) else { return block.get(Key::ToolUseId).is_some() };
    match tag.word() {
        Word::Text => false,
        Word::ToolUse | Word::ToolResult | Word::Thinking => true,
        _ => {
            let name = tag.string().unwrap_or_default();
            name.contains("tool_")
                || matches!(
                    &*name,
                    "image" | "document" | "search_result" | "redacted_thinking" | "compaction" | "fallback"
                )
        }
    }
}

fn is_own_message(message: Json) -> bool {
    message.get(Key::ToolCalls).is_some()
        || matches!(&*message.text(Key::Role), "tool" | "developer" | "function")
        || message.text(Key::Name) == OUTPUT_SPEAKER
        || message
            .list(Key::Content)
            .any(|part| matches!(&*part.text(Key::Type), "image_url" | "input_audio" | "file"))
}

fn is_openai_name(model: &str) -> bool {
    let name = model.rsplit('/').next().unwrap_or(model);
    name.contains("gpt-") || matches!(name.as_bytes(), [b'o', b'1'..=b'9', ..])
}
