//! Reads a reply: a response, its message, or that message's content.

use super::read::{is_block, read_block};
use crate::{
    Dialect, Error,
    dialect::reply::{Reply, ReplyCall, stop_reason},
    history::Kind,
    json::{Json, Key, Shape},
};

pub(super) fn read(root: Json) -> Option<Result<Reply, Error>> {
    let wrapped = root.get(Key::Output).and_then(|output| output.get(Key::Message));
    let content = if root.is(Shape::Array) { root } else { wrapped.unwrap_or(root).get(Key::Content)? };
    let is_own = wrapped.is_some() || content.items().next().is_some() && content.items().all(is_block);
    is_own.then(|| {
        let mut calls = Vec::new();
        for call in
            content.items().map(|block| read_block(block, true)).filter(|block| block.kind == Kind::Call)
        {
            let input = call.content().map_or("null".into(), |input| input.json().into());
            calls.push(ReplyCall::new(call.id_value(), call.name_value(), input)?);
        }
        let stop_reason = stop_reason(root.member(Key::ConverseStopReason));
        Ok(Reply { dialect: Dialect::Converse, calls, stop_reason, ..Reply::default() })
    })
}
