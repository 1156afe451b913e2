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

/// Says so if it is not, past the test runner's capture.
fn is_installed(program: &str) -> bool {
    let lookup = Command::new("bash").args(["-c", "command -v \"$0\"", program]).output();
    let is_found = lookup.is_ok_and(|output| output.status.success());
    if !is_found {
        std::io::stderr().write_all(format!("skipped: {program} is not installed\n").as_bytes()).unwrap();
    }
    is_found
}
