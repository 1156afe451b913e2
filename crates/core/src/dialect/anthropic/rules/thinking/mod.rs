//! Thinking blocks.

pub(crate) mod ends_on_thinking;
pub(crate) mod split_reply;

pub(crate) mod thinking_dropped;
pub(crate) mod thinking_signature;
