//! From an error line to its rule, and to its place in a history.

use serde::Serialize;

use crate::{
    Diagnostic, Dialect, Input, Options, RULES, Report, Rule, RuleId, Severity, check, rules::Family,
};

/// Longer texts are logs, and an error is read from their end.
const LONGEST_TEXT: usize = 1 << 20;

/// What comes before the ids in the errors that name any.
const BEFORE_IDS: [&str; 7] = [
    "immediately after:",
    "result` blocks:",
    "with id",
    "following Ids:",
    "response messages:",
    "for tool call",
    "tool_call_id' of",
];

/// What an API error means.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct Explanation {
    /// The rule's name.
    pub rule: RuleId,
    /// What the fault is and how it usually comes about.
    pub cause: &'static str,
    /// What to do.
    pub help: &'static str,
    /// The places in the history, if one was given, that the error is about.
    pub diagnostics: Vec<Diagnostic>,
    /// Why the history, if one was given, could not be read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unreadable: Option<String>,
}

/// Explains an error, and finds its place in a history. One that cannot be read costs only the place.
pub fn explain_in<'s>(error: &str, history: impl Into<Input<'s>>, options: &Options) -> Option<Explanation> {
    let unplaced = explain(error, None)?;
    // Only the Messages API refuses OpenAI's roles, so that is where this history was sent.
    let sent_to = (unplaced.rule == RuleId::ForeignRole).then_some(Dialect::Anthropic);
    match check(history, &Options { dialect: options.dialect.or(sent_to), ..options.clone() }) {
        Ok(report) => explain(error, Some(&report)),
        Err(refusal) => Some(Explanation { unreadable: Some(refusal.message), ..unplaced }),
    }
}

/// Recognises an error however it was wrapped or escaped. With the history's `report`, it finds the place too.
pub fn explain(error: &str, report: Option<&Report>) -> Option<Explanation> {
    let text = squeeze(&error[error.ceil_char_boundary(error.len().saturating_sub(LONGEST_TEXT))..]);
    let mut best: Option<(usize, &Rule)> = None;
    for rule in RULES {
        // The most specific wording wins.
        for length in rule.api_errors.iter().filter_map(|pattern| matched_length(&text, pattern)) {
            best = best.filter(|best| best.0 >= length).or(Some((length, rule)));
        }
    }
    let worded = best?.1;
    let diagnostics = report.map(|report| locate(&text, worded, report)).unwrap_or_default();
    let rule = diagnostics.first().map_or(worded, |diagnostic| diagnostic.rule.rule());
    Some(Explanation { rule: rule.name, cause: rule.cause, help: rule.help, diagnostics, unreadable: None })
}

/// Keeps only what survives line wrapping, colour codes and any depth of escaping.
fn squeeze(text: &str) -> String {
    let mut squeezed = String::with_capacity(text.len());
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '\\' if characters.next_if_eq(&'u').is_some() => _ = characters.nth(3),
            '\\' => _ = characters.next_if(|letter| matches!(letter, 'n' | 'r' | 't')),
            '\u{1b}' => _ = characters.find(char::is_ascii_alphabetic),
            _ if character.is_ascii_alphanumeric() || matches!(character, '.' | ',' | ':') => {
                squeezed.push(character.to_ascii_lowercase())
            }
            '}' => squeezed.push('.'),
            '\u{2026}' => squeezed.push_str("..."),
            _ => {}
        }
    }
    squeezed
}

fn matched_length(mut text: &str, pattern: &str) -> Option<usize> {
    pattern.split('…').map(squeeze).try_fold(0, |length, part| {
        text = text.split_once(&part)?.1;
        Some(length + part.len())
    })
}

fn locate(text: &str, worded: &Rule, report: &Report) -> Vec<Diagnostic> {
    let is_alike =
        |rule: &Rule| rule.name == worded.name || rule.family == worded.family && rule.family != Family::Own;
    let mut candidates: Vec<&Diagnostic> =
        report.diagnostics.iter().filter(|diagnostic| is_alike(diagnostic.rule.rule())).collect();

    // The API's indexes may count merged messages, so ids come first.
    let named = named_ids(text);
    if !named.is_empty() {
        candidates.retain(|diagnostic| diagnostic.ids.iter().any(|id| is_among(&squeeze(id), &named)));
        return candidates.into_iter().cloned().collect();
    }
    let path = text
        .split_once("messages.")
        .map(|(_, rest)| format!("messages.{}.", rest.split(['.', ':']).next().unwrap_or_default()));
    let is_at_path = |found: &str| path.as_ref().is_some_and(|path| [found, "."].concat().starts_with(path));
    let tests: [&dyn Fn(&Diagnostic) -> bool; 3] = [
        &|diagnostic| diagnostic.severity == Severity::Error,
        &|diagnostic| {
            is_at_path(&diagnostic.path) || diagnostic.related.iter().any(|place| is_at_path(&place.path))
        },
        &|diagnostic| diagnostic.rule == worded.name,
    ];
    for test in tests {
        if candidates.iter().any(|candidate| test(candidate)) {
            candidates.retain(|candidate| test(candidate));
        }
    }
    candidates.into_iter().cloned().collect()
}

/// The lists of ids that a squeezed error names, each with whatever follows it.
fn named_ids(text: &str) -> Vec<&str> {
    let markers = BEFORE_IDS.map(squeeze);
    let starts = markers.iter().flat_map(|marker| text.match_indices(marker.as_str()).take(16));
    let lists = starts.map(|(at, marker)| text[at + marker.len()..].trim_start_matches(':'));
    let lists = lists.map(|list| list.split_once("wasfound").map_or(list, |(id, _)| id));
    lists.filter(|list| list.starts_with(|first: char| first.is_ascii_alphanumeric())).collect()
}

fn is_among(id: &str, lists: &[&str]) -> bool {
    // Text may have run into an id, which only a long one shows.
    let is_end = |rest: &str| id.len() >= 16 || rest.is_empty() || rest.starts_with(['.', ',', ':']);
    let is_abridged = |list: &str| list.split_once("...").is_some_and(|(start, _)| id.starts_with(start));
    let starts_with_id = |list: &str| list.strip_prefix(id).is_some_and(is_end) || is_abridged(list);
    lists.iter().any(|list| {
        let commas = list.match_indices(',').take(256);
        starts_with_id(list) || commas.into_iter().any(|(at, _)| starts_with_id(&list[at + 1..]))
    })
}
