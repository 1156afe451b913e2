//! A history's batches, with what it takes to run them again.

use super::{
    known::Declaration,
    report::Profile,
    tools::Tools,
    turns::{self, MadeCall, ToolTurn},
};
use crate::{
    Error, Input, Options,
    json::{Json, Shape},
    ops::subject::Subject,
    schedule::access::Access,
};

const RESULT_LENGTH: usize = 300;

/// A profile, with the turns that it counts.
#[derive(Clone, Debug, PartialEq)]
pub struct Replay {
    /// The same as [`profile`](super::profile) gives.
    pub profile: Profile,
    /// Every reply that has calls.
    pub turns: Vec<Turn>,
}

/// A reply that has calls.
#[derive(Clone, Debug, PartialEq)]
pub struct Turn {
    /// The working folder, where the history has one.
    pub folder: Option<String>,
    /// In Claude's order.
    pub calls: Vec<RecordedCall>,
}

/// A call, and how it went.
#[derive(Clone, Debug, PartialEq)]
pub struct RecordedCall {
    /// Its id.
    pub id: String,
    /// Its tool's name.
    pub name: String,
    /// The toolset whose action it is.
    pub toolset: Option<String>,
    /// As JSON.
    pub input: String,
    /// Whether it has a result.
    pub is_answered: bool,
    /// Whether that is an error.
    pub is_error: bool,
    /// The start of its text.
    pub result: String,
    /// When it was complete, counted from the turn's first call.
    pub arrival_ms: Option<f64>,
    /// How long it ran, without its wait for other calls. Any wait for approval is included.
    pub duration_ms: Option<f64>,
    /// What its tool is taken to touch.
    pub declaration: Option<Declaration>,
}

/// Profiles a history, and lays out its batches.
pub fn replay<'s>(input: impl Into<Input<'s>>, options: &Options, tools: &Tools) -> Result<Replay, Error> {
    let subject = Subject::read(input.into(), options)?;
    let history = subject.history();
    let turns = turns::read(&history, &subject.source, tools);
    let profile = Profile::of(&history, &subject.source, &turns);
    Ok(Replay { profile, turns: turns.iter().map(record).collect() })
}

fn record(turn: &ToolTurn) -> Turn {
    let began = turn.calls[0].made_at;
    let record = |(call, duration): (&MadeCall, Option<i64>)| RecordedCall {
        id: call.block.id.to_string(),
        name: call.block.name().into(),
        toolset: call.toolset.as_deref().map(String::from),
        input: call.input.to_string(),
        is_answered: call.result.is_some(),
        is_error: call.result.is_some_and(|result| result.is_error),
        result: call.result.and_then(|result| result.text()).map(start_of).unwrap_or_default(),
        arrival_ms: call.made_at.zip(began).map(|(made, began)| (made - began).max(0) as f64),
        duration_ms: duration.map(|duration| duration as f64),
        declaration: call.declaration().cloned(),
    };
    let calls = turn.calls.iter().zip(durations(&turn.calls)).map(record).collect();
    Turn { folder: turn.folder.as_deref().map(String::from), calls }
}

/// A transcript has only the times of a call and of its result. Claude Code overlaps readers and sub-agents, and
/// makes every other pair wait, so a call began when the last of those that it waited for had ended.
fn durations(calls: &[MadeCall]) -> Vec<Option<i64>> {
    let (mut last_end, mut last_exclusive_end) = (None, None);
    let duration = |call: &MadeCall| {
        let (made, ended) = (call.made_at?, call.answered_at?);
        let overlaps = call.only_reads() || call.access() == Some(&Access::Delegates);
        let freed = if overlaps { last_exclusive_end } else { last_end };
        let began = freed.filter(|&freed| freed <= ended).map_or(made, |freed: i64| freed.max(made));
        last_end = last_end.max(Some(ended));
        if !overlaps {
            last_exclusive_end = last_end;
        }
        Some((ended - began).max(0))
    };
    calls.iter().map(duration).collect()
}

fn start_of(text: Json) -> String {
    let start = if text.is(Shape::String) { text.head(RESULT_LENGTH).into() } else { text.json() };
    start.chars().take(RESULT_LENGTH).collect()
}
