//! String literals of Python and JavaScript, respelled for JSON.

use std::{fmt::Write, ops::Range};

use crate::{
    input::offsets::OffsetMap,
    json::{Fault, SyntaxError},
};

/// The body of the literal whose opening quote is at `open`, and where the literal ends.
pub(in crate::input) fn body_at(
    text: &str,
    open: usize,
    is_shell: bool,
) -> Result<(Range<usize>, usize), SyntaxError> {
    let bytes = text.as_bytes();
    let quote = bytes[open];
    let marks = if bytes[open..].starts_with(&[quote; 3]) { 3 } else { 1 };
    let may_span_lines = is_shell || marks == 3 || quote == b'`';
    let mut at = open + marks;
    loop {
        let next = bytes.get(at..).and_then(|rest| memchr::memchr3(quote, b'\\', b'\n', rest));
        at += next.ok_or((text.len(), Fault::End))?;
        match bytes[at] {
            b'\\' => at += 2,
            b'\n' if !may_span_lines => return Err((at, Fault::Control)),
            _ if bytes[at..].starts_with(&[quote; 3][..marks]) => return Ok((open + marks..at, at + marks)),
            _ => at += 1,
        }
    }
}

/// Writes a literal's body with JSON's escapes. Lone surrogates stay, for the rule that finds them.
pub(in crate::input) fn respell(
    text: &str,
    body: Range<usize>,
    json: &mut String,
    offsets: &mut OffsetMap,
) -> Result<(), SyntaxError> {
    let is_bytes = text[..body.start].trim_end_matches(['\'', '"']).ends_with('b');
    let mut at = body.start;
    loop {
        offsets.pin(json.len(), at);
        // Nearly all of a body is JSON as it stands.
        let plain = json_prefix(&text.as_bytes()[at..body.end]);
        json.push_str(&text[at..at + plain]);
        at += plain;
        at += match text.as_bytes()[at..body.end] {
            [] => return Ok(()),
            [0, ..] => return Err((at, Fault::Control)),
            [b'\\', b'x', ..] if is_bytes => {
                write_bytes(&text[at..body.end], json).ok_or((at, Fault::Escape))?
            }
            [b'\\', ..] => 1 + write_escape(&text[at + 1..body.end], json).ok_or((at, Fault::Escape))?,
            [special, ..] => {
                write_character(special.into(), json);
                1
            }
        };
    }
}

/// How many bytes mean the same in JSON.
fn json_prefix(body: &[u8]) -> usize {
    let mut at = 0;
    loop {
        at += match body[at..] {
            [b'\\', b'u', b'{', ..] => return at,
            [b'\\', b'n' | b't' | b'r' | b'b' | b'f' | b'u' | b'"' | b'\\' | b'/', ..] => 2,
            [] | [b'\\' | b'"' | ..b' ', ..] => return at,
            _ => 1,
        };
    }
}

/// Writes what the text after a backslash stands for, and gives how much of it the escape takes.
fn write_escape(escape: &str, json: &mut String) -> Option<usize> {
    let (digits, radix, length) = match escape.as_bytes().first()? {
        b'\n' => return Some(1),
        b'\'' | b'`' | b'$' => {
            json.push_str(&escape[..1]);
            return Some(1);
        }
        b'v' => ("b", 16, 1),
        b'x' => (escape.get(1..3)?, 16, 3),
        b'U' => (escape.get(1..9)?, 16, 9),
        b'u' => {
            let close = escape.find('}')?;
            (&escape[2..close], 16, close + 1)
        }
        b'0'..=b'7' => {
            let length = escape.bytes().take(3).take_while(|digit| matches!(digit, b'0'..=b'7')).count();
            (&escape[..length], 8, length)
        }
        // Python keeps the backslash of an escape that it does not know.
        _ => ("5c", 16, 0),
    };
    write_character(char::from_u32(u32::from_str_radix(digits, radix).ok()?)?, json);
    Some(length)
}

/// Adds the bytes that the body of a bytes literal stands for. `None` for an escape that Python does not print.
pub(super) fn add_bytes(body: &str, bytes: &mut Vec<u8>) -> Option<()> {
    let mut rest = body;
    while let Some((plain, escape)) = rest.split_once('\\') {
        bytes.extend(plain.bytes());
        let (byte, length) = match escape.as_bytes().first()? {
            b'x' => (u8::from_str_radix(escape.get(1..3)?, 16).ok()?, 3),
            b'n' => (b'\n', 1),
            b'r' => (b'\r', 1),
            b't' => (b'\t', 1),
            &own @ (b'\\' | b'\'' | b'"') => (own, 1),
            _ => return None,
        };
        bytes.push(byte);
        rest = &escape[length..];
    }
    bytes.extend(rest.bytes());
    Some(())
}

/// Writes a run of `\xNN` in a bytes literal, which is UTF-8.
fn write_bytes(escapes: &str, json: &mut String) -> Option<usize> {
    let mut bytes = Vec::new();
    while let Some(digits) = escapes[4 * bytes.len()..].strip_prefix("\\x") {
        bytes.push(u8::from_str_radix(digits.get(..2)?, 16).ok()?);
    }
    String::from_utf8_lossy(&bytes).chars().for_each(|character| write_character(character, json));
    Some(4 * bytes.len())
}

fn write_character(character: char, json: &mut String) {
    match character {
        '"' | '\\' => json.extend(['\\', character]),
        ..' ' => _ = write!(json, "\\u{:04x}", u32::from(character)),
        _ => json.push(character),
    }
}
