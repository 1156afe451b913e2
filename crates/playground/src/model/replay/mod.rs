//! A recorded conversation, to be run again turn by turn.

mod recording;
mod settings;
mod staging;
pub mod tools;

pub use self::{recording::Recording, settings::ReplaySettings, staging::Staging};

/// An invented Claude Code transcript, which is on show until there is a history of the user's own.
pub const SAMPLE: &str = include_str!("../../../scenarios/replay.jsonl");

#[cfg(test)]
mod tests;
