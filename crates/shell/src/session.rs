//! What only matters in a shell that outlives its commands.
//!
//! These are asked about text that may not parse, so they take quoted text for code too.
//! A false alarm only costs waits.

use crate::{
    Unknown,
    names::{is_name, lists},
    screen::MOST_BYTES,
    variables::check_shell_variable,
};

const REDEFINING: &str = ". alias bind builtin coproc declare enable eval exec export fc function getopts hash \
    let local mapfile readarray readonly setopt shopt source trap typeset unalias unset";
/// These set the variables that they name.
const ASSIGNING: &str = "for printf read select";
/// Words that may stand before a command's name.
const LEADING: &str = "! -p command do elif else if then time until while {";

/// An interactive shell replaces `!!` and `!name` with an earlier command.
pub fn refuse_history(command: &str) -> Result<(), Unknown> {
    if command.split('!').skip(1).any(|rest| !rest.starts_with([' ', '='])) {
        return Err(Unknown::Construct("`!`, which may recall an earlier command"));
    }
    Ok(())
}

/// Whether the shell may afterwards no longer mean `ls` by `ls`.
pub fn may_redefine(command: &str) -> bool {
    if command.len() > MOST_BYTES {
        return true;
    }
    let text = command.replace("\\\n", "").replace(['\\', '\'', '"'], "");
    let mut parts = text.split_inclusive([';', '&', '|', '\n', '(', ')']).peekable();
    let mut follows_parenthesis = false;
    while let Some(part) = parts.next() {
        let words: Vec<&str> = part
            .split([' ', '\t', ';', '&', '|', '\n', '(', ')'])
            .filter(|word| !word.is_empty())
            .skip_while(|word| lists(LEADING, word))
            .collect();
        let opens_nothing = part.ends_with('(') && parts.peek().is_some_and(|next| next.trim_ascii() == ")");
        let defines_function = opens_nothing && words.len() == 1;
        if defines_function || may_run_builtin(&words, follows_parenthesis) {
            return true;
        }
        follows_parenthesis = part.ends_with(')');
    }
    false
}

fn may_run_builtin(words: &[&str], follows_parenthesis: bool) -> bool {
    let Some((first, rest)) = words.split_first() else { return false };
    let is_reserved = |name: &str| is_name(name) && check_shell_variable(name).is_err();
    let redefines = |word: &&str| {
        let assigned = word.split_once('=').map(|(name, _)| name.trim_end_matches('+'));
        assigned.is_some_and(is_reserved) || lists(REDEFINING, word.split(['<', '>']).next().unwrap_or(word))
    };
    // After an assignment, a redirection or a substitution, any word may be the command.
    if first.contains(['=', '<', '>'])
        || first.bytes().all(|byte| byte.is_ascii_digit())
        || follows_parenthesis
    {
        return words.iter().any(redefines);
    }
    let is_computed = first.contains(['$', '`']) && !first.contains('/');
    let assigns = lists(ASSIGNING, first) && rest.iter().any(|word| is_reserved(word));
    // `set -k` turns arguments into variables.
    let sets_keyword = *first == "set" && rest.iter().any(|word| word.contains('k'));
    is_computed || assigns || sets_keyword || redefines(first)
}
