//! JSON string literals: stepping over them quickly, and converting them.

use wide::u8x16;

use super::{ELIDED, Fault, flag};
use crate::lanes::{equal, lane, masked, within};

const BLOCK: usize = 64;
const ODD_BITS: u64 = 0xAAAA_AAAA_AAAA_AAAA;

/// Steps over the literal whose opening quote is at `open`. Gives its end and its node flags.
#[inline(always)]
pub(super) fn skip(bytes: &[u8], open: usize) -> Result<(usize, u8), (usize, Fault)> {
    // Keys, labels and ids end within two vectors.
    if let Some(head) = bytes[open + 1..].first_chunk::<32>() {
        for (index, lane) in head.as_chunks::<16>().0.iter().enumerate() {
            let lane = u8x16::from_array(*lane);
            let special = (equal::<b'"'>(lane) | equal::<b'\\'>(lane) | control(lane)).to_bitmask();
            if special != 0 {
                let first = 16 * index + special.trailing_zeros() as usize;
                if head[first & 31] == b'"' {
                    return Ok((open + first + 2, 0));
                }
                break;
            }
        }
    }
    skip_blocks(bytes, open)
}

/// Works on bit masks, so the common escapes in source code and logs cost no branch.
#[inline(never)]
fn skip_blocks(bytes: &[u8], open: usize) -> Result<(usize, u8), (usize, Fault)> {
    let mut at = open + 1;
    let mut flags = 0;
    let mut starts_escaped = 0;
    let mut paired_until = 0;
    let mut padded = [b' '; BLOCK];
    while at < bytes.len() {
        if starts_escaped == u64::from(bytes[at - 1] == b'\\') {
            let has_escapes;
            (at, has_escapes) = skip_plain_blocks(bytes, at);
            flags |= if has_escapes { flag::ESCAPED } else { 0 };
            starts_escaped = u64::from(bytes[at - 1] == b'\\');
        }
        let block = bytes[at..].first_chunk::<BLOCK>().unwrap_or_else(|| {
            padded[..bytes.len() - at].copy_from_slice(&bytes[at..]);
            &padded
        });
        let lanes = [lane::<0>(block), lane::<16>(block), lane::<32>(block), lane::<48>(block)];
        let quotes = mask(&lanes, equal::<b'"'>);
        let backslashes = mask(&lanes, equal::<b'\\'>);
        let controls = mask(&lanes, control);

        // Subtraction carries through each run of backslashes, which tells odd runs from even ones.
        let openers = backslashes & !starts_escaped;
        let runs = ((openers << 1) | ODD_BITS).wrapping_sub(openers) ^ ODD_BITS;
        let escaped = runs ^ (backslashes | starts_escaped);
        starts_escaped = (runs & backslashes) >> 63;

        let closing = quotes & !escaped;
        let inside = closing.wrapping_sub(1) & !closing;
        if escaped & inside != 0 {
            flags |= flag::ESCAPED;
            let usual = quotes | backslashes | mask(&lanes, |lane| equal::<b'n'>(lane) | equal::<b't'>(lane));
            let mut unusual = escaped & inside & !usual;
            if unusual != 0 {
                unusual &= !plain_units(&lanes);
            }
            while unusual != 0 {
                let letter = at + unusual.trailing_zeros() as usize;
                unusual &= unusual - 1;
                match (bytes.get(letter), unit(bytes, letter - 1)) {
                    (_, Some(0xD800..0xDC00)) if matches!(unit(bytes, letter + 5), Some(0xDC00..0xE000)) => {
                        paired_until = letter + 6;
                    }
                    (_, Some(0xD800..0xE000)) if letter != paired_until => flags |= flag::LONE_SURROGATE,
                    (_, Some(_)) | (Some(b'r' | b'/' | b'b' | b'f') | None, _) => {}
                    _ => return Err((letter - 1, Fault::Escape)),
                }
            }
        }
        if controls & inside != 0 {
            return Err((at + controls.trailing_zeros() as usize, Fault::Control));
        }
        if closing != 0 {
            return Ok((at + closing.trailing_zeros() as usize + 1, flags));
        }
        at += BLOCK;
    }
    Err((bytes.len(), Fault::End))
}

/// Steps over blocks with no end and no escape but `\n`, `\t` and `\"`, and tells whether they had any of those.
/// In such text a byte is escaped exactly when a backslash comes before it.
#[inline(always)]
fn skip_plain_blocks(bytes: &[u8], mut at: usize) -> (usize, bool) {
    let mut escapes = u8x16::ZERO;
    while let Some(block) = bytes[at - 1..].first_chunk::<{ BLOCK + 1 }>() {
        let (a, b, c, d) = (lane::<1>(block), lane::<17>(block), lane::<33>(block), lane::<49>(block));
        let (before_a, before_b) = (equal::<b'\\'>(lane::<0>(block)), equal::<b'\\'>(lane::<16>(block)));
        let (before_c, before_d) = (equal::<b'\\'>(lane::<32>(block)), equal::<b'\\'>(lane::<48>(block)));
        let stops = stop(a, before_a) | stop(b, before_b) | stop(c, before_c) | stop(d, before_d);
        if (stops | control(a.min(b).min(c.min(d)))).any() {
            break;
        }
        escapes |= before_a | before_b | before_c | before_d;
        at += BLOCK;
    }
    (at, escapes.any())
}

/// Each `u` that four hex digits follow within the block, unless they may be half of a surrogate pair.
#[inline(always)]
fn plain_units(lanes: &[u8x16; 4]) -> u64 {
    let hex = mask(lanes, |lane| {
        within::<b'0', b'9'>(lane) | within::<b'a', b'f'>(lane) | within::<b'A', b'F'>(lane)
    });
    let leads = hex & !mask(lanes, masked::<0xDF, b'D'>);
    mask(lanes, equal::<b'u'>) & leads >> 1 & hex >> 2 & hex >> 3 & hex >> 4
}

/// A quote that is not escaped, or an escape that is not one of the usual three.
#[inline(always)]
fn stop(lane: u8x16, is_escaped: u8x16) -> u8x16 {
    equal::<b'"'>(lane) ^ (is_escaped & !(equal::<b'n'>(lane) | equal::<b't'>(lane)))
}

#[inline(always)]
fn control(lane: u8x16) -> u8x16 {
    masked::<0xE0, 0>(lane)
}

#[inline(always)]
fn mask(lanes: &[u8x16; 4], test: impl Fn(u8x16) -> u8x16) -> u64 {
    u64::from(test(lanes[0]).to_bitmask())
        | u64::from(test(lanes[1]).to_bitmask()) << 16
        | u64::from(test(lanes[2]).to_bitmask()) << 32
        | u64::from(test(lanes[3]).to_bitmask()) << 48
}

/// The UTF-16 unit of the `\uXXXX` escape at `at`.
#[inline]
fn unit(bytes: &[u8], at: usize) -> Option<u32> {
    let [b'\\', b'u', digits @ ..] = bytes.get(at..)?.first_chunk::<6>()? else { return None };
    digits.iter().try_fold(0, |unit, &digit| Some(unit << 4 | char::from(digit).to_digit(16)?))
}

/// The character of the escape that `text` starts with, and the escape's length.
/// Half of a surrogate pair is `None`.
fn unescape(text: &[u8]) -> (Option<char>, usize) {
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
pub(super) fn shows_ink(spelling: &[u8]) -> bool {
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
