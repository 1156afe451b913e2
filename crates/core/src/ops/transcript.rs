//! What a report says about a Claude Code transcript, beyond its main conversation.

use std::ops::Range;

use super::diagnostic::Diagnostic;
use crate::{
    RuleId, Severity,
    input::{Flaw, Note, Source},
    order::sorted_by_place,
    rules::transcript::remark,
};

/// The faults of the file itself, each with its place in the page.
pub(super) fn flaws(source: &Source) -> Vec<(RuleId, Range<usize>)> {
    let Some(transcript) = &source.transcript else { return Vec::new() };
    let place = |note: &Note| match *note {
        Note::TornLine(ref range) => (RuleId::TornLine, range.clone()),
        Note::Row(id, flaw) => {
            let rule = if matches!(flaw, Flaw::NotARow) { RuleId::TornLine } else { RuleId::LostParent };
            (rule, source.range(transcript.rows.document.at(id)))
        }
    };
    transcript.notes.iter().map(place).collect()
}

/// The faults of the main conversation with those of the file and of sub-agents, and what Claude Code makes of each.
pub(super) fn completed(
    source: &Source,
    mut found: Vec<Diagnostic>,
    of_sides: Vec<Diagnostic>,
) -> Vec<Diagnostic> {
    let (rules, ranges): (Vec<_>, Vec<_>) = flaws(source).into_iter().unzip();
    let mut spans = source.spans_of(&ranges).into_iter().flatten();
    for rule in rules {
        let message = match rule {
            RuleId::TornLine => "This line is torn, and was left out.",
            _ => "This row's parent is not in the file.",
        };
        found.push(Diagnostic { fixable: true, ..Diagnostic::of_whole(rule, message.into(), spans.next()) });
    }
    found.iter_mut().for_each(|diagnostic| diagnostic.message.push_str(remark(diagnostic.rule)));
    for mut diagnostic in of_sides {
        diagnostic.message.push_str(" This is in a sub-agent's conversation, which the path counts in.");
        found.push(Diagnostic { fixable: false, ..diagnostic });
    }
    // People interrupt Claude while it thinks, and the client never sends such a reply.
    for diagnostic in found.iter_mut().filter(|diagnostic| diagnostic.rule == RuleId::EndsOnThinking) {
        diagnostic.severity = Severity::Hint;
    }
    let line = |diagnostic: &Diagnostic| diagnostic.span.map_or(0, |span| span.line as u32);
    sorted_by_place(&found, line).into_iter().cloned().collect()
}
