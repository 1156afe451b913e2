//! One batch on its way: the calls that have arrived, and what each has given.

use std::{collections::VecDeque, sync::Arc};

use super::{
    assemble::{Draft, Form},
    paused::{Edited, Finished, Paused},
    protocol::{Action, CallEvent, CallRecord, Output, RunOptions},
    stream::{Rebuilt, StreamReader, object::verbatim},
    toolbox::{Description, Locator, Toolbox},
    usage::Tally,
};
use crate::{
    Dialect, Error,
    dialect::reply::{Binary, ReplyCall},
    json::{Document, Key, compact, mend},
    limits::MAX_CALLS,
    schedule::{
        access::Access,
        call::{BatchId, BatchOptions, Call, Readiness, Status},
        path::Files,
        scheduler::too_many_calls,
        time::Instant,
    },
};

/// What a loop adds to a reply.
#[derive(Clone, Default)]
pub struct Surroundings {
    /// Tools that must not run.
    pub(super) withdrawn_tools: Vec<String>,
    /// The blocks of this reply from before it was resumed, each as JSON.
    pub(super) earlier: Vec<String>,
    /// The reply may pause and be run again as a whole, so none of its calls starts early.
    pub(super) may_pause: bool,
    pub(super) tally: Option<Tally>,
}

pub(super) struct Tracked {
    pub call: ReplyCall,
    pub tool: Option<usize>,
    /// As the scheduler will see it, from when it is described until it is handed over.
    pub described: Option<Call>,
    pub may_write: bool,
    pub delegates: bool,
    pub edited_input: Option<String>,
    /// What the tool's schema must make of that.
    pub kept_by_edit: Vec<String>,
    pub status: Option<Status>,
    pub output: Output,
    pub started_at: Option<Instant>,
    pub ended_at: Option<Instant>,
    pub is_asking: bool,
    pub is_deferred: bool,
    /// It was cancelled before the scheduler had it.
    pub is_cancelled: bool,
    pub is_withdrawn: bool,
    /// It returned, but with what its result cannot hold.
    pub is_rejected: bool,
    /// It ended before the batch was paused.
    pub is_prior: bool,
}

impl Tracked {
    pub fn record(&self) -> CallRecord {
        CallRecord {
            id: self.call.id.clone(),
            name: self.call.name.clone(),
            status: self.status,
            started_at: self.started_at.map(Instant::millis),
            ended_at: self.ended_at.map(Instant::millis),
            withdrawn: self.is_withdrawn,
        }
    }

    pub fn input(&self) -> &str {
        self.edited_input.as_deref().unwrap_or(&self.call.input)
    }

    /// The call for the scheduler, if it is described. Whoever edited its input has approved it.
    pub fn take_described(&mut self) -> Option<Call> {
        let mut call = self.described.take()?;
        if self.edited_input.is_some() && call.readiness == Readiness::NeedsApproval {
            call.readiness = Readiness::Runnable;
        }
        Some(call)
    }

    /// Whether its tool has started, and may have changed something.
    pub fn has_acted(&self) -> bool {
        self.may_write && self.started_at.is_some()
    }

    /// Its output, with a note if it ran with another input than Claude's.
    pub fn annotated(&self, place: usize) -> Draft<'_> {
        let mut draft = self.draft(place);
        if let Some(input) = &self.edited_input {
            let input = compact(&mend(input));
            draft.add_note(&format!("[This call's input was edited when it was approved, to: {input}]"));
        }
        draft
    }

    pub fn draft(&self, place: usize) -> Draft<'_> {
        let is_error = !self.is_rejected && self.status.is_some_and(|status| status != Status::Ok);
        match &self.output {
            Output::Nothing => Draft::new(&self.call, None, is_error),
            Output::Json(json) => Draft::new(&self.call, Some(json), is_error),
            Output::Held => Draft::held(&self.call, place),
        }
    }
}

/// Where a batch's calls come from.
#[derive(Default)]
pub(super) enum Arrival {
    #[default]
    NotYet,
    Whole(String),
    Streaming(Box<StreamReader>),
    Streamed(Rebuilt),
    Singly,
}

pub(super) struct Progress {
    pub toolbox: Arc<Toolbox>,
    pub options: RunOptions,
    pub batch_options: BatchOptions,
    pub surroundings: Surroundings,
    pub form: Form,
    pub locator: Locator,
    pub arrival: Arrival,
    pub calls: Vec<Tracked>,
    /// How many calls the scheduler has been given. It takes them in order, however their descriptions come.
    pub handed_over: usize,
    /// The stop reason, from when the reply ends until the last call is handed over.
    pub pending_stop: Option<Option<String>>,
    pub planned: Vec<Call>,
    pub actions: VecDeque<Action>,
    /// The outermost batch that asks for one decision at a time, if there is one.
    pub approval_line: Option<BatchId>,
    /// For a batch of a sub-agent: the toolbox of the outermost call that delegates.
    pub delegator: Option<u32>,
    pub tally: Tally,
    /// What a paused batch had yet to tell Claude.
    pub carried_notes: Vec<String>,
    pub is_cancelled: bool,
    pub is_paused: bool,
    /// Why the batch cannot run at all.
    pub failure: Option<Error>,
}

impl Progress {
    pub fn new(
        toolbox: Arc<Toolbox>,
        options: RunOptions,
        batch_options: BatchOptions,
        surroundings: Surroundings,
        binary: Binary,
    ) -> Self {
        let max_output_bytes = options.max_output_bytes.map(|most| most as usize);
        Self {
            form: Form {
                dialect: Dialect::Anthropic,
                allows_only_results: options.is_guest,
                max_output_bytes,
                binary,
            },
            locator: Locator::new(options.cwd.as_deref().unwrap_or_default(), options.folder.as_deref()),
            tally: Tally::inside(surroundings.tally.clone()),
            toolbox,
            options,
            batch_options,
            surroundings,
            arrival: Arrival::NotYet,
            calls: Vec::new(),
            handed_over: 0,
            pending_stop: None,
            planned: Vec::new(),
            actions: VecDeque::new(),
            approval_line: None,
            delegator: None,
            carried_notes: Vec::new(),
            is_cancelled: false,
            is_paused: false,
            failure: None,
        }
    }

    pub fn add(&mut self, call: ReplyCall, files: &dyn Files) -> Result<(), Error> {
        if self.calls.len() >= MAX_CALLS {
            return Err(too_many_calls());
        }
        let is_withdrawn =
            self.surroundings.withdrawn_tools.contains(call.toolset.as_ref().unwrap_or(&call.name));
        self.calls.push(Tracked {
            tool: self.toolbox.find(&call).filter(|_| !is_withdrawn),
            call,
            described: None,
            may_write: false,
            delegates: false,
            edited_input: None,
            kept_by_edit: Vec::new(),
            status: None,
            output: Output::Nothing,
            started_at: None,
            ended_at: None,
            is_asking: false,
            is_deferred: false,
            is_cancelled: false,
            is_withdrawn: false,
            is_rejected: false,
            is_prior: false,
        });
        self.ask_for_description(self.calls.len() - 1, files);
        Ok(())
    }

    /// Has the host describe a call, unless its fault is plain already.
    pub fn ask_for_description(&mut self, place: usize, files: &dyn Files) {
        let tracked = &self.calls[place];
        let fault = self.toolbox.fault(tracked.tool, &tracked.call, tracked.input());
        let Some(tool) = tracked.tool.filter(|_| fault.is_none() && !self.is_cancelled) else {
            self.describe(place, None, files);
            if let (Some(call), Some(fault)) = (&mut self.calls[place].described, fault) {
                call.readiness = fault;
            }
            return;
        };
        self.actions.push_back(Action::Describe {
            place,
            id: tracked.call.id.clone(),
            name: tracked.call.name.clone(),
            input: verbatim(tracked.input()),
            handler: self.toolbox.handler(tool, &self.locator),
        });
    }

    pub fn describe(&mut self, place: usize, description: Option<&Description>, files: &dyn Files) {
        let tracked = &mut self.calls[place];
        let call = self.toolbox.schedule(
            tracked.tool,
            &tracked.call.name,
            tracked.input(),
            description,
            &mut self.locator,
            files,
        );
        tracked.may_write = call.access.may_write();
        tracked.delegates = call.access == Access::Delegates;
        tracked.described = Some(Call { delegator: self.delegator, ..call });
    }

    /// Stops waiting for the descriptions of calls that will not run.
    pub fn abandon_descriptions(&mut self, files: &dyn Files) {
        self.actions.retain(|action| !matches!(action, Action::Describe { .. }));
        for place in self.handed_over..self.calls.len() {
            if self.calls[place].described.is_none() {
                self.describe(place, None, files);
            }
        }
    }

    /// The next call for the scheduler, if it is described.
    pub fn next_described(&mut self) -> Option<Call> {
        let tracked = self.calls.get_mut(self.handed_over)?;
        let mut call = tracked.take_described()?;
        self.handed_over += 1;
        if let Some(status) = tracked.status.filter(|_| tracked.is_prior) {
            call.readiness = Readiness::Finished(status);
        }
        Some(call)
    }

    /// Takes over what a paused batch had finished.
    pub fn resume(&mut self, paused: Paused, files: &dyn Files) {
        let at = |millis: Option<u64>| millis.map(|millis| Instant::from(millis as f64));
        self.carried_notes = paused.notes;
        for Finished { index, status, output, started_at, ended_at, edited_input } in paused.finished {
            let tracked = &mut self.calls[index];
            (tracked.status, tracked.is_prior, tracked.edited_input) = (Some(status), true, edited_input);
            (tracked.started_at, tracked.ended_at) = (at(started_at), at(ended_at));
            tracked.output = output.map_or(Output::Nothing, Output::Json);
        }
        for Edited { index, input } in paused.edited {
            self.actions
                .retain(|action| !matches!(action, Action::Describe { place, .. } if *place == index));
            (self.calls[index].edited_input, self.calls[index].described) = (Some(input), None);
            self.ask_for_description(index, files);
        }
    }

    pub fn report(&self, place: usize, step: &'static str, reason: Option<String>) -> Option<Action> {
        if !self.options.reports_calls {
            return None;
        }
        let result = if step == "settle" { self.result_alone(place) } else { None };
        let tracked = &self.calls[place];
        let input = tracked.started_at.is_none().then(|| verbatim(tracked.input()));
        let event = CallEvent { step, record: tracked.record(), input, reason, result: result.map(verbatim) };
        Some(Action::Report { place, event })
    }

    /// A call's result, as if its batch had no other.
    fn result_alone(&self, place: usize) -> Option<String> {
        let message = self.form.write(vec![self.calls[place].annotated(place)]).into_iter().next()?;
        if !self.form.dialect.answers_with_one_message() {
            return Some(message);
        }
        let document = Document::parse(message).ok()?;
        Some(document.root().list(Key::Content).next()?.json().into_owned())
    }
}
