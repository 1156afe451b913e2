//! The batch or history that a page's author has written into an embed.

use serde::de::IgnoredAny;
use toolbatch::Options;

use super::{
    examples,
    json::{fields_of, string_length},
    session::{Session, View},
    stored::Work,
};

pub fn read(text: &str) -> Result<Work, String> {
    let text = text.trim();
    let json = strict_json(text);
    if !is_batch(text, &json) {
        let session = Session { view: View::Inspect, ..examples::first().session };
        return Ok(Work { session, pasted: Some(text.into()) });
    }
    let session = Session::from_json(&json).map_err(|why| format!("This batch cannot be read: {why}."))?;
    Ok(Work { session, pasted: None })
}

fn is_batch(text: &str, json: &str) -> bool {
    if !json.trim_start().starts_with('{') {
        return false;
    }
    if serde_json::from_str::<IgnoredAny>(json).is_err() {
        // A batch with a typo, unless it is a history in a syntax other than JSON.
        let has = |key| has_key(json, key);
        return (has("calls") || has("turns"))
            && !has("messages")
            && toolbatch::check(text, &Options::default()).is_err();
    }
    let fields = fields_of(json);
    let has = |key| fields.get(key).is_some_and(|value| value.get() != "null");
    let has_messages = has("messages") || has("role");
    has("calls") || has("turns") || (!has_messages && (has("user") || has("tools")))
}

/// In quotes of either kind, or none.
fn has_key(json: &str, key: &str) -> bool {
    json.split(':').any(|before| {
        let start = before.trim_end_matches(['"', '\'', ' ']).strip_suffix(key);
        start.is_some_and(|start| !start.ends_with('_'))
    })
}

/// With spaces for comments and trailing commas, so that lines and columns stay.
fn strict_json(text: &str) -> String {
    let (mut json, mut last_comma) = (String::new(), None);
    while json.len() < text.len() {
        let token = first_token(&text[json.len()..]);
        if token.starts_with("//") || token.starts_with("/*") {
            json.extend(token.bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }));
            continue;
        }
        if let ("}" | "]", Some(comma)) = (token, last_comma) {
            json.replace_range(comma..comma + 1, " ");
        }
        if !token.trim_ascii().is_empty() {
            last_comma = (token == ",").then_some(json.len());
        }
        json += token;
    }
    json
}

/// A comment, a string, or else one character.
fn first_token(text: &str) -> &str {
    let length = match text.as_bytes() {
        [b'/', b'/', ..] => text.find('\n').unwrap_or(text.len()),
        [b'/', b'*', ..] => text[2..].find("*/").map_or(text.len(), |inside| inside + "/**/".len()),
        [b'"', ..] => string_length(text),
        _ => text.ceil_char_boundary(1),
    };
    &text[..length]
}
