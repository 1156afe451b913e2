//! The state machine: events in, actions out.
//!
//! A call passes three gates. `order` holds it behind conflicting calls of its own batch, and skips it
//! after a failure. Approval comes next. `admission` then holds it for slots and for other batches.

mod admission;
mod order;

use std::{
    collections::{BTreeSet, VecDeque},
    sync::Arc,
};

use rustc_hash::FxHashMap;

use self::{admission::Pool, order::Batch};
use super::{
    BatchId, BatchOptions, Call, CallId, Decision, Readiness, Refusal, Status,
    claims::{self, Claim, Table},
};
use crate::{Error, ErrorCode, limits::MAX_CALLS};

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
    /// A fallback withdrew the call: it gets no result.
    Withdraw(CallId),
    /// Every call is answered.
    Done(BatchId),
    /// Nothing more can run until the deferred calls are decided. The batch is over.
    Pause(BatchId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stage {
    /// Behind the stop reason or a call of its own batch.
    Ordered,
    Asking,
    Deferred,
    /// Waiting for a slot or another batch.
    Admitting,
    Running,
    /// Answered, but the tool has not ended and may still write.
    Lingering,
    Ended,
}

struct Entry {
    call: Call,
    claims: Vec<Claim>,
    stage: Stage,
    /// Calls of this batch to reconsider when this one is answered.
    followers: Vec<u32>,
    /// Calls to admit again when this one has really ended.
    blocked: Vec<CallId>,
    /// Its place in line among all batches, once its claims are in the shared table.
    ticket: Option<u64>,
    /// Since when it has waited for another batch, and for which tool.
    wait: Option<(f64, Arc<str>)>,
    deadline: Option<u64>,
    /// The enclosing call of the same tool, whose slot this one uses.
    lender: Option<u64>,
    /// The failure to name when this call makes others skip.
    cause: Option<(Arc<str>, Status)>,
}

/// Decides what runs when, for all the batches of one toolbox.
#[derive(Default)]
pub struct Scheduler {
    batches: FxHashMap<BatchId, Batch>,
    last_batch: BatchId,
    last_ticket: u64,
    /// Declared resources of calls that run or are about to.
    shared: Table,
    /// Everything that lingering calls may touch.
    lingering: Table,
    pools: FxHashMap<(Arc<str>, Option<u64>), Pool>,
    /// Microseconds and call numbers.
    deadlines: BTreeSet<(u64, u64)>,
    /// Batches in which something may be able to move.
    stirred: VecDeque<BatchId>,
    actions: VecDeque<Action>,
    now: f64,
    ticked: f64,
}

impl Scheduler {
    /// Starts a batch. Add its calls in Claude's order, then seal it.
    pub fn open(&mut self, options: BatchOptions) -> BatchId {
        self.last_batch = self.last_batch.wrapping_add(1);
        let parents = options.parent.into_iter().chain(
            options
                .parent
                .and_then(|parent| self.batches.get(&parent.batch))
                .into_iter()
                .flat_map(|batch| batch.ancestors.clone()),
        );
        let batch = Batch::new(options, parents.collect());
        self.batches.insert(self.last_batch, batch);
        self.last_batch
    }

    /// A call has arrived.
    pub fn add(&mut self, id: BatchId, call: Call) -> Result<(), Error> {
        let Some(batch) = self.batches.get(&id).filter(|batch| !batch.is_sealed) else { return Ok(()) };
        if batch.entries.len() >= MAX_CALLS {
            return Err(Error::new(ErrorCode::Limit, format!("The batch has more than {MAX_CALLS} calls.")));
        }
        let claims = claims::claims(&call.access);
        let is_same_tool =
            |ancestor: &&CallId| self.find(**ancestor).is_some_and(|entry| entry.call.name == call.name);
        let lender = batch.ancestors.iter().find(is_same_tool).map(|ancestor| ancestor.number());
        self.batch(id).push(Entry {
            lender,
            call,
            claims,
            stage: Stage::Ordered,
            followers: Vec::new(),
            blocked: Vec::new(),
            ticket: None,
            wait: None,
            deadline: None,
            cause: None,
        });
        self.stir(id);
        Ok(())
    }

    /// A `fallback` block has arrived: the calls so far get no result.
    pub fn withdraw(&mut self, batch: BatchId) {
        let calls = self.calls_of(batch);
        calls.clone().for_each(|call| self.end(call, Status::Cancelled, None));
        self.actions.retain(|action| !matches!(action, Action::Answer(call, ..) if call.batch == batch));
        self.actions.extend(calls.map(Action::Withdraw));
        if let Some(batch) = self.batches.get_mut(&batch) {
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
            self.stir(id);
        }
    }

    /// The decision on a call has come.
    pub fn decide(&mut self, call: CallId, decision: Decision) {
        if self.stage(call) == Some(Stage::Asking) {
            self.batch(call.batch).busy -= 1;
            match decision {
                Decision::Approve => self.batch(call.batch).admit(call.index),
                Decision::Defer => self.entry(call).stage = Stage::Deferred,
                Decision::Deny(reason) => {
                    self.entry(call).stage = Stage::Deferred;
                    self.refuse(call, Refusal::Denied(reason));
                }
            }
            self.stir(call.batch);
        }
    }

    /// A tool has ended.
    pub fn settle(&mut self, call: CallId, succeeded: bool) {
        match self.stage(call) {
            Some(Stage::Running) => {
                let status = if succeeded { Status::Ok } else { Status::Error };
                self.release(call);
                self.answer(call, status, None);
            }
            Some(Stage::Lingering) => {
                self.release(call);
                self.stir(call.batch);
            }
            _ => {}
        }
    }

    /// Answers every open call of the batch, and any that still arrive. The batch must still be sealed.
    pub fn cancel(&mut self, id: BatchId) {
        for call in self.calls_of(id) {
            match self.stage(call) {
                Some(Stage::Running) => self.refuse(call, Refusal::Interrupted),
                _ if self.entry(call).has_prior_status() => {}
                _ => self.refuse(call, Refusal::NeverStarted),
            }
        }
        if let Some(batch) = self.batches.get_mut(&id) {
            batch.halt = Some(Refusal::NeverStarted);
            self.stir(id);
        }
    }

    /// The next action, with the time in milliseconds on any steady clock. Poll until `None` after each event.
    pub fn poll(&mut self, now: f64) -> Option<Action> {
        self.now = now;
        loop {
            if let Some(action) = self.actions.pop_front() {
                return Some(action);
            }
            if let Some(batch) = self.stirred.pop_front() {
                self.advance(batch);
            } else if !self.wake_for_pools() {
                let &(_, call) =
                    self.deadlines.first().filter(|(due, _)| *due as f64 / 1000.0 <= self.ticked)?;
                self.expire(CallId::numbered(call));
            }
        }
    }

    /// The driver's timer has fired. Only this makes deadlines pass, so a tool that ended while the
    /// thread was busy with another is heard first.
    pub fn tick(&mut self, now: f64) {
        self.ticked = now;
    }

    /// When to tick next.
    pub fn deadline(&self) -> Option<f64> {
        self.deadlines.first().map(|&(due, _)| due as f64 / 1000.0)
    }

    /// Whether no batch is open and no tool lingers.
    pub fn is_idle(&self) -> bool {
        self.batches.is_empty()
    }

    /// Makes one step in a batch, so that the driver's reaction to it comes before the next.
    fn advance(&mut self, id: BatchId) {
        let Some(batch) = self.batches.get_mut(&id) else { return };
        batch.is_stirred = false;
        if let Some(index) = batch.unsettled.pop_front() {
            self.consider(CallId { batch: id, index });
        } else if let Some(index) = batch.next_to_admit() {
            self.admit(CallId { batch: id, index });
        } else {
            return self.conclude(id);
        }
        self.stir(id);
    }

    fn conclude(&mut self, id: BatchId) {
        let batch = self.batch(id);
        if !batch.is_over && batch.is_sealed && batch.busy == 0 {
            batch.is_over = true;
            let action = if batch.open == 0 { Action::Done(id) } else { Action::Pause(id) };
            self.actions.push_back(action);
        }
        if self.batch(id).is_over && self.batch(id).lingering == 0 {
            self.forget(id);
        }
    }

    fn expire(&mut self, call: CallId) {
        self.set_deadline(call, None);
        match self.stage(call) {
            Some(Stage::Running) => {
                let limit = self.entry(call).call.timeout_ms.unwrap_or_default();
                self.refuse(call, Refusal::TimedOut(limit));
            }
            _ => self.end_wait(call),
        }
    }

    fn refuse(&mut self, call: CallId, refusal: Refusal) {
        self.end(call, refusal.status(), Some(refusal));
    }

    /// Answers a call whose tool has not ended of its own accord.
    fn end(&mut self, call: CallId, status: Status, refusal: Option<Refusal>) {
        let entry = self.entry(call);
        if !entry.is_open() {
            return;
        }
        let (is_running, may_write) = (entry.stage == Stage::Running, entry.call.access.may_write());
        if is_running {
            self.actions.push_back(Action::Abort(call));
        }
        if is_running && may_write {
            self.linger(call)
        } else {
            self.release(call)
        }
        self.answer(call, status, refusal);
    }

    fn answer(&mut self, call: CallId, status: Status, refusal: Option<Refusal>) {
        self.batch(call.batch).record(call.index, status);
        self.actions.push_back(Action::Answer(call, status, refusal));
        self.stir(call.batch);
    }

    fn set_deadline(&mut self, call: CallId, at: Option<f64>) {
        let due = at.filter(|at| at.is_finite()).map(|at| (at * 1000.0).ceil() as u64);
        if let Some(old) = std::mem::replace(&mut self.entry(call).deadline, due) {
            self.deadlines.remove(&(old, call.number()));
        }
        self.deadlines.extend(due.map(|due| (due, call.number())));
    }

    fn stir(&mut self, id: BatchId) {
        if self.batches.get_mut(&id).is_some_and(|batch| !std::mem::replace(&mut batch.is_stirred, true)) {
            self.stirred.push_back(id);
        }
    }

    fn calls_of(&self, batch: BatchId) -> impl Iterator<Item = CallId> + Clone + use<> {
        let standing = self
            .batches
            .get(&batch)
            .filter(|batch| !batch.is_over)
            .map_or(0..0, |batch| batch.withdrawn..batch.entries.len());
        standing.map(move |index| CallId { batch, index: index as u32 })
    }

    fn find(&self, call: CallId) -> Option<&Entry> {
        self.batches.get(&call.batch)?.entries.get(call.index as usize)
    }

    fn stage(&self, call: CallId) -> Option<Stage> {
        self.find(call).map(|entry| entry.stage)
    }

    fn batch(&mut self, id: BatchId) -> &mut Batch {
        self.batches.get_mut(&id).expect("events for unknown batches are dropped on entry")
    }

    fn entry(&mut self, call: CallId) -> &mut Entry {
        &mut self.batch(call.batch).entries[call.index as usize]
    }
}

impl Entry {
    fn is_open(&self) -> bool {
        !matches!(self.stage, Stage::Lingering | Stage::Ended)
    }

    fn shared_claims(&self) -> &[Claim] {
        claims::between_batches(&self.call.access, &self.claims)
    }

    fn has_prior_status(&self) -> bool {
        matches!(self.call.readiness, Readiness::Finished(_))
    }
}
