use crate::dialect::anthropic::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: RuleId::ToolsetName,
    cause: "The result of a computer or browser action does not repeat its call's `toolset_name`, or \
        another result has one.",
    help: "Copy `toolset_name` from the call to its result, for errors and skips too.",
    api_errors: &["toolset_name"],
    source: "Anthropic's guides to the computer and browser tools",
    example: r#"[
        {"role":"user","content":"What is the weather?"},
        {"role":"assistant","content":[{"type":"tool_use","id":"toolu_a","name":"screenshot","input":{},"toolset_name":"computer"}]},
        {"role":"user","content":[{"type":"tool_result","tool_use_id":"toolu_a","content":[{"type":"image","source":{"type":"base64","media_type":"image/png","data":"iVBORw0KGgo="}}]}]}]"#,
    needs: &[Key::ToolsetName],
    check,
    ..Rule::DEFAULT
};

fn check<'a>(history: &'a History<'a>, findings: &mut Findings<'a>) {
    for result in history.results() {
        let Some(call) = history.partner(result) else { continue };
        let (expected, found) = (call.json.text(Key::ToolsetName), result.json.text(Key::ToolsetName));
        if expected != found {
            let text = if expected.is_empty() {
                format!("This result has a `toolset_name`, but {} is in no toolset.", call.label())
            } else {
                format!("This result needs the `toolset_name` {} of its call.", code(&expected))
            };
            findings.add(result.json, text).about(call).fix(
                "Made the result's `toolset_name` match its call's.",
                move |rewrite| match call.json.get(Key::ToolsetName) {
                    Some(name) => rewrite.edits.set(result.json, Key::ToolsetName, name),
                    None => rewrite.edits.unset(result.json, Key::ToolsetName),
                },
            );
        }
    }
}
