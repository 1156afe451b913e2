use crate::json::mend;
use crate::rules::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: RuleId::LoneSurrogate,
    cause: "Text was cut by UTF-16 length in the middle of an emoji. Half of a surrogate pair makes the \
        whole body invalid JSON.",
    help: "Cut text between characters, or call `toWellFormed()` on it.",
    api_errors: &[
        "no low surrogate",
        "no high surrogate",
        "invalid high surrogate",
        "invalid low surrogate",
        "body is not valid JSON…surrogate",
    ],
    source: "Public reports",
    example: r#"[
        {"role":"user","content":"What is the weather?"},
        {"role":"assistant","content":[{"type":"tool_use","id":"toolu_a","name":"get_weather","input":{"city":"Oslo"}}]},
        {"role":"user","content":[{"type":"tool_result","tool_use_id":"toolu_a","content":"Sunny \ud83d"}]}]"#,
    check,
    ..Rule::DEFAULT
};

fn check<'a>(history: &'a History<'a>, findings: &mut Findings<'a>) {
    visit(history, history.document.root(), findings);
}

fn visit<'a>(history: &'a History<'a>, value: Json<'a>, findings: &mut Findings<'a>) {
    const FAULT: &str = "This text holds half of a surrogate pair, such as a cut emoji.";
    if !value.has_flag(flag::LONE_SURROGATE) {
        return;
    }
    let block = history
        .blocks
        .binary_search_by_key(&value.id, |block| block.json.id)
        .map(|index| &history.blocks[index]);
    if let Some(signed) = block.ok().filter(|block| block.kind == Kind::Thinking) {
        findings
            .add(value, FAULT)
            .fix("Removed the reply's thinking, since a signed block cannot be edited.", move |rewrite| {
                drop_thinking(rewrite, history.blocks_of(&history.messages[signed.message]))
            });
    } else if value.node().size > 1 {
        value.children().for_each(|child| visit(history, child, findings));
    } else {
        findings.add(value, FAULT).fix("Replaced half of a surrogate pair with U+FFFD.", move |rewrite| {
            rewrite.edits.replace(value, New::Json(mend(&value.json())))
        });
    }
}

fn drop_thinking(rewrite: &mut Rewrite, reply: &[Block]) {
    reply.iter().filter(|block| block.kind == Kind::Thinking).for_each(|block| rewrite.discard(block));
}
