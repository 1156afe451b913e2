use crate::dialect::anthropic::prelude::*;
use crate::limits::MAX_CACHE_MARKERS as MOST;

pub(crate) const RULE: Rule = Rule {
    name: RuleId::CacheCount,
    changes_prefix: false,
    cause: "There are more than four cache markers, counting `tools`, `system` and the top-level one. \
        Usually each turn adds one and none is removed.",
    help: "Move the marker forward with each turn.",
    api_errors: &["maximum of 4 blocks with cache_control"],
    source: "Anthropic's guide to prompt caching",
    example: r#"[
        {"role":"user","content":[{"type":"text","text":"A","cache_control":{"type":"ephemeral"}},{"type":"text","text":"B","cache_control":{"type":"ephemeral"}},{"type":"text","text":"C","cache_control":{"type":"ephemeral"}},{"type":"text","text":"D","cache_control":{"type":"ephemeral"}},{"type":"text","text":"E","cache_control":{"type":"ephemeral"}}]}]"#,
    needs: &[Key::CacheControl],
    check,
    ..Rule::DEFAULT
};

fn check<'a>(history: &'a History<'a>, findings: &mut Findings<'a>) {
    let markers = markers(history);
    let excess = markers.len().saturating_sub(MOST);
    if excess == 0 {
        return;
    }
    findings
        .add(
            markers[MOST].0,
            format!("There are {} cache markers; at most {MOST} are allowed.", markers.len()),
        )
        .fix("Removed the oldest cache markers of the conversation.", move |rewrite| {
            // Markers on tools and the system prompt serve other conversations too, and the last one serves the next turn.
            let older = &markers[..markers.len() - 1];
            let is_in_messages =
                |(holder, _): &&(Json, Json)| (history.list.id..history.list.end()).contains(&holder.id);
            let by_worth = older
                .iter()
                .filter(is_in_messages)
                .chain(older.iter().filter(|marker| !is_in_messages(marker)));
            by_worth.take(excess).for_each(|&(holder, _)| rewrite.edits.unset(holder, Key::CacheControl));
        });
}

/// Each marker with what holds it, in the order that the API reads them.
pub(crate) fn markers<'a>(history: &History<'a>) -> Vec<(Json<'a>, Json<'a>)> {
    let system = history.document.root().list(Key::System);
    let blocks = history.blocks.iter().flat_map(|block| block.json.list(Key::Content).chain([block.json]));
    let holders = history.tools().chain(system).chain(blocks).chain(history.request);
    holders.filter_map(|holder| Some((holder, holder.get(Key::CacheControl)?))).collect()
}
