//! Real replies as turns of a session.

use serde::Deserialize;
use serde_json::value::RawValue;
use toolbatch::{batch::ReplyBlock, request::pretty};

use super::{
    conversation::message,
    json::quoted,
    session::{Call, MOST_CALLS, Session, Turn},
};

/// The request with one more user message, unless `prompt` is empty.
pub fn with_prompt(request: &str, prompt: &str) -> String {
    match request.rsplit_once(']').filter(|_| !prompt.is_empty()) {
        Some((start, end)) => pretty(&format!("{start},{}]{end}", message("user", &quoted(prompt)))),
        None => request.into(),
    }
}

/// The words of a real reply.
pub fn reply_text(content: &str) -> String {
    #[derive(Deserialize)]
    struct WithText {
        text: Option<String>,
    }
    serde_json::from_str::<Vec<WithText>>(content)
        .unwrap_or_default()
        .into_iter()
        .filter_map(|block| block.text)
        .collect()
}

/// A real reply as a turn. Each call behaves like a scripted call of the same tool.
pub fn live_turn(session: &Session, prompt: String, reply: &str) -> Result<Turn, String> {
    #[derive(Deserialize)]
    struct Reply {
        content: Box<RawValue>,
        stop_reason: String,
    }
    #[derive(Deserialize)]
    struct WithInput {
        input: Option<Box<RawValue>>,
    }
    let unreadable = |error| format!("The reply cannot be read: {error}.");
    let Reply { content, stop_reason } = serde_json::from_str(reply).map_err(unreadable)?;
    let blocks: Vec<ReplyBlock> = serde_json::from_str(content.get()).map_err(unreadable)?;
    let inputs: Vec<WithInput> = serde_json::from_str(content.get()).map_err(unreadable)?;
    if stop_reason != "tool_use" && blocks.iter().any(|block| block.kind == "tool_use") {
        return Err(format!(
            "The reply stopped with `{stop_reason}`, so its calls may be incomplete and were not run."
        ));
    }
    let call = |(block, WithInput { input }): (ReplyBlock, WithInput)| {
        let mut scripted =
            session.turns.iter().flat_map(|turn| &turn.calls).filter(|call| call.name == block.name);
        let asked = input.as_ref().map(|input| pretty(input.get()));
        let exact = scripted.clone().find(|call| Some(pretty(&call.input)) == asked);
        let like = exact.or(scripted.next()).cloned().unwrap_or_default();
        let toolset = block.toolset_name.as_deref().and_then(toolbatch::Toolset::named);
        Call {
            id: block.id,
            name: block.name,
            toolset,
            input: input.map_or("{}".into(), |input| input.get().into()),
            ..like
        }
    };
    let calls = blocks
        .into_iter()
        .zip(inputs)
        .filter(|(block, _)| block.kind == "tool_use")
        .take(MOST_CALLS)
        .map(call)
        .collect();
    Ok(Turn { prompt, calls, mistakes: Vec::new(), reply: Some(content.get().into()) })
}
