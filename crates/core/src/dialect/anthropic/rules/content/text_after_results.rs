use crate::dialect::anthropic::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: RuleId::TextAfterResults,
    severity: Severity::Hint,
    cause: "Text follows the results. That is allowed, and it is the place for your own instructions, but \
        as a habit it can make Claude end its turn with an empty reply.",
    help: "Send the results alone unless the text is needed.",
    source: "Anthropic's guide to handling stop reasons",
    example: r#"[
        {"role":"user","content":"What is the weather?"},
        {"role":"assistant","content":[{"type":"tool_use","id":"toolu_a","name":"get_weather","input":{"city":"Oslo"}}]},
        {"role":"user","content":[{"type":"tool_result","tool_use_id":"toolu_a","content":"4 °C"},{"type":"text","text":"Here is the result."}]}]"#,
    check,
    ..Rule::DEFAULT
};

fn check<'a>(history: &'a History<'a>, findings: &mut Findings<'a>) {
    // Only the newest batch can still be sent another way.
    let Some(turn) = history.turns.last() else { return };
    let Some(last) = history.answers_in(turn).next_back() else { return };
    if let Some(text) =
        history.blocks_in(turn).find(|block| block.kind == Kind::Text && block.index > last.index)
    {
        findings.add(text.json, "This text follows the results.");
    }
}
