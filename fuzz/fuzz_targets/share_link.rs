//! Any text as a link, or as what a link holds: nothing panics, and opened work survives another link.

#![no_main]

#[expect(dead_code, reason = "the playground's views use the rest")]
#[path = "../../crates/playground/src/model"]
mod model {
    pub mod conversation;
    pub mod json;
    pub mod session;
    pub mod stored;
    pub mod timeline;
}

use model::{conversation::Conversation, stored::Work};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(work) = Work::from_link(text).or_else(|_| Work::from_text(text)) {
        _ = toolbatch::check(&Conversation::new(&work.session).history, &toolbatch::Options::default());
        assert_eq!(Work::from_link(&work.to_link().unwrap()), Ok(work));
    }
});
