//! An MCP server's tools and results, as Claude takes them.

use base64::{Engine as _, prelude::BASE64_STANDARD};

use serde_json::value::RawValue;

use super::stream::object::{Object, object, text};
use crate::{
    dialect::{
        output::IMAGE_TYPES,
        reply::{self, json_list},
    },
    json::{compact, mend, quote, unquote},
};

const LONGEST_NAME: usize = 128;

/// MCP allows dots and slashes in a tool's name, and the Messages API does not.
pub fn tool_name(name: &str) -> String {
    let legal = |letter: char| if letter.is_ascii_alphanumeric() || letter == '-' { letter } else { '_' };
    name.chars().map(legal).take(LONGEST_NAME).collect()
}

/// A `CallToolResult` as a tool's output, both as JSON. All that Claude can read of it is there once.
pub fn output(result: &str) -> String {
    let result: Object = serde_json::from_str(&mend(result)).unwrap_or_default();
    let content = result.get("content").map_or("[]", |content| content.get());
    let items: Vec<Box<RawValue>> = serde_json::from_str(content).unwrap_or_default();
    let structured = result.get("structuredContent").filter(|structured| structured.get() != "null");
    if items.is_empty() {
        return quote(&structured.map(|structured| compact(structured.get())).unwrap_or_default());
    }
    let mut blocks = Vec::new();
    for item in &items {
        add_blocks(&mut blocks, item);
    }
    if let Some(structured) = structured.filter(|structured| !repeats(structured, content, &items)) {
        blocks.push(text_block(&compact(structured.get())));
    }
    json_list(&blocks)
}

fn text_block(text: &str) -> String {
    reply::text_block(&quote(text))
}

fn add_blocks(blocks: &mut Vec<String>, item: &RawValue) {
    let mut fields = object(item).unwrap_or_default();
    if let Some(resource) = fields.get("resource").and_then(|resource| object(resource)) {
        blocks.push(text_block(&format!("[Resource {}]", text(&resource, "uri"))));
        fields = resource;
    }
    let data = [text(&fields, "data"), text(&fields, "blob")].concat();
    let block = if fields.contains_key("text") {
        text_block(&text(&fields, "text"))
    } else if data.is_empty() {
        text_block(&compact(item.get()))
    } else {
        binary_block(&data, &text(&fields, "mimeType"))
    };
    blocks.push(block);
}

fn binary_block(data: &str, media_type: &str) -> String {
    let media_type = if media_type == "image/jpg" { "image/jpeg" } else { media_type };
    let encoded = |kind: &str| {
        format!(
            "{{\"type\":\"{kind}\",\"source\":{{\"type\":\"base64\",\"media_type\":\"{media_type}\",\"data\":{}}}}}",
            quote(data)
        )
    };
    if IMAGE_TYPES.contains(&media_type) {
        return encoded("image");
    }
    if media_type == "application/pdf" {
        return encoded("document");
    }
    let text = BASE64_STANDARD.decode(data).ok().and_then(|bytes| String::from_utf8(bytes).ok());
    match text.filter(|text| !text.contains('\0')) {
        Some(text) => text_block(&text),
        None if media_type.is_empty() => {
            text_block("[The tool returned binary data, which Claude cannot read.]")
        }
        None => text_block(&format!("[The tool returned {media_type} data, which Claude cannot read.]")),
    }
}

/// Servers send their structured output as text too, or wrap their content in an object of one member.
fn repeats(structured: &RawValue, content: &str, items: &[Box<RawValue>]) -> bool {
    let texts: Vec<_> = items.iter().filter_map(|item| Some(text(&object(item)?, "text"))).collect();
    let is_shown = |value: &RawValue| {
        if value.get().starts_with('"') {
            return texts.contains(&unquote(value.get()));
        }
        let json = compact(value.get());
        json == compact(content) || texts.iter().any(|text| compact(text) == json)
    };
    let wrapper = object(structured).filter(|members| members.len() == 1);
    is_shown(structured) || wrapper.is_some_and(|members| is_shown(&members[0]))
}
