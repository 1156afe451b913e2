use crate::dialect::anthropic::browser::{NO_STATE, is_tab_action, state_for};
use crate::dialect::anthropic::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: RuleId::ToolsetResult,
    cause: "The result of a computer or browser action holds a block that the toolset does not allow, or a \
        tab action's result is not exactly one `browser_state`.",
    help: "Return text and images. From `new_tab`, `list_tabs`, `switch_tab` and `close_tab`, return one \
        `browser_state` and nothing else.",
    source: "Anthropic's guides to the computer and browser tools",
    example: r#"[
        {"role":"user","content":"What is the weather?"},
        {"role":"assistant","content":[{"type":"tool_use","id":"toolu_a","name":"list_tabs","input":{},"toolset_name":"browser"}]},
        {"role":"user","content":[{"type":"tool_result","tool_use_id":"toolu_a","content":"One tab is open.","toolset_name":"browser"}]}]"#,
    needs: &[Key::ToolsetName],
    check,
    ..Rule::DEFAULT
};

fn check<'a>(history: &'a History<'a>, findings: &mut Findings<'a>) {
    let is_not_allowed =
        |block: Json| !matches!(&*block.text(Key::Type), "text" | "image" | "browser_state" | "");
    for result in history.results().filter(|result| !result.is_error) {
        let Some(call) = history.partner(result) else { continue };
        match (&*call.json.text(Key::ToolsetName), &*call.name()) {
            ("browser", action) if is_tab_action(action) => check_tab_action(call, result, findings),
            ("browser" | "computer", _) if result.json.list(Key::Content).any(is_not_allowed) => {
                findings
                    .add(
                        result.json,
                        format!(
                            "The result of {} holds a block that its toolset does not allow.",
                            call.label()
                        ),
                    )
                    .about(call)
                    .fix("Moved the block out of the result.", move |rewrite| {
                        rewrite.evict(result, is_not_allowed)
                    });
            }
            _ => {}
        }
    }
}

fn check_tab_action<'a>(call: &'a Block<'a>, result: &'a Block<'a>, findings: &mut Findings<'a>) {
    let blocks = result.json.list(Key::Content);
    let state = state_for(&call.name(), blocks.clone());
    if state.is_some() && blocks.clone().count() == 1 {
        return;
    }
    let detail = if call.name() == "new_tab" { " that opens the active tab" } else { "" };
    let finding = findings
        .add(
            result.json,
            format!("The result of {} must be exactly one `browser_state`{detail}.", call.label()),
        )
        .about(call);
    match state {
        Some(state) => finding.fix("Moved the other content behind the results.", move |rewrite| {
            rewrite.edits.set(result.json, Key::Content, New::Array(vec![state.into()]));
            rewrite
                .add_beside(result, &blocks.clone().filter(|block| block.id != state.id).collect::<Vec<_>>());
        }),
        None => finding.fix(
            "Marked the result as an error, since it lacks the browser's state.",
            move |rewrite| {
                let note = text_block(NO_STATE);
                rewrite.edits.set(
                    result.json,
                    Key::Content,
                    New::Array([vec![note], content_blocks(result.json)].concat()),
                );
                rewrite.edits.unset(result.json, Key::Status);
                rewrite.edits.set(result.json, Key::IsError, true);
            },
        ),
    }
}
