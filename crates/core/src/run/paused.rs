//! A paused batch, as JSON that another process can resume.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::{
    Error, ErrorCode,
    schedule::call::{Status, Strategy},
};

/// A batch that waits for decisions. Store it as JSON beside the reply.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct Paused {
    /// The format's version.
    pub version: u32,
    /// The ids of all calls of the reply, in order.
    pub ids: Vec<String>,
    /// The strategy that the batch ran with.
    pub strategy: Strategy,
    /// Its `stopOnError`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stop_on_error: Option<bool>,
    /// From `loop` on a thread: the reply's id, from which the thread goes on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reply_id: Option<String>,
    /// From `loop`: the container of code execution, which waits for the results.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub container: Option<String>,
    /// What Claude has yet to be told of calls that ran although a fallback withdrew them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(test, ts(as = "Option<Vec<String>>"))]
    pub notes: Vec<String>,
    /// The calls that were approved with another input, and have yet to run.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(test, ts(as = "Option<Vec<Edited>>", inline))]
    pub edited: Vec<Edited>,
    /// The calls that await a decision.
    pub pending: Vec<Pending>,
    /// The calls that have ended, and will not run again.
    pub finished: Vec<Finished>,
}

/// A call that awaits a decision.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Pending {
    /// The call's id.
    pub id: String,
    /// Its tool.
    pub name: String,
    /// Its input.
    #[cfg_attr(test, ts(type = "unknown"))]
    pub input: Box<RawValue>,
}

/// A call that was approved with another input.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Edited {
    /// Its place in `ids`.
    pub index: usize,
    /// That input, as JSON text.
    pub input: String,
}

/// A call that ended before the pause.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct Finished {
    /// Its place in `ids`.
    pub index: usize,
    /// How it ended.
    pub status: Status,
    /// What it gave, as JSON text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output: Option<String>,
    /// When it started, in milliseconds since 1970.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(as = "Option<f64>"))]
    pub started_at: Option<u64>,
    /// When it ended.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(as = "Option<f64>"))]
    pub ended_at: Option<u64>,
    /// The input that it ran with, as JSON text, if its approval edited that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub edited_input: Option<String>,
}

impl Paused {
    /// The version that this release writes.
    pub const VERSION: u32 = 1;

    /// Reads stored state, and makes sure that it belongs to a reply whose calls have these `ids`.
    pub fn read(json: &str, ids: &[String]) -> Result<Self, Error> {
        let paused = Self::parse(json)?;
        if paused.ids == ids { Ok(paused) } else { Err(refuse("belongs to another reply")) }
    }

    pub(super) fn parse(json: &str) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }

        let damaged = |error: serde_json::Error| refuse(&format!("is damaged: {error}"));
        let Versioned { version } = serde_json::from_str(json).map_err(damaged)?;
        if version != Self::VERSION {
            return Err(refuse(&format!(
                "has version {version}, and this release reads version {}",
                Self::VERSION
            )));
        }
        let paused: Self = serde_json::from_str(json).map_err(damaged)?;
        let is_json = |text: &String| serde_json::from_str::<&RawValue>(text).is_ok();
        let is_sound = |call: &Finished| {
            call.index < paused.ids.len() && call.output.iter().chain(&call.edited_input).all(is_json)
        };
        let is_sound_edit = |call: &Edited| call.index < paused.ids.len() && is_json(&call.input);
        if paused.finished.iter().all(is_sound) && paused.edited.iter().all(is_sound_edit) {
            Ok(paused)
        } else {
            Err(refuse("is damaged: a call cannot be read"))
        }
    }
}

fn refuse(why: &str) -> Error {
    Error::new(ErrorCode::InvalidPaused, format!("The paused state {why}."))
}
