//! What a loop reads from one reply.

use crate::{
    Input, RuleId,
    dialect::reply::{TOOL_USE, json_list, stop_reason},
    json::{Document, Json, Key},
    run::{
        opening::mend_with,
        stream::object::{Object, object, text, verbatim},
    },
};

/// What a stop reason means for a loop.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Stop {
    Done,
    /// Claude waits for results.
    Calls,
    /// The reply is to be sent back as it is.
    Paused,
    #[default]
    CutOff,
    /// The reply is to be discarded.
    Refused,
}

#[derive(Default)]
pub(super) struct Turn {
    pub id: String,
    /// Each as JSON.
    pub blocks: Vec<String>,
    pub stop: Stop,
    /// Continues a reply that the server has interrupted.
    pub token: Option<String>,
    /// The server has paused a turn, rather than compacted it.
    pub is_pause: bool,
    pub container: Option<String>,
    pub usage: Object,
    pub has_fallen_back: bool,
}

impl Turn {
    pub fn read(reply: &str) -> Self {
        let Ok(document) = Document::parse(reply) else { return Self::default() };
        let root = document.root();
        let reason = stop_reason(root.member(Key::StopReason)).unwrap_or_default();
        let token =
            root.get(Key::StopDetails).and_then(|details| details.get(Key::Resumption)?.get(Key::Token));
        let usage =
            root.get(Key::Usage).and_then(|usage| object(&verbatim(usage.json()))).unwrap_or_default();
        let iterations: Vec<Object> = usage
            .get("iterations")
            .and_then(|list| serde_json::from_str(list.get()).ok())
            .unwrap_or_default();
        Self {
            id: root.text(Key::Id).into(),
            blocks: root.list(Key::Content).map(|block| block.json().into()).collect(),
            stop: match &*reason {
                "end_turn" | "stop_sequence" => Stop::Done,
                TOOL_USE => Stop::Calls,
                "pause_turn" | "compaction" => Stop::Paused,
                "refusal" | "schema_enforcement_failed" => Stop::Refused,
                _ => Stop::CutOff,
            },
            // A reply that reaches `max_tokens` has a token too, but that limit is the caller's own.
            token: token
                .and_then(Json::string)
                .filter(|_| matches!(&*reason, "pause_turn" | "server_timeout"))
                .map(String::from),
            is_pause: reason == "pause_turn",
            container: root
                .get(Key::Container)
                .and_then(|container| container.get(Key::Id)?.string())
                .map(String::from),
            has_fallen_back: iterations.iter().any(|iteration| text(iteration, "type") == "fallback_message"),
            usage,
        }
    }
}

pub(super) fn reply_message(blocks: &[String]) -> String {
    ["{\"role\":\"assistant\",\"content\":", &json_list(blocks), "}"].concat()
}

/// The reply as a history holds it, without empty text, cut thinking, or what a fallback withdrew.
pub(super) fn tidy_reply(blocks: &[String]) -> Option<String> {
    const RULES: [RuleId; 4] =
        [RuleId::BeforeFallback, RuleId::ThinkingSignature, RuleId::EmptyText, RuleId::EndsOnThinking];
    if blocks.is_empty() {
        return None;
    }
    let history = json_list(&[reply_message(blocks)]);
    let tidied = mend_with(&RULES, Input::Text(&history))
        .map_or_else(|_| history.clone(), |output| output.to_text(&history));
    let message = &tidied[1..tidied.len() - 1];
    (!message.is_empty()).then(|| message.into())
}
