//! The frame around an embed's views.

use leptos::prelude::*;

use super::{build, controls::*, frame, inspect, run};
use crate::{app::App, host::Host, model::session::View};

pub fn view(app: App) -> AnyView {
    effect(move || match &*app.inspection.read() {
        Ok(inspection) => app.host().report(&serde_json::to_string(&inspection.report).unwrap_or_default()),
        Err(error) => app.host().report_error(&serde_json::to_string(error).unwrap_or_default()),
    });
    effect(move || {
        if !app.notice.read().is_empty() {
            app.host().place_notice();
        }
    });
    let content = frame::content(app, move |view| match view {
        View::Build => build::view(app),
        View::Run => run::embedded(app),
        View::Inspect | View::Replay => inspect::embedded(app),
    });
    let tabs = if app.is_history_only { span("name", "Inspect") } else { frame::tabs(app) };
    let open = button("Open in playground", "quiet open", move || app.with_link(Host::share));
    let bar = group("bar", vec![tabs, group("actions", vec![frame::undo(app), open])]);
    vec![bar, frame::notice(app), group("content", vec![content])].into_any()
}
