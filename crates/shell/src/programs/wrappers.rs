//! Programs that run another.

use super::{Call, Kind::*, Program, Syntax};
use crate::{Unknown, variables::check_exported, word::Word};

pub const PROGRAMS: &[Program] = &[
    Program::new("timeout", timeout, &[(Value, "-k")]).syntax(Syntax::Wrapper),
    Program::new("env", env, &[]).syntax(Syntax::Wrapper),
    Program::new("xargs", xargs, &[(Switch, "-0 -r -t --no-run-if-empty --null"), (Value, "-d -I -L -n -P")])
        .syntax(Syntax::Wrapper),
];

fn timeout(call: &mut Call) -> Result<(), Unknown> {
    let duration = call.take_first();
    call.require(duration.is_some_and(|duration| duration.is_single()))?;
    let command = std::mem::take(&mut call.operands);
    call.run(&command)
}

fn env(call: &mut Call) -> Result<(), Unknown> {
    let words = std::mem::take(&mut call.operands);
    for (index, word) in words.iter().enumerate() {
        let Some((name, _)) = word.start.split_once('=') else { return call.run(&words[index..]) };
        check_exported(name, &word.after(name.len() + 1))?;
    }
    Ok(())
}

fn xargs(call: &mut Call) -> Result<(), Unknown> {
    let mut command = std::mem::take(&mut call.operands);
    if command.is_empty() {
        command.push(Word::known("echo"));
    }
    // The marker is replaced by input, and some versions do that in the program's name too.
    let spares_name = |marker: &Word| marker.text().is_some_and(|marker| !command[0].start.contains(marker));
    call.require(call.values("-I").all(spares_name))?;
    call.run_with_any_arguments(&command)
}
