//! Strict JSON text to an outline, in one pass. Payloads are validated and leave no nodes.

use std::{borrow::Cow, rc::Rc};

use super::{Document, Key, KeySet, Node, Shape, Word, flag, string, unquote};
use crate::limits::{MAX_DEPTH, MAX_VALUES};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    Expected(&'static str),
    Escape,
    Control,
    End,
    TooDeep,
    TooManyValues,
}

/// A byte offset and what is wrong there.
pub(crate) type SyntaxError = (usize, Fault);

impl<'s> Document<'s> {
    /// Scans one value.
    pub fn parse(text: impl Into<Cow<'s, str>>) -> Result<Self, SyntaxError> {
        let document = Self::parse_sequence(text.into(), 0)?;
        match document.nodes.get(document.nodes[0].size as usize) {
            Some(second) => Err((second.start as usize, Fault::Expected("the end of the text"))),
            None => Ok(document),
        }
    }

    /// Scans one or more values, as in JSON Lines, from the byte `start`. They follow one another in `nodes`.
    pub fn parse_sequence(text: Cow<'s, str>, start: usize) -> Result<Self, SyntaxError> {
        let mut nodes = Vec::with_capacity(text.len() / 96 + 16);
        let mut keys = KeySet::default();
        let mut scanner = Scanner { text: &text, at: start, nodes: &mut nodes, keys: &mut keys };
        loop {
            scanner.value(Key::Item, 0)?;
            if scanner.peek().is_none() {
                break;
            }
        }
        Ok(Self {
            source: Rc::new(text),
            fresh: String::new(),
            nodes,
            keys,
            host: None,
            original: None,
            handles: Rc::default(),
        })
    }

    /// Appends the nodes of `json`, which an edit supplies.
    pub(super) fn push_fresh(&mut self, json: &str, key: Key, origin: u32) {
        let (at, first) = (self.fresh.len(), self.nodes.len());
        self.fresh.push_str(json);
        let mut scanner = Scanner { text: &self.fresh, at, nodes: &mut self.nodes, keys: &mut self.keys };
        if scanner.value(key, 0).is_err() {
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

pub(crate) fn is_object(text: &str) -> bool {
    Document::parse(text).is_ok_and(|document| document.root().is(Shape::Object))
}

struct Scanner<'a> {
    text: &'a str,
    at: usize,
    nodes: &'a mut Vec<Node>,
    keys: &'a mut KeySet,
}

impl Scanner<'_> {
    /// The next byte that is not whitespace.
    #[inline(always)]
    fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.text.as_bytes().get(self.at)? {
                b' ' | b'\n' | b'\r' | b'\t' => self.at += 1,
                byte => return Some(byte),
            }
        }
    }

    #[cold]
    fn expected(&self, what: &'static str) -> SyntaxError {
        (self.at, if self.at < self.text.len() { Fault::Expected(what) } else { Fault::End })
    }

    /// Adds the node of the next value, and gives the flags that its parent inherits.
    #[inline(always)]
    fn value(&mut self, key: Key, depth: usize) -> Result<u8, SyntaxError> {
        let first = self.peek();
        let (index, start) = (self.nodes.len(), self.at as u32);
        if index >= MAX_VALUES {
            return Err((self.at, Fault::TooManyValues));
        }
        self.keys.insert(key);
        let mut node = Node {
            shape: Shape::Null,
            flags: 0,
            key,
            word: Word::Other,
            size: 1,
            start,
            end: 0,
            origin: index as u32,
        };
        if matches!(first, Some(b'{' | b'[')) && !key.is_payload() {
            self.nodes.push(node);
            (node.shape, node.flags) = self.container::<true>(depth)?;
            self.nodes[index] = Node { size: (self.nodes.len() - index) as u32, end: self.at as u32, ..node };
        } else {
            (node.shape, node.flags) = self.payload(depth)?;
            if matches!(key, Key::Type | Key::Role) && node.shape == Shape::String {
                node.word = self.text[start as usize + 1..self.at - 1].parse().unwrap_or_default();
            }
            self.nodes.push(Node { end: self.at as u32, ..node });
        }
        Ok(node.flags & flag::LONE_SURROGATE)
    }

    #[inline(always)]
    fn payload(&mut self, depth: usize) -> Result<(Shape, u8), SyntaxError> {
        match self.peek() {
            Some(b'"') => Ok((Shape::String, self.string()?)),
            Some(b'{' | b'[') => self.container::<false>(depth),
            _ => Ok((self.scalar()?, 0)),
        }
    }

    #[inline(always)]
    fn string(&mut self) -> Result<u8, SyntaxError> {
        let flags;
        (self.at, flags) = string::skip(self.text.as_bytes(), self.at)?;
        Ok(flags)
    }

    fn container<const OUTLINED: bool>(&mut self, depth: usize) -> Result<(Shape, u8), SyntaxError> {
        if depth >= MAX_DEPTH {
            return Err((self.at, Fault::TooDeep));
        }
        let (shape, close) =
            if self.peek() == Some(b'{') { (Shape::Object, b'}') } else { (Shape::Array, b']') };
        let mut flags = 0;
        self.at += 1;
        if self.peek() != Some(close) {
            loop {
                let key = if shape == Shape::Object { self.name::<OUTLINED>(&mut flags)? } else { Key::Item };
                flags |= if OUTLINED { self.value(key, depth + 1)? } else { self.payload(depth + 1)?.1 };
                match self.peek() {
                    Some(b',') => self.at += 1,
                    Some(byte) if byte == close => break,
                    _ => return Err(self.expected(if close == b'}' { "`,` or `}`" } else { "`,` or `]`" })),
                }
            }
        }
        self.at += 1;
        Ok((shape, flags & flag::LONE_SURROGATE))
    }

    /// Reads a member's name and its colon.
    #[inline(always)]
    fn name<const OUTLINED: bool>(&mut self, parent_flags: &mut u8) -> Result<Key, SyntaxError> {
        if self.peek() != Some(b'"') {
            return Err(self.expected("a key in double quotes"));
        }
        let start = self.at;
        let flags = self.string()?;
        *parent_flags |= flags;
        let mut key = Key::OtherValue;
        if OUTLINED {
            let known = if flags == 0 {
                self.text[start + 1..self.at - 1].parse().ok()
            } else {
                Some(unquote(&self.text[start..self.at]))
                    .filter(|name| !name.starts_with('\0'))
                    .and_then(|name| name.parse().ok())
            };
            match known {
                Some(known) => key = known,
                None => {
                    let (start, end, origin) = (start as u32, self.at as u32, self.nodes.len() as u32);
                    self.nodes.push(Node {
                        shape: Shape::String,
                        flags,
                        key: Key::OtherName,
                        word: Word::Other,
                        size: 1,
                        start,
                        end,
                        origin,
                    });
                }
            }
        }
        if self.peek() != Some(b':') {
            return Err(self.expected("`:`"));
        }
        self.at += 1;
        Ok(key)
    }

    fn scalar(&mut self) -> Result<Shape, SyntaxError> {
        for (word, shape) in [("null", Shape::Null), ("true", Shape::True), ("false", Shape::False)] {
            if self.text.as_bytes()[self.at..].starts_with(word.as_bytes()) {
                self.at += word.len();
                return Ok(shape);
            }
        }
        self.eat(b"-");
        if !self.eat(b"0") {
            self.digits("a value")?;
        }
        if self.eat(b".") {
            self.digits("a digit")?;
        }
        if self.eat(b"eE") {
            self.eat(b"+-");
            self.digits("a digit")?;
        }
        Ok(Shape::Number)
    }

    fn eat(&mut self, any_of: &[u8]) -> bool {
        let found = self.text.as_bytes().get(self.at).is_some_and(|byte| any_of.contains(byte));
        self.at += usize::from(found);
        found
    }

    fn digits(&mut self, what: &'static str) -> Result<(), SyntaxError> {
        let count = self.text.as_bytes()[self.at..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        self.at += count;
        if count == 0 { Err(self.expected(what)) } else { Ok(()) }
    }
}
