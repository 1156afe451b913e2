//! Outcomes to the one user message that answers a reply.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{ReplyBlock, reply, shorten::shorten};
use crate::{
    Error, ErrorCode, Input, Options,
    content::is_result_block,
    input::Source,
    json::{Document, Json, Key, compact, mend, quote},
    repair::{Policy, settle},
    rules::salvage::UNKNOWN_OUTCOME,
    wording::{clip, code},
};

const EMPTY_ERROR: &str = "The tool call failed with an empty error message.";

/// The rules about what one result may hold. Their fixes make any blocks acceptable.
const RESULT_RULES: Policy = Policy {
    only: &[
        "extra-field",
        "error-result",
        "mixed-search-results",
        "image-type",
        "browser-state",
        "toolset-result",
        "empty-text",
        "cache-placement",
    ],
    ..Policy::FULL
};

/// What one call gave.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Outcome {
    /// The call's id.
    pub id: String,
    /// A string or a list of content blocks is sent as it is, and any other value as JSON text.
    #[serde(default, deserialize_with = "even_null")]
    pub content: Option<Box<RawValue>>,
    /// Whether the call failed.
    #[serde(default)]
    pub is_error: bool,
}

fn even_null<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<Box<RawValue>>, D::Error> {
    Box::deserialize(deserializer).map(Some)
}

/// The message as JSON: one result for each client call, in call order. `None` when the reply has no such call.
///
/// With `max_output_bytes`, the longest texts are shortened until all fit.
pub fn assemble(
    reply: &[ReplyBlock],
    outcomes: &[Outcome],
    max_output_bytes: Option<usize>,
) -> Result<Option<String>, Error> {
    let blocks = reply::standing(reply);
    let calls: Vec<_> = blocks.iter().filter(|block| block.kind == "tool_use").collect();
    let matched = match_outcomes(reply, &calls, outcomes)?;
    let only_results = reply::allows_only_results(blocks);
    let (mut results, mut beside) = (Vec::new(), Vec::new());
    for (call, outcome) in calls.into_iter().zip(matched) {
        let mut parts = match outcome {
            Some(outcome) => answer(call, outcome.content.as_deref(), outcome.is_error, only_results)?,
            None => vec![result(call, Some(&quote(UNKNOWN_OUTCOME)), true)],
        };
        beside.extend(parts.drain(1..));
        results.extend(parts);
    }
    if results.is_empty() {
        return Ok(None);
    }
    results.extend(beside);
    let message = ["{\"role\":\"user\",\"content\":[", &results.join(","), "]}"].concat();
    let message =
        if message.contains("\"cache_control\":") { limit_cache_markers(message)? } else { message };
    Ok(Some(max_output_bytes.and_then(|most| shorten(&message, most)).unwrap_or(message)))
}

fn limit_cache_markers(message: String) -> Result<String, Error> {
    let history = format!("[{message}]");
    let source = Source::read(Input::Text(&history), None)?;
    let policy = Policy { only: &["cache-count", "cache-order"], ..Policy::FULL };
    let settled = settle(&source, Cow::Borrowed(&source.document), &Options::default(), policy)?;
    Ok(settled.document.root().items().next().map_or(message, |message| message.json().into_owned()))
}

fn match_outcomes<'o>(
    reply: &[ReplyBlock],
    calls: &[&ReplyBlock],
    outcomes: &'o [Outcome],
) -> Result<Vec<Option<&'o Outcome>>, Error> {
    // A withdrawn call is known, but has no place to fill.
    let mut places: FxHashMap<&str, Option<Vec<usize>>> =
        reply.iter().filter(|block| block.kind == "tool_use").map(|call| (&*call.id, None)).collect();
    for (place, call) in calls.iter().enumerate().rev() {
        places.entry(&call.id).or_default().get_or_insert_default().push(place);
    }
    let mut matched = vec![None; calls.len()];
    for outcome in outcomes {
        let id = || code(&outcome.id);
        let open = places.get_mut(&*outcome.id).ok_or_else(|| {
            Error::new(ErrorCode::UnknownId, format!("No client call of the reply has the id {}.", id()))
        })?;
        if let Some(open) = open {
            let place = open.pop().ok_or_else(|| {
                Error::new(
                    ErrorCode::RepeatedId,
                    format!("There is more than one outcome for the id {}.", id()),
                )
            })?;
            matched[place] = Some(outcome);
        }
    }
    Ok(matched)
}

/// The call's result, then any blocks that have to stand beside it.
fn answer(
    call: &ReplyBlock,
    content: Option<&RawValue>,
    is_error: bool,
    only_results: bool,
) -> Result<Vec<String>, Error> {
    let json = content.map(|content| mend(content.get()));
    let list =
        json.as_deref().filter(|json| json.starts_with('[')).and_then(|json| Document::parse(json).ok());
    let blocks = list
        .as_ref()
        .map(Document::root)
        .filter(|list| !list.is_empty() && list.items().all(is_result_block));
    let content = match (blocks, json.as_deref()) {
        (Some(blocks), _) if call.is_programmatic() => Some(Cow::Owned(as_text_blocks(blocks))),
        (Some(blocks), _) => Some(blocks.json()),
        (_, None | Some("\"\"")) if is_error => Some(quote(EMPTY_ERROR).into()),
        (_, Some(text)) if text.starts_with('"') => Some(text.into()),
        (_, other) => other.map(|json| quote(&compact(json)).into()),
    };
    let draft = result(call, content.as_deref(), is_error);
    if blocks.is_none() && call.toolset_name.is_none() {
        return Ok(vec![draft]);
    }
    match (conform(call, &draft)?, blocks) {
        (parts, Some(blocks)) if only_results && parts.len() > 1 => {
            conform(call, &result(call, Some(&as_text_blocks(blocks)), is_error))
        }
        (parts, _) => Ok(parts),
    }
}

fn as_text_blocks(blocks: Json) -> String {
    let as_text = |block: Json| {
        let text = match block.get(Key::Source).filter(|source| source.text(Key::Type) == "base64") {
            _ if block.text(Key::Type) == "text" => return block.json().into_owned(),
            Some(_) => format!(
                "[The tool's {} is left out: this result can hold only text.]",
                clip(&block.text(Key::Type))
            ),
            None => block.compact(),
        };
        ["{\"type\":\"text\",\"text\":", &quote(&text), "}"].concat()
    };
    ["[", &blocks.items().map(as_text).collect::<Vec<_>>().join(","), "]"].concat()
}

fn result(call: &ReplyBlock, content: Option<&str>, is_error: bool) -> String {
    let mut json =
        ["{\"type\":\"tool_result\",\"tool_use_id\":", &quote(&call.id), &toolset_member(call)].concat();
    json.extend(content.into_iter().flat_map(|content| [",\"content\":", content]));
    json + if is_error { ",\"is_error\":true}" } else { "}" }
}

fn toolset_member(call: &ReplyBlock) -> String {
    call.toolset_name.as_deref().map(|name| [",\"toolset_name\":", &quote(name)].concat()).unwrap_or_default()
}

/// Repairs a result as part of the smallest history that holds it.
fn conform(call: &ReplyBlock, draft: &str) -> Result<Vec<String>, Error> {
    let (id, name, toolset) = (quote(&call.id), quote(&call.name), toolset_member(call));
    let history = format!(
        r#"[{{"role":"assistant","content":[{{"type":"tool_use","id":{id},"name":{name}{toolset}}}]}},{{"role":"user","content":[{draft}]}}]"#
    );
    let source = Source::read(Input::Text(&history), None)?;
    let settled = settle(&source, Cow::Borrowed(&source.document), &Options::default(), RESULT_RULES)?;
    let answer = settled.document.root().items().skip(1).flat_map(|message| message.list(Key::Content));
    Ok(answer.map(|block| block.json().into_owned()).collect())
}
