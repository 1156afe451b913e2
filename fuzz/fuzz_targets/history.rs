//! Any bytes as a history: nothing panics, and repair keeps its promises.

#![no_main]

use toolbatch::{
    Budget, Endpoint, Format, Options, check, check_log,
    inspect::inspect,
    mend_transcript,
    profile::{Tools, replay},
    repair, trim,
};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let endpoint = input.len().is_multiple_of(4).then_some(Endpoint::Strict);
    let options = Options { endpoint, open: Some(false), ..Options::default() };
    let Ok(report) = check(input, &options) else { return };
    let log = check_log(input, &options).unwrap();
    assert_eq!(log.ok, report.ok);
    match inspect(input, &options) {
        Ok(inspection) => assert_eq!(inspection.report, report),
        Err(_) => assert!(log.entries.iter().all(|entry| !entry.report.ok)),
    }
    for span in report.diagnostics.iter().flat_map(|diagnostic| diagnostic.span) {
        assert!(span.start <= span.end && span.end <= input.len());
    }
    if let Ok(found) = replay(input, &options, &Tools::default()) {
        let missed = found.profile.missed.iter().flat_map(|run| &run.turns);
        assert!(missed.copied().all(|turn| turn < found.turns.len()));
    }
    if let Ok(mended) = mend_transcript(input, &options) {
        let output = mended.output.to_bytes(input);
        assert!(mend_transcript(&output, &options).unwrap().changes.is_empty());
        assert_eq!(mended.report.format, Format::Transcript);
    }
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
    // Without its last `tool` message, a list no longer shows its dialect.
    if report.dialect == again.report.dialect && report.format != Format::Log {
        assert!(again.changes.is_empty(), "{:?}", again.changes);
        assert!(again.report.diagnostics.iter().all(|diagnostic| !diagnostic.fixable));
    }
});
