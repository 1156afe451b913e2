//! Writes the values that fixes ask for.

use crate::{
    history::{Block, Kind, Writer},
    json::{Edits, Json, Key, New},
};

/// The `name` of a user message that holds tool output. It also shows the dialect when no `tool` message is left.
pub(super) const OUTPUT_SPEAKER: &str = "tool_output";

pub(super) struct Chat;

impl Writer for Chat {
    fn failure(&self, call: &Block, text: &str) -> New {
        let id = call.id_value().map_or(New::from(""), New::from);
        New::Object(vec![(Key::Role, "tool".into()), (Key::ToolCallId, id), (Key::Content, text.into())])
    }

    fn rename(&self, edits: &mut Edits, block: &Block, id: &str) {
        edits.set(block.json, if block.kind == Kind::Call { Key::Id } else { Key::ToolCallId }, id);
    }

    fn is_portable(&self, block: Json) -> bool {
        matches!(&*block.text(Key::Type), "text" | "image_url" | "file")
    }

    fn result_messages(&self, results: Vec<New>) -> Vec<New> {
        results
    }

    fn output_message(&self, blocks: Vec<New>) -> New {
        New::Object(vec![
            (Key::Role, "user".into()),
            (Key::Name, OUTPUT_SPEAKER.into()),
            (Key::Content, New::Array(blocks)),
        ])
    }
}
