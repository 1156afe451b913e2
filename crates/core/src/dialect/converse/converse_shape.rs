use super::read::is_block;
use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: RuleId::ConverseShape,
    family: Family::Shape,
    cause: "In Converse, a role is not `user` or `assistant`, or content is not a list of blocks with one key each. \
        Usually a part was written for another API.",
    help: "Write text as `[{ \"text\": … }]`, in messages and results alike, and put instructions into `system`.",
    api_errors: &[
        "Member must satisfy enum value set: [user, assistant]",
        "must set one of the following keys",
    ],
    source: "The types of AWS's SDK",
    example: r#"[
        {"role":"user","content":[{"text":"What is the weather?"}]},
        {"role":"assistant","content":[{"toolUse":{"toolUseId":"tooluse_a","name":"get_weather","input":{"city":"Oslo"}}}]},
        {"role":"user","content":[{"toolResult":{"toolUseId":"tooluse_a","content":"4 °C"}}]}]"#,
    check,
    ..Rule::DEFAULT
};

fn check<'a>(history: &'a History<'a>, findings: &mut Findings<'a>) {
    for message in &history.messages {
        let json = message.json;
        if !json.is(Shape::Object) {
            findings.add(json, format!("This message is {}, not an object.", json.describe()));
        } else if message.has_foreign_role {
            let role = if message.role == Role::Assistant { Role::Assistant } else { Role::User };
            findings
                .add(json, format!("The role {} does not exist here.", code(&json.text(Key::Role))))
                .fix("Gave the message the nearest role that exists.", move |rewrite| {
                    rewrite.edits.set(json, Key::Role, role.name())
                });
        } else {
            check_list(json, message.content, findings);
        }
    }
    for result in history.results() {
        check_list(result.fields(), result.content(), findings);
    }
    let nested = history.nested_blocks().filter(|&block| !is_block(block));
    for value in history.of_kind(Kind::Malformed).map(|block| block.json).chain(nested) {
        findings
            .add(value, "This is not a block of Converse.")
            .fix("Made the value a text block.", move |rewrite| make_text_block(rewrite, value));
    }
}

fn check_list<'a>(holder: Json<'a>, content: Option<Json<'a>>, findings: &mut Findings<'a>) {
    if !content.is_some_and(|content| content.is(Shape::Array)) {
        findings
            .add(holder, format!("The content is {}, not a list.", content.map_or("missing", Json::describe)))
            .fix("Put the content into a list of blocks.", move |rewrite| {
                make_list(rewrite, holder, content)
            });
    }
}

fn make_list(rewrite: &mut Rewrite, holder: Json, content: Option<Json>) {
    let writer = rewrite.writer();
    let blocks = match salvage::stray_output(holder) {
        Some(text) => vec![writer.text_block(text)],
        None => salvage::as_blocks(writer, content),
    };
    rewrite.edits.set(holder, Key::Content, New::Array(blocks));
}

fn make_text_block(rewrite: &mut Rewrite, value: Json) {
    let is_typed_text = value.has_text(Key::Type, "text") && value.children().count() == 2;
    let text = value.get(Key::Text).filter(|_| is_typed_text).unwrap_or(value);
    rewrite.edits.replace(value, rewrite.writer().as_text(text));
}
