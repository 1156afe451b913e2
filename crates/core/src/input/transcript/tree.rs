//! Which row follows which.

use std::ops::Range;

use super::{
    note::{Flaw, Note},
    row::{blocks, call_id, is_reply, is_result, message},
};
use crate::{
    json::{Json, Key},
    names::Names,
};

pub(super) struct Tree<'r, 'a> {
    rows: &'r [Json<'a>],
    by_uuid: Names<'a>,
    parents: Vec<Option<usize>>,
    /// For each row, the last of the rows that a compaction kept after it, or else itself.
    last_from: Vec<usize>,
}

/// What a row whose parent is lost may follow instead.
#[derive(Clone, Copy, Default)]
struct Recent {
    spoken: Option<usize>,
    reply: Option<usize>,
    /// A row with a call whose result is nowhere. That result was probably the lost row.
    unanswered: Option<usize>,
}

impl<'r, 'a> Tree<'r, 'a> {
    pub fn new(rows: &'r [Json<'a>], torn: &[Range<usize>], notes: &mut Vec<Note>) -> Self {
        let by_uuid = rows.iter().map(|row| row.text(Key::Uuid)).collect();
        let mut tree = Self { rows, by_uuid, parents: Vec::new(), last_from: (0..rows.len()).collect() };
        tree.find_parents(torn, notes);
        tree.link_kept_rows();
        tree
    }

    fn named(&self, holder: Json, key: Key) -> Option<usize> {
        self.by_uuid.get(&holder.get(key)?.string().filter(|uuid| !uuid.is_empty())?)
    }

    /// A lost line must not hide everything before it. Attachments may stand in reverse order, so only a message is
    /// a safe parent. Rows without a `parentUuid` follow the message before.
    fn find_parents(&mut self, torn: &[Range<usize>], notes: &mut Vec<Note>) {
        let mut answered = Names::default();
        for result in self.rows.iter().flat_map(|&row| blocks(row)).filter(|&block| is_result(block)) {
            answered.add(result.text(Key::ToolUseId));
        }
        let mut lost = Names::default();
        let (mut main, mut side) = (Recent::default(), Recent::default());
        for (index, &row) in self.rows.iter().enumerate() {
            let is_side = row.is_true(Key::IsSidechain);
            let recent = if is_side { &mut side } else { &mut main };
            let parent = match (row.member(Key::ParentUuid), self.named(row, Key::ParentUuid)) {
                (None, _) => recent.spoken,
                (Some(_), Some(parent)) => Some(parent),
                (Some(name), None) if name.string().is_none() => None,
                (Some(_), None) => {
                    let is_new = lost.add(row.text(Key::ParentUuid));
                    let soon_after = self.rows[(index + 1).min(self.rows.len() - 1)];
                    let unanswered = recent.unanswered.take();
                    // The rows of sub-agents that work at once are interleaved.
                    let parent = unanswered.filter(|_| is_side).or(recent.spoken);
                    // Other results may stand between a torn call and its own.
                    if let Some(parent) = parent
                        && is_new
                        && unanswered.is_none()
                        && !is_torn_between(torn, self.rows[recent.reply.unwrap_or(parent)], soon_after)
                    {
                        notes.push(Note::Row(row.id, Flaw::LostParent(self.rows[parent].id)));
                    }
                    parent
                }
            };
            self.parents.push(parent);
            if message(row).is_some() || row.get(Key::CompactMetadata).is_some() {
                recent.spoken = Some(index);
            }
            let reply =
                |row| message(row).filter(|&message| is_reply(message)).map(|reply| reply.text(Key::Id));
            if !is_side
                && reply(row).is_some()
                && recent.unanswered.is_some_and(|old| reply(self.rows[old]) != reply(row))
            {
                recent.unanswered = None;
            }
            if reply(row).is_some() {
                recent.reply = Some(index);
            }
            if blocks(row).filter_map(call_id).any(|id| !answered.has(&id)) {
                recent.unanswered = Some(index);
            }
        }
    }

    /// Rows that a compaction kept still name their old parents. They belong after its anchor.
    fn link_kept_rows(&mut self) {
        let mut heads = Vec::new();
        for (boundary, row) in self.rows.iter().enumerate() {
            let Some(metadata) = row.get(Key::CompactMetadata) else { continue };
            let Some(segment) = metadata.get(Key::PreservedSegment) else { continue };
            let listed = || self.named(metadata.get(Key::PreservedMessages)?, Key::AnchorUuid);
            let anchor = self.named(segment, Key::AnchorUuid).or_else(listed).unwrap_or(boundary);
            if let (Some(head), Some(tail)) =
                (self.named(segment, Key::HeadUuid), self.named(segment, Key::TailUuid))
            {
                self.last_from[anchor] = tail;
                heads.push((head, anchor));
            }
        }
        for index in 0..self.parents.len() {
            self.parents[index] = self.parents[index].map(|parent| self.last_from[parent]);
        }
        for (head, anchor) in heads {
            self.parents[head] = Some(anchor);
        }
    }

    /// For each row, the first of its tree. A parent that comes later is followed in the next round.
    pub fn roots(&self) -> Vec<usize> {
        let mut roots: Vec<_> = (0..self.rows.len()).collect();
        for _ in 0..3 {
            for (index, parent) in self.parents.iter().enumerate() {
                roots[index] = parent.map_or(index, |parent| roots[parent]);
            }
        }
        roots
    }

    /// The rows from the root to `last`. Each row is on one chain at most.
    pub fn chain(&self, last: usize, is_taken: &mut [bool]) -> Vec<usize> {
        let mut chain = Vec::new();
        let mut next = Some(self.last_from[last]);
        while let Some(index) = next.filter(|&index| !is_taken[index]) {
            is_taken[index] = true;
            chain.push(index);
            next = self.parents[index];
            if next.is_some_and(|parent| is_taken[parent]) && !self.rows[index].is_true(Key::IsSidechain) {
                // Parents that go round in a circle must not hide what came before them.
                let is_main = |row: Json| message(row).is_some() && !row.is_true(Key::IsSidechain);
                next = (0..index).rfind(|&earlier| !is_taken[earlier] && is_main(self.rows[earlier]));
            }
        }
        chain.reverse();
        chain
    }
}

fn is_torn_between(torn: &[Range<usize>], earlier: Json, row: Json) -> bool {
    let next = torn.partition_point(|line| line.start < earlier.span().start);
    torn.get(next).is_some_and(|line| line.start < row.span().start)
}
