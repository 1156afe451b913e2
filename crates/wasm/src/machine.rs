//! The scheduler. What happens for every call crosses as plain numbers.

use strum::VariantNames;
use toolbatch::{
    Toolset,
    batch::{
        self, Access, Action, BatchOptions, Call, CallId, Decision, Declaration, Readiness, Scheduler,
        Status, Strategy,
    },
};
use wasm_bindgen::prelude::*;

use crate::{Thrown, invalid, read, throw, write};

/// The low four bits of a polled action. An answer is `Answer` plus the index of its status.
#[wasm_bindgen]
pub enum Act {
    Start,
    Ask,
    Abort,
    Withdraw,
    Done,
    Pause,
    Answer,
}

#[wasm_bindgen]
#[derive(Clone, Copy)]
pub enum State {
    Runnable,
    NeedsApproval,
    UnknownTool,
    Invalid,
    NotJson,
    Finished,
}

#[wasm_bindgen]
pub enum Verdict {
    Approve,
    Deny,
    Defer,
}

/// One toolbox's scheduler and tools.
#[wasm_bindgen]
#[derive(Default)]
pub struct Machine {
    scheduler: Scheduler,
    tools: Vec<Call>,
    /// The call being described. Most need no more than `choose`.
    next: Option<Call>,
    planned: Vec<Call>,
    refusal: Option<String>,
    batch: u32,
}

fn strategy(name: Option<String>) -> Thrown<Strategy> {
    name.map_or(Ok(Strategy::default()), |name| {
        name.parse().map_err(|_| invalid("`strategy` must be auto, parallel or sequential.".into()))
    })
}

#[wasm_bindgen]
impl Machine {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    /// Registers a tool with the part of its declaration that no input changes, and gives its number.
    pub fn register(
        &mut self,
        name: &str,
        kind: &str,
        declaration: &str,
        timeout_ms: Option<f64>,
        concurrency: Option<usize>,
    ) -> Thrown<usize> {
        let declared = Access::declared(&read(declaration, "declaration")?, "", &batch::NoFiles);
        let access = Access::of_computer_tool(name, kind).unwrap_or(declared);
        self.tools.push(Call { timeout_ms, tool_concurrency: concurrency, ..Call::new(name, access) });
        Ok(self.tools.len() - 1)
    }

    pub fn choose(&mut self, tool: usize) {
        self.next = self.tools.get(tool).cloned();
    }

    /// Describes a call that no registered tool takes: a toolset's action, or an unknown tool's call.
    pub fn choose_other(&mut self, name: &str, toolset: Option<String>, timeout_ms: Option<f64>) {
        self.next = Some(Call {
            timeout_ms,
            ..Call::new(name, toolset.map_or(Access::reading([]), Access::Toolset))
        });
    }

    pub fn declare(&mut self, declaration: &str, cwd: &str) -> Thrown<()> {
        if let Some(call) = self.next.as_mut().filter(|call| !matches!(call.access, Access::Toolset(_))) {
            call.access =
                Access::declared(&read::<Declaration>(declaration, "declaration")?, cwd, &batch::NoFiles);
        }
        Ok(())
    }

    /// `detail` is the reason, the raw input or the status, where the state has one.
    pub fn qualify(&mut self, state: State, detail: String) {
        if let Some(call) = &mut self.next {
            call.readiness = match state {
                State::Runnable => Readiness::Runnable,
                State::NeedsApproval => Readiness::NeedsApproval,
                State::UnknownTool => Readiness::UnknownTool,
                State::Invalid => Readiness::Invalid(detail),
                State::NotJson => Readiness::NotJson(detail),
                State::Finished => Readiness::Finished(detail.parse().unwrap_or(Status::Error)),
            };
        }
    }

    /// Adds the described call to a batch.
    pub fn add(&mut self, batch: u32) -> Thrown<()> {
        self.next.take().map_or(Ok(()), |call| self.scheduler.add(batch, call).map_err(throw))
    }

    /// Adds the described call to the next plan.
    pub fn add_to_plan(&mut self) {
        self.planned.extend(self.next.take());
    }

    pub fn plan(&mut self, strategy_name: Option<String>) -> Thrown<String> {
        let calls = std::mem::take(&mut self.planned);
        Ok(write(&batch::plan(&calls, strategy(strategy_name)?)))
    }

    #[expect(
        clippy::too_many_arguments,
        reason = "numbers cross the boundary for free, and an object would not"
    )]
    pub fn open(
        &mut self,
        strategy_name: Option<String>,
        stop_on_error: Option<bool>,
        concurrency: Option<f64>,
        max_wait_ms: Option<f64>,
        is_streaming: bool,
        parent_batch: Option<u32>,
        parent_index: u32,
    ) -> Thrown<u32> {
        let defaults = BatchOptions::default();
        Ok(self.scheduler.open(BatchOptions {
            strategy: strategy(strategy_name)?,
            stop_on_error,
            concurrency: concurrency.map_or(defaults.concurrency, |most| most as usize),
            max_wait_ms: max_wait_ms.unwrap_or(defaults.max_wait_ms),
            parent: parent_batch.map(|batch| CallId { batch, index: parent_index }),
            is_streaming,
        }))
    }

    pub fn withdraw(&mut self, batch: u32) {
        self.scheduler.withdraw(batch);
    }

    pub fn end_stream(&mut self, batch: u32) {
        self.scheduler.end_stream(batch);
    }

    pub fn seal(&mut self, batch: u32, stop_reason: Option<String>) {
        self.scheduler.seal(batch, stop_reason.as_deref());
    }

    pub fn decide(&mut self, batch: u32, index: u32, verdict: Verdict, reason: String) {
        let decision = match verdict {
            Verdict::Approve => Decision::Approve,
            Verdict::Deny => Decision::Deny(reason),
            Verdict::Defer => Decision::Defer,
        };
        self.scheduler.decide(CallId { batch, index }, decision);
    }

    pub fn settle(&mut self, batch: u32, index: u32, succeeded: bool) {
        self.scheduler.settle(CallId { batch, index }, succeeded);
    }

    pub fn tick(&mut self, now: f64) {
        self.scheduler.tick(now);
    }

    pub fn cancel(&mut self, batch: u32) {
        self.scheduler.cancel(batch);
    }

    /// The call's index times 32, plus 16 if there is a refusal to take, plus an `Act`. Without an action, -1.
    pub fn poll(&mut self, now: f64) -> i32 {
        let whole = |batch| CallId { batch, index: 0 };
        let (call, code) = match self.scheduler.poll(now) {
            None => return -1,
            Some(Action::Start(call)) => (call, Act::Start as u32),
            Some(Action::Ask(call)) => (call, Act::Ask as u32),
            Some(Action::Abort(call)) => (call, Act::Abort as u32),
            Some(Action::Withdraw(call)) => (call, Act::Withdraw as u32),
            Some(Action::Done(batch)) => (whole(batch), Act::Done as u32),
            Some(Action::Pause(batch)) => (whole(batch), Act::Pause as u32),
            Some(Action::Answer(call, status, refusal)) => {
                self.refusal = refusal.map(|refusal| refusal.to_string());
                (call, Act::Answer as u32 + status as u32 + 16 * u32::from(self.refusal.is_some()))
            }
        };
        self.batch = call.batch;
        (call.index * 32 + code) as i32
    }

    /// The batch of the action last polled.
    pub fn polled_batch(&self) -> u32 {
        self.batch
    }

    pub fn take_refusal(&mut self) -> Option<String> {
        self.refusal.take()
    }

    /// Infinity when there is none.
    pub fn deadline(&self) -> f64 {
        self.scheduler.deadline().unwrap_or(f64::INFINITY)
    }
}

#[wasm_bindgen]
pub fn never_started() -> String {
    batch::Refusal::NeverStarted.to_string()
}

#[wasm_bindgen]
pub fn statuses() -> String {
    write(&Status::VARIANTS)
}

#[wasm_bindgen]
pub fn toolset_type(name: &str) -> Option<String> {
    Toolset::named(name).map(|toolset| toolset.definition_type().into())
}
