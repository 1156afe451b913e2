//! Everything that a user has set. The conversation is derived from it.

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;
use strum::{EnumString, IntoStaticStr};
use toolbatch::{
    Toolset,
    batch::{BatchOptions, Strategy},
    models::MODELS,
    request::{Choice, Passage},
};

use super::typo;

pub const MOST_CALLS: usize = 100;
pub const MOST_TURNS: usize = 50;
pub const MOST_TOOLS: usize = 100;
pub const DEFAULT_MAX_TOKENS: u32 = 1024;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, EnumString, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum View {
    Build,
    #[default]
    Run,
    Inspect,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Session {
    pub view: View,
    pub model: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_tokens: Option<u32>,
    pub system: String,
    pub user: String,
    pub tools: Vec<Tool>,
    pub toolsets: Vec<Toolset>,
    pub tool_choice: Choice,
    pub tool_name: String,
    pub disable_parallel_tool_use: bool,
    pub strategy: Strategy,
    pub concurrency: usize,
    pub stop_on_error: bool,
    /// The scripted turns.
    pub turns: Vec<Turn>,
    /// The turns that Claude really gave.
    pub live_turns: Vec<Turn>,
    pub is_live: bool,
    /// The turn on show.
    pub turn: usize,
    /// An API error to find in the history.
    pub api_error: String,
    pub strict_endpoint: bool,
    /// Whether the inspected history's last calls are still running. Unset, its format decides.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub is_running: Option<bool>,
    /// The file that the pasted text came from.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub file_name: String,
    /// Shorthand for a single turn, in examples and embeds.
    #[serde(skip_serializing)]
    pub calls: Vec<Call>,
}

impl Default for Session {
    fn default() -> Self {
        Self {
            view: View::Run,
            model: MODELS[0].id.into(),
            max_tokens: None,
            system: String::new(),
            user: "Go ahead.".into(),
            tools: Vec::new(),
            toolsets: Vec::new(),
            tool_choice: Choice::Auto,
            tool_name: String::new(),
            disable_parallel_tool_use: false,
            strategy: Strategy::Auto,
            concurrency: BatchOptions::default().concurrency,
            stop_on_error: false,
            turns: Vec::new(),
            live_turns: Vec::new(),
            is_live: false,
            turn: 0,
            api_error: String::new(),
            strict_endpoint: false,
            is_running: None,
            file_name: String::new(),
            calls: Vec::new(),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Tool {
    pub name: String,
    pub description: String,
    #[serde(deserialize_with = "json_text")]
    pub schema: String,
    pub read_only: bool,
    pub reads: Vec<String>,
    pub writes: Vec<String>,
    /// The name that its calls still have, while a name being typed is another tool's.
    #[serde(skip)]
    pub called_as: Option<String>,
}

/// A user message, if any, and the calls that Claude then makes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Turn {
    pub prompt: String,
    pub calls: Vec<Call>,
    pub mistakes: Vec<Mistake>,
    /// A real reply's content, as JSON.
    pub reply: Option<String>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub stop_reason: String,
    /// A real reply that was cut off or refused is shown, but is no part of the conversation.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_discarded: bool,
    /// Set once Claude has got this turn's results.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sent: Option<Sent>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sent {
    /// The messages that answered the reply, as JSON.
    pub answers: Vec<String>,
    pub setup: Setup,
}

/// The settings that decide how a turn's calls run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Setup {
    pub strategy: Strategy,
    pub concurrency: usize,
    pub stop_on_error: bool,
    /// What the tools that are called declare.
    pub tools: Vec<Tool>,
    pub toolsets: Vec<Toolset>,
}

impl Turn {
    /// Whether this is a real reply without calls.
    pub fn is_final(&self) -> bool {
        self.reply.is_some() && self.calls.is_empty()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Call {
    /// Set only for a real call.
    pub id: String,
    pub name: String,
    pub toolset: Option<Toolset>,
    #[serde(deserialize_with = "json_text")]
    pub input: String,
    pub duration_ms: u32,
    pub output: String,
    pub ending: Ending,
}

impl Default for Call {
    fn default() -> Self {
        Self {
            id: String::new(),
            name: String::new(),
            toolset: None,
            input: "{}".into(),
            duration_ms: 600,
            output: "OK".into(),
            ending: Ending::Succeeds,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, EnumString, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Ending {
    Succeeds,
    Fails,
    Hangs,
    Approved,
    Denied,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mistake {
    Split,
    TextFirst,
    Dropped,
    WrongId,
}

/// JSON that is being typed may be broken, so it is kept as text. Authors of embeds may write the value itself.
fn json_text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let raw = Box::<RawValue>::deserialize(deserializer)?;
    Ok(serde_json::from_str(raw.get()).unwrap_or_else(|_| raw.get().into()))
}

impl Session {
    pub fn from_json(json: &str) -> Result<Self, String> {
        let mut session: Self = serde_json::from_str(json).map_err(|error| typo::describe(&error, json))?;
        session.concurrency = session.concurrency.max(1);
        if session.turns.is_empty() || !session.calls.is_empty() {
            session.turns.push(Turn { calls: std::mem::take(&mut session.calls), ..Turn::default() });
        }
        let turns = || session.turns.iter().chain(&session.live_turns);
        if turns().count() > 2 * MOST_TURNS
            || turns().any(|turn| turn.calls.len() > MOST_CALLS)
            || session.tools.len() > MOST_TOOLS
        {
            return Err(format!(
                "the playground holds at most {MOST_TOOLS} tools, and {MOST_TURNS} turns of {MOST_CALLS} calls"
            ));
        }
        Ok(session)
    }

    /// Every text that a person or a reply can set. The patterns name each field, so that none is forgotten.
    pub fn texts_mut(&mut self) -> Vec<&mut String> {
        let Self {
            model,
            system,
            user,
            tools,
            tool_name,
            turns,
            live_turns,
            api_error,
            file_name,
            calls,
            view: _,
            max_tokens: _,
            toolsets: _,
            tool_choice: _,
            disable_parallel_tool_use: _,
            strategy: _,
            concurrency: _,
            stop_on_error: _,
            is_live: _,
            turn: _,
            strict_endpoint: _,
            is_running: _,
        } = self;
        let mut texts = vec![model, system, user, tool_name, api_error, file_name];
        let (mut tools, mut calls) = (Vec::from_iter(tools), Vec::from_iter(calls));
        for turn in turns.iter_mut().chain(live_turns) {
            let Turn { prompt, calls: own_calls, reply, stop_reason, sent, mistakes: _, is_discarded: _ } =
                turn;
            texts.extend([prompt, stop_reason]);
            texts.extend(reply);
            calls.extend(own_calls);
            if let Some(Sent { answers, setup }) = sent {
                texts.extend(answers);
                tools.extend(&mut setup.tools);
            }
        }
        for Tool { name, description, schema, reads, writes, read_only: _, called_as: _ } in tools {
            texts.extend([name, description, schema]);
            texts.extend(reads);
            texts.extend(writes);
        }
        for Call { id, name, input, output, toolset: _, duration_ms: _, ending: _ } in calls {
            texts.extend([id, name, input, output]);
        }
        texts
    }

    /// The settings that `turn` runs under: those that it was sent with, or else today's.
    pub fn setup(&self, turn: &Turn) -> Setup {
        if let Some(sent) = &turn.sent {
            return sent.setup.clone();
        }
        let called = self.tools.iter().filter(|tool| turn.calls.iter().any(|call| call.name == tool.name));
        let declared = |tool: &Tool| Tool {
            name: tool.name.clone(),
            read_only: tool.read_only,
            reads: tool.reads.clone(),
            writes: tool.writes.clone(),
            ..Tool::default()
        };
        Setup {
            strategy: self.strategy,
            concurrency: self.concurrency,
            stop_on_error: self.stop_on_error,
            tools: called.map(declared).collect(),
            toolsets: self.toolsets.clone(),
        }
    }

    /// The settings of the turn on show.
    pub fn shown_setup(&self) -> Setup {
        self.setup(self.current().unwrap_or(&Turn::default()))
    }

    /// The message that the conversation opens with.
    pub fn question(&self) -> &str {
        self.live_turns.first().filter(|_| self.is_live).map_or(&self.user, |turn| &turn.prompt)
    }

    /// The results of the turn before can be changed again, and sent anew.
    pub fn remove_last_turn(&mut self) {
        let turns = self.active_turns_mut();
        turns.pop();
        if let Some(last) = turns.last_mut() {
            last.sent = None;
        }
    }

    pub fn active_turns(&self) -> &[Turn] {
        if self.is_live { &self.live_turns } else { &self.turns }
    }

    pub fn active_turns_mut(&mut self) -> &mut Vec<Turn> {
        if self.is_live { &mut self.live_turns } else { &mut self.turns }
    }

    pub fn turn_index(&self) -> usize {
        self.turn.min(self.active_turns().len().saturating_sub(1))
    }

    pub fn current(&self) -> Option<&Turn> {
        self.active_turns().get(self.turn_index())
    }

    pub fn current_mut(&mut self) -> Option<&mut Turn> {
        let index = self.turn_index();
        self.active_turns_mut().get_mut(index)
    }

    /// Adds a turn that repeats the first call, as a start for editing.
    pub fn add_turn(&mut self) {
        let calls = self.turns.first().and_then(|turn| turn.calls.first()).cloned().into_iter().collect();
        self.turns.push(Turn {
            prompt: "Thanks. Check that once more, please.".into(),
            calls,
            ..Turn::default()
        });
        self.turn = self.turns.len() - 1;
    }

    pub fn add_tool(&mut self) {
        let is_free = |name: &String| self.tools.iter().all(|tool| tool.name != *name);
        let name =
            (self.tools.len() + 1..).map(|number| format!("tool_{number}")).find(is_free).unwrap_or_default();
        let tool = Tool { name, schema: r#"{"type": "object"}"#.into(), ..Tool::default() };
        self.tools.extend((self.tools.len() < MOST_TOOLS).then_some(tool));
    }

    pub fn add_call(&mut self) {
        let first_tool = Call {
            name: self.tools.first().map(|tool| tool.name.clone()).unwrap_or_default(),
            ..Call::default()
        };
        if let Some(turn) = self.current_mut().filter(|turn| turn.calls.len() < MOST_CALLS) {
            turn.calls.push(turn.calls.last().cloned().unwrap_or(first_tool));
        }
    }

    pub fn toggle_passage(&mut self, passage: Passage) {
        let parts: Vec<_> = self.system.split(passage.text()).map(str::trim).collect();
        let added = (parts.len() == 1).then_some(passage.text());
        self.system =
            parts.into_iter().chain(added).filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n");
    }

    /// Renames a tool along with the scripted calls of it.
    pub fn rename_tool(&mut self, index: usize, name: String) {
        let is_taken = |name: &str| {
            self.tools.iter().enumerate().any(|(other, tool)| other != index && tool.name == name)
        };
        let Some(old) =
            self.tools.get(index).map(|tool| tool.called_as.as_ref().unwrap_or(&tool.name).clone())
        else {
            return;
        };
        let (is_new_taken, is_old_taken) = (is_taken(&name), is_taken(&old));
        if !is_new_taken && !is_old_taken {
            let calls =
                self.turns.iter_mut().flat_map(|turn| &mut turn.calls).filter(|call| call.toolset.is_none());
            calls
                .map(|call| &mut call.name)
                .chain([&mut self.tool_name])
                .filter(|used| **used == old)
                .for_each(|used| used.clone_from(&name));
        }
        self.tools[index].called_as = is_new_taken.then_some(old);
        self.tools[index].name = name;
    }
}

/// Adds `item` if it is absent, and removes it otherwise.
pub fn toggle<T: PartialEq>(items: &mut Vec<T>, item: T) {
    match items.iter().position(|other| *other == item) {
        Some(index) => _ = items.remove(index),
        None => items.push(item),
    }
}
