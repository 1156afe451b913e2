use crate::dialect::anthropic::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: RuleId::Prefill,
    cause: "The request ends on an assistant message. Models from 4.6 on do not continue a prefilled \
        reply, and older ones reject one that ends in whitespace.",
    help: "End the request with a user message. For JSON, use structured outputs.",
    api_errors: &[
        "does not support assistant message prefill",
        "final assistant content cannot end with trailing whitespace",
    ],
    source: "Anthropic's page on errors",
    example: r#"{"model":"claude-opus-5","max_tokens":1024,"messages":[
        {"role":"user","content":"What is the weather?"},
        {"role":"assistant","content":"The weather is"}]}"#,
    needs: &[Key::Messages],
    check,
    ..Rule::DEFAULT
};

fn check<'a>(history: &'a History<'a>, findings: &mut Findings<'a>) {
    // Each of these makes it right to end on a reply.
    if history.is_resuming
        || history.field(Key::Compaction).or(history.field(Key::FallbackCreditToken)).is_some()
    {
        return;
    }
    let Some(turn) = history
        .turns
        .last()
        .filter(|turn| history.request.is_some() && turn.role == Role::Assistant && turn.calls.is_empty())
    else {
        return;
    };
    let Some(last) =
        history.blocks_in(turn).next_back().filter(|_| turn.messages.end == history.messages.len())
    else {
        return;
    };
    let Some(text) = last.text().filter(|text| last.kind == Kind::Text && !text.is_blank()) else { return };
    // A paused turn is resumed by sending it back, and may look just like a finished one.
    let may_be_paused = history
        .blocks_in(turn)
        .any(|block| matches!(block.kind, Kind::ServerCall | Kind::ServerResult | Kind::Compaction));
    if history.blocks_in(turn).any(|block| block.kind == Kind::ServerCall && block.link == Link::None) {
        return;
    }
    let severity = if may_be_paused { Severity::Warning } else { Severity::Error };
    if history.model.is_some_and(|model| model.prefill == Support::No) {
        findings
            .add(
                history.messages[last.message].json,
                "The request ends on assistant text, which this model does not continue.",
            )
            .severity(severity)
            .fix("Added a user message that asks Claude to continue.", move |rewrite| {
                rewrite.add_message_after(turn.messages.end - 1, message(Role::User, "Continue.".into()))
            });
    } else if let Some(prefill) = text.string().filter(|prefill| prefill.ends_with(char::is_whitespace)) {
        findings
            .add(last.json, "The prefilled text ends in whitespace.")
            .severity(severity)
            .fix("Trimmed the end of the prefilled text.", move |rewrite| {
                rewrite.edits.replace(text, prefill.trim_end())
            });
    }
}
