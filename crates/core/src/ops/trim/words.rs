//! What the user said beside results, which a cut must not take along with them.

use crate::{
    history::{
        Block, History, Kind, Role, Turn,
        salvage::{MORE_OUTPUT, OUTPUT_END, OUTPUT_START},
    },
    names::Names,
};

/// The blocks of a turn that are neither results, nor tool output that was moved out of one, nor a harness's reminders.
pub(super) fn words_in<'h, 'a>(history: &'h History<'a>, turn: &Turn) -> Vec<&'h Block<'a>> {
    let mut words = Vec::new();
    // Output that was moved beside the results has no mark at its end, so only text ends it.
    let (mut is_in_output, mut is_in_moved_output) = (false, false);
    for block in history.blocks_in(turn).filter(|block| turn.role == Role::User && block.is_said()) {
        let head = block.text().map(|text| text.head(24)).unwrap_or_default();
        if OUTPUT_START.iter().any(|label| head.starts_with(label)) {
            is_in_output = true;
        } else if head.starts_with(OUTPUT_END) {
            is_in_output = false;
        } else if head.starts_with(MORE_OUTPUT) {
            is_in_moved_output = true;
        } else if !is_in_output
            && (block.kind == Kind::Text || !is_in_moved_output)
            && !is_reminder(block, &head)
        {
            is_in_moved_output = false;
            words.push(block);
        }
    }
    words
}

fn is_reminder(block: &Block, head: &str) -> bool {
    let is_whole =
        |text: &str| text.split_once("</system-reminder>").is_some_and(|(_, rest)| rest.trim().is_empty());
    head.trim_start().starts_with("<system-reminder>")
        && block.text().and_then(|text| text.string()).is_some_and(|text| is_whole(&text))
}

/// The last copy of each block, in order.
pub(super) fn without_repeats<'h, 'a>(words: &[&'h Block<'a>]) -> Vec<&'h Block<'a>> {
    let mut seen = Names::default();
    let is_new = |block: &&Block| seen.add(block.text().unwrap_or(block.json).compact().into());
    let mut distinct: Vec<_> = words.iter().copied().rev().filter(is_new).collect();
    distinct.reverse();
    distinct
}
