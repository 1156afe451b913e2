use super::tool_choice;
use crate::dialect::anthropic::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: RuleId::ForcedChoice,
    cause: "`tool_choice` of type `any` or `tool` is used on a model without forced tool use, or together \
        with thinking. With adaptive thinking the reports conflict.",
    help: "Use `auto` and ask for the tool in the prompt.",
    api_errors: &[
        "are not supported for this model",
        "Thinking may not be enabled when tool_choice forces tool use",
    ],
    source: "Anthropic's pages on errors and on defining tools",
    example: r#"{"model":"claude-opus-5-6","max_tokens":1024,"tools":[{"name":"get_weather","input_schema":{"type":"object"}}],"tool_choice":{"type":"any"},"messages":[
        {"role":"user","content":"What is the weather?"}]}"#,
    needs: &[Key::ToolChoice],
    check,
    ..Rule::DEFAULT
};

fn check<'a>(history: &'a History<'a>, findings: &mut Findings<'a>) {
    let Some(choice) =
        history.field(Key::ToolChoice).filter(|choice| matches!(&*choice.text(Key::Type), "any" | "tool"))
    else {
        return;
    };
    let thinking = history.field(Key::Thinking).map(|thinking| thinking.text(Key::Type));
    let (severity, text) = match (history.model.map(|model| model.forced_choice), thinking.as_deref()) {
        (Some(Support::No), _) => (Severity::Error, "This model does not let `tool_choice` force a call."),
        (_, Some("enabled")) => {
            (Severity::Error, "`tool_choice` cannot force a call while thinking is enabled.")
        }

        (_, Some("adaptive")) => {
            (Severity::Warning, "Forcing a call with adaptive thinking has been both accepted and rejected.")
        }
        _ => return,
    };
    let finding = findings.add(choice, text).severity(severity);
    if severity == Severity::Error {
        tool_choice::offer_auto(finding, choice);
    }
}
