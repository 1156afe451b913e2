//! The history's text, in the page's editor.

use std::sync::Arc;

use leptos::{html, prelude::*};
use toolbatch::inspect::Inspection;

use super::{controls::*, verdict::worst_first};
use crate::{app::App, model::file_name::download_name};

const MOST_MARKS: usize = 2000;

pub fn view(app: App) -> AnyView {
    let parent = NodeRef::<html::Div>::new();
    effect(move || parent.get().iter().for_each(|parent| app.host().open_editor(parent)));
    app.typed.set_value(None);
    effect(move || {
        app.replaced.track();
        let text = app.text.get();
        if app.typed.try_update_value(Option::take).flatten().is_none_or(|typed| typed != text) {
            app.host().show_text(&text, app.document());
        }
        app.host().show_marks(&marks(&app.inspection.read()));
    });
    effect(move || {
        app.selection
            .get()
            .filter(|selection| !selection.is_from_editor)
            .iter()
            .for_each(|selection| app.host().show_selection(selection.start, selection.end))
    });

    let is_pasted = move || app.pasted.read().is_some();
    let actions = vec![
        button("Clear", "", move || {
            app.change(None, |work| {
                work.pasted = Some("".into());
                work.session.api_error.clear();
                work.session.forget_history("");
            });
            app.selection.set(None);
            app.host().focus("History text");
        }),
        button("Open a file", "", move || app.host().choose_file()),
        button("Copy", "", move || app.host().copy(&app.text.get_untracked())),
        button("Download", "", move || {
            let format = app.inspection.get_untracked().ok().map(|inspection| inspection.report.format);
            let session = app.session.read_untracked();
            app.host().download(&app.text.get_untracked(), download_name(&session.file_name, format));
        }),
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
                        "This is the conversation from Build and Run. Clear it, then paste or drop your own: JSON from the API or a framework, printed objects, a curl command, a log, a Claude Code transcript, or the API's error.",
                    )
                },
            ),
            when(
                move || is_pasted() && !app.is_history_only,
                move || {
                    group(
                        "row",
                        vec![
                            span("muted", "This text is separate from Build and Run."),
                            button("Show the conversation from Run", "quiet", move || app.inspect(None, "")),
                        ],
                    )
                },
            ),
            view! { <div class="editor" node_ref=parent></div> }.into_any(),
            when(
                move || app.has_credentials.get(),
                || {
                    sentence(
                        "muted",
                        "This text holds credentials. Saved work and links have `REDACTED` in their place; Copy and Download give the text as it is.",
                    )
                },
            ),
        ],
    )
}

fn marks(inspection: &Result<Arc<Inspection>, toolbatch::Error>) -> String {
    let diagnostics = inspection.as_ref().map_or(&[][..], |inspection| &inspection.report.diagnostics);
    let marks: Vec<_> = worst_first(diagnostics, MOST_MARKS)
        .into_iter()
        .filter_map(|diagnostic| {
            Some((diagnostic.span?.start, diagnostic.span?.end, diagnostic.severity, &diagnostic.message))
        })
        .collect();
    let stop = inspection.as_ref().err().and_then(|error| Some((error.line?, error.column?, &error.message)));
    serde_json::to_string(&(marks, stop)).unwrap_or_default()
}
