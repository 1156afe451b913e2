//! What the shape rules of the frameworks have in common: values that are no message, or no block.

use crate::rules::prelude::*;

/// `key` is the one that holds the content. Gives whether the message is sound.
pub(crate) fn check_message<'a>(message: &'a Message<'a>, key: Key, findings: &mut Findings<'a>) -> bool {
    let json = message.json;
    let is_content =
        |content: Json| content.is(Shape::Array) || content.is(Shape::String) && key == Key::Content;
    if json.is(Shape::Null) {
        findings
            .add(json, "This message is null.")
            .fix("Removed a null message.", move |rewrite| rewrite.edits.remove(json));
    } else if message.has_foreign_role {
        let finding = findings.add(json, "This is not a message of a known role or class.");
        if json.get(Key::Role).is_some() {
            finding.fix("Gave the message the nearest role that exists.", move |rewrite| {
                rewrite.edits.set(json, Key::Role, message.role.name())
            });
        }
    } else if !message.content.is_some_and(is_content) {
        let found = message.content.map_or("missing", Json::describe);
        findings.add(json, format!("The message's `{}` is {found}.", key.name())).fix(
            "Put the content into a list of blocks.",
            move |rewrite| {
                let writer = rewrite.writer();
                let content = message.content.or(json.get(Key::Content));
                let is_block = content.is_some_and(|content| content.get(Key::Type).is_some());
                let blocks = if is_block {
                    content.into_iter().map(New::from).collect()
                } else {
                    salvage::as_blocks(writer, content)
                };
                writer.set_content(&mut rewrite.edits, json, New::Array(blocks));
            },
        );
    } else {
        return true;
    }
    false
}

pub(crate) fn check_blocks<'a>(history: &'a History<'a>, findings: &mut Findings<'a>) {
    let lacks_text = |block: &&Block| !block.text().is_some_and(|text| text.is(Shape::String));
    for block in history.of_kind(Kind::Malformed).chain(history.of_kind(Kind::Text).filter(lacks_text)) {
        findings
            .add(block.json, "This is not a block with a `type` and that type's fields.")
            .fix("Wrote the value as text.", move |rewrite| rewrite.write_as_text(block.json));
    }
}
