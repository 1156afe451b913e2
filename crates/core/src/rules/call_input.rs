use super::prelude::*;
use crate::json::is_object;

pub(super) const RULE: Rule = Rule {
    name: "call-input",
    cause: "A call's `input` is not an object: streamed arguments were stored as a string, or never \
        arrived.",
    help: "Parse the arguments before storing the call. If they are not JSON, store `{\"INVALID_JSON\": \
        raw}`.",
    api_errors: &[
        "input: Input should be an object",
        "input: Input should be a valid dictionary",
        "input: Field required",
    ],
    example: r#"[
        {"role":"user","content":"What is the weather?"},
        {"role":"assistant","content":[{"type":"tool_use","id":"toolu_a","name":"get_weather","input":"{\"city\":\"Oslo\"}"}]},
        {"role":"user","content":[{"type":"tool_result","tool_use_id":"toolu_a","content":"4 °C"}]}]"#,
    check,
    ..Rule::DEFAULT
};

fn check<'a>(history: &'a History<'a>, findings: &mut Findings<'a>) {
    for call in history.calls().chain(history.of_kind(Kind::ServerCall)) {
        let input = call.content();
        if input.is_some_and(|input| input.is(Shape::Object)) || call.is_foreign {
            continue;
        }
        findings
            .add(
                call.json,
                format!(
                    "The input of {} is {}, not an object.",
                    call.label(),
                    input.map_or("missing", Json::describe)
                ),
            )
            .about(call)
            .fix("Made the call's input an object.", move |rewrite| {
                let misnamed =
                    call.json.get(Key::Arguments).or(call.json.get(Key::Args)).filter(|_| input.is_none());
                misnamed.into_iter().for_each(|member| rewrite.edits.remove(member));
                rewrite.edits.set(call.json, Key::Input, as_object(input.or(misnamed)));
            });
    }
}

fn as_object(input: Option<Json>) -> New {
    let Some(input) = input.filter(|input| !input.is_blank()) else { return New::Json("{}".into()) };
    match input.string() {
        None if input.is(Shape::Object) => input.into(),
        Some(text) if is_object(&text) => New::Derived(text.trim().into(), vec![input.id]),
        _ => New::Derived(format!("{{\"INVALID_JSON\":{}}}", input.json()), vec![input.id]),
    }
}
