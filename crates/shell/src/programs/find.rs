//! `find`, whose flags form an expression after the folders.

use super::{Call, Kind::*, Program, Syntax, call::reads_operands_or_folder};
use crate::{Unknown, word::Word};

pub const PROGRAMS: &[Program] = &[Program::new(
    "find",
    find,
    &[
        (Switch, "-a -and -depth -empty -false -ls -not -o -or -print -print0 -prune -quit -true -xdev"),
        (Roaming, "-executable -follow -readable"),
        (Value, "-iname -ipath -iregex -name -path -regex -regextype -wholename -type -size -perm -user"),
        (Value, "-maxdepth -mindepth -amin -atime -cmin -ctime -mmin -mtime -newermt -printf"),
        (Input, "-newer"),
    ],
)
.syntax(Syntax::Own)];

fn find(call: &mut Call) -> Result<(), Unknown> {
    let words = std::mem::take(&mut call.operands);
    let is_operator = |word: &Word| matches!(word.text(), Some("!" | "(" | ")"));
    let count = words.iter().take_while(|word| !word.start.starts_with('-') && !is_operator(word)).count();
    let (folders, mut rest) = words.split_at(count);
    if folders.iter().any(Word::may_hide_flags) {
        return Err(Unknown::Expansion("find"));
    }
    call.operands = folders.to_vec();
    reads_operands_or_folder(call)?;

    while let Some(word) = rest.split_off_first() {
        let name = word.text().ok_or(Unknown::Expansion("find"))?;
        if is_operator(word) {
            continue;
        }
        if name == "-exec" {
            rest = exec(call, rest)?;
            continue;
        }
        let kind = call.program.flag(name).ok_or_else(|| call.program.unknown_flag(name))?.kind;
        if kind == Roaming {
            call.claims.read_everything();
        }
        if matches!(kind, Switch | Roaming) {
            continue;
        }
        let value = rest.split_off_first().filter(|value| value.is_single()).ok_or(call.refusal())?;
        if kind == Input {
            call.claims.read(call.scope, value);
        }
        // `%Y` looks at what a link leads to.
        if name == "-printf" && value.text().is_none_or(|format| format.contains('Y')) {
            call.claims.read_everything();
        }
    }
    Ok(())
}

/// Returns the words after the command.
fn exec<'a>(call: &mut Call, words: &'a [Word]) -> Result<&'a [Word], Unknown> {
    let ends = |pair: &[Word]| pair[1].is(";") || (pair[0].is("{}") && pair[1].is("+"));
    let length = 1 + words.windows(2).position(ends).ok_or(call.refusal())?;
    let command = &words[..length];
    // An unknown word could be the `;` after which `find` takes orders again.
    call.require(command.iter().all(|word| word.text().is_some()))?;
    call.require(!command.iter().any(|word| word.is("+")))?;
    call.run_with_any_arguments(command)?;
    Ok(&words[length + 1..])
}
