//! Byte offsets in a document to positions in the input.

use serde::Serialize;
use wide::u8x16;

use crate::{
    Error,
    simd::{ascii_line_prefix, ascii_prefix, masked},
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

fn utf16_length(bytes: &[u8]) -> usize {
    let ascii = ascii_prefix(bytes);
    let (vectors, rest) = bytes[ascii..].as_chunks::<16>();
    let count = |found: u8x16| found.to_bitmask().count_ones() as usize;
    let mut padded = [0x80; 16];
    padded[..rest.len()].copy_from_slice(rest);
    // Continuation bytes add no unit, and the lead of four bytes adds two.
    let units = |vector: &[u8; 16]| {
        let vector = u8x16::from_array(*vector);
        16 - count(masked::<0xC0, 0x80>(vector)) + count(masked::<0xF8, 0xF0>(vector))
    };
    ascii + vectors.iter().map(units).sum::<usize>() + units(&padded)
}

/// Walks forward through a text, so that any number of positions cost one pass.
#[derive(Clone, Copy, Default)]
pub(super) struct Cursor {
    pub byte: usize,
    pub unit: usize,
    lines: usize,
    /// The units since the line began.
    across: usize,
}

impl Cursor {
    pub fn advance(&mut self, text: &str, to: usize) {
        let passed = &text.as_bytes()[self.byte..to.clamp(self.byte, text.len())];
        // Compact JSON is one long line, and mostly ASCII.
        let (plain, passed) = passed.split_at(ascii_line_prefix(passed));
        self.byte += plain.len();
        self.unit += plain.len();
        self.across = self.across.saturating_add(plain.len());
        let last_line = memchr::memrchr(b'\n', passed).map_or(0, |newline| newline + 1);
        if last_line > 0 {
            self.lines = self.lines.saturating_add(memchr::memchr_iter(b'\n', &passed[..last_line]).count());
            self.unit += utf16_length(&passed[..last_line]);
            self.across = 0;
        }
        let units = utf16_length(&passed[last_line..]);
        self.unit += units;
        self.across = self.across.saturating_add(units);
        self.byte += passed.len();
    }

    /// The same position, for a text that starts here.
    pub fn restarted(self) -> Self {
        Self { byte: 0, unit: 0, ..self }
    }

    pub fn line(&self) -> usize {
        self.lines.saturating_add(1)
    }

    pub fn column(&self, text: &str) -> usize {
        let is_after_mark = self.lines == 0 && self.unit > 0 && text.starts_with('\u{feff}');
        self.across.saturating_add(usize::from(!is_after_mark))
    }

    /// Finishes an error's sentence with its position.
    pub fn place(&mut self, text: &str, at: usize, error: Error) -> Error {
        self.advance(text, at);
        let (line, column) = (self.line(), self.column(text));
        Error {
            message: format!("{} (line {line}, column {column}).", error.message),
            line: Some(line),
            column: Some(column),
            ..error
        }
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
