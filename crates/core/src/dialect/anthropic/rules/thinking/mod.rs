//! Thinking blocks.

pub(crate) mod split_reply;
pub(crate) mod thinking_dropped;
