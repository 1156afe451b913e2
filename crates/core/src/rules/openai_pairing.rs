use super::duplicate_result;
use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "openai-pairing",
    scope: Scope::Openai,
    cause: "In OpenAI Chat Completions, an assistant message with `tool_calls` is not followed at once by \
        exactly one `tool` message for each call.",
    help: "Put one `tool` message for each call right after the assistant message.",
    api_errors: &[
        "must be followed by tool messages",
        "must be a response to a prec",
        "Duplicate value for 'tool_call_id'",
    ],
    example: r#"[
        {"role":"user","content":"What is the weather?"},
        {"role":"assistant","tool_calls":[{"id":"call_a","type":"function","function":{"name":"get_weather","arguments":"{}"}},{"id":"call_b","type":"function","function":{"name":"get_weather","arguments":"{}"}}]},
        {"role":"tool","tool_call_id":"call_a","content":"4 °C"}]"#,
    check,
    ..Rule::DEFAULT
};

fn check<'a>(history: &'a History<'a>, findings: &mut Findings<'a>) {
    // For each message, the last one of the run of `tool` messages after it.
    let is_tool = |index: usize| {
        history.messages.get(index).is_some_and(|message| message.json.text(Key::Role) == "tool")
    };
    let mut run_end: Vec<usize> = (0..history.messages.len()).collect();
    for index in (0..run_end.len()).rev().filter(|index| is_tool(index + 1)) {
        run_end[index] = run_end[index + 1];
    }

    for result in history.results().filter(|result| result.link == Link::None) {
        findings
            .add(
                result.json,
                format!("No call has the id {} that this tool message answers.", code(&result.id)),
            )
            .about(result)
            .fix("Kept the result as text labelled as tool output.", {
                let end = run_end[result.message];
                move |rewrite| {
                    rewrite.edits.remove(result.json);
                    rewrite.add_message_after(
                        end,
                        message("user", New::Array(salvage::as_labelled_output(result))),
                    );
                }
            });
    }
    for (first, later) in duplicate_result::repeats(history, true) {
        findings
            .add(later[0].json, format!("The call {} already has a tool message.", code(&first.id)))
            .about(first)
            .fix("Merged the call's results into one.", move |rewrite| {
                duplicate_result::merge(rewrite, first, &later)
            });
    }
    for call in history.calls().filter(|call| call.link != Link::Exempt) {
        // In front of any orphan's text, which goes at the end of the run.
        let holder = call.message;
        match history.partner(call) {
            None => findings
                .add(call.json, format!("The call {} has no tool message.", call.label()))
                .about(call)
                .fix("Added a tool message that says the outcome is unknown.", move |rewrite| {
                    rewrite.add_message_after(holder, salvage::invented_result(history, call))
                }),
            Some(result) if !(holder + 1..=run_end[holder]).contains(&result.message) => {
                findings
                    .add(
                        result.json,
                        format!("The tool message for {} does not come right after its call.", call.label()),
                    )
                    .about(call)
                    .fix("Moved the tool message to its call.", move |rewrite| {
                        rewrite.edits.remove(result.json);
                        rewrite.add_message_after(holder, result.json.into());
                    });
            }
            Some(_) => {}
        }
    }
    for (index, message) in history.messages.iter().enumerate() {
        if message.json.get(Key::Role).is_none() {
            findings.add(message.json, "This is not a message with a `role`.");
        } else if is_tool(index) && message.json.member(Key::ToolCallId).is_none() {
            findings.add(message.json, "This tool message has no `tool_call_id`.");
        }
    }
}
