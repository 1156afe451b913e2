//! Any text as an API error: nothing panics, and only the history's own faults are named.

#![no_main]

use std::sync::LazyLock;

use toolbatch::{Options, Report, Rule, check, explain};

static REPORT: LazyLock<Report> =
    LazyLock::new(|| check(Rule::named("wrong-id").unwrap().example, &Options::default()).unwrap());

libfuzzer_sys::fuzz_target!(|line: &str| {
    let found = explain(line, Some(&REPORT)).map(|explanation| explanation.diagnostics).unwrap_or_default();
    assert!(found.iter().all(|diagnostic| REPORT.diagnostics.contains(diagnostic)));
});
