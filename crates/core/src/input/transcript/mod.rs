//! The conversations of a Claude Code transcript.
//!
//! A transcript is a tree with one row a block. Parallel calls fork it, so the chain of parents from the last row
//! misses parts of replies and some results. Those are added back by id.

mod conversation;
mod note;
mod row;
mod tree;

pub(super) use conversation::read;
pub(crate) use note::{Flaw, Note};
