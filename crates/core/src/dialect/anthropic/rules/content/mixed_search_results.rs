use crate::dialect::anthropic::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: RuleId::MixedSearchResults,
    cause: "A result holds `search_result` blocks beside blocks of other types.",
    help: "Return only `search_result` blocks, or none.",
    source: "Anthropic's guide to search results",
    example: r#"[
        {"role":"user","content":"What is the weather?"},
        {"role":"assistant","content":[{"type":"tool_use","id":"toolu_a","name":"get_weather","input":{"city":"Oslo"}}]},
        {"role":"user","content":[{"type":"tool_result","tool_use_id":"toolu_a","content":[{"type":"text","text":"One hit:"},{"type":"search_result","source":"met.example","title":"Oslo","content":[{"type":"text","text":"4 °C"}]}]}]}]"#,
    needs: &[Key::Source],
    check,
    ..Rule::DEFAULT
};

fn check<'a>(history: &'a History<'a>, findings: &mut Findings<'a>) {
    let is_other = |block: &Json| !block.has_text(Key::Type, "search_result");
    for result in history.results() {
        let blocks = result.json.list(Key::Content);
        if blocks.clone().any(|block| is_other(&block)) && !blocks.clone().all(|block| is_other(&block)) {
            findings
                .add(result.json, "This result mixes `search_result` blocks with other content.")
                .about(result)
                .fix("Moved the other content behind the results.", move |rewrite| {
                    let others: Vec<_> = blocks.clone().filter(is_other).collect();
                    others.iter().for_each(|&block| rewrite.edits.remove(block));
                    rewrite.add_beside(result, &others);
                });
        }
    }
}
