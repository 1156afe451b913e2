//! Writes one `tool` message for each call. Those hold only text, so images and files follow in a user message.

use super::write::OUTPUT_SPEAKER;
use crate::{
    dialect::reply::{Answer, Binary, Content, as_literal, encoded, json_list, text_block},
    history::salvage::{more_output_label, moved_block_note},
    json::{Json, Key, quote},
};

pub(super) fn answer(answers: &[Answer], _: Binary) -> Vec<String> {
    let (mut messages, mut beside) = (Vec::new(), Vec::new());
    for answer in answers {
        let content = match &answer.content {
            Content::Nothing => "\"\"".into(),
            Content::Text(text) if answer.is_error => as_failure(text),
            Content::Text(text) => text.to_string(),
            Content::Blocks(blocks) => write_blocks(answer, blocks, &mut beside),
        };
        messages.push(format!(
            "{{\"role\":\"tool\",\"tool_call_id\":{},\"content\":{content}}}",
            quote(&answer.call.id)
        ));
    }
    if !beside.is_empty() {
        messages.push(format!(
            "{{\"role\":\"user\",\"name\":\"{OUTPUT_SPEAKER}\",\"content\":{}}}",
            json_list(&beside)
        ));
    }
    messages
}

/// A tool message has no flag for an error, so its text must say so.
fn as_failure(literal: &str) -> String {
    let says_so = ["\"Error", "\"Not executed"].iter().any(|start| literal.starts_with(start));
    if says_so { literal.into() } else { literal.replacen('"', "\"Error: ", 1) }
}

fn write_blocks(answer: &Answer, blocks: &[Json], beside: &mut Vec<String>) -> String {
    let (mut parts, mut moved) = (Vec::new(), Vec::new());
    for &block in blocks {
        let mut literal = match media_part(block) {
            Some(part) => {
                moved.push(part);
                quote(&moved_block_note(&block.text(Key::Type)))
            }
            None => as_literal(block).into(),
        };
        if answer.is_error && parts.is_empty() {
            literal = as_failure(&literal);
        }
        parts.push(text_block(&literal));
    }
    if !moved.is_empty() {
        beside.push(text_block(&quote(&more_output_label(&answer.call.id))));
        beside.append(&mut moved);
    }
    if parts.is_empty() { "\"\"".into() } else { json_list(&parts) }
}

fn media_part(block: Json) -> Option<String> {
    let data_url = encoded(block)
        .map(|(media_type, data)| data.json().replacen('"', &format!("\"data:{media_type};base64,"), 1));
    if !block.has_text(Key::Type, "image") {
        return Some(format!(
            "{{\"type\":\"file\",\"file\":{{\"filename\":\"output.pdf\",\"file_data\":{}}}}}",
            data_url?
        ));
    }
    let url = data_url.or_else(|| Some(block.get(Key::Source)?.get(Key::Url)?.json().into()))?;
    Some(format!("{{\"type\":\"image_url\",\"image_url\":{{\"url\":{url}}}}}"))
}
