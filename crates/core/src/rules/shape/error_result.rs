use crate::rules::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: RuleId::ErrorResult,
    cause: "An error result is empty or, in the Messages API, holds something other than text.",
    help: "Give an error result some text, and send images after the results.",
    api_errors: &[
        "content cannot be empty if `is_error` is true",
        "all content must be type `text` if `is_error` is true",
        "cannot be empty when status value is error",
    ],
    source: "The SDK's toolset runner, and public reports",
    example: r#"[
        {"role":"user","content":"What is the weather?"},
        {"role":"assistant","content":[{"type":"tool_use","id":"toolu_a","name":"get_weather","input":{"city":"Oslo"}}]},
        {"role":"user","content":[{"type":"tool_result","tool_use_id":"toolu_a","content":"","is_error":true}]}]"#,
    needs: &[Key::IsError, Key::Status, Key::Value],
    check,
    ..Rule::DEFAULT
};

fn check<'a>(history: &'a History<'a>, findings: &mut Findings<'a>) {
    let is_not_text = |block: Json| !matches!(&*block.text(Key::Type), "text" | "");
    for result in history.results().filter(|result| result.is_error) {
        if result.content().is_none_or(Json::is_empty) {
            // Only empty content is known to be rejected, not absent content.
            let severity = if result.content().is_some() { Severity::Error } else { Severity::Warning };
            findings
                .add(result.json, "This error result is empty.")
                .about(result)
                .severity(severity)
                .fix("Gave the error result a message.", move |rewrite| give_message(rewrite, result));
        } else if history.conventions.errors_are_text && result.json.list(Key::Content).any(is_not_text) {
            findings
                .add(result.json, "This error result holds more than text.")
                .about(result)
                .fix("Moved what is not text out of the error result.", move |rewrite| {
                    rewrite.evict(result, is_not_text)
                });
        }
    }
}

fn give_message(rewrite: &mut Rewrite, result: &Block) {
    let said = salvage::misnamed_output(rewrite.writer(), result);
    rewrite.set_text(result.fields(), said.unwrap_or(salvage::NO_MESSAGE.into()));
}
