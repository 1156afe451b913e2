//! What the scheduler is told about a batch and its calls.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::access::Access;

/// Names a batch on one scheduler.
pub type BatchId = u32;

/// Names a call.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
pub struct CallId {
    /// Its batch.
    pub batch: BatchId,
    /// Its place in the batch, from 0.
    pub index: u32,
}

/// How the calls of a batch may overlap. A toolset's actions run in order under each.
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
pub enum Strategy {
    /// Conflicting calls keep Claude's order; all others overlap.
    #[default]
    Auto,
    /// Everything at once, whatever it touches.
    Parallel,
    /// One at a time.
    Sequential,
}

/// How to run one batch.
#[derive(Clone, Copy, Debug)]
pub struct BatchOptions {
    /// How calls may overlap.
    pub strategy: Strategy,
    /// `Some(true)` skips every later call after any failure. `Some(false)` skips none.
    /// Otherwise a failed write skips the later writes that conflict with it.
    pub stop_on_error: Option<bool>,
    /// The most calls that run at once.
    pub concurrency: usize,
    /// How long a call waits for another batch, in milliseconds. The default has no end.
    pub max_wait_ms: f64,
    /// How long it waits for a call that has timed out or been cancelled, but not ended.
    pub max_overdue_wait_ms: f64,
    /// Batches of different scopes never wait for each other. The default is the parent's.
    pub scope: Option<u64>,
    /// The host cannot tell whether this batch runs inside a call, so only named resources hold it back.
    pub may_be_nested: bool,
    /// The running call whose claims and slot this batch inherits.
    pub parent: Option<CallId>,
    /// Whether read-only calls may start before the stop reason is known.
    pub is_streaming: bool,
    /// Whether all other calls may too.
    pub is_eager: bool,
}

impl Default for BatchOptions {
    fn default() -> Self {
        Self {
            strategy: Strategy::Auto,
            stop_on_error: None,
            concurrency: 16,
            max_wait_ms: f64::INFINITY,
            max_overdue_wait_ms: 30_000.0,
            scope: None,
            may_be_nested: false,
            is_eager: false,
            parent: None,
            is_streaming: false,
        }
    }
}

/// One client call.
#[derive(Clone, Debug)]
pub struct Call {
    /// The tool's name.
    pub name: Arc<str>,
    /// What it touches.
    pub access: Access,
    /// Whether it can run.
    pub readiness: Readiness,
    /// How long it may run, in milliseconds.
    pub timeout_ms: Option<f64>,
    /// The most calls of this tool that run at once, over all batches.
    pub tool_concurrency: Option<usize>,
    /// Tells the toolboxes of one scheduler apart.
    pub toolbox: u32,
    /// For a call of a sub-agent: the toolbox of the outermost call that delegates.
    pub delegator: Option<u32>,
    /// Tells MCP servers apart, for a tool that one of them runs.
    pub server: Option<u32>,
    /// The tool keeps a session, which takes one call at a time.
    pub is_in_session: bool,
}

impl Call {
    /// A runnable call without limits.
    pub fn new(name: &str, access: Access) -> Self {
        Self {
            name: name.into(),
            access,
            readiness: Readiness::Runnable,
            timeout_ms: None,
            tool_concurrency: None,
            toolbox: 0,
            delegator: None,
            server: None,
            is_in_session: false,
        }
    }
}

/// Whether a call can run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Readiness {
    /// It can.
    Runnable,
    /// It can once it is approved.
    NeedsApproval,
    /// No tool has its name.
    UnknownTool,
    /// Its input is invalid, for this reason.
    Invalid(String),
    /// Its streamed input was this text, which is not JSON.
    NotJson(String),
    /// It ended before the batch was paused.
    Finished(Status),
}

/// An answer to [`Action::Ask`](super::Action::Ask).
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Decision {
    /// Run it.
    Approve,
    /// Do not, and tell Claude this reason, if any.
    Deny(String),
    /// Pause the batch once nothing else can run.
    Defer,
}

/// How a call ended.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Status {
    /// The tool returned.
    Ok,
    /// The tool threw, or does not exist.
    Error,
    /// It ran past its time limit.
    Timeout,
    /// Its input was rejected.
    Invalid,
    /// It was not approved.
    Denied,
    /// It never started, because of another call or the stop reason.
    Skipped,
    /// The batch was cancelled.
    Cancelled,
}
