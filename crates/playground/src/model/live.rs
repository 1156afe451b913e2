//! Real replies as turns of a session.

use serde::Deserialize;
use serde_json::value::RawValue;
use toolbatch::{Toolset, request::pretty};

use super::{
    conversation::{Conversation, answers},
    declared::fields_of,
    session::{Call, MOST_CALLS, MOST_TURNS, Sent, Session, Turn},
};

const UNSCRIPTED: &str = "The call succeeded. It was simulated, so there is no output.";

/// A request, and the turns that its reply will follow.
pub struct Outgoing {
    pub request: String,
    earlier: Vec<Turn>,
    prompt: String,
}

impl Outgoing {
    /// The next request. `follow_up` counts only once Claude has finished.
    pub fn new(session: &Session, follow_up: &str) -> Result<Self, String> {
        let mut earlier = session.live_turns.clone();
        let retried = earlier.pop_if(|turn| turn.is_discarded);
        let prompt = match (retried, earlier.last()) {
            (Some(turn), _) => turn.prompt,
            (None, None) => session.user.clone(),
            (None, Some(last)) if !last.is_final() => String::new(),
            _ if follow_up.trim().is_empty() => {
                return Err("Claude is done. Type the next message to go on.".into());
            }
            _ => follow_up.into(),
        };
        if earlier.len() >= MOST_TURNS {
            return Err(format!("The playground holds at most {MOST_TURNS} turns."));
        }
        freeze(session, &mut earlier);
        // A turn without a reply adds only its prompt.
        let asking = Turn { prompt: prompt.clone(), reply: Some("[]".into()), ..Turn::default() };
        let live_turns = earlier.iter().cloned().chain([asking]).collect();
        let request = Conversation::new(&Session { live_turns, is_live: true, ..session.clone() }).request;
        Ok(Self { request, earlier, prompt })
    }

    /// All turns, now that `reply` has come.
    pub fn answered(mut self, session: &Session, reply: &str) -> Result<Vec<Turn>, String> {
        self.earlier.push(live_turn(session, self.prompt, reply)?);
        Ok(self.earlier)
    }
}

/// Fixes how these turns went and what answers them, whatever is set later.
pub fn freeze(session: &Session, turns: &mut [Turn]) {
    for (index, turn) in turns.iter_mut().enumerate().filter(|(_, turn)| turn.sent.is_none()) {
        turn.sent = Some(Sent { answers: answers(session, turn, index), setup: session.setup(turn) });
    }
}

#[derive(Deserialize)]
struct Block {
    #[serde(rename = "type")]
    kind: String,
    text: Option<String>,
    id: Option<String>,
    name: Option<String>,
    toolset_name: Option<String>,
    input: Option<Box<RawValue>>,
}

/// The words of a real reply.
pub fn reply_text(content: &str) -> String {
    let blocks: Vec<Block> = serde_json::from_str(content).unwrap_or_default();
    blocks.into_iter().filter_map(|block| block.text).collect()
}

fn live_turn(session: &Session, prompt: String, reply: &str) -> Result<Turn, String> {
    #[derive(Deserialize)]
    struct Reply {
        content: Box<RawValue>,
        stop_reason: Option<String>,
    }
    let unreadable = |_| "The reply is not a message of the Messages API.";
    let Reply { content, stop_reason } = serde_json::from_str(reply).map_err(unreadable)?;
    let mut blocks: Vec<Block> = serde_json::from_str(content.get()).map_err(unreadable)?;
    blocks.retain(|block| block.kind == "tool_use");
    if blocks.len() > MOST_CALLS {
        return Err(format!(
            "The reply has more than {MOST_CALLS} calls, which is all that the playground holds."
        ));
    }
    let stop_reason = stop_reason.unwrap_or_default();
    let is_whole = match &*stop_reason {
        "tool_use" => !blocks.is_empty(),
        "end_turn" | "stop_sequence" => blocks.is_empty(),
        _ => false,
    };
    let calls = blocks.into_iter().filter(|_| is_whole).map(|block| call(session, block)).collect();
    let reply = Some(content.get().into());
    Ok(Turn { prompt, calls, reply, stop_reason, is_discarded: !is_whole, ..Turn::default() })
}

/// A real call goes as the same call in the script does, if there is one.
fn call(session: &Session, block: Block) -> Call {
    let (id, name) = (block.id.unwrap_or_default(), block.name.unwrap_or_default());
    let toolset = block.toolset_name.as_deref().and_then(Toolset::named);
    let input: String = block.input.as_ref().map_or("{}", |input| input.get()).into();
    let mut scripted = session.turns.iter().flat_map(|turn| &turn.calls);
    let same = scripted
        .find(|call| call.name == name && call.toolset == toolset && fields(&call.input) == fields(&input));
    let outcome = same.cloned().unwrap_or_else(|| Call { output: UNSCRIPTED.into(), ..Call::default() });
    Call { id, name, toolset, input, ..outcome }
}

/// An input, whatever its spacing and the order of its fields.
fn fields(input: &str) -> Vec<(String, String)> {
    fields_of(input).into_iter().map(|(name, value)| (name, pretty(value.get()))).collect()
}

/// Where requests go, for an address that may or may not have their path already.
pub fn messages_url(address: &str) -> String {
    let address = address.split('#').next().unwrap_or_default();
    let (base, query) = address.split_at(address.find('?').unwrap_or(address.len()));
    let base = base.trim_end_matches('/');
    let base = base.strip_suffix("/v1/messages").or(base.strip_suffix("/v1")).unwrap_or(base);
    format!("{base}/v1/messages{query}")
}

/// What became of a real reply, in a sentence or two.
pub fn outcome(turn: &Turn) -> String {
    let what = match (&*turn.stop_reason, turn.calls.len()) {
        (_, 0) if !turn.is_discarded => "Claude finished, with no calls.".into(),
        (_, 1) => "Claude made one call, so nothing ran in parallel.".into(),
        (_, calls @ 2..) => format!("Claude made {calls} calls in parallel."),
        ("max_tokens", _) => "The reply was cut off. Raise `max_tokens`, and send again.".into(),
        ("model_context_window_exceeded", _) => {
            "The reply was cut off, because the context window is full.".into()
        }
        ("refusal", _) => "Claude refused. Remove the turn to ask something else.".into(),
        _ => "The reply is not complete.".to_owned(),
    };
    let discarded = if turn.is_discarded { " None of it is run or sent back." } else { "" };
    match &*turn.stop_reason {
        "" => format!("{what}{discarded}"),
        reason => format!("{what}{discarded} Stop reason: `{reason}`."),
    }
}
