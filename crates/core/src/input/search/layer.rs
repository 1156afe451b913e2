//! A text to search: the input, or a part of it that was translated or unescaped.

use std::{ops::Range, rc::Rc};

use super::found::{Found, Parsed};
use crate::{
    Error, ErrorCode,
    input::{
        format::Format,
        literal::{OMITTED, Translation},
        offsets::OffsetMap,
    },
    json::{Document, Text, unescape},
};

#[derive(Clone)]
pub(super) struct Layer<'s> {
    pub text: Text<'s>,
    pub offsets: Option<Rc<OffsetMap>>,
    pub format: Format,
    /// How many strings are around it.
    pub depth: usize,
}

impl<'s> Layer<'s> {
    pub fn of_input(text: &Text<'s>) -> Self {
        Self { text: text.clone(), offsets: None, format: Format::Paste, depth: 0 }
    }

    /// The offset in the input.
    pub fn offset(&self, at: usize) -> usize {
        self.offsets.as_ref().map_or(at, |offsets| offsets.start(at))
    }

    pub fn range(&self, range: Range<usize>) -> Range<usize> {
        self.offset(range.start)..self.offsets.as_ref().map_or(range.end, |offsets| offsets.end(range.end))
    }

    pub fn translated(&self, Translation { json, offsets, format }: Translation) -> Self {
        Self { format, ..self.derived(json, offsets) }
    }

    /// The text of a JSON string whose body is `body`.
    pub fn unescaped(&self, body: Range<usize>) -> Self {
        let (mut text, mut offsets) = (String::with_capacity(body.len()), OffsetMap::default());
        let mut at = body.start;
        while at < body.end {
            offsets.pin(text.len(), at);
            let rest = &self.text[at..body.end];
            let plain = memchr::memchr(b'\\', rest.as_bytes()).unwrap_or(rest.len());
            text.push_str(&rest[..plain]);
            at += plain;
            if at < body.end {
                let (character, length) = unescape(&rest.as_bytes()[plain..]);
                match character {
                    Some(character) => text.push(character),
                    // Half of a surrogate pair stays an escape, for the rule that finds it.
                    None => text.push_str(&rest[plain..plain + length]),
                }
                at += length;
            }
        }
        Self { depth: self.depth + 1, format: Format::Paste, ..self.derived(text, offsets) }
    }

    fn derived(&self, text: String, mut offsets: OffsetMap) -> Self {
        offsets.outer = self.offsets.clone();
        Self { text: Rc::new(text.into()), offsets: Some(Rc::new(offsets)), ..*self }
    }

    /// The refusal of a part of a translation, if its printer left something out.
    pub fn omission(&self, range: Range<usize>) -> Option<Found<'s>> {
        self.offsets.as_ref()?;
        let at = range.start + self.text[range.clone()].find(OMITTED)?;
        let message = "A part of the history was left out in printing, as `[Object]`, `[Array]` or `...`; print it whole \
            with `console.log(JSON.stringify(messages))`, or `print(messages)` in Python";
        let refusal = (self.offset(at.saturating_sub(1)), Error::new(ErrorCode::Syntax, message));
        Some(Found { range: self.range(range), content: Err(refusal) })
    }

    /// A history whose values were scanned from `range` of this layer.
    pub fn found(&self, document: Document<'s>, range: Range<usize>) -> Found<'s> {
        self.omission(range.clone()).unwrap_or_else(|| {
            let parsed =
                Parsed { offsets: self.offsets.clone(), ..Parsed::plain(document, Some(self.format)) };
            Found { range: self.range(range), content: Ok(parsed) }
        })
    }
}
