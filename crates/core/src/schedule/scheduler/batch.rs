//! One batch's calls, with who waits for whom among them, and who is skipped.

use std::{
    cmp::Reverse,
    collections::{BinaryHeap, VecDeque},
    ops::Range,
    sync::Arc,
};

use crate::{
    dialect::reply::TOOL_USE,
    schedule::{
        access::Access,
        call::{BatchId, BatchOptions, Call, CallId, Readiness, Status, Strategy},
        claims::{self, Claim, Table},
        refusal::Refusal,
        time::Instant,
    },
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stage {
    /// Behind the stop reason or a call of its own batch.
    Ordered,
    Asking,
    Deferred,
    /// Waiting for a slot or another batch.
    Admitting,
    Running,
    /// Answered at this time, but the tool has not ended and may still write.
    Overdue(Instant),
    Ended,
}

/// What a call of another batch waits for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Obstacle {
    Holder(CallId),
    /// A slot of its own tool.
    Slot,
}

pub(super) struct Wait {
    pub since: Instant,
    /// `None` from when it is woken until it waits again.
    pub obstacle: Option<Obstacle>,
    /// The tool that it waits for.
    pub tool: Arc<str>,
}

pub(super) struct Entry {
    pub call: Call,
    pub claims: Vec<Claim>,
    pub shared_claims: Vec<Claim>,
    pub stage: Stage,
    /// Calls of this batch to reconsider when this one is answered.
    pub followers: Vec<u32>,
    /// Calls to admit again when this one has really ended.
    pub blocked: Vec<CallId>,
    /// Calls that have had to wait in batches inside this one.
    pub waiting_inside: Vec<CallId>,
    /// Its place in line among all batches.
    pub ticket: Option<u64>,
    pub wait: Option<Wait>,
    pub deadline: Option<Instant>,
    /// The enclosing call of the same tool, whose slot this one uses.
    pub lender: Option<CallId>,
    /// The failure to name when this call makes others skip.
    cause: Option<(Arc<str>, Status)>,
}

impl Entry {
    pub fn is_open(&self) -> bool {
        !matches!(self.stage, Stage::Overdue(_) | Stage::Ended)
    }
}

#[derive(Default)]
pub(super) struct Batch {
    pub options: BatchOptions,
    /// The calls that this batch runs inside, innermost first.
    pub ancestors: Vec<CallId>,
    /// The outermost of their batches, unless one of them holds a claim, which then stands for the calls inside it.
    family: Option<BatchId>,
    pub entries: Vec<Entry>,
    /// The claims of unanswered calls.
    order: Table,
    /// The claims of writers that did not succeed.
    failed: Table,
    first_failure: Option<u32>,
    /// Calls to consider again.
    pub unsettled: VecDeque<u32>,
    /// Calls that wait for the stop reason.
    pub held: Vec<u32>,
    /// Calls to admit, earliest first.
    pub ready: BinaryHeap<Reverse<u32>>,
    /// Why nothing more may start.
    pub halt: Option<Refusal>,
    /// Calls without an answer.
    pub open: usize,
    /// Calls that will move without a deferred decision: asking, admitting or running.
    pub busy: usize,
    pub running: usize,
    pub overdue: usize,
    pub withdrawn: usize,
    pub is_sealed: bool,
    /// A call's access has changed since later ones were let past it.
    pub is_revised: bool,
    /// It is in the scheduler's `to_advance`.
    pub is_queued: bool,
    pub is_over: bool,
}

impl Batch {
    pub fn new(options: BatchOptions, ancestors: Vec<CallId>, family: Option<BatchId>) -> Self {
        Self { options, ancestors, family, ..Self::default() }
    }

    pub fn scope(&self) -> u64 {
        self.options.scope.unwrap_or_default()
    }

    pub fn push(&mut self, call: Call, lender: Option<CallId>) {
        let entry = self.enter(self.entries.len() as u32, call, lender);
        self.entries.push(entry);
        self.open += 1;
    }

    /// Puts another call in the place of one that has not started.
    pub fn revise(&mut self, index: u32, call: Call) {
        self.leave_order(index);
        self.entries[index as usize] = self.enter(index, call, self.entries[index as usize].lender);
        self.is_revised = true;
    }

    fn enter(&mut self, index: u32, call: Call, lender: Option<CallId>) -> Entry {
        let claims = claims::within_batch(&call);
        self.order.insert(claims::ordering(self.options.strategy, &call, &claims), index.into());
        self.unsettled.push_back(index);
        Entry {
            shared_claims: claims::between_batches(
                &call,
                &claims,
                self.scope(),
                self.options.may_be_nested,
                self.family,
            ),
            call,
            claims,
            stage: Stage::Ordered,
            followers: Vec::new(),
            blocked: Vec::new(),
            waiting_inside: Vec::new(),
            ticket: None,
            wait: None,
            deadline: None,
            lender,
            cause: None,
        }
    }

    fn leave_order(&mut self, index: u32) {
        let entry = &mut self.entries[index as usize];
        self.order.remove(claims::ordering(self.options.strategy, &entry.call, &entry.claims), index.into());
        self.unsettled.extend(entry.followers.drain(..));
    }

    pub fn seal(&mut self, stop_reason: Option<&str>) {
        self.is_sealed = true;
        self.unsettled.extend(self.held.drain(..));
        if stop_reason != Some(TOOL_USE) {
            self.halt.get_or_insert(Refusal::Stopped(stop_reason.map(String::from)));
        }
    }

    pub fn admit(&mut self, index: u32) {
        self.entries[index as usize].stage = Stage::Admitting;
        self.busy += 1;
        self.ready.push(Reverse(index));
    }

    pub fn next_to_admit(&mut self) -> Option<u32> {
        if self.running >= self.options.concurrency.max(1) {
            return None;
        }
        self.ready.pop().map(|Reverse(index)| index)
    }

    /// The last call that this one must wait for: an earlier one or, after a revision, a later one that has started.
    pub fn leader(&self, index: u32) -> Option<u32> {
        let entry = &self.entries[index as usize];
        let ordering = claims::ordering(self.options.strategy, &entry.call, &entry.claims);
        let among: Range<u64> = if self.is_revised { 0..u64::MAX } else { 0..index.into() };
        let counts =
            |other: u64| other < index.into() || self.entries[other as usize].stage == Stage::Running;
        self.order.last_conflict(ordering, among, &counts).map(|leader| leader as u32)
    }

    /// Notes a call's answer, and lets its followers move up.
    pub fn record(&mut self, index: u32, status: Status) {
        self.leave_order(index);
        self.open -= 1;
        if status == Status::Ok || (index as usize) < self.withdrawn {
            return;
        }
        let entry = &mut self.entries[index as usize];
        let runs_on =
            self.options.strategy == Strategy::Parallel || self.options.stop_on_error == Some(false);
        let is_action = matches!(entry.call.access, Access::Toolset(_));
        let stops_others = is_action || entry.call.access.may_write() && !runs_on;
        if stops_others && entry.call.readiness != Readiness::UnknownTool {
            self.failed.insert(&entry.claims, index.into());
        }
        entry.cause.get_or_insert((entry.call.name.clone(), status));
        self.first_failure = Some(self.first_failure.map_or(index, |first| first.min(index)));
    }

    /// The calls so far no longer make later ones skip.
    pub fn forget_calls(&mut self) {
        (self.failed, self.first_failure) = (Table::default(), None);
        self.withdrawn = self.entries.len();
    }

    /// Why a call must not start, if it must not.
    pub fn objection(&mut self, index: u32) -> Option<Refusal> {
        if self.halt.is_some() {
            return self.halt.clone();
        }
        let first_failure = self.first_failure.filter(|&first| first < index)?;
        let entry = &self.entries[index as usize];
        let access = &entry.call.access;
        let last_failed =
            |counts: &dyn Fn(u64) -> bool| self.failed.last_conflict(&entry.claims, 0..index.into(), counts);
        if let Access::Toolset(name) = access
            && last_failed(&|other| self.entries[other as usize].call.access == *access).is_some()
        {
            return Some(Refusal::ToolsetHalted(name.clone()));
        }
        let culprit = match self.options.stop_on_error {
            Some(true) => first_failure as usize,
            None if self.options.strategy != Strategy::Parallel && access.may_write() => {
                last_failed(&|_| true)? as usize
            }
            _ => return None,
        };
        // A chain of skips names the failure that began it.
        let (name, status) = self.entries[culprit].cause.clone()?;
        self.entries[index as usize].cause = Some((name.clone(), status));
        Some(Refusal::After(name, status))
    }
}
