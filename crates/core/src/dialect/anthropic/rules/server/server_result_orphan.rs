use crate::dialect::anthropic::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: RuleId::ServerResultOrphan,
    cause: "A server tool's result has lost its call, usually to trimming or a format conversion. A result \
        whose encrypted fields were edited is rejected too, though a request does not show that.",
    help: "Keep a server call and its result together, in their order, and unchanged.",
    api_errors: &[
        "Invalid `encrypted_content`",
        "must have a corresponding `server_tool_use` block",
        "must have a corresponding `mcp_tool_use` block",
    ],
    source: "anthropics/claude-code#64383",
    example: r#"[
        {"role":"user","content":"What is the weather?"},
        {"role":"assistant","content":[{"type":"web_search_tool_result","tool_use_id":"srvtoolu_s","content":[]},{"type":"text","text":"Nothing found."}]},
        {"role":"user","content":"Thanks."}]"#,
    check,
    ..Rule::DEFAULT
};

fn check<'a>(history: &'a History<'a>, findings: &mut Findings<'a>) {
    for result in history.of_kind(Kind::ServerResult).filter(|result| result.link == Link::None) {
        findings
            .add(result.json, format!("No server call before this result has the id {}.", code(&result.id)))
            .about(result)
            .fix("Kept the result as text labelled as tool output.", move |rewrite| {
                rewrite.keep_as_text_in_place(result)
            });
    }
}
