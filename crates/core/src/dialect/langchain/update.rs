//! Recognises what a LangGraph node returns. Judged as a history, its calls and results would all lack partners.

use super::read::read;
use crate::{
    Error, ErrorCode, Format,
    history::{Role, Setting},
    json::{Document, Shape},
};

/// The refusal of a print of `{"messages": […]}` that holds only a reply, or only results.
pub(super) fn refusal(document: &Document, format: Format) -> Option<Error> {
    let root = document.root();
    let is_print = matches!(format, Format::Python | Format::Javascript);
    if !is_print || !root.is(Shape::Object) || root.entries().count() != 1 {
        return None;
    }
    let history = read(document, &Setting::default());
    let [turn] = &history.turns[..] else { return None };
    let has_only_results = !turn.results.is_empty() && turn.results.len() == turn.blocks.len();
    let message = "Found one of LangGraph's updates, which is only part of a history. \
        Print the state's `messages`, or stream with the mode `values`";
    (turn.role == Role::Assistant || has_only_results)
        .then(|| Error::new(ErrorCode::UnsupportedFormat, message))
}
