use super::prelude::*;
use super::{missing_result::unanswered, orphan_result::orphans};

pub(super) const RULE: Rule = Rule {
    name: "wrong-id",
    reads_as_missing_result: true,
    cause: "A result names an id that no call has, while a call of the batch has no result. The id was \
        probably copied from the wrong place.",
    help: "Set `tool_use_id` to the `id` of the call's own `tool_use` block.",
    example: r#"[
        {"role":"user","content":"What is the weather?"},
        {"role":"assistant","content":[{"type":"tool_use","id":"toolu_a","name":"get_weather","input":{"city":"Oslo"}},{"type":"tool_use","id":"toolu_b","name":"get_weather","input":{"city":"Lima"}}]},
        {"role":"user","content":[{"type":"tool_result","tool_use_id":"toolu_a","content":"4 °C"},{"type":"tool_result","tool_use_id":"msg_1","content":"24 °C"}]}]"#,
    check,
    ..Rule::DEFAULT
};

fn check<'a>(history: &'a History<'a>, findings: &mut Findings<'a>) {
    for turn in (0..history.turns.len()).filter(|_| history.has_orphans) {
        let Some((calls, results)) = mismatched(history, turn) else { continue };
        for (call, result) in calls.zip(results) {
            let text = format!(
                "This result names {}, which no call has, while {} has no result.",
                code(&result.id),
                call.label()
            );
            // Whose output it is can only be guessed, and a wrong guess would mislead Claude.
            findings.add(result.json, text).about(result).about(call).fix(
                "Kept the result as labelled text, and marked the call's outcome as unknown.",
                move |rewrite| {
                    rewrite.answer(call, salvage::invented_result(history, call));
                    salvage::demote(rewrite, result);
                },
            );
        }
    }
}

type Blocks<'a> = std::vec::IntoIter<&'a Block<'a>>;

/// The unanswered calls of a turn and the unclaimed results of the next, if there are equally many.
pub(super) fn mismatched<'a>(history: &'a History<'a>, turn: usize) -> Option<(Blocks<'a>, Blocks<'a>)> {
    let results: Vec<_> = orphans(history, history.turns.get(turn + 1)?).collect();
    results.first()?;
    let calls: Vec<_> = unanswered(history, &history.turns[turn]).collect();
    (calls.len() == results.len()).then(|| (calls.into_iter(), results.into_iter()))
}
