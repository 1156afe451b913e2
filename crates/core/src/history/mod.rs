//! The one view of a history that every rule reads: messages, blocks, turns and pairs.

mod block;
mod pairing;
mod request;
mod rewrite;

use std::ops::Range;

use rustc_hash::FxHashSet;

pub(crate) use block::{Block, Kind, Link};
pub(crate) use request::is_code_caller;
pub(crate) use rewrite::{Rewrite, kept_members, message, text_block};

use crate::{
    Endpoint, Options,
    input::Source,
    json::{Document, Json, Key, NodeId, Shape},
    models::Model,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    User,
    Assistant,
    System,
}

impl Role {
    pub fn name(self) -> &'static str {
        match self {
            Self::User => "user",
            Self::Assistant => "assistant",
            Self::System => "system",
        }
    }
}

pub(crate) struct Message<'a> {
    pub json: Json<'a>,
    /// The nearest of the API's roles: `tool` counts as user, `developer` as system.
    pub role: Role,
    pub has_foreign_role: bool,
    pub content: Option<Json<'a>>,
    pub blocks: Range<usize>,
    pub turn: usize,
}

impl Message<'_> {
    /// A system message that changes settings needs no content.
    pub fn is_directive(&self) -> bool {
        self.role == Role::System
            && self.json.get(Key::OutputConfig).is_some_and(|config| config.node().size > 1)
    }
}

/// Consecutive messages of one role, merged as the API merges them. System messages do not divide turns.
pub(crate) struct Turn {
    pub role: Role,
    pub messages: Range<usize>,
    pub blocks: Range<usize>,
    /// This turn's part of `History::calls`.
    pub calls: Range<usize>,
    /// This turn's part of `History::results`.
    pub results: Range<usize>,
}

/// Whole exchanges that a view leaves out.
#[derive(Default)]
pub(crate) struct Hidden<'a> {
    /// In order.
    pub nodes: Vec<Range<NodeId>>,
    /// The ids of their calls.
    pub ids: FxHashSet<&'a [u8]>,
    /// The number of calls in each.
    pub widths: Vec<usize>,
}

pub(crate) struct History<'a> {
    pub hidden: Hidden<'a>,
    pub document: &'a Document<'a>,
    /// The whole request, when the input is one.
    pub request: Option<Json<'a>>,
    pub list: Json<'a>,
    pub messages: Vec<Message<'a>>,
    pub blocks: Vec<Block<'a>>,
    pub turns: Vec<Turn>,
    calls: Vec<usize>,
    results: Vec<usize>,
    /// A bit for each `Kind` that occurs, so that most rules need not look.
    kinds: u32,
    /// Whether any result lacks a call.
    pub has_orphans: bool,
    pub model: Option<Model>,
    pub is_openai: bool,
    pub is_strict: bool,
    pub is_open: bool,
    pub only_counts: bool,
}

impl<'a> History<'a> {
    /// Views `document`, which is the source's own or an edit of it.
    pub fn new(document: &'a Document<'a>, source: &Source, options: &Options) -> Self {
        Self::without(Hidden::default(), document, source, options)
    }

    pub fn without(
        hidden: Hidden<'a>,
        document: &'a Document<'a>,
        source: &Source,
        options: &Options,
    ) -> Self {
        let list = document.messages();
        let mut shown = Vec::new();
        let mut from = list.id + 1;
        for nodes in hidden.nodes.iter().chain([&(list.end()..list.end())]) {
            shown.extend(document.siblings(from..nodes.start));
            from = nodes.end;
        }
        let root = document.root();
        let request = root.is(Shape::Object).then_some(root);
        let named = root.get(Key::Model).and_then(Json::string);
        let mut history = Self {
            document,
            request,
            list,
            hidden,
            messages: Vec::with_capacity(shown.len()),
            blocks: Vec::with_capacity(3 * shown.len()),
            turns: Vec::new(),
            calls: Vec::new(),
            results: Vec::new(),
            kinds: 0,
            has_orphans: false,
            model: named
                .as_deref()
                .and_then(Model::find)
                .or_else(|| Model::find(options.model.as_deref()?))
                .or(source.model),
            is_openai: source.is_openai,
            is_strict: options.endpoint == Some(Endpoint::Strict),
            only_counts: source.only_counts,
            is_open: options.open.unwrap_or(source.is_transcript()),
        };
        shown.into_iter().for_each(|message| history.add_message(message));
        history.is_open |= history.resumes();
        pairing::pair(&mut history);
        history
    }

    fn add_message(&mut self, json: Json<'a>) {
        let name = json.text(Key::Role);
        let (role, has_foreign_role) = match &*name {
            "user" => (Role::User, false),
            "assistant" => (Role::Assistant, false),
            "system" => (Role::System, false),
            other => match &*other.trim().trim_end_matches('.').to_ascii_lowercase() {
                "system" | "developer" => (Role::System, true),
                "assistant" | "ai" | "model" => (Role::Assistant, true),
                _ => (Role::User, true),
            },
        };
        let (index, first_block) = (self.messages.len(), self.blocks.len());
        if self.turns.last().is_none_or(|turn| role != Role::System && turn.role != role) {
            let empty = |at| at..at;
            let (calls, results) = (empty(self.calls.len()), empty(self.results.len()));
            self.turns.push(Turn {
                role,
                messages: empty(index),
                blocks: empty(first_block),
                calls,
                results,
            });
        }

        let content = json.get(Key::Content);
        match content {
            _ if has_foreign_role && name == "tool" && json.member(Key::ToolCallId).is_some() => self
                .add_block(Block::new(
                    json,
                    Kind::Result,
                    json.get(Key::ToolCallId),
                    content,
                    self.next_place(),
                )),
            Some(text) if text.is(Shape::String) => {
                self.add_block(Block::new(text, Kind::Text, None, content, self.next_place()))
            }
            Some(list) => {
                list.items().for_each(|block| self.add_block(Block::read(block, self.next_place())))
            }
            None => {}
        }
        for call in json.list(Key::ToolCalls) {
            self.add_block(Block::new(call, Kind::Call, call.get(Key::Id), None, self.next_place()));
        }

        let turn = self.turns.len() - 1;
        self.messages.push(Message {
            json,
            role,
            has_foreign_role,
            content,
            blocks: first_block..self.blocks.len(),
            turn,
        });
        let turn = &mut self.turns[turn];
        if role == turn.role {
            (turn.messages.end, turn.blocks.end) = (index + 1, self.blocks.len());
        }
        (turn.calls.end, turn.results.end) = (self.calls.len(), self.results.len());
    }

    fn next_place(&self) -> [usize; 3] {
        [self.blocks.len(), self.messages.len(), self.turns.len() - 1]
    }

    #[inline]
    fn add_block(&mut self, block: Block<'a>) {
        match block.kind {
            Kind::Call => self.calls.push(block.index),
            Kind::Result => self.results.push(block.index),
            _ => {}
        }
        self.kinds |= 1 << block.kind as u32;
        self.blocks.push(block);
    }

    pub fn has(&self, kind: Kind) -> bool {
        self.kinds & 1 << kind as u32 != 0
    }

    /// Whether any object in the outline has this key.
    pub fn uses(&self, key: Key) -> bool {
        self.document.keys.has(key)
    }

    pub fn of_kind(&self, kind: Kind) -> impl DoubleEndedIterator<Item = &Block<'a>> {
        self.blocks[..if self.has(kind) { self.blocks.len() } else { 0 }]
            .iter()
            .filter(move |block| block.kind == kind)
    }

    pub fn calls(&self) -> impl DoubleEndedIterator<Item = &Block<'a>> {
        self.pick(&self.calls)
    }

    pub fn results(&self) -> impl DoubleEndedIterator<Item = &Block<'a>> {
        self.pick(&self.results)
    }

    pub fn calls_in(&self, turn: &Turn) -> impl DoubleEndedIterator<Item = &Block<'a>> + Clone {
        self.pick(&self.calls[turn.calls.clone()])
    }

    pub fn results_in(&self, turn: &Turn) -> impl DoubleEndedIterator<Item = &Block<'a>> + Clone {
        self.pick(&self.results[turn.results.clone()])
    }

    /// The results that answer the turn before, as opposed to strays and async follow-ups.
    pub fn answers_in(&self, turn: &Turn) -> impl DoubleEndedIterator<Item = &Block<'a>> + Clone {
        self.results_in(turn).filter(|result| self.is_answer_in_place(result))
    }

    fn pick<'h>(&'h self, indexes: &'h [usize]) -> impl DoubleEndedIterator<Item = &'h Block<'a>> + Clone {
        indexes.iter().map(|&index| &self.blocks[index])
    }

    /// A turn's own blocks, without those of system messages inside it.
    pub fn blocks_in(&self, turn: &Turn) -> impl DoubleEndedIterator<Item = &Block<'a>> + Clone {
        let role = turn.role;
        self.blocks[turn.blocks.clone()].iter().filter(move |block| self.role(block) == role)
    }

    pub fn blocks_of(&self, message: &Message) -> &[Block<'a>] {
        &self.blocks[message.blocks.clone()]
    }

    pub fn role(&self, block: &Block) -> Role {
        self.messages[block.message].role
    }

    /// The other end of a pair. Every result of a call leads to the call; a call leads to its first result.
    pub fn partner(&self, block: &Block) -> Option<&Block<'a>> {
        match block.link {
            Link::Pair(index) => Some(&self.blocks[index]),
            Link::FollowUp(first) | Link::Repeat(first) => self.partner(&self.blocks[first]),
            Link::None | Link::Exempt => None,
        }
    }

    pub fn is_answer_in_place(&self, result: &Block) -> bool {
        let follows_call = match result.link {
            Link::Pair(call) => {
                self.blocks[call].turn + 1 == result.turn && self.blocks[call].kind == Kind::Call
            }
            link => link == Link::Exempt,
        };
        follows_call && self.role(result) == Role::User
    }

    /// The number of calls in each assistant turn that is shown.
    pub fn widths(&self) -> impl Iterator<Item = usize> {
        self.turns.iter().filter(|turn| turn.role == Role::Assistant).map(|turn| turn.calls.len())
    }

    /// The index of the last user block that is not a result, or 0.
    pub fn last_said(&self) -> usize {
        self.blocks
            .iter()
            .rfind(|block| self.role(block) == Role::User && block.kind != Kind::Result)
            .map_or(0, |block| block.index)
    }

    /// Each call whose id was used before, after the call that used it.
    pub fn repeated_ids(&self) -> impl Iterator<Item = (&Block<'a>, &Block<'a>)> {
        self.calls()
            .chain(self.of_kind(Kind::ServerCall))
            .filter_map(|call| Some((&self.blocks[call.repeats?], call)))
    }

    /// The blocks inside each result.
    pub fn nested_blocks(&self) -> impl Iterator<Item = Json<'a>> {
        self.results().filter_map(Block::content).flat_map(Json::items)
    }
}
