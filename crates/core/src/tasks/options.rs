//! How to run a batch, and how to decide on its calls.

use std::{sync::Arc, time::Duration};

use futures_util::{FutureExt, future::BoxFuture};
use serde_json::{Value, value::to_raw_value};

use crate::{
    batch::Strategy,
    machine::{self, Verdict},
};

/// A call that awaits a decision.
#[derive(Clone, Debug)]
pub struct PendingCall {
    /// The call's id.
    pub id: String,
    /// Its tool.
    pub name: String,
    /// Its input.
    pub input: Value,
}

/// A decision on a call.
#[derive(Clone, Debug)]
pub enum Approval {
    /// Run it.
    Approve,
    /// Run it with this input instead.
    Edit(Value),
    /// Do not, and tell Claude this reason, if it is not empty.
    Deny(String),
    /// Pause the batch once nothing else can run.
    Defer,
}

pub(super) type Approver = dyn Fn(PendingCall) -> BoxFuture<'static, Approval> + Send + Sync;

/// How to run a batch, or each batch of a loop.
#[derive(Clone, Default)]
pub struct RunOptions {
    pub(super) settings: machine::RunOptions,
    pub(super) max_turns: Option<u32>,
    pub(super) approve: Option<Arc<Approver>>,
}

impl RunOptions {
    /// How calls may overlap.
    pub fn strategy(mut self, strategy: Strategy) -> Self {
        self.settings.strategy = Some(strategy);
        self
    }

    /// True skips every later call after any failure, and false skips none.
    pub fn stop_on_error(mut self, stops: bool) -> Self {
        self.settings.stop_on_error = Some(stops);
        self
    }

    /// The most calls of a batch at once. The default is 16.
    pub fn concurrency(mut self, most: u32) -> Self {
        self.settings.concurrency = Some(most.into());
        self
    }

    /// Bounds every wait for another batch.
    pub fn max_wait(mut self, limit: Duration) -> Self {
        self.settings.max_wait_ms = Some(limit.as_secs_f64() * 1000.0);
        self
    }

    /// Shortens the longest texts until a batch's outputs fit.
    pub fn max_output_bytes(mut self, most: u32) -> Self {
        self.settings.max_output_bytes = Some(most.into());
        self
    }

    /// Batches of different scopes never wait for each other.
    pub fn scope(mut self, name: &str) -> Self {
        self.settings.scope = Some(name.into());
        self
    }

    /// Calls that may write start while the reply streams, too.
    pub fn eager(mut self) -> Self {
        self.settings.eager = true;
        self
    }

    /// What relative paths are relative to. The default is the process's folder.
    pub fn cwd(mut self, folder: &str) -> Self {
        self.settings.folder = Some(folder.into());
        self
    }

    /// Goes on from the JSON of a [`Paused`](crate::batch::Paused) batch of the same reply.
    pub fn resume(mut self, paused: &str) -> Self {
        self.settings.resume = Some(paused.into());
        self
    }

    /// The most replies that a loop asks for. The default is 100.
    pub fn max_turns(self, most: u32) -> Self {
        Self { max_turns: Some(most), ..self }
    }

    /// Decides on the calls that need it. Without this, they pause the batch.
    pub fn approve<Deciding>(self, decide: impl Fn(PendingCall) -> Deciding + Send + Sync + 'static) -> Self
    where
        Deciding: Future<Output = Approval> + Send + 'static,
    {
        Self { approve: Some(Arc::new(move |call| decide(call).boxed())), ..self }
    }
}

impl From<Approval> for Verdict {
    fn from(approval: Approval) -> Self {
        match approval {
            Approval::Approve => Self { approved: Some(true), ..Self::default() },
            Approval::Edit(input) => {
                Self { approved: Some(true), input: to_raw_value(&input).ok(), ..Self::default() }
            }
            Approval::Deny(reason) => Self { approved: Some(false), reason, input: None },
            Approval::Defer => Self::default(),
        }
    }
}
