//! Writes the one user message that answers a reply.

use crate::{
    dialect::reply::{Answer, Binary, Content, as_literal, encoded, json_list, message},
    history::{
        Role,
        salvage::{more_output_label, moved_block_note},
    },
    json::{Json, Key, fingerprint, quote},
};

pub(super) fn answer(answers: &[Answer], binary: Binary) -> Vec<String> {
    let (mut results, mut beside) = (Vec::new(), Vec::new());
    for answer in answers {
        let mut content = match &answer.content {
            Content::Nothing | Content::Text("\"\"") => Vec::new(),
            Content::Text(text) => vec![text_block(text)],
            Content::Blocks(blocks) => write_blocks(answer, blocks, binary, &mut beside),
        };
        if content.is_empty() {
            content.push(text_block("\"[The tool gave no output.]\""));
        }
        let status = if answer.is_error { ",\"status\":\"error\"" } else { "" };
        let id = quote(&answer.call.id);
        results.push(format!(
            "{{\"toolResult\":{{\"toolUseId\":{id},\"content\":{}{status}}}}}",
            json_list(&content)
        ));
    }
    results.append(&mut beside);
    vec![message(Role::User, &json_list(&results))]
}

/// Claude takes only text in an error result, so an error's images follow the results.
fn write_blocks(answer: &Answer, blocks: &[Json], binary: Binary, beside: &mut Vec<String>) -> Vec<String> {
    let mut content = Vec::new();
    for (index, &block) in blocks.iter().enumerate() {
        // No two documents of a conversation may share a name.
        let name = format!("Output {:08x}-{index}", fingerprint(&answer.call.id));
        match media_block(block, &name, binary) {
            Some(media) if answer.is_error => {
                content.push(text_block(&quote(&moved_block_note(&block.text(Key::Type)))));
                beside.extend([text_block(&quote(&more_output_label(&answer.call.id))), media]);
            }
            Some(media) => content.push(media),
            None => content.push(text_block(&as_literal(block))),
        }
    }
    content
}

fn text_block(literal: &str) -> String {
    format!("{{\"text\":{literal}}}")
}

fn media_block(block: Json, name: &str, binary: Binary) -> Option<String> {
    let (media_type, data) = encoded(block)?;
    let source = match binary {
        Binary::Base64 => format!("{{\"bytes\":{}}}", data.json()),
        Binary::Marked => format!("{{\"bytes\":{{\"$bytes\":{}}}}}", data.json()),
    };
    Some(match media_type.strip_prefix("image/") {
        Some(format) => format!("{{\"image\":{{\"format\":\"{format}\",\"source\":{source}}}}}"),
        None => format!("{{\"document\":{{\"format\":\"pdf\",\"name\":\"{name}\",\"source\":{source}}}}}"),
    })
}
