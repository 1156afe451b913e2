//! `sed`, whose scripts can read, write and run things of their own.

use super::{Call, Kind::*, Program, call::{reads_operands, writes_operands}, sed_script::{Stop, check}};
use crate::Unknown;

pub const PROGRAMS: &[Program] = &[Program::new(
    "sed",
    sed,
    &[(Switch, "-E -n -r -s -z --quiet --regexp-extended"), (Value, "-e --expression"), (Optional, "-i --in-place")],
)];

fn sed(call: &mut Call) -> Result<(), Unknown> {
    let backups = backup_suffixes(call)?;
    let has_bare_i = call.flags.last().is_some_and(|(flag, value)| *flag == "-i" && value.is_none());
    if call.has("-e --expression") {
        call.require_values("-e --expression", |script| check(script).is_ok())?;
    } else {
        let script = call.take_first().ok_or(call.refusal())?;
        call.require(script.text().is_some_and(|script| check(script).is_ok()))?;
    }
    if !call.has("-i --in-place") {
        return reads_operands(call);
    }
    // BSD takes the word after `-i` for a suffix, and the next for the script. GNU takes that for a file.
    if has_bare_i && let Some(second) = call.operands.first() {
        call.require(check(&second.start) != Err(Stop::MayWrite))?;
    }
    writes_operands(call)?;
    for file in &call.operands {
        for suffix in &backups {
            let mut backup = file.clone();
            backup.push(suffix);
            call.claims.write(call.scope, &backup)?;
        }
    }
    Ok(())
}

fn backup_suffixes(call: &Call) -> Result<Vec<String>, Unknown> {
    let mut suffixes = Vec::new();
    for (index, (flag, value)) in call.flags.iter().enumerate() {
        match (*flag, value, call.flags.get(index + 1)) {
            ("-i" | "--in-place", Some(suffix), _) => {
                // To GNU, a suffix with `*` can name another folder.
                let suffix = suffix.text().filter(|suffix| !suffix.contains(['*', '/']));
                suffixes.push(suffix.ok_or(call.refusal())?.to_owned());
            }
            // To BSD, the flag that follows is the suffix.
            ("-i", None, Some((next, _))) => suffixes.push((*next).to_owned()),
            _ => {}
        }
    }
    call.require(suffixes.len() <= 1)?;
    Ok(suffixes)
}
