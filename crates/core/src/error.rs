use std::fmt;

use serde::Serialize;

/// Why toolbatch refused. Faults in a readable history are diagnostics instead.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Error {
    /// The kind of refusal, for programs.
    pub code: ErrorCode,
    /// What was found and what to do, for people.
    pub message: String,
    /// The line, from 1, where there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    /// The column, from 1, in UTF-16 units.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub column: Option<usize>,
}

/// The kinds of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum ErrorCode {
    /// The text is not well formed.
    Syntax,
    /// The bytes are not text.
    Encoding,
    /// The input holds no history.
    NoMessages,
    /// The history is in another API's format.
    UnsupportedFormat,
    /// The input is past one of the [`limits`](crate::limits).
    Limit,
    /// What must be kept does not fit the budget.
    Budget,
    /// An argument or option has a value that cannot be used.
    InvalidArgument,
    /// An outcome names no call of the reply.
    UnknownId,
    /// Two outcomes name one call.
    RepeatedId,
    /// Paused state is damaged, too new, or belongs to another reply.
    InvalidPaused,
    /// A streamed reply reported an error or stopped early.
    Stream,
    /// A guarded request has errors.
    InvalidRequest,
    /// A loop was cancelled.
    Aborted,
    /// A loop's client threw something that cannot carry the history.
    Client,
}

impl Error {
    /// An error with no position.
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), line: None, column: None }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
