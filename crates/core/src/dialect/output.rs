//! A tool returns blocks in Anthropic's form, whatever the dialect. This tells them from records that resemble them.

use crate::json::{Json, Key, Shape};

pub(crate) const IMAGE_TYPES: [&str; 4] = ["image/jpeg", "image/png", "image/gif", "image/webp"];

type Member<'t> = (Key, &'t dyn Fn(Json) -> bool);

/// Whether the API takes `value` as a block of a result. A record has other fields, or lacks some.
pub(crate) fn is_result_block(value: Json) -> bool {
    let marker: Member = (Key::CacheControl, &is_cache_marker);
    let citations: Member = (Key::Citations, &is_object);
    match &*value.text(Key::Type) {
        "text" => is_text_block(value),
        "image" => is_image_block(value),
        "document" => has_only(
            value,
            &[(Key::Source, &is_document_source)],
            &[marker, citations, (Key::Title, &is_string), (Key::Context, &is_string)],
        ),
        "search_result" => {
            let is_texts = |list: Json| list.items().next().is_some() && list.items().all(is_filled_text);
            let required: [Member; 3] =
                [(Key::Source, &is_string), (Key::Title, &is_string), (Key::Content, &is_texts)];
            has_only(value, &required, &[marker, citations])
        }
        "tool_reference" => has_only(value, &[(Key::ToolName, &is_string)], &[marker]),
        "browser_state" => {
            has_only(value, &[(Key::Tabs, &is_list)], &[marker, (Key::StateChanges, &is_list)])
        }
        _ => false,
    }
}

/// The format whose signature the base64 text starts with.
pub(crate) fn image_type_of(data: Json) -> Option<&'static str> {
    match data.head(16) {
        head if head.starts_with("iVBORw0KGg") => Some("image/png"),
        head if head.starts_with("/9j/") => Some("image/jpeg"),
        head if head.starts_with("R0lGOD") => Some("image/gif"),
        head if head.starts_with("UklGR") && head.get(12..16) == Some("RUJQ") => Some("image/webp"),
        _ => None,
    }
}

/// Whether `object` has all `required` members, and no others but its `type` and the `optional` ones.
fn has_only(object: Json, required: &[Member], optional: &[Member]) -> bool {
    let is_allowed =
        |member: Json| match required.iter().chain(optional).find(|(key, _)| *key == member.key()) {
            Some((_, fits)) => member.is(Shape::Null) || fits(member),
            None => member.key() == Key::Type,
        };
    required.iter().all(|(key, _)| object.get(*key).is_some()) && object.children().all(is_allowed)
}

fn is_text_block(block: Json) -> bool {
    // Citations are rejected in a user message, so a text that has any goes as a record.
    let optional: [Member; 2] =
        [(Key::CacheControl, &is_cache_marker), (Key::Citations, &|list| is_list(list) && list.is_empty())];
    block.has_text(Key::Type, "text") && has_only(block, &[(Key::Text, &is_string)], &optional)
}

/// Text inside another block, where nothing mends it.
fn is_filled_text(block: Json) -> bool {
    is_text_block(block) && !block.get(Key::Text).is_some_and(Json::is_empty)
}

fn is_image_block(block: Json) -> bool {
    let is_source = |source: Json| {
        let is_supported = IMAGE_TYPES.contains(&&*source.text(Key::MediaType))
            || source.get(Key::Data).and_then(image_type_of).is_some();
        is_reference(source) || is_encoded(source) && is_supported
    };
    let optional: [Member; 2] = [(Key::CacheControl, &is_cache_marker), (Key::Transformations, &is_object)];
    block.has_text(Key::Type, "image") && has_only(block, &[(Key::Source, &is_source)], &optional)
}

fn is_document_source(source: Json) -> bool {
    match &*source.text(Key::Type) {
        "base64" => is_encoded(source) && source.has_text(Key::MediaType, "application/pdf"),
        "text" => {
            let is_plain = |media_type: Json| media_type.string().is_some_and(|name| name == "text/plain");
            has_only(source, &[(Key::Data, &is_string), (Key::MediaType, &is_plain)], &[])
        }
        "content" => {
            let is_part = |block: Json| is_filled_text(block) || is_image_block(block);
            has_only(
                source,
                &[(Key::Content, &|parts| is_string(parts) || is_list(parts) && parts.items().all(is_part))],
                &[],
            )
        }
        _ => is_reference(source),
    }
}

fn is_encoded(source: Json) -> bool {
    let is_base64 = |data: Json| is_string(data) && !data.is_empty() && !data.head(16).starts_with("data:");
    source.has_text(Key::Type, "base64")
        && has_only(source, &[(Key::Data, &is_base64), (Key::MediaType, &is_string)], &[])
}

fn is_reference(source: Json) -> bool {
    match &*source.text(Key::Type) {
        "url" => has_only(source, &[(Key::Url, &is_string)], &[]),
        "file" => has_only(source, &[(Key::FileId, &is_string)], &[]),
        _ => false,
    }
}

fn is_cache_marker(marker: Json) -> bool {
    let is_ttl = |ttl: Json| ttl.string().is_some_and(|ttl| ttl == "5m" || ttl == "1h");
    marker.has_text(Key::Type, "ephemeral") && has_only(marker, &[], &[(Key::Ttl, &is_ttl)])
}

fn is_string(value: Json) -> bool {
    value.is(Shape::String)
}

fn is_list(value: Json) -> bool {
    value.is(Shape::Array)
}

fn is_object(value: Json) -> bool {
    value.is(Shape::Object)
}
