//! The generated histories, in the other dialects.

use serde_json::{Value, json};
use toolbatch::Dialect;

pub const DIALECTS: [Dialect; 3] = [Dialect::Anthropic, Dialect::Openai, Dialect::Converse];

/// Damage is carried over, and what the dialect has no form for is left out.
pub fn translate(messages: &[Value], dialect: Dialect) -> Vec<Value> {
    match dialect {
        Dialect::Openai => messages.iter().flat_map(to_openai).collect(),
        Dialect::Converse => messages.iter().map(to_converse).collect(),
        _ => messages.to_vec(),
    }
}

fn blocks_of(content: &Value) -> Vec<Value> {
    match content {
        Value::Array(blocks) => blocks.clone(),
        Value::Null => Vec::new(),
        text => vec![json!({"type": "text", "text": text})],
    }
}

fn to_openai(message: &Value) -> Vec<Value> {
    if message["tool_call_id"].is_string() {
        return vec![message.clone()];
    }
    let role = if message["role"] == "tool" { json!("user") } else { message["role"].clone() };
    let (mut messages, mut calls) = (Vec::new(), Vec::new());
    for block in blocks_of(&message["content"]) {
        match block["type"].as_str() {
            Some("text") => messages.push(json!({"role": role, "content": [block]})),
            Some("tool_result") => messages.push(json!({"role": "tool", "tool_call_id": block["tool_use_id"], "content": block["content"]})),
            Some("tool_use") => calls.push(json!({"id": block["id"], "type": "function", "function": {"name": block["name"], "arguments": block["input"].to_string()}})),
            _ => {}
        }
    }
    messages.extend((!calls.is_empty()).then(|| json!({"role": "assistant", "tool_calls": calls})));
    messages
}

fn to_converse(message: &Value) -> Value {
    json!({"role": message["role"], "content": converse_blocks(&message["content"])})
}

fn converse_blocks(content: &Value) -> Vec<Value> {
    let convert = |block: Value| match block["type"].as_str() {
        Some("text") => Some(json!({"text": block["text"]})),
        Some("thinking") => Some(
            json!({"reasoningContent": {"reasoningText": {"text": "", "signature": block["signature"]}}}),
        ),
        Some("tool_use") => Some(
            json!({"toolUse": {"toolUseId": block["id"], "name": block["name"], "input": block["input"]}}),
        ),
        Some("tool_result") => {
            let status = if block["is_error"] == true { "error" } else { "success" };
            Some(
                json!({"toolResult": {"toolUseId": block["tool_use_id"], "content": converse_blocks(&block["content"]), "status": status}}),
            )
        }
        None => Some(json!({"json": block})),
        _ => None,
    };
    blocks_of(content).into_iter().filter_map(convert).collect()
}
