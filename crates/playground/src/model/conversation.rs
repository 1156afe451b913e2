//! The messages that a session's turns make, mistakes included.

use serde::Deserialize;
use serde_json::value::RawValue;
use toolbatch::{
    machine::Exchange,
    request::{Draft, pretty},
};

use super::{
    json::{object, quoted, raw},
    session::Session,
    setup::Tool,
    shell::Shell,
    timeline::Timeline,
    turn::{Mistake, Turn},
};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Conversation {
    /// The next request to send: everything up to the last results.
    pub request: String,
    /// What to judge: that request, or only its messages once Claude has had the last word.
    pub history: String,
    /// The messages that answer the turn on show, with any replies that come between them.
    pub answers: String,
    /// Whether there are such replies.
    pub is_spread: bool,
}

impl Conversation {
    pub fn new(session: &Session, shell: Shell) -> Self {
        let (mut messages, mut shown, mut is_spread) = (Vec::new(), Vec::new(), false);
        for (index, turn) in session.active_turns().iter().enumerate() {
            if index > 0 && !turn.prompt.is_empty() {
                if turn.reply.is_none() {
                    messages.push(message("assistant", &quoted("(A scripted answer.)")));
                }
                messages.push(message("user", &quoted(&turn.prompt)));
            }
            for (number, (reply, answers)) in exchanges(session, index, shell).into_iter().enumerate() {
                if index == session.turn_index() {
                    is_spread = number > 0;
                    shown.extend(is_spread.then(|| reply.clone()));
                    shown.extend(answers.clone());
                }
                messages.push(reply);
                messages.extend(answers);
            }
        }
        let answers = shown.iter().map(|answer| pretty(answer)).collect::<Vec<_>>().join(",\n");
        let is_finished = session.active_turns().last().is_some_and(Turn::is_finished);
        let finished = is_finished.then(|| {
            pretty(&format!(
                "[{}]",
                [&[message("user", &quoted(session.question()))], &messages[..]].concat().join(",")
            ))
        });
        let request = pretty(&draft(session, session.question(), messages).build());
        Self { history: finished.unwrap_or_else(|| request.clone()), request, answers, is_spread }
    }
}

/// Each reply of a turn, and the messages that answer it.
fn exchanges(session: &Session, index: usize, shell: Shell) -> Vec<(String, Vec<String>)> {
    let turn = &session.active_turns()[index];
    let content = turn.reply.as_ref().filter(|content| *content != "[]" && !turn.is_discarded);
    let real_reply = content.map(|content| message("assistant", content));
    if turn.sent.is_some() || turn.is_final() {
        let answers = turn.sent.as_ref().map(|sent| sent.answers.clone()).unwrap_or_default();
        return Vec::from_iter(real_reply.map(|reply| (reply, answers)));
    }
    let exchange = |(number, Exchange { content, answers, .. }): (usize, Exchange)| {
        let reply = real_reply.clone().unwrap_or_else(|| message("assistant", &content));
        (reply, if number == 0 { make_mistakes(answers, &turn.mistakes) } else { answers })
    };
    Timeline::of(session, index, shell).exchanges.into_iter().enumerate().map(exchange).collect()
}

/// The messages that answer a turn.
pub fn answers(session: &Session, index: usize, shell: Shell) -> Vec<String> {
    exchanges(session, index, shell).into_iter().flat_map(|(_, answers)| answers).collect()
}

/// The request that starts a conversation.
pub fn opening_request(session: &Session) -> Draft {
    draft(session, &session.user, Vec::new())
}

pub fn streamed(request: &str) -> String {
    request.replacen('{', "{\"stream\":true,", 1)
}

fn draft(session: &Session, question: &str, messages: Vec<String>) -> Draft {
    let toolsets =
        session.toolsets.iter().map(|toolset| format!("{{\"type\":\"{}\"}}", toolset.definition_type()));
    let opening = message("user", &quoted(question));
    Draft {
        model: session.model.clone(),
        max_tokens: Some(session.token_limit()),
        system: session.system.clone(),
        messages: [opening].into_iter().chain(messages).map(raw).collect(),
        tools: session.tools.iter().map(definition).chain(toolsets).map(raw).collect(),
        tool_choice: session.tool_choice,
        tool_name: session.tool_name.clone(),
        disable_parallel_tool_use: session.disable_parallel_tool_use,
        ..Draft::default()
    }
}

/// A schema that is not JSON goes in as a string, so that `check` reports it.
pub fn schema_of(tool: &Tool) -> String {
    match object(&tool.schema) {
        Some(schema) => schema.get().into(),
        None if tool.schema.trim().is_empty() => "{\"type\":\"object\"}".into(),
        None => quoted(&tool.schema),
    }
}

fn definition(tool: &Tool) -> String {
    let schema = schema_of(tool);
    format!(
        "{{\"name\":{},\"description\":{},\"input_schema\":{schema}}}",
        quoted(&tool.name),
        quoted(&tool.description)
    )
}

fn message(role: &str, content: &str) -> String {
    format!("{{\"role\":\"{role}\",\"content\":{content}}}")
}

fn make_mistakes(answers: Vec<String>, mistakes: &[Mistake]) -> Vec<String> {
    #[derive(Deserialize)]
    struct Answer {
        content: Vec<Box<RawValue>>,
    }
    let answers = answers.iter().filter_map(|answer| serde_json::from_str::<Answer>(answer).ok());
    let mut blocks: Vec<String> =
        answers.flat_map(|answer| answer.content).map(|block| block.get().into()).collect();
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
