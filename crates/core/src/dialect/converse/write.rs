//! Writes the values that fixes ask for.

use crate::{
    history::{Block, Writer},
    json::{Edits, Json, Key, New},
};

pub(super) struct Converse;

impl Writer for Converse {
    fn failure(&self, call: &Block, text: &str) -> New {
        let members = vec![
            (Key::ConverseId, call.id_value().map_or(New::from(""), New::from)),
            (Key::Content, self.text_content(text.into())),
            (Key::Status, "error".into()),
        ];
        New::Object(vec![(Key::ToolResult, New::Object(members))])
    }

    fn rename(&self, edits: &mut Edits, block: &Block, id: &str) {
        edits.set(block.fields(), Key::ConverseId, id);
    }

    fn is_portable(&self, block: Json) -> bool {
        block
            .entries()
            .next()
            .is_some_and(|(name, _)| matches!(&*name, "text" | "image" | "document" | "video"))
    }

    fn text_block(&self, text: New) -> New {
        New::Object(vec![(Key::Text, text)])
    }

    fn text_content(&self, text: New) -> New {
        New::Array(vec![self.text_block(text)])
    }
}
