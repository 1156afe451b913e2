//! UTF-16 text at one byte a unit.
//!
//! JSON's structure is ASCII, so a reader can do without the other characters until it needs a value.
//! Narrowing is many times faster than transcoding, and leaves every offset a UTF-16 offset.

use std::ops::Range;

use wide::{bytemuck::cast, u8x16, u16x8};

use crate::json::ELIDED;

/// Whether any of these little-endian units may be half of a surrogate pair.
pub fn may_have_surrogate(units: &[[u8; 2]]) -> bool {
    let Some(last) = units.last_chunk::<32>() else { return units.iter().any(|&[_, high]| high >= 0xD8) };
    let mut highest = highest_of(last);
    for group in units.as_chunks().0 {
        highest = highest.max(highest_of(group));
    }
    reaches_surrogates(highest)
}

#[inline(always)]
fn highest_of(units: &[[u8; 2]; 32]) -> u16x8 {
    let [a, b, c, d]: [u16x8; 4] = cast(*units);
    a.max(b).max(c.max(d))
}

#[inline(always)]
fn reaches_surrogates(units: u16x8) -> bool {
    units.simd_ge(const { u16x8::splat(0xD800) }).any()
}

/// Writes one byte for each little-endian unit, and notes the lone surrogates. The units start at
/// `offset` of their text and must not end between the halves of a pair.
pub fn narrow(units: &[[u8; 2]], offset: usize, bytes: &mut [u8], lone_surrogates: &mut Vec<u32>) {
    let half = |index: usize| units.get(index).map(|unit| unit[1] & 0xFC);
    let is_lone = |&index: &usize| match half(index) {
        Some(0xD8) => half(index + 1) != Some(0xDC),
        Some(0xDC) => half(index.wrapping_sub(1)) != Some(0xD8),
        _ => false,
    };
    let mut note = |among: Range<usize>| {
        lone_surrogates.extend(among.filter(is_lone).map(|index| (offset + index) as u32));
    };
    let groups = units.as_chunks::<16>().0;
    for (index, (bytes, group)) in bytes.as_chunks_mut::<16>().0.iter_mut().zip(groups).enumerate() {
        let [first, second]: [u16x8; 2] = cast(*group);
        let capped = |vector: u16x8| cast(vector.min(const { u16x8::splat(ELIDED as u16) }));
        *bytes = u8x16::narrow_i16x8(capped(first), capped(second)).to_array();
        if reaches_surrogates(first.max(second)) {
            note(16 * index..16 * index + 16);
        }
    }
    for (byte, &unit) in bytes.iter_mut().zip(units).skip(16 * groups.len()) {
        *byte = u16::from_le_bytes(unit).min(ELIDED.into()) as u8;
    }
    note(16 * groups.len()..units.len());
}
