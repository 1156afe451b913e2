use crate::dialect::anthropic::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: RuleId::ToolChoice,
    cause: "`tool_choice` is not an object with a `type`, names a tool that the request lacks or a \
        toolset's member, or forces a call when there are no tools.",
    help: "Use `{ \"type\": \"auto\" }`, or name a tool that is in `tools`.",
    api_errors: &[
        "not found in provided tools",
        "may only be specified while providing tools",
        "tool_choice: Input should be",
    ],
    source: "Published probes of the API",
    example: r#"{"model":"claude-opus-5","max_tokens":1024,"tools":[{"name":"get_weather","input_schema":{"type":"object"}}],"tool_choice":{"type":"tool","name":"get_tides"},"messages":[
        {"role":"user","content":"What is the weather?"}]}"#,
    needs: &[Key::ToolChoice],
    check,
    ..Rule::DEFAULT
};

fn check<'a>(history: &'a History<'a>, findings: &mut Findings<'a>) {
    let Some(choice) = history.field(Key::ToolChoice) else { return };
    let name = choice.text(Key::Name);
    let is_listed = |tool: Json| tool.text(Key::Name) == name || tool.has_text(Key::Type, "mcp_toolset");
    let text = match &*choice.text(Key::Type) {
        "" | "function" | "required" => {
            let spelled = choice.string().unwrap_or_else(|| choice.text(Key::Type));
            let finding = findings.add(
                choice,
                "`tool_choice` is not an object with one of the types `auto`, `any`, `tool` and `none`.",
            );
            if let Some(kind) = ["auto", "any", "none"]
                .into_iter()
                .find(|&kind| kind == spelled)
                .or((spelled == "required").then_some("any"))
            {
                finding.fix("Wrote `tool_choice` as an object.", move |rewrite| {
                    rewrite.edits.replace(choice, New::Object(vec![(Key::Type, kind.into())]))
                });
            } else if let Some(name) = choice.get(Key::Function).and_then(|function| function.get(Key::Name))
            {
                finding.fix("Converted `tool_choice`.", move |rewrite| {
                    rewrite.edits.replace(
                        choice,
                        New::Object(vec![(Key::Type, "tool".into()), (Key::Name, name.into())]),
                    )
                });
            }
            return;
        }
        _ if history.continues_thread() => return,
        "any" if history.defined_tools().is_empty() => {
            "`tool_choice` forces a call, but there are no tools.".into()
        }
        "tool" if !history.defined_tools().into_iter().any(is_listed) => {
            format!("`tool_choice` names {}, which is not a tool that can be chosen.", code(&name))
        }
        _ => return,
    };
    offer_auto(findings.add(choice, text), choice);
}

pub(crate) fn offer_auto<'a>(finding: &mut Finding<'a>, choice: Json<'a>) {
    finding.fix("Changed `tool_choice` to `auto`, so Claude may answer without a call.", move |rewrite| {
        rewrite.edits.set(choice, Key::Type, "auto");
        rewrite.edits.unset(choice, Key::Name);
    });
}
