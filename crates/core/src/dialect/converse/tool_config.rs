use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: RuleId::ToolConfig,
    cause: "A Converse request has calls or results but no `toolConfig`, often because it asks for a summary \
        and left the tools out. Repair cannot know the tools' definitions.",
    help: "Send `toolConfig` with every request whose history has tool blocks.",
    api_errors: &["toolConfig field must be defined"],
    source: "vxcontrol/pentagi#196",
    example: r#"{"modelId":"anthropic.claude-opus-5","messages":[
        {"role":"user","content":[{"text":"What is the weather?"}]},
        {"role":"assistant","content":[{"toolUse":{"toolUseId":"tooluse_a","name":"get_weather","input":{"city":"Oslo"}}}]},
        {"role":"user","content":[{"toolResult":{"toolUseId":"tooluse_a","content":[{"text":"4 °C"}]}}]}]}"#,
    check,
    ..Rule::DEFAULT
};

fn check<'a>(history: &'a History<'a>, findings: &mut Findings<'a>) {
    if history.request.is_some()
        && history.field(Key::ToolConfig).is_none()
        && let Some(first) = history.calls().chain(history.results()).next()
    {
        findings.add(first.json, "The request has tool blocks, but no `toolConfig`.").about(first);
    }
}
