use crate::dialect::anthropic::{prelude::*, read::read_block};

pub(crate) const RULE: Rule = Rule {
    name: RuleId::MessageShape,
    cause: "A message is not an object, or its `content` is neither a string nor a list of blocks.",
    help: "Write each message as `{ role, content }`, with a string or a list of blocks as content.",
    api_errors: &[
        "Input does not match the expected shape",
        "content: Input should be a valid list",
        "content: Input should be a valid array",
        "content: Field required",
    ],
    source: "The SDK's types, and recorded traffic",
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
                    rewrite.edits.replace(json, write::message(Role::User, New::Array(vec![as_text(json)])))
                }),
            Some(content) if matches!(content.shape(), Shape::String | Shape::Array) => {}
            _ if history.blocks_of(message).iter().any(|block| block.is_outside_content) => {}
            Some(content) => findings
                .add(content, format!("The content is {}, not a string or a list.", content.describe()))
                .fix("Put the content into a list of blocks.", move |rewrite| {
                    rewrite.edits.replace(content, New::Array(vec![content.into()]))
                }),
            None if message.is_directive() => {}
            // A bare block among the messages.
            None if json.get(Key::Role).is_none() && json.get(Key::Type).is_some() => {
                let role = if matches!(read_block(json).kind, Kind::Call | Kind::Thinking) {
                    Role::Assistant
                } else {
                    Role::User
                };
                findings.add(json, "This is a content block, not a message.").fix(
                    "Put the block into a message.",
                    move |rewrite| {
                        rewrite.edits.replace(json, write::message(role, New::Array(vec![json.into()])))
                    },
                );
            }
            None => findings.add(json, "This message has no `content`.").fix(
                "Gave the message content.",
                move |rewrite| {
                    // Whatever else the message holds may be its text under another name.
                    let has_more =
                        json.children().any(|member| !matches!(member.key(), Key::Role | Key::Content));
                    let blocks = New::Array(has_more.then(|| as_text(json)).into_iter().collect());
                    rewrite.edits.replace(json, write::message(message.role, blocks));
                },
            ),
        }
    }
}
