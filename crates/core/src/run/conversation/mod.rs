//! Sends a request and answers its calls until Claude is done.

mod machine;
mod protocol;
mod thread;
mod turn;
mod words;

pub use machine::Loop;
pub use protocol::{Exit, LoopAction, LoopEvent, LoopOptions, Steering, Summary};
