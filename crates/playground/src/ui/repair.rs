//! A proposed repair: what it does, and the lines that it changes.

use std::sync::Arc;

use leptos::prelude::*;

use super::controls::*;
use crate::model::{
    diff::{Line, diff},
    proposal::Proposal,
};

const FIRST_CHANGES: usize = 8;
const FIRST_LINES: usize = 400;

pub fn view(proposal: Arc<Proposal>) -> AnyView {
    let conversion = match proposal.conversion() {
        Some(note) => sentence("effect warning", &note),
        None if proposal.keeps_transcript() => sentence(
            "effect",
            "No line is added or removed, so Claude Code can resume from the download. Close the session, and keep a copy of its file, before you replace that.",
        ),
        None => nothing(),
    };
    let left = match proposal.leaves_errors {
        false => nothing(),
        true if proposal.keeps_transcript() => {
            sentence("problem", "Some errors are left, because they cannot be fixed inside their lines.")
        }
        true => sentence("problem", "Some errors are left, because only you can decide how to fix them."),
    };
    let (before, after) = (proposal.before.clone(), proposal.after.clone());
    let changes = paged("List more changes", FIRST_CHANGES, move |most| {
        let listed = proposal.changes.iter().take(most);
        let sentences = listed.map(|change| sentence("", change));
        (group("changes", sentences.collect()), proposal.changes.len() > most)
    });
    let lines = paged("Show later changes", FIRST_LINES, move |most| {
        let (lines, has_more) = diff(&before, &after, most);
        (pane("diff", "Changes", lines.into_iter().map(line).collect()), has_more)
    });
    stack(vec![conversion, changes, lines, left])
}

fn line(line: Line) -> AnyView {
    let class = match line.sign {
        '+' => "added",
        '-' => "removed",
        _ => "same",
    };
    let sign = line.sign;
    let draw = move |[before, change, after]: [String; 3]| {
        let change = span(if change.is_empty() { "" } else { "changed" }, change);
        group(class, vec![span("", format!("{sign} {before}")), change, span("", after)])
    };
    let whole = line.parts(true);
    if !line.is_very_long() {
        return draw(whole);
    }
    let part = line.parts(false);
    paged("Show the whole line", 1, move |most| match most {
        1 => (draw(part.clone()), true),
        _ => (draw(whole.clone()), false),
    })
}
