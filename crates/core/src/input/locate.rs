//! Byte offsets in a document to positions in the input.

use serde::Serialize;
use wide::u8x16;

use super::{Encoding, Input, Source};
use crate::{
    Error,
    json::Json,
    order::sorted_by_place,
    simd::{ascii_prefix, masked},
};

/// Where something is in a text input.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Span {
    /// UTF-16 units for a JavaScript string, bytes otherwise.
    pub start: usize,
    /// Just past the end, in the same unit.
    pub end: usize,
    /// From 1.
    pub line: usize,
    /// From 1, in UTF-16 units.
    pub column: usize,
}

/// Pairs of an offset in a translation and the offset it came from. Between pairs both advance together.
#[derive(Default)]
pub(super) struct OffsetMap(Vec<(u32, u32)>);

impl OffsetMap {
    pub fn pin(&mut self, translated: usize, original: usize) {
        if self.0.is_empty() || self.start(translated) != original {
            self.0.push((translated as u32, original as u32));
        }
    }

    pub fn start(&self, offset: usize) -> usize {
        let pins = match self.0.last() {
            Some(last) if last.0 as usize <= offset => self.0.len(),
            _ => self.0.partition_point(|pin| pin.0 as usize <= offset),
        };
        let (translated, original) = self.0[..pins].last().copied().unwrap_or_default();
        original as usize + offset - translated as usize
    }

    fn end(&self, offset: usize) -> usize {
        self.start(offset.saturating_sub(1)) + 1
    }
}

pub(super) fn utf16_length(bytes: &[u8]) -> usize {
    let ascii = ascii_prefix(bytes);
    let (lanes, rest) = bytes[ascii..].as_chunks::<16>();
    let count = |found: u8x16| found.to_bitmask().count_ones() as usize;
    let mut padded = [0x80; 16];
    padded[..rest.len()].copy_from_slice(rest);
    // Continuation bytes add no unit, and the lead of four bytes adds two.
    let units = |lane: &[u8; 16]| {
        let lane = u8x16::from_array(*lane);
        16 - count(masked::<0xC0, 0x80>(lane)) + count(masked::<0xF8, 0xF0>(lane))
    };
    ascii + lanes.iter().map(units).sum::<usize>() + units(&padded)
}

/// Walks forward through a text, so that any number of positions cost one pass.
#[derive(Default)]
struct Cursor {
    byte: usize,
    unit: usize,
    line: usize,
    line_start: usize,
}

impl Cursor {
    fn advance(&mut self, text: &str, to: usize) {
        let passed = &text.as_bytes()[self.byte..to.min(text.len())];
        let last_line = memchr::memrchr(b'\n', passed).map_or(0, |newline| newline + 1);
        if last_line > 0 {
            self.line += memchr::memchr_iter(b'\n', &passed[..last_line]).count();
            self.unit += utf16_length(&passed[..last_line]);
            self.line_start = self.unit;
        }
        self.unit += utf16_length(&passed[last_line..]);
        self.byte += passed.len();
    }

    fn column(&self, text: &str) -> usize {
        let mark = usize::from(self.line == 0 && self.unit > 0 && text.starts_with('\u{feff}'));
        self.unit - self.line_start + 1 - mark
    }
}

/// Finishes an error's sentence with its position.
pub(super) fn place(error: Error, text: &str, offsets: Option<&OffsetMap>, at: usize) -> Error {
    if text.is_empty() {
        return Error { message: error.message + ".", ..error };
    }
    let mut cursor = Cursor::default();
    cursor.advance(text, offsets.map_or(at, |offsets| offsets.start(at)));
    let (line, column) = (cursor.line + 1, cursor.column(text));
    Error {
        message: format!("{} (line {line}, column {column}).", error.message),
        line: Some(line),
        column: Some(column),
        ..error
    }
}

/// The byte offsets of ascending UTF-16 offsets.
pub(super) fn byte_offsets(text: &str, units: &[u32]) -> Vec<usize> {
    let (mut wanted, mut unit) = (units.iter().peekable(), 0);
    let is_wanted = |&(_, character): &(usize, char)| {
        let found = wanted.next_if_eq(&&unit).is_some();
        unit += character.len_utf16() as u32;
        found
    };
    text.char_indices().filter(is_wanted).map(|(byte, _)| byte).collect()
}

/// One end of a span.
struct Stop {
    byte: usize,
    span: usize,
    is_end: bool,
}

impl Source<'_> {
    /// The spans of values of the unedited document. Objects have none.
    pub(crate) fn spans(&self, values: &[Json]) -> Option<Vec<Span>> {
        if matches!(self.input, Input::Outline(_)) {
            return None;
        }
        let range = |value: &Json| match &self.offsets {
            Some(offsets) => (offsets.start(value.span().start), offsets.end(value.span().end)),
            None => (value.span().start, value.span().end),
        };
        Some(self.locate(values.iter().map(range).collect()))
    }

    /// Converts byte ranges of `text` to the input's unit.
    pub(super) fn locate(&self, ranges: Vec<(usize, usize)>) -> Vec<Span> {
        let mut stops = Vec::with_capacity(2 * ranges.len());
        for (index, &(start, end)) in ranges.iter().enumerate() {
            stops.push(Stop { byte: start, span: index, is_end: false });
            stops.push(Stop { byte: end.max(start), span: index, is_end: true });
        }
        let mut spans = vec![Span::default(); ranges.len()];
        let mut cursor = Cursor::default();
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
                (span.start, span.line, span.column) = (offset, cursor.line + 1, cursor.column(&self.text));
            }
        }
        spans
    }
}
