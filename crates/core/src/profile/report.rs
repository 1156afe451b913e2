//! Puts a profile together.

use serde::Serialize;

use super::{
    causes::{self, Cause, has_few_batches},
    missed::{self, Missed},
    races::{self, Race},
    tools::Tools,
    turns::{self, ToolTurn},
};
use crate::{
    Error, Input, Options, Stats, history::History, input::Source, ops::subject::Subject, wording::counted,
};

/// How well a history uses parallel calls.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Profile {
    /// The verdict in words.
    pub summary: String,
    /// The counts.
    pub stats: Stats,
    /// What keeps calls apart.
    pub causes: Vec<Cause>,
    /// Turns that could have been one.
    pub missed: Vec<Missed>,
    /// Batches that are not safe to run all at once.
    pub races: Vec<Race>,
    /// The tools of which nothing is known. Their calls are in neither list.
    pub unknown_tools: Vec<String>,
}

/// Profiles a history. Of a transcript, that is its main conversation.
pub fn profile<'s>(input: impl Into<Input<'s>>, options: &Options, tools: &Tools) -> Result<Profile, Error> {
    let subject = Subject::read(input.into(), options)?;
    let history = subject.history();
    Ok(Profile::of(&history, &subject.source, &turns::read(&history, &subject.source, tools)))
}

impl Profile {
    pub(super) fn of(history: &History, source: &Source, turns: &[ToolTurn]) -> Self {
        let stats = Stats::of(turns.iter().map(|turn| turn.calls.len()));
        let (mut missed, mut races) = (missed::find(turns), races::find(turns));

        let found = missed.iter().map(|run| run.turns[0]).chain(races.iter().map(|race| race.turn));
        let values: Vec<_> = found.map(|turn| turns[turn].calls[0].block.json).collect();
        let (paths, mut spans) = (history.paths(), source.spans(&values).into_iter().flatten());
        let of_missed = missed.iter_mut().map(|run| (&mut run.path, &mut run.span));
        let of_races = races.iter_mut().map(|race| (&mut race.path, &mut race.span));
        for ((path, span), value) in of_missed.chain(of_races).zip(values) {
            (*path, *span) = (paths.of(value.id), spans.next());
        }

        let unknown = turns.iter().flat_map(|turn| &turn.calls).filter(|call| call.knowledge.is_none());

        Self {
            summary: summary(stats, &missed),
            causes: causes::find(history, turns, stats),
            unknown_tools: turns::tool_names(unknown).into_iter().map(String::from).collect(),
            stats,
            missed,
            races,
        }
    }
}

fn summary(stats: Stats, missed: &[Missed]) -> String {
    if stats.calls == 0 {
        return "There are no calls.".into();
    }
    let mut summary = format!(
        "{} in {}, {} of them parallel{}.",
        counted(stats.calls, "call"),
        counted(stats.tool_turns, "tool turn"),
        stats.parallel_turns,
        if stats.parallel_turns > 0 && has_few_batches(stats) { ", which is few" } else { "" }
    );
    if !missed.is_empty() {
        let round_trips = counted(missed.iter().map(|run| run.round_trips).sum(), "round trip");
        let seconds: Option<f64> = missed.iter().map(|run| run.seconds).sum();
        let time =
            seconds.map(|seconds| format!(" and about {} s", (seconds + 0.5) as u64)).unwrap_or_default();
        summary += &format!(" Batching could have saved {round_trips}{time}.");
    }
    summary
}
