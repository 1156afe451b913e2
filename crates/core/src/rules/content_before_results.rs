use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "content-before-results",
    reads_as_missing_result: true,
    cause: "Text or an image stands before or between the results: a reminder was put first, or the user \
        typed while a tool ran. The API reports the results behind it as missing.",
    help: "Put all results first, and other content after them.",
    api_errors: &["Did not find…at the beginning of this message"],
    example: r#"[
        {"role":"user","content":"What is the weather?"},
        {"role":"assistant","content":[{"type":"tool_use","id":"toolu_a","name":"get_weather","input":{"city":"Oslo"}},{"type":"tool_use","id":"toolu_b","name":"get_weather","input":{"city":"Lima"}}]},
        {"role":"user","content":[{"type":"text","text":"Here you go:"},{"type":"tool_result","tool_use_id":"toolu_a","content":"4 °C"},{"type":"tool_result","tool_use_id":"toolu_b","content":"24 °C"}]}]"#,
    check,
    ..Rule::DEFAULT
};

fn check<'a>(history: &'a History<'a>, findings: &mut Findings<'a>) {
    for turn in &history.turns {
        let Some(last) = history.answers_in(turn).next_back() else { continue };
        let Some(first) = obstacles(history, turn).next() else { continue };
        let finding = findings.add(
            first.json,
            format!(
                "This {} comes before the result of {}; results must come first.",
                code(&first.type_name()),
                code(&last.id)
            ),
        );
        history
            .answers_in(turn)
            .filter(|result| result.index > first.index)
            .for_each(|result| _ = finding.about(result));
        finding.fix("Moved the results to the front of their turn.", move |rewrite| {
            for result in history.answers_in(turn).filter(|result| result.index > first.index) {
                let moved = rewrite.take(result);
                rewrite.insert_before(first, moved);
            }
        });
    }
}

/// The blocks that stand in front of one of a turn's results.
pub(super) fn obstacles<'a>(history: &'a History<'a>, turn: &Turn) -> impl Iterator<Item = &'a Block<'a>> {
    let end = history.answers_in(turn).next_back().map_or(0, |last| last.index);
    history.blocks_in(turn).take_while(move |block| block.index < end).filter(|block| {
        !matches!(block.kind, Kind::Result | Kind::Call) && !block.text().is_some_and(Json::is_empty)
    })
}
