//! A report, and a proposed repair.

use leptos::prelude::*;
use toolbatch::{Diagnostic, Report, Severity};

use super::{controls::*, numbers::count};
use crate::{
    app::{App, Selection},
    model::diff::Proposal,
};

const MOST_LISTED: usize = 100;
const MOST_CHANGES: usize = 8;

pub fn banner(report: &Report) -> AnyView {
    let number =
        |severity| report.diagnostics.iter().filter(|diagnostic| diagnostic.severity == severity).count();
    let (class, text) = match (number(Severity::Error), number(Severity::Warning)) {
        (0, 0) => ("verdict good", "✓ Valid. No faults found.".into()),
        (0, warnings) => ("verdict warning", format!("⚠ Accepted, with {}.", count(warnings, "warning"))),
        (errors, _) => ("verdict error", format!("✕ The API would reject this: {}.", count(errors, "error"))),
    };
    view! { <p class=class role="status">{text}</p> }.into_any()
}

/// With an `app`, each one can be selected.
pub fn diagnostics(found: &[Diagnostic], app: Option<App>) -> AnyView {
    let mut items: Vec<_> = found.iter().take(MOST_LISTED).map(|diagnostic| item(diagnostic, app)).collect();
    items.extend(and_more(found.len(), MOST_LISTED));
    group("diagnostics", items)
}

fn and_more(total: usize, shown: usize) -> Option<AnyView> {
    (total > shown).then(|| sentence("muted", &format!("And {} more.", total - shown)))
}

fn item(diagnostic: &Diagnostic, app: Option<App>) -> AnyView {
    let (class, severity) = match diagnostic.severity {
        Severity::Error => ("diagnostic error", "✕ error"),
        Severity::Warning => ("diagnostic warning", "⚠ warning"),
        Severity::Hint => ("diagnostic hint", "hint"),
    };
    let place = match (app, diagnostic.span) {
        (Some(app), Some(at)) => {
            let ends: Vec<_> = [at]
                .into_iter()
                .chain(diagnostic.related.iter().filter_map(|place| place.span).take(MOST_LISTED))
                .collect();
            let is_selected = move || {
                app.selection.get().is_some_and(|selection| {
                    ends.iter().any(|end| (end.start..end.end).contains(&selection.start))
                })
            };
            chip(format!("line {} · {}", at.line, diagnostic.path), is_selected, move || {
                app.selection.set(Some(Selection { start: at.start, end: at.end, is_from_editor: false }))
            })
        }
        _ => span("muted mono", &diagnostic.path),
    };
    group(
        class,
        vec![
            group("row", vec![span("severity", severity), span("mono", diagnostic.rule), place]),
            sentence("", &diagnostic.message),
            sentence("muted", diagnostic.help),
        ],
    )
}

pub fn proposal(proposal: &Proposal) -> AnyView {
    let mut parts: Vec<_> = proposal
        .changes
        .iter()
        .take(MOST_CHANGES)
        .map(|(path, message)| sentence("", &format!("`{path}` {message}")))
        .collect();
    parts.extend(and_more(proposal.changes.len(), MOST_CHANGES));
    let line = |(sign, text): &(char, String)| {
        let class = match sign {
            '+' => "added",
            '-' => "removed",
            _ => "same",
        };
        span(class, format!("{sign} {text}"))
    };
    parts.push(view! { <pre class="diff" tabindex="0" role="group" aria-label="Changes">{proposal.lines.iter().map(line).collect::<Vec<_>>()}</pre> }.into_any());
    parts.extend(
        (!proposal.report.ok).then(|| {
            sentence("problem", "Some errors are left, because only you can decide how to fix them.")
        }),
    );
    group("stack", parts)
}
