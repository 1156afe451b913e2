//! Plan Claude's parallel tool calls, assemble their results, and check and repair message histories.
//!
//! The crate has no I/O and no clock. Histories go in as text, in any format that [`check`] reads.
//!
//! ```
//! use toolbatch::{Options, check, repair};
//!
//! let history = r#"[
//!   {"role": "user", "content": "What is the weather in Oslo?"},
//!   {"role": "assistant", "content": [{"type": "tool_use", "id": "toolu_a", "name": "get_weather", "input": {}}]},
//!   {"role": "user", "content": "Are you still there?"}
//! ]"#;
//!
//! let report = check(history, &Options::default())?;
//! assert_eq!(report.diagnostics[0].rule, "missing-result");
//!
//! let repaired = repair(history, &Options::default())?;
//! assert!(repaired.report.ok);
//! assert!(repaired.output.to_text(history).contains("outcome is unknown"));
//! # Ok::<(), toolbatch::Error>(())
//! ```
//!
//! To run a batch of calls, see [`batch`].

#![warn(missing_docs)]

pub mod batch;
mod check;
mod content;
mod error;
mod explain;
pub mod guard;
mod history;
mod input;
pub mod inspect;
mod json;
mod lanes;
pub mod limits;
pub mod models;
mod options;
mod repair;
pub mod request;
mod rules;
mod stats;
mod toolset;
mod trim;
#[cfg(test)]
mod typescript;
mod wording;

pub use check::{Diagnostic, Place, Report, check};
pub use error::{Error, ErrorCode};
pub use explain::{Explanation, explain, explain_in};
pub use input::{Format, Input, Output, Span, decode, narrow};
pub use json::{Outline, OutlineKeys, Piece};
pub use options::{Endpoint, Options};
pub use repair::{Change, Repaired, repair, repair_outgoing};
pub use rules::{RULES, Rule, Severity};
pub use stats::{Stats, stats};
pub use toolset::Toolset;
pub use trim::{Budget, TokenCounter, Trimmed, trim};
