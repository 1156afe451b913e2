use crate::dialect::anthropic::{
    browser::{fault, is_state},
    prelude::*,
};

pub(crate) const RULE: Rule = Rule {
    name: RuleId::BrowserState,
    cause: "A `browser_state` block is malformed, repeated, or in a result that is not a successful \
        browser action's.",
    help: "Send at most one, with distinct tabs of which exactly one is active, and leave out \
        `state_changes` when nothing changed.",
    api_errors: &["browser_state"],
    source: "Anthropic's guide to the browser tool",
    example: r#"[
        {"role":"user","content":"What is the weather?"},
        {"role":"assistant","content":[{"type":"tool_use","id":"toolu_a","name":"navigate","input":{"url":"https://example.com"},"toolset_name":"browser"}]},
        {"role":"user","content":[{"type":"tool_result","tool_use_id":"toolu_a","content":[{"type":"browser_state","tabs":[{"tab_id":"1","title":"Example","url":"https://example.com"}]}],"toolset_name":"browser"}]}]"#,
    needs: &[Key::Tabs],
    check,
    ..Rule::DEFAULT
};

fn check<'a>(history: &'a History<'a>, findings: &mut Findings<'a>) {
    for result in history.results().filter(|result| !result.is_error) {
        let toolset = history.partner(result).unwrap_or(result).json.text(Key::ToolsetName);
        for (index, state) in result.json.list(Key::Content).filter(|&block| is_state(block)).enumerate() {
            let fault = match index {
                _ if toolset != "browser" => Some("is in the result of a call outside the browser toolset"),
                0 => fault(state),
                _ => Some("is the second in its result"),
            };
            if let Some(fault) = fault {
                findings
                    .add(state, format!("This `browser_state` {fault}."))
                    .about(result)
                    .fix("Kept the browser state as text.", move |rewrite| rewrite.write_as_text(state));
            } else if state.get(Key::StateChanges).is_some_and(Json::is_empty) {
                findings
                    .add(state, "This `browser_state` has an empty `state_changes`.")
                    .about(result)
                    .fix("Removed an empty `state_changes`.", move |rewrite| {
                        rewrite.edits.unset(state, Key::StateChanges)
                    });
            }
        }
    }
}
