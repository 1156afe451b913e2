//! Finds batches whose calls conflict.

use serde::Serialize;

use super::turns::{MadeCall, ToolTurn};
use crate::{
    Span,
    schedule::{
        access::Access,
        call::{Call, Strategy},
        plan::{plan, why},
    },
};

/// A batch that would race if all its calls started at once, as under `Promise.all`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct Race {
    /// Its place among the replies that have calls, from 0.
    pub turn: usize,
    /// The ids of the calls that conflict.
    pub calls: Vec<String>,
    /// False where that rests on a call that may touch anything, such as `npm test`.
    pub certain: bool,
    /// The first conflict in words.
    pub message: String,
    /// Where the batch's first call is.
    pub path: String,
    /// The same in a text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub span: Option<Span>,
}

pub(super) fn find(turns: &[ToolTurn]) -> Vec<Race> {
    let batches = turns.iter().enumerate().filter(|(_, turn)| turn.calls.len() > 1);
    batches
        .filter_map(|(index, turn)| among(turn, index, true).or_else(|| among(turn, index, false)))
        .collect()
}

fn is_bounded(call: &Call) -> bool {
    match &call.access {
        Access::Paths { reads, writes } => {
            reads.iter().chain(writes.iter().flatten()).all(|path| path != "/")
        }
        access => matches!(access, Access::Toolset(_)),
    }
}

/// Whether a call that may touch any file can meet this one.
fn touches_files(made: &MadeCall, call: &Call) -> bool {
    let declaration = made.knowledge.as_ref().and_then(|known| known.declaration.as_ref());
    !call.access.touches_nothing() && declaration.is_none_or(|tool| tool.state.is_none())
}

fn among(turn: &ToolTurn, index: usize, certain: bool) -> Option<Race> {
    let known = turn.calls.iter().filter_map(|made| Some((made, made.knowledge.as_ref()?.call.clone())));
    let (made, calls): (Vec<_>, Vec<_>) = known
        .filter(|(made, call)| if certain { is_bounded(call) } else { touches_files(made, call) })
        .unzip();
    let steps = plan(&calls, Strategy::Auto);
    let later = steps.iter().position(|step| !step.waits_for.is_empty())?;
    let earlier = *steps[later].waits_for.last()?;

    let mut is_involved: Vec<_> = steps.iter().map(|step| !step.waits_for.is_empty()).collect();
    steps.iter().flat_map(|step| &step.waits_for).for_each(|&leader| is_involved[leader] = true);
    let involved = made.iter().zip(is_involved).filter(|(_, is_involved)| *is_involved);

    let (this, that) = (made[later].block.label(), made[earlier].block.label());
    let message = if certain {
        format!("{this} would race with {that}: {}.", why(&calls[earlier], &calls[later], Strategy::Auto))
    } else {
        let unbounded = if is_bounded(&calls[later]) { "the earlier call" } else { "this call" };
        format!("{this} may race with {that}: what {unbounded} touches is not known.")
    };
    let calls = involved.map(|(made, _)| made.block.id.to_string()).collect();
    Some(Race { turn: index, calls, certain, message, path: String::new(), span: None })
}
