use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "wrong-role",
    cause: "A result was stored in an assistant message, or a call or thinking in a user message.",
    help: "Keep calls in assistant messages and results in user messages.",
    api_errors: &["blocks can only be in `user` messages", "blocks can only be in `assistant` messages"],
    example: r#"[
        {"role":"user","content":"What is the weather?"},
        {"role":"assistant","content":[{"type":"tool_use","id":"toolu_a","name":"get_weather","input":{"city":"Oslo"}},{"type":"tool_result","tool_use_id":"toolu_a","content":"4 °C"}]}]"#,
    check,
    ..Rule::DEFAULT
};

fn check<'a>(history: &'a History<'a>, findings: &mut Findings<'a>) {
    for (index, holder) in history.messages.iter().enumerate() {
        let belongs_elsewhere = move |block: &&Block| match block.kind {
            Kind::Call => holder.role != Role::Assistant,
            Kind::ServerCall | Kind::ServerResult | Kind::Thinking => holder.role == Role::User,
            Kind::Result => holder.role != Role::User,
            _ => false,
        };
        let strays = history.blocks_of(holder).iter().filter(belongs_elsewhere);
        let Some(first) = strays.clone().next() else { continue };
        let (what, role) =
            (code(&first.type_name()), if first.kind == Kind::Result { "user" } else { "assistant" });
        let finding = findings.add(
            first.json,
            format!(
                "This {what} block is in a message with the role `{}`, not `{role}`.",
                holder.role.name()
            ),
        );
        strays.clone().for_each(|stray| _ = finding.about(stray));
        finding.fix("Moved blocks into a message with the right role.", move |rewrite| {
            let blocks = strays
                .clone()
                .filter(|stray| (stray.kind == Kind::Result) == (first.kind == Kind::Result))
                .map(|stray| rewrite.take(stray))
                .collect();
            rewrite.add_message_after(index, message(role, New::Array(blocks)));
        });
    }
}
