//! A conversation that the server stores, so that each request sends only what is new.

use crate::json::{Document, Key};

/// The API's codes for a thread that must be created anew.
const LOST: [&str; 3] = ["thread_not_found", "thread_already_continued", "thread_continue_in_flight"];

#[derive(Default)]
pub(super) struct Thread {
    /// The request's `thread.type`.
    kind: Option<String>,
    /// The last reply that the server holds, and how many of the host's messages that covers.
    pub stored: Option<(String, usize)>,
}

impl Thread {
    pub fn new(kind: Option<String>) -> Self {
        Self { kind, stored: None }
    }

    /// Whether the caller's request continues a thread, whose start only the server has.
    pub fn is_inherited(&self) -> bool {
        self.kind.as_deref() == Some("continue")
    }

    pub fn store(&mut self, reply_id: &str, messages: usize) {
        if self.kind.is_some() {
            self.stored = Some((reply_id.into(), messages));
        }
    }

    /// Has the next request create the thread anew. False if there is none, or only the server had its start.
    pub fn restart(&mut self) -> bool {
        !self.is_inherited() && self.stored.take().is_some()
    }
}

/// Whether an error's body says that the server does not hold the thread.
pub(super) fn is_lost(error: &str) -> bool {
    Document::parse(error).is_ok_and(|document| {
        let details = document.root().get(Key::Error).and_then(|error| error.get(Key::Details));
        details.is_some_and(|details| LOST.contains(&&*details.text(Key::ErrorCode)))
    })
}
