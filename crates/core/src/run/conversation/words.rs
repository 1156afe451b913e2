//! What a caller says between turns.

use serde_json::value::RawValue;

use crate::{
    Error, ErrorCode,
    dialect::reply::json_list,
    json::{Document, Json, Key, Shape},
    run::stream::object::verbatim,
};

/// The content of the user message, without the blank texts that the API rejects. `None` if nothing is left.
pub(super) fn content_to_say(json: &str) -> Result<Option<Box<RawValue>>, Error> {
    let refusal =
        || Error::new(ErrorCode::InvalidArgument, "`say` must be a text or a list of content blocks.");
    let document = Document::parse(json).map_err(|_| refusal())?;
    let content = document.root();
    match content.shape() {
        // As from `say: hasNews && news`.
        Shape::False | Shape::Null => Ok(None),
        Shape::String => Ok((!content.is_blank()).then(|| verbatim(json))),
        Shape::Array if content.items().all(|block| block.get(Key::Type).is_some()) => {
            let spoken = content.items().filter(|block| !block.get(Key::Text).is_some_and(Json::is_blank));
            let blocks: Vec<_> = spoken.map(|block| block.json().into_owned()).collect();
            Ok((!blocks.is_empty()).then(|| verbatim(json_list(&blocks))))
        }
        _ => Err(refusal()),
    }
}
