//! All that the scheduler knows.

use std::{
    collections::{BTreeSet, VecDeque},
    sync::Arc,
};

use rustc_hash::FxHashMap;

use super::batch::{Batch, Entry, Stage};
use crate::schedule::{
    call::{BatchId, CallId, Status},
    claims::Table,
    refusal::Refusal,
    time::Instant,
};

/// What the driver must do next.
#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// Run the tool, and call [`Scheduler::settle`] when it ends, even after an abort.
    Start(CallId),
    /// Get a decision, and call [`Scheduler::decide`].
    Ask(CallId),
    /// Tell the running tool to stop.
    Abort(CallId),
    /// The call has its status. Without a refusal, its result is what the tool gave.
    Answer(CallId, Status, Option<Refusal>),
    /// A fallback withdrew the call: it gets no result. One that may have written is still answered.
    Withdraw(CallId),
    /// Every call is answered.
    Done(BatchId),
    /// Nothing more can run until the deferred calls are decided. The batch is over.
    Pause(BatchId),
}

impl Action {
    pub(crate) fn batch(&self) -> BatchId {
        match *self {
            Self::Start(call)
            | Self::Ask(call)
            | Self::Abort(call)
            | Self::Answer(call, ..)
            | Self::Withdraw(call) => call.batch,
            Self::Done(batch) | Self::Pause(batch) => batch,
        }
    }
}

/// The slots of a tool that limits its concurrency.
#[derive(Default)]
pub(super) struct Pool {
    pub size: usize,
    pub holders: Vec<CallId>,
    pub queue: VecDeque<CallId>,
}

/// The toolbox, the tool, and the call whose slot is lent.
pub(super) type PoolId = (u32, Arc<str>, Option<CallId>);

/// Decides what runs when, for all batches of all toolboxes that share it.
///
/// After each event, [`poll`](Self::poll) until it gives `None`, and then set a timer for [`deadline`](Self::deadline).
#[derive(Default)]
pub struct Scheduler {
    pub(super) batches: FxHashMap<BatchId, Batch>,
    pub(super) last_batch: BatchId,
    /// Calls take a ticket when they are ready for other batches to see.
    pub(super) tickets: FxHashMap<u64, CallId>,
    pub(super) last_ticket: u64,
    /// By ticket: the shared claims of calls that wait for other batches.
    pub(super) waiting: Table,
    /// The same for calls whose tools run, and all the claims of those that are overdue.
    pub(super) holding: Table,
    pub(super) overdue: Table,
    pub(super) pools: FxHashMap<PoolId, Pool>,
    pub(super) deadlines: BTreeSet<(Instant, CallId)>,
    /// Batches in which something may be able to move.
    pub(super) to_advance: VecDeque<BatchId>,
    pub(super) actions: VecDeque<Action>,
    /// Calls that have begun to wait for another batch, and why.
    pub(super) new_waits: Vec<(CallId, String)>,
    pub(super) now: Instant,
}

impl Scheduler {
    pub(super) fn find(&self, call: CallId) -> Option<&Entry> {
        self.batches.get(&call.batch)?.entries.get(call.index as usize)
    }

    pub(super) fn stage(&self, call: CallId) -> Option<Stage> {
        self.find(call).map(|entry| entry.stage)
    }

    pub(super) fn batch(&mut self, id: BatchId) -> &mut Batch {
        self.batches.get_mut(&id).expect("events for unknown batches are dropped on entry")
    }

    pub(super) fn entry(&mut self, call: CallId) -> &mut Entry {
        &mut self.batch(call.batch).entries[call.index as usize]
    }

    pub(super) fn set_deadline(&mut self, call: CallId, due: Option<Instant>) {
        if let Some(old) = std::mem::replace(&mut self.entry(call).deadline, due) {
            self.deadlines.remove(&(old, call));
        }
        self.deadlines.extend(due.map(|due| (due, call)));
    }

    pub(super) fn advance_later(&mut self, id: BatchId) {
        if let Some(batch) = self.batches.get_mut(&id).filter(|batch| !batch.is_queued) {
            batch.is_queued = true;
            self.to_advance.push_back(id);
        }
    }
}
