//! Any text as an API error: nothing panics, and only the history's own faults are named.

#![no_main]

use std::sync::LazyLock;

use toolbatch::{Options, Report, Rule, check, explain, explain_in};

static REPORT: LazyLock<Report> =
    LazyLock::new(|| check(Rule::named("wrong-id").unwrap().example, &Options::default()).unwrap());

libfuzzer_sys::fuzz_target!(|line: &str| {
    let found = explain(line, Some(&REPORT)).map(|explanation| explanation.diagnostics).unwrap_or_default();
    assert!(found.iter().all(|diagnostic| REPORT.diagnostics.contains(diagnostic)));

    // The text may hold a history too, and a history alone is no error.
    let is_known = explain(line, None).is_some();
    assert_eq!(
        explain_in(line, Rule::named("tool-schema").unwrap().example, &Options::default()).is_some(),
        is_known
    );
    let history = serde_json::json!([{"role": "user", "content": line}]).to_string();
    assert_eq!(explain(&history, None), None);
});
