//! Any text as a shell command: nothing panics, paths are absolute, and a session never claims less.

#![no_main]

use toolbatch_shell::effects;

libfuzzer_sys::fuzz_target!(|command: &str| {
    let in_folder = effects(command, Some("/app"));
    let in_session = effects(command, None);
    for found in [&in_folder, &in_session] {
        match found {
            Ok(effects) => {
                assert!(effects.reads.iter().chain(&effects.writes).all(|path| path.starts_with(['/', '~'])))
            }
            Err(unknown) => assert!(!unknown.to_string().contains(char::is_control)),
        }
    }
    if let (Ok(in_folder), Ok(in_session)) = (in_folder, in_session) {
        assert!(in_folder.writes.is_empty() || !in_session.writes.is_empty());
    }
});
