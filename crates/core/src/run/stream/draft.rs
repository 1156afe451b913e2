//! One block of a reply, while its deltas arrive.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::object::{Object, object, raw, text};
use crate::{
    dialect::reply::garbled,
    json::{is_object, unquote},
};

#[derive(Deserialize)]
struct Delta<'e> {
    #[serde(rename = "type")]
    kind: &'e str,
    #[serde(borrow, alias = "text", alias = "thinking", alias = "partial_json", alias = "citation")]
    piece: Option<&'e RawValue>,
}

/// What an event adds to the reply's text, still escaped, since it may end in the middle of a character.
pub(super) fn added_text(event: &str) -> Option<String> {
    let event: Object = serde_json::from_str(event).ok()?;
    // Python's SDK repeats the whole block when it stops.
    let opened = event.get("content_block").filter(|_| text(&event, "type") == "content_block_start");
    let part = object(event.get("delta").or(opened)?)?;
    inside_quotes(part.get("text")?).map(String::from)
}

#[derive(Default)]
pub(super) struct Draft {
    pub fields: Object,
    /// Text, thinking or input so far, still escaped.
    pieces: String,
    citations: Vec<Box<RawValue>>,
    is_garbled: bool,
    pub is_stopped: bool,
}

impl Draft {
    pub fn new(fields: Object, is_stopped: bool) -> Self {
        Self { fields, is_stopped, ..Self::default() }
    }

    pub fn text_so_far(&self) -> Option<String> {
        self.fields
            .contains_key("text")
            .then(|| text(&self.fields, "text") + &unquote(&["\"", &self.pieces, "\""].concat()))
    }

    pub fn extend(&mut self, delta: &RawValue) -> Option<()> {
        let Delta { kind, piece } = serde_json::from_str(delta.get()).ok()?;
        match kind {
            "text_delta" | "thinking_delta" | "input_json_delta" => {
                self.pieces.push_str(inside_quotes(piece?)?)
            }
            "citations_delta" => self.citations.push(piece?.to_owned()),
            "signature_delta" | "compaction_delta" => {
                self.fields.extend(object(delta)?.into_iter().filter(|(key, _)| key != "type"))
            }
            _ => {}
        }
        Some(())
    }

    pub fn stop(&mut self) {
        self.is_stopped = true;
        let pieces = std::mem::take(&mut self.pieces);
        if let Some((_, key, start)) =
            ["text", "thinking"].into_iter().find_map(|key| self.fields.get_full(key))
        {
            let joined = RawValue::from_string(
                ["\"", inside_quotes(start).unwrap_or_default(), &pieces, "\""].concat(),
            );
            self.fields.extend(joined.map(|joined| (key.clone(), joined)));
        } else if !pieces.is_empty() {
            let input = unquote(&["\"", &pieces, "\""].concat());
            self.is_garbled = !is_object(&input);
            let json = if self.is_garbled { garbled(&input) } else { input };
            self.fields.extend(RawValue::from_string(json).map(|json| ("input".into(), json)));
        }
        if !self.citations.is_empty() {
            let mut all: Vec<Box<RawValue>> = self
                .fields
                .get("citations")
                .and_then(|old| serde_json::from_str(old.get()).ok())
                .unwrap_or_default();
            all.append(&mut self.citations);
            self.fields.insert("citations".into(), raw(&all));
        }
    }

    /// The block as an item of the reply's `incomplete_content`, if it is of a kind that has one.
    pub fn into_incomplete(mut self) -> Option<Object> {
        let (kind, null) = (text(&self.fields, "type"), || RawValue::NULL.to_owned());
        match &*kind {
            "text" | "thinking" => self.stop(),
            "tool_use" | "server_tool_use" | "mcp_tool_use" => {
                let id = self.fields.shift_remove("id")?;
                self.fields.insert("tool_use_id".into(), id);
                let input = RawValue::from_string(["\"", &self.pieces, "\""].concat()).ok()?;
                self.fields.insert("partial_json".into(), input);
            }
            _ => return None,
        }
        self.fields.retain(|key, value| !matches!(&**key, "input" | "signature") && value.get() != "[]");
        match &*kind {
            "text" => _ = self.fields.entry("citations".into()).or_insert_with(null),
            "tool_use" => _ = self.fields.entry("toolset_name".into()).or_insert_with(null),
            _ => {}
        }
        self.fields.insert("type".into(), raw(&format!("incomplete_{kind}")));
        Some(self.fields)
    }

    pub fn can_be_sent_back(&self) -> bool {
        match &*text(&self.fields, "type") {
            "text" => !text(&self.fields, "text").trim().is_empty(),
            "thinking" => !text(&self.fields, "signature").is_empty(),
            "server_tool_use" | "mcp_tool_use" => !self.is_garbled,
            _ => true,
        }
    }
}

fn inside_quotes(value: &RawValue) -> Option<&str> {
    value.get().strip_prefix('"')?.strip_suffix('"')
}
