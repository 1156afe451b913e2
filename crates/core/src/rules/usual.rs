//! The usual shapes of messages and blocks: those that no rule objects to, wherever they rightly stand.

use super::{call_name, id_pattern::is_identifier};
use crate::json::{Json, Key, Shape, Word, flag};

const MESSAGE: u32 = bit(Key::Role) | bit(Key::Content);
const TEXT: u32 = bit(Key::Type) | bit(Key::Text);
const THINKING: u32 = bit(Key::Type) | bit(Key::Thinking) | bit(Key::Signature);
const CALL: u32 = bit(Key::Type) | bit(Key::Id) | bit(Key::Name) | bit(Key::Input);
const RESULT: u32 = bit(Key::Type) | bit(Key::ToolUseId) | bit(Key::Content);

const fn bit(key: Key) -> u32 {
    1 << key as u32
}

/// An object's members, read in one pass. Each counts only if `keys` has it.
#[derive(Clone, Copy)]
pub(super) struct Parts<'a> {
    /// Its `type` or `role`.
    pub word: Word,
    keys: u32,
    whole: Json<'a>,
    id: Json<'a>,
    name: Json<'a>,
    body: Json<'a>,
}

impl<'a> Parts<'a> {
    /// `None` if it has a member that some rule may care about.
    #[inline(always)]
    pub fn of(whole: Json<'a>) -> Option<Self> {
        let mut parts = Self { word: Word::Other, keys: 0, whole, id: whole, name: whole, body: whole };
        for member in whole.children() {
            match member.key() {
                Key::Type | Key::Role => parts.word = member.word(),
                Key::Id | Key::ToolUseId => parts.id = member,
                Key::Name => parts.name = member,
                Key::Content | Key::Text | Key::Input | Key::Signature => parts.body = member,
                Key::Thinking => {}
                _ if is_harmless(member) => continue,
                _ => return None,
            }
            parts.keys |= bit(member.key());
        }
        Some(parts).filter(|_| !whole.has_flag(flag::LONE_SURROGATE | flag::STALE))
    }

    /// The content of a message that has this role and something to say.
    #[inline(always)]
    pub fn content(self, role: Word) -> Option<Json<'a>> {
        let says_something =
            if self.body.is(Shape::Array) { !self.body.is_empty() } else { has_ink(self.body) };
        (self.is(role, MESSAGE) && says_something).then_some(self.body)
    }

    #[inline(always)]
    pub fn call_id(self) -> Option<&'a [u8]> {
        let is_sound =
            self.is(Word::ToolUse, CALL) && call_name::surely_fits(self.name) && self.body.is(Shape::Object);
        self.id.spelling().filter(|id| is_sound && is_identifier(id))
    }

    #[inline(always)]
    pub fn answered_id(self) -> Option<&'a [u8]> {
        let content = self.body;
        let is_text_only =
            content.is(Shape::String) || content.is(Shape::Array) && content.items().all(is_text);
        let is_empty_error = content.is_empty() && self.whole.is_true(Key::IsError);
        self.id.spelling().filter(|_| self.is(Word::ToolResult, RESULT) && is_text_only && !is_empty_error)
    }

    #[inline(always)]
    pub fn is_signed_thinking(self) -> bool {
        self.is(Word::Thinking, THINKING) && has_ink(self.body)
    }

    #[inline(always)]
    pub fn is_text(self) -> bool {
        self.is(Word::Text, TEXT) && has_ink(self.body)
    }

    #[inline(always)]
    fn is(self, word: Word, keys: u32) -> bool {
        self.word == word && self.keys == keys
    }
}

pub(super) fn is_text(block: Json) -> bool {
    Parts::of(block).is_some_and(Parts::is_text)
}

#[inline(always)]
fn has_ink(text: Json) -> bool {
    text.is(Shape::String) && !text.is_blank()
}

fn is_harmless(member: Json) -> bool {
    match member.key() {
        Key::IsError | Key::OtherName | Key::OtherValue => true,
        Key::Caller if member.is(Shape::Object) => {
            Parts::of(member).is_some_and(|caller| caller.is(Word::Direct, bit(Key::Type)))
        }
        Key::Caller | Key::Citations | Key::CacheControl | Key::ToolsetName => member.is(Shape::Null),
        _ => false,
    }
}
