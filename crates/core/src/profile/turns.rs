//! The replies of a history that have calls.

use std::borrow::Cow;

use super::{
    known::Declaration,
    timestamp,
    tools::{Knowledge, Tools, Use},
};
use crate::{
    history::{Block, History, Kind, Role},
    input::Source,
    json::{Json, Key},
    names::Names,
    schedule::access::Access,
};

pub(super) struct ToolTurn<'h> {
    /// At least one.
    pub calls: Vec<MadeCall<'h>>,
    pub folder: Option<Cow<'h, str>>,
    /// What the user said since the tool turn before.
    pub said: Vec<&'h Block<'h>>,
    /// Only results lie between it and the tool turn before.
    pub follows_directly: bool,
}

pub(super) struct MadeCall<'h> {
    pub block: &'h Block<'h>,
    pub result: Option<Answer<'h>>,
    /// As JSON.
    pub input: Cow<'h, str>,
    pub toolset: Option<Cow<'h, str>>,
    pub knowledge: Option<Knowledge>,
    pub made_at: Option<i64>,
    pub answered_at: Option<i64>,
}

#[derive(Clone, Copy)]
pub(super) struct Answer<'h> {
    pub content: Option<Json<'h>>,
    pub is_error: bool,
    /// The index of its message.
    pub message: usize,
}

impl<'h> Answer<'h> {
    fn of(result: &Block<'h>) -> Self {
        Self { content: result.content(), is_error: result.is_error, message: result.message }
    }

    /// A UI message's call holds its own result.
    fn inside(call: &Block<'h>) -> Option<Self> {
        let state = call.json.text(Key::State);
        let (content, is_error) = (call.json.get(Key::Output), state != "output-available");
        state.starts_with("output-").then_some(Self { content, is_error, message: call.message })
    }

    /// Its first text, or else all of its content.
    pub fn text(self) -> Option<Json<'h>> {
        let content = self.content?;
        content.items().find_map(|item| item.get(Key::Text)).or(content.get(Key::Value)).or(self.content)
    }
}

impl MadeCall<'_> {
    pub fn access(&self) -> Option<&Access> {
        self.knowledge.as_ref().map(|knowledge| &knowledge.call.access)
    }

    pub fn declaration(&self) -> Option<&Declaration> {
        self.knowledge.as_ref()?.declaration.as_ref()
    }

    pub fn only_reads(&self) -> bool {
        self.access().is_some_and(|access| !access.may_write())
    }
}

/// Each tool once, in the order of its first call.
pub(super) fn tool_names<'h>(calls: impl Iterator<Item = &'h MadeCall<'h>>) -> Vec<Cow<'h, str>> {
    let mut listed = Names::default();
    calls.map(|call| call.block.name()).filter(|name| listed.add(name.clone())).collect()
}

pub(super) fn read<'h>(history: &'h History<'h>, source: &'h Source, tools: &Tools) -> Vec<ToolTurn<'h>> {
    let reader = Reader { history, source, tools, kinds: kinds(history) };
    // In a list of replies nothing stands between them, and yet each is a turn.
    let is_reply_list = history.turns.iter().all(|turn| turn.role != Role::User);
    let is_same_reply = |one: &Block, next: &Block| {
        let is_cut = next.kind == Kind::Step || is_reply_list && one.message != next.message;
        one.turn == next.turn && !is_cut
    };
    let (mut turns, mut said, mut follows_directly) = (Vec::new(), Vec::new(), false);
    for blocks in history.blocks.chunk_by(is_same_reply) {
        let calls: Vec<_> = blocks.iter().filter(|block| block.kind == Kind::Call).collect();
        if calls.is_empty() {
            let spoken = blocks.iter().filter(|block| block.is_said() && block.kind != Kind::Step);
            follows_directly &= spoken.clone().next().is_none();
            said.extend(spoken.filter(|block| history.role(block) == Role::User));
            continue;
        }
        let folder = reader.row(calls[0]).and_then(|row| row.get(Key::Cwd)?.string());
        let calls = calls.into_iter().map(|call| reader.call(call, folder.as_deref())).collect();
        turns.push(ToolTurn { calls, folder, said: std::mem::take(&mut said), follows_directly });
        follows_directly = true;
    }
    turns
}

/// The name and `type` of each tool that Anthropic defines.
fn kinds<'h>(history: &History<'h>) -> Vec<(Cow<'h, str>, Cow<'h, str>)> {
    let defined = history.request.into_iter().flat_map(|request| request.list(Key::Tools));
    let typed = defined.map(|tool| (tool.text(Key::Name), tool.text(Key::Type)));
    typed.filter(|(_, kind)| kind.ends_with(|last: char| last.is_ascii_digit())).collect()
}

struct Reader<'h, 'r> {
    history: &'h History<'h>,
    source: &'h Source<'h>,
    tools: &'r Tools<'r>,
    kinds: Vec<(Cow<'h, str>, Cow<'h, str>)>,
}

impl<'h> Reader<'h, '_> {
    fn call(&self, block: &'h Block<'h>, folder: Option<&str>) -> MadeCall<'h> {
        let name = block.name();
        // OpenAI's arguments are JSON in a string.
        let input =
            block.content().map_or("{}".into(), |input| input.string().unwrap_or_else(|| input.json()));
        let toolset = block.fields().get(Key::ToolsetName).and_then(Json::string);
        let kind = self.kinds.iter().find(|(tool, _)| *tool == name).map_or("", |(_, kind)| kind);
        let used = Use { name: &name, kind, toolset: toolset.as_deref(), input: &input, folder };
        let result = self.history.partner(block);
        MadeCall {
            knowledge: self.tools.look_up(&used),
            made_at: self.time(block),
            answered_at: result.and_then(|result| self.time(result)),
            block,
            result: result.map(Answer::of).or_else(|| Answer::inside(block)),
            input,
            toolset,
        }
    }

    fn row(&self, block: &Block) -> Option<Json<'h>> {
        self.source.transcript.as_ref()?.rows.of(block.json)
    }

    fn time(&self, block: &Block) -> Option<i64> {
        timestamp::milliseconds(&self.row(block)?.text(Key::Timestamp))
    }
}
