//! What the rest of a request says about its history.

use super::{Block, History, Kind, Role};
use crate::json::{Json, Key};

/// Whether a caller's `type` is code that Claude runs.
pub(crate) fn is_code_caller(name: &str) -> bool {
    name.starts_with("code_execution")
}

impl<'a> History<'a> {
    /// A member of the request.
    pub fn field(&self, key: Key) -> Option<Json<'a>> {
        self.request?.get(key)
    }

    pub fn tools(&self) -> impl Iterator<Item = Json<'a>> + Clone {
        self.document.root().list(Key::Tools)
    }

    /// Each `tool_addition` and `tool_removal`, in order. A compaction carries those that it replaces.
    pub fn tool_changes(&self) -> Vec<Json<'a>> {
        let mut changes = Vec::new();
        for block in &self.blocks {
            match block.kind {
                Kind::ToolChange => changes.push(block.json),
                Kind::Compaction => changes.extend(block.json.list(Key::ToolChanges)),
                _ => {}
            }
        }
        changes
    }

    /// The tools of the request, and those that the history adds.
    pub fn defined_tools(&self) -> Vec<Json<'a>> {
        let added =
            self.tool_changes().into_iter().filter_map(|change| change.get(Key::Tool)?.get(Key::Definition));
        self.tools().chain(added).collect()
    }

    /// The summary that stands for all before it. A compaction without content failed, and counts for nothing.
    pub fn last_compaction(&self) -> Option<&Block<'a>> {
        self.of_kind(Kind::Compaction).rfind(|block| block.content().is_some())
    }

    /// Whether an edit invalidates the thinking after it. An unknown model is assumed to bind.
    pub fn binds_thinking(&self) -> bool {
        let binding = self.field(Key::Thinking).and_then(|thinking| thinking.get(Key::BlockBinding));
        self.model.is_none_or(|model| model.binds_thinking)
            && binding.is_none_or(|binding| binding.text(Key::PrefixMismatchBehavior) != "drop_block")
    }

    /// Whether the request holds only the newest turn of a thread that the server stores.
    pub fn continues_thread(&self) -> bool {
        self.field(Key::Thread).is_some_and(|thread| thread.text(Key::Type) == "continue")
    }

    /// Whether a token continues the last reply, which must then stand as it came.
    pub fn resumes(&self) -> bool {
        self.field(Key::Resumption).is_some_and(|resumption| resumption.get(Key::Token).is_some())
            && self.turns.last().is_some_and(|turn| turn.role == Role::Assistant)
    }

    /// Whether a value is, or is in, a block of the last turn.
    pub fn is_in_last_turn(&self, value: Json) -> bool {
        let blocks = self.turns.last().map_or(&[][..], |turn| &self.blocks[turn.blocks.clone()]);
        blocks
            .get(blocks.partition_point(|block| block.json.end() <= value.id))
            .is_some_and(|block| block.json.id <= value.id)
    }
}
