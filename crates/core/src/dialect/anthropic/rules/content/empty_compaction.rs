use crate::dialect::anthropic::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: RuleId::EmptyCompaction,
    cause: "A `compaction` block's content is an empty string.",
    help: "Send the block back as it came, or leave it out.",
    api_errors: &["compaction.content"],
    source: "Anthropic's guide to compaction",
    example: r#"[
        {"role":"user","content":"What is the weather?"},
        {"role":"assistant","content":[{"type":"compaction","content":""},{"type":"text","text":"Mild."}]},
        {"role":"user","content":"Thanks."}]"#,
    check,
    ..Rule::DEFAULT
};

fn check<'a>(history: &'a History<'a>, findings: &mut Findings<'a>) {
    for block in history.of_kind(Kind::Compaction).filter(|block| block.content().is_some_and(Json::is_empty))
    {
        findings
            .add(block.json, "This compaction block is empty.")
            .fix("Removed an empty compaction block.", move |rewrite| rewrite.discard(block));
    }
}
