use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: RuleId::JsonContent,
    cause: "In Converse, a result's `json` block holds a list, a string or a number.",
    help: "Put the value into an object, or send it as JSON text in a `text` block.",
    api_errors: &["json is invalid. Provide a json object"],
    source: "sigoden/aichat#1550",
    example: r#"[
        {"role":"user","content":[{"text":"What is the weather?"}]},
        {"role":"assistant","content":[{"toolUse":{"toolUseId":"tooluse_a","name":"get_weather","input":{"city":"Oslo"}}}]},
        {"role":"user","content":[{"toolResult":{"toolUseId":"tooluse_a","content":[{"json":[4,24]}]}}]}]"#,
    needs: &[Key::Json],
    check,
    ..Rule::DEFAULT
};

fn check<'a>(history: &'a History<'a>, findings: &mut Findings<'a>) {
    for block in history.nested_blocks() {
        if let Some(value) = block.get(Key::Json).filter(|value| !value.is(Shape::Object)) {
            findings
                .add(value, format!("This `json` is {}, not an object.", value.describe()))
                .fix("Wrote the value as text.", move |rewrite| {
                    rewrite.edits.replace(block, rewrite.writer().as_text(value))
                });
        }
    }
}
