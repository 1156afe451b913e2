//! From an error line to its rule, and to its place in a history.

use rustc_hash::FxHashSet;
use serde::Serialize;

use crate::{Diagnostic, RULES, Report, Rule, Severity};

/// Longer texts are logs, and an error is read from their end.
const LONGEST_TEXT: usize = 1 << 20;

/// What an API error means.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Explanation {
    /// The rule's name.
    pub rule: &'static str,
    /// What the fault is and how it usually comes about.
    pub cause: &'static str,
    /// What to do.
    pub help: &'static str,
    /// The places in the history, if one was given, that the error is about.
    pub diagnostics: Vec<Diagnostic>,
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
    let rule = diagnostics.first().and_then(|diagnostic| Rule::named(diagnostic.rule)).unwrap_or(worded);
    Some(Explanation { rule: rule.name, cause: rule.cause, help: rule.help, diagnostics })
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
    let is_pairing = |rule: &Rule| {
        rule.reads_as_missing_result
            || matches!(
                rule.name,
                "orphan-result" | "duplicate-result" | "server-call-answered" | "duplicate-id" | "reused-id"
            )
    };
    let is_shape = |rule: &Rule| {
        matches!(
            rule.name,
            "block-shape"
                | "result-content"
                | "empty-text"
                | "empty-message"
                | "system-position"
                | "foreign-role"
        )
    };
    let is_alike = |rule: &Rule| {
        rule.name == worded.name
            || is_pairing(rule) && is_pairing(worded)
            || is_shape(rule) && is_shape(worded)
    };
    let mut candidates: Vec<&Diagnostic> = report
        .diagnostics
        .iter()
        .filter(|diagnostic| Rule::named(diagnostic.rule).is_some_and(is_alike))
        .collect();

    // The API's indexes may count merged messages, so ids come first.
    let words: FxHashSet<&str> =
        text.split(['.', ',', ':']).flat_map(|word| [word, between(word, "withid", "wasfound")]).collect();
    let path = text
        .split_once("messages.")
        .map(|(_, rest)| format!("messages.{}.", rest.split(['.', ':']).next().unwrap_or_default()));
    let is_at_path = |found: &str| path.as_ref().is_some_and(|path| [found, "."].concat().starts_with(path));
    let tests: [&dyn Fn(&Diagnostic) -> bool; 4] = [
        &|diagnostic| diagnostic.ids.iter().any(|id| words.contains(&*squeeze(id))),
        &|diagnostic| diagnostic.severity == Severity::Error,
        &|diagnostic| {
            is_at_path(&diagnostic.path) || diagnostic.related.iter().any(|place| is_at_path(&place.path))
        },
        &|diagnostic| diagnostic.rule == worded.name,
    ];
    for (index, test) in tests.into_iter().enumerate() {
        if candidates.iter().any(|candidate| test(candidate)) {
            candidates.retain(|candidate| test(candidate));
            if index == 0 {
                break;
            }
        }
    }
    candidates.into_iter().cloned().collect()
}

fn between<'t>(text: &'t str, before: &str, after: &str) -> &'t str {
    text.split_once(before).and_then(|(_, rest)| rest.split_once(after)).map_or(text, |(inner, _)| inner)
}
