//! An input as text.

use std::ops::Range;

use super::{
    encoding::Encoding,
    form::Input,
    locate::{Cursor, Span},
};
use crate::{Error, json::Text, order::sorted_by_place};

#[derive(Clone)]
pub(crate) struct Page<'s> {
    pub(super) input: Input<'s>,
    /// Objects have none, unless they had to be searched as JSON.
    pub text: Text<'s>,
    pub(super) encoding: Encoding,
}

/// One end of a span.
struct Stop {
    byte: usize,
    span: usize,
    is_end: bool,
}

impl Page<'_> {
    pub fn is_objects(&self) -> bool {
        matches!(self.input, Input::Outline(_))
    }

    /// Finishes an error's sentence with its position, which is not before `from`.
    pub(super) fn place(&self, mut from: Cursor, at: usize, error: Error) -> Error {
        if self.is_objects() {
            return Error { message: error.message + ".", ..error };
        }
        from.place(&self.text, at, error)
    }

    /// Converts byte ranges of `text` to the input's unit. None starts before `cursor`.
    pub(super) fn locate(&self, mut cursor: Cursor, ranges: &[Range<usize>]) -> Vec<Span> {
        let mut stops = Vec::with_capacity(2 * ranges.len());
        for (index, range) in ranges.iter().enumerate() {
            stops.push(Stop { byte: range.start, span: index, is_end: false });
            stops.push(Stop { byte: range.end.max(range.start), span: index, is_end: true });
        }
        let mut spans = vec![Span::default(); ranges.len()];
        for stop in sorted_by_place(&stops, |stop| stop.byte as u32) {
            cursor.advance(&self.text, stop.byte);
            let offset = match (self.input, self.encoding) {
                (Input::HostText { .. }, _) => cursor.unit,
                (_, Encoding::Utf8) => cursor.byte,
                _ => 2 * cursor.unit,
            };
            let span = &mut spans[stop.span];
            span.end = offset;
            if !stop.is_end {
                (span.start, span.line, span.column) = (offset, cursor.line(), cursor.column(&self.text));
            }
        }
        spans
    }
}
