//! The playground's state and what follows from it, with no browser in sight.

pub mod conversation;
pub mod credentials;
pub mod diff;
pub mod examples;
pub mod json;
pub mod live;
pub mod redactor;
pub mod session;
pub mod stored;
pub mod timeline;
pub mod title;
pub mod undo;

#[cfg(test)]
mod tests;
