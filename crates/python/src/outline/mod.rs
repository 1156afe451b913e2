//! The structure of a history of objects, in the form of `crates/core/src/json/outline.rs`.
//! Payloads stay in Python, and core asks for the few that it needs.

mod codes;
mod outlined;
mod walk;

pub use outlined::Outlined;
pub use walk::outline_of;
