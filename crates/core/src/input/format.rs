//! The names of what an input can be.

use serde::Serialize;

/// What an input turned out to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Format {
    /// A request.
    Request,
    /// A list of messages.
    Messages,
    /// Either of those with comments or trailing commas.
    Jsonc,
    /// One message a line.
    Jsonl,
    /// A Python `repr`.
    Python,
    /// What Node's `console.log` prints, or an object literal.
    Javascript,
    /// A curl command.
    Curl,
    /// JSON inside other text, or inside a record.
    Paste,
    /// Several requests.
    Log,
    /// A Claude Code transcript.
    Transcript,
    /// OpenAI Chat Completions.
    Openai,
}
