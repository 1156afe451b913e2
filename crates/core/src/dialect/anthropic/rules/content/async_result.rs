use crate::{dialect::anthropic::prelude::*, names::Names};

pub(crate) const RULE: Rule = Rule {
    name: RuleId::AsyncResult,
    cause: "A result with `status` breaks the terms of async tools: it also has `is_error`, the wait tool \
        is missing, the tool is not a custom one, or the model is too old.",
    help: "Use `status` without `is_error`, on direct calls of custom tools, with `{\"type\": \
        \"wait_20261101\", \"name\": \"wait\"}` in `tools`.",
    api_errors: &["needs an entry for the wait tool", "or follow an earlier result of the same call"],
    source: "Anthropic's guide to async tools, and the SDK's types",
    example: r#"{"model":"claude-opus-5","max_tokens":1024,"tools":[{"name":"get_weather","input_schema":{"type":"object"}}],"messages":[
        {"role":"user","content":"What is the weather?"},
        {"role":"assistant","content":[{"type":"tool_use","id":"toolu_a","name":"get_weather","input":{"city":"Oslo"}}]},
        {"role":"user","content":[{"type":"tool_result","tool_use_id":"toolu_a","content":"Asking the station.","status":"running"}]}]}"#,
    needs: &[Key::Status],
    check,
    ..Rule::DEFAULT
};

fn check<'a>(history: &'a History<'a>, findings: &mut Findings<'a>) {
    for result in history
        .results()
        .filter(|result| result.json.get(Key::Status).is_some() && result.json.get(Key::IsError).is_some())
    {
        findings.add(result.json, "This result has both `status` and `is_error`.").about(result).fix(
            "Kept `status` and removed `is_error`.",
            move |rewrite| {
                rewrite.edits.unset(result.json, Key::IsError);
                if result.is_error && !result.is_running {
                    rewrite.edits.set(result.json, Key::Status, "failed");
                }
            },
        );
    }

    for status in history.results().filter_map(|result| result.json.get(Key::Status)) {
        let meant = match status.string().as_deref() {
            Some("running" | "completed" | "failed") => continue,
            Some("success" | "ok") => Some("completed"),
            Some("error") => Some("failed"),
            _ => None,
        };
        let finding = findings.add(status, "`status` is one of `running`, `completed` and `failed`.");
        match meant {
            Some(meant) => {
                finding.fix("Corrected the `status`.", move |rewrite| rewrite.edits.replace(status, meant))
            }
            // It may be a value that is newer than this rule.
            None => _ = finding.severity(Severity::Warning),
        }
    }

    let running = || history.results().filter(|result| result.is_running);
    let Some(first) = running().next() else { return };
    if let Some(model) = history.model
        && let Some(severity) = Severity::of(model.async_results)
    {
        findings
            .add(first.json, "This model does not support results that are still running.")
            .about(first)
            .severity(severity);
    }
    let Some(request) = history.request.filter(|_| !history.continues_thread()) else { return };
    let defined = history.defined_tools();
    if let Some(tools) = request.get(Key::Tools).filter(|tools| {
        tools.is(Shape::Array) && !defined.iter().any(|tool| tool.text(Key::Type).starts_with("wait_"))
    }) {
        let finding =
            findings.add(first.json, "A running result needs the wait tool in `tools`.").about(first);
        if !tools.items().any(|tool| tool.has_text(Key::Name, "wait")) {
            finding.fix("Added the wait tool.", move |rewrite| {
                rewrite.edits.push(
                    tools,
                    New::Object(vec![(Key::Type, "wait_20261101".into()), (Key::Name, "wait".into())]),
                )
            });
        }
    }
    let custom: Names =
        defined.into_iter().filter(|&tool| is_custom(tool)).map(|tool| tool.text(Key::Name)).collect();
    for result in running() {
        if let Some(call) = history.partner(result).filter(|call| {
            call.is_programmatic() || call.json.get(Key::ToolsetName).is_some() || !custom.has(&call.name())
        }) {
            findings.add(result.json, format!("This result is running, but {} is not a direct call of a custom tool that the request defines.", call.label())).about(call);
        }
    }
}
