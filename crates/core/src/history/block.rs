use std::borrow::Cow;

use super::{is_code_caller, text_block};
use crate::{
    json::{Json, Key, New, NodeId, Shape, Word},
    wording::{clip, code},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Text,
    Thinking,
    Call,
    Result,
    ServerCall,
    ServerResult,
    Image,
    Document,
    Fallback,
    Compaction,
    ToolChange,
    /// Not an object, or an object without a type.
    Untyped,
    Other,
}

impl Kind {
    pub fn of(block: Json) -> Self {
        Block::read(block, [0; 3]).kind
    }

    fn named(name: &str) -> Self {
        match name {
            "tool_use" => Self::Call,
            "tool_result" => Self::Result,
            "text" => Self::Text,
            "thinking" | "redacted_thinking" => Self::Thinking,
            "server_tool_use" | "mcp_tool_use" => Self::ServerCall,
            "image" => Self::Image,
            "document" => Self::Document,
            "fallback" => Self::Fallback,
            "compaction" => Self::Compaction,
            "tool_addition" | "tool_removal" => Self::ToolChange,
            _ if name.ends_with("_tool_result") => Self::ServerResult,
            _ => Self::Other,
        }
    }
}

/// How a call or result is paired. Numbers index `History::blocks`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Link {
    None,
    /// A call and its first result, wherever each is.
    Pair(usize),
    /// A further result after one that was still running.
    FollowUp(usize),
    /// A further result after a final one.
    Repeat(usize),
    /// Rightly alone: still running, withdrawn by a fallback, or paired in a stored thread.
    Exempt,
}

/// A content block. A message's string content, an OpenAI tool call and a `tool` message count as one too.
pub(crate) struct Block<'a> {
    pub json: Json<'a>,
    pub kind: Kind,
    pub id: Cow<'a, str>,
    pub index: usize,
    pub message: usize,
    pub turn: usize,
    pub link: Link,
    /// For a call, the previous call with the same id.
    pub repeats: Option<usize>,
    /// It has a `type`, and a result's id is under `tool_use_id`.
    pub is_well_keyed: bool,
    pub has_string_id: bool,
    /// It is a `tool` message, or an entry of `tool_calls`.
    pub is_foreign: bool,
    /// The node of `text`, `input` or `content`, whichever the kind has; 0 for none.
    body: NodeId,
}

impl<'a> Block<'a> {
    /// Reads an item of `content`, in one pass over its members.
    #[inline]
    pub(super) fn read(json: Json<'a>, place: [usize; 3]) -> Self {
        let (mut name, mut id, mut answered) = (None, None, None);
        let (mut text, mut input, mut content) = (None, None, None);
        for member in json.children() {
            match member.key() {
                Key::Type => name = Some(member),
                Key::Id => id = Some(member),
                Key::ToolUseId => answered = Some(member),
                Key::Text => text = Some(member),
                Key::Input => input = Some(member),
                Key::Content => content = Some(member),
                _ => {}
            }
        }
        let named = name.and_then(|name| match name.word() {
            Word::ToolUse => Some(Kind::Call),
            Word::ToolResult => Some(Kind::Result),
            Word::Text => Some(Kind::Text),
            _ => name.string().map(|name| Kind::named(&name)),
        });
        // A result without its type still pairs, so that the missing type is the only fault.
        let kind = named.unwrap_or(if answered.is_some() { Kind::Result } else { Kind::Untyped });
        let (id, body) = match kind {
            Kind::Text => (None, text),
            Kind::Call | Kind::ServerCall => (id, input),
            Kind::Result => (answered.or_else(|| json.get(Key::ToolCallId)).or(id), content),
            Kind::ServerResult => (answered, content),
            _ => (None, content),
        };
        Self {
            is_foreign: false,
            is_well_keyed: named.is_some() && (kind != Kind::Result || answered.is_some() || id.is_none()),
            ..Self::new(json, kind, id, body, place)
        }
    }

    /// Something that is not an item of `content`, but counts as a block.
    #[inline]
    pub(super) fn new(
        json: Json<'a>,
        kind: Kind,
        id: Option<Json<'a>>,
        body: Option<Json>,
        [index, message, turn]: [usize; 3],
    ) -> Self {
        let has_string_id = id.is_some_and(|id| id.is(Shape::String));
        let id = id
            .filter(|id| !id.is(Shape::Null))
            .map(|id| id.string().unwrap_or_else(|| id.json()))
            .unwrap_or_default();
        let body = body.filter(|body| !body.is(Shape::Null)).map_or(0, |body| body.id);
        Self {
            json,
            kind,
            id,
            index,
            message,
            turn,
            link: Link::None,
            repeats: None,
            is_well_keyed: true,
            is_foreign: matches!(kind, Kind::Call | Kind::Result),
            has_string_id,
            body,
        }
    }

    /// A text's text, a call's input or a result's content.
    pub fn content(&self) -> Option<Json<'a>> {
        (self.body != 0).then(|| self.json.document.at(self.body))
    }

    pub fn name(&self) -> Cow<'a, str> {
        self.json.get(Key::Function).filter(|_| self.is_foreign).unwrap_or(self.json).text(Key::Name)
    }

    pub fn type_name(&self) -> Cow<'a, str> {
        if self.json.is(Shape::String) { "text".into() } else { self.json.text(Key::Type) }
    }

    /// A call as sentences name it.
    pub fn label(&self) -> String {
        format!("{} ({})", clip(&self.name()), code(&self.id))
    }

    pub fn text(&self) -> Option<Json<'a>> {
        self.content().filter(|_| self.kind == Kind::Text)
    }

    pub fn is_error(&self) -> bool {
        self.json.is_true(Key::IsError) || self.json.text(Key::Status) == "failed"
    }

    pub fn is_running(&self) -> bool {
        self.json.text(Key::Status) == "running"
    }

    /// Whether code that Claude runs made this call.
    pub fn is_programmatic(&self) -> bool {
        self.json.get(Key::Caller).is_some_and(|caller| is_code_caller(&caller.text(Key::Type)))
    }

    /// The block, fit to stand in a list of blocks.
    pub fn kept(&self) -> New {
        if self.json.is(Shape::String) { text_block(self.json) } else { self.json.into() }
    }
}
