//! What a host tells the engine about a batch, and what it is told to do.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::toolbox::{Description, Handler};
use crate::schedule::call::{CallId, Status, Strategy};

/// How to run one reply's calls.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct RunOptions {
    /// How calls may overlap.
    pub strategy: Option<Strategy>,
    /// `Some(true)` skips every later call after any failure, and `Some(false)` skips none.
    pub stop_on_error: Option<bool>,
    /// The most calls of this batch at once. The default is 16.
    pub concurrency: Option<f64>,
    /// Bounds every wait for another batch.
    pub max_wait_ms: Option<f64>,
    /// Shortens the longest texts until the batch's outputs fit.
    pub max_output_bytes: Option<f64>,
    /// Calls that may write start while the reply streams, too.
    pub eager: bool,
    /// Batches of different scopes never wait for each other.
    pub scope: Option<String>,
    /// The next decision is asked for only when the last has come, in the batches inside this one too.
    pub serial_approval: bool,
    /// A paused batch's state, as JSON.
    pub resume: Option<String>,
    /// The process's working folder.
    pub cwd: Option<String>,
    /// What relative paths are relative to, if not that.
    pub folder: Option<String>,
    /// The call that this batch runs inside.
    pub parent: Option<CallId>,
    /// The host cannot tell whether there is such a call.
    pub may_be_nested: bool,
    /// The caller waits by blocking an event loop, on which a call of another batch may be running.
    pub blocks_others: bool,
    /// The batch is part of someone else's loop: it cannot pause, and nothing can follow its results.
    pub is_guest: bool,
    /// Nothing runs, and the conclusion has the plan.
    pub only_plans: bool,
    /// The host wants [`Action::Report`].
    pub reports_calls: bool,
    /// The host wants [`Action::Text`].
    pub reports_text: bool,
    /// The host wants [`Action::Streamed`].
    pub reports_stream: bool,
}

/// What has happened to a batch. Numbers are calls' places in it.
#[derive(Debug)]
pub enum Event<'e> {
    /// The whole reply, as JSON, in any dialect.
    Reply(&'e str),
    /// The next bytes of an SSE body.
    Bytes(&'e [u8]),
    /// The next event of a stream, as JSON.
    Streamed(&'e str),
    /// One more `tool_use` block, from a loop that hands them over singly.
    Call(&'e str),
    /// The stream has ended or broken, or the last single call has come.
    End,
    /// The answer to [`Action::Describe`].
    Described(usize, Description),
    /// The answer to [`Action::Ask`].
    Decided(usize, Verdict),
    /// The same from someone who was shown this JSON, which the tool's schema made of Claude's input.
    Reviewed(usize, Verdict, &'e str),
    /// A tool has returned. Every [`Action::Start`] needs this or `Threw`, even after the conclusion.
    Returned(usize, Output),
    /// A tool has failed.
    Threw(usize, Output),
    /// One call is to stop, or never to start. Later calls that depend on it are skipped.
    CancelCall(usize),
    /// The batch is to stop.
    Cancel,
}

/// What a tool gave.
#[derive(Clone, Debug, Default)]
pub enum Output {
    /// No value.
    #[default]
    Nothing,
    /// A value as JSON.
    Json(String),
    /// A well-formed text that is not empty. It stays with the host, and `{"$held": place}` stands for it.
    Held,
}

/// A decision on a call.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Verdict {
    /// `None` puts the decision off.
    pub approved: Option<bool>,
    /// What Claude is told of a denial.
    pub reason: String,
    /// The input to run an approved call with instead.
    pub input: Option<Box<RawValue>>,
}

/// What the host must do for a batch.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "type", rename_all = "snake_case", rename_all_fields = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "BatchAction"))]
#[expect(missing_docs, reason = "each variant says what its fields are")]
pub enum Action {
    /// Validate this input, ask the tool's functions about it, and answer with [`Event::Described`].
    Describe {
        place: usize,
        id: String,
        name: String,
        #[cfg_attr(test, ts(type = "unknown"))]
        input: Box<RawValue>,
        handler: Handler,
    },
    /// Get a decision, and answer with [`Event::Decided`].
    Ask { place: usize },
    /// Run the tool.
    Start { place: usize },
    /// Tell the tool, or whoever is deciding, to stop. There is a reason if its time has run out.
    Abort { place: usize, timeout: Option<String> },
    /// Tell the listener.
    Report { place: usize, event: CallEvent },
    /// Show more of the reply's text.
    Text {
        #[cfg_attr(test, ts(type = "string"))]
        text: Box<RawValue>,
    },
    /// Pass on an event of the stream.
    Streamed {
        #[cfg_attr(test, ts(type = "unknown"))]
        event: Box<RawValue>,
    },
    /// Close the stream, and answer with [`Event::End`].
    StopReading,
    /// Take the batch's conclusion.
    Conclude,
}

/// How a call stands.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CallRecord {
    /// The call's id.
    pub id: String,
    /// Its tool.
    pub name: String,
    /// `None` until it is answered.
    #[serde(serialize_with = "or_pending")]
    pub status: Option<Status>,
    /// When its tool started, in milliseconds on the host's clock.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub started_at: Option<f64>,
    /// When it was answered.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ended_at: Option<f64>,
    /// It started eagerly, and a fallback then withdrew it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub withdrawn: bool,
}

fn or_pending<S: serde::Serializer>(status: &Option<Status>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(status.map_or("pending", Into::into))
}

/// A step in a call's life.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "Reported", optional_fields))]
pub struct CallEvent {
    /// `wait`, `start` or `settle`.
    #[cfg_attr(test, ts(type = r#""wait" | "start" | "settle""#))]
    pub step: &'static str,
    /// How the call stands.
    #[cfg_attr(test, ts(type = "object"))]
    pub record: CallRecord,
    /// Its input, until it starts. The host is not asked to describe a call that cannot run.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(type = "unknown"))]
    pub input: Option<Box<RawValue>>,
    /// What it waits for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Its result, in the reply's dialect.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(type = "unknown"))]
    pub result: Option<Box<RawValue>>,
}
