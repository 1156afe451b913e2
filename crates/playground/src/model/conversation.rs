//! The messages that a session's turns make, mistakes included.

use serde::Deserialize;
use serde_json::value::RawValue;
use toolbatch::{
    batch::{self, Outcome, ReplyBlock, Status},
    request::{Draft, pretty},
};

use super::{
    session::{Call, MOST_CALLS, Mistake, Session, Tool, Turn, object, quoted, raw},
    timeline::{Bar, Timeline},
};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Conversation {
    /// The next request to send: everything up to the last results.
    pub request: String,
    /// What to judge: that request, or only its messages once Claude has had the last word.
    pub history: String,
    /// The messages that answer the turn on show.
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
            let timeline = Timeline::new(session, turn, session.strategy);
            if let Some(content) =
                turn.reply.as_ref().filter(|content| timeline.replies.is_empty() && *content != "[]")
            {
                messages.push(message("assistant", content));
            }
            for (number, bars) in timeline.replies.iter().enumerate() {
                let (reply, answer) = exchange(turn, index, bars);
                let answers = make_mistakes(answer, if number == 0 { &turn.mistakes } else { &[] });
                if index == session.turn_index() {
                    shown.extend(answers.clone());
                }
                messages.push(reply);
                messages.extend(answers);
            }
        }
        let answers = shown.iter().map(|answer| pretty(answer)).collect::<Vec<_>>().join(",\n");
        let is_finished =
            session.active_turns().last().is_some_and(|turn| turn.reply.is_some() && turn.calls.is_empty());
        let finished = is_finished.then(|| {
            pretty(&format!(
                "[{}]",
                [&[message("user", &quoted(&session.user))], &messages[..]].concat().join(",")
            ))
        });
        let request = pretty(&request(session, messages));
        Self { history: finished.unwrap_or_else(|| request.clone()), request, answers }
    }
}

/// The request with these messages after the opening one.
pub fn request(session: &Session, messages: Vec<String>) -> String {
    let toolsets =
        session.toolsets.iter().map(|toolset| format!("{{\"type\":\"{}\"}}", toolset.definition_type()));
    let opening = message("user", &quoted(&session.user));
    let draft = Draft {
        model: session.model.clone(),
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

pub fn message(role: &str, content: &str) -> String {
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
    let blocks: Vec<ReplyBlock> = serde_json::from_str(&content).unwrap_or_default();
    let assembled =
        batch::assemble(&blocks, &bars.iter().map(outcome).collect::<Vec<_>>(), None).ok().flatten();
    let answer = assembled
        .and_then(|json| serde_json::from_str::<Answer>(&json).ok())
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

/// The request with one more user message, unless `prompt` is empty.
pub fn with_prompt(request: &str, prompt: &str) -> String {
    match request.rsplit_once(']').filter(|_| !prompt.is_empty()) {
        Some((start, end)) => pretty(&format!("{start},{}]{end}", message("user", &quoted(prompt)))),
        None => request.into(),
    }
}

/// The words of a real reply.
pub fn reply_text(content: &str) -> String {
    #[derive(Deserialize)]
    struct WithText {
        text: Option<String>,
    }
    serde_json::from_str::<Vec<WithText>>(content)
        .unwrap_or_default()
        .into_iter()
        .filter_map(|block| block.text)
        .collect()
}

/// A real reply as a turn. Each call behaves like a scripted call of the same tool.
pub fn live_turn(session: &Session, prompt: String, reply: &str) -> Result<Turn, String> {
    #[derive(Deserialize)]
    struct Reply {
        content: Box<RawValue>,
        stop_reason: String,
    }
    #[derive(Deserialize)]
    struct WithInput {
        input: Option<Box<RawValue>>,
    }
    let unreadable = |error| format!("The reply cannot be read: {error}.");
    let Reply { content, stop_reason } = serde_json::from_str(reply).map_err(unreadable)?;
    let blocks: Vec<ReplyBlock> = serde_json::from_str(content.get()).map_err(unreadable)?;
    let inputs: Vec<WithInput> = serde_json::from_str(content.get()).map_err(unreadable)?;
    if stop_reason != "tool_use" && blocks.iter().any(|block| block.kind == "tool_use") {
        return Err(format!(
            "The reply stopped with `{stop_reason}`, so its calls may be incomplete and were not run."
        ));
    }
    let mut scripted: Vec<&Call> = session.turns.iter().flat_map(|turn| &turn.calls).collect();
    let call = |(block, WithInput { input }): (ReplyBlock, WithInput)| {
        let like = scripted
            .iter()
            .position(|call| {
                call.name == block.name
                    && Some(pretty(&call.input)) == input.as_ref().map(|input| pretty(input.get()))
            })
            .or_else(|| scripted.iter().position(|call| call.name == block.name))
            .map(|place| scripted.remove(place).clone())
            .unwrap_or_default();
        let toolset = block.toolset_name.as_deref().and_then(toolbatch::Toolset::named);
        Call {
            id: block.id,
            name: block.name,
            toolset,
            input: input.map_or("{}".into(), |input| input.get().into()),
            ..like
        }
    };
    let calls = blocks
        .into_iter()
        .zip(inputs)
        .filter(|(block, _)| block.kind == "tool_use")
        .take(MOST_CALLS)
        .map(call)
        .collect();
    Ok(Turn { prompt, calls, mistakes: Vec::new(), reply: Some(content.get().into()) })
}
