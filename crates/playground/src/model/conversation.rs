//! The messages that a session's turns make, mistakes included.

use serde::Deserialize;
use serde_json::value::RawValue;
use toolbatch::{
    batch::{self, Outcome, Status},
    request::{Draft, pretty},
};

use super::{
    json::{object, quoted, raw},
    session::{Call, DEFAULT_MAX_TOKENS, Mistake, Session, Tool, Turn},
    timeline::{Bar, Timeline},
};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Conversation {
    /// The next request to send: everything up to the last results.
    pub request: String,
    /// What to judge: that request, or only its messages once Claude has had the last word.
    pub history: String,
    /// The messages that answer the turn on show, with any replies that come between them.
    pub answers: String,
}

impl Conversation {
    pub fn new(session: &Session) -> Self {
        let (mut messages, mut shown) = (Vec::new(), Vec::new());
        for (index, turn) in session.active_turns().iter().enumerate() {
            if index > 0 && !turn.prompt.is_empty() {
                if turn.reply.is_none() {
                    messages.push(message("assistant", &quoted("(A scripted answer.)")));
                }
                messages.push(message("user", &quoted(&turn.prompt)));
            }
            for (number, (reply, answers)) in exchanges(session, turn, index).into_iter().enumerate() {
                if index == session.turn_index() {
                    shown.extend((number > 0).then(|| reply.clone()));
                    shown.extend(answers.clone());
                }
                messages.push(reply);
                messages.extend(answers);
            }
        }
        let answers = shown.iter().map(|answer| pretty(answer)).collect::<Vec<_>>().join(",\n");
        let is_finished =
            session.active_turns().last().is_some_and(|turn| turn.is_final() && !turn.is_discarded);
        let finished = is_finished.then(|| {
            pretty(&format!(
                "[{}]",
                [&[message("user", &quoted(session.question()))], &messages[..]].concat().join(",")
            ))
        });
        let request = pretty(&request(session, session.question(), messages));
        Self { history: finished.unwrap_or_else(|| request.clone()), request, answers }
    }
}

/// Each reply of a turn, and the messages that answer it.
fn exchanges(session: &Session, turn: &Turn, index: usize) -> Vec<(String, Vec<String>)> {
    let content = turn.reply.as_ref().filter(|content| *content != "[]" && !turn.is_discarded);
    let real_reply = content.map(|content| message("assistant", content));
    if turn.sent.is_some() || turn.is_final() {
        let answers = turn.sent.as_ref().map(|sent| sent.answers.clone()).unwrap_or_default();
        return Vec::from_iter(real_reply.map(|reply| (reply, answers)));
    }
    let exchange = |(number, bars): (usize, &Vec<Bar>)| {
        let (reply, blocks) = exchange(turn, index, bars);
        (reply, make_mistakes(blocks, if number == 0 { &turn.mistakes } else { &[] }))
    };
    Timeline::new(session, turn, session.strategy).replies.iter().enumerate().map(exchange).collect()
}

/// The messages that answer a turn.
pub fn answers(session: &Session, turn: &Turn, index: usize) -> Vec<String> {
    exchanges(session, turn, index).into_iter().flat_map(|(_, answers)| answers).collect()
}

/// The request that starts a conversation.
pub fn opening_request(session: &Session) -> String {
    request(session, &session.user, Vec::new())
}

fn request(session: &Session, question: &str, messages: Vec<String>) -> String {
    let toolsets =
        session.toolsets.iter().map(|toolset| format!("{{\"type\":\"{}\"}}", toolset.definition_type()));
    let opening = message("user", &quoted(question));
    let draft = Draft {
        model: session.model.clone(),
        max_tokens: Some(session.max_tokens.unwrap_or(DEFAULT_MAX_TOKENS)),
        system: session.system.clone(),
        messages: [opening].into_iter().chain(messages).map(raw).collect(),
        tools: session.tools.iter().map(definition).chain(toolsets).map(raw).collect(),
        tool_choice: session.tool_choice,
        tool_name: session.tool_name.clone(),
        disable_parallel_tool_use: session.disable_parallel_tool_use,
        ..Draft::default()
    };
    draft.build()
}

/// A schema that is not JSON goes in as a string, so that `check` reports it.
fn definition(tool: &Tool) -> String {
    let schema = match object(&tool.schema) {
        Some(schema) => schema.get().into(),
        None if tool.schema.trim().is_empty() => "{\"type\":\"object\"}".into(),
        None => quoted(&tool.schema),
    };
    format!(
        "{{\"name\":{},\"description\":{},\"input_schema\":{schema}}}",
        quoted(&tool.name),
        quoted(&tool.description)
    )
}

fn message(role: &str, content: &str) -> String {
    format!("{{\"role\":\"{role}\",\"content\":{content}}}")
}

/// A reply, and the blocks that answer it.
fn exchange(turn: &Turn, turn_index: usize, bars: &[Bar]) -> (String, Vec<String>) {
    #[derive(Deserialize)]
    struct Answer {
        content: Vec<Box<RawValue>>,
    }
    let id = |bar: &Bar| match &turn.calls[bar.index].id {
        id if id.is_empty() => format!("toolu_{:02}{:02}", turn_index + 1, bar.index + 1),
        id => id.clone(),
    };
    let scripted = || {
        format!(
            "[{}]",
            bars.iter().map(|bar| tool_use(&turn.calls[bar.index], &id(bar))).collect::<Vec<_>>().join(",")
        )
    };
    let content = turn.reply.clone().unwrap_or_else(scripted);
    let outcome = |bar: &Bar| {
        let text = bar
            .timing
            .refusal
            .as_ref()
            .map_or_else(|| turn.calls[bar.index].output.clone(), ToString::to_string);
        Outcome { id: id(bar), content: Some(raw(quoted(&text))), is_error: bar.status() != Status::Ok }
    };
    let answered = batch::assemble(&content, &bars.iter().map(outcome).collect::<Vec<_>>(), None);
    let answer = answered
        .ok()
        .and_then(|answered| serde_json::from_str::<Answer>(answered.messages.first()?).ok())
        .map(|answer| answer.content)
        .unwrap_or_default();
    (message("assistant", &content), answer.iter().map(|block| block.get().into()).collect())
}

fn tool_use(call: &Call, id: &str) -> String {
    let toolset =
        call.toolset.map(|toolset| format!(",\"toolset_name\":\"{}\"", toolset.name())).unwrap_or_default();
    let input = object(&call.input)
        .map_or_else(|| format!("{{\"INVALID_JSON\":{}}}", quoted(&call.input)), |input| input.get().into());
    format!(
        "{{\"type\":\"tool_use\",\"id\":{},\"name\":{}{toolset},\"input\":{input}}}",
        quoted(id),
        quoted(&call.name)
    )
}

fn make_mistakes(mut blocks: Vec<String>, mistakes: &[Mistake]) -> Vec<String> {
    if mistakes.contains(&Mistake::Dropped) {
        blocks.pop();
    }
    if let Some(first) = blocks.first_mut().filter(|_| mistakes.contains(&Mistake::WrongId)) {
        *first = first.replacen("\"tool_use_id\":\"", "\"tool_use_id\":\"msg_", 1);
    }
    if mistakes.contains(&Mistake::TextFirst) {
        blocks.insert(0, r#"{"type":"text","text":"Here are the results:"}"#.into());
    }
    let width = if mistakes.contains(&Mistake::Split) { 1 } else { usize::MAX };
    blocks.chunks(width).map(|blocks| message("user", &format!("[{}]", blocks.join(",")))).collect()
}
