//! The calls and results that lack a partner.

use crate::rules::prelude::*;

/// The calls of a turn that lack a result, and have no other fault that explains it.
pub(super) fn unanswered<'a>(history: &'a History<'a>, turn: &Turn) -> impl Iterator<Item = &'a Block<'a>> {
    history.calls_in(turn).filter(|call| {
        call.link == Link::None
            && call.repeats.is_none_or(|first| history.blocks[first].turn != call.turn)
            && history.role(call) == Role::Assistant
    })
}

pub(super) fn orphans<'a>(history: &'a History<'a>, turn: &Turn) -> impl Iterator<Item = &'a Block<'a>> {
    history.results_in(turn).filter(|result| result.link == Link::None && history.role(result) == Role::User)
}

/// The unanswered calls of a turn, each with an orphan of the next, if there are equally many.
pub(super) fn mismatched<'a>(history: &'a History<'a>, turn: usize) -> Vec<(&'a Block<'a>, &'a Block<'a>)> {
    let Some(next) = history.turns.get(turn + 1).filter(|_| history.has_orphans) else { return Vec::new() };
    let calls = || unanswered(history, &history.turns[turn]);
    if calls().count() != orphans(history, next).count() {
        return Vec::new();
    }
    calls().zip(orphans(history, next)).collect()
}
