//! Within a batch: who waits for whom, and who is skipped.

use std::{
    cmp::Reverse,
    collections::{BinaryHeap, VecDeque},
};

use super::{Action, Entry, Scheduler, Stage};
use crate::batch::{Access, BatchOptions, CallId, Readiness, Refusal, Status, Strategy, claims::Table};

pub(super) struct Batch {
    pub options: BatchOptions,
    /// The calls that this batch runs inside, innermost first.
    pub ancestors: Vec<CallId>,
    pub entries: Vec<Entry>,
    /// The claims of unanswered calls.
    order: Table,
    /// The claims of writers that did not succeed.
    failed: Table,
    first_failure: Option<u32>,
    /// Calls to consider again.
    pub unsettled: VecDeque<u32>,
    /// Calls that wait for the stop reason.
    held: Vec<u32>,
    /// Calls to admit, earliest first.
    pub ready: BinaryHeap<Reverse<u32>>,
    /// Why nothing more may start.
    pub halt: Option<Refusal>,
    /// Calls without an answer.
    pub open: usize,
    /// Calls that will move without a deferred decision: asking, admitting or running.
    pub busy: usize,
    pub running: usize,
    pub lingering: usize,
    pub withdrawn: usize,
    pub is_sealed: bool,
    pub is_stirred: bool,
    pub is_over: bool,
}

impl Batch {
    pub fn new(options: BatchOptions, ancestors: Vec<CallId>) -> Self {
        Self {
            options,
            ancestors,
            entries: Vec::new(),
            order: Table::default(),
            failed: Table::default(),
            first_failure: None,
            unsettled: VecDeque::new(),
            held: Vec::new(),
            ready: BinaryHeap::new(),
            halt: None,
            open: 0,
            busy: 0,
            running: 0,
            lingering: 0,
            withdrawn: 0,
            is_sealed: false,
            is_stirred: false,
            is_over: false,
        }
    }

    pub fn push(&mut self, entry: Entry) {
        let index = self.entries.len() as u32;
        self.order.insert(self.options.strategy.ordering(&entry.call.access, &entry.claims), index.into());
        self.entries.push(entry);
        self.unsettled.push_back(index);
        self.open += 1;
    }

    pub fn seal(&mut self, stop_reason: Option<&str>) {
        self.is_sealed = true;
        self.unsettled.extend(self.held.drain(..));
        if stop_reason != Some("tool_use") {
            self.halt.get_or_insert(Refusal::Stopped(stop_reason.map(String::from)));
        }
    }

    pub fn admit(&mut self, index: u32) {
        self.entries[index as usize].stage = Stage::Admitting;
        self.busy += 1;
        self.ready.push(Reverse(index));
    }

    pub fn next_to_admit(&mut self) -> Option<u32> {
        if self.running < self.options.concurrency.max(1) {
            self.ready.pop().map(|Reverse(index)| index)
        } else {
            None
        }
    }

    /// Notes a call's answer, and lets its followers move up.
    pub fn record(&mut self, index: u32, status: Status) {
        let BatchOptions { strategy, stop_on_error, .. } = self.options;
        let entry = &mut self.entries[index as usize];
        let access = &entry.call.access;
        self.order.remove(strategy.ordering(access, &entry.claims), index.into());
        self.unsettled.extend(entry.followers.drain(..));
        self.open -= 1;
        if status != Status::Ok {
            let runs_on = strategy == Strategy::Parallel
                || strategy == Strategy::Sequential && stop_on_error == Some(false);
            let stops_others = matches!(access, Access::Toolset(_)) || access.may_write() && !runs_on;
            if stops_others && entry.call.readiness != Readiness::UnknownTool {
                self.failed.insert(&entry.claims, index.into());
            }
            entry.cause.get_or_insert((entry.call.name.clone(), status));
            self.first_failure = Some(self.first_failure.map_or(index, |first| first.min(index)));
        }
    }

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
        let failed =
            |counts: &dyn Fn(u64) -> bool| self.failed.last_conflict(&entry.claims, 0..index.into(), counts);
        if let Access::Toolset(name) = &entry.call.access
            && failed(&|other| self.entries[other as usize].call.access == entry.call.access).is_some()
        {
            return Some(Refusal::ToolsetHalted(name.clone()));
        }
        let is_ordered = self.options.strategy != Strategy::Parallel && entry.call.access.may_write();
        let culprit = match self.options.stop_on_error {
            Some(true) => first_failure as usize,
            _ => is_ordered.then(|| failed(&|_| true))?? as usize,
        };
        // A chain of skips names the failure that began it.
        let (name, status) = self.entries[culprit].cause.clone()?;
        self.entries[index as usize].cause = Some((name.clone(), status));
        Some(Refusal::After(name, status))
    }
}

impl Scheduler {
    /// Takes a call as far through the first gate as it can go.
    pub(super) fn consider(&mut self, call: CallId) {
        let batch = self.batch(call.batch);
        let entry = &batch.entries[call.index as usize];
        let fault = match &entry.call.readiness {
            _ if entry.stage != Stage::Ordered => return,
            &Readiness::Finished(status) => return self.end(call, status, None),
            Readiness::Runnable | Readiness::NeedsApproval => None,
            Readiness::UnknownTool => Some(Refusal::UnknownTool(entry.call.name.clone())),
            Readiness::Invalid(reason) => Some(Refusal::Invalid(reason.clone())),
            Readiness::NotJson(raw) => Some(Refusal::NotJson(raw.clone())),
        };
        if let Some(halt) = batch.halt.clone() {
            return self.refuse(call, halt);
        }
        let may_start_early = batch.options.is_streaming
            && entry.call.readiness == Readiness::Runnable
            && !entry.call.access.may_write();
        if !batch.is_sealed && !may_start_early {
            return batch.held.push(call.index);
        }

        // A faulty call need not wait to say so, except in a sequence, where an earlier failure is the better answer.
        let is_sequence =
            matches!(entry.call.access, Access::Toolset(_)) || batch.options.strategy == Strategy::Sequential;
        let ordering = batch.options.strategy.ordering(&entry.call.access, &entry.claims);
        if (fault.is_none() || is_sequence)
            && let Some(leader) = batch.order.last_conflict(ordering, 0..call.index.into(), &|_| true)
        {
            return batch.entries[leader as usize].followers.push(call.index);
        }
        let needs_approval = entry.call.readiness == Readiness::NeedsApproval;
        let is_unknown =
            entry.call.readiness == Readiness::UnknownTool && batch.options.stop_on_error != Some(true);
        let objection =
            if is_unknown || fault.is_some() && !is_sequence { None } else { batch.objection(call.index) };
        if let Some(refusal) = objection.or(fault) {
            self.refuse(call, refusal);
        } else if needs_approval {
            batch.entries[call.index as usize].stage = Stage::Asking;
            batch.busy += 1;
            self.actions.push_back(Action::Ask(call));
        } else {
            batch.admit(call.index);
        }
    }
}
