use super::content_before_results::obstacles;
use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "split-results",
    severity: Severity::Warning,
    reads_as_missing_result: true,
    cause: "Each result went into its own user message. Anthropic's API merges them, but the pattern \
        teaches Claude to stop calling tools in parallel, and strict endpoints reject it.",
    help: "Put all results of a batch in one user message.",
    example: r#"[
        {"role":"user","content":"What is the weather?"},
        {"role":"assistant","content":[{"type":"tool_use","id":"toolu_a","name":"get_weather","input":{"city":"Oslo"}},{"type":"tool_use","id":"toolu_b","name":"get_weather","input":{"city":"Lima"}}]},
        {"role":"user","content":[{"type":"tool_result","tool_use_id":"toolu_a","content":"4 °C"}]},
        {"role":"user","content":[{"type":"tool_result","tool_use_id":"toolu_b","content":"24 °C"}]}]"#,
    check,
    ..Rule::DEFAULT
};

fn check<'a>(history: &'a History<'a>, findings: &mut Findings<'a>) {
    for turn in history.turns.iter().filter(|turn| turn.messages.len() > 1) {
        let Some(first) = history.answers_in(turn).next() else { continue };
        let later = history.answers_in(turn).filter(move |result| result.message != first.message);
        let Some(second) = later.clone().next() else { continue };
        let has_other_cause = obstacles(history, turn).next().is_some()
            || history.messages[turn.messages.clone()].iter().any(|message| message.has_foreign_role);
        if has_other_cause {
            continue;
        }
        let finding = findings
            .add(
                history.messages[second.message].json,
                "The results of one batch are split over several user messages.",
            )
            .about(first);
        later.clone().for_each(|result| _ = finding.about(result));
        finding.severity(if history.is_strict { Severity::Error } else { Severity::Warning }).fix(
            "Gathered the results in one message.",
            move |rewrite| {
                let anchor = history
                    .answers_in(turn)
                    .take_while(|result| result.message == first.message)
                    .last()
                    .unwrap_or(first);
                for result in later.clone() {
                    let moved = rewrite.take(result);
                    rewrite.insert_after(anchor, moved);
                }
            },
        );
    }
}
