//! Runs the batches of every toolbox in a process.

use std::{collections::VecDeque, sync::Arc};

use rustc_hash::FxHashMap;

use super::{
    conclusion::{Conclusion, HeldTexts},
    paused::Paused,
    progress::{Arrival, Progress, Surroundings},
    protocol::{Action, Event, Output, RunOptions},
    toolbox::Toolbox,
    usage::Tally,
};
use crate::{
    Error, ErrorCode,
    dialect::reply::Binary,
    json::quote,
    schedule::{
        call::{BatchId, BatchOptions, CallId, Status},
        claims::scope_named,
        path::Files,
        refusal::Refusal,
        scheduler::{self, Scheduler},
        time::Instant,
    },
};

/// A state machine without I/O or a clock. A process needs one, so that its toolboxes see each other's claims.
///
/// [`open`](Self::open) a batch, and [`handle`](Self::handle) what happens to it. After each event:
///
/// 1. [`poll`](Self::poll) that batch until it gives `None`, and perform each action in turn;
/// 2. have each batch from [`poll_woken`](Self::poll_woken) do the same, in its own task;
/// 3. set a timer for [`poll_timeout`](Self::poll_timeout), which calls [`handle_timeout`](Self::handle_timeout) and goes on at step 2.
pub struct Engine {
    pub(super) scheduler: Scheduler,
    pub(super) batches: FxHashMap<BatchId, Progress>,
    pub(super) files: Box<dyn Files + Send>,
    /// For each batch that takes one decision at a time: the call being decided, and those behind it.
    pub(super) approval_lines: FxHashMap<BatchId, VecDeque<CallId>>,
    woken: VecDeque<BatchId>,
    binary: Binary,
}

impl Engine {
    /// An engine whose messages are plain JSON.
    pub fn new(files: impl Files + Send + 'static) -> Self {
        Self {
            scheduler: Scheduler::default(),
            batches: FxHashMap::default(),
            files: Box::new(files),
            approval_lines: FxHashMap::default(),
            woken: VecDeque::new(),
            binary: Binary::Base64,
        }
    }

    /// An engine whose messages have binary data as `{"$bytes": base64}`, for the host to convert.
    pub fn for_host(files: impl Files + Send + 'static) -> Self {
        Self { binary: Binary::Marked, ..Self::new(files) }
    }

    /// Starts a batch. A loop supplies its `surroundings`.
    pub fn open(
        &mut self,
        toolbox: &Arc<Toolbox>,
        options: RunOptions,
        mut surroundings: Surroundings,
    ) -> Result<BatchId, Error> {
        let batch_options = batch_options(&options, &surroundings)?;
        let id = self.scheduler.open(batch_options);
        surroundings.tally = surroundings.tally.or_else(|| self.tally_around(options.parent));
        let outer_line = options.parent.and_then(|parent| self.batches.get(&parent.batch)?.approval_line);
        let approval_line = outer_line.or(options.serial_approval.then_some(id));
        let delegator = options.parent.and_then(|parent| self.delegator_of(parent));
        let progress = Progress::new(toolbox.clone(), options, batch_options, surroundings, self.binary);
        self.batches.insert(id, Progress { approval_line, delegator, ..progress });
        Ok(id)
    }

    fn delegator_of(&self, parent: CallId) -> Option<u32> {
        let outer = self.batches.get(&parent.batch)?;
        let delegates = outer.calls.get(parent.index as usize)?.delegates;
        delegates.then(|| outer.delegator.unwrap_or(outer.toolbox.id))
    }

    pub(super) fn tally_around(&self, parent: Option<CallId>) -> Option<Tally> {
        Some(self.batches.get(&parent?.batch)?.tally.clone())
    }

    /// Takes what has happened to a batch.
    pub fn handle(&mut self, batch: BatchId, event: Event, now: Instant) {
        let call = |place: usize| CallId { batch, index: place as u32 };
        let outcome = match event {
            Event::Returned(place, output) => return self.settle(call(place), output, true),
            Event::Threw(place, output) => return self.settle(call(place), output, false),
            Event::Decided(place, verdict) => return self.decide(call(place), verdict),
            Event::Reviewed(place, verdict, shown) => return self.review(call(place), verdict, shown),
            Event::Described(place, description) => return self.describe(call(place), &description),
            Event::CancelCall(place) => return self.cancel_call(call(place), now),
            Event::Cancel => return self.cancel(batch, now),
            Event::Reply(json) => self.take_reply(batch, json),
            Event::Call(json) => self.take_single_call(batch, json),
            Event::Bytes(bytes) => self.take_chunk(batch, &|reader| reader.push_bytes(bytes)),
            Event::Streamed(json) => self.take_chunk(batch, &|reader| reader.push_event(json)),
            Event::End => self.take_end(batch),
        };
        if let Err(failure) = outcome
            && let Some(progress) = self.batches.get_mut(&batch)
        {
            progress.failure.get_or_insert(failure);
            progress.pending_stop = Some(None);
            self.cancel(batch, now);
        }
        self.hand_over(batch);
    }

    /// The timer has fired.
    pub fn handle_timeout(&mut self, now: Instant) {
        self.scheduler.tick(now);
    }

    /// A batch's next action.
    pub fn poll(&mut self, batch: BatchId, now: Instant) -> Option<Action> {
        loop {
            let progress = self.batches.get_mut(&batch)?;
            match progress.actions.pop_front() {
                Some(Action::Start { place }) if progress.calls[place].status.is_some() => {
                    // A cancellation has overtaken this action, so no tool will report its end.
                    self.scheduler.settle(CallId { batch, index: place as u32 }, false);
                }
                Some(Action::Ask { place }) if !progress.calls[place].is_asking => {}
                Some(Action::Start { place }) if progress.calls[place].started_at.is_none() => {
                    progress.calls[place].started_at = Some(now);
                    self.scheduler.start_clock(CallId { batch, index: place as u32 }, now);
                    // The listener hears of the start before the tool can block.
                    progress.actions.push_front(Action::Start { place });
                    if let Some(report) = progress.report(place, "start", None) {
                        return Some(report);
                    }
                }
                Some(action) => return Some(action),
                None if self.route_next(now, Some(batch)) => {}
                None => return None,
            }
        }
    }

    /// The next batch that has actions because of another batch, or the timer.
    pub fn poll_woken(&mut self, now: Instant) -> Option<BatchId> {
        while self.woken.is_empty() && self.route_next(now, None) {}
        self.woken.pop_front()
    }

    /// When to call [`handle_timeout`](Self::handle_timeout).
    pub fn poll_timeout(&self) -> Option<Instant> {
        self.scheduler.deadline()
    }

    /// Whether the call at this place can change anything.
    pub fn may_write(&self, batch: BatchId, place: usize) -> bool {
        self.batches
            .get(&batch)
            .and_then(|progress| progress.calls.get(place))
            .is_some_and(|call| call.may_write)
    }

    /// Whether no batch is open and no tool is overdue.
    pub fn is_idle(&self) -> bool {
        self.batches.is_empty() && self.scheduler.is_idle()
    }

    /// Ends a batch, after [`Action::Conclude`].
    pub fn conclude(&mut self, batch: BatchId, held: HeldTexts) -> Result<Conclusion, Error> {
        let unknown = || Error::new(ErrorCode::InvalidArgument, "The batch has already concluded.");
        self.batches.remove(&batch).ok_or_else(unknown)?.conclude(held)
    }

    pub(super) fn wake(&mut self, batch: BatchId) {
        if self.woken.back() != Some(&batch) {
            self.woken.push_back(batch);
        }
    }

    /// Gives the scheduler the calls that are described, in order, and then the stop reason.
    pub(super) fn hand_over(&mut self, batch: BatchId) {
        let Some(progress) = self.batches.get_mut(&batch) else { return };
        while let Some(call) = progress.next_described() {
            if progress.options.only_plans {
                progress.planned.push(call);
            } else if let Err(failure) = self.scheduler.add(batch, call) {
                progress.failure = Some(failure);
            } else if progress.calls[progress.handed_over - 1].is_cancelled {
                self.scheduler.cancel_call(CallId { batch, index: progress.handed_over as u32 - 1 });
            }
        }
        if progress.handed_over == progress.calls.len()
            && let Some(stop_reason) = progress.pending_stop.take()
        {
            self.scheduler.seal(batch, stop_reason.as_deref());
        }
    }

    fn cancel(&mut self, batch: BatchId, now: Instant) {
        let Some(progress) = self.batches.get_mut(&batch) else { return };
        if matches!(progress.arrival, Arrival::NotYet | Arrival::Streaming(_)) {
            progress.actions.push_back(Action::StopReading);
        }
        progress.is_cancelled = true;
        progress.abandon_descriptions(&*self.files);
        self.scheduler.cancel(batch);
        self.hand_over(batch);
        self.route_all(batch, now);
    }

    fn cancel_call(&mut self, call: CallId, now: Instant) {
        let progress = self.batches.get_mut(&call.batch);
        if let Some(tracked) = progress.and_then(|progress| progress.calls.get_mut(call.index as usize)) {
            tracked.is_cancelled = true;
        }
        self.scheduler.cancel_call(call);
        self.route_all(call.batch, now);
    }

    /// Lets answers overtake the starts that have not yet reached the host.
    fn route_all(&mut self, batch: BatchId, now: Instant) {
        while self.route_next(now, Some(batch)) {}
    }

    fn settle(&mut self, call: CallId, output: Output, mut succeeded: bool) {
        let place = call.index as usize;
        if let Some(progress) = self.batches.get_mut(&call.batch)
            && let Some(tracked) = progress.calls.get_mut(place).filter(|tracked| tracked.status.is_none())
        {
            let may_be_rejected = tracked.call.toolset.is_some()
                || matches!(&output, Output::Json(json) if json.starts_with('['));
            tracked.output = output;
            if succeeded && may_be_rejected && progress.form.rejects(progress.calls[place].draft(place)) {
                progress.calls[place].is_rejected = true;
                succeeded = false;
            }
        }
        self.scheduler.settle(call, succeeded);
    }

    /// Passes one action of the scheduler on to its batch. Tells whether there was one.
    fn route_next(&mut self, now: Instant, polled: Option<BatchId>) -> bool {
        let action = self.scheduler.poll(now);
        let waits = self.scheduler.take_waits();
        let has_moved = action.is_some() || !waits.is_empty();
        for (call, reason) in waits {
            if let Some(progress) = self.batches.get_mut(&call.batch) {
                progress.actions.extend(progress.report(call.index as usize, "wait", Some(reason)));
                self.wake_unless_polled(call.batch, polled);
            }
        }
        if let Some(action) = action {
            let batch = action.batch();
            self.route(batch, action, now);
            self.wake_unless_polled(batch, polled);
        }
        has_moved
    }

    fn wake_unless_polled(&mut self, batch: BatchId, polled: Option<BatchId>) {
        if polled != Some(batch) {
            self.wake(batch);
        }
    }

    fn route(&mut self, batch: BatchId, action: scheduler::Action, now: Instant) {
        use scheduler::Action::*;
        let Some(progress) = self.batches.get_mut(&batch) else { return };
        match action {
            Start(call) => progress.actions.push_back(Action::Start { place: call.index as usize }),
            Ask(call) => self.ask(call),
            // The answer that follows tells the host.
            Abort(_) => {}
            Withdraw(call) => {
                let tracked = &mut progress.calls[call.index as usize];
                tracked.is_withdrawn = true;
                if !tracked.has_acted() && tracked.status.is_none() {
                    self.answer(call, Status::Cancelled, Some(Refusal::Interrupted), now);
                }
            }
            Answer(call, status, refusal) => self.answer(call, status, refusal, now),
            Done(_) | Pause(_) => {
                progress.is_paused = matches!(action, Pause(_));
                progress.actions.push_back(Action::Conclude);
            }
        }
    }

    fn answer(&mut self, call: CallId, status: Status, mut refusal: Option<Refusal>, now: Instant) {
        let place = call.index as usize;
        let Some(progress) = self.batches.get_mut(&call.batch) else { return };
        let tracked = &mut progress.calls[place];
        if tracked.status.is_some() {
            return;
        }
        (tracked.status, tracked.ended_at) = (Some(status), Some(now));
        if refusal == Some(Refusal::Interrupted) && tracked.started_at.is_none() {
            refusal = Some(Refusal::NeverStarted);
        }
        let is_under_way = tracked.started_at.is_some() || tracked.is_asking;
        if let Some(refusal) = refusal {
            let text = refusal.to_string();
            tracked.output = Output::Json(quote(&text));
            if is_under_way {
                progress
                    .actions
                    .push_back(Action::Abort { place, timeout: (status == Status::Timeout).then_some(text) });
            }
        }
        progress.actions.extend(progress.report(place, "settle", None));
        self.stop_asking(call);
    }
}

fn batch_options(options: &RunOptions, surroundings: &Surroundings) -> Result<BatchOptions, Error> {
    let defaults = BatchOptions::default();
    let paused = options.resume.as_deref().map(Paused::parse).transpose()?;
    let may_be_nested = options.may_be_nested && options.parent.is_none();
    // A batch that may be waiting for its own parent, or for a call that it holds up, must give up at some point.
    let may_be_stuck = may_be_nested || options.blocks_others;
    let default_wait = if may_be_stuck { defaults.max_overdue_wait_ms } else { defaults.max_wait_ms };
    Ok(BatchOptions {
        strategy: paused.as_ref().map(|paused| paused.strategy).or(options.strategy).unwrap_or_default(),
        stop_on_error: paused.map_or(options.stop_on_error, |paused| paused.stop_on_error),
        concurrency: options.concurrency.map_or(defaults.concurrency, |most| most as usize),
        max_wait_ms: options.max_wait_ms.unwrap_or(default_wait),
        max_overdue_wait_ms: options.max_wait_ms.unwrap_or(defaults.max_overdue_wait_ms),
        scope: options.scope.as_deref().map(scope_named),
        may_be_nested,
        parent: options.parent,
        is_streaming: !surroundings.may_pause,
        // Someone else's loop hands over only calls that it means to run.
        is_eager: options.eager || options.is_guest,
    })
}
