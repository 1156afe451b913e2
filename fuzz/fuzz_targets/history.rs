//! Any bytes as a history: nothing panics, and repair keeps its promises.

#![no_main]

use toolbatch::{Budget, Endpoint, Options, check, inspect::inspect, repair, trim};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let endpoint = input.len().is_multiple_of(4).then_some(Endpoint::Strict);
    let options = Options { endpoint, open: Some(false), ..Options::default() };
    let Ok(report) = check(input, &options) else { return };
    assert_eq!(inspect(input, &options).unwrap().report, report);
    if let Ok(trimmed) = trim(input, Budget { max_messages: Some(3), ..Budget::default() }, &options) {
        _ = check(&trimmed.output.to_bytes(input)[..], &options);
    }

    // A repair can uncover another API's format, which is then refused like any other.
    let Ok(repaired) = repair(input, &options) else { return };
    let output = repaired.output.to_bytes(input);
    assert!(repaired.converted || !repaired.changes.is_empty() || output == input);
    let again = match repair(&output[..], &options) {
        Ok(again) => again,
        Err(error) => {
            return assert_ne!(
                error.code,
                toolbatch::ErrorCode::Syntax,
                "{}",
                String::from_utf8_lossy(&output)
            );
        }
    };
    // Without its last `tool` message, a list no longer shows that it is OpenAI's.
    if report.dialect == again.report.dialect {
        assert!(again.changes.is_empty(), "{:?}", again.changes);
        assert!(again.report.diagnostics.iter().all(|diagnostic| !diagnostic.fixable));
    }
});
