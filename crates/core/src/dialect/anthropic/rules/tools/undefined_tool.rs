use crate::{dialect::anthropic::prelude::*, names::Names};

pub(crate) const RULE: Rule = Rule {
    name: RuleId::UndefinedTool,
    cause: "A `tool_reference` or an unfinished server call needs a tool that is no longer in `tools`.",
    help: "Keep such a tool in `tools` for as long as the history depends on it.",
    api_errors: &[
        "Tool reference…not found in available tools",
        "but no…tool was provided",
        "is not available after the last message",
    ],
    source: "Anthropic's guides to tool search and to troubleshooting tool use",
    example: r#"{"model":"claude-opus-5","max_tokens":1024,"tools":[{"name":"get_weather","input_schema":{"type":"object"}}],"messages":[
        {"role":"user","content":"What is the weather?"},
        {"role":"assistant","content":[{"type":"tool_use","id":"toolu_a","name":"get_weather","input":{"city":"Oslo"}}]},
        {"role":"user","content":[{"type":"tool_result","tool_use_id":"toolu_a","content":[{"type":"tool_reference","tool_name":"get_tides"}]}]}]}"#,
    needs: &[Key::Messages],
    check,
    ..Rule::DEFAULT
};

fn check<'a>(history: &'a History<'a>, findings: &mut Findings<'a>) {
    if history.request.is_none()
        || history.continues_thread()
        || !(history.uses(Key::ToolName) || history.has(Kind::ServerCall))
    {
        return;
    }
    let names: Names = history.defined_tools().into_iter().map(|tool| tool.text(Key::Name)).collect();
    // An MCP server's tools are not listed in the request.
    let has_unlisted = history.tools().any(|tool| tool.has_text(Key::Type, "mcp_toolset"));
    for reference in
        history.nested_blocks().filter(|block| !has_unlisted && block.has_text(Key::Type, "tool_reference"))
    {
        let name = reference.text(Key::ToolName);
        if !names.has(&name) {
            findings
                .add(
                    reference,
                    format!("This refers to the tool {}, which the request does not define.", code(&name)),
                )
                .fix("Kept the tool reference as text.", move |rewrite| rewrite.write_as_text(reference));
        }
    }
    let last_said = history.last_said();
    for call in history.of_kind(Kind::ServerCall).filter(|call| {
        call.link == Link::None && call.index >= last_said && call.type_name() == "server_tool_use"
    }) {
        // The API supplies code execution itself where other tools need it.
        if !names.has(&call.name()) && !call.name().ends_with("code_execution") {
            findings
                .add(
                    call.json,
                    format!(
                        "The server call {} is unfinished, and the request does not define its tool.",
                        call.label()
                    ),
                )
                .about(call)
                .fix("Removed the unfinished server call.", move |rewrite| rewrite.discard(call));
        }
    }
}
