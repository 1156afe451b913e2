//! What is wrong with a transcript's file, as opposed to its conversation.

use std::ops::Range;

use crate::json::NodeId;

pub(crate) enum Note {
    /// A line of the page that is not JSON.
    TornLine(Range<usize>),
    Row(NodeId, Flaw),
}

#[derive(Clone, Copy)]
pub(crate) enum Flaw {
    /// Where rows come as a list, what stands for a torn line.
    NotARow,
    /// Its parent is not in the file. This row was taken for it.
    LostParent(NodeId),
}
