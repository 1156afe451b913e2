//! An edited document back in the input's form.

use std::borrow::Cow;

use serde::Serialize;
use serde_json::value::RawValue;

use super::{Encoding, Input, Source, encoding};
use crate::{
    json::{self, Document, Piece, flag},
    simd::ascii_prefix,
};

/// An edited history, as a difference from the input so that large inputs are not copied.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase", tag = "form", content = "value")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "Difference"))]
pub enum Output {
    /// The input as it was.
    Unchanged,
    /// Ranges of the input, in the unit of its spans, and new text.
    Pieces(Vec<Piece>),
    /// The whole output, for an input in UTF-16.
    Bytes(Vec<u8>),
    /// How to build the output from a host's objects.
    #[doc(hidden)]
    Patch(#[cfg_attr(test, ts(type = "unknown"))] Box<RawValue>),
}

impl Output {
    /// The edited text, given the [`Input::Text`] that it came from.
    pub fn to_text(&self, input: &str) -> String {
        String::from_utf8_lossy(&self.to_bytes(input.as_bytes())).into_owned()
    }

    /// The edited bytes, given the [`Input::Bytes`] that they came from.
    pub fn to_bytes(&self, input: &[u8]) -> Vec<u8> {
        match self {
            Self::Unchanged | Self::Patch(_) => input.to_vec(),
            Self::Bytes(bytes) => bytes.clone(),
            Self::Pieces(pieces) => {
                let mut bytes = Vec::with_capacity(input.len());
                for piece in pieces {
                    bytes.extend_from_slice(match piece {
                        Piece::Kept(start, end) => input.get(*start..*end).unwrap_or_default(),
                        Piece::New(text) => text.as_bytes(),
                    });
                }
                bytes
            }
        }
    }
}

impl Source<'_> {
    /// Whether an edited history comes out in the format that went in.
    pub(crate) fn keeps_format(&self) -> bool {
        self.in_place
    }

    /// `edited` in the input's form. Formats that cannot be edited in place come out as plain JSON.
    pub(crate) fn output(&self, edited: &Document) -> Output {
        if self.in_place && !edited.root().has_flag(flag::EDITED) {
            return Output::Unchanged;
        }
        if matches!(self.input, Input::Outline(_)) {
            return RawValue::from_string(json::patch(&self.document, edited))
                .map_or(Output::Unchanged, Output::Patch);
        }
        if self.encoding != Encoding::Utf8 {
            return Output::Bytes(encoding::encode(self.output_text(edited), self.encoding));
        }
        let mut pieces = self.pieces(edited);
        let is_ascii = || self.text.as_bytes()[ascii_prefix(self.text.as_bytes())..].is_ascii();
        if matches!(self.input, Input::HostText { original: None, .. }) && !is_ascii() {
            let mut kept: Vec<_> = pieces
                .iter_mut()
                .filter_map(|piece| match piece {
                    Piece::Kept(start, end) => Some((start, end)),
                    Piece::New(_) => None,
                })
                .collect();
            let spans = self.locate(kept.iter().map(|(start, end)| (**start, **end)).collect());
            kept.iter_mut()
                .zip(spans)
                .for_each(|((start, end), span)| (**start, **end) = (span.start, span.end));
        }
        Output::Pieces(pieces)
    }

    /// The bytes of the output, unless that is the document's own JSON.
    pub(crate) fn spliced_size(&self, edited: &Document) -> Option<usize> {
        if self.encoding != Encoding::Utf8 || self.in_place && self.document.original.is_some() {
            return Some(encoding::encode(self.output_text(edited), self.encoding).len());
        }
        let length = |piece: &Piece| match piece {
            Piece::Kept(start, end) => end - start,
            Piece::New(text) => text.len(),
        };
        (self.in_place && edited.host.is_none()).then(|| self.pieces(edited).iter().map(length).sum())
    }

    /// Hands `read` the input that the output makes. Objects have no such input.
    pub(crate) fn reread<T>(&self, edited: &Document, read: impl FnOnce(Input) -> T) -> Option<T> {
        match self.input {
            Input::Outline(_) => None,
            Input::HostText { .. } => Some(read(Input::HostText {
                text: &self.output_text(edited),
                lone_surrogates: &[],
                original: None,
            })),
            _ => Some(read(Input::Bytes(&encoding::encode(self.output_text(edited), self.encoding)))),
        }
    }

    fn output_text(&self, edited: &Document) -> String {
        let pieces = self.pieces(edited);
        let parts = pieces.iter().map(|piece| match piece {
            Piece::Kept(start, end) => self
                .document
                .original
                .map_or(Cow::from(&self.text[*start..*end]), |original| original(*start, *end).into()),
            Piece::New(text) => text.into(),
        });
        parts.collect::<Vec<_>>().concat()
    }

    fn pieces(&self, edited: &Document) -> Vec<Piece> {
        if self.in_place {
            json::splice(&self.text, &self.document, edited)
        } else {
            vec![Piece::New(edited.root().json().into_owned())]
        }
    }
}
