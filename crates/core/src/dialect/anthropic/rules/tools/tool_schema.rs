use crate::dialect::anthropic::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: RuleId::ToolSchema,
    cause: "A custom tool has no `input_schema`, or the schema's root is not a plain object type. Schema \
        generators put unions at the root, and OpenAI's tools have another shape.",
    help: "Make the root `{ \"type\": \"object\" }`, and move `oneOf`, `allOf` or `anyOf` into a property.",
    api_errors: &[
        "input_schema does not support oneOf",
        "input_schema: Field required",
        "input_schema.type:",
        "Input tag 'function' found",
    ],
    source: "Published probes of the API, and recorded traffic",
    example: r#"{"model":"claude-opus-5","max_tokens":1024,"tools":[{"name":"get_weather","input_schema":{"properties":{}}}],"messages":[
        {"role":"user","content":"What is the weather?"}]}"#,
    needs: &[Key::Tools],
    check,
    ..Rule::DEFAULT
};

fn check<'a>(history: &'a History<'a>, findings: &mut Findings<'a>) {
    let empty_schema = || New::Object(vec![(Key::Type, "object".into())]);
    for tool in history.tools() {
        if let Some(function) = tool.get(Key::Function) {
            findings.add(tool, "This tool is defined in OpenAI's shape.").fix(
                "Converted the tool definition.",
                move |rewrite| {
                    let mut members = kept_members(function, &[Key::Name, Key::Description]);
                    members.extend(
                        function.get(Key::Parameters).map(|schema| (Key::InputSchema, schema.into())),
                    );
                    for key in [Key::Strict, Key::CacheControl, Key::DeferLoading] {
                        members.extend(function.get(key).or(tool.get(key)).map(|value| (key, value.into())));
                    }
                    rewrite.edits.replace(tool, New::Object(members));
                },
            );
        }
        if !is_custom(tool) || !tool.is(Shape::Object) || tool.get(Key::Function).is_some() {
            continue;
        }
        let name = code(&tool.text(Key::Name));
        match tool.get(Key::InputSchema) {
            None => findings.add(tool, format!("The tool {name} has no `input_schema`.")).fix(
                "Gave the tool an `input_schema`.",
                move |rewrite| {
                    rewrite.edits.set(
                        tool,
                        Key::InputSchema,
                        tool.get(Key::Parameters).map_or_else(empty_schema, New::from),
                    );
                    rewrite.edits.unset(tool, Key::Parameters);
                },
            ),
            Some(schema)
                if [Key::OneOf, Key::AllOf, Key::AnyOf].into_iter().any(|key| schema.get(key).is_some()) =>
            {
                findings.add(
                    schema,
                    format!("The schema of {name} has `oneOf`, `allOf` or `anyOf` at its root."),
                );
            }
            Some(schema) if !schema.has_text(Key::Type, "object") => {
                let finding = findings.add(
                    schema,
                    format!("The schema of {name} does not have `type: \"object\"` at its root."),
                );
                if schema.is(Shape::Object) && schema.get(Key::Type).is_none() {
                    finding.fix("Added `type: \"object\"` to the schema.", move |rewrite| {
                        rewrite.edits.set(schema, Key::Type, "object")
                    });
                }
            }
            Some(_) => {}
        }
    }
}
