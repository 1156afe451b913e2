//! The Inspect view: a history as text and as turns, with its faults and their repair.

use leptos::prelude::*;
use strum::VariantArray;
use toolbatch::{Dialect, Error, Format, inspect::End};

use super::{
    controls::*,
    diagram, editor,
    explanation::{beside_history, explained, lookup},
    inspected::inspected,
    log,
    offer::{Mender, Offer},
    recorded::Recorded,
    stats, verdict,
};
use crate::{app::App, model::proposal::Proposal};

/// A longer text that cannot be read is no error line.
const LONGEST_ERROR: usize = 1 << 16;

pub fn embedded(app: App) -> AnyView {
    // The editor is the heaviest part, so an embed loads it only for an edit.
    let is_editing = app.is_editing;
    group(
        "stack",
        vec![
            findings(app, |_, _| None),
            diagram::view(app),
            when(move || is_editing.get(), move || editor::view(app)),
            when(
                move || !is_editing.get(),
                move || group("row", vec![button("Edit the history", "", move || is_editing.set(true))]),
            ),
        ],
    )
}

pub fn view(app: App, recorded: Recorded) -> AnyView {
    group(
        "columns",
        vec![
            group("column", vec![editor::view(app), lookup(app)]),
            group(
                "column leading",
                vec![
                    findings(app, Proposal::in_transcript),
                    log::view(app),
                    diagram::view(app),
                    stats::view(app, recorded),
                ],
            ),
        ],
    )
}

fn findings(app: App, mender: Mender) -> AnyView {
    let offer = Offer::new(app, mender);
    let banner = inspected(app, |inspection| match &inspection.log {
        Some((log, _)) => verdict::log_banner(log, &inspection.report),
        None => verdict::banner(&inspection.report),
    });
    let explanation = inspected(app, move |inspection| {
        inspection.explanation.as_ref().map_or_else(nothing, |explanation| beside_history(app, explanation))
    });
    let report = dynamic(move || match &*app.inspection.read() {
        Ok(inspection) => {
            let inspection = inspection.clone();
            paged("List more", verdict::MOST_LISTED, move |most| {
                let found = &inspection.report.diagnostics;
                (verdict::diagnostics(found, most, Some(app)), found.len() > most)
            })
        }
        Err(error) => unread(app, error),
    });
    let format = inspected(app, |inspection| {
        span("tag", format!("read as {}", <&str>::from(inspection.report.format)))
    });
    card(
        "Verdict",
        vec![format, offer.button()],
        vec![banner, explanation, offer.view(), report, group("row", vec![dialect(app), still_running(app)])],
    )
}

/// The text is empty, or only an error line, or a history that is refused, with or without one.
fn unread(app: App, error: &Error) -> AnyView {
    let text = app.text.get();
    if text.trim().is_empty() {
        return sentence("muted", "Paste or drop a history, a log of requests, or an error line.");
    }
    let explanation = if text.len() < LONGEST_ERROR { toolbatch::explain(&text, None) } else { None };
    match explanation {
        None => verdict::refusal(error),
        Some(explanation) if explanation.unreadable.is_none() => explained(app, &explanation, false),
        Some(explanation) => {
            group("stack", vec![verdict::refusal(error), explained(app, &explanation, false)])
        }
    }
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
