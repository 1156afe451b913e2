//! Bytes to text and back.

use std::borrow::Cow;

use super::{Input, locate, too_large};
use crate::{Error, ErrorCode, limits::MAX_BYTES};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Encoding {
    Utf8,
    Utf16Le,
    Utf16Be,
}

/// The text of a file, as [`Input::Bytes`] reads it.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Error> {
    Ok(text_of(Input::Bytes(bytes))?.0)
}

pub(super) fn text_of(input: Input<'_>) -> Result<(Cow<'_, str>, Encoding), Error> {
    match input {
        Input::Text(text) | Input::HostText { text, .. } if text.len() <= MAX_BYTES => {
            Ok((text.into(), Encoding::Utf8))
        }
        Input::Bytes(bytes) if bytes.len() <= MAX_BYTES => match bytes {
            [0xFF, 0xFE, ..] => Ok((utf16(bytes, u16::from_le_bytes)?.into(), Encoding::Utf16Le)),
            [0xFE, 0xFF, ..] => Ok((utf16(bytes, u16::from_be_bytes)?.into(), Encoding::Utf16Be)),
            _ => Ok((utf8(bytes)?.into(), Encoding::Utf8)),
        },
        Input::Outline(_) => Ok(("".into(), Encoding::Utf8)),
        _ => Err(too_large()),
    }
}

fn utf8(bytes: &[u8]) -> Result<&str, Error> {
    simdutf8::basic::from_utf8(bytes).map_err(|_| {
        let valid = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        let error = Error::new(ErrorCode::Encoding, "Found bytes that are not UTF-8; save the file as UTF-8");
        locate::place(error, valid, None, valid.len())
    })
}

#[inline(never)]
fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, Error> {
    let (pairs, odd) = bytes.as_chunks::<2>();
    let text = char::decode_utf16(pairs.iter().copied().map(unit)).collect::<Result<String, _>>().ok();
    text.filter(|_| odd.is_empty()).ok_or_else(|| {
        Error::new(ErrorCode::Encoding, "The input starts as UTF-16 but is damaged; save the file as UTF-8.")
    })
}

pub(super) fn encode(text: String, encoding: Encoding) -> Vec<u8> {
    let unit = match encoding {
        Encoding::Utf8 => return text.into_bytes(),
        Encoding::Utf16Le => u16::to_le_bytes,
        Encoding::Utf16Be => u16::to_be_bytes,
    };
    let mark = (!text.starts_with('\u{feff}')).then_some(0xFEFF);
    mark.into_iter().chain(text.encode_utf16()).flat_map(unit).collect()
}
