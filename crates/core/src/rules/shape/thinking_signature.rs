use crate::rules::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: RuleId::ThinkingSignature,
    cause: "Only the text of a thinking block was stored, or the thinking came from another provider. The \
        API accepts thinking only with its own signature.",
    help: "Store thinking blocks whole, and drop those of other providers.",
    api_errors: &[
        "signature: Field required",
        "Invalid `signature` in `thinking` block",
        "Invalid `data` in `redacted_thinking` block",
    ],
    source: "Published probes of the API",
    example: r#"[
        {"role":"user","content":"What is the weather?"},
        {"role":"assistant","content":[{"type":"thinking","thinking":"Look it up."},{"type":"tool_use","id":"toolu_a","name":"get_weather","input":{"city":"Oslo"}}]},
        {"role":"user","content":[{"type":"tool_result","tool_use_id":"toolu_a","content":"4 °C"}]}]"#,
    check,
    ..Rule::DEFAULT
};

fn check<'a>(history: &'a History<'a>, findings: &mut Findings<'a>) {
    for block in history.of_kind(Kind::Thinking).filter(|block| block.type_name() != "reasoning") {
        let proof = block.json.get(if block.type_name() == "thinking" { Key::Signature } else { Key::Data });
        if proof.is_none_or(Json::is_empty) {
            findings
                .add(block.json, "This thinking block has no signature.")
                .fix("Removed thinking that has no signature.", move |rewrite| rewrite.discard(block));
        }
    }
}
