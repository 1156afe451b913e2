//! Steps over a string literal, 64 bytes at a time, and validates it.

use wide::u8x16;

use super::{Fault, flag};
use crate::simd::{equal, masked, vector, within};

const BLOCK: usize = 64;
const ODD_BITS: u64 = 0xAAAA_AAAA_AAAA_AAAA;

/// Steps over the literal whose opening quote is at `open`. Gives its end and its node flags.
#[inline(always)]
pub(super) fn skip(bytes: &[u8], open: usize) -> Result<(usize, u8), (usize, Fault)> {
    // Keys, labels and ids end within two vectors.
    if let Some(head) = bytes[open + 1..].first_chunk::<32>() {
        for (index, vector) in head.as_chunks::<16>().0.iter().enumerate() {
            let vector = u8x16::from_array(*vector);
            let special = (equal::<b'"'>(vector) | equal::<b'\\'>(vector) | control(vector)).to_bitmask();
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

/// The UTF-16 unit of the `\uXXXX` escape at `at`.
#[inline]
pub(super) fn unit(bytes: &[u8], at: usize) -> Option<u32> {
    let [b'\\', b'u', digits @ ..] = bytes.get(at..)?.first_chunk::<6>()? else { return None };
    digits.iter().try_fold(0, |unit, &digit| Some(unit << 4 | char::from(digit).to_digit(16)?))
}

/// Works on bit masks, so the common escapes in source code and logs cost no branch.
#[inline(never)]
fn skip_blocks(bytes: &[u8], open: usize) -> Result<(usize, u8), (usize, Fault)> {
    let mut at = open + 1;
    let mut flags = 0;
    let mut starts_escaped = 0;
    let mut paired_until = 0;

    while at < bytes.len() {
        if starts_escaped == u64::from(bytes[at - 1] == b'\\') {
            let end = skip_plain_blocks(bytes, at);
            if end > at {
                flags |= flag::ESCAPED;
                starts_escaped = u64::from(bytes[end - 1] == b'\\');
                at = end;
            }
        }
        let last_block;
        let block = match bytes[at..].first_chunk::<BLOCK>() {
            Some(block) => block,
            None => {
                last_block = padded(&bytes[at..]);
                &last_block
            }
        };
        let vectors = [vector::<0>(block), vector::<16>(block), vector::<32>(block), vector::<48>(block)];
        let quotes = mask(&vectors, equal::<b'"'>);
        let backslashes = mask(&vectors, equal::<b'\\'>);
        let controls = mask(&vectors, control);

        // Subtraction carries through each run of backslashes, which tells odd runs from even ones.
        let openers = backslashes & !starts_escaped;
        let runs = ((openers << 1) | ODD_BITS).wrapping_sub(openers) ^ ODD_BITS;
        let escaped = runs ^ (backslashes | starts_escaped);
        starts_escaped = (runs & backslashes) >> 63;

        let closing = quotes & !escaped;
        let inside = closing.wrapping_sub(1) & !closing;
        if escaped & inside != 0 {
            flags |= flag::ESCAPED;
            let common = quotes | backslashes | mask(&vectors, is_n_t_or_r);
            let mut rare = escaped & inside & !common;
            if rare != 0 {
                rare &= !plain_units(&vectors);
            }
            while rare != 0 {
                let letter = at + rare.trailing_zeros() as usize;
                rare &= rare - 1;
                match (bytes.get(letter), unit(bytes, letter - 1)) {
                    (_, Some(0xD800..0xDC00)) if matches!(unit(bytes, letter + 5), Some(0xDC00..0xE000)) => {
                        paired_until = letter + 6;
                    }
                    (_, Some(0xD800..0xE000)) if letter != paired_until => flags |= flag::LONE_SURROGATE,
                    (_, Some(_)) | (Some(b'/' | b'b' | b'f') | None, _) => {}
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

/// Steps over blocks with no end and no escape but `\n`, `\r`, `\t` and `\"`.
/// In such text a byte is escaped exactly when a backslash comes before it.
#[inline(always)]
fn skip_plain_blocks(bytes: &[u8], mut at: usize) -> usize {
    while let Some(block) = bytes[at - 1..].first_chunk::<{ BLOCK + 1 }>() {
        let (a, b, c, d) =
            (vector::<1>(block), vector::<17>(block), vector::<33>(block), vector::<49>(block));
        let stops = stop(a, vector::<0>(block))
            | stop(b, vector::<16>(block))
            | stop(c, vector::<32>(block))
            | stop(d, vector::<48>(block));
        if stops | control(a.min(b).min(c.min(d))).to_bitmask() != 0 {
            break;
        }
        at += BLOCK;
    }
    at
}

#[cold]
fn padded(rest: &[u8]) -> [u8; BLOCK] {
    let mut block = [b' '; BLOCK];
    block[..rest.len()].copy_from_slice(rest);
    block
}

/// Each `u` that four hex digits follow within the block, unless they may be half of a surrogate pair.
#[inline(always)]
fn plain_units(vectors: &[u8x16; 4]) -> u64 {
    let hex = mask(vectors, |vector| {
        within::<b'0', b'9'>(vector) | within::<b'a', b'f'>(vector) | within::<b'A', b'F'>(vector)
    });
    let leads = hex & !mask(vectors, masked::<0xDF, b'D'>);
    mask(vectors, equal::<b'u'>) & leads >> 1 & hex >> 2 & hex >> 3 & hex >> 4
}

/// A quote that is not escaped, or an escape that is not one of those four.
#[inline(always)]
fn stop(vector: u8x16, before: u8x16) -> u32 {
    let is_escaped = equal::<b'\\'>(before);
    (is_escaped ^ ((is_escaped & is_n_t_or_r(vector)) | equal::<b'"'>(vector))).to_bitmask()
}

#[inline(always)]
fn is_n_t_or_r(vector: u8x16) -> u8x16 {
    equal::<b'n'>(vector) | equal::<b't'>(vector) | equal::<b'r'>(vector)
}

/// Only the top bit of each byte counts. Unlike a comparison, this costs one instruction.
#[inline(always)]
fn control(vector: u8x16) -> u8x16 {
    const { u8x16::splat(0x80 + 0x1F) }.saturating_sub(vector)
}

#[inline(always)]
fn mask(vectors: &[u8x16; 4], test: impl Fn(u8x16) -> u8x16) -> u64 {
    u64::from(test(vectors[0]).to_bitmask())
        | u64::from(test(vectors[1]).to_bitmask()) << 16
        | u64::from(test(vectors[2]).to_bitmask()) << 32
        | u64::from(test(vectors[3]).to_bitmask()) << 48
}
