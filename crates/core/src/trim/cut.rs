//! The places where a history can be cut.

use std::ops::Range;

use crate::{
    history::{History, Kind, Link, Rewrite, Role},
    json::{Document, NodeId},
};

/// Keeps the messages before `opening`, those of `prompt`, and those from `from` on.
pub(super) struct Cut {
    opening: usize,
    prompt: Option<usize>,
    from: usize,
}

/// Every place to cut, from the one that keeps most.
pub(super) fn cuts(history: &History) -> Vec<Cut> {
    let Some(first_user) = history.turns.iter().position(|turn| turn.role == Role::User) else {
        return Vec::new();
    };
    let opening =
        history.turns.get(first_user + 1).map_or(history.messages.len(), |reply| reply.messages.start);

    let reach = reach(history);
    let (mut cuts, mut tied_until, mut prompt) = (Vec::new(), 0, None);
    for (index, turn) in history.turns.iter().enumerate().skip(first_user + 1) {
        if turn.role == Role::User && turn.results.is_empty() {
            prompt = Some(index);
        } else if turn.role == Role::Assistant && index > first_user + 1 && tied_until < index {
            cuts.push(Cut { opening, prompt, from: turn.messages.start });
        }
        tied_until = tied_until.max(reach[index]);
    }
    // An earlier question may go too, when the history ends on a newer one.
    if let Some(&Cut { prompt: Some(_), from, .. }) = cuts.last()
        && prompt == Some(history.turns.len() - 1)
    {
        cuts.push(Cut { opening, prompt: None, from });
    }
    cuts
}

/// For each turn, the last one that its calls are tied to.
fn reach(history: &History) -> Vec<usize> {
    let mut reach = vec![0; history.turns.len()];
    // A server call without a result is still at work if the user has said nothing since.
    let last_said = history.last_said();
    for block in &history.blocks {
        let is_at_work =
            block.kind == Kind::ServerCall && block.link == Link::None && block.index > last_said;
        let other = if is_at_work {
            history.turns.len()
        } else {
            history.partner(block).map_or(block.turn, |partner| partner.turn)
        };
        reach[block.turn.min(other)] = reach[block.turn.min(other)].max(block.turn.max(other));
    }
    reach
}

impl Cut {
    fn prompt_messages(&self, history: &History) -> Range<usize> {
        self.prompt.map_or(0..0, |turn| history.turns[turn].messages.clone())
    }

    /// The number of messages that it keeps for their place alone.
    pub fn least_kept(&self, history: &History) -> usize {
        self.opening
            + self.prompt_messages(history).filter(|&index| index < self.from).count()
            + history.messages.len()
            - self.from
    }

    pub fn apply<'s>(&self, document: &Document<'s>, history: &History) -> (Document<'s>, usize) {
        let kept = self.prompt_messages(history);
        // Later calls may depend on tools that a system message added.
        let changes_tools = |index: usize| {
            history.blocks_of(&history.messages[index]).iter().any(|block| block.kind == Kind::ToolChange)
        };
        // The last compaction is the only record of all that came before it.
        let summary =
            history.last_compaction().filter(|block| (self.opening..self.from).contains(&block.message));
        let stays = |index: usize| {
            kept.contains(&index)
                || changes_tools(index)
                || summary.is_some_and(|block| block.message == index)
        };
        let dropped: Vec<_> = (self.opening..self.from).filter(|&index| !stays(index)).collect();
        let mut rewrite = Rewrite::new(history);
        if let Some(summary) = summary {
            history
                .blocks_of(&history.messages[summary.message])
                .iter()
                .filter(|block| block.index != summary.index)
                .for_each(|block| _ = rewrite.take(block));
        }
        dropped.iter().for_each(|&index| rewrite.edits.remove(history.messages[index].json));
        let stale_from = if history.binds_thinking() { rewrite.first_change() } else { NodeId::MAX };
        (rewrite.finish(document, stale_from), dropped.len())
    }
}
