//! Drives the scheduler in virtual time.

use std::collections::BTreeSet;

use super::{
    call::{BatchOptions, Call, CallId, Decision, Status},
    refusal::Refusal,
    scheduler::{Action, Scheduler},
};
use crate::Error;

/// What a pretended tool does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Behaviour {
    /// Returns after its duration.
    Succeeds,
    /// Throws after its duration.
    Fails,
    /// Never ends, and ignores its signal.
    Hangs,
}

/// A call, and how it will go.
#[derive(Clone, Debug)]
pub struct Rehearsal {
    /// The call.
    pub call: Call,
    /// How long the tool takes, in milliseconds.
    pub duration_ms: u32,
    /// How it ends.
    pub behaviour: Behaviour,
    /// The decision if it is asked for, and how long that takes.
    pub decision: (Decision, u32),
}

/// What happened to one call. Times are milliseconds from the start of the batch.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Timing {
    /// When approval was asked for.
    pub asked_at: Option<f64>,
    /// When the tool started.
    pub started_at: Option<f64>,
    /// When the call was answered.
    pub ended_at: Option<f64>,
    /// `None` if it never was.
    pub status: Option<Status>,
    /// Why it has no output.
    pub refusal: Option<Refusal>,
    /// The call whose answer let this one move.
    pub released_by: Option<usize>,
}

/// Runs one batch to its end, at once.
pub fn simulate(rehearsals: &[Rehearsal], options: BatchOptions) -> Result<Vec<Timing>, Error> {
    let mut scheduler = Scheduler::default();
    let batch = scheduler.open(options);
    rehearsals.iter().try_for_each(|rehearsal| scheduler.add(batch, rehearsal.call.clone()))?;
    scheduler.seal(batch, Some("tool_use"));

    let mut timings = vec![Timing::default(); rehearsals.len()];
    let mut agenda: BTreeSet<(u64, u64)> = BTreeSet::new();
    let (mut now, mut last_answered) = (0, None);
    loop {
        while let Some(action) = scheduler.poll(now as f64) {
            let (Action::Start(call) | Action::Ask(call) | Action::Answer(call, ..)) = action else {
                continue;
            };
            let (rehearsal, timing) = (&rehearsals[call.index as usize], &mut timings[call.index as usize]);
            if timing.asked_at.is_none() && timing.started_at.is_none() && now > 0 {
                timing.released_by = last_answered;
            }
            match action {
                Action::Ask(_) => {
                    timing.asked_at = Some(now as f64);
                    agenda.insert((now + u64::from(rehearsal.decision.1), call.index.into()));
                }
                Action::Answer(_, status, refusal) => {
                    (timing.ended_at, timing.status, timing.refusal) =
                        (Some(now as f64), Some(status), refusal);
                    last_answered = Some(call.index as usize);
                }
                _ => {
                    timing.started_at = Some(now as f64);
                    agenda.extend(
                        (rehearsal.behaviour != Behaviour::Hangs)
                            .then(|| (now + u64::from(rehearsal.duration_ms), call.index.into())),
                    );
                }
            }
        }
        match (agenda.first().copied(), scheduler.deadline().map(|deadline| deadline.millis().ceil() as u64))
        {
            (Some((at, index)), deadline) if deadline.is_none_or(|deadline| at <= deadline) => {
                agenda.pop_first();
                now = at;
                let (call, rehearsal) = (CallId { batch, index: index as u32 }, &rehearsals[index as usize]);
                match timings[index as usize].started_at {
                    Some(_) => scheduler.settle(call, rehearsal.behaviour == Behaviour::Succeeds),
                    None => scheduler.decide(call, rehearsal.decision.0.clone()),
                }
            }
            (_, Some(deadline)) => {
                now = deadline;
                scheduler.tick(now as f64);
            }
            _ => return Ok(timings),
        }
    }
}
