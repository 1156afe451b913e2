use crate::rules::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: RuleId::StaleThinking,
    cause: "Something before a thinking block changed: the system prompt, the tools or an earlier message. \
        Newer models bind thinking to that prefix. A request alone does not show this, so `check` never \
        reports it; `repair` and `trim` remove the thinking that their own edits invalidate.",
    help: "Only append to a history. After an edit, drop all later thinking, or set \
        `thinking.block_binding.prefix_mismatch_behavior` to `drop_block`.",
    api_errors: &["The block is bound to a different conversation"],
    source: "Anthropic's page on thinking prefix checks",
    example: r#"{"model":"claude-opus-5-6","max_tokens":1024,"messages":[
        {"role":"user","content":"What is the weather?"},
        {"role":"assistant","content":[{"type":"tool_use","id":"toolu_a","name":"get_weather","input":{"city":"Oslo"}}]},
        {"role":"user","content":"Still there?"},
        {"role":"assistant","content":[{"type":"thinking","thinking":"Look it up.","signature":"c2ln"},{"type":"text","text":"Yes."}]},
        {"role":"user","content":"Good."}]}"#,
    check,
    ..Rule::DEFAULT
};

fn check<'a>(history: &'a History<'a>, findings: &mut Findings<'a>) {
    let Some(first) = history.of_kind(Kind::Thinking).find(|block| block.json.has_flag(flag::STALE)) else {
        return;
    };
    // A reply's thinking goes whole or not at all.
    for block in history.of_kind(Kind::Thinking).filter(|block| block.turn >= first.turn) {
        findings
            .add(block.json, "This thinking was written for a prefix that has changed.")
            .fix("Removed thinking that an earlier change invalidates.", move |rewrite| {
                rewrite.discard(block)
            });
    }
}
