//! Reads a reply.

use super::request::is_code_caller;
use crate::{
    Dialect, Error,
    dialect::reply::{Reply, ReplyCall, invalid_reply, stop_reason},
    json::{Json, Key, Shape},
    names::Names,
};

pub(super) fn read(root: Json) -> Option<Result<Reply, Error>> {
    let content = if root.is(Shape::Array) { root } else { root.get(Key::Content)? };
    matches!(content.shape(), Shape::Array | Shape::String).then(|| read_blocks(root, content))
}

fn read_blocks(root: Json, content: Json) -> Result<Reply, Error> {
    let stop_reason = stop_reason(root.member(Key::StopReason));
    let mut reply = Reply { dialect: Dialect::Anthropic, stop_reason, ..Reply::default() };
    let mut waiting = Names::default();
    for block in content.items() {
        let tag = block.get(Key::Type).and_then(Json::string);
        match &*tag.ok_or_else(|| invalid_reply("Each block of the reply needs a `type`."))? {
            "tool_use" => reply.calls.push(read_call(block)?),
            "server_tool_use" | "mcp_tool_use" => _ = waiting.add(block.text(Key::Id)),
            "fallback" => {
                reply.withdrawn.extend(reply.calls.drain(..).map(|call| call.id));
                waiting = Names::default();
            }
            "message_start" | "content_block_start" => {
                return Err(invalid_reply(
                    "Found a list of stream events. Pass the stream, or an iterator of them.",
                ));
            }
            _ => waiting.remove(&block.text(Key::ToolUseId)),
        }
    }
    reply.allows_only_results = waiting.count() > 0 || reply.calls.iter().any(|call| call.is_programmatic);
    Ok(reply)
}

pub(crate) fn read_call(block: Json) -> Result<ReplyCall, Error> {
    let input = block.get(Key::Input).map_or("null".into(), |input| input.json().into());
    Ok(ReplyCall {
        toolset: block.get(Key::ToolsetName).and_then(Json::string).map(String::from),
        is_programmatic: block.get(Key::Caller).is_some_and(|caller| is_code_caller(&caller.text(Key::Type))),
        ..ReplyCall::new(block.get(Key::Id), block.get(Key::Name), input)?
    })
}
