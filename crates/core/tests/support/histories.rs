//! Sound histories, and the ways in which real programs damage them.

use fastrand::Rng;
use serde_json::{Value, json};

/// Every user text and tool output holds one marker that starts with this.
pub const MARKER: &str = "KEEP";

/// A field that is no part of the conversation holds one that starts with this.
const FIELD: &str = "FIELD";

/// Set `SEEDS` for a longer search.
pub fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("SEEDS").map_or(1500, |count| count.parse().unwrap())
}

#[derive(Clone, Copy)]
enum Damage {
    DropMessage,
    RepeatMessage,
    SwapMessages,
    CutOff,
    InsertUserMessage,
    InsertSystemMessage,
    InsertEmptyMessage,
    ChangeRole,
    AddMessageId,
    DropBlock,
    RepeatBlock,
    InsertText,
    InsertEmptyText,
    SplitMessage,
    MoveBlock,
    WrongResultId,
    SecondResult,
    RecordAsContent,
    ErrorWithImage,
    ForeignCallId,
    AddCacheMarker,
    AddMessageField,
    InsertToolMessage,
    MisnameContent,
    AddBlockField,
    AddStatus,
}

/// What is listed twice comes up twice as often.
const DAMAGES: &[Damage] = {
    use Damage::*;
    &[
        DropMessage,
        RepeatMessage,
        SwapMessages,
        CutOff,
        InsertUserMessage,
        InsertSystemMessage,
        InsertEmptyMessage,
        ChangeRole,
        AddMessageId,
        DropBlock,
        DropBlock,
        RepeatBlock,
        InsertText,
        InsertEmptyText,
        SplitMessage,
        MoveBlock,
        MoveBlock,
        WrongResultId,
        SecondResult,
        RecordAsContent,
        ErrorWithImage,
        ForeignCallId,
        ForeignCallId,
        AddCacheMarker,
        AddMessageField,
        InsertToolMessage,
        MisnameContent,
        MisnameContent,
        AddBlockField,
        AddStatus,
    ]
};

pub struct Author {
    pub rng: Rng,
    count: usize,
}

impl Author {
    pub fn new(seed: u64) -> Self {
        Self { rng: Rng::with_seed(seed), count: 0 }
    }

    fn fresh(&mut self, prefix: &str) -> String {
        self.count += 1;
        format!("{prefix}_{}_", self.count)
    }

    fn text(&mut self) -> Value {
        json!({"type": "text", "text": self.fresh(MARKER)})
    }

    pub fn history(&mut self, thinks: bool) -> Vec<Value> {
        let mut messages = vec![json!({"role": "user", "content": self.fresh(MARKER)})];
        for _ in 0..self.rng.usize(1..7) {
            let (mut reply, mut answer) = (Vec::new(), Vec::new());
            if thinks && self.rng.bool() {
                reply.push(json!({"type": "thinking", "thinking": "", "signature": self.fresh("sig")}));
            }
            if self.rng.u8(..6) == 0 {
                let id = self.fresh("srvtoolu");
                reply.push(json!({"type": "server_tool_use", "id": id, "name": "web_search", "input": {}}));
                reply.push(json!({"type": "web_search_tool_result", "tool_use_id": id, "content": [{"title": self.fresh(MARKER)}]}));
            }
            reply.push(json!({"type": "text", "text": "Looking."}));
            for _ in 0..self.rng.usize(..4) {
                let id = self.fresh("toolu");
                let content = if self.rng.bool() { json!(self.fresh(MARKER)) } else { json!([self.text()]) };
                reply.push(json!({"type": "tool_use", "id": id, "name": "read", "input": {"n": self.count}}));
                answer.push(json!({"type": "tool_result", "tool_use_id": id, "content": content}));
            }
            if answer.is_empty() {
                answer.push(self.text());
            }
            messages.extend([
                json!({"role": "assistant", "content": reply}),
                json!({"role": "user", "content": answer}),
            ]);
        }
        messages
    }

    pub fn damage(&mut self, messages: &mut Vec<Value>) {
        let (at, other) = (self.rng.usize(..messages.len()), self.rng.usize(..messages.len()));
        let kind = DAMAGES[usize::from(self.rng.u8(..DAMAGES.len() as u8))];
        match kind {
            Damage::DropMessage if messages.len() > 1 => _ = messages.remove(at),
            Damage::RepeatMessage => messages.insert(other, messages[at].clone()),
            Damage::SwapMessages => messages.swap(at, other),
            Damage::CutOff => messages.truncate(at + 1),
            Damage::InsertUserMessage => messages.insert(at, json!({"role": "user", "content": self.fresh(MARKER)})),
            Damage::InsertSystemMessage => messages.insert(at, json!({"role": "system", "content": self.fresh(MARKER)})),
            Damage::InsertEmptyMessage => messages.insert(at, json!({"role": self.rng.choice(["user", "assistant"]), "content": self.rng.choice([json!(""), json!([]), json!(" "), json!(null)])})),
            Damage::ChangeRole => messages[at]["role"] = json!(self.rng.choice(["user", "assistant", "tool", "system"])),
            Damage::AddMessageId => messages[at]["id"] = json!("msg_1"),
            Damage::AddMessageField => messages[at][self.rng.choice(["metadata", "name"]).unwrap()] = json!({"note": self.fresh(FIELD)}),
            Damage::InsertToolMessage => {
                let (id, key) = (format!("toolu_{}_", self.rng.usize(..=self.count)), self.rng.choice(["content", "output"]).unwrap());
                messages.insert(at, json!({"role": "tool", "tool_call_id": id, "name": self.fresh(FIELD), key: self.fresh(MARKER)}));
            }
            _ => self.damage_block(messages, at, other, kind),
        }
    }

    fn damage_block(&mut self, messages: &mut Vec<Value>, at: usize, other: usize, kind: Damage) {
        let Some(blocks) = messages[at]["content"].as_array_mut().filter(|blocks| !blocks.is_empty()) else {
            return;
        };
        let index = self.rng.usize(..blocks.len());
        let block = &mut blocks[index];
        let is_result = block["type"] == "tool_result";
        match kind {
            Damage::DropBlock => _ = blocks.remove(index),
            Damage::RepeatBlock => blocks.insert(index, blocks[index].clone()),
            Damage::InsertText => blocks.insert(index, self.text()),
            Damage::InsertEmptyText => blocks.insert(index, json!({"type": "text", "text": ""})),
            Damage::SplitMessage => {
                let tail = blocks.split_off(index);
                messages.insert(at + 1, json!({"role": messages[at]["role"], "content": tail}));
            }
            Damage::MoveBlock if block["type"] != "thinking" => {
                let moved = blocks.remove(index);
                if let Some(blocks) = messages[other]["content"].as_array_mut() {
                    blocks.insert(self.rng.usize(..=blocks.len()), moved);
                }
            }
            Damage::WrongResultId if is_result => block["tool_use_id"] = json!(self.fresh("wrong")),
            Damage::SecondResult if is_result => {
                let twin = json!({"type": "tool_result", "tool_use_id": block["tool_use_id"], "content": self.fresh(MARKER), "is_error": self.rng.bool()});
                blocks.push(twin);
            }
            Damage::RecordAsContent if is_result => {
                block["content"] = json!([{"record": self.fresh(MARKER)}])
            }
            Damage::ErrorWithImage if is_result => {
                block["is_error"] = json!(true);
                block["content"] = json!([self.text(), {"type": "image", "source": {"type": "url", "url": self.fresh(MARKER)}}]);
            }
            Damage::ForeignCallId if block["type"] == "tool_use" => {
                let (old, new) = (
                    block["id"].to_string(),
                    self.rng.choice(["\"call.0\"", "\"call:0\"", "\"call_0\"", "\"\""]).unwrap(),
                );
                *messages = serde_json::from_str(&json!(messages).to_string().replace(&old, new)).unwrap();
            }
            Damage::AddCacheMarker => {
                block["cache_control"] = json!({"type": "ephemeral", "ttl": self.rng.choice(["5m", "1h"])})
            }
            Damage::MisnameContent if is_result => {
                let content = block.as_object_mut().unwrap().remove("content");
                block[self.rng.choice(["output", "message", "result"]).unwrap()] = json!(content);
            }
            Damage::AddBlockField => {
                block[self.rng.choice(["trace", "index", "annotations"]).unwrap()] =
                    json!([self.fresh(FIELD)])
            }
            Damage::AddStatus if is_result => {
                block["status"] = json!(self.rng.choice(["success", "error", "completed"]));
                block["is_error"] = json!(self.rng.bool());
            }
            _ => {}
        }
    }
}
