//! What an API error means.

use leptos::prelude::*;
use toolbatch::Explanation;

use super::{controls::*, verdict};
use crate::app::App;

pub fn explained(app: App, explanation: &Explanation) -> AnyView {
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
            sentence("", &explanation.cause),
            sentence("", &explanation.help),
            verdict::diagnostics(&explanation.diagnostics, verdict::MOST_LISTED, Some(app)),
        ],
    )
}

pub fn lookup(app: App) -> AnyView {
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
            session_field(
                app,
                "Paste the API's error to find its place in the history",
                Field::Code,
                move || error.get(),
                |session, text| session.api_error = text,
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
