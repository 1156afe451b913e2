//! `awk`, for programs that spell none of its ways to reach a file or a command.

use super::{Call, Kind::*, Program, call::reads_operands};
use crate::Unknown;

pub const PROGRAMS: &[Program] = &[Program::new("awk", awk, &[(Value, "-F -v")])];

/// Looked for in strings and patterns too, since only a full parser can tell where those are.
const REACHING: &[&str] = &["system", "getline", "extension", "ARGV", "SYMTAB", "@", "\\\n"];

fn awk(call: &mut Call) -> Result<(), Unknown> {
    let program = call.take_first().ok_or(call.refusal())?;
    call.require(program.text().is_some_and(only_prints))?;
    // To gawk, these are network addresses.
    call.require(!call.operands.iter().any(|file| file.start.starts_with("/inet")))?;
    reads_operands(call)
}

fn only_prints(program: &str) -> bool {
    let pipes = program.split("||").any(|part| part.contains('|'));
    let redirects = program.split_once("print").is_some_and(|(_, rest)| rest.contains('>'));
    !pipes && !redirects && !REACHING.iter().any(|word| program.contains(word))
}
