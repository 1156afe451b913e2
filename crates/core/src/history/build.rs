//! Gathers what a dialect's reader finds into a view.

use super::{
    block::{Block, Kind, Link, Message, Role, Turn},
    conventions::Conventions,
    pairing,
    view::History,
};
use crate::{
    input::message_list,
    json::{Document, Json, Shape},
    models::Model,
};

/// What is known about a history from outside it.
#[derive(Clone, Default)]
pub(crate) struct Setting {
    /// The model, for a history that names none.
    pub model: Option<String>,
    pub is_strict: bool,
    pub is_open: bool,
    pub only_counts: bool,
}

pub(crate) struct Builder<'a>(History<'a>);

impl<'a> Builder<'a> {
    /// `named` is the model that the request names, or `""`.
    pub fn new(
        document: &'a Document<'a>,
        conventions: &'static Conventions,
        named: &str,
        setting: &Setting,
    ) -> Self {
        let (root, list) = (document.root(), message_list(document));
        let given = setting.model.as_deref().unwrap_or_default();
        // A message has at least three nodes, and a block as many.
        let likely_blocks = list.node().size as usize / 5;
        Self(History {
            document,
            conventions,
            request: root.is(Shape::Object).then_some(root),
            list,
            messages: Vec::with_capacity(likely_blocks / 2),
            blocks: Vec::with_capacity(likely_blocks),
            turns: Vec::with_capacity(likely_blocks / 2),
            calls: Vec::new(),
            results: Vec::new(),
            kinds: 0,
            has_orphans: false,
            model_name: if named.is_empty() { given.into() } else { named.into() },
            model: Model::find(named).or_else(|| Model::find(given)),
            is_strict: setting.is_strict,
            is_open: setting.is_open,
            only_counts: setting.only_counts,
            binds_thinking: false,
            is_resuming: false,
        })
    }

    pub fn list(&self) -> Json<'a> {
        self.0.list
    }

    /// Starts a message, whose blocks are added next.
    #[inline(always)]
    pub fn add_message(&mut self, mut message: Message<'a>) {
        self.end_message();
        let history = &mut self.0;
        let continues_turn = match history.turns.last() {
            None => false,
            Some(turn) if history.conventions.merges_turns => {
                message.role == turn.role || message.role == Role::System
            }
            Some(turn) => message.role == turn.role && message.role != Role::Assistant,
        };
        let empty = |at| at..at;
        if !continues_turn {
            history.turns.push(Turn {
                role: message.role,
                messages: empty(history.messages.len()),
                blocks: empty(history.blocks.len()),
                calls: empty(history.calls.len()),
                results: empty(history.results.len()),
            });
        }
        message.blocks = empty(history.blocks.len());
        message.turn = history.turns.len() - 1;
        history.messages.push(message);
    }

    #[inline(always)]
    pub fn add_block(&mut self, mut block: Block<'a>) {
        let history = &mut self.0;
        block.index = history.blocks.len();
        block.message = history.messages.len() - 1;
        block.turn = history.turns.len() - 1;
        match block.kind {
            Kind::Call => history.calls.push(block.index),
            Kind::Result => history.results.push(block.index),
            _ => {}
        }
        history.kinds |= 1 << block.kind as u32;
        history.blocks.push(block);
    }

    /// Adds content that is a string, or a list of blocks that `read` knows.
    #[inline(always)]
    pub fn add_content(&mut self, content: Option<Json<'a>>, read: impl Fn(Json<'a>) -> Block<'a>) {
        let Some(content) = content else { return };
        if content.is(Shape::String) {
            self.add_block(Block::new(content, Kind::Text, Some(content)));
        }
        for item in content.items() {
            self.add_block(read(item));
        }
    }

    #[inline(always)]
    fn end_message(&mut self) {
        let history = &mut self.0;
        let count = history.messages.len();
        let (Some(message), Some(turn)) = (history.messages.last_mut(), history.turns.last_mut()) else {
            return;
        };
        message.blocks.end = history.blocks.len();
        turn.calls.end = history.calls.len();
        turn.results.end = history.results.len();
        if message.role == turn.role {
            turn.messages.end = count;
            turn.blocks.end = history.blocks.len();
        }
    }

    pub fn finish(mut self) -> History<'a> {
        self.end_message();
        pairing::pair(&mut self.0);
        if self.0.is_open {
            self.0.exempt_last_calls();
        }
        self.0
    }
}

impl History<'_> {
    /// Notes that these blocks need no partner.
    pub fn exempt(&mut self, blocks: Vec<usize>) {
        for index in blocks {
            if self.blocks[index].link == Link::None {
                self.blocks[index].link = Link::Exempt;
            }
        }
    }

    /// Takes the last calls to be running, unless more than results has come since.
    pub fn exempt_last_calls(&mut self) {
        let Some(last) = self.calls().next_back() else { return };
        let turn = &self.turns[last.turn];
        if self.blocks[turn.blocks.end.max(last.index)..].iter().all(|block| block.kind == Kind::Result) {
            self.exempt(self.calls_in(turn).map(|call| call.index).collect());
        }
    }
}
