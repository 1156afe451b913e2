use crate::dialect::anthropic::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: RuleId::RetiredContent,
    severity: Severity::Warning,
    cause: "A user's text has `citations`, or a reply holds a `document`. Both are rejected from API \
        version 2026-10-21, the SDKs' default. A request does not show its version.",
    help: "Keep citations on assistant text, and documents in user messages.",
    source: "Anthropic's page on versioning",
    example: r#"[
        {"role":"user","content":[{"type":"text","text":"Is this right?","citations":[{"type":"char_location"}]}]}]"#,
    check,
    ..Rule::DEFAULT
};

fn check<'a>(history: &'a History<'a>, findings: &mut Findings<'a>) {
    if history.uses(Key::Citations) {
        for block in history.blocks.iter().filter(|block| history.role(block) == Role::User) {
            check_citations(block.json, findings);
        }
    }
    for block in history.of_kind(Kind::Document).filter(|block| history.role(block) == Role::Assistant) {
        findings.add(block.json, "This document is directly in an assistant message.");
    }
}

/// Text stands at any depth: in a result, a search result or a document's source.
fn check_citations<'a>(block: Json<'a>, findings: &mut Findings<'a>) {
    if block.has_text(Key::Type, "text") && block.list(Key::Citations).next().is_some() {
        findings
            .add(block, "This user text has citations.")
            .fix("Removed the citations.", move |rewrite| rewrite.edits.unset(block, Key::Citations));
    }
    let sourced = block.get(Key::Source).into_iter().flat_map(|source| source.list(Key::Content));
    for inner in block.list(Key::Content).chain(sourced) {
        check_citations(inner, findings);
    }
}
