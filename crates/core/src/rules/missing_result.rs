use super::prelude::*;
use super::wrong_id;

pub(super) const RULE: Rule = Rule {
    name: "missing-result",
    reads_as_missing_result: true,
    cause: "A call has no result. Usually the process stopped or was cancelled in the middle of a batch, \
        only the first call was handled, or trimming removed the result.",
    help: "Answer every call in the next user message, with `is_error: true` for those that failed or did \
        not run.",
    api_errors: &[
        "ids were found without `tool_result` blocks",
        "tool use concurrency issues",
        "must have a corresponding `tool_result` block",
        "Expected toolResult blocks at",
        "Did not find…tool_result",
    ],
    example: r#"[
        {"role":"user","content":"What is the weather?"},
        {"role":"assistant","content":[{"type":"tool_use","id":"toolu_a","name":"get_weather","input":{"city":"Oslo"}},{"type":"tool_use","id":"toolu_b","name":"get_weather","input":{"city":"Lima"}}]},
        {"role":"user","content":[{"type":"tool_result","tool_use_id":"toolu_a","content":"4 °C"}]}]"#,
    check,
    ..Rule::DEFAULT
};

fn check<'a>(history: &'a History<'a>, findings: &mut Findings<'a>) {
    for (index, turn) in history.turns.iter().enumerate() {
        if unanswered(history, turn).next().is_none() || wrong_id::mismatched(history, index).is_some() {
            continue;
        }
        for call in unanswered(history, turn) {
            let finding =
                findings.add(call.json, format!("The call {} has no result.", call.label())).about(call);
            finding
                .related
                .extend(history.turns.get(index + 1).map(|next| history.messages[next.messages.start].json));
            finding.fix("Added an error result that says the outcome is unknown.", move |rewrite| {
                rewrite.answer(call, salvage::invented_result(history, call))
            });
        }
    }
}

/// The calls of a turn that lack a result, and have no other fault that explains it.
pub(super) fn unanswered<'a>(history: &'a History<'a>, turn: &Turn) -> impl Iterator<Item = &'a Block<'a>> {
    history.calls_in(turn).filter(|call| {
        call.link == Link::None
            && call.repeats.is_none_or(|first| history.blocks[first].turn != call.turn)
            && history.role(call) == Role::Assistant
    })
}
