//! What a reply asks of its caller.

use rustc_hash::FxHashSet;
use serde::Deserialize;

use crate::{
    Error, Input, Options, Output,
    history::is_code_caller,
    input::Source,
    json::Key,
    repair::{Policy, repair_with},
    rules::routine,
};

/// What assembling needs to know of one block of a reply. Other fields are ignored.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct ReplyBlock {
    /// The block's type.
    #[serde(rename = "type")]
    pub kind: String,
    /// A call's id.
    pub id: String,
    /// A call's tool.
    pub name: String,
    /// A call's toolset.
    pub toolset_name: Option<String>,
    /// The call that a server result answers.
    pub tool_use_id: Option<String>,
    /// Who made a call.
    pub caller: Option<Caller>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Caller {
    #[serde(rename = "type")]
    kind: String,
}

impl ReplyBlock {
    pub(super) fn is_programmatic(&self) -> bool {
        self.caller.as_ref().is_some_and(|caller| is_code_caller(&caller.kind))
    }
}

/// The blocks after the last `fallback`. Calls before it get no result.
pub(super) fn standing(blocks: &[ReplyBlock]) -> &[ReplyBlock] {
    blocks.rsplit(|block| block.kind == "fallback").next().unwrap_or_default()
}

/// Whether a server call is waiting, so that the answer may hold nothing but results.
pub(super) fn allows_only_results(blocks: &[ReplyBlock]) -> bool {
    let calls = blocks.iter().filter(|block| matches!(&*block.kind, "server_tool_use" | "mcp_tool_use"));
    let results: FxHashSet<&str> = blocks.iter().filter_map(|block| block.tool_use_id.as_deref()).collect();
    blocks.iter().any(ReplyBlock::is_programmatic)
        || calls.into_iter().any(|call| !results.contains(&*call.id))
}

/// Whether a conversation goes on after a reply with this stop reason and this many client calls.
pub fn continues(stop_reason: &str, calls: usize) -> bool {
    stop_reason == "tool_use" && calls > 0 || matches!(stop_reason, "pause_turn" | "compaction")
}

/// What a loop that ends on this stop reason gives as its exit.
pub fn exit_after(stop_reason: &str) -> &'static str {
    match stop_reason {
        "end_turn" | "stop_sequence" | "tool_use" => "done",
        "refusal" | "schema_enforcement_failed" => "refused",
        _ => "cut_off",
    }
}

/// Whether a reply with this stop reason belongs in the history.
pub fn keeps_reply(stop_reason: &str) -> bool {
    !matches!(stop_reason, "refusal" | "schema_enforcement_failed")
}

/// The tools that a history has withdrawn, in no order. Claude may still call one, and it must not run.
#[inline(never)]
pub fn withdrawn_tools<'s>(history: impl Into<Input<'s>>) -> Result<Vec<String>, Error> {
    let source = Source::read(history.into(), None)?;
    let mut withdrawn = FxHashSet::default();
    if source.document.keys.has(Key::Tool) {
        for change in routine::view(&source.document, &source, &Options::default()).tool_changes() {
            let Some(tool) = change.get(Key::Tool).filter(|tool| !tool.text(Key::Type).starts_with("mcp_"))
            else {
                continue;
            };
            let name = tool.get(Key::Definition).unwrap_or(tool).text(Key::Name).into_owned();
            if change.text(Key::Type) == "tool_removal" {
                withdrawn.insert(name)
            } else {
                withdrawn.remove(&name)
            };
        }
    }
    Ok(withdrawn.into_iter().collect())
}

/// Removes from a list of fresh replies what cannot be sent back: empty text, cut thinking, and what a fallback withdrew.
#[inline(never)]
pub fn tidy_reply<'s>(replies: impl Into<Input<'s>>) -> Result<Output, Error> {
    let policy = Policy {
        only: &["before-fallback", "thinking-signature", "empty-text", "ends-on-thinking"],
        keeps_thinking: true,
        ..Policy::FULL
    };
    Ok(repair_with(replies.into(), &Options::default(), policy)?.output)
}
