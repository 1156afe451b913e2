use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "split-turn",
    cause: "Two messages in a row have the same role. Anthropic's API merges them; the gateways that \
        `endpoint: \"strict\"` stands for do not. It is reported only with that option.",
    help: "Merge consecutive messages of one role.",
    api_errors: &["roles must alternate"],
    example: r#"[
        {"role":"user","content":"Hello."},
        {"role":"user","content":"What is the weather?"}]"#,
    check,
    ..Rule::DEFAULT
};

fn check<'a>(history: &'a History<'a>, findings: &mut Findings<'a>) {
    for turn in history
        .turns
        .iter()
        .filter(|turn| history.is_strict && turn.messages.len() > 1 && turn.role != Role::System)
    {
        let messages = &history.messages[turn.messages.clone()];
        let has_split_results = history.answers_in(turn).any(|result| result.message != turn.messages.start);
        if has_split_results
            || messages.iter().any(|message| message.role == Role::System || message.has_foreign_role)
        {
            continue;
        }
        findings
            .add(messages[1].json, format!("This {} message follows another.", turn.role.name()))
            .see(messages[0].json)
            .fix("Merged consecutive messages of one role.", move |rewrite| {
                rewrite.edits.set(
                    messages[0].json,
                    Key::Content,
                    New::Array(history.blocks_in(turn).map(Block::kept).collect()),
                );
                messages[1..].iter().for_each(|message| rewrite.edits.remove(message.json));
            });
    }
}
