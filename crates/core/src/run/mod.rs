//! From a reply to its answer, and from one turn to the next: the state machines that hosts drive.

mod arrival;
pub(crate) mod assemble;
pub(crate) mod builtin;
pub(crate) mod conclusion;
pub(crate) mod conversation;
mod decisions;
mod edited_input;
pub(crate) mod engine;
pub mod mcp;
pub(crate) mod opening;
pub(crate) mod paused;
pub(crate) mod progress;
pub(crate) mod protocol;
mod shorten;
pub(crate) mod simulate;
pub(crate) mod stream;

pub(crate) mod toolbox;

pub(crate) mod usage;
