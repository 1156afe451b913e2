use crate::dialect::anthropic::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: RuleId::StrictTool,
    cause: "A tool with `strict: true` may be called from code, or more than 20 tools are strict.",
    help: "Drop `strict` from tools that code may call, and keep it to 20 tools.",
    api_errors: &["too many strict tools"],
    source: "Anthropic's guides to programmatic tool calling and structured outputs",
    example: r#"{"model":"claude-opus-5","max_tokens":1024,"tools":[{"name":"get_weather","input_schema":{"type":"object"},"strict":true,"allowed_callers":["code_execution_20260120"]}],"messages":[
        {"role":"user","content":"What is the weather?"}]}"#,
    needs: &[Key::Strict],
    check,
    ..Rule::DEFAULT
};

fn check<'a>(history: &'a History<'a>, findings: &mut Findings<'a>) {
    for (index, tool) in
        history.tools().filter(|&tool| is_custom(tool) && tool.is_true(Key::Strict)).enumerate()
    {
        if is_programmatic(tool) {
            findings.add(
                tool,
                format!("The tool {} is strict and may be called from code.", code(&tool.text(Key::Name))),
            );
        } else if index == 20 {
            findings.add(tool, "More than 20 tools are strict.");
        }
    }
}

pub(crate) fn is_programmatic(tool: Json) -> bool {
    tool.get(Key::AllowedCallers).is_some_and(includes_code)
}

pub(crate) fn includes_code(callers: Json) -> bool {
    callers.items().filter_map(Json::string).any(|caller| is_code_caller(&caller))
}
