use std::rc::Rc;

use crate::{
    dialect::anthropic::prelude::*,
    json::{Detail, Document},
};

pub(crate) const RULE: Rule = Rule {
    name: RuleId::PropertyName,
    cause: "A property at the root of a tool's schema has a name that the API does not take, such as `filter[id]` or \
        `$top`. Usually an MCP server copied a web API's parameters. One such tool fails every request. Repair renames \
        nothing, since the tool reads its input by these names.",
    help: "Give each property a name of 1 to 64 letters, digits, `_`, `.` and `-`, or leave the tool out.",
    api_errors: &["Property keys should match pattern"],
    source: "anthropics/claude-code#79418, decocms/studio#6874",
    example: r#"{"model":"claude-opus-5","max_tokens":1024,"tools":[{"name":"get_weather","input_schema":{"type":"object","properties":{"filter[city]":{"type":"string"}}}}],"messages":[
        {"role":"user","content":"What is the weather?"}]}"#,
    needs: &[Key::InputSchema],
    check,
    ..Rule::DEFAULT
};

fn check<'a>(history: &'a History<'a>, findings: &mut Findings<'a>) {
    for tool in history.tools().filter(|&tool| is_custom(tool)) {
        let Some(schema) = tool.get(Key::InputSchema) else { continue };
        let Some((_, properties)) = schema.entries().find(|(name, _)| name == "properties") else { continue };
        let Ok(document) = Document::parse_at(&Rc::new(properties.json()), 0, Detail::Known) else {
            continue;
        };
        if let Some((name, _)) = document.root().entries().find(|(name, _)| !is_legal(name)) {
            let tool = code(&tool.text(Key::Name));
            findings.add(properties, format!("The tool {tool} has a property named {}.", code(&name)));
        }
    }
}

fn is_legal(name: &str) -> bool {
    let is_allowed = |letter: u8| letter.is_ascii_alphanumeric() || b"_.-".contains(&letter);
    (1..=64).contains(&name.len()) && name.bytes().all(is_allowed)
}
