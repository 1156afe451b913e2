//! Who runs when: what calls touch, who waits for whom, and the state machine that keeps to it.

pub(crate) mod access;
pub(crate) mod call;
pub(crate) mod claims;
#[cfg(feature = "disk")]
pub(crate) mod disk;
pub(crate) mod path;
pub(crate) mod plan;
pub(crate) mod refusal;
pub(crate) mod scheduler;
pub(crate) mod time;
