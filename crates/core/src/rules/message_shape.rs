use super::prelude::*;
use crate::history;

pub(super) const RULE: Rule = Rule {
    name: "message-shape",
    cause: "A message is not an object, or its `content` is neither a string nor a list of blocks.",
    help: "Write each message as `{ role, content }`, with a string or a list of blocks as content.",
    api_errors: &[
        "Input does not match the expected shape",
        "content: Input should be a valid list",
        "content: Input should be a valid array",
        "content: Field required",
    ],
    example: r#"[
        {"role":"user","content":{"type":"text","text":"Hello"}}]"#,
    check,
    ..Rule::DEFAULT
};

fn check<'a>(history: &'a History<'a>, findings: &mut Findings<'a>) {
    for message in &history.messages {
        let json = message.json;
        match message.content {
            _ if json.is(Shape::Null) => findings
                .add(json, "This message is null.")
                .fix("Removed a null message.", move |rewrite| rewrite.edits.remove(json)),
            _ if !json.is(Shape::Object) => findings
                .add(json, format!("This message is {}, not an object.", json.describe()))
                .fix("Made the value a user message.", move |rewrite| {
                    rewrite
                        .edits
                        .replace(json, history::message("user", New::Array(vec![salvage::as_text(json)])))
                }),
            Some(content) if matches!(content.shape(), Shape::String | Shape::Array) => {}
            _ if history.blocks_of(message).iter().any(|block| block.is_foreign) => {}
            Some(content) => findings
                .add(content, format!("The content is {}, not a string or a list.", content.describe()))
                .fix("Put the content into a list of blocks.", move |rewrite| {
                    rewrite.edits.replace(content, New::Array(vec![content.into()]))
                }),
            None if message.is_directive() => {}
            // A bare block among the messages.
            None if json.get(Key::Role).is_none() && json.get(Key::Type).is_some() => {
                let role =
                    if matches!(Kind::of(json), Kind::Call | Kind::Thinking) { "assistant" } else { "user" };
                findings.add(json, "This is a content block, not a message.").fix(
                    "Put the block into a message.",
                    move |rewrite| {
                        rewrite.edits.replace(json, history::message(role, New::Array(vec![json.into()])))
                    },
                );
            }
            None => findings.add(json, "This message has no `content`.").fix(
                "Gave the message content.",
                move |rewrite| {
                    // Whatever else the message holds may be its text under another name.
                    let has_more =
                        json.children().any(|member| !matches!(member.key(), Key::Role | Key::Content));
                    let blocks = New::Array(has_more.then(|| salvage::as_text(json)).into_iter().collect());
                    rewrite.edits.replace(json, history::message(message.role.name(), blocks));
                },
            ),
        }
    }
}
