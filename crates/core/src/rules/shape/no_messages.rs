use crate::rules::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: RuleId::NoMessages,
    cause: "The list of messages is empty, usually because a filter or a window removed everything.",
    help: "Send at least one message.",
    api_errors: &["at least one message is required"],
    source: "Published probes of the API",
    example: r#"{"model":"claude-opus-5","max_tokens":1024,"messages":[]}"#,
    check,
    ..Rule::DEFAULT
};

fn check<'a>(history: &'a History<'a>, findings: &mut Findings<'a>) {
    // A paused turn on a thread is resumed with no message.
    if history.messages.is_empty()
        && history.field(Key::Thread).is_none_or(|thread| !thread.has_text(Key::Type, "continue"))
    {
        findings.add(history.list, "There are no messages.");
    }
}
