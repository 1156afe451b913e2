//! Strict JSON text to an outline, in one pass. Payloads are validated and leave no nodes.

use std::{borrow::Cow, ops::Range, rc::Rc};

use super::{
    Document, Fault, Json, Key, KeySet, Node, Shape, SyntaxError, Text, Word, flag,
    labels::{LEAST_TEXT, LONGEST_LABEL, Labels},
    skip::skip,
    string, unquote,
};
use crate::limits::{MAX_DEPTH, MAX_VALUES};

/// How much of a value gets nodes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Detail {
    /// All but the insides of payloads.
    Known,
    Full,
}

impl<'s> Document<'s> {
    /// Scans a text that is one value.
    pub fn parse(text: impl Into<Cow<'s, str>>) -> Result<Self, SyntaxError> {
        let document = Self::parse_at(&Rc::new(text.into()), 0, Detail::Known)?;
        let rest = document.source[document.root().span().end..].trim_start_matches([' ', '\t', '\r', '\n']);
        if !rest.is_empty() {
            return Err((document.source.len() - rest.len(), Fault::Expected("the end of the text")));
        }
        Ok(document)
    }

    /// Scans the value that starts at the byte `start`, whatever follows it.
    pub fn parse_at(source: &Text<'s>, start: usize, detail: Detail) -> Result<Self, SyntaxError> {
        // Only the value that opens a text is likely to fill it.
        let likely_length = if start == 0 { source.len() } else { 0 };
        let mut nodes = Vec::with_capacity(likely_length / 96 + 32);
        let mut keys = KeySet::of(&[]);
        let labels = (likely_length >= LEAST_TEXT).then(Labels::default);
        let mut scanner = Scanner { detail, labels, ..Scanner::new(source, &mut nodes, &mut keys) };
        scanner.value(start, Key::Item, 0).ok_or(scanner.error)?;
        let labels = scanner.labels.map(Rc::new);
        Ok(Self { labels, ..Self::of_nodes(source, nodes, keys) })
    }

    pub fn of_nodes(source: &Text<'s>, nodes: Vec<Node>, keys: KeySet) -> Self {
        Self {
            source: source.clone(),
            fresh: String::new(),
            nodes,
            keys,
            labels: None,
            host: None,
            original: None,
            handles: Rc::default(),
        }
    }

    /// Adds another value of the same text, to follow those that are here, as in JSON Lines.
    pub fn append(&mut self, value: Json) {
        for node in value.nodes() {
            self.keys.insert(node.key);
            self.nodes.push(Node {
                origin: self.nodes.len() as u32,
                flags: node.flags & !flag::COPIED,
                ..*node
            });
        }
    }

    /// Appends the nodes of `json`, which an edit supplies.
    pub(super) fn push_fresh(&mut self, json: &str, key: Key, origin: u32) {
        let (at, first) = (self.fresh.len(), self.nodes.len());
        self.fresh.push_str(json);
        if Scanner::new(&self.fresh, &mut self.nodes, &mut self.keys).value(at, key, 0).is_none() {
            // Only a limit can fail here. The text is kept, as a string.
            self.nodes.truncate(first);
            let start = self.fresh.len() as u32;
            self.fresh.push_str(&string::quote(json));
            let end = self.fresh.len() as u32;
            self.nodes.push(Node {
                shape: Shape::String,
                flags: flag::ESCAPED,
                key,
                word: Word::Other,
                size: 1,
                start,
                end,
                origin,
            });
        }
        self.fresh.push(' ');
        for node in &mut self.nodes[first..] {
            node.flags |= flag::FRESH;
            node.origin = origin;
        }
    }
}

#[cold]
fn escaped_word(literal: &str) -> Word {
    Word::spelled(unquote(literal).as_bytes())
}

pub(crate) fn is_object(text: &str) -> bool {
    Document::parse(text).is_ok_and(|document| document.root().is(Shape::Object))
}

/// Where the value ends that starts at `start`.
pub(crate) fn value_end(text: &str, start: usize) -> Option<usize> {
    Scanner::new(text, &mut Vec::new(), &mut KeySet::of(&[])).payload(start, 0)
}

/// Each step takes an offset and gives the next, which keeps it in a register. `None` means `error`.
struct Scanner<'a> {
    text: &'a str,
    nodes: &'a mut Vec<Node>,
    keys: &'a mut KeySet,
    labels: Option<Labels>,
    detail: Detail,
    /// What the innermost container inherits from its members so far.
    inherited: u8,
    error: SyntaxError,
}

impl<'a> Scanner<'a> {
    fn new(text: &'a str, nodes: &'a mut Vec<Node>, keys: &'a mut KeySet) -> Self {
        Self { text, nodes, keys, labels: None, detail: Detail::Known, inherited: 0, error: (0, Fault::End) }
    }

    /// Moves to the next byte that is not whitespace.
    #[inline(always)]
    fn peek(&self, at: &mut usize) -> Option<u8> {
        loop {
            match *self.text.as_bytes().get(*at)? {
                byte if byte > b' ' || !matches!(byte, b' ' | b'\n' | b'\r' | b'\t') => return Some(byte),
                _ => *at += 1,
            }
        }
    }

    #[cold]
    fn fail<T>(&mut self, at: usize, fault: Fault) -> Option<T> {
        self.error = (at, if at < self.text.len() { fault } else { Fault::End });
        None
    }

    #[inline(always)]
    fn push(&mut self, shape: Shape, flags: u8, key: Key, word: Word, span: Range<usize>) {
        let (start, end, origin) = (span.start as u32, span.end as u32, self.nodes.len() as u32);
        self.nodes.push(Node { shape, flags, key, word, size: 1, start, end, origin });
    }

    /// Adds the nodes of the next value.
    #[inline(always)]
    fn value(&mut self, mut at: usize, key: Key, depth: usize) -> Option<usize> {
        let (first, index) = (self.peek(&mut at), self.nodes.len());
        if index >= MAX_VALUES {
            return self.fail(at, Fault::TooManyValues);
        }
        self.keys.insert(key);
        match first {
            Some(b'"') => {
                let (end, mut flags) = self.string(at)?;
                let spelling = &self.text.as_bytes()[at + 1..end - 1];
                let word = match key.is_tag() {
                    true if flags == 0 => Word::spelled(spelling),
                    true => escaped_word(&self.text[at..end]),
                    false => Word::Other,
                };
                if self.labels.is_some() && flags == 0 && word == Word::Other && key.is_label() {
                    flags |= self.copy_label(at + 1..end - 1);
                }
                if matches!(spelling, [b'!'..=b'[' | b']'..=b'~', ..]) {
                    flags |= flag::STARTS_VISIBLY;
                }
                self.push(Shape::String, flags, key, word, at..end);
                Some(end)
            }
            Some(open @ (b'{' | b'[')) => {
                self.push(
                    if open == b'{' { Shape::Object } else { Shape::Array },
                    0,
                    key,
                    Word::Other,
                    at..at,
                );
                let outer = std::mem::take(&mut self.inherited);
                let end = match key.is_payload() && self.detail == Detail::Known {
                    true => self.container::<false>(at, depth)?,
                    false => self.container::<true>(at, depth)?,
                };
                let size = (self.nodes.len() - index) as u32;
                let node = &mut self.nodes[index];
                (node.flags, node.size, node.end) = (self.inherited & flag::LONE_SURROGATE, size, end as u32);
                self.inherited |= outer;
                Some(end)
            }
            _ => {
                let (end, shape) = self.scalar(at)?;
                self.push(shape, 0, key, Word::Other, at..end);
                Some(end)
            }
        }
    }

    #[inline(always)]
    fn payload(&mut self, mut at: usize, depth: usize) -> Option<usize> {
        match self.peek(&mut at) {
            Some(b'"') => Some(self.string(at)?.0),
            Some(b'{' | b'[') => self.container::<false>(at, depth),
            _ => Some(self.scalar(at)?.0),
        }
    }

    #[inline(always)]
    fn string(&mut self, at: usize) -> Option<(usize, u8)> {
        let (end, flags) = skip(self.text.as_bytes(), at).map_err(|error| self.error = error).ok()?;
        self.inherited |= flags;
        Some((end, flags))
    }

    /// Gives the flag for the node that is pushed next.
    #[inline(never)]
    fn copy_label(&mut self, inside: Range<usize>) -> u8 {
        let Some(labels) = self.labels.as_mut().filter(|_| inside.len() <= LONGEST_LABEL) else { return 0 };
        labels.add(self.nodes.len() as u32, &self.text[inside]);
        flag::COPIED
    }

    fn container<const OUTLINED: bool>(&mut self, mut at: usize, depth: usize) -> Option<usize> {
        if depth >= MAX_DEPTH {
            return self.fail(at, Fault::TooDeep);
        }
        let close = if self.text.as_bytes()[at] == b'{' { b'}' } else { b']' };
        at += 1;
        if self.peek(&mut at) == Some(close) {
            return Some(at + 1);
        }
        loop {
            let mut key = Key::Item;
            if close == b'}' {
                (at, key) = self.name::<OUTLINED>(at)?;
            }
            at = if OUTLINED { self.value(at, key, depth + 1)? } else { self.payload(at, depth + 1)? };
            match self.peek(&mut at) {
                Some(b',') => at += 1,
                Some(byte) if byte == close => return Some(at + 1),
                _ => {
                    return self
                        .fail(at, Fault::Expected(if close == b'}' { "`,` or `}`" } else { "`,` or `]`" }));
                }
            }
        }
    }

    /// Reads a member's name and its colon.
    #[inline(always)]
    fn name<const OUTLINED: bool>(&mut self, mut at: usize) -> Option<(usize, Key)> {
        if self.peek(&mut at) != Some(b'"') {
            return self.fail(at, Fault::Expected("a key in double quotes"));
        }
        if OUTLINED && let Some((key, length)) = Key::spelled_at(&self.text.as_bytes()[at..]) {
            return Some((at + length, key));
        }
        let (mut end, flags) = self.string(at)?;
        let key = if OUTLINED { self.key(at..end, flags) } else { Key::OtherValue };
        if self.peek(&mut end) != Some(b':') {
            return self.fail(end, Fault::Expected("`:`"));
        }
        Some((end + 1, key))
    }

    /// The key with this literal. The name of one that is not listed gets a node.
    #[inline(never)]
    fn key(&mut self, literal: Range<usize>, flags: u8) -> Key {
        let key = match flags {
            0 => Key::named(&self.text.as_bytes()[literal.start + 1..literal.end - 1]),
            _ => Key::named(unquote(&self.text[literal.clone()]).as_bytes()),
        };
        key.unwrap_or_else(|| {
            self.push(Shape::String, flags, Key::OtherName, Word::Other, literal);
            Key::OtherValue
        })
    }

    fn scalar(&mut self, mut at: usize) -> Option<(usize, Shape)> {
        match &self.text.as_bytes()[at..] {
            [b'n', b'u', b'l', b'l', ..] => return Some((at + 4, Shape::Null)),
            [b't', b'r', b'u', b'e', ..] => return Some((at + 4, Shape::True)),
            [b'f', b'a', b'l', b's', b'e', ..] => return Some((at + 5, Shape::False)),
            _ => {}
        }
        self.eat(&mut at, *b"--");
        if !self.eat(&mut at, *b"00") {
            at = self.digits(at, "a value")?;
        }
        if self.eat(&mut at, *b"..") {
            at = self.digits(at, "a digit")?;
        }
        if self.eat(&mut at, *b"eE") {
            self.eat(&mut at, *b"+-");
            at = self.digits(at, "a digit")?;
        }
        Some((at, Shape::Number))
    }

    #[inline(always)]
    fn eat(&self, at: &mut usize, [either, or]: [u8; 2]) -> bool {
        let found = self.text.as_bytes().get(*at).is_some_and(|&byte| byte == either || byte == or);
        *at += usize::from(found);
        found
    }

    fn digits(&mut self, at: usize, what: &'static str) -> Option<usize> {
        match self.text.as_bytes()[at..].iter().take_while(|byte| byte.is_ascii_digit()).count() {
            0 => self.fail(at, Fault::Expected(what)),
            count => Some(at + count),
        }
    }
}
