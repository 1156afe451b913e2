use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "retired-content",
    severity: Severity::Warning,
    cause: "A user's text has `citations`, or a reply holds a `document`. Both are rejected from API \
        version 2026-10-21, the SDKs' default. A request does not show its version.",
    help: "Keep citations on assistant text, and documents in user messages.",
    example: r#"[
        {"role":"user","content":[{"type":"text","text":"Is this right?","citations":[{"type":"char_location"}]}]}]"#,
    check,
    ..Rule::DEFAULT
};

fn check<'a>(history: &'a History<'a>, findings: &mut Findings<'a>) {
    for block in history
        .of_kind(Kind::Text)
        .filter(|block| history.uses(Key::Citations) && history.role(block) == Role::User)
    {
        if let Some(citations) =
            block.json.get(Key::Citations).filter(|citations| citations.items().next().is_some())
        {
            findings
                .add(block.json, "This user text has citations.")
                .fix("Removed the citations.", move |rewrite| rewrite.drop(citations));
        }
    }
    for block in history.of_kind(Kind::Document).filter(|block| history.role(block) == Role::Assistant) {
        findings.add(block.json, "This document is directly in an assistant message.");
    }
}
