//! Any text as paused state: nothing panics, and what is read can be written and read again.

#![no_main]

use toolbatch::batch::Paused;

libfuzzer_sys::fuzz_target!(|json: &str| {
    let ids = ["a", "b", "c"].map(String::from);
    if let Ok(paused) = Paused::read(json, &ids) {
        assert!(paused.finished.iter().all(|call| call.index < ids.len()));
        Paused::read(&serde_json::to_string(&paused).unwrap(), &ids).unwrap();
    }
});
