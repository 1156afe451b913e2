//! UTF-16 text at one byte a unit.
//!
//! JSON's structure is ASCII, so a reader can do without the other characters until it needs a value.
//! Narrowing is many times faster than transcoding, and leaves every offset a UTF-16 offset.

use crate::json::ELIDED;

/// Writes one byte for each little-endian unit, and notes the lone surrogates. The units start at
/// `offset` of their text and must not end between the halves of a pair.
pub fn narrow(units: &[[u8; 2]], offset: usize, bytes: &mut [u8], lone_surrogates: &mut Vec<u32>) {
    let mut highest = 0;
    for (byte, &unit) in bytes.iter_mut().zip(units) {
        let unit = u16::from_le_bytes(unit);
        *byte = unit.min(ELIDED.into()) as u8;
        highest = highest.max(unit);
    }
    if highest >= 0xD800 {
        let half = |index: usize| units.get(index).map(|unit| unit[1] & 0xFC);
        let is_lone = |&index: &usize| match half(index) {
            Some(0xD8) => half(index + 1) != Some(0xDC),
            Some(0xDC) => half(index.wrapping_sub(1)) != Some(0xD8),
            _ => false,
        };
        lone_surrogates.extend((0..units.len()).filter(is_lone).map(|index| (offset + index) as u32));
    }
}
