//! An edited document back in the input's form.

use std::borrow::Cow;

use serde::Serialize;
use serde_json::value::RawValue;

use super::{
    encoding::{self, Encoding},
    form::Input,
    format::Format,
    locate::Cursor,
    page::Page,
    source::Source,
};
use crate::{
    json::{self, Document, Piece, Shape, flag},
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

impl Page<'_> {
    /// The output that these pieces of the text make.
    pub(crate) fn output(&self, mut pieces: Vec<Piece>) -> Output {
        if self.is_objects() {
            return patch(format!("{{\"value\":{}}}", self.joined(&pieces)));
        }
        if self.encoding != Encoding::Utf8 {
            return Output::Bytes(encoding::encode(self.joined(&pieces), self.encoding));
        }
        let is_ascii = || self.text.as_bytes()[ascii_prefix(self.text.as_bytes())..].is_ascii();
        if matches!(self.input, Input::HostText { original: None, .. }) && !is_ascii() {
            let mut ranges = Vec::new();
            for piece in &pieces {
                if let Piece::Kept(start, end) = *piece {
                    ranges.push(start..end);
                }
            }
            let kept = pieces.iter_mut().filter(|piece| matches!(piece, Piece::Kept(..)));
            for (piece, span) in kept.zip(self.locate(Cursor::default(), &ranges)) {
                *piece = Piece::Kept(span.start, span.end);
            }
        }
        Output::Pieces(pieces)
    }

    /// Hands `read` the input that these pieces make.
    pub(crate) fn reread<T>(&self, pieces: &[Piece], read: &mut dyn FnMut(Input) -> T) -> T {
        let text = self.joined(pieces);
        match self.input {
            Input::HostText { .. } => {
                read(Input::HostText { text: &text, lone_surrogates: &[], original: None })
            }
            _ => read(Input::Bytes(&encoding::encode(text, self.encoding))),
        }
    }

    fn joined(&self, pieces: &[Piece]) -> String {
        let mut text = String::new();
        for piece in pieces {
            text.push_str(&match (piece, self.input) {
                (&Piece::Kept(start, end), Input::HostText { original: Some(original), .. }) => {
                    original(start, end).into()
                }
                (&Piece::Kept(start, end), _) => Cow::from(&self.text[start..end]),
                (Piece::New(new), _) => new.into(),
            });
        }
        text
    }
}

fn patch(json: String) -> Output {
    RawValue::from_string(json).map_or(Output::Unchanged, Output::Patch)
}

impl Source<'_> {
    /// Whether an edited history comes out in the form that went in. Objects that were searched as JSON do not.
    pub(crate) fn keeps_format(&self) -> bool {
        self.in_place && self.page.is_objects() == self.document.host.is_some()
    }

    pub(crate) fn output_format(&self) -> Format {
        match self.document.root().shape() {
            _ if self.in_place => self.format,
            Shape::Array => Format::Messages,
            _ => Format::Request,
        }
    }

    /// `edited` in the input's form. Formats that cannot be edited in place come out as plain JSON.
    pub(crate) fn output(&self, edited: &Document) -> Output {
        if self.in_place && !edited.root().has_flag(flag::EDITED) {
            return Output::Unchanged;
        }
        if edited.host.is_some() {
            return patch(json::patch(&self.document, edited));
        }
        self.page.output(self.pieces(edited))
    }

    /// The bytes of the output, unless that is the document's own JSON.
    pub(crate) fn spliced_size(&self, edited: &Document) -> Option<usize> {
        let page = &self.page;
        if page.encoding != Encoding::Utf8 || self.in_place && self.document.original.is_some() {
            return Some(encoding::encode(page.joined(&self.pieces(edited)), page.encoding).len());
        }
        let length = |piece: &Piece| match piece {
            Piece::Kept(start, end) => end - start,
            Piece::New(text) => text.len(),
        };
        (self.in_place && edited.host.is_none()).then(|| self.pieces(edited).iter().map(length).sum())
    }

    pub(crate) fn pieces(&self, edited: &Document) -> Vec<Piece> {
        if self.in_place {
            json::splice(&self.page.text, &self.document, edited)
        } else {
            vec![Piece::New(edited.root().json().into_owned())]
        }
    }
}
