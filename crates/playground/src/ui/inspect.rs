//! The Inspect view: a history as text and as turns, with its faults and their repair.

use std::sync::Arc;

use leptos::prelude::*;

use super::{
    controls::*,
    diagram, editor,
    explanation::{explained, lookup},
    inspected, stats, verdict,
};
use crate::{app::App, model::diff::Proposal};

pub fn view(app: App) -> AnyView {
    if app.is_embedded {
        // The editor is the heaviest part, so an embed loads it only for an edit.
        let is_editing = RwSignal::new(false);
        return group(
            "stack",
            vec![
                findings(app),
                diagram::view(app),
                when(move || is_editing.get(), move || editor::view(app)),
                when(
                    move || !is_editing.get(),
                    move || group("row", vec![button("Edit the history", "", move || is_editing.set(true))]),
                ),
            ],
        );
    }
    group(
        "columns",
        vec![
            group("column", vec![editor::view(app), lookup(app)]),
            group("column leading", vec![findings(app), diagram::view(app), stats::view(app)]),
        ],
    )
}

fn findings(app: App) -> AnyView {
    let proposal = RwSignal::new(None::<Arc<Proposal>>);
    effect(move || {
        app.inspection.track();
        proposal.set(None);
    });
    let propose = move || {
        let format = app.inspection.get_untracked().map(|inspection| inspection.report.format);
        proposal.set(
            format
                .ok()
                .and_then(|format| {
                    Proposal::new(&app.text.get_untracked(), format, &untrack(|| app.options()))
                })
                .map(Arc::new),
        );
    };
    let can_repair = move || {
        proposal.read().is_none()
            && app.inspection.read().as_ref().is_ok_and(|inspection| {
                inspection.report.diagnostics.iter().any(|diagnostic| diagnostic.fixable)
            })
    };
    let offer = dynamic(move || {
        let Some(offered) = proposal.get() else { return nothing() };
        let output = offered.output.clone();
        let buttons = vec![
            button("Apply the repair", "primary", move || {
                app.change(None, |work| work.pasted = Some(output.clone()));
                app.selection.set(None);
                app.host().focus("History text");
            }),
            button("Cancel", "", move || proposal.set(None)),
        ];
        group("item", vec![verdict::proposal(&offered), group("row", buttons)])
    });
    let banner = inspected(app, |inspection| verdict::banner(&inspection.report));
    let report = dynamic(move || {
        match &*app.inspection.read() {
        Ok(inspection) => verdict::diagnostics(&inspection.report.diagnostics, Some(app)),
        Err(_) if app.text.read().trim().is_empty() => sentence("muted", "Paste or drop a history, or an error line."),
        Err(error) => match app.text.with(|text| (text.len() < 1 << 16).then(|| toolbatch::explain(text, None)).flatten()) {
            Some(explanation) => explained(app, &explanation),
            None => view! { <div role="status">{sentence("verdict error", &format!("✕ This cannot be read. {}", error.message))}</div> }.into_any(),
        },
    }
    });
    let format = inspected(app, |inspection| {
        span("tag", format!("read as {}", <&str>::from(inspection.report.format)))
    });
    card(
        "Verdict",
        vec![format, when(can_repair, move || button("Repair…", "primary", propose))],
        vec![banner, offer, report],
    )
}
