//! The batch or history that a page's author has written into an embed.

use serde::{Deserialize, de::IgnoredAny};
use toolbatch::Options;

use super::{
    examples,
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
    #[derive(Deserialize)]
    struct Probe {
        #[serde(alias = "turns")]
        calls: Option<IgnoredAny>,
        user: Option<IgnoredAny>,
        tools: Option<IgnoredAny>,
        #[serde(alias = "role")]
        messages: Option<IgnoredAny>,
    }
    if !json.trim_start().starts_with('{') {
        return false;
    }
    match serde_json::from_str::<Probe>(json) {
        Ok(probe) => {
            probe.calls.is_some() || probe.messages.is_none() && probe.user.or(probe.tools).is_some()
        }
        Err(_) => {
            let has = |key| has_key(json, key);
            (has("calls") || has("turns"))
                && !has("messages")
                && toolbatch::check(text, &Options::default()).is_err()
        }
    }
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
    let (mut bytes, mut at, mut last_comma) = (text.as_bytes().to_vec(), 0, None);
    while at < bytes.len() {
        let comment_end = match bytes[at..] {
            [b'/', b'/', ..] => text[at..].find('\n'),
            [b'/', b'*', ..] => text[at + 2..].find("*/").map(|length| length + 4),
            _ => Some(0),
        };
        let comment_end = comment_end.map_or(bytes.len(), |length| at + length);
        if comment_end > at {
            for byte in bytes[at..comment_end].iter_mut().filter(|byte| **byte != b'\n') {
                *byte = b' ';
            }
            at = comment_end;
            continue;
        }
        match (bytes[at], last_comma) {
            (b'}' | b']', Some(comma)) => bytes[comma] = b' ',
            (b'"', _) => at = string_end(&bytes, at),
            _ => {}
        }
        if !bytes[at].is_ascii_whitespace() {
            last_comma = (bytes[at] == b',').then_some(at);
        }
        at += 1;
    }
    String::from_utf8(bytes).unwrap_or_default()
}

/// The closing quote, or the last byte if there is none.
fn string_end(bytes: &[u8], mut at: usize) -> usize {
    at += 1;
    while at < bytes.len() && bytes[at] != b'"' {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    at.min(bytes.len() - 1)
}
