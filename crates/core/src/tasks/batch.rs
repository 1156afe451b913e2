//! One running batch, as a future: tells the engine what happens, and does what it says.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    pin::Pin,
    sync::Arc,
    task::{Context, Poll},
    time::Duration,
};

use futures_timer::Delay;
use futures_util::{
    FutureExt, StreamExt,
    future::{AbortHandle, Abortable, BoxFuture, poll_fn},
    stream::{BoxStream, FuturesUnordered},
};
use rustc_hash::FxHashMap;
use serde_json::Value;

use super::{
    options::{Approval, Approver, PendingCall, RunOptions},
    process::{enclosing_call, inside, now, wake_others, with_process},
    tool::{Tool, ToolError, Work},
};
use crate::{
    Error,
    batch::{BatchId, CallId, Instant},
    machine::{self, Action, Conclusion, Event, Output, Surroundings},
};

enum Finished {
    Tool(usize, Result<Value, ToolError>),
    Decision(usize, Approval),
}

pub(super) struct Running<'t> {
    id: BatchId,
    tools: &'t [Tool],
    approve: Option<Arc<Approver>>,
    chunks: Option<BoxStream<'t, Vec<u8>>>,
    calls: FxHashMap<usize, (PendingCall, Option<Work>)>,
    tasks: FuturesUnordered<BoxFuture<'static, Finished>>,
    /// For each tool that runs, and each decision that is awaited.
    aborts: FxHashMap<usize, AbortHandle>,
    timer: Option<(Instant, Delay)>,
    conclusion: Option<Result<Conclusion, Error>>,
    is_over: bool,
}

impl<'t> Running<'t> {
    pub fn open(
        toolbox: &Arc<machine::Toolbox>,
        tools: &'t [Tool],
        options: &RunOptions,
        surroundings: Surroundings,
    ) -> Result<Self, Error> {
        let cwd = std::env::current_dir().ok().map(|folder| folder.to_string_lossy().into());
        let settings = machine::RunOptions { cwd, parent: enclosing_call(), ..options.settings.clone() };
        Ok(Self {
            id: with_process(|process| process.engine.open(toolbox, settings, surroundings))?,
            tools,
            approve: options.approve.clone(),
            chunks: None,
            calls: FxHashMap::default(),
            tasks: FuturesUnordered::new(),
            aborts: FxHashMap::default(),
            timer: None,
            conclusion: None,
            is_over: false,
        })
    }

    pub fn with_reply(self, reply: &Value) -> Self {
        self.tell(Event::Reply(&reply.to_string()));
        self
    }

    pub fn with_stream(mut self, chunks: BoxStream<'t, Vec<u8>>) -> Self {
        self.chunks = Some(chunks);
        self
    }

    fn tell(&self, event: Event) {
        with_process(|process| process.engine.handle(self.id, event, now()));
    }

    /// Does all that the engine asks.
    pub fn drain(&mut self) -> Option<Result<Conclusion, Error>> {
        while let Some(action) = with_process(|process| process.engine.poll(self.id, now())) {
            self.perform(action);
        }
        wake_others();
        self.conclusion.take()
    }

    fn perform(&mut self, action: Action) {
        match action {
            Action::Describe { place, id, name, input, handler } => {
                let tool = &self.tools[handler.tool];
                let input: Value = serde_json::from_str(input.get()).unwrap_or_default();
                let work = (tool.prepare)(&name, input.clone());
                self.tell(Event::Described(place, tool.describe(&input, work.as_ref().err().cloned())));
                self.calls.insert(place, (PendingCall { id, name, input }, work.ok()));
            }
            Action::Ask { place } => {
                let asked = self
                    .approve
                    .as_ref()
                    .zip(self.calls.get(&place))
                    .map(|(approve, (call, _))| approve(call.clone()));
                let decision =
                    self.abortable(place, asked.unwrap_or_else(|| async { Approval::Defer }.boxed()));
                self.tasks.push(
                    decision
                        .map(move |decision| Finished::Decision(place, decision.unwrap_or(Approval::Defer)))
                        .boxed(),
                );
            }
            Action::Start { place } => self.start(place),
            Action::Abort { place, .. } => self.aborts.get(&place).into_iter().for_each(AbortHandle::abort),
            Action::StopReading => self.end_stream(),
            Action::Conclude => {
                self.is_over = true;
                self.conclusion =
                    Some(with_process(|process| process.engine.conclude(self.id, &|_| String::new())));
            }
            Action::Report { .. } | Action::Text { .. } | Action::Streamed { .. } => {}
        }
    }

    fn abortable<F: Future>(&mut self, place: usize, future: F) -> Abortable<F> {
        let (handle, registration) = AbortHandle::new_pair();
        self.aborts.insert(place, handle);
        Abortable::new(future, registration)
    }

    fn start(&mut self, place: usize) {
        let Some(mut work) = self.calls.remove(&place).and_then(|(_, work)| work) else { return };
        let call = CallId { batch: self.id, index: place as u32 };
        let work = poll_fn(move |context| {
            let polled = inside(call, || catch_unwind(AssertUnwindSafe(|| work.poll_unpin(context))));
            polled.unwrap_or_else(|_| Poll::Ready(Err("The tool panicked.".into())))
        });
        let work = self.abortable(place, work);
        self.tasks.push(
            work.map(move |result| {
                Finished::Tool(place, result.unwrap_or_else(|aborted| Err(aborted.into())))
            })
            .boxed(),
        );
    }

    fn end_stream(&mut self) {
        self.chunks = None;
        self.tell(Event::End);
    }

    /// Passes on one thing that has happened. Tells whether there was one.
    fn poll_event(&mut self, context: &mut Context) -> bool {
        if let Poll::Ready(Some(finished)) = self.tasks.poll_next_unpin(context) {
            let (Finished::Tool(place, _) | Finished::Decision(place, _)) = finished;
            self.aborts.remove(&place);
            self.tell(match finished {
                Finished::Tool(_, Ok(Value::Null)) => Event::Returned(place, Output::Nothing),
                Finished::Tool(_, Ok(output)) => Event::Returned(place, Output::Json(output.to_string())),
                Finished::Tool(_, Err(error)) => Event::Threw(place, Output::Json(error.0.to_string())),
                Finished::Decision(_, approval) => Event::Decided(place, approval.into()),
            });
            return true;
        }
        match self.chunks.as_mut().map(|chunks| chunks.poll_next_unpin(context)) {
            Some(Poll::Ready(Some(bytes))) => self.tell(Event::Bytes(&bytes)),
            Some(Poll::Ready(None)) => self.end_stream(),
            _ => return self.poll_timer(context),
        }
        true
    }

    fn poll_timer(&mut self, context: &mut Context) -> bool {
        let Some(due) = with_process(|process| process.engine.poll_timeout()) else { return false };
        if self.timer.as_ref().is_none_or(|(set_for, _)| *set_for != due) {
            let seconds = (due.millis() - now().millis()).clamp(0.0, 86_400_000.0) / 1000.0;
            self.timer = Some((due, Delay::new(Duration::from_secs_f64(seconds))));
        }
        let has_fired = self.timer.take_if(|(_, delay)| delay.poll_unpin(context).is_ready()).is_some();
        if has_fired {
            with_process(|process| process.engine.handle_timeout(now()));
        }
        has_fired
    }
}

impl Future for Running<'_> {
    type Output = Result<Conclusion, Error>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<Self::Output> {
        with_process(|process| process.wakers.insert(self.id, context.waker().clone()));
        loop {
            if let Some(conclusion) = self.drain() {
                return Poll::Ready(conclusion);
            }
            if !self.poll_event(context) {
                return Poll::Pending;
            }
        }
    }
}

/// Dropping the future cancels the batch, and frees what its calls hold.
impl Drop for Running<'_> {
    fn drop(&mut self) {
        self.tasks.clear();
        if !self.is_over {
            self.tell(Event::Cancel);
            self.drain();
        }
        for place in std::mem::take(&mut self.aborts).into_keys() {
            self.tell(Event::Threw(place, Output::Nothing));
        }
        with_process(|process| process.wakers.remove(&self.id));
        wake_others();
    }
}
