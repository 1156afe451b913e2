//! The generated histories, in the other dialects.

use serde_json::{Value, json};
use toolbatch::Dialect;

pub const DIALECTS: [Dialect; 6] = [
    Dialect::Anthropic,
    Dialect::Openai,
    Dialect::Converse,
    Dialect::AiSdk,
    Dialect::AiSdkUi,
    Dialect::Langchain,
];

/// Damage is carried over, and what the dialect has no form for is left out.
pub fn translate(messages: &[Value], dialect: Dialect) -> Vec<Value> {
    match dialect {
        Dialect::Openai => messages.iter().flat_map(to_openai).collect(),
        Dialect::Converse => messages.iter().map(to_converse).collect(),
        Dialect::AiSdk => messages.iter().flat_map(to_model_messages).collect(),
        Dialect::AiSdkUi => (0..messages.len()).filter_map(|index| to_ui_message(messages, index)).collect(),
        Dialect::Langchain => {
            messages.iter().flat_map(to_langchain).map(|fields| wrapped(fields, messages.len())).collect()
        }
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

fn to_model_messages(message: &Value) -> Vec<Value> {
    let convert = |block: Value| match block["type"].as_str() {
        Some("text") => Some(json!({"type": "text", "text": block["text"]})),
        Some("thinking") => Some(
            json!({"type": "reasoning", "text": "", "providerOptions": {"anthropic": {"signature": block["signature"]}}}),
        ),
        Some("tool_use") => Some(
            json!({"type": "tool-call", "toolCallId": block["id"], "toolName": block["name"], "input": block["input"]}),
        ),
        Some("tool_result") => {
            let kind = match (&block["content"], block["is_error"] == true) {
                (Value::String(_), false) => "text",
                (Value::String(_), true) => "error-text",
                (_, false) => "content",
                (_, true) => "error-json",
            };
            let output = json!({"type": kind, "value": block["content"]});
            Some(
                json!({"type": "tool-result", "toolCallId": block["tool_use_id"], "toolName": "read", "output": output}),
            )
        }
        _ => None,
    };
    let parts: Vec<_> = blocks_of(&message["content"]).into_iter().filter_map(convert).collect();
    let is_result = |part: &Value| part["type"] == "tool-result" && message["role"] == "user";
    let runs = parts.chunk_by(|one, next| is_result(one) == is_result(next));
    let role = |run: &[Value]| if is_result(&run[0]) { json!("tool") } else { message["role"].clone() };
    runs.map(|run| json!({"role": role(run), "content": run, "providerOptions": {}})).collect()
}

/// A call takes in the first result that the next message has for it.
fn to_ui_message(messages: &[Value], index: usize) -> Option<Value> {
    let results = messages.get(index + 1).map(|next| blocks_of(&next["content"])).unwrap_or_default();
    let convert = |block: Value| match block["type"].as_str() {
        Some("text") => Some(json!({"type": "text", "text": block["text"]})),
        Some("thinking") => Some(
            json!({"type": "reasoning", "text": "", "providerMetadata": {"anthropic": {"signature": block["signature"]}}}),
        ),
        Some("tool_use") => {
            let mut part = json!({"type": "tool-read", "toolCallId": block["id"], "input": block["input"]});
            let (state, key, value) = match results.iter().find(|result| result["tool_use_id"] == block["id"])
            {
                Some(result) if result["is_error"] == true => {
                    ("output-error", "errorText", result["content"].clone())
                }
                Some(result) => ("output-available", "output", result["content"].clone()),
                None if index.is_multiple_of(3) => {
                    ("approval-requested", "approval", json!({"id": "approval"}))
                }
                None => ("input-available", "title", json!("Reading")),
            };
            (part["state"], part[key]) = (json!(state), value);
            Some(part)
        }
        _ => None,
    };
    let parts: Vec<_> = blocks_of(&messages[index]["content"]).into_iter().filter_map(convert).collect();
    (!parts.is_empty()).then(|| json!({"role": messages[index]["role"], "parts": parts}))
}

fn to_langchain(message: &Value) -> Vec<Value> {
    let (results, mut content): (Vec<_>, Vec<_>) =
        blocks_of(&message["content"]).into_iter().partition(|block| block["type"] == "tool_result");
    let as_result = |result: &Value| {
        let status = if result["is_error"] == true { "error" } else { "success" };
        json!({"type": "tool", "tool_call_id": result["tool_use_id"], "content": result["content"], "status": status})
    };
    let mut messages: Vec<_> = results.iter().map(as_result).collect();
    if message["role"] == "assistant" {
        let calls = content.iter().filter(|block| block["type"] == "tool_use");
        let calls: Vec<_> = calls
            .map(|call| json!({"id": call["id"], "name": call["name"], "args": call["input"]}))
            .collect();
        messages.push(json!({"type": "ai", "content": content, "tool_calls": calls}));
    } else {
        content.retain(|block| block["type"] == "text");
        let kind = if message["role"] == "system" { "system" } else { "human" };
        messages.extend((!content.is_empty()).then(|| json!({"type": kind, "content": content})));
    }
    messages
}

/// A LangChain message in one of its forms.
fn wrapped(mut fields: Value, choice: usize) -> Value {
    if choice.is_multiple_of(3) {
        return fields;
    }
    let kind = fields.as_object_mut().unwrap().remove("type").unwrap();
    let class = match kind.as_str().unwrap() {
        "human" => "HumanMessage",
        "ai" => "AIMessage",
        "tool" => "ToolMessage",
        _ => "SystemMessage",
    };
    match choice % 3 {
        1 => json!({"type": kind, "data": fields}),
        _ => {
            json!({"lc": 1, "type": "constructor", "id": ["langchain_core", "messages", class], "kwargs": fields})
        }
    }
}

pub fn is_reply(message: &Value) -> bool {
    message["role"] == "assistant" || message["type"] == "ai" || message["id"][2] == "AIMessage"
}
