//! What a search gives.

use std::{ops::Range, rc::Rc};

use crate::{
    input::{detect::Refusal, format::Format, offsets::OffsetMap},
    json::Document,
};

/// A history, or what was meant as one. Offsets are the input's.
pub(in crate::input) struct Found<'s> {
    pub range: Range<usize>,
    pub content: Result<Parsed<'s>, Refusal>,
}

pub(in crate::input) struct Parsed<'s> {
    /// A request or a list; or else several values, which are messages or rows.
    pub document: Document<'s>,
    /// `None` for JSON that is all of the input.
    pub syntax: Option<Format>,
    /// Leads back to the input when the document was scanned from a translation of it.
    pub offsets: Option<Rc<OffsetMap>>,
    /// The lines between a transcript's rows that cannot be read.
    pub torn: Vec<Range<usize>>,
}

impl<'s> Parsed<'s> {
    pub fn plain(document: Document<'s>, syntax: Option<Format>) -> Self {
        Self { document, syntax, offsets: None, torn: Vec::new() }
    }
}
