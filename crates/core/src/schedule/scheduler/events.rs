//! What a driver tells the scheduler, and asks of it.

use super::{
    batch::{Batch, Stage},
    state::{Action, Scheduler},
};
use crate::{
    Error, ErrorCode,
    limits::MAX_CALLS,
    schedule::{
        call::{BatchId, BatchOptions, Call, CallId, Decision, Readiness, Status},
        refusal::Refusal,
        time::Instant,
    },
};

pub(crate) fn too_many_calls() -> Error {
    Error::new(ErrorCode::Limit, format!("The batch has more than {MAX_CALLS} calls."))
}

impl Scheduler {
    /// Starts a batch. Add its calls in Claude's order, then seal it.
    pub fn open(&mut self, mut options: BatchOptions) -> BatchId {
        let mut ancestors = Vec::new();
        if let Some(parent) = options.parent
            && let Some(outer) = self.batches.get(&parent.batch)
        {
            ancestors.push(parent);
            ancestors.extend(&outer.ancestors);
            options.scope = options.scope.or(outer.options.scope);
        }
        let holds_claim = |&id: &CallId| self.find(id).is_some_and(|entry| !entry.shared_claims.is_empty());
        let family = ancestors.last().filter(|_| !ancestors.iter().any(holds_claim)).map(|id| id.batch);
        self.last_batch = self.last_batch.wrapping_add(1);
        self.batches.insert(self.last_batch, Batch::new(options, ancestors, family));
        self.last_batch
    }

    /// A call has arrived.
    pub fn add(&mut self, id: BatchId, call: Call) -> Result<(), Error> {
        let Some(batch) = self.batches.get(&id).filter(|batch| !batch.is_sealed) else { return Ok(()) };
        if batch.entries.len() >= MAX_CALLS {
            return Err(too_many_calls());
        }
        let lends_slot = |ancestor: &CallId| {
            self.find(*ancestor).is_some_and(|entry| {
                entry.stage != Stage::Ended
                    && entry.call.name == call.name
                    && entry.call.toolbox == call.toolbox
            })
        };
        let lender = batch.ancestors.iter().copied().find(lends_slot);
        self.batch(id).push(call, lender);
        self.advance_later(id);
        Ok(())
    }

    /// A `fallback` block has arrived: the calls so far get no result. One that may be writing is left to end.
    pub fn withdraw(&mut self, id: BatchId) {
        for call in self.standing_calls(id) {
            self.actions.push_back(Action::Withdraw(call));
            let entry = self.entry(call);
            if entry.stage != Stage::Running || !entry.call.access.may_write() {
                self.end(call, Status::Cancelled, None);
                if let Some(Action::Answer(..)) = self.actions.back() {
                    self.actions.pop_back();
                }
            }
        }
        if let Some(batch) = self.batches.get_mut(&id) {
            batch.forget_calls();
        }
    }

    /// The stream has ended, so the calls still to be added may be cut short: none starts before the seal.
    pub fn end_stream(&mut self, id: BatchId) {
        if let Some(batch) = self.batches.get_mut(&id) {
            batch.options.is_streaming = false;
        }
    }

    /// All calls have arrived. They run only if `stop_reason` is `tool_use`; `None` means a cut stream.
    pub fn seal(&mut self, id: BatchId, stop_reason: Option<&str>) {
        if let Some(batch) = self.batches.get_mut(&id) {
            batch.seal(stop_reason);
            // An eager batch may have asked already, and there is nothing left to approve.
            if let Some(halt) = batch.halt.clone() {
                let undecided =
                    |call: &CallId| matches!(self.stage(*call), Some(Stage::Asking | Stage::Deferred));
                let calls: Vec<_> = self.standing_calls(id).filter(undecided).collect();
                calls.into_iter().for_each(|call| self.refuse(call, halt.clone()));
            }
            self.advance_later(id);
        }
    }

    /// The decision on a call has come.
    pub fn decide(&mut self, call: CallId, decision: Decision) {
        if self.stage(call) != Some(Stage::Asking) {
            return;
        }
        self.batch(call.batch).busy -= 1;
        self.entry(call).stage = Stage::Deferred;
        match decision {
            Decision::Approve => self.batch(call.batch).admit(call.index),
            Decision::Deny(reason) => self.refuse(call, Refusal::Denied(reason)),
            Decision::Defer => {}
        }
        self.advance_later(call.batch);
    }

    /// The decision on a call is to make `revised` in its place.
    pub fn revise(&mut self, call: CallId, revised: Call) {
        if self.stage(call) == Some(Stage::Asking) {
            let batch = self.batch(call.batch);
            batch.busy -= 1;
            batch.revise(call.index, revised);
            self.advance_later(call.batch);
        }
    }

    /// A tool starts only now, some time after its action. Its time limit counts from here.
    pub fn start_clock(&mut self, call: CallId, now: Instant) {
        if let Some(limit) = self
            .find(call)
            .filter(|entry| entry.stage == Stage::Running)
            .and_then(|entry| entry.call.timeout_ms)
        {
            self.set_deadline(call, now.after(limit));
        }
    }

    /// A tool has ended.
    pub fn settle(&mut self, call: CallId, succeeded: bool) {
        match self.stage(call) {
            Some(Stage::Running) => {
                self.release(call);
                self.answer(call, if succeeded { Status::Ok } else { Status::Error }, None);
            }
            Some(Stage::Overdue(_)) => {
                self.release(call);
                self.advance_later(call.batch);
            }
            _ => {}
        }
    }

    /// Answers every open call of the batch, and any that still arrive. The batch must still be sealed.
    pub fn cancel(&mut self, id: BatchId) {
        let Some(batch) = self.batches.get_mut(&id).filter(|batch| !batch.is_over) else { return };
        batch.halt = Some(Refusal::NeverStarted);
        for index in 0..batch.entries.len() as u32 {
            self.cancel_call(CallId { batch: id, index });
        }
        self.advance_later(id);
    }

    /// Answers one call, if it is open.
    pub fn cancel_call(&mut self, call: CallId) {
        match self.find(call) {
            Some(entry) if entry.stage == Stage::Running => self.refuse(call, Refusal::Interrupted),
            Some(entry) if !matches!(entry.call.readiness, Readiness::Finished(_)) => {
                self.refuse(call, Refusal::NeverStarted)
            }
            _ => {}
        }
    }

    /// The driver's timer has fired. Only this makes deadlines pass, so a tool that ended while the
    /// thread was busy with another is heard first.
    pub fn tick(&mut self, now: impl Into<Instant>) {
        self.now = now.into();
        while let Some(&(_, call)) = self.deadlines.first().filter(|(due, _)| *due <= self.now) {
            self.set_deadline(call, None);
            let entry = self.entry(call);
            match (entry.stage, entry.call.timeout_ms) {
                (Stage::Running, Some(limit)) => self.refuse(call, Refusal::TimedOut(limit)),
                _ => self.end_wait(call),
            }
        }
    }

    /// The next action. The time is an [`Instant`], or milliseconds on any steady clock.
    pub fn poll(&mut self, now: impl Into<Instant>) -> Option<Action> {
        self.now = now.into();
        self.next_action()
    }

    /// When to tick next.
    pub fn deadline(&self) -> Option<Instant> {
        self.deadlines.first().map(|&(due, _)| due)
    }

    /// The calls that have begun to wait for another batch since this was last asked, each with the reason.
    pub fn take_waits(&mut self) -> Vec<(CallId, String)> {
        std::mem::take(&mut self.new_waits)
    }

    /// Whether no batch is open and no tool is overdue.
    pub fn is_idle(&self) -> bool {
        self.batches.is_empty()
    }

    fn next_action(&mut self) -> Option<Action> {
        loop {
            if let Some(action) = self.actions.pop_front() {
                return Some(action);
            }
            if let Some(batch) = self.to_advance.pop_front() {
                self.advance(batch);
            } else if !self.offer_slot() {
                return None;
            }
        }
    }

    /// Makes one step in a batch, so that the driver's reaction to it comes before the next.
    fn advance(&mut self, id: BatchId) {
        let Some(batch) = self.batches.get_mut(&id) else { return };
        batch.is_queued = false;
        if let Some(index) = batch.unsettled.pop_front() {
            self.consider(CallId { batch: id, index });
        } else if let Some(index) = batch.next_to_admit() {
            self.admit(CallId { batch: id, index });
        } else {
            return self.conclude(id);
        }
        self.advance_later(id);
    }

    fn conclude(&mut self, id: BatchId) {
        let batch = self.batch(id);
        if !batch.is_over && batch.is_sealed && batch.busy == 0 {
            batch.is_over = true;
            let action = if batch.open == 0 { Action::Done(id) } else { Action::Pause(id) };
            self.actions.push_back(action);
        }
        if self.batch(id).is_over && self.batch(id).overdue == 0 {
            self.batches.remove(&id);
            self.new_waits.retain(|(call, _)| call.batch != id);
        }
    }

    pub(super) fn refuse(&mut self, call: CallId, refusal: Refusal) {
        self.end(call, refusal.status(), Some(refusal));
    }

    /// Answers a call whose tool has not ended of its own accord.
    pub(super) fn end(&mut self, call: CallId, status: Status, refusal: Option<Refusal>) {
        let entry = self.entry(call);
        if !entry.is_open() {
            return;
        }
        let (is_running, may_write) = (entry.stage == Stage::Running, entry.call.access.may_write());
        if is_running {
            self.actions.push_back(Action::Abort(call));
        }
        if is_running && may_write {
            self.become_overdue(call);
        } else {
            self.release(call);
        }
        self.answer(call, status, refusal);
    }

    fn answer(&mut self, call: CallId, status: Status, refusal: Option<Refusal>) {
        self.batch(call.batch).record(call.index, status);
        self.actions.push_back(Action::Answer(call, status, refusal));
        self.advance_later(call.batch);
    }

    fn standing_calls(&self, batch: BatchId) -> impl Iterator<Item = CallId> + use<> {
        let open = self.batches.get(&batch).filter(|batch| !batch.is_over);
        let indexes = open.map_or(0..0, |batch| batch.withdrawn..batch.entries.len());
        indexes.map(move |index| CallId { batch, index: index as u32 })
    }
}
