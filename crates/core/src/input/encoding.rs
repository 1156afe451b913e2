//! Bytes to text and back.

use std::borrow::Cow;

use super::{detect::mentions_history, form::Input, locate::Cursor};
use crate::{Error, ErrorCode, limits::MAX_BYTES};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Encoding {
    Utf8,
    Utf16Le,
    Utf16Be,
}

pub(super) struct Decoded<'s> {
    pub text: Cow<'s, str>,
    pub encoding: Encoding,
    /// Where bytes that are not UTF-8 were first replaced. A torn line of a log need not spoil the others.
    pub first_invalid: Option<usize>,
}

/// The text of a file, as [`Input::Bytes`] reads it.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Error> {
    let decoded = text_of(Input::Bytes(bytes))?;
    match decoded.first_invalid {
        Some(at) => Err(Cursor::default().place(&decoded.text, at, not_utf8(Input::Bytes(bytes)))),
        None => Ok(decoded.text),
    }
}

pub(super) fn text_of(input: Input<'_>) -> Result<Decoded<'_>, Error> {
    let (mut encoding, mut first_invalid) = (Encoding::Utf8, None);
    let text = match input {
        Input::Text(text) | Input::HostText { text, .. } if text.len() <= MAX_BYTES => text.into(),
        Input::Bytes(bytes) if bytes.len() > MAX_BYTES => return Err(too_large()),
        Input::Bytes(bytes @ [0xFF, 0xFE, ..]) => {
            encoding = Encoding::Utf16Le;
            utf16(bytes, u16::from_le_bytes)?.into()
        }
        Input::Bytes(bytes @ [0xFE, 0xFF, ..]) => {
            encoding = Encoding::Utf16Be;
            utf16(bytes, u16::from_be_bytes)?.into()
        }
        Input::Bytes(bytes) => match simdutf8::basic::from_utf8(bytes) {
            Ok(text) => text.into(),
            Err(_) => {
                first_invalid = bytes.utf8_chunks().next().map(|chunk| chunk.valid().len());
                lossy(bytes).into()
            }
        },
        Input::Outline(_) => "".into(),
        _ => return Err(too_large()),
    };
    Ok(Decoded { text, encoding, first_invalid })
}

/// Each byte that is not UTF-8 becomes a NUL, which keeps the offsets and which no value may hold.
pub(super) fn lossy(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|_| '\0'));
    }
    text
}

/// The error, without its position.
pub(super) fn not_utf8(input: Input) -> Error {
    let message = match input {
        Input::Bytes([0x1F, 0x8B, ..]) => {
            "Found a compressed file; unpack it, as with `zcat FILE | toolbatch check`"
        }
        _ => "Found bytes that are not UTF-8; save the file as UTF-8",
    };
    Error::new(ErrorCode::Encoding, message)
}

pub(crate) fn too_large() -> Error {
    Error::new(ErrorCode::Limit, format!("The input is larger than {} MiB.", MAX_BYTES >> 20))
}

#[inline(never)]
fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, Error> {
    let (pairs, odd) = bytes.as_chunks::<2>();
    let text = char::decode_utf16(pairs.iter().copied().map(unit)).collect::<Result<String, _>>().ok();
    // Lines that were appended as UTF-8 would decode as other letters, and pass unseen.
    text.filter(|_| odd.is_empty() && !mentions_history(&lossy(bytes))).ok_or_else(|| {
        Error::new(ErrorCode::Encoding, "The input starts as UTF-16 but is damaged, or goes on in another encoding; save the file as UTF-8.")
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
