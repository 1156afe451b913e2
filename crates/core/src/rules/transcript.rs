//! The faults of a transcript's file. Its reader finds them, so they have no check.

use super::{finding::Severity, id::RuleId, rule::Rule};

pub(crate) const RULES: &[&Rule] = &[&TORN_LINE, &LOST_PARENT];

const TORN_LINE: Rule = Rule {
    name: RuleId::TornLine,
    severity: Severity::Warning,
    cause: "A line of a Claude Code transcript is not JSON: the process stopped while writing it, or the disk was \
        full. The other lines are read without it.",
    help: "Leave the file as it is, or delete the line.",
    source: "Damaged files, resumed in Claude Code 2.1.358",
    example: r#"[
        {"type":"user","uuid":"1","parentUuid":null,"message":{"role":"user","content":"What is the weather?"}},
        "{\"type\":\"assistant\",\"uuid\":\"2\",\"par"]"#,
    ..Rule::DEFAULT
};

const LOST_PARENT: Rule = Rule {
    name: RuleId::LostParent,
    severity: Severity::Warning,
    cause: "A row of a Claude Code transcript names a parent that is not in the file. Older versions then resume \
        with only what follows it. toolbatch takes the message before it for the parent.",
    help: "Link the row to the message before it, as `toolbatch repair --write` does.",
    source: "anthropics/claude-code#24304",
    example: r#"[
        {"type":"user","uuid":"1","parentUuid":null,"message":{"role":"user","content":"What is the weather?"}},
        {"type":"user","uuid":"3","parentUuid":"2","message":{"role":"user","content":"In Oslo."}}]"#,
    ..Rule::DEFAULT
};

/// Whether Claude Code 2.1.358 was seen to get past this fault when it resumes.
pub(crate) fn is_mended_on_resume(rule: RuleId) -> bool {
    use RuleId::*;
    matches!(
        rule,
        MissingResult
            | OrphanResult
            | WrongId
            | DuplicateResult
            | EmptyText
            | ImageType
            | ThinkingSignature
            | EndsOnThinking
            | TornLine
            | LostParent
    )
}

/// What a diagnostic in a transcript says about Claude Code.
pub(crate) fn remark(rule: RuleId) -> &'static str {
    match rule {
        _ if is_mended_on_resume(rule) => " Claude Code mends this when it resumes.",
        RuleId::IdPattern | RuleId::ErrorResult => {
            " Claude Code stays stuck on this; `toolbatch repair --write` mends it in the file."
        }
        _ => "",
    }
}
