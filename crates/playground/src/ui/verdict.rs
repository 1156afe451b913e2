//! A report and its diagnostics.

use leptos::prelude::*;
use toolbatch::{Diagnostic, Report, Severity};

use super::{controls::*, numbers::count};
use crate::app::{App, Selection};

pub const MOST_LISTED: usize = 100;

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

/// Errors, then warnings, then hints, each in the order of the text.
pub fn worst_first(found: &[Diagnostic], most: usize) -> Vec<&Diagnostic> {
    let mut sorted = Vec::new();
    for severity in [Severity::Error, Severity::Warning, Severity::Hint] {
        sorted.extend(
            found.iter().filter(|diagnostic| diagnostic.severity == severity).take(most - sorted.len()),
        );
    }
    sorted
}

/// With an `app`, each one can be selected.
pub fn diagnostics(found: &[Diagnostic], most: usize, app: Option<App>) -> AnyView {
    let mut items: Vec<_> =
        worst_first(found, most).into_iter().map(|diagnostic| item(diagnostic, app)).collect();
    if found.len() > most {
        items.push(sentence("muted", &format!("And {} more.", found.len() - most)));
    }
    group("diagnostics", items)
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
                app.selection.set(Some(Selection { start: at.start, end: at.end, is_from_editor: false }));
                app.is_editing.set(true);
                app.host().reveal_editor();
            })
        }
        _ => span("muted mono", &diagnostic.path),
    };
    group(
        class,
        vec![
            group("row", vec![span("severity", severity), span("mono", &*diagnostic.rule), place]),
            sentence("", &diagnostic.message),
            sentence("muted", diagnostic.help),
        ],
    )
}
