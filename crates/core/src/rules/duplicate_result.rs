use rustc_hash::{FxHashMap, FxHashSet};

use super::prelude::*;
use crate::json::quote;

pub(super) const RULE: Rule = Rule {
    name: "duplicate-result",
    cause: "A call has two results: one was stored twice, or a placeholder was written and the real result \
        came later.",
    help: "Send exactly one result for each call.",
    api_errors: &["each tool_use must have a single result", "Found multiple `tool_result` blocks"],
    example: r#"[
        {"role":"user","content":"What is the weather?"},
        {"role":"assistant","content":[{"type":"tool_use","id":"toolu_a","name":"get_weather","input":{"city":"Oslo"}}]},
        {"role":"user","content":[{"type":"tool_result","tool_use_id":"toolu_a","content":"Cancelled.","is_error":true},{"type":"tool_result","tool_use_id":"toolu_a","content":"4 °C"}]}]"#,
    check,
    ..Rule::DEFAULT
};

fn check<'a>(history: &'a History<'a>, findings: &mut Findings<'a>) {
    for (first, later) in repeats(history, false) {
        let finding = findings
            .add(later[0].json, format!("The call {} already has a result.", code(&first.id)))
            .about(first);
        if first.is_running() {
            // What the API does with a result after an async call has ended is not established.
            finding.severity(Severity::Warning);
        } else if later.iter().chain([&first]).any(|result| result.kind == Kind::ServerResult) {
            finding.fix("Kept a server call's further result as text.", move |rewrite| {
                later.iter().for_each(|result| rewrite.replace(result, salvage::as_labelled_output(result)))
            });
        } else {
            finding.fix("Merged the call's results into one.", move |rewrite| merge(rewrite, first, &later));
        }
    }
}

/// Each first result that has further ones, with those.
pub(super) fn repeats<'a>(
    history: &'a History<'a>,
    counts_follow_ups: bool,
) -> Vec<(&'a Block<'a>, Vec<&'a Block<'a>>)> {
    let mut later: FxHashMap<usize, Vec<&Block>> = FxHashMap::default();
    for result in &history.blocks {
        match result.link {
            Link::FollowUp(_) if !counts_follow_ups => {}
            Link::Repeat(first) | Link::FollowUp(first) => later.entry(first).or_default().push(result),
            _ => {}
        }
    }
    let blocks = &history.blocks[..if later.is_empty() { 0 } else { history.blocks.len() }];
    blocks.iter().filter_map(|first| Some((first, later.remove(&first.index)?))).collect()
}

pub(super) fn merge<'a>(rewrite: &mut Rewrite<'a>, first: &'a Block<'a>, later: &[&'a Block<'a>]) {
    let mut seen = FxHashSet::from_iter([quote(salvage::UNKNOWN_OUTCOME)]);
    let all = || [first].into_iter().chain(later.iter().copied());
    let mut is_news = |result: &&Block| match result.content().filter(|content| !content.is_empty()) {
        Some(content) => seen.insert(content.compact()),
        None => salvage::stray_output(result.json).is_some(),
    };
    let distinct: Vec<_> = all().filter(|result| is_news(result)).collect();
    let content = match distinct[..] {
        [] => None,
        [only] if only.index == first.index => None,
        [only] => salvage::stray_output(only.json).or(only.content().map(New::from)),
        _ => {
            Some(New::Array(distinct.iter().flat_map(|result| salvage::output_blocks(result.json)).collect()))
        }
    };
    if let Some(content) = content {
        rewrite.edits.set(first.json, Key::Content, content);
    }
    // One success means that the call succeeded.
    if first.is_error() && !all().all(Block::is_error) {
        rewrite.edits.unset(first.json, Key::IsError);
        rewrite.edits.unset(first.json, Key::Status);
    }
    later.iter().for_each(|result| rewrite.discard(result));
}
