//! Everything that a user has set. The conversation is derived from it.

use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr};
use toolbatch::{
    Dialect, Toolset,
    batch::{BatchOptions, Strategy},
    models::MODELS,
    request::{Choice, Passage},
};

use super::{
    replay::ReplaySettings,
    setup::{Setup, Tool},
    turn::{Call, MOST_CALLS, Sent, Turn},
    typo,
};

pub const MOST_TURNS: usize = 50;
pub const MOST_TOOLS: usize = 100;
const DEFAULT_MAX_TOKENS: u32 = 1024;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, EnumString, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum View {
    Build,
    #[default]
    Run,
    Inspect,
    Replay,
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
    /// Whether calls are seen as they arrive.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub streaming: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub eager: bool,
    /// The working folder, if it is set.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub cwd: String,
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
    /// Whose rules judge the inspected history. Unset, its shape decides.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dialect: Option<Dialect>,
    /// The file that the pasted text came from.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub file_name: String,
    #[serde(skip_serializing_if = "ReplaySettings::is_unset")]
    pub replay: ReplaySettings,
    /// Shorthand for a single turn, in examples and embeds.
    #[serde(skip_serializing)]
    pub calls: Vec<Call>,
    #[serde(skip_serializing)]
    pub reply_ms: Option<u32>,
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
            streaming: false,
            eager: false,
            cwd: String::new(),
            turns: Vec::new(),
            live_turns: Vec::new(),
            is_live: false,
            turn: 0,
            api_error: String::new(),
            strict_endpoint: false,
            is_running: None,
            dialect: None,
            file_name: String::new(),
            replay: ReplaySettings::default(),
            calls: Vec::new(),
            reply_ms: None,
        }
    }
}

impl Session {
    pub fn from_json(json: &str) -> Result<Self, String> {
        let mut session: Self = serde_json::from_str(json).map_err(|error| typo::describe(&error, json))?;
        session.concurrency = session.concurrency.max(1);
        if session.turns.is_empty() || !session.calls.is_empty() {
            let calls = std::mem::take(&mut session.calls);
            session.turns.push(Turn { calls, ..Turn::default() });
        }
        let reply_ms = session.reply_ms.take();
        for turn in &mut session.turns {
            turn.reply_ms = turn.reply_ms.or(reply_ms);
        }
        let turns = || session.turns.iter().chain(&session.live_turns);
        if turns().count() > 2 * MOST_TURNS
            || turns().any(|turn| turn.all_calls().count() > MOST_CALLS)
            || session.tools.len().max(session.replay.declared.len()) > MOST_TOOLS
        {
            return Err(format!(
                "the playground holds at most {MOST_TOOLS} tools, and {MOST_TURNS} turns of {MOST_CALLS} calls"
            ));
        }
        let mut inner_calls = turns().flat_map(|turn| &turn.calls).flat_map(|call| &call.calls);
        if inner_calls.any(|call| !call.calls.is_empty()) {
            return Err("a sub-agent's calls cannot have `calls` of their own".into());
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
            cwd,
            replay,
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
            streaming: _,
            eager: _,
            dialect: _,
            reply_ms: _,
        } = self;
        let mut texts = vec![model, system, user, tool_name, api_error, file_name, cwd];
        let (mut tools, mut calls) = (Vec::from_iter(tools), Vec::from_iter(calls));
        tools.extend(&mut replay.declared);
        for turn in turns.iter_mut().chain(live_turns) {
            let Turn {
                prompt,
                calls: own_calls,
                reply,
                stop_reason,
                sent,
                mistakes: _,
                is_discarded: _,
                reply_ms: _,
                sequel: _,
            } = turn;
            texts.extend([prompt, stop_reason]);
            texts.extend(reply);
            calls.extend(own_calls);
            if let Some(Sent { answers, setup }) = sent {
                texts.extend(answers);
                texts.push(&mut setup.cwd);
                tools.extend(&mut setup.tools);
            }
        }
        for Tool {
            name,
            description,
            schema,
            reads,
            writes,
            shell,
            read_only: _,
            delegates: _,
            touches_nothing: _,
            state: _,
            is_in_session: _,
            called_as: _,
        } in tools
        {
            texts.extend([name, description, schema, shell]);
            texts.extend(reads);
            texts.extend(writes);
        }
        while let Some(call) = calls.pop() {
            let Call {
                id,
                name,
                input,
                output,
                calls: inner,
                toolset: _,
                arrives_ms: _,
                duration_ms: _,
                ending: _,
                record: _,
            } = call;
            texts.extend([id, name, input, output]);
            calls.extend(inner);
        }
        texts
    }

    /// The settings that `turn` runs under: those that it was sent with, or else today's.
    pub fn setup(&self, turn: &Turn) -> Setup {
        if let Some(sent) = &turn.sent {
            return sent.setup.clone();
        }
        let called = self.tools.iter().filter(|tool| turn.all_calls().any(|call| call.name == tool.name));
        let declared = |tool: &Tool| Tool {
            description: String::new(),
            schema: String::new(),
            called_as: None,
            ..tool.clone()
        };
        Setup {
            strategy: self.strategy,
            concurrency: self.concurrency,
            stop_on_error: self.stop_on_error,
            streaming: self.streaming,
            eager: self.eager,
            cwd: self.cwd.clone(),
            tools: called.map(declared).collect(),
            toolsets: self.toolsets.clone(),
        }
    }

    /// The settings of the turn on show.
    pub fn shown_setup(&self) -> Setup {
        self.setup(self.current().unwrap_or(&Turn::default()))
    }

    pub fn token_limit(&self) -> u32 {
        self.max_tokens.unwrap_or(DEFAULT_MAX_TOKENS)
    }

    /// Whether any tool needs the bash parser.
    pub fn has_commands(&self) -> bool {
        let sent = self.active_turns().iter().flat_map(|turn| &turn.sent).flat_map(|sent| &sent.setup.tools);
        self.tools.iter().chain(sent).any(|tool| !tool.shell.is_empty())
    }

    /// What was said of the last history does not hold for another. What was said of its tools does.
    pub fn forget_history(&mut self, file_name: &str) {
        self.file_name = file_name.into();
        self.is_running = None;
        self.dialect = None;
        self.replay.turn = None;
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

    /// Repeats the last call of the turn on show, or of its sub-agent at `parent`.
    pub fn add_call(&mut self, parent: Option<usize>) {
        let tool = self.tools.iter().find(|tool| parent.is_none() || !tool.delegates);
        let first = Call { name: tool.map(|tool| tool.name.clone()).unwrap_or_default(), ..Call::default() };
        let Some(turn) = self.current_mut() else { return };
        let room = MOST_CALLS.saturating_sub(turn.all_calls().count());
        let Some(batch) = turn.batch_mut(parent) else { return };
        let call = Call { arrives_ms: None, ..batch.last().cloned().unwrap_or(first) };
        if call.calls.len() < room {
            batch.push(call);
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
            let mut uses = vec![&mut self.tool_name];
            let mut calls = Vec::from_iter(self.turns.iter_mut().flat_map(|turn| &mut turn.calls));
            while let Some(call) = calls.pop() {
                uses.extend(call.toolset.is_none().then_some(&mut call.name));
                calls.extend(&mut call.calls);
            }
            uses.into_iter().filter(|used| **used == old).for_each(|used| used.clone_from(&name));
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
