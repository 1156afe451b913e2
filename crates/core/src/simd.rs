//! Tests on sixteen bytes at once. Their operands are constants, which a build for size would otherwise make in a loop.

use wide::{bytemuck::cast, i8x16, u8x16};

/// The sixteen bytes at `FROM`, which the caller knows to be there.
#[inline(always)]
pub(crate) fn vector<const FROM: usize>(bytes: &[u8]) -> u8x16 {
    u8x16::from_array(*bytes.split_at(FROM).1.first_chunk().unwrap_or(&[0; 16]))
}

#[inline(always)]
pub(crate) fn equal<const BYTE: u8>(vector: u8x16) -> u8x16 {
    vector.simd_eq(const { u8x16::splat(BYTE) })
}

/// Which bytes have `BITS` under `MASK`.
#[inline(always)]
pub(crate) fn masked<const MASK: u8, const BITS: u8>(vector: u8x16) -> u8x16 {
    equal::<BITS>(vector & const { u8x16::splat(MASK) })
}

#[inline(always)]
pub(crate) fn within<const FIRST: u8, const LAST: u8>(vector: u8x16) -> u8x16 {
    vector.max(const { u8x16::splat(FIRST) }).min(const { u8x16::splat(LAST) }).simd_eq(vector)
}

/// The number of bytes before the first block of 64 that is not all ASCII.
pub(crate) fn ascii_prefix(bytes: &[u8]) -> usize {
    let is_ascii = |block: &&[u8; 64]| {
        (vector::<0>(*block) | vector::<16>(*block) | vector::<32>(*block) | vector::<48>(*block))
            .to_bitmask()
            == 0
    };
    64 * bytes.as_chunks().0.iter().take_while(is_ascii).count()
}

/// The number of bytes before the first block of 64 that has a control character, or is not all ASCII.
pub(crate) fn ascii_line_prefix(bytes: &[u8]) -> usize {
    let mut length = 0;
    for block in bytes.as_chunks::<64>().0 {
        // As signed numbers, the bytes beyond ASCII are the lowest.
        let [a, b, c, d]: [i8x16; 4] = cast(*block);
        if a.min(b).min(c.min(d)).simd_lt(const { i8x16::splat(b' ' as i8) }).any() {
            break;
        }
        length += 64;
    }
    length
}

/// `a == b`. In WebAssembly that operator compares a byte at a time.
#[inline(always)]
pub(crate) fn same(a: &[u8], b: &[u8]) -> bool {
    let is_same = |a: &[u8; 16], b: &[u8; 16]| u8x16::from_array(*a).simd_eq(u8x16::from_array(*b)).all();
    match (a.last_chunk(), b.last_chunk()) {
        _ if a.len() != b.len() => false,
        (Some(end), Some(other_end)) => {
            is_same(end, other_end) && a.as_chunks().0.iter().zip(b.as_chunks().0).all(|(a, b)| is_same(a, b))
        }
        _ => a == b,
    }
}

/// Whether `text` matches `[a-zA-Z0-9_-]+`.
#[inline]
pub(crate) fn is_identifier(text: &[u8]) -> bool {
    let is_legal = |vector: &[u8; 16]| {
        let vector = u8x16::from_array(*vector);
        let letters = within::<b'a', b'z'>(vector) | within::<b'A', b'Z'>(vector);
        (letters | within::<b'0', b'9'>(vector) | equal::<b'_'>(vector) | equal::<b'-'>(vector)).all()
    };
    match text.last_chunk() {
        Some(last) => is_legal(last) && text.as_chunks().0.iter().all(is_legal),
        None => !text.is_empty() && is_legal(&std::array::from_fn(|index| text[index.min(text.len() - 1)])),
    }
}
