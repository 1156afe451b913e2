//! The Inspect view: a history as text and as turns, with its faults and their repair.

use std::sync::Arc;

use leptos::{html, prelude::*};
use toolbatch::{Explanation, inspect::Inspection};

use super::{controls::*, diagram, stats, verdict};
use crate::{app::App, model::diff::Proposal};

const MOST_MARKS: usize = 2000;

pub fn view(app: App) -> AnyView {
    if app.is_embedded {
        // The editor is the heaviest part, so an embed loads it only for an edit.
        let is_editing = RwSignal::new(false);
        return group(
            "stack",
            vec![
                findings(app),
                diagram::view(app),
                when(move || is_editing.get(), move || editor(app)),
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
            group("column", vec![editor(app), lookup(app)]),
            group("column leading", vec![findings(app), diagram::view(app), stats::view(app)]),
        ],
    )
}

fn editor(app: App) -> AnyView {
    let parent = NodeRef::<html::Div>::new();
    Effect::new(move |_| parent.get().iter().for_each(|parent| app.host().open_editor(parent)));
    app.typed.set_value(None);
    Effect::new(move |_| {
        let text = app.text.get();
        if app.typed.try_update_value(Option::take).flatten().is_none_or(|typed| typed != text) {
            app.host().show_text(&text);
        }
        app.host().show_marks(&marks(&app.inspection.read()));
    });
    Effect::new(move |_| {
        app.selection
            .get()
            .filter(|selection| !selection.is_from_editor)
            .iter()
            .for_each(|selection| app.host().show_selection(selection.start, selection.end))
    });

    let is_pasted = move || app.pasted.read().is_some();
    let actions = vec![
        button("Clear", "", move || {
            app.paste(Some("".into()));
            app.host().focus("History text");
        }),
        button("Open a file", "", move || app.host().choose_file()),
        button("Copy", "", move || app.host().copy(&app.text.get_untracked())),
        button("Download", "", move || app.host().download(&app.text.get_untracked())),
    ];
    card(
        "History",
        actions,
        vec![
            when(
                move || !is_pasted(),
                || {
                    sentence(
                        "muted",
                        "This is the conversation from Build and Run. Clear it, then paste or drop your own: JSON, a Python repr, a curl command, a Claude Code transcript, or only an error line.",
                    )
                },
            ),
            when(is_pasted, move || {
                group(
                    "row",
                    vec![
                        span("muted", "This text is separate from Build and Run."),
                        button("Show the conversation from Run", "quiet", move || app.paste(None)),
                    ],
                )
            }),
            view! { <div class="editor" node_ref=parent></div> }.into_any(),
        ],
    )
}

fn marks(inspection: &Result<Arc<Inspection>, toolbatch::Error>) -> String {
    let diagnostics =
        inspection.iter().flat_map(|inspection| &inspection.report.diagnostics).take(MOST_MARKS);
    let marks: Vec<_> = diagnostics
        .filter_map(|diagnostic| {
            Some((diagnostic.span?.start, diagnostic.span?.end, diagnostic.severity, &diagnostic.message))
        })
        .collect();
    let stop = inspection.as_ref().err().and_then(|error| Some((error.line?, error.column?, &error.message)));
    serde_json::to_string(&(marks, stop)).unwrap_or_default()
}

fn findings(app: App) -> AnyView {
    let proposal = RwSignal::new(None::<Arc<Proposal>>);
    Effect::new(move |_| {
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
            button("Apply the repair", "primary", move || app.paste(Some(output.clone()))),
            button("Cancel", "", move || proposal.set(None)),
        ];
        group("item", vec![verdict::proposal(&offered), group("row", buttons)])
    });
    let banner = dynamic(move || {
        app.inspection
            .read()
            .as_ref()
            .map_or_else(|_| nothing(), |inspection| verdict::banner(&inspection.report))
    });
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
    let format = dynamic(move || {
        app.inspection.read().as_ref().map_or_else(
            |_| nothing(),
            |inspection| span("tag", format!("read as {}", <&str>::from(inspection.report.format))),
        )
    });
    card(
        "Verdict",
        vec![format, when(can_repair, move || button("Repair…", "primary", propose))],
        vec![banner, offer, report],
    )
}

fn explained(app: App, explanation: &Explanation) -> AnyView {
    group(
        "stack",
        vec![
            sentence(
                "effect",
                &match explanation.diagnostics[..] {
                    [] => format!(
                        "This error is most likely `{}`. The history that caused it would tell for sure.",
                        explanation.rule
                    ),
                    _ => format!("This error is `{}`.", explanation.rule),
                },
            ),
            sentence("", explanation.cause),
            sentence("", explanation.help),
            verdict::diagnostics(&explanation.diagnostics, Some(app)),
        ],
    )
}

fn lookup(app: App) -> AnyView {
    let error = Memo::new(move |_| app.read(|session| session.api_error.clone()));
    let answer = dynamic(move || {
        match toolbatch::explain(
            &error.read(),
            app.inspection.read().as_ref().ok().map(|inspection| &inspection.report),
        ) {
            Some(explanation) => explained(app, &explanation),
            None if error.read().trim().is_empty() => nothing(),
            None => sentence("muted", "This is not an error about tools or messages that toolbatch knows."),
        }
    });
    card(
        "Got a 400?",
        vec![],
        vec![
            field(
                "Paste the API's error to find its place in the history",
                Field::Code,
                move || error.get(),
                move |text| app.edit(|session| session.api_error = text),
            ),
            answer,
            switch(
                "My gateway does not merge turns (Bedrock, DeepSeek)",
                move || app.read(|session| session.strict_endpoint),
                move || app.edit(|session| session.strict_endpoint ^= true),
            ),
        ],
    )
}
