use crate::dialect::anthropic::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: RuleId::ThreadFields,
    cause: "A request that continues a thread has `system` or `tools`. The server keeps those that the thread was \
            created with.",
    help: "Leave both out. To change tools, send `tool_addition` or `tool_removal` in a system message.",
    source: "The SDK's types",
    example: r#"{"model":"claude-opus-5","max_tokens":1024,"system":"Be brief.","thread":{"type":"continue","previous_message_id":"msg_1"},"messages":[
        {"role":"user","content":"What is the weather?"}]}"#,
    needs: &[Key::Thread],
    check,
    ..Rule::DEFAULT
};

fn check<'a>(history: &'a History<'a>, findings: &mut Findings<'a>) {
    for key in [Key::System, Key::Tools] {
        if let Some(field) = history.field(key).filter(|_| history.continues_thread()) {
            findings.add(field, format!("A request that continues a thread cannot have `{}`.", key.name()));
        }
    }
}
