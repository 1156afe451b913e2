//! Building a request that invites, or forbids, parallel calls.

mod snippet;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

pub use snippet::{Language, pretty, snippet};

use crate::{dialect::reply::message, history::Role, json::quote};

/// The `anthropic-version` that requests are built for.
pub const API_VERSION: &str = "2026-10-21";

/// A passage for the system prompt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Passage {
    /// A nudge toward parallel calls.
    Light,
    /// A firm instruction to make them.
    Strong,
    /// Keeps a call out of the batch whose result it needs.
    Dependent,
}

impl Passage {
    /// The words.
    pub fn text(self) -> &'static str {
        match self {
            Self::Light => {
                "When several tool calls do not depend on each other, make them together in one reply."
            }
            Self::Strong => {
                "Before you call a tool, work out every call that you can already make. Put all of those into the same reply: \
                to read five files, make five calls at once. Use a further reply only for calls that need an earlier result."
            }
            Self::Dependent => {
                "If a call needs the result or the effect of another, wait for that result first. Never guess an argument in order to send both at once."
            }
        }
    }
}

/// The `type` of a `tool_choice`.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::EnumString,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Choice {
    /// Claude decides whether to call.
    #[default]
    Auto,
    /// Claude must call some tool.
    Any,
    /// Claude must call the named tool.
    Tool,
    /// Claude must not call.
    None,
}

impl Choice {
    /// How many calls a reply may have, in a sentence.
    pub fn effect(self, disable_parallel: bool) -> &'static str {
        match (self, disable_parallel) {
            (Self::None, _) => "Claude makes no calls.",
            (Self::Auto, false) => "Claude may make any number of calls in a reply, or none.",
            (Self::Auto, true) => "Claude makes at most one call in a reply.",
            (Self::Any, false) => "Claude makes one or more calls in every reply.",
            (Self::Any, true) => "Claude makes exactly one call in every reply.",
            (Self::Tool, false) => "Claude calls the chosen tool, once or more, in every reply.",
            (Self::Tool, true) => "Claude makes exactly one call, of the chosen tool, in every reply.",
        }
    }
}

/// The parts of a request.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Draft {
    /// The model's id.
    pub model: String,
    /// The default is 1024.
    pub max_tokens: Option<u32>,
    /// The system prompt.
    pub system: String,
    /// Passages to add to it.
    pub passages: Vec<Passage>,
    /// The opening user message.
    pub user: String,
    /// The messages after it.
    pub messages: Vec<Box<RawValue>>,
    /// Tool definitions.
    pub tools: Vec<Box<RawValue>>,
    /// The type of `tool_choice`.
    pub tool_choice: Choice,
    /// The tool for a choice of type `tool`.
    pub tool_name: String,
    /// Whether to allow only one call in a reply.
    pub disable_parallel_tool_use: bool,
}

impl Draft {
    /// The request as JSON. [`check`](crate::check) tells whether the model accepts it.
    pub fn build(&self) -> String {
        let mut json =
            format!("{{\"model\":{},\"max_tokens\":{}", quote(&self.model), self.max_tokens.unwrap_or(1024));
        let parts = [&*self.system].into_iter().chain(self.passages.iter().map(|passage| passage.text()));
        let system = parts.filter(|part| !part.trim().is_empty()).collect::<Vec<_>>().join("\n\n");
        if !system.is_empty() {
            json += &format!(",\"system\":{}", quote(&system));
        }
        if !self.tools.is_empty() {
            json += &format!(
                ",\"tools\":[{}]",
                self.tools.iter().map(|tool| tool.get()).collect::<Vec<_>>().join(",")
            );
        }
        // Type `none` has no such flag, and needs none.
        let is_single = self.disable_parallel_tool_use && self.tool_choice != Choice::None;
        if self.tool_choice != Choice::Auto || is_single {
            let name = if self.tool_choice == Choice::Tool {
                format!(",\"name\":{}", quote(&self.tool_name))
            } else {
                String::new()
            };
            let flag = if is_single { ",\"disable_parallel_tool_use\":true" } else { "" };
            json +=
                &format!(",\"tool_choice\":{{\"type\":\"{}\"{name}{flag}}}", <&str>::from(self.tool_choice));
        }
        let opening = message(Role::User, &quote(&self.user));
        let opening = (!self.user.is_empty() || self.messages.is_empty()).then_some(&*opening);
        let messages: Vec<_> =
            opening.into_iter().chain(self.messages.iter().map(|message| message.get())).collect();
        json + ",\"messages\":[" + &messages.join(",") + "]}"
    }
}
