use crate::dialect::anthropic::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: RuleId::CachePlacement,
    changes_prefix: false,
    cause: "`cache_control` is on a thinking block, a deferred tool, or a block inside a result. Reports \
        conflict on the last, unless the result has a second marker.",
    help: "Put the marker on the `tool_result` itself, and never on thinking or deferred tools.",
    api_errors: &[
        "cache_control may not be specified within",
        "thinking.cache_control: Extra inputs are not permitted",
    ],
    source: "Anthropic's guide to tool search, and public reports",
    example: r#"[
        {"role":"user","content":"What is the weather?"},
        {"role":"assistant","content":[{"type":"thinking","thinking":"Look it up.","signature":"c2ln","cache_control":{"type":"ephemeral"}},{"type":"tool_use","id":"toolu_a","name":"get_weather","input":{"city":"Oslo"}}]},
        {"role":"user","content":[{"type":"tool_result","tool_use_id":"toolu_a","content":"4 °C"}]}]"#,
    needs: &[Key::CacheControl],
    check,
    ..Rule::DEFAULT
};

fn check<'a>(history: &'a History<'a>, findings: &mut Findings<'a>) {
    let is_marked = |value: &Json| value.get(Key::CacheControl).is_some();
    let thinking = history.of_kind(Kind::Thinking).map(|block| (block.json, "A thinking block"));
    let deferred =
        history.tools().filter(|tool| tool.is_true(Key::DeferLoading)).map(|tool| (tool, "A deferred tool"));
    for (value, what) in thinking.chain(deferred).filter(|(value, _)| is_marked(value)) {
        findings
            .add(value, format!("{what} cannot have `cache_control`."))
            .fix("Removed a cache marker.", move |rewrite| rewrite.edits.unset(value, Key::CacheControl));
    }
    for result in history.results() {
        let marked = result.json.list(Key::Content).filter(is_marked);
        let Some(last) = marked.clone().last() else { continue };
        let severity = if is_marked(&result.json) || marked.clone().count() > 1 {
            Severity::Error
        } else {
            Severity::Warning
        };
        findings.add(last, "This cache marker is inside a result.").about(result).severity(severity).fix(
            "Moved the cache marker onto the result.",
            move |rewrite| {
                marked.clone().for_each(|block| rewrite.edits.unset(block, Key::CacheControl));
                if let Some(marker) = last.get(Key::CacheControl).filter(|_| !is_marked(&result.json)) {
                    rewrite.edits.set(result.json, Key::CacheControl, marker);
                }
            },
        );
    }
}
