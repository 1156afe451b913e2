//! JSON string literals to text and back.

use super::{
    flag,
    skip::{skip, unit},
};

/// Stands for any character beyond ASCII in narrowed text.
pub(crate) const ELIDED: u8 = 0x7f;

/// The character of the escape that `text` starts with, and the escape's length.
/// Half of a surrogate pair is `None`.
pub(crate) fn unescape(text: &[u8]) -> (Option<char>, usize) {
    match (unit(text, 0), unit(text, 6)) {
        (Some(high @ 0xD800..0xDC00), Some(low @ 0xDC00..0xE000)) => {
            (char::from_u32(0x10000 + ((high - 0xD800) << 10) + (low - 0xDC00)), 12)
        }
        (Some(unit), _) => (char::from_u32(unit), 6),
        _ => match text.get(1) {
            Some(b'n') => (Some('\n'), 2),
            Some(b't') => (Some('\t'), 2),
            Some(b'r') => (Some('\r'), 2),
            Some(b'b') => (Some('\u{8}'), 2),
            Some(b'f') => (Some('\u{c}'), 2),
            Some(&byte @ (b'"' | b'\\' | b'/')) => (Some(char::from(byte)), 2),
            _ => (None, 1),
        },
    }
}

/// Rewrites each escape in `text` with what `write` makes of its character and its spelling.
fn rewrite_escapes(mut text: &str, write: fn(&mut String, Option<char>, &str)) -> String {
    let mut output = String::with_capacity(text.len());
    while let Some(at) = memchr::memchr(b'\\', text.as_bytes()) {
        let (character, length) = unescape(&text.as_bytes()[at..]);
        output.push_str(&text[..at]);
        write(&mut output, character, &text[at..at + length]);
        text = &text[at + length..];
    }
    output + text
}

/// The text of a literal. Unlike serde_json this accepts lone surrogates, which become U+FFFD.
pub(crate) fn unquote(literal: &str) -> String {
    let inner = literal.strip_prefix('"').unwrap_or(literal);
    rewrite_escapes(inner.strip_suffix('"').unwrap_or(inner), |output, character, _| {
        output.push(character.unwrap_or(char::REPLACEMENT_CHARACTER));
    })
}

/// Whether the inside of a literal surely holds more than whitespace. A narrowed character may be either.
#[inline]
pub(super) fn shows_text(spelling: &[u8]) -> bool {
    let mut rest = spelling;
    loop {
        rest = match rest {
            // Every space beyond ASCII is made of these bytes.
            [b' ' | ELIDED | 0x80..=0xC2 | 0xE1..=0xE3, rest @ ..]
            | [b'\\', b'n' | b't' | b'r', rest @ ..] => rest,
            [b'\\', b'u', b'0' | b'2' | b'3', b'0', ..]
            | [b'\\', b'u', b'1', b'6', ..]
            | [b'\\', b'f', ..]
            | [] => return false,
            _ => return true,
        };
    }
}

pub(crate) fn quote(text: &str) -> String {
    serde_json::to_string(text).unwrap_or_default()
}

/// JSON text with each lone surrogate replaced by U+FFFD.
pub(crate) fn mend(json: &str) -> String {
    rewrite_escapes(json, |output, character, spelling| {
        output.push_str(if character.is_some() { spelling } else { "\u{fffd}" });
    })
}

/// The end of the literal that `json` starts with.
pub(crate) fn literal_end(json: &str) -> usize {
    skip(json.as_bytes(), 0).map_or(json.len(), |(end, _)| end)
}

/// JSON text without insignificant whitespace, and with non-ASCII text readable.
pub(crate) fn compact(json: &str) -> String {
    let mut output = String::with_capacity(json.len());
    let mut rest = json;
    while let Some(open) = rest.find('"') {
        let (end, flags) = skip(rest.as_bytes(), open).unwrap_or((rest.len(), 0));
        output.extend(rest[..open].split_ascii_whitespace());
        match &rest[open..end] {
            literal if flags != flag::ESCAPED => output.push_str(literal),
            literal => output.push_str(&quote(&unquote(literal))),
        }
        rest = &rest[end..];
    }
    output.extend(rest.split_ascii_whitespace());
    output
}

/// FNV-1a. It is spelled out because repaired ids must not change with a dependency or a platform.
pub(crate) fn fingerprint(id: &str) -> u32 {
    id.bytes().fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}
