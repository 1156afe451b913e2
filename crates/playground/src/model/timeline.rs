//! One turn's calls, run by core's scheduler in virtual time.

use std::sync::Arc;

use toolbatch::{
    batch::{self, BatchOptions, Behaviour, Decision, Rehearsal, Status, Strategy, Timing},
    machine::{Description, ToolSpec, Toolbox},
    request::Choice,
};

use super::{
    declared::{fields_of, missing_from_input},
    json::{object, quoted, raw},
    session::{Call, Ending, Session, Setup, Turn},
};

/// How long a reply pretends to take.
pub const REPLY_MS: f64 = 500.0;
pub const TIMEOUT_MS: f64 = 2500.0;
pub const DECISION_MS: u32 = 700;

#[derive(Clone, Debug, PartialEq)]
pub struct Bar {
    /// The call's place in its turn.
    pub index: usize,
    /// When its reply had arrived. Like the times in `timing`, it counts from the start of the turn.
    pub ready_at: f64,
    pub timing: Timing,
    pub reason: String,
    /// What is wrong with its tool's declaration.
    pub warning: Option<String>,
    pub is_critical: bool,
    /// A conflicting call that ran at the same time.
    pub races_with: Option<usize>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Timeline {
    /// The calls of each reply.
    pub replies: Vec<Vec<Bar>>,
    pub total_ms: f64,
}

impl Timeline {
    pub fn new(session: &Session, turn: &Turn, strategy: Strategy) -> Self {
        let (mut timeline, setup) = (Self::default(), session.setup(turn));
        for indexes in replies(session, turn) {
            let ready_at = timeline.total_ms + REPLY_MS;
            let bars = run(&setup, turn, &indexes, strategy, ready_at);
            timeline.total_ms = bars.iter().filter_map(|bar| bar.timing.ended_at).fold(ready_at, f64::max);
            timeline.replies.push(bars);
        }
        timeline
    }

    pub fn bars(&self) -> impl Iterator<Item = &Bar> {
        self.replies.iter().flatten()
    }
}

/// The script obeys `tool_choice`: it leaves out calls that are not allowed, and spreads the rest over replies.
fn replies(session: &Session, turn: &Turn) -> Vec<Vec<usize>> {
    let is_allowed = |call: &Call| match session.tool_choice {
        _ if turn.reply.is_some() => true,
        Choice::None => false,
        Choice::Tool => call.toolset.is_none() && call.name == session.tool_name,
        Choice::Auto | Choice::Any => true,
    };
    let indexes: Vec<_> = (0..turn.calls.len()).filter(|&index| is_allowed(&turn.calls[index])).collect();
    let width = if session.disable_parallel_tool_use && turn.reply.is_none() { 1 } else { usize::MAX };
    indexes.chunks(width).map(Vec::from).collect()
}

fn run(setup: &Setup, turn: &Turn, indexes: &[usize], strategy: Strategy, ready_at: f64) -> Vec<Bar> {
    let Some(toolbox) = toolbox(setup) else { return Vec::new() };
    let rehearsals: Vec<_> =
        indexes.iter().map(|&index| rehearsal(&toolbox, setup, &turn.calls[index])).collect();
    let calls: Vec<_> = rehearsals.iter().map(|rehearsal| rehearsal.call.clone()).collect();
    let options = BatchOptions {
        strategy,
        concurrency: setup.concurrency,
        stop_on_error: setup.stop_on_error.then_some(true),
        max_wait_ms: TIMEOUT_MS / 2.0,
        ..BatchOptions::default()
    };
    let timings = batch::simulate(&rehearsals, options).unwrap_or_default();

    let last = (0..timings.len()).max_by_key(|&place| {
        (timings[place].ended_at.unwrap_or(0.0) as u64, timings[place].started_at.is_some())
    });
    let critical: Vec<_> =
        std::iter::successors(last, |&place| timings[place].released_by).take(timings.len()).collect();
    let races = |one: usize, other: usize| {
        let starts_in =
            |this: &Timing, that: &Timing| this.started_at.is_some() && this.started_at < that.ended_at;
        let pair = || [calls[one].clone(), calls[other].clone()];
        one != other
            && starts_in(&timings[one], &timings[other])
            && starts_in(&timings[other], &timings[one])
            && !batch::plan(&pair(), Strategy::Auto)[1].waits_for.is_empty()
    };
    let bar = |(place, (timing, step)): (usize, (&Timing, batch::Step))| {
        let shift = |time: Option<f64>| time.map(|time| time + ready_at);
        let waited_for_slot =
            step.waits_for.is_empty() && timing.asked_at.is_none() && timing.started_at > Some(0.0);
        Bar {
            index: indexes[place],
            ready_at,
            timing: Timing {
                asked_at: shift(timing.asked_at),
                started_at: shift(timing.started_at),
                ended_at: shift(timing.ended_at),
                ..timing.clone()
            },
            reason: match &timing.refusal {
                Some(refusal) => refusal.to_string(),
                None if waited_for_slot => {
                    format!("Waits for a slot: at most {} run at once.", setup.concurrency)
                }
                None if timing.asked_at.is_some() && step.waits_for.is_empty() => {
                    "Waits for approval.".into()
                }
                None if step.waits_for.is_empty() => String::new(),
                None => step.reason,
            },
            warning: warning(setup, &turn.calls[indexes[place]]),
            is_critical: critical.contains(&place) && timing.started_at.is_some(),
            races_with: (0..calls.len())
                .find(|&other| strategy == Strategy::Parallel && races(place, other))
                .map(|other| indexes[other]),
        }
    };
    timings.iter().zip(batch::plan(&calls, strategy)).enumerate().map(bar).collect()
}

fn warning(setup: &Setup, call: &Call) -> Option<String> {
    let tool = setup.tools.iter().find(|tool| call.toolset.is_none() && tool.name == call.name)?;
    missing_from_input(tool, object(&call.input)?.get())
}

fn toolbox(setup: &Setup) -> Option<Arc<Toolbox>> {
    let mut specs: Vec<ToolSpec> = Vec::new();
    for tool in &setup.tools {
        if specs.iter().all(|spec| spec.name != tool.name) {
            specs.push(ToolSpec {
                name: tool.name.clone(),
                read_only: tool.read_only,
                ..ToolSpec::default()
            });
        }
    }
    for toolset in &setup.toolsets {
        specs.push(ToolSpec { name: toolset.name().into(), is_toolset: true, ..ToolSpec::default() });
    }
    Toolbox::new(specs).ok()
}

fn rehearsal(toolbox: &Toolbox, setup: &Setup, call: &Call) -> Rehearsal {
    let input = object(&call.input)
        .map_or_else(|| format!("{{\"INVALID_JSON\":{}}}", quoted(&call.input)), |input| input.get().into());
    let toolset = call.toolset.map(|toolset| toolset.name());
    let timeout_ms = (call.ending == Ending::Hangs).then_some(TIMEOUT_MS);
    Rehearsal {
        call: batch::Call {
            timeout_ms,
            ..toolbox.call(&call.name, toolset, &input, &description(setup, call))
        },
        duration_ms: call.duration_ms,
        behaviour: match call.ending {
            Ending::Fails => Behaviour::Fails,
            Ending::Hangs => Behaviour::Hangs,
            _ => Behaviour::Succeeds,
        },
        decision: (
            if call.ending == Ending::Denied { Decision::Deny(String::new()) } else { Decision::Approve },
            DECISION_MS,
        ),
    }
}

fn description(setup: &Setup, call: &Call) -> Description {
    let tool = setup.tools.iter().find(|tool| call.toolset.is_none() && tool.name == call.name);
    let input = fields_of(&call.input);
    let value = |field: &String| raw(input.get(field).map_or("null", |value| value.get()).into());
    let values = |fields: &[String]| (!fields.is_empty()).then(|| fields.iter().map(value).collect());
    Description {
        needs_approval: matches!(call.ending, Ending::Approved | Ending::Denied),
        reads: tool.and_then(|tool| values(&tool.reads)),
        writes: tool.and_then(|tool| values(&tool.writes)),
        ..Description::default()
    }
}

impl Bar {
    pub fn status(&self) -> Status {
        self.timing.status.unwrap_or(Status::Cancelled)
    }
}
