//! How much of a history's tool use is parallel.

use serde::Serialize;

use super::subject::Subject;
use crate::{
    Error, Input, Options,
    history::{History, Kind, Role},
};

/// Counts of client calls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Stats {
    /// All calls.
    pub calls: usize,
    /// Turns with at least one call.
    pub tool_turns: usize,
    /// Turns with two or more.
    pub parallel_turns: usize,
    /// Above 1.0 when parallel tool use works; 0 without calls.
    pub calls_per_tool_turn: f64,
    /// The most calls in one turn.
    pub widest: usize,
}

impl Stats {
    /// From the number of calls in each reply.
    pub fn of(widths: impl IntoIterator<Item = usize>) -> Self {
        let mut stats = Self::default();
        for width in widths {
            stats.calls += width;
            stats.tool_turns += usize::from(width > 0);
            stats.parallel_turns += usize::from(width > 1);
            stats.widest = stats.widest.max(width);
        }
        Self { calls_per_tool_turn: stats.calls as f64 / stats.tool_turns.max(1) as f64, ..stats }
    }

    pub(crate) fn add(&mut self, other: Self) {
        self.calls = self.calls.saturating_add(other.calls);
        self.tool_turns = self.tool_turns.saturating_add(other.tool_turns);
        self.parallel_turns = self.parallel_turns.saturating_add(other.parallel_turns);
        self.widest = self.widest.max(other.widest);
        self.calls_per_tool_turn = self.calls as f64 / self.tool_turns.max(1) as f64;
    }

    pub(crate) fn of_turns(history: &History) -> Self {
        Self::of(history.widths())
    }
}

/// Measures a list of response messages, each of which is one turn. A whole history is measured by its turns.
#[inline(never)]
pub fn stats<'s>(replies: impl Into<Input<'s>>) -> Result<Stats, Error> {
    let subject = Subject::read(replies.into(), &Options::default())?;
    let history = subject.history();
    if history.turns.iter().any(|turn| turn.role == Role::User) {
        return Ok(Stats::of_turns(&history));
    }
    let width = |reply| history.blocks_of(reply).iter().filter(|block| block.kind == Kind::Call).count();
    Ok(Stats::of(history.messages.iter().map(width)))
}
