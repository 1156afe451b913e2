//! The Inspect view: a history as text and as turns, with its faults and their repair.

use std::sync::Arc;

use leptos::prelude::*;
use strum::VariantArray;
use toolbatch::{Dialect, Format, inspect::End};

use super::{
    controls::*,
    diagram, editor,
    explanation::{explained, lookup},
    inspected::inspected,
    repair, stats, verdict,
};
use crate::{
    app::App,
    model::{file_name, proposal::Proposal},
};

pub fn embedded(app: App) -> AnyView {
    // The editor is the heaviest part, so an embed loads it only for an edit.
    let is_editing = app.is_editing;
    group(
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
    )
}

pub fn view(app: App) -> AnyView {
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
        let applied = offered.clone();
        let buttons = vec![
            button("Apply the repair", "primary", move || {
                app.change(None, |work| {
                    work.pasted = Some(applied.output.clone());
                    if applied.converted_from.is_some() {
                        work.session.file_name = file_name::as_json(&work.session.file_name);
                    }
                    // As plain JSON, it would be judged as finished.
                    if applied.converted_from == Some(Format::Transcript) {
                        work.session.is_running.get_or_insert(true);
                    }
                });
                app.selection.set(None);
                app.host().focus("History text");
            }),
            button("Cancel", "", move || proposal.set(None)),
        ];
        group("item", vec![repair::view(offered), group("row", buttons)])
    });
    let banner = inspected(app, |inspection| verdict::banner(&inspection.report));
    let report = dynamic(move || {
        match &*app.inspection.read() {
        Ok(inspection) => {
            let inspection = inspection.clone();
            paged("List more", verdict::MOST_LISTED, move |most| {
                let found = &inspection.report.diagnostics;
                (verdict::diagnostics(found, most, Some(app)), found.len() > most)
            })
        }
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
        vec![banner, offer, report, group("row", vec![dialect(app), still_running(app)])],
    )
}

fn dialect(app: App) -> AnyView {
    let name = |dialect: Dialect| String::from(<&str>::from(dialect));
    let chosen = move || app.read(|session| session.dialect);
    let options = move || {
        let detected = match &*app.inspection.read() {
            Ok(inspection) if chosen().is_none() => {
                format!("By its shape: {}", name(inspection.report.dialect))
            }
            _ => "By its shape".into(),
        };
        let named = Dialect::VARIANTS.iter().map(|&dialect| (name(dialect), name(dialect)));
        [(String::new(), detected)].into_iter().chain(named).collect()
    };
    let choose = move |chosen: String| {
        app.edit(|session| {
            session.dialect = Dialect::VARIANTS.iter().copied().find(|&dialect| name(dialect) == chosen)
        });
    };
    group("choice", vec![select("Dialect", options, move || chosen().map(name).unwrap_or_default(), choose)])
}

/// A transcript is taken to be in progress, and anything else to be finished, until this says otherwise.
fn still_running(app: App) -> AnyView {
    let said = move || app.read(|session| session.is_running);
    let is_transcript =
        move || app.inspection.read().as_ref().is_ok_and(|found| found.report.format == Format::Transcript);
    let is_running = move || said().unwrap_or_else(is_transcript);
    let ends_unanswered = move || {
        app.inspection.read().as_ref().is_ok_and(|found| {
            let mut last = found.rows.iter().rev().take_while(|row| row.end.is_some());
            last.any(|row| row.end == Some(End::Unanswered))
        })
    };
    let flip = move || {
        let flipped = !untrack(is_running);
        app.edit(|session| session.is_running = Some(flipped));
    };
    when(
        move || said().is_some() || is_transcript() || ends_unanswered(),
        move || switch("The last calls are still running", is_running, flip),
    )
}
