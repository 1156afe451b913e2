use super::prelude::*;
use super::wrong_id;

pub(super) const RULE: Rule = Rule {
    name: "orphan-result",
    cause: "A result's call is gone. Usually a window or a summary cut between a call and its result, or \
        an aborted reply was dropped.",
    help: "Keep or drop a call and its result together. `trim` cuts only between exchanges.",
    api_errors: &[
        "unexpected `tool_use_id` found in `tool_result` blocks",
        "must have a corresponding `tool_use` block",
        "number of toolResult blocks…exceeds",
    ],
    example: r#"[
        {"role":"user","content":[{"type":"tool_result","tool_use_id":"toolu_a","content":"4 °C"}]},
        {"role":"assistant","content":"It is cold in Oslo."},
        {"role":"user","content":"And Lima?"}]"#,
    check,
    ..Rule::DEFAULT
};

fn check<'a>(history: &'a History<'a>, findings: &mut Findings<'a>) {
    for (index, turn) in history.turns.iter().enumerate().filter(|_| history.has_orphans) {
        if index > 0 && wrong_id::mismatched(history, index - 1).is_some() {
            continue;
        }
        for result in orphans(history, turn) {
            findings
                .add(
                    result.json,
                    format!("No call has the id {} that this result answers.", code(&result.id)),
                )
                .about(result)
                .fix("Kept the result as text labelled as tool output.", move |rewrite| {
                    salvage::demote(rewrite, result);
                });
        }
    }
}

pub(super) fn orphans<'a>(history: &'a History<'a>, turn: &Turn) -> impl Iterator<Item = &'a Block<'a>> {
    history.results_in(turn).filter(|result| result.link == Link::None && history.role(result) == Role::User)
}
