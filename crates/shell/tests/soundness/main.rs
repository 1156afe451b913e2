//! Runs commands in a scratch folder, and compares what they touched with what was claimed.

#![cfg(target_os = "linux")]

mod constructs;
mod flags;
mod generated;
mod samples;
mod scratch;
mod server;
mod trace;
mod verdict;

use std::{io::Write, process::Command};

/// Writes past the test runner's capture.
fn say_skipped(reason: &str) {
    std::io::stderr().write_all(format!("skipped: {reason}\n").as_bytes()).unwrap();
}

/// Says so if it is not.
fn is_installed(program: &str) -> bool {
    let lookup = Command::new("bash").args(["-c", "command -v \"$0\"", program]).output();
    let is_found = lookup.is_ok_and(|output| output.status.success());
    if !is_found {
        say_skipped(&format!("{program} is not installed"));
    }
    is_found
}
