use super::strict_tool::is_programmatic;
use crate::dialect::anthropic::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: RuleId::ParallelFlag,
    cause: "`disable_parallel_tool_use` is outside `tool_choice`, inside a choice of type `none`, or \
        combined with programmatic tool calling.",
    help: "Write `tool_choice: { \"type\": \"auto\", \"disable_parallel_tool_use\": true }`.",
    api_errors: &["disable_parallel_tool_use: Extra inputs are not permitted"],
    source: "Anthropic's guide to parallel tool use, and the SDK's types",
    example: r#"{"model":"claude-opus-5","max_tokens":1024,"tools":[{"name":"get_weather","input_schema":{"type":"object"}}],"disable_parallel_tool_use":true,"messages":[
        {"role":"user","content":"What is the weather?"}]}"#,
    needs: &[Key::DisableParallelToolUse],
    check,
    ..Rule::DEFAULT
};

fn check<'a>(history: &'a History<'a>, findings: &mut Findings<'a>) {
    let choice = history.field(Key::ToolChoice);
    let is_none = choice.is_some_and(|choice| choice.has_text(Key::Type, "none"));
    let holders = history
        .request
        .into_iter()
        .chain(history.tools())
        .chain(history.messages.iter().map(|message| message.json));
    let mut has_home =
        is_none || choice.is_some_and(|choice| choice.get(FLAG).is_some() || !choice.is(Shape::Object));
    for flag in holders.filter_map(|holder| holder.member(FLAG)) {
        let finding = findings.add(flag, "`disable_parallel_tool_use` belongs inside `tool_choice`.");
        match history.request.filter(|_| !has_home && !flag.is(Shape::Null)) {
            Some(request) => {
                finding.fix("Moved `disable_parallel_tool_use` into `tool_choice`.", move |rewrite| {
                    rewrite.edits.remove(flag);
                    match choice {
                        Some(choice) => rewrite.edits.set(choice, FLAG, flag),
                        None => rewrite.edits.set(
                            request,
                            Key::ToolChoice,
                            New::Object(vec![(Key::Type, "auto".into()), (FLAG, flag.into())]),
                        ),
                    }
                })
            }
            None => finding
                .fix("Removed a `disable_parallel_tool_use` that had no effect.", move |rewrite| {
                    rewrite.edits.remove(flag)
                }),
        }
        has_home = true;
    }
    let Some(flag) = choice.and_then(|choice| choice.member(FLAG)) else { return };
    if is_none {
        findings
            .add(flag, "A `tool_choice` of type `none` cannot have `disable_parallel_tool_use`.")
            .fix("Removed a `disable_parallel_tool_use` that had no effect.", move |rewrite| {
                rewrite.edits.remove(flag)
            });
    } else if flag.is(Shape::True) && history.tools().any(|tool| is_custom(tool) && is_programmatic(tool)) {
        findings.add(flag, "Parallel tool use cannot be switched off while a tool may be called from code.");
    }
}

const FLAG: Key = Key::DisableParallelToolUse;
