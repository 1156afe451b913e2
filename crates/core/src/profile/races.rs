//! Finds batches whose calls conflict.

use serde::Serialize;

use super::turns::{MadeCall, ToolTurn};
use crate::{
    Span,
    schedule::{
        access::Access,
        call::{Call, Strategy},
        path::Resource,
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
    /// False where that rests on a call that may touch anything, such as `npm test`, or anything in a folder.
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

/// A pattern or a command may claim a whole folder, and write little of it.
fn surely_conflict(one: &Call, other: &Call) -> bool {
    writes_within(&one.access, &other.access)
        || writes_within(&other.access, &one.access)
        || one.is_in_session && one.name == other.name
}

fn writes_within(writer: &Access, other: &Access) -> bool {
    const MOST_COMPARED: usize = 64;
    let (Access::Paths { writes: written, .. }, Access::Paths { reads, writes }) = (writer, other) else {
        return writer == other;
    };
    let resource = |path: &String| Resource::of(path);
    let touched: Vec<_> =
        reads.iter().chain(writes.iter().flatten()).take(MOST_COMPARED).map(resource).collect();
    let mut files = written.iter().flatten().take(MOST_COMPARED).map(resource).filter(|file| !file.is_folder);
    files.any(|file| touched.iter().any(|outer| outer.covers(&file)))
}

/// Whether a call that may touch any file can meet this one.
fn touches_files(made: &MadeCall, call: &Call) -> bool {
    !call.access.touches_nothing() && made.declaration().is_none_or(|tool| tool.state.is_none())
}

fn among(turn: &ToolTurn, index: usize, are_bounded: bool) -> Option<Race> {
    let known = turn.calls.iter().filter_map(|made| Some((made, made.knowledge.as_ref()?.call.clone())));
    let (made, calls): (Vec<_>, Vec<_>) = known
        .filter(|(made, call)| if are_bounded { is_bounded(call) } else { touches_files(made, call) })
        .unzip();
    let steps = plan(&calls, Strategy::Auto);
    let pairs = || {
        steps
            .iter()
            .enumerate()
            .flat_map(|(later, step)| step.waits_for.iter().rev().map(move |&earlier| (earlier, later)))
    };
    let surest =
        pairs().find(|&(earlier, later)| are_bounded && surely_conflict(&calls[earlier], &calls[later]));
    let (earlier, later) = surest.or_else(|| pairs().next())?;
    let certain = surest.is_some();

    let mut is_involved: Vec<_> = steps.iter().map(|step| !step.waits_for.is_empty()).collect();
    steps.iter().flat_map(|step| &step.waits_for).for_each(|&leader| is_involved[leader] = true);
    let involved = made.iter().zip(is_involved).filter(|(_, is_involved)| *is_involved);

    let (this, that) = (made[later].block.label(), made[earlier].block.label());
    let message = if certain {
        format!("{this} would race with {that}: {}.", why(&calls[earlier], &calls[later], Strategy::Auto))
    } else if are_bounded {
        format!(
            "{this} may race with {that}: one writes somewhere in a folder that holds what the other touches."
        )
    } else {
        let unbounded = if is_bounded(&calls[later]) { "the earlier call" } else { "this call" };
        format!("{this} may race with {that}: what {unbounded} touches is not known.")
    };
    let calls = involved.map(|(made, _)| made.block.id.to_string()).collect();
    Some(Race { turn: index, calls, certain, message, path: String::new(), span: None })
}
